#include "metal_simulator/gpu/formats.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace planish::simulator {
namespace {

using Channels = std::array<Channel, 4>;

constexpr Channels plain(uint8_t count, uint8_t bits) {
    Channels channels{};
    for (uint8_t i = 0; i < count; ++i) channels[i] = {static_cast<uint8_t>(i * bits), bits};
    return channels;
}

constexpr Channels bgra8{{{16, 8}, {8, 8}, {0, 8}, {24, 8}}};
constexpr Channels rgb10a2{{{0, 10}, {10, 10}, {20, 10}, {30, 2}}};
constexpr Channels rg11b10{{{0, 11}, {11, 11}, {22, 10}}};
constexpr Channels rgb9{{{0, 9}, {9, 9}, {18, 9}}};

constexpr uint16_t integers = can_write | can_render | can_multisample;
constexpr uint16_t everything = integers | can_filter | can_blend | can_resolve;
constexpr uint16_t depth = has_depth | can_filter | can_multisample | can_resolve;

// Apple's GPUs have no Depth24Unorm_Stencil8. In BC6H's rows the encoding tells only whether there is a sign.
constexpr Format pixel_formats[] = {
    {10, "R8Unorm", 1, Encoding::unorm, plain(1, 8), everything | can_read_write},
    {12, "R8Snorm", 1, Encoding::snorm, plain(1, 8), everything},
    {13, "R8Uint", 1, Encoding::uint, plain(1, 8), integers | can_read_write},
    {14, "R8Sint", 1, Encoding::sint, plain(1, 8), integers | can_read_write},
    {20, "R16Unorm", 2, Encoding::unorm, plain(1, 16), everything},
    {22, "R16Snorm", 2, Encoding::snorm, plain(1, 16), everything},
    {23, "R16Uint", 2, Encoding::uint, plain(1, 16), integers | can_read_write},
    {24, "R16Sint", 2, Encoding::sint, plain(1, 16), integers | can_read_write},
    {25, "R16Float", 2, Encoding::real, plain(1, 16), everything | can_read_write},
    {30, "RG8Unorm", 2, Encoding::unorm, plain(2, 8), everything},
    {32, "RG8Snorm", 2, Encoding::snorm, plain(2, 8), everything},
    {33, "RG8Uint", 2, Encoding::uint, plain(2, 8), integers},
    {34, "RG8Sint", 2, Encoding::sint, plain(2, 8), integers},
    {53, "R32Uint", 4, Encoding::uint, plain(1, 32), integers | can_read_write},
    {54, "R32Sint", 4, Encoding::sint, plain(1, 32), integers | can_read_write},
    {55, "R32Float", 4, Encoding::real, plain(1, 32), everything | can_read_write},
    {60, "RG16Unorm", 4, Encoding::unorm, plain(2, 16), everything},
    {62, "RG16Snorm", 4, Encoding::snorm, plain(2, 16), everything},
    {63, "RG16Uint", 4, Encoding::uint, plain(2, 16), integers},
    {64, "RG16Sint", 4, Encoding::sint, plain(2, 16), integers},
    {65, "RG16Float", 4, Encoding::real, plain(2, 16), everything},
    {70, "RGBA8Unorm", 4, Encoding::unorm, plain(4, 8), everything | can_read_write},
    {71, "RGBA8Unorm_sRGB", 4, Encoding::srgb, plain(4, 8), everything},
    {72, "RGBA8Snorm", 4, Encoding::snorm, plain(4, 8), everything},
    {73, "RGBA8Uint", 4, Encoding::uint, plain(4, 8), integers | can_read_write},
    {74, "RGBA8Sint", 4, Encoding::sint, plain(4, 8), integers | can_read_write},
    {103, "RG32Uint", 8, Encoding::uint, plain(2, 32), integers},
    {104, "RG32Sint", 8, Encoding::sint, plain(2, 32), integers},
    {105, "RG32Float", 8, Encoding::real, plain(2, 32), everything},
    {110, "RGBA16Unorm", 8, Encoding::unorm, plain(4, 16), everything},
    {112, "RGBA16Snorm", 8, Encoding::snorm, plain(4, 16), everything},
    {113, "RGBA16Uint", 8, Encoding::uint, plain(4, 16), integers | can_read_write},
    {114, "RGBA16Sint", 8, Encoding::sint, plain(4, 16), integers | can_read_write},
    {115, "RGBA16Float", 8, Encoding::real, plain(4, 16), everything | can_read_write},
    {123, "RGBA32Uint", 16, Encoding::uint, plain(4, 32), integers | can_read_write},
    {124, "RGBA32Sint", 16, Encoding::sint, plain(4, 32), integers | can_read_write},
    {125, "RGBA32Float", 16, Encoding::real, plain(4, 32), everything | can_read_write},
    {1, "A8Unorm", 1, Encoding::unorm, {{{}, {}, {}, {0, 8}}}, can_filter},
    {40, "B5G6R5Unorm", 2, Encoding::unorm, {{{11, 5}, {5, 6}, {0, 5}}}, everything & ~can_write},
    {41, "A1BGR5Unorm", 2, Encoding::unorm, {{{11, 5}, {6, 5}, {1, 5}, {0, 1}}}, everything & ~can_write},
    {42, "ABGR4Unorm", 2, Encoding::unorm, {{{12, 4}, {8, 4}, {4, 4}, {0, 4}}}, everything & ~can_write},
    {43, "BGR5A1Unorm", 2, Encoding::unorm, {{{10, 5}, {5, 5}, {0, 5}, {15, 1}}}, everything & ~can_write},
    {80, "BGRA8Unorm", 4, Encoding::unorm, bgra8, everything},
    {81, "BGRA8Unorm_sRGB", 4, Encoding::srgb, bgra8, everything},
    {90, "RGB10A2Unorm", 4, Encoding::unorm, rgb10a2, everything},
    {91, "RGB10A2Uint", 4, Encoding::uint, rgb10a2, integers},
    {92, "RG11B10Float", 4, Encoding::real, rg11b10, everything},
    {93, "RGB9E5Float", 4, Encoding::shared_exponent, rgb9, everything},
    {94, "BGR10A2Unorm", 4, Encoding::unorm, {{{20, 10}, {10, 10}, {0, 10}, {30, 2}}}, everything},
    {130, "BC1_RGBA", 8, Encoding::unorm, {}, can_filter, Compression::bc1},
    {131, "BC1_RGBA_sRGB", 8, Encoding::srgb, {}, can_filter, Compression::bc1},
    {132, "BC2_RGBA", 16, Encoding::unorm, {}, can_filter, Compression::bc2},
    {133, "BC2_RGBA_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::bc2},
    {134, "BC3_RGBA", 16, Encoding::unorm, {}, can_filter, Compression::bc3},
    {135, "BC3_RGBA_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::bc3},
    {140, "BC4_RUnorm", 8, Encoding::unorm, {}, can_filter, Compression::bc4},
    {141, "BC4_RSnorm", 8, Encoding::snorm, {}, can_filter, Compression::bc4},
    {142, "BC5_RGUnorm", 16, Encoding::unorm, {}, can_filter, Compression::bc5},
    {143, "BC5_RGSnorm", 16, Encoding::snorm, {}, can_filter, Compression::bc5},
    {150, "BC6H_RGBFloat", 16, Encoding::snorm, {}, can_filter, Compression::bc6h},
    {151, "BC6H_RGBUfloat", 16, Encoding::unorm, {}, can_filter, Compression::bc6h},
    {152, "BC7_RGBAUnorm", 16, Encoding::unorm, {}, can_filter, Compression::bc7},
    {153, "BC7_RGBAUnorm_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::bc7},
    {170, "EAC_R11Unorm", 8, Encoding::unorm, {}, can_filter, Compression::eac},
    {172, "EAC_R11Snorm", 8, Encoding::snorm, {}, can_filter, Compression::eac},
    {174, "EAC_RG11Unorm", 16, Encoding::unorm, {}, can_filter, Compression::eac},
    {176, "EAC_RG11Snorm", 16, Encoding::snorm, {}, can_filter, Compression::eac},
    {178, "EAC_RGBA8", 16, Encoding::unorm, {}, can_filter, Compression::etc2_a8},
    {179, "EAC_RGBA8_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::etc2_a8},
    {180, "ETC2_RGB8", 8, Encoding::unorm, {}, can_filter, Compression::etc2},
    {181, "ETC2_RGB8_sRGB", 8, Encoding::srgb, {}, can_filter, Compression::etc2},
    {182, "ETC2_RGB8A1", 8, Encoding::unorm, {}, can_filter, Compression::etc2_a1},
    {183, "ETC2_RGB8A1_sRGB", 8, Encoding::srgb, {}, can_filter, Compression::etc2_a1},
    {186, "ASTC_4x4_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::astc, {4, 4}},
    {187, "ASTC_5x4_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::astc, {5, 4}},
    {188, "ASTC_5x5_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::astc, {5, 5}},
    {189, "ASTC_6x5_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::astc, {6, 5}},
    {190, "ASTC_6x6_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::astc, {6, 6}},
    {192, "ASTC_8x5_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::astc, {8, 5}},
    {193, "ASTC_8x6_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::astc, {8, 6}},
    {194, "ASTC_8x8_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::astc, {8, 8}},
    {195, "ASTC_10x5_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::astc, {10, 5}},
    {196, "ASTC_10x6_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::astc, {10, 6}},
    {197, "ASTC_10x8_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::astc, {10, 8}},
    {198, "ASTC_10x10_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::astc, {10, 10}},
    {199, "ASTC_12x10_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::astc, {12, 10}},
    {200, "ASTC_12x12_sRGB", 16, Encoding::srgb, {}, can_filter, Compression::astc, {12, 12}},
    {204, "ASTC_4x4_LDR", 16, Encoding::unorm, {}, can_filter, Compression::astc, {4, 4}},
    {205, "ASTC_5x4_LDR", 16, Encoding::unorm, {}, can_filter, Compression::astc, {5, 4}},
    {206, "ASTC_5x5_LDR", 16, Encoding::unorm, {}, can_filter, Compression::astc, {5, 5}},
    {207, "ASTC_6x5_LDR", 16, Encoding::unorm, {}, can_filter, Compression::astc, {6, 5}},
    {208, "ASTC_6x6_LDR", 16, Encoding::unorm, {}, can_filter, Compression::astc, {6, 6}},
    {210, "ASTC_8x5_LDR", 16, Encoding::unorm, {}, can_filter, Compression::astc, {8, 5}},
    {211, "ASTC_8x6_LDR", 16, Encoding::unorm, {}, can_filter, Compression::astc, {8, 6}},
    {212, "ASTC_8x8_LDR", 16, Encoding::unorm, {}, can_filter, Compression::astc, {8, 8}},
    {213, "ASTC_10x5_LDR", 16, Encoding::unorm, {}, can_filter, Compression::astc, {10, 5}},
    {214, "ASTC_10x6_LDR", 16, Encoding::unorm, {}, can_filter, Compression::astc, {10, 6}},
    {215, "ASTC_10x8_LDR", 16, Encoding::unorm, {}, can_filter, Compression::astc, {10, 8}},
    {216, "ASTC_10x10_LDR", 16, Encoding::unorm, {}, can_filter, Compression::astc, {10, 10}},
    {217, "ASTC_12x10_LDR", 16, Encoding::unorm, {}, can_filter, Compression::astc, {12, 10}},
    {218, "ASTC_12x12_LDR", 16, Encoding::unorm, {}, can_filter, Compression::astc, {12, 12}},
    {250, "Depth16Unorm", 2, Encoding::unorm, plain(1, 16), depth},
    {252, "Depth32Float", 4, Encoding::real, plain(1, 32), depth},
    {260, "Depth32Float_Stencil8", 8, Encoding::real, plain(1, 32), depth | has_stencil},
    {261, "X32_Stencil8", 8, Encoding::uint, {{{32, 8}}}, has_stencil | can_multisample},
};

constexpr Format vertex_formats[] = {
    {1, "UChar2", 2, Encoding::uint, plain(2, 8)},
    {3, "UChar4", 4, Encoding::uint, plain(4, 8)},
    {4, "Char2", 2, Encoding::sint, plain(2, 8)},
    {6, "Char4", 4, Encoding::sint, plain(4, 8)},
    {7, "UChar2Normalized", 2, Encoding::unorm, plain(2, 8)},
    {9, "UChar4Normalized", 4, Encoding::unorm, plain(4, 8)},
    {10, "Char2Normalized", 2, Encoding::snorm, plain(2, 8)},
    {12, "Char4Normalized", 4, Encoding::snorm, plain(4, 8)},
    {13, "UShort2", 4, Encoding::uint, plain(2, 16)},
    {15, "UShort4", 8, Encoding::uint, plain(4, 16)},
    {16, "Short2", 4, Encoding::sint, plain(2, 16)},
    {18, "Short4", 8, Encoding::sint, plain(4, 16)},
    {19, "UShort2Normalized", 4, Encoding::unorm, plain(2, 16)},
    {21, "UShort4Normalized", 8, Encoding::unorm, plain(4, 16)},
    {22, "Short2Normalized", 4, Encoding::snorm, plain(2, 16)},
    {24, "Short4Normalized", 8, Encoding::snorm, plain(4, 16)},
    {25, "Half2", 4, Encoding::real, plain(2, 16)},
    {27, "Half4", 8, Encoding::real, plain(4, 16)},
    {28, "Float", 4, Encoding::real, plain(1, 32)},
    {29, "Float2", 8, Encoding::real, plain(2, 32)},
    {30, "Float3", 12, Encoding::real, plain(3, 32)},
    {31, "Float4", 16, Encoding::real, plain(4, 32)},
    {32, "Int", 4, Encoding::sint, plain(1, 32)},
    {33, "Int2", 8, Encoding::sint, plain(2, 32)},
    {34, "Int3", 12, Encoding::sint, plain(3, 32)},
    {35, "Int4", 16, Encoding::sint, plain(4, 32)},
    {36, "UInt", 4, Encoding::uint, plain(1, 32)},
    {37, "UInt2", 8, Encoding::uint, plain(2, 32)},
    {38, "UInt3", 12, Encoding::uint, plain(3, 32)},
    {39, "UInt4", 16, Encoding::uint, plain(4, 32)},
    {45, "UChar", 1, Encoding::uint, plain(1, 8)},
    {46, "Char", 1, Encoding::sint, plain(1, 8)},
    {47, "UCharNormalized", 1, Encoding::unorm, plain(1, 8)},
    {48, "CharNormalized", 1, Encoding::snorm, plain(1, 8)},
    {49, "UShort", 2, Encoding::uint, plain(1, 16)},
    {50, "Short", 2, Encoding::sint, plain(1, 16)},
    {51, "UShortNormalized", 2, Encoding::unorm, plain(1, 16)},
    {52, "ShortNormalized", 2, Encoding::snorm, plain(1, 16)},
    {53, "Half", 2, Encoding::real, plain(1, 16)},
    {2, "UChar3", 3, Encoding::uint, plain(3, 8)},
    {5, "Char3", 3, Encoding::sint, plain(3, 8)},
    {8, "UChar3Normalized", 3, Encoding::unorm, plain(3, 8)},
    {11, "Char3Normalized", 3, Encoding::snorm, plain(3, 8)},
    {14, "UShort3", 6, Encoding::uint, plain(3, 16)},
    {17, "Short3", 6, Encoding::sint, plain(3, 16)},
    {20, "UShort3Normalized", 6, Encoding::unorm, plain(3, 16)},
    {23, "Short3Normalized", 6, Encoding::snorm, plain(3, 16)},
    {26, "Half3", 6, Encoding::real, plain(3, 16)},
    {40, "Int1010102Normalized", 4, Encoding::snorm, rgb10a2},
    {41, "UInt1010102Normalized", 4, Encoding::unorm, rgb10a2},
    {42, "UChar4Normalized_BGRA", 4, Encoding::unorm, bgra8},
    {54, "FloatRG11B10", 4, Encoding::real, rg11b10},
    {55, "FloatRGB9E5", 4, Encoding::shared_exponent, rgb9},
};

const Format* find_format(std::span<const Format> table, uint64_t value) {
    const auto row = std::find_if(table.begin(), table.end(), [&](const Format& f) { return f.value == value; });
    return row == table.end() ? nullptr : &*row;
}

constexpr uint32_t all_ones(uint32_t bits) {
    return ~0U >> (32 - bits);
}

int32_t extend_sign(uint32_t value, uint32_t bits) {
    return static_cast<int32_t>(value << (32 - bits)) >> (32 - bits);
}

/// Rounds to nearest, ties to even.
uint32_t encode_small_float(float value, uint32_t bits) {
    const int fraction = bits == 16 ? 10 : static_cast<int>(bits) - 5;
    const uint32_t infinity = 31U << fraction;
    if (std::isnan(value)) return infinity | 1U << (fraction - 1);
    if (bits != 16 && value < 0) return 0;
    const uint32_t sign = bits == 16 && std::signbit(value) ? 0x8000 : 0;
    if (std::abs(value) >= 65536) return sign | infinity;
    const int exponent = std::max(std::ilogb(std::max(std::abs(value), 0x1p-20F)), -14);
    const auto steps = static_cast<uint32_t>(std::lrint(std::ldexp(std::abs(value), fraction - exponent)));
    return sign | ((static_cast<uint32_t>(exponent + 14) << fraction) + steps);
}

/// Source: EXT_texture_shared_exponent.
uint32_t encode_shared_exponent(Float4 color) {
    for (float& value : color) value = value > 0 ? std::min(value, 65408.0F) : 0;
    const float largest = std::max({color[0], color[1], color[2], 0x1p-16F});
    int exponent = std::ilogb(largest) + 16;
    const auto steps = [&](float value) {
        return static_cast<uint32_t>(std::lround(std::ldexp(value, 24 - exponent)));
    };
    if (steps(largest) == 512) ++exponent;
    return steps(color[0]) | steps(color[1]) << 9 | steps(color[2]) << 18 | static_cast<uint32_t>(exponent) << 27;
}

uint32_t encode_channel(uint32_t word, Encoding encoding, uint32_t bits) {
    const auto value = std::bit_cast<float>(word);
    const uint32_t most = all_ones(bits);
    const auto most_signed = static_cast<int32_t>(most >> 1);
    switch (encoding) {
    case Encoding::srgb: {
        const float x = saturate(value);
        return std::lrint(255 * (x <= 0.0031308F ? 12.92F * x : 1.055F * std::pow(x, 1 / 2.4F) - 0.055F));
    }
    case Encoding::unorm: return std::lrint(saturate(value) * most);
    case Encoding::snorm:
        return std::isnan(value) ? 0 : std::lrint(std::clamp(value, -1.0F, 1.0F) * most_signed) & most;
    case Encoding::uint: return std::min(word, most);
    case Encoding::sint: return std::clamp(static_cast<int32_t>(word), -most_signed - 1, most_signed) & most;
    default: return encode_small_float(value, bits);
    }
}

uint32_t decode_channel(uint32_t value, Encoding encoding, uint32_t bits) {
    static const auto srgb_values = [] {
        std::array<float, 256> values{};
        for (size_t i = 0; i < values.size(); ++i) values[i] = srgb_to_linear(i / 255.0F);
        return values;
    }();
    const auto most = static_cast<float>(all_ones(bits));
    switch (encoding) {
    case Encoding::srgb: return std::bit_cast<uint32_t>(srgb_values[value]);
    case Encoding::unorm: return std::bit_cast<uint32_t>(value / most);
    case Encoding::snorm: return std::bit_cast<uint32_t>(std::max(extend_sign(value, bits) / ((most - 1) / 2), -1.0F));
    case Encoding::uint: return value;
    case Encoding::sint: return extend_sign(value, bits);
    default: return std::bit_cast<uint32_t>(decode_small_float(value, bits));
    }
}

/// sRGB's curve leaves alpha alone.
Encoding encoding_of(const Format& format, size_t channel) {
    return format.encoding == Encoding::srgb && channel == 3 ? Encoding::unorm : format.encoding;
}

}  // namespace

const Format* find_pixel_format(uint64_t value) {
    return find_format(pixel_formats, value);
}

const Format* find_vertex_format(uint64_t value) {
    return find_format(vertex_formats, value);
}

float decode_small_float(uint32_t value, uint32_t bits) {
    const uint32_t fraction = bits == 16 ? 10 : bits - 5;
    const uint32_t shifted = (value & all_ones(fraction + 5)) << (23 - fraction);
    const float size = shifted >> 23 == 31 ? std::bit_cast<float>(shifted | 0x7F800000)
                       : shifted >> 23     ? std::bit_cast<float>(shifted + (112U << 23))
                                           : static_cast<float>(shifted) * 0x1p-37F;
    return value & 0x8000 ? -size : size;
}

float srgb_to_linear(float value) {
    return value <= 0.04045F ? value / 12.92F : std::pow((value + 0.055F) / 1.055F, 2.4F);
}

uint32_t Format::channel_count() const {
    return std::count_if(channels.begin(), channels.end(), [](Channel channel) { return channel.bits != 0; });
}

Texel Format::decode(const std::byte* memory) const {
    Texel words{};
    copy_texel(words.data(), memory, bytes);
    Texel texel{0, 0, 0, is_integer() ? 1 : std::bit_cast<uint32_t>(1.0F)};
    for (size_t i = 0; i < 4; ++i) {
        const auto [shift, bits] = channels[i];
        if (!bits) continue;
        const uint32_t value = words[shift / 32] >> shift % 32 & all_ones(bits);
        if (encoding == Encoding::shared_exponent)
            texel[i] =
                std::bit_cast<uint32_t>(std::ldexp(static_cast<float>(value), static_cast<int>(words[0] >> 27) - 24));
        else
            texel[i] = bits == 32 ? value : decode_channel(value, encoding_of(*this, i), bits);
    }
    return texel;
}

void Format::encode(const Texel& texel, std::byte* memory, uint32_t mask) const {
    Texel words{};
    copy_texel(words.data(), memory, bytes);
    if (encoding == Encoding::shared_exponent) {
        if (mask) words[0] = encode_shared_exponent(floats_of(texel));
        mask = 0;
    }
    for (size_t i = 0; i < 4; ++i) {
        const auto [shift, bits] = channels[i];
        if (!bits || !(mask >> i & 1)) continue;
        const uint32_t value = bits == 32 ? texel[i] : encode_channel(texel[i], encoding_of(*this, i), bits);
        words[shift / 32] = (words[shift / 32] & ~(all_ones(bits) << shift % 32)) | value << shift % 32;
    }
    copy_texel(memory, words.data(), bytes);
}

}  // namespace planish::simulator
