/// The formats of texels, vertex attributes and typed-buffer elements.
#pragma once

#include <cstdint>
#include <string_view>

namespace planish {

// The name, the bytes of a block, its edge in texels, its channels, and its FormatKind. Packed formats list their
// channels from the lowest bit, as DXGI does.
// clang-format off
#define PLANISH_FORMATS(X)                   \
    X(r8_unorm,           1, 1, 1, real)     \
    X(r8_snorm,           1, 1, 1, real)     \
    X(r8_uint,            1, 1, 1, uint)     \
    X(r8_sint,            1, 1, 1, sint)     \
    X(rg8_unorm,          2, 1, 2, real)     \
    X(rg8_snorm,          2, 1, 2, real)     \
    X(rg8_uint,           2, 1, 2, uint)     \
    X(rg8_sint,           2, 1, 2, sint)     \
    X(rgba8_unorm,        4, 1, 4, real)     \
    X(rgba8_srgb,         4, 1, 4, srgb)     \
    X(rgba8_snorm,        4, 1, 4, real)     \
    X(rgba8_uint,         4, 1, 4, uint)     \
    X(rgba8_sint,         4, 1, 4, sint)     \
    X(bgra8_unorm,        4, 1, 4, real)     \
    X(bgra8_srgb,         4, 1, 4, srgb)     \
    X(r16_unorm,          2, 1, 1, real)     \
    X(r16_snorm,          2, 1, 1, real)     \
    X(r16_uint,           2, 1, 1, uint)     \
    X(r16_sint,           2, 1, 1, sint)     \
    X(r16_float,          2, 1, 1, real)     \
    X(rg16_unorm,         4, 1, 2, real)     \
    X(rg16_snorm,         4, 1, 2, real)     \
    X(rg16_uint,          4, 1, 2, uint)     \
    X(rg16_sint,          4, 1, 2, sint)     \
    X(rg16_float,         4, 1, 2, real)     \
    X(rgba16_unorm,       8, 1, 4, real)     \
    X(rgba16_snorm,       8, 1, 4, real)     \
    X(rgba16_uint,        8, 1, 4, uint)     \
    X(rgba16_sint,        8, 1, 4, sint)     \
    X(rgba16_float,       8, 1, 4, real)     \
    X(r32_uint,           4, 1, 1, uint)     \
    X(r32_sint,           4, 1, 1, sint)     \
    X(r32_float,          4, 1, 1, real)     \
    X(rg32_uint,          8, 1, 2, uint)     \
    X(rg32_sint,          8, 1, 2, sint)     \
    X(rg32_float,         8, 1, 2, real)     \
    X(rgb32_uint,        12, 1, 3, uint)     \
    X(rgb32_sint,        12, 1, 3, sint)     \
    X(rgb32_float,       12, 1, 3, real)     \
    X(rgba32_uint,       16, 1, 4, uint)     \
    X(rgba32_sint,       16, 1, 4, sint)     \
    X(rgba32_float,      16, 1, 4, real)     \
    X(rgb10a2_unorm,      4, 1, 4, real)     \
    X(rgb10a2_uint,       4, 1, 4, uint)     \
    X(rg11b10_float,      4, 1, 3, real)     \
    X(rgb9e5_float,       4, 1, 3, real)     \
    X(b5g6r5_unorm,       2, 1, 3, real)     \
    X(bgr5a1_unorm,       2, 1, 4, real)     \
    X(bc1_unorm,          8, 4, 4, real)     \
    X(bc1_srgb,           8, 4, 4, srgb)     \
    X(bc2_unorm,         16, 4, 4, real)     \
    X(bc2_srgb,          16, 4, 4, srgb)     \
    X(bc3_unorm,         16, 4, 4, real)     \
    X(bc3_srgb,          16, 4, 4, srgb)     \
    X(bc4_unorm,          8, 4, 1, real)     \
    X(bc4_snorm,          8, 4, 1, real)     \
    X(bc5_unorm,         16, 4, 2, real)     \
    X(bc5_snorm,         16, 4, 2, real)     \
    X(bc6h_ufloat,       16, 4, 3, real)     \
    X(bc6h_sfloat,       16, 4, 3, real)     \
    X(bc7_unorm,         16, 4, 4, real)     \
    X(bc7_srgb,          16, 4, 4, srgb)     \
    X(d16_unorm,          2, 1, 1, depth)    \
    X(d32_float,          4, 1, 1, depth)    \
    X(d24_unorm_s8_uint,  4, 1, 1, depth_stencil) \
    X(d32_float_s8_uint,  4, 1, 1, depth_stencil)
// clang-format on

enum class Format : uint8_t {
    none,
#define PLANISH_ENUMERATOR(name, ...) name,
    PLANISH_FORMATS(PLANISH_ENUMERATOR)
#undef PLANISH_ENUMERATOR
};

/// What a shader sees in a format. `real` covers float, unorm and snorm.
enum class FormatKind : uint8_t { real, srgb, uint, sint, depth, depth_stencil };

struct FormatInfo {
    std::string_view name;
    /// The bytes of a texel, or of a compressed block. Data that the CPU reads or writes in a depth-stencil format is
    /// its depth alone: a float, or 24 bits at the bottom of a word whose top byte is undefined.
    uint8_t block_bytes = 0;
    uint8_t block_edge = 1;  ///< 4 for the BC formats.
    uint8_t channels = 0;
    FormatKind kind = FormatKind::real;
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
