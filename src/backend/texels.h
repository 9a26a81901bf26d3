/// Arithmetic on formats and the sizes of resources, shared by the core and the back ends.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "planish/reflection.h"
#include "planish/state.h"

namespace planish {

/// Of enumerators in Format, `none` included.
#define PLANISH_ONE_MORE(...) +1  // NOLINT(bugprone-macro-parentheses)
inline constexpr size_t format_count = 1 PLANISH_FORMATS(PLANISH_ONE_MORE);
#undef PLANISH_ONE_MORE

template <typename T>
constexpr T round_up(T value, T multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/// How many elements of a vertex attribute lie wholly in `size` bytes, if the first ends at `end`. With no stride,
/// every element is the first.
constexpr uint32_t elements_within(uint32_t size, uint64_t end, uint32_t stride) {
    if (end > size) return 0;
    return stride ? static_cast<uint32_t>(size - end) / stride + 1 : UINT32_MAX;
}

inline bool has_stencil(Format format) {
    return info(format).kind == FormatKind::depth_stencil;
}

inline bool has_depth(Format format) {
    return info(format).kind == FormatKind::depth || has_stencil(format);
}

inline bool is_compressed(Format format) {
    return info(format).block_edge > 1;
}

inline bool is_for_vertices_only(Format format) {
    return format >= Format::rgb8_unorm;
}

/// The type that a shader reads from the format, or writes to it.
inline ScalarType scalar_of(Format format) {
    const FormatKind kind = info(format).kind;
    return kind == FormatKind::uint   ? ScalarType::uint32
           : kind == FormatKind::sint ? ScalarType::int32
                                      : ScalarType::float32;
}

/// The format that shows the same bits as another type, which is how Direct3D treats memory of the wrong type. Only
/// channels of 32 bits have one; otherwise this is none, unless the format has that type already.
inline Format with_scalar(Format format, ScalarType scalar) {
    // By channel count and ScalarType.
    constexpr Format words[4][3] = {
        {Format::r32_float, Format::r32_sint, Format::r32_uint},
        {Format::rg32_float, Format::rg32_sint, Format::rg32_uint},
        {Format::rgb32_float, Format::rgb32_sint, Format::rgb32_uint},
        {Format::rgba32_float, Format::rgba32_sint, Format::rgba32_uint},
    };
    if (scalar_of(format) == scalar) return format;
    for (const auto& row : words) {
        if (std::count(std::begin(row), std::end(row), format)) return row[static_cast<size_t>(scalar)];
    }
    return Format::none;
}

/// The one other format that any texture can be viewed in: its sRGB twin, or its 32-bit integers with the other sign.
inline Format twin_of(Format format) {
    const ScalarType scalar = scalar_of(format);
    if (scalar != ScalarType::float32)
        return with_scalar(format, scalar == ScalarType::int32 ? ScalarType::uint32 : ScalarType::int32);
    if (to_srgb(format) == to_linear(format)) return Format::none;
    return format == to_srgb(format) ? to_linear(format) : to_srgb(format);
}

/// A clear value in the range of its type: 0 to 1 for depth, and 32 bits for an integer. There, NaN is zero.
inline Color representable(Format format, Color color) {
    const auto saturate = [](double& value, double low, double high) {
        value = std::isnan(value) ? 0 : std::clamp(value, low, high);
    };
    if (has_depth(format)) saturate(color[0], 0, 1);
    for (double& channel : color) {
        if (scalar_of(format) == ScalarType::uint32) saturate(channel, 0, UINT32_MAX);
        if (scalar_of(format) == ScalarType::int32) saturate(channel, INT32_MIN, INT32_MAX);
    }
    return color;
}

/// The textures that a shader can take as one shape.
struct ShapeRule {
    const char* name;
    TextureType type;
    uint32_t layers;  ///< Of one element.
    bool array;
    bool multisample;

    /// Without the layer. A cube is sampled by a direction of three, but measured on two.
    constexpr uint32_t axes() const {
        return type == TextureType::texture_1d ? 1 : type == TextureType::texture_3d ? 3 : 2;
    }
};

/// By TextureShape.
inline constexpr ShapeRule shape_rules[] = {
    {"", TextureType::texture_2d, 1, true, false},
    {"Texture1D", TextureType::texture_1d, 1, false, false},
    {"Texture1DArray", TextureType::texture_1d, 1, true, false},
    {"Texture2D", TextureType::texture_2d, 1, false, false},
    {"Texture2DArray", TextureType::texture_2d, 1, true, false},
    {"Texture2DMS", TextureType::texture_2d, 1, false, true},
    {"Texture2DMSArray", TextureType::texture_2d, 1, true, true},
    {"Texture3D", TextureType::texture_3d, 1, false, false},
    {"TextureCube", TextureType::cube, 6, false, false},
    {"TextureCubeArray", TextureType::cube, 6, true, false},
};

/// The whole of one mip.
inline Box mip_box(const TextureDesc& desc, uint32_t mip) {
    return {
        0, 0, 0, std::max(desc.width >> mip, 1U), std::max(desc.height >> mip, 1U), std::max(desc.depth >> mip, 1U)};
}

/// A box of texels, tightly packed in linear memory.
struct Packing {
    uint32_t row_bytes = 0;
    uint32_t rows = 0;  ///< Of blocks, in each slice.
    uint32_t slices = 0;

    Packing(Format format, const Box& box) : slices(box.depth) {
        const FormatInfo& block = info(format);
        row_bytes = (box.width + block.block_edge - 1) / block.block_edge * block.block_bytes;
        rows = (box.height + block.block_height - 1) / block.block_height;
    }

    uint64_t slice_bytes() const { return uint64_t{row_bytes} * rows; }
    uint64_t bytes() const { return slice_bytes() * slices; }
};

}  // namespace planish
