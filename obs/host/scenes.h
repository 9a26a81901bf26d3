// SPDX-License-Identifier: GPL-2.0-or-later
/// The scenes and filters that the benchmark times and the tests compare.
#pragma once

#include "host/stage.h"

namespace planish::obs_host {

/// One image.
void build_simple(Stage& stage);

/// A game, a keyed and graded camera, overlays and, with text-freetype2 loaded, a caption. It goes out as NV12.
void build_stream(Stage& stage);

/// Small images and colours, each with a filter.
void build_many(Stage& stage, uint32_t items);

struct FilterCase {
    std::string name;
    const char* id;
    std::string settings;
};

/// Each stock filter that draws, in each of its versions and modes.
std::vector<FilterCase> filter_cases(const std::string& mask_path, const std::string& prefix = "");

}  // namespace planish::obs_host
