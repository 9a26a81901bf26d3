// SPDX-License-Identifier: GPL-2.0-or-later
/// libobs's textures and depth buffers.
#pragma once

#include "device.h"

namespace planish::obs {

/// Pixels that another process keeps changing, and that a texture follows by copying them.
class Feed {
public:
    virtual ~Feed() = default;
    virtual void copy_to(Context& gpu, Texture texture) = 0;
};

}  // namespace planish::obs

struct gs_texture {
    gs_device& device;
    planish::obs::Owned<planish::Texture> handle;
    gs_texture_type type;
    gs_color_format format;
    uint32_t width, height, depth;
    uint32_t flags;
    planish::Format srgb_format;  ///< What it is viewed as when libobs asks for sRGB. None if that changes nothing.
    planish::Swizzle swizzle;
    planish::Mapping mapping;
    std::unique_ptr<planish::obs::Feed> feed;
    uint64_t fed_in_frame = ~uint64_t{0};

    planish::TextureView view(bool srgb) const {
        return planish::TextureView(*handle).as(srgb ? srgb_format : planish::Format::none);
    }

    /// The view that a shader samples, with the pixels of this frame.
    planish::TextureView sampled(bool srgb) {
        if (feed && fed_in_frame != device.frame) {
            fed_in_frame = device.frame;
            feed->copy_to(device.gpu, *handle);
        }
        return view(srgb).swizzled(swizzle);
    }
};

struct gs_zstencil_buffer {
    gs_device& device;
    planish::obs::Owned<planish::Texture> handle;
    bool has_stencil;
};

// The functions of libobs's contract that the module's other files call.
PLANISH_OBS_EXPORT gs_texture_t* device_texture_create(gs_device_t* device, uint32_t width, uint32_t height,
                                                       gs_color_format format, uint32_t levels, const uint8_t** data,
                                                       uint32_t flags);
PLANISH_OBS_EXPORT gs_zstencil_t* device_zstencil_create(gs_device_t* device, uint32_t width, uint32_t height,
                                                         gs_zstencil_format format);
