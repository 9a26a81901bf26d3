// SPDX-License-Identifier: GPL-2.0-or-later
#include "swap_chain.h"

#include <obs.h>

#include <algorithm>

namespace planish::obs {
namespace {

bool canvas_is_hdr() {
    obs_video_info video;
    return obs_initialized() && obs_get_video_info(&video) &&
           (video.colorspace == VIDEO_CS_2100_PQ || video.colorspace == VIDEO_CS_2100_HLG);
}

/// Makes the buffers anew if their size or colour space should differ. libobs tone-maps better than a presenter can,
/// so it is told of HDR only where both the canvas and the display have it.
void fit_buffers(gs_swap_chain& chain) {
    const bool hdr = chain.display_takes_hdr && canvas_is_hdr();
    const gs_color_space space = hdr ? GS_CS_709_SCRGB : GS_CS_SRGB;
    const uint32_t width = std::max(chain.init.cx, 1U), height = std::max(chain.init.cy, 1U);
    if (chain.color && chain.color->width == width && chain.color->height == height && chain.space == space) return;

    std::unique_ptr<gs_texture> color(
        device_texture_create(&chain.device, width, height, hdr ? GS_RGBA16F : GS_BGRA, 1, nullptr, GS_RENDER_TARGET));
    if (!color) return;
    chain.color = std::move(color);
    chain.space = space;
    chain.window.set_color_space(hdr ? ColorSpace::scrgb : ColorSpace::srgb);
    if (chain.init.zsformat != GS_ZS_NONE)
        chain.zstencil.reset(device_zstencil_create(&chain.device, width, height, chain.init.zsformat));
}

void look_at_display(gs_swap_chain& chain) {
    chain.display_takes_hdr = chain.window.supports(ColorSpace::scrgb) || chain.window.supports(ColorSpace::hdr10);
    fit_buffers(chain);
}

gs_swap_chain* current_chain(const gs_device& device, const char* call) {
    if (!device.swap_chain) refuse(call, "no swap chain is loaded");
    return device.swap_chain;
}

}  // namespace
}  // namespace planish::obs

using namespace planish;
using namespace planish::obs;

PLANISH_OBS_EXPORT gs_swapchain_t* device_swapchain_create(gs_device_t* device, const gs_init_data* init) {
    auto platform = find_window(init->window);
    auto window = platform ? Window::create(device->device, {.native = platform->native}) : platform.error();
    if (!window) {
        refuse("gs_swapchain_create", window.error().message.c_str());
        return nullptr;
    }
    std::unique_ptr<gs_swap_chain> chain(new gs_swap_chain{*device, *std::move(platform), *std::move(window), *init});
    chain->window.resize(init->cx, init->cy);
    look_at_display(*chain);
    return chain->color ? chain.release() : nullptr;
}

PLANISH_OBS_EXPORT void gs_swapchain_destroy(gs_swapchain_t* chain) {
    if (!chain) return;
    gs_device& device = chain->device;
    if (device.swap_chain == chain) device.swap_chain = nullptr;
    delete chain;
}

PLANISH_OBS_EXPORT void device_load_swapchain(gs_device_t* device, gs_swapchain_t* chain) {
    device->swap_chain = chain;
    if (chain) fit_buffers(*chain);
}

PLANISH_OBS_EXPORT void device_resize(gs_device_t* device, uint32_t width, uint32_t height) {
    gs_swap_chain* chain = current_chain(*device, "gs_resize");
    if (!chain) return;
    chain->init.cx = width;
    chain->init.cy = height;
    chain->window.resize(width, height);
    look_at_display(*chain);
}

PLANISH_OBS_EXPORT void device_update_color_space(gs_device_t* device) {
    if (gs_swap_chain* chain = current_chain(*device, "gs_update_color_space")) look_at_display(*chain);
}

PLANISH_OBS_EXPORT gs_color_space device_get_color_space(gs_device_t* device) {
    return !device->target && device->swap_chain ? device->swap_chain->space : device->color_space;
}

PLANISH_OBS_EXPORT uint32_t device_get_width(const gs_device_t* device) {
    return device->swap_chain ? device->swap_chain->init.cx : 0;
}

PLANISH_OBS_EXPORT uint32_t device_get_height(const gs_device_t* device) {
    return device->swap_chain ? device->swap_chain->init.cy : 0;
}

PLANISH_OBS_EXPORT void device_get_size(const gs_device_t* device, uint32_t* width, uint32_t* height) {
    *width = device_get_width(device);
    *height = device_get_height(device);
}

/// A window always has room for a newer frame.
PLANISH_OBS_EXPORT bool device_is_present_ready(gs_device_t*) {
    return true;
}

PLANISH_OBS_EXPORT void device_present(gs_device_t* device) {
    if (gs_swap_chain* chain = current_chain(*device, "gs_present")) chain->window.present(*chain->color->handle);
}

/// It takes an HMONITOR, and only Windows capture asks.
PLANISH_OBS_EXPORT bool device_is_monitor_hdr(gs_device_t*, void* /*monitor*/) {
    return false;
}
