/// How texels and vertex attributes are laid out in memory, by Metal's own enumerators.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "metal_simulator/msl/resources.h"

namespace planish::simulator {

using air::Float4;
using air::floats_of;
using air::value_of;
using Texel = air::Value;

/// NaN gives 0.
inline float saturate(float value) {
    return value > 0 ? (value < 1 ? value : 1) : 0;
}

/// memcpy, with the common sizes inlined.
inline void copy_texel(void* to, const void* from, uint32_t bytes) {
    switch (bytes) {
    case 4: std::memcpy(to, from, 4); break;
    case 16: std::memcpy(to, from, 16); break;
    default: std::memcpy(to, from, bytes);
    }
}

enum class Encoding : uint8_t { unorm, srgb, snorm, uint, sint, real, shared_exponent };

enum class Compression : uint8_t { none, bc1, bc2, bc3, bc4, bc5, bc6h, bc7, etc2, etc2_a1, etc2_a8, eac, astc };

/// What a format is good for, as bits. Source: Apple's Metal Feature Set Tables, families Apple7 and Mac2.
enum Ability : uint16_t {
    can_filter = 1,
    can_write = 2,
    can_render = 4,
    can_blend = 8,
    can_multisample = 16,
    can_resolve = 32,
    can_read_write = 64,
    has_depth = 128,
    has_stencil = 256,
};

struct Channel {
    uint8_t shift = 0, bits = 0;  ///< No channel crosses a 32-bit word.
};

struct Format {
    uint32_t value;
    std::string_view name;
    uint32_t bytes;  ///< Of a texel, or of a compressed block.
    Encoding encoding;
    std::array<Channel, 4> channels;
    uint16_t abilities = 0;
    Compression compression = Compression::none;
    std::array<uint32_t, 2> block{4, 4};  ///< If it is compressed.

    bool is(uint16_t wanted) const { return (abilities & wanted) != 0; }
    bool is_integer() const { return encoding == Encoding::uint || encoding == Encoding::sint; }
    uint32_t edge(size_t axis) const { return compression == Compression::none || axis > 1 ? 1 : block[axis]; }
    uint32_t channel_count() const;

    /// Channels that the format lacks read as (0, 0, 0, 1).
    Texel decode(const std::byte* memory) const;
    /// Writes the channels in `mask`, where red is 1, and leaves every other bit.
    void encode(const Texel& texel, std::byte* memory, uint32_t mask = 15) const;
};

/// The row for an MTLPixelFormat or an MTLVertexFormat, or null.
const Format* find_pixel_format(uint64_t value);
const Format* find_vertex_format(uint64_t value);

/// Where the stencil byte is in a texel that has depth too.
inline constexpr size_t stencil_offset = 4;

/// The texel at `index`, counted by rows, of a compressed block.
Float4 decode_block(const Format& format, const std::byte* block, uint32_t index);

/// The same for ETC2, EAC and ASTC, without sRGB's curve.
Float4 decode_mobile_block(const Format& format, const std::byte* block, uint32_t index);

/// A float of five exponent bits, with a sign if it has 16 bits in all.
float decode_small_float(uint32_t value, uint32_t bits);
float srgb_to_linear(float value);

}  // namespace planish::simulator
