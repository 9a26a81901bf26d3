#pragma once

#include "api/errors.h"
#include "formats/pixel_transfer.h"
#include "planish/device.h"

namespace planish::gl {

/// A texture that lasts for one call.
class ScratchTexture {
public:
    ScratchTexture(Context& gl, Format format, const Extent& size, bool target)
        : texture(created(gl.device.create_texture({.format = format,
                                                    .width = static_cast<uint32_t>(size.width),
                                                    .height = static_cast<uint32_t>(size.height),
                                                    .target = target,
                                                    .label = "planish pixel transfer"}))),
          device_(gl.device) {}
    ScratchTexture(const ScratchTexture&) = delete;
    ~ScratchTexture() { device_.destroy(texture); }

    const Texture texture;

private:
    const Device& device_;
};

}  // namespace planish::gl
