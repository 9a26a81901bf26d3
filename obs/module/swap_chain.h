// SPDX-License-Identifier: GPL-2.0-or-later
/// libobs's swap chains: a texture to draw to, and a window that is sent a copy of it.
#pragma once

#include "planish/window.h"
#include "textures.h"

namespace planish::obs {

/// A window as Planish names it, and whatever must stay alive while it is in use.
struct PlatformWindow {
    NativeWindow native;
    std::shared_ptr<void> keep_alive;
};

/// Each platform's file defines it.
Result<PlatformWindow> find_window(const gs_window& window);

}  // namespace planish::obs

struct gs_swap_chain {
    gs_device& device;
    planish::obs::PlatformWindow platform;
    planish::Window window;
    gs_init_data init;
    gs_color_space space = GS_CS_SRGB;
    bool display_takes_hdr = false;
    std::unique_ptr<gs_texture> color;
    std::unique_ptr<gs_zstencil_buffer> zstencil;
};
