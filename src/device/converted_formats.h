/// Textures in a format that the GPU lacks. It holds another, and texels are converted as they come and go.
#pragma once

#include "backend/backend.h"

namespace planish::device {

/// The format itself, if the GPU has it or nothing can stand in.
Format stored_format(const backend::Device& device, Format format);

/// As Device::support: what the GPU can do, and what conversion adds.
FormatSupport support_of(const backend::Device& device, Format format);

/// Whether texels that were converted from a format can be made from what is stored. Only then may the GPU write them.
bool converts_back(Format format);

/// Converts a box of tightly packed texels to their stored format or, if that converts_back, from it.
Result<> convert_texels(Format to_format, std::byte* to, Format format, const std::byte* from, const Box& box);

}  // namespace planish::device
