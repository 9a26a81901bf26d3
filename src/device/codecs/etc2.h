/// The blocks of ETC2 and EAC, by the chapter "ETC2 Compressed Texture Image Formats" of the Khronos Data Format
/// Specification. Each function takes eight bytes, and gives sixteen texels row by row.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace planish::device {

using Rgba8 = std::array<uint8_t, 4>;

/// With `punch_through`, a texel may be transparent black. Otherwise all are opaque.
std::array<Rgba8, 16> decode_etc2_colors(const std::byte* block, bool punch_through);

std::array<uint8_t, 16> decode_eac_alpha(const std::byte* block);

/// Eleven bits, widened to those of r16_unorm or r16_snorm.
std::array<uint16_t, 16> decode_eac_channel(const std::byte* block, bool is_signed);

}  // namespace planish::device
