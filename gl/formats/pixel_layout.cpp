#include "formats/pixel_layout.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "formats/small_floats.h"

namespace planish::gl {
namespace {

using enum Component;
using enum Encoding;

constexpr PixelType pixel_types[] = {
    {GL_UNSIGNED_BYTE, unsigned_integer, 1},
    {GL_FLOAT, real, 4},
    {GL_BYTE, signed_integer, 1},
    {GL_UNSIGNED_SHORT, unsigned_integer, 2},
    {GL_SHORT, signed_integer, 2},
    {GL_UNSIGNED_INT, unsigned_integer, 4},
    {GL_INT, signed_integer, 4},
    {GL_HALF_FLOAT, half, 2},
    {GL_HALF_FLOAT_OES, half, 2},
    {GL_BITMAP, bitmap, 1},
    {GL_UNSIGNED_BYTE_3_3_2, packed, 1, {3, 3, 2}},
    {GL_UNSIGNED_BYTE_2_3_3_REV, packed, 1, {3, 3, 2}, true},
    {GL_UNSIGNED_SHORT_5_6_5, packed, 2, {5, 6, 5}},
    {GL_UNSIGNED_SHORT_5_6_5_REV, packed, 2, {5, 6, 5}, true},
    {GL_UNSIGNED_SHORT_4_4_4_4, packed, 2, {4, 4, 4, 4}},
    {GL_UNSIGNED_SHORT_4_4_4_4_REV, packed, 2, {4, 4, 4, 4}, true},
    {GL_UNSIGNED_SHORT_5_5_5_1, packed, 2, {5, 5, 5, 1}},
    {GL_UNSIGNED_SHORT_1_5_5_5_REV, packed, 2, {5, 5, 5, 1}, true},
    {GL_UNSIGNED_INT_8_8_8_8, packed, 4, {8, 8, 8, 8}},
    {GL_UNSIGNED_INT_8_8_8_8_REV, packed, 4, {8, 8, 8, 8}, true},
    {GL_UNSIGNED_INT_10_10_10_2, packed, 4, {10, 10, 10, 2}},
    {GL_UNSIGNED_INT_2_10_10_10_REV, packed, 4, {10, 10, 10, 2}, true},
    {GL_UNSIGNED_INT_24_8, packed, 4, {24, 8}},
    {GL_UNSIGNED_INT_10F_11F_11F_REV, packed_floats, 4, {11, 11, 10}, true},
    {GL_UNSIGNED_INT_5_9_9_9_REV, shared_exponent, 4, {9, 9, 9}, true},
    {GL_FLOAT_32_UNSIGNED_INT_24_8_REV, real_and_stencil, 8, {32, 8}, true},
};

/// What a `format` argument names.
struct PixelFormat {
    GLenum name;
    GLenum integer_name;
    uint8_t count;
    std::array<Component, 4> components;
};

constexpr PixelFormat pixel_formats[] = {
    {GL_RGBA, GL_RGBA_INTEGER, 4, {red, green, blue, alpha}},
    {GL_BGRA, GL_BGRA_INTEGER, 4, {blue, green, red, alpha}},
    {GL_RGB, GL_RGB_INTEGER, 3, {red, green, blue}},
    {GL_BGR, GL_BGR_INTEGER, 3, {blue, green, red}},
    {GL_RG, GL_RG_INTEGER, 2, {red, green}},
    {GL_RED, GL_RED_INTEGER, 1, {red}},
    {GL_GREEN, GL_GREEN_INTEGER, 1, {green}},
    {GL_BLUE, GL_BLUE_INTEGER, 1, {blue}},
    {GL_ALPHA, GL_ALPHA_INTEGER, 1, {alpha}},
    {GL_LUMINANCE, GL_LUMINANCE_INTEGER_EXT, 1, {luminance}},
    {GL_LUMINANCE_ALPHA, GL_LUMINANCE_ALPHA_INTEGER_EXT, 2, {luminance, alpha}},
    {GL_ABGR_EXT, GL_NONE, 4, {alpha, blue, green, red}},
    {GL_SRGB, GL_NONE, 3, {red, green, blue}},
    {GL_SRGB_ALPHA, GL_NONE, 4, {red, green, blue, alpha}},
    {GL_DEPTH_COMPONENT, GL_NONE, 1, {depth}},
    {GL_STENCIL_INDEX, GL_NONE, 1, {stencil}},
    {GL_DEPTH_STENCIL, GL_NONE, 2, {depth, stencil}},
    {GL_COLOR_INDEX, GL_NONE, 1, {Component::index}},
};

constexpr uint64_t largest_in(uint32_t bits) {
    return (uint64_t{1} << bits) - 1;
}

/// OpenGL 3.3, section 3.8.3, "Encoding of special internal formats".
uint32_t encode_shared_exponent(const Texel& texel) {
    constexpr double largest = 511.0 / 512 * 65536;
    const double color[] = {saturate(texel[0], 0, largest), saturate(texel[1], 0, largest),
                            saturate(texel[2], 0, largest)};
    const double brightest = std::max({color[0], color[1], color[2]});
    int exponent = brightest == 0 ? 0 : std::max(-16, std::ilogb(brightest)) + 16;
    const auto mantissa = [&](double value) {
        return static_cast<uint32_t>(std::floor(std::ldexp(value, 24 - exponent) + 0.5));
    };
    if (mantissa(brightest) == 512) ++exponent;
    return mantissa(color[0]) | mantissa(color[1]) << 9 | mantissa(color[2]) << 18 |
           static_cast<uint32_t>(exponent) << 27;
}

/// The bits of one component within a pixel.
struct Field {
    Component component{};
    Encoding encoding{};
    uint32_t offset = 0;  ///< Of its word, in bytes.
    uint32_t bytes = 0;   ///< Of its word.
    uint32_t shift = 0;
    uint32_t bits = 0;
    bool swapped = false;
    bool is_index = false;
    double scale = 1;  ///< The integer that stands for 1.0.

