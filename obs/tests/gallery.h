// SPDX-License-Identifier: GPL-2.0-or-later
/// Runs libobs in a child process, on one renderer after another, and compares the pictures that come back.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <map>

#include "host/scenes.h"

namespace planish::obs_host {

using Gallery = std::map<std::string, Picture>;
using Painter = std::function<void(Session&, Gallery&)>;

struct Renderer {
    const char* module;
    const char* backend = "";
    const char* simulator = nullptr;  ///< A library to load first.
};

inline constexpr Renderer on_opengl{"libobs-opengl.so.1"}, on_planish{PLANISH_OBS_MODULE, "vulkan"};

inline const SessionDesc small_canvas{.width = 128, .height = 72, .fps = 60};

/// The child's assertions count, and so does every error that it logs and does not take, the validation layer's too.
Gallery render(const Renderer& renderer, const Painter& paint, SessionDesc desc = small_canvas);

/// Pictures whose samples may differ by more than 3 in 255, and by how much. Each needs its reason beside it.
using Allowances = std::map<std::string, int>;

/// At least 45 dB, no sample more than 3 in 255 away, and a picture that is not blank.
void expect_same(const Gallery& actual, const Gallery& reference, const Allowances& allowances = {});

inline void expect_as_opengl(const Painter& paint) {
    expect_same(render(on_planish, paint), render(on_opengl, paint));
}

/// The bytes of a texture with four 8-bit channels. It needs the graphics lock.
Picture read_back(gs_texture_t* texture);

}  // namespace planish::obs_host
