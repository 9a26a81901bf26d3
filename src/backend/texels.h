/// Arithmetic on formats and texture sizes, shared by the core and the back ends.
#pragma once

#include <algorithm>
#include <cstdint>

#include "planish/reflection.h"
#include "planish/resources.h"

namespace planish {

/// Of enumerators in Format, `none` included.
#define PLANISH_ONE_MORE(...) +1  // NOLINT(bugprone-macro-parentheses)
inline constexpr size_t format_count = 1 PLANISH_FORMATS(PLANISH_ONE_MORE);
#undef PLANISH_ONE_MORE

template <typename T>
constexpr T round_up(T value, T multiple) {
    return (value + multiple - 1) / multiple * multiple;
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

/// The type that a shader reads from the format, or writes to it.
inline ScalarType scalar_of(Format format) {
    const FormatKind kind = info(format).kind;
    return kind == FormatKind::uint   ? ScalarType::uint32
           : kind == FormatKind::sint ? ScalarType::int32
                                      : ScalarType::float32;
}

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
        rows = (box.height + block.block_edge - 1) / block.block_edge;
    }

    uint64_t slice_bytes() const { return uint64_t{row_bytes} * rows; }
    uint64_t bytes() const { return slice_bytes() * slices; }
};

}  // namespace planish
