/// The formats of texels, vertex attributes and typed-buffer elements.
#pragma once

#include <cstdint>
#include <string_view>

namespace planish {

// The name, the bytes of a block, its width and height in texels, its channels, and its FormatKind. Packed formats list
// their channels from the lowest bit, as DXGI does. Those from rgb8_unorm on are for vertices only: a shader reads the
// integers of `uscaled` and `sscaled` as floats, and `fixed` has 16 bits after the point. Caches hold formats by
// number, so new ones go last.
// clang-format off
#define PLANISH_FORMATS(X)                             \
    X(r8_unorm,           1,  1,  1, 1, real)          \
    X(r8_snorm,           1,  1,  1, 1, real)          \
    X(r8_uint,            1,  1,  1, 1, uint)          \
    X(r8_sint,            1,  1,  1, 1, sint)          \
    X(rg8_unorm,          2,  1,  1, 2, real)          \
    X(rg8_snorm,          2,  1,  1, 2, real)          \
    X(rg8_uint,           2,  1,  1, 2, uint)          \
    X(rg8_sint,           2,  1,  1, 2, sint)          \
    X(rgba8_unorm,        4,  1,  1, 4, real)          \
    X(rgba8_srgb,         4,  1,  1, 4, srgb)          \
    X(rgba8_snorm,        4,  1,  1, 4, real)          \
    X(rgba8_uint,         4,  1,  1, 4, uint)          \
    X(rgba8_sint,         4,  1,  1, 4, sint)          \
    X(bgra8_unorm,        4,  1,  1, 4, real)          \
    X(bgra8_srgb,         4,  1,  1, 4, srgb)          \
    X(r16_unorm,          2,  1,  1, 1, real)          \
    X(r16_snorm,          2,  1,  1, 1, real)          \
    X(r16_uint,           2,  1,  1, 1, uint)          \
    X(r16_sint,           2,  1,  1, 1, sint)          \
    X(r16_float,          2,  1,  1, 1, real)          \
    X(rg16_unorm,         4,  1,  1, 2, real)          \
    X(rg16_snorm,         4,  1,  1, 2, real)          \
    X(rg16_uint,          4,  1,  1, 2, uint)          \
    X(rg16_sint,          4,  1,  1, 2, sint)          \
    X(rg16_float,         4,  1,  1, 2, real)          \
    X(rgba16_unorm,       8,  1,  1, 4, real)          \
    X(rgba16_snorm,       8,  1,  1, 4, real)          \
    X(rgba16_uint,        8,  1,  1, 4, uint)          \
    X(rgba16_sint,        8,  1,  1, 4, sint)          \
    X(rgba16_float,       8,  1,  1, 4, real)          \
    X(r32_uint,           4,  1,  1, 1, uint)          \
    X(r32_sint,           4,  1,  1, 1, sint)          \
    X(r32_float,          4,  1,  1, 1, real)          \
    X(rg32_uint,          8,  1,  1, 2, uint)          \
    X(rg32_sint,          8,  1,  1, 2, sint)          \
    X(rg32_float,         8,  1,  1, 2, real)          \
    X(rgb32_uint,        12,  1,  1, 3, uint)          \
    X(rgb32_sint,        12,  1,  1, 3, sint)          \
    X(rgb32_float,       12,  1,  1, 3, real)          \
    X(rgba32_uint,       16,  1,  1, 4, uint)          \
    X(rgba32_sint,       16,  1,  1, 4, sint)          \
    X(rgba32_float,      16,  1,  1, 4, real)          \
    X(rgb10a2_unorm,      4,  1,  1, 4, real)          \
    X(rgb10a2_uint,       4,  1,  1, 4, uint)          \
    X(rg11b10_float,      4,  1,  1, 3, real)          \
    X(rgb9e5_float,       4,  1,  1, 3, real)          \
    X(b5g6r5_unorm,       2,  1,  1, 3, real)          \
    X(bgr5a1_unorm,       2,  1,  1, 4, real)          \
    X(bc1_unorm,          8,  4,  4, 4, real)          \
    X(bc1_srgb,           8,  4,  4, 4, srgb)          \
    X(bc2_unorm,         16,  4,  4, 4, real)          \
    X(bc2_srgb,          16,  4,  4, 4, srgb)          \
    X(bc3_unorm,         16,  4,  4, 4, real)          \
    X(bc3_srgb,          16,  4,  4, 4, srgb)          \
    X(bc4_unorm,          8,  4,  4, 1, real)          \
    X(bc4_snorm,          8,  4,  4, 1, real)          \
    X(bc5_unorm,         16,  4,  4, 2, real)          \
    X(bc5_snorm,         16,  4,  4, 2, real)          \
    X(bc6h_ufloat,       16,  4,  4, 3, real)          \
    X(bc6h_sfloat,       16,  4,  4, 3, real)          \
    X(bc7_unorm,         16,  4,  4, 4, real)          \
    X(bc7_srgb,          16,  4,  4, 4, srgb)          \
    X(d16_unorm,          2,  1,  1, 1, depth)         \
    X(d32_float,          4,  1,  1, 1, depth)         \
    X(d24_unorm_s8_uint,  4,  1,  1, 1, depth_stencil) \
    X(d32_float_s8_uint,  4,  1,  1, 1, depth_stencil) \
    X(bgra4_unorm,        2,  1,  1, 4, real)          \
    X(abgr4_unorm,        2,  1,  1, 4, real)          \
    X(a1bgr5_unorm,       2,  1,  1, 4, real)          \
    X(bgr10a2_unorm,      4,  1,  1, 4, real)          \
    X(etc2_rgb8_unorm,    8,  4,  4, 3, real)          \
    X(etc2_rgb8_srgb,     8,  4,  4, 3, srgb)          \
    X(etc2_rgb8a1_unorm,  8,  4,  4, 4, real)          \
    X(etc2_rgb8a1_srgb,   8,  4,  4, 4, srgb)          \
    X(etc2_rgba8_unorm,  16,  4,  4, 4, real)          \
    X(etc2_rgba8_srgb,   16,  4,  4, 4, srgb)          \
    X(eac_r11_unorm,      8,  4,  4, 1, real)          \
    X(eac_r11_snorm,      8,  4,  4, 1, real)          \
    X(eac_rg11_unorm,    16,  4,  4, 2, real)          \
    X(eac_rg11_snorm,    16,  4,  4, 2, real)          \
    X(astc_4x4_unorm,    16,  4,  4, 4, real)          \
    X(astc_4x4_srgb,     16,  4,  4, 4, srgb)          \
    X(astc_5x4_unorm,    16,  5,  4, 4, real)          \
    X(astc_5x4_srgb,     16,  5,  4, 4, srgb)          \
    X(astc_5x5_unorm,    16,  5,  5, 4, real)          \
    X(astc_5x5_srgb,     16,  5,  5, 4, srgb)          \
    X(astc_6x5_unorm,    16,  6,  5, 4, real)          \
    X(astc_6x5_srgb,     16,  6,  5, 4, srgb)          \
    X(astc_6x6_unorm,    16,  6,  6, 4, real)          \
    X(astc_6x6_srgb,     16,  6,  6, 4, srgb)          \
    X(astc_8x5_unorm,    16,  8,  5, 4, real)          \
    X(astc_8x5_srgb,     16,  8,  5, 4, srgb)          \
    X(astc_8x6_unorm,    16,  8,  6, 4, real)          \
    X(astc_8x6_srgb,     16,  8,  6, 4, srgb)          \
    X(astc_8x8_unorm,    16,  8,  8, 4, real)          \
    X(astc_8x8_srgb,     16,  8,  8, 4, srgb)          \
    X(astc_10x5_unorm,   16, 10,  5, 4, real)          \
    X(astc_10x5_srgb,    16, 10,  5, 4, srgb)          \
    X(astc_10x6_unorm,   16, 10,  6, 4, real)          \
    X(astc_10x6_srgb,    16, 10,  6, 4, srgb)          \
    X(astc_10x8_unorm,   16, 10,  8, 4, real)          \
    X(astc_10x8_srgb,    16, 10,  8, 4, srgb)          \
    X(astc_10x10_unorm,  16, 10, 10, 4, real)          \
    X(astc_10x10_srgb,   16, 10, 10, 4, srgb)          \
    X(astc_12x10_unorm,  16, 12, 10, 4, real)          \
    X(astc_12x10_srgb,   16, 12, 10, 4, srgb)          \
    X(astc_12x12_unorm,  16, 12, 12, 4, real)          \
    X(astc_12x12_srgb,   16, 12, 12, 4, srgb)          \
    X(rgb8_unorm,         3,  1,  1, 3, real)          \
    X(rgb8_snorm,         3,  1,  1, 3, real)          \
    X(rgb8_uint,          3,  1,  1, 3, uint)          \
    X(rgb8_sint,          3,  1,  1, 3, sint)          \
    X(rgb16_unorm,        6,  1,  1, 3, real)          \
    X(rgb16_snorm,        6,  1,  1, 3, real)          \
    X(rgb16_uint,         6,  1,  1, 3, uint)          \
    X(rgb16_sint,         6,  1,  1, 3, sint)          \
    X(rgb16_float,        6,  1,  1, 3, real)          \
    X(r8_uscaled,         1,  1,  1, 1, real)          \
    X(r8_sscaled,         1,  1,  1, 1, real)          \
    X(rg8_uscaled,        2,  1,  1, 2, real)          \
    X(rg8_sscaled,        2,  1,  1, 2, real)          \
    X(rgb8_uscaled,       3,  1,  1, 3, real)          \
    X(rgb8_sscaled,       3,  1,  1, 3, real)          \
    X(rgba8_uscaled,      4,  1,  1, 4, real)          \
    X(rgba8_sscaled,      4,  1,  1, 4, real)          \
    X(r16_uscaled,        2,  1,  1, 1, real)          \
    X(r16_sscaled,        2,  1,  1, 1, real)          \
    X(rg16_uscaled,       4,  1,  1, 2, real)          \
    X(rg16_sscaled,       4,  1,  1, 2, real)          \
    X(rgb16_uscaled,      6,  1,  1, 3, real)          \
    X(rgb16_sscaled,      6,  1,  1, 3, real)          \
    X(rgba16_uscaled,     8,  1,  1, 4, real)          \
    X(rgba16_sscaled,     8,  1,  1, 4, real)          \
    X(r32_uscaled,        4,  1,  1, 1, real)          \
    X(r32_sscaled,        4,  1,  1, 1, real)          \
    X(rg32_uscaled,       8,  1,  1, 2, real)          \
    X(rg32_sscaled,       8,  1,  1, 2, real)          \
    X(rgb32_uscaled,     12,  1,  1, 3, real)          \
    X(rgb32_sscaled,     12,  1,  1, 3, real)          \
    X(rgba32_uscaled,    16,  1,  1, 4, real)          \
    X(rgba32_sscaled,    16,  1,  1, 4, real)          \
    X(r32_unorm,          4,  1,  1, 1, real)          \
    X(r32_snorm,          4,  1,  1, 1, real)          \
    X(r32_fixed,          4,  1,  1, 1, real)          \
    X(rg32_unorm,         8,  1,  1, 2, real)          \
    X(rg32_snorm,         8,  1,  1, 2, real)          \
    X(rg32_fixed,         8,  1,  1, 2, real)          \
    X(rgb32_unorm,       12,  1,  1, 3, real)          \
    X(rgb32_snorm,       12,  1,  1, 3, real)          \
    X(rgb32_fixed,       12,  1,  1, 3, real)          \
    X(rgba32_unorm,      16,  1,  1, 4, real)          \
    X(rgba32_snorm,      16,  1,  1, 4, real)          \
    X(rgba32_fixed,      16,  1,  1, 4, real)          \
    X(rgb10a2_snorm,      4,  1,  1, 4, real)          \
    X(rgb10a2_uscaled,    4,  1,  1, 4, real)          \
    X(rgb10a2_sscaled,    4,  1,  1, 4, real)          \
    X(bgr10a2_snorm,      4,  1,  1, 4, real)
// clang-format on

enum class Format : uint8_t {
    none,
#define PLANISH_ENUMERATOR(name, ...) name,
    PLANISH_FORMATS(PLANISH_ENUMERATOR)
#undef PLANISH_ENUMERATOR
};

/// What a shader sees in a format. `real` covers all that it sees as floats.
enum class FormatKind : uint8_t { real, srgb, uint, sint, depth, depth_stencil };

struct FormatInfo {
    std::string_view name;
    /// The bytes of a texel, or of a compressed block. Data that the CPU reads or writes in a depth-stencil format is
    /// its depth alone: a float, or 24 bits at the bottom of a word whose top byte is undefined.
    uint8_t block_bytes = 0;
    uint8_t block_edge = 1;  ///< The width of a compressed block, in texels.
    uint8_t channels = 0;
    FormatKind kind = FormatKind::real;
    uint8_t block_height = 1;  ///< As `block_edge`, except in some ASTC formats.
};

const FormatInfo& info(Format format);

/// The sRGB twin of a format, or the format itself if it has none.
Format to_srgb(Format format);

/// The unorm twin of an sRGB format, or the format itself if it is not one.
Format to_linear(Format format);

/// What a device can do with a format.
struct FormatSupport {
    bool sample = false;
    bool filter = false;
    bool target = false;
    bool blend = false;
    bool storage = false;
    bool vertex = false;
    bool typed_buffer = false;
    bool rw_typed_buffer = false;
    uint32_t sample_counts = 0;  ///< For a target: the counts that work, or-ed together.
};

}  // namespace planish
