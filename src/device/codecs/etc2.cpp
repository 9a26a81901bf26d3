#include "device/codecs/etc2.h"

#include <algorithm>
#include <cstdlib>

namespace planish::device {
namespace {

using Rgb = std::array<int, 3>;

/// A block's bits, numbered as in the specification: its first byte holds 63 to 56.
class BlockBits {
public:
    explicit BlockBits(const std::byte* block) {
        for (int i = 0; i < 8; ++i) bits_ = bits_ << 8 | static_cast<uint8_t>(block[i]);
    }

    int operator()(int high, int low) const { return static_cast<int>(bits_ >> low & ((1U << (high - low + 1)) - 1)); }
    int operator()(int bit) const { return (*this)(bit, bit); }

private:
    uint64_t bits_ = 0;
};

/// A block lists its texels column by column.
int by_columns(int texel) {
    return texel % 4 * 4 + texel / 4;
}

int widened(int value, int bits) {
    return value << (8 - bits) | value >> (2 * bits - 8);
}

Rgb widened(const Rgb& color, int bits) {
    return {widened(color[0], bits), widened(color[1], bits), widened(color[2], bits)};
}

Rgba8 opaque(const Rgb& color, int added = 0) {
    const auto channel = [&](int i) { return static_cast<uint8_t>(std::clamp(color[i] + added, 0, 255)); };
    return {channel(0), channel(1), channel(2), 255};
}

/// The four colours that the texels of each half of a block choose from.
using Palettes = std::array<std::array<Rgba8, 4>, 2>;

constexpr int paint_distances[] = {3, 6, 11, 16, 23, 32, 41, 64};

Palettes t_mode_palettes(const BlockBits& bits) {
    const Rgb first = widened({bits(60, 59) << 2 | bits(57, 56), bits(55, 52), bits(51, 48)}, 4);
    const Rgb second = widened({bits(47, 44), bits(43, 40), bits(39, 36)}, 4);
    const int distance = paint_distances[bits(35, 34) << 1 | bits(32)];
    const std::array colors{opaque(first), opaque(second, distance), opaque(second), opaque(second, -distance)};
    return {colors, colors};
}

Palettes h_mode_palettes(const BlockBits& bits) {
    const Rgb first = widened({bits(62, 59), bits(58, 56) << 1 | bits(52), bits(51) << 3 | bits(49, 47)}, 4);
    const Rgb second = widened({bits(46, 43), bits(42, 39), bits(38, 35)}, 4);
    const int distance = paint_distances[bits(34) << 2 | bits(32) << 1 | (first >= second)];
    const std::array colors{opaque(first, distance), opaque(first, -distance), opaque(second, distance),
                            opaque(second, -distance)};
    return {colors, colors};
}

/// Of the individual and the differential mode.
Palettes half_palettes(const BlockBits& bits, const std::array<Rgb, 2>& bases, bool has_holes) {
    constexpr int modifiers[8][2] = {{2, 8}, {5, 17}, {9, 29}, {13, 42}, {18, 60}, {24, 80}, {33, 106}, {47, 183}};
    Palettes palettes;
    for (int half = 0; half < 2; ++half) {
        const auto [small, large] = modifiers[half ? bits(36, 34) : bits(39, 37)];
        const Rgb& base = bases[half];
        palettes[half] = {opaque(base, has_holes ? 0 : small), opaque(base, large), opaque(base, -small),
                          opaque(base, -large)};
    }
    return palettes;
}

std::array<Rgba8, 16> planar_colors(const BlockBits& bits) {
    const auto color = [](int red, int green, int blue) {
        return Rgb{widened(red, 6), widened(green, 7), widened(blue, 6)};
    };
    const Rgb origin =
        color(bits(62, 57), bits(56) << 6 | bits(54, 49), bits(48) << 5 | bits(44, 43) << 3 | bits(41, 39));
    const Rgb across = color(bits(38, 34) << 1 | bits(32), bits(31, 25), bits(24, 19));
    const Rgb down = color(bits(18, 13), bits(12, 6), bits(5, 0));
    std::array<Rgba8, 16> texels;
    for (int texel = 0; texel < 16; ++texel) {
        Rgb mixed;
        for (int i = 0; i < 3; ++i)
            mixed[i] =
                (texel % 4 * (across[i] - origin[i]) + texel / 4 * (down[i] - origin[i]) + 4 * origin[i] + 2) >> 2;
        texels[texel] = opaque(mixed);
    }
    return texels;
}

int eac_modifier(const BlockBits& bits, int texel) {
    // Indices 0 to 3 give minus these, and 4 to 7 give one less than these.
    constexpr int sizes[16][4] = {{3, 6, 9, 15}, {3, 7, 10, 13}, {2, 5, 8, 13}, {2, 4, 6, 13},
                                  {3, 6, 8, 12}, {3, 7, 9, 11},  {4, 7, 8, 11}, {3, 5, 8, 11},
                                  {2, 6, 8, 10}, {2, 5, 8, 10},  {2, 4, 8, 10}, {2, 5, 7, 10},
                                  {3, 4, 7, 10}, {1, 2, 3, 10},  {4, 6, 8, 9},  {3, 5, 7, 9}};
    const int high = 47 - 3 * by_columns(texel), index = bits(high, high - 2);
    const int size = sizes[bits(51, 48)][index % 4];
    return index < 4 ? -size : size - 1;
}

}  // namespace

std::array<Rgba8, 16> decode_etc2_colors(const std::byte* block, bool punch_through) {
    const BlockBits bits(block);
    const bool is_differential = punch_through || bits(33), has_holes = punch_through && !bits(33);
    std::array<Rgb, 2> bases;
    for (int i = 0; i < 3; ++i) {
        const int high = 63 - 8 * i;
        bases[0][i] = bits(high, is_differential ? high - 4 : high - 3);
        bases[1][i] = is_differential ? bases[0][i] + (bits(high - 5, high - 7) ^ 4) - 4 : bits(high - 4, high - 7);
    }

    // The first channel whose difference overflows picks another mode.
    const auto overflows = [&](int channel) { return bases[1][channel] < 0 || bases[1][channel] > 31; };
    if (!overflows(0) && !overflows(1) && overflows(2)) return planar_colors(bits);
    const int width = is_differential ? 5 : 4;
    const Palettes palettes =
        overflows(0)   ? t_mode_palettes(bits)
        : overflows(1) ? h_mode_palettes(bits)
                       : half_palettes(bits, {widened(bases[0], width), widened(bases[1], width)}, has_holes);
    std::array<Rgba8, 16> texels;
    for (int texel = 0; texel < 16; ++texel) {
        const int index = bits(16 + by_columns(texel)) << 1 | bits(by_columns(texel));
        const int half = (bits(32) ? texel / 4 : texel % 4) / 2;
        texels[texel] = has_holes && index == 2 ? Rgba8{} : palettes[half][index];
    }
    return texels;
}

std::array<uint8_t, 16> decode_eac_alpha(const std::byte* block) {
    const BlockBits bits(block);
    std::array<uint8_t, 16> texels;
    for (int texel = 0; texel < 16; ++texel)
        texels[texel] = std::clamp(bits(63, 56) + eac_modifier(bits, texel) * bits(55, 52), 0, 255);
    return texels;
}

std::array<uint16_t, 16> decode_eac_channel(const std::byte* block, bool is_signed) {
    const BlockBits bits(block);
    const int base = is_signed ? 8 * std::max((bits(63, 56) ^ 128) - 128, -127) : 8 * bits(63, 56) + 4;
    const int multiplier = std::max(8 * bits(55, 52), 1);
    std::array<uint16_t, 16> texels;
    for (int texel = 0; texel < 16; ++texel) {
        const int value = base + eac_modifier(bits, texel) * multiplier;
        const int size = is_signed ? std::min(std::abs(value), 1023) : std::clamp(value, 0, 2047);
        const int wide = size << 5 | size >> (is_signed ? 5 : 6);
        texels[texel] = static_cast<uint16_t>(value < 0 ? -wide : wide);
    }
    return texels;
}

}  // namespace planish::device
