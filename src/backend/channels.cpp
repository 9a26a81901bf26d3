#include "backend/channels.h"

#include <bit>

#include "backend/texels.h"

namespace planish {
namespace {

struct PackedLayout {
    std::string_view stem;  ///< Of the formats' names.
    std::array<uint8_t, 4> first_bits, widths;
};

constexpr PackedLayout packed_layouts[] = {
    {"bgra8_", {16, 8, 0, 24}, {8, 8, 8, 8}},
    {"rgb10a2_", {0, 10, 20, 30}, {10, 10, 10, 2}},
    {"bgr10a2_", {20, 10, 0, 30}, {10, 10, 10, 2}},
    {"rg11b10_", {0, 11, 22}, {11, 11, 10}},
    {"rgb9e5_", {0, 9, 18}, {9, 9, 9}},
    {"b5g6r5_", {11, 5, 0}, {5, 6, 5}},
    {"bgr5a1_", {10, 5, 0, 15}, {5, 5, 5, 1}},
    {"a1bgr5_", {11, 6, 1, 0}, {5, 5, 5, 1}},
    {"bgra4_", {8, 4, 0, 12}, {4, 4, 4, 4}},
    {"abgr4_", {12, 8, 4, 0}, {4, 4, 4, 4}},
};

struct Suffix {
    std::string_view text;
    Encoding encoding;
    uint32_t fraction_bits = 0;
};

/// The first that fits counts. No float tells 2^32 - 1 from 2^32, so 32-bit norms are only scaled.
constexpr Suffix suffixes[] = {
    {"32_unorm", Encoding::uscaled, 32},
    {"32_snorm", Encoding::sscaled, 31},
    {"32_fixed", Encoding::sscaled, 16},
    {"32_float", Encoding::float32},
    {"e5_float", Encoding::shared_exponent},
    {"_float", Encoding::small_float},
    {"_unorm", Encoding::unorm},
    {"_snorm", Encoding::snorm},
    {"_uint", Encoding::uint},
    {"_sint", Encoding::sint},
    {"_srgb", Encoding::srgb},
    {"_uscaled", Encoding::uscaled},
    {"_sscaled", Encoding::sscaled},
};

const PackedLayout* find_packed_layout(Format format) {
    for (const PackedLayout& layout : packed_layouts) {
        if (info(format).name.starts_with(layout.stem)) return &layout;
    }
    return nullptr;
}

Format with_encoding(Format format, Encoding encoding) {
    Channels wanted = channels_of(format);
    wanted.encoding = encoding;
    for (size_t index = 1; index < format_count; ++index) {
        const auto other = static_cast<Format>(index);
        if (info(other).block_bytes == info(format).block_bytes && !has_depth(other) && channels_of(other) == wanted)
            return other;
    }
    return format;
}

}  // namespace

Channels channels_of(Format format) {
    const FormatInfo& facts = info(format);
    Channels channels;
    for (uint32_t i = 0; i < facts.channels; ++i) {
        channels.widths[i] = 8 * facts.block_bytes / facts.channels;
        channels.first_bits[i] = i * channels.widths[i];
    }
    if (const PackedLayout* packed = find_packed_layout(format)) channels = {packed->first_bits, packed->widths};
    for (const Suffix& suffix : suffixes) {
        if (facts.name.ends_with(suffix.text))
            return {channels.first_bits, channels.widths, suffix.encoding, suffix.fraction_bits};
    }
    return channels;
}

bool is_packed(Format format) {
    return find_packed_layout(format) != nullptr;
}

Format unsigned_format(uint32_t channels, uint32_t width) {
    using enum Format;
    constexpr Format formats[3][4] = {{r8_uint, rg8_uint, rgb8_uint, rgba8_uint},
                                      {r16_uint, rg16_uint, rgb16_uint, rgba16_uint},
                                      {r32_uint, rg32_uint, rgb32_uint, rgba32_uint}};
    return formats[std::countr_zero(width / 8)][channels - 1];
}

Format to_scaled(Format format) {
    const FormatKind kind = info(format).kind;
    if (kind != FormatKind::uint && kind != FormatKind::sint) return format;
    return with_encoding(format, kind == FormatKind::uint ? Encoding::uscaled : Encoding::sscaled);
}

Format to_unscaled(Format format) {
    const Encoding encoding = channels_of(format).encoding;
    if (encoding != Encoding::uscaled && encoding != Encoding::sscaled) return format;
    return with_encoding(format, encoding == Encoding::uscaled ? Encoding::uint : Encoding::sint);
}

}  // namespace planish