    Field(const PixelLayout& layout, uint32_t i)
        : component(layout.components[i]),
          encoding(layout.type->encoding),
          bytes(layout.type->bytes),
          swapped(layout.swap_bytes),
          is_index(component == stencil || component == Component::index) {
        const PixelType& type = *layout.type;
        if (encoding == real_and_stencil) {
            encoding = i == 0 ? real : unsigned_integer;
            bytes = 4;
            offset = 4 * i;
            bits = type.bits[i];
        } else if (type.is_packed()) {
            bits = type.bits[i];
            for (uint32_t before = 0; before < i; ++before) shift += type.bits[before];
            if (!type.reversed) shift = 8 * bytes - shift - bits;
        } else {
            offset = bytes * i;
            bits = 8 * bytes;
        }
        if (!layout.integer && !is_index) scale = static_cast<double>(largest_in(bits - (encoding == signed_integer)));
    }

    uint32_t swap(uint32_t word) const { return swapped ? __builtin_bswap32(word) >> (32 - 8 * bytes) : word; }

    uint32_t load(const std::byte* pixel) const {
        if (bytes == 1) return static_cast<uint32_t>(pixel[offset]);
        uint32_t word = 0;
        std::memcpy(&word, pixel + offset, 2);
        if (bytes == 4) std::memcpy(&word, pixel + offset, 4);
        return swap(word);
    }

    /// The word's other bits are kept.
    void merge(std::byte* pixel, uint32_t more) const {
        const uint32_t word = swap(more);
        for (uint32_t i = 0; i < bytes; ++i) pixel[offset + i] |= static_cast<std::byte>(word >> 8 * i);
    }

    double decode(const std::byte* pixel) const {
        const uint32_t word = load(pixel);
        const auto value = static_cast<uint32_t>(word >> shift & largest_in(bits));
        switch (encoding) {
        case signed_integer: {
            const double number = static_cast<int32_t>(value << (32 - bits)) >> (32 - bits);
            return scale == 1 ? number : std::max(number / scale, -1.0);
        }
        case half: return decode_half(static_cast<uint16_t>(value));
        case real: return std::bit_cast<float>(value);
        case packed_floats: return decode_small_float(value, static_cast<int>(bits) - 5);
        case shared_exponent: return std::ldexp(value, static_cast<int>(word >> 27) - 24);
        default: return value / scale;
        }
    }

    uint32_t encode(double value) const {
        const auto single = static_cast<float>(value);
        if (encoding == real) return std::bit_cast<uint32_t>(single);
        if (encoding == half) return encode_half(single);
        if (encoding == packed_floats) return encode_small_float(single, static_cast<int>(bits) - 5) << shift;
        const bool is_signed = encoding == signed_integer;
        const uint64_t largest = largest_in(bits - is_signed);
        if (is_index) return (static_cast<int64_t>(saturate(value, -0x1p62, 0x1p62)) & largest) << shift;
        const auto high = static_cast<double>(largest);
        const double number = saturate(value * scale, is_signed ? -high - (scale == 1) : 0, high);
        return (static_cast<int64_t>(number + (number < 0 ? -0.5 : 0.5)) & largest_in(bits)) << shift;
    }
};

}  // namespace

const PixelType low_depth_24{GL_NONE, packed, 4, {24}, true};

const PixelType* find_pixel_type(GLenum name) {
    for (const PixelType& type : pixel_types) {
        if (type.name == name) return &type;
    }
    return nullptr;
}

bool PixelLayout::has(Component component) const {
    return std::count(components.begin(), components.begin() + count, component) != 0;
}

PixelLayout pixel_layout(GLenum format, GLenum type) {
    for (const PixelFormat& row : pixel_formats) {
        if (format == row.name || (format == row.integer_name && format != GL_NONE))
            return {find_pixel_type(type), row.components, row.count, format != row.name};
    }
    return {find_pixel_type(type)};
}

void decode_pixels(const PixelLayout& layout, const std::byte* pixels, std::span<Texel> texels) {
    std::fill(texels.begin(), texels.end(), Texel{0, 0, 0, 1});
    const size_t stride = layout.bytes();
    for (uint32_t i = 0; i < layout.count; ++i) {
        const Field field(layout, i);
        if (field.component == unused) continue;
        const size_t slot = slot_of(field.component);
        const std::byte* pixel = pixels;
        for (Texel& texel : texels) {
            texel[slot] = field.decode(pixel);
            if (field.component == luminance) texel[1] = texel[2] = texel[0];
            pixel += stride;
        }
    }
}

void encode_pixels(const PixelLayout& layout, std::byte* pixels, std::span<const Texel> texels) {
    const size_t stride = layout.bytes();
    std::memset(pixels, 0, stride * texels.size());
    const bool whole = layout.type->encoding == shared_exponent;
    for (uint32_t i = 0; i < (whole ? 1U : layout.count); ++i) {
        const Field field(layout, i);
        const size_t slot = slot_of(field.component);
        std::byte* pixel = pixels;
        for (const Texel& texel : texels) {
            field.merge(pixel, whole ? encode_shared_exponent(texel)
                                     : field.encode(field.component == unused ? 1 : texel[slot]));
            pixel += stride;
        }
    }
}

}  // namespace planish::gl
