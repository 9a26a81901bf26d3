// SPDX-License-Identifier: GPL-2.0-or-later
/// Cocoa views, and the IOSurfaces that screen capture, cameras and Syphon deliver.
#include <objc/message.h>
#include <objc/runtime.h>

#include "swap_chain.h"

// From IOSurface/IOSurfaceRef.h and CoreFoundation/CFBase.h, which a cross-compiler lacks.
extern "C" {
size_t IOSurfaceGetWidth(struct __IOSurface* surface);
size_t IOSurfaceGetHeight(struct __IOSurface* surface);
uint32_t IOSurfaceGetPixelFormat(struct __IOSurface* surface);
struct __IOSurface* IOSurfaceLookupFromMachPort(unsigned port);
void CFRelease(const void* object);
}

namespace planish::obs {
namespace {

template <typename Return, typename... Arguments>
Return send(void* receiver, const char* selector, Arguments... arguments) {
    return reinterpret_cast<Return (*)(void*, SEL, Arguments...)>(objc_msgSend)(receiver, sel_registerName(selector),
                                                                                arguments...);
}

struct SurfaceFormat {
    uint32_t code;  ///< CoreVideo's.
    gs_color_format libobs;
    Format format;
    Swizzle swizzle{};
};

constexpr uint32_t four_characters(const char (&code)[5]) {
    return code[0] << 24 | code[1] << 16 | code[2] << 8 | code[3];
}

constexpr SurfaceFormat surface_formats[] = {
    {four_characters("BGRA"), GS_BGRA, Format::bgra8_unorm},
    {0, GS_BGRA, Format::bgra8_unorm},  // Older Syphon servers name no format.
    {four_characters("l10r"), GS_R10G10B10A2, Format::rgb10a2_unorm, {.red = Channel::blue, .blue = Channel::red}},
    {four_characters("RGhA"), GS_RGBA16F, Format::rgba16_float},
};

/// Makes the texture share the surface's memory. On failure it stays as it was.
bool share(gs_texture& texture, void* io_surface) {
    constexpr const char* call = "gs_texture_create_from_iosurface";
    auto* surface = static_cast<__IOSurface*>(io_surface);
    if (!surface) return refuse(call, "there is no surface");
    for (const SurfaceFormat& row : surface_formats) {
        if (row.code != IOSurfaceGetPixelFormat(surface)) continue;
        const TextureDesc desc{.format = row.format,
                               .width = static_cast<uint32_t>(IOSurfaceGetWidth(surface)),
                               .height = static_cast<uint32_t>(IOSurfaceGetHeight(surface))};
        const Texture wrapped = or_log(texture.device.device.wrap_texture({.io_surface = surface}, desc), call);
        if (!wrapped) return false;
        texture.handle.reset(wrapped);
        texture.format = row.libobs;
        texture.width = desc.width;
        texture.height = desc.height;
        texture.srgb_format = to_srgb(row.format);
        texture.swizzle = row.swizzle;
        return true;
    }
    return refuse(call, "the surface's pixel format must be BGRA, l10r or RGhA");
}

}  // namespace

/// OBS creates its displays on the main thread, as AppKit requires.
Result<PlatformWindow> find_window(const gs_window& window) {
    void* layer = send<void*>(objc_getClass("CAMetalLayer"), "new");
    if (!layer) return Error{ErrorCode::unsupported_feature, "there is no CAMetalLayer"};
    send<void>(window.view, "setLayer:", layer);
    send<void>(window.view, "setWantsLayer:", BOOL{true});
    return PlatformWindow{MetalWindow{layer}, std::shared_ptr<void>(layer, CFRelease)};
}

}  // namespace planish::obs

using namespace planish;
using namespace planish::obs;

// The context belongs to no thread.
PLANISH_OBS_EXPORT void device_enter_context(gs_device_t*) {}
PLANISH_OBS_EXPORT void device_leave_context(gs_device_t*) {}

PLANISH_OBS_EXPORT bool device_shared_texture_available() {
    return true;
}

PLANISH_OBS_EXPORT gs_texture_t* device_texture_create_from_iosurface(gs_device_t* device, void* surface) {
    std::unique_ptr<gs_texture> texture(
        new gs_texture{.device = *device, .handle = {device->device, {}}, .type = GS_TEXTURE_2D, .depth = 1});
    return share(*texture, surface) ? texture.release() : nullptr;
}

PLANISH_OBS_EXPORT bool gs_texture_rebind_iosurface(gs_texture_t* texture, void* surface) {
    return share(*texture, surface);
}

PLANISH_OBS_EXPORT gs_texture_t* device_texture_open_shared(gs_device_t* device, uint32_t mach_port) {
    const std::unique_ptr<__IOSurface, void (*)(const void*)> surface(IOSurfaceLookupFromMachPort(mach_port),
                                                                      CFRelease);
    return device_texture_create_from_iosurface(device, surface.get());
}

/// The MTLTexture, as from OBS's own Metal renderer.
PLANISH_OBS_EXPORT void* gs_texture_get_obj(gs_texture_t* texture) {
    texture->device.gpu.flush();
    return reinterpret_cast<void*>(texture->device.device.native(*texture->handle).handle);
}
