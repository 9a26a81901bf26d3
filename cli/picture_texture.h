/// Pictures to and from the GPU.
#pragma once

#include "planish/device.h"
#include "png_file.h"

namespace planish::cli {

Result<Texture> upload_picture(const Device& device, const Picture& picture, bool srgb, std::string_view label);

/// A target of the picture's size and depth.
Result<Texture> create_target_like(const Device& device, const Picture& picture, bool srgb);

/// Replaces the picture's texels with those of such a target.
Result<void> download_picture(const Device& device, Texture target, Picture& picture);

}  // namespace planish::cli
