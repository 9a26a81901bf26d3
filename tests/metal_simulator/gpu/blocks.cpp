// The BC formats. Source: the Khronos Data Format Specification 1.3, "S3TC", "RGTC" and "BPTC".
#include <algorithm>
#include <cstring>

#include "metal_simulator/gpu/formats.h"

namespace planish::simulator {
namespace {

/// Reads a block from its lowest bit.
class Bits {
public:
    Bits(const std::byte* block, size_t bytes) { std::memcpy(&rest_, block, bytes); }

    uint32_t take(uint32_t count) {
        const auto value = static_cast<uint32_t>(rest_ & ((uint64_t{1} << count) - 1));
        skip(count);
        return value;
    }
    void skip(uint32_t count) { rest_ >>= count; }

private:
    __uint128_t rest_ = 0;
};

Float4 decode_s3tc_color(const std::byte* block, uint32_t index, bool may_be_transparent) {
    const Format& b5g6r5 = *find_pixel_format(40);
    const Float4 first = floats_of(b5g6r5.decode(block)), second = floats_of(b5g6r5.decode(block + 2));
    Bits bits(block, 8);
    const uint32_t first_bits = bits.take(16);
    const bool three_colors = first_bits <= bits.take(16) && may_be_transparent;
    bits.skip(2 * index);
    const uint32_t code = bits.take(2);
    if (three_colors && code == 3) return {};
    const float weight = code < 2 ? code : three_colors ? 0.5F : (code - 1) / 3.0F;
    Float4 color;
    for (size_t i = 0; i < 4; ++i) color[i] = first[i] + (second[i] - first[i]) * weight;
    return color;
}

float decode_rgtc(const std::byte* block, uint32_t index, bool is_signed) {
    Bits bits(block, 8);
    int ends[2];
    for (int& end : ends) end = is_signed ? static_cast<int8_t>(bits.take(8)) : static_cast<int>(bits.take(8));
    bits.skip(3 * index);
    const uint32_t code = bits.take(3);
    const bool six_values = ends[0] <= ends[1];
    if (six_values && code >= 6) return code == 7 ? 1 : is_signed ? -1 : 0;
    const float weight = code < 2 ? code : (code - 1) / (six_values ? 5.0F : 7.0F);
    const float first = std::max(ends[0], -127), second = std::max(ends[1], -127);
    return (first + (second - first) * weight) / (is_signed ? 127 : 255);
}

// clang-format off
/// By partition: each texel's subset, in one bit or in two.
constexpr uint16_t two_subsets[64] = {
    0xCCCC, 0x8888, 0xEEEE, 0xECC8, 0xC880, 0xFEEC, 0xFEC8, 0xEC80, 0xC800, 0xFFEC, 0xFE80, 0xE800, 0xFFE8, 0xFF00,
    0xFFF0, 0xF000, 0xF710, 0x008E, 0x7100, 0x08CE, 0x008C, 0x7310, 0x3100, 0x8CCE, 0x088C, 0x3110, 0x6666, 0x366C,
    0x17E8, 0x0FF0, 0x718E, 0x399C, 0xAAAA, 0xF0F0, 0x5A5A, 0x33CC, 0x3C3C, 0x55AA, 0x9696, 0xA55A, 0x73CE, 0x13C8,
    0x324C, 0x3BDC, 0x6996, 0xC33C, 0x9966, 0x0660, 0x0272, 0x04E4, 0x4E40, 0x2720, 0xC936, 0x936C, 0x39C6, 0x639C,
    0x9336, 0x9CC6, 0x817E, 0xE718, 0xCCF0, 0x0FCC, 0x7744, 0xEE22};
constexpr uint32_t three_subsets[64] = {
    0xAA685050, 0x6A5A5040, 0x5A5A4200, 0x5450A0A8, 0xA5A50000, 0xA0A05050, 0x5555A0A0, 0x5A5A5050,
    0xAA550000, 0xAA555500, 0xAAAA5500, 0x90909090, 0x94949494, 0xA4A4A4A4, 0xA9A59450, 0x2A0A4250,
    0xA5945040, 0x0A425054, 0xA5A5A500, 0x55A0A0A0, 0xA8A85454, 0x6A6A4040, 0xA4A45000, 0x1A1A0500,
    0x0050A4A4, 0xAAA59090, 0x14696914, 0x69691400, 0xA08585A0, 0xAA821414, 0x50A4A450, 0x6A5A0200,
    0xA9A58000, 0x5090A0A8, 0xA8A09050, 0x24242424, 0x00AA5500, 0x24924924, 0x24499224, 0x50A50A50,
    0x500AA550, 0xAAAA4444, 0x66660000, 0xA5A0A5A0, 0x50A050A0, 0x69286928, 0x44AAAA44, 0x66666600,
    0xAA444444, 0x54A854A8, 0x95809580, 0x96969600, 0xA85454A8, 0x80959580, 0xAA141414, 0x96960000,
    0xAAAA1414, 0xA05050A0, 0xA0A5A5A0, 0x96000000, 0x40804080, 0xA9A8A9A8, 0xAAAAAA44, 0x2A4A5254};
/// By partition, in hexadecimal: the anchor texel of the second of two subsets, and of the last two of three.
constexpr std::string_view anchors[3] = {
    "FFFFFFFFFFFFFFFF" "F282288F28228822" "FF6828FF28222FF6" "6268FF22FFFFF22F",
    "33FF83FF88666533" "338F336A588685FF" "8F356A8FF3F5FFFF" "3F55585A5A8DFC33",
    "F883FF38FFFFFFF8" "F8F3F8F83F6AFFA8" "F3FAA89A6F8F3668" "F3FFFFFFFFFF3FF8"};

/// By BC6H mode: its header's fields in order. `gy4-0` is bits 0 to 4 of green in endpoint y, lowest first.
struct Bc6hMode {
    uint8_t code;
    uint8_t endpoint_bits;
    bool deltas;
    std::string_view fields;
};
constexpr Bc6hMode bc6h_modes[] = {
    {0, 10, true, "gy4 by4 bz4 rw9-0 gw9-0 bw9-0 rx4-0 gz4 gy3-0 gx4-0 bz0 gz3-0 bx4-0 bz1 by3-0 ry4-0 bz2 rz4-0 bz3"},
    {1, 7, true, "gy5 gz5-4 rw6-0 bz1-0 by4 gw6-0 by5 bz2 gy4 bw6-0 bz3 bz4-5 rx5-0 gy3-0 gx5-0 gz3-0 bx5-0 by3-0 "
                 "ry5-0 rz5-0"},
    {2, 11, true, "rw9-0 gw9-0 bw9-0 rx4-0 rwA gy3-0 gx3-0 gwA bz0 gz3-0 bx3-0 bwA bz1 by3-0 ry4-0 bz2 rz4-0 bz3"},
    {6, 11, true, "rw9-0 gw9-0 bw9-0 rx3-0 rwA gz4 gy3-0 gx4-0 gwA gz3-0 bx3-0 bwA bz1 by3-0 ry3-0 bz0 bz2 rz3-0 gy4 "
                  "bz3"},
    {10, 11, true, "rw9-0 gw9-0 bw9-0 rx3-0 rwA by4 gy3-0 gx3-0 gwA bz0 gz3-0 bx4-0 bwA by3-0 ry3-0 bz2-1 rz3-0 bz3-4"},
    {14, 9, true, "rw8-0 by4 gw8-0 gy4 bw8-0 bz4 rx4-0 gz4 gy3-0 gx4-0 bz0 gz3-0 bx4-0 bz1 by3-0 ry4-0 bz2 rz4-0 bz3"},
    {18, 8, true, "rw7-0 gz4 by4 gw7-0 bz2 gy4 bw7-0 bz4-3 rx5-0 gy3-0 gx4-0 bz0 gz3-0 bx4-0 bz1 by3-0 ry5-0 rz5-0"},
    {22, 8, true, "rw7-0 bz0 by4 gw7-0 gy4-5 bw7-0 gz5 bz4 rx4-0 gz4 gy3-0 gx5-0 gz3-0 bx4-0 bz1 by3-0 ry4-0 bz2 rz4-0 "
                  "bz3"},
    {26, 8, true, "rw7-0 bz1 by4 gw7-0 by5 gy4 bw7-0 bz4-5 rx4-0 gz4 gy3-0 gx4-0 bz0 gz3-0 bx5-0 by3-0 ry4-0 bz2 rz4-0 "
                  "bz3"},
    {30, 6, false, "rw5-0 gz4 bz1-0 by4 gw5-0 gy5 by5 bz2 gy4 bw5-0 gz5 bz3 bz4-5 rx5-0 gy3-0 gx5-0 gz3-0 bx5-0 by3-0 "
                   "ry5-0 rz5-0"},
    {3, 10, false, "rw9-0 gw9-0 bw9-0 rx9-0 gx9-0 bx9-0"},
    {7, 11, true, "rw9-0 gw9-0 bw9-0 rx8-0 rwA gx8-0 gwA bx8-0 bwA"},
    {11, 12, true, "rw9-0 gw9-0 bw9-0 rx7-0 rwA-B gx7-0 gwA-B bx7-0 bwA-B"},
    {15, 16, true, "rw9-0 gw9-0 bw9-0 rx3-0 rwA-F gx3-0 gwA-F bx3-0 bwA-F"},
};

/// Counts of bits, but for the first.
struct Bc7Mode {
    uint8_t subsets, partition, rotation, selector, color, alpha, endpoint_p, shared_p, index, second_index;
};
constexpr Bc7Mode bc7_modes[8] = {
    {3, 4, 0, 0, 4, 0, 1, 0, 3, 0}, {2, 6, 0, 0, 6, 0, 0, 1, 3, 0}, {3, 6, 0, 0, 5, 0, 0, 0, 2, 0},
    {2, 6, 0, 0, 7, 0, 1, 0, 2, 0}, {1, 0, 2, 1, 5, 6, 0, 0, 2, 3}, {1, 0, 2, 0, 7, 8, 0, 0, 2, 2},
    {1, 0, 0, 0, 7, 7, 1, 0, 4, 0}, {2, 6, 0, 0, 5, 5, 1, 0, 2, 0}};
// clang-format on

int hex_digit(char digit) {
    return digit <= '9' ? digit - '0' : digit - 'A' + 10;
}

struct Partition {
    uint32_t subsets, number;

    uint32_t subset_of(uint32_t texel) const {
        return subsets == 1   ? 0
               : subsets == 2 ? two_subsets[number] >> texel & 1
                              : three_subsets[number] >> 2 * texel & 3;
    }

    bool is_anchor(int texel) const {
        const auto listed = [&](size_t table) { return hex_digit(anchors[table][number]) == texel; };
        return texel == 0 || (subsets == 2 && listed(0)) || (subsets == 3 && (listed(1) || listed(2)));
    }

    /// Reads all sixteen indices, and gives one's weight in 64ths.
    int take_weight(Bits& bits, uint32_t index_bits, int texel) const {
        uint32_t index = 0;
        for (int i = 0; i < 16; ++i) {
            const uint32_t value = bits.take(index_bits - is_anchor(i));
            if (i == texel) index = value;
        }
        const uint32_t last = (1U << index_bits) - 1;
        return static_cast<int>((64 * index + last / 2) / last);
    }
};

int interpolate_bptc(int first, int second, int weight) {
    return (first * (64 - weight) + second * weight + 32) >> 6;
}

Float4 decode_bc7(const std::byte* block, uint32_t texel) {
    const int number = std::countr_zero(static_cast<uint8_t>(block[0]));
    if (number == 8) return {};
    const Bc7Mode& mode = bc7_modes[number];
    Bits bits(block, 16);
    bits.skip(number + 1);
    const Partition partition{mode.subsets, bits.take(mode.partition)};
    const uint32_t rotation = bits.take(mode.rotation), selector = bits.take(mode.selector);
    const uint32_t count = 2 * mode.subsets, p_bits = mode.endpoint_p + mode.shared_p;
    uint32_t ends[4][6], p[6];
    for (size_t channel = 0; channel < 4; ++channel) {
        for (uint32_t i = 0; i < count; ++i) ends[channel][i] = bits.take(channel < 3 ? mode.color : mode.alpha);
    }
    for (uint32_t i = 0; i < count; ++i) p[i] = mode.shared_p && i % 2 ? p[i - 1] : bits.take(p_bits);
    int weights[2];
    weights[0] = partition.take_weight(bits, mode.index, texel);
    weights[1] = mode.second_index ? partition.take_weight(bits, mode.second_index, texel) : weights[0];

    Float4 color{0, 0, 0, 1};
    const uint32_t first = 2 * partition.subset_of(texel);
    for (size_t channel = 0; channel < (mode.alpha ? 4 : 3); ++channel) {
        const uint32_t width = (channel < 3 ? mode.color : mode.alpha) + p_bits;
        const auto widen = [&](uint32_t i) {
            const uint32_t top = (ends[channel][i] << p_bits | p[i]) << (8 - width);
            return static_cast<int>(top | top >> width);
        };
        color[channel] = interpolate_bptc(widen(first), widen(first + 1), weights[(channel == 3) ^ selector]) / 255.0F;
    }
    if (rotation) std::swap(color[3], color[rotation - 1]);
    return color;
}

int unquantize_bc6h(int value, int bits, bool is_signed) {
    if (bits >= 15 + is_signed || value == 0) return value;
    if (value < 0) return -unquantize_bc6h(-value, bits, true);
    if (value >= (1 << (bits - is_signed)) - 1) return is_signed ? 0x7FFF : 0xFFFF;
    return ((value << 15) + 0x4000) >> (bits - 1);
}

Float4 decode_bc6h(const std::byte* block, uint32_t texel, bool is_signed) {
    Bits bits(block, 16);
    uint32_t code = bits.take(2);
    if (code > 1) code |= bits.take(3) << 2;
    const auto* mode =
        std::find_if(std::begin(bc6h_modes), std::end(bc6h_modes), [&](auto& m) { return m.code == code; });
    Float4 color{0, 0, 0, 1};
    if (mode == std::end(bc6h_modes)) return color;

    int ends[3][4]{}, widths[3][4]{};
    for (std::string_view rest = mode->fields; !rest.empty();) {
        const std::string_view field = rest.substr(0, rest.find(' '));
        rest.remove_prefix(std::min(field.size() + 1, rest.size()));
        const size_t channel = std::string_view("rgb").find(field[0]), end = field[1] - 'w';
        for (int bit = hex_digit(field.back()), last = hex_digit(field[2]);; bit += bit < last ? 1 : -1) {
            ends[channel][end] |= static_cast<int>(bits.take(1) << bit);
            ++widths[channel][end];
            if (bit == last) break;
        }
    }
    const bool two = code % 4 != 3;
    const Partition partition{two ? 2U : 1U, bits.take(two ? 5 : 0)};
    const int weight = partition.take_weight(bits, two ? 3 : 4, texel), width = mode->endpoint_bits;
    const auto with_sign = [](int value, int count) { return value - (value >> (count - 1) << count); };
    for (size_t channel = 0; channel < 3; ++channel) {
        const auto endpoint = [&](uint32_t i) {
            int value = ends[channel][i];
            if (i && mode->deltas)
                value = (ends[channel][0] + with_sign(value, widths[channel][i])) & ((1 << width) - 1);
            return unquantize_bc6h(is_signed ? with_sign(value, width) : value, width, is_signed);
        };
        const uint32_t first = 2 * partition.subset_of(texel);
        const int value = interpolate_bptc(endpoint(first), endpoint(first + 1), weight);
        color[channel] = decode_small_float((value < 0 ? 0x8000 : 0) | std::abs(value) * 31 >> (6 - is_signed), 16);
    }
    return color;
}

}  // namespace

Float4 decode_block(const Format& format, const std::byte* block, uint32_t index) {
    const bool is_signed = format.encoding == Encoding::snorm;
    Float4 color{0, 0, 0, 1};
    switch (format.compression) {
    case Compression::bc1: color = decode_s3tc_color(block, index, true); break;
    case Compression::bc2:
        color = decode_s3tc_color(block + 8, index, false);
        color[3] = (static_cast<uint8_t>(block[index / 2]) >> index % 2 * 4 & 15) / 15.0F;
        break;
    case Compression::bc3:
        color = decode_s3tc_color(block + 8, index, false);
        color[3] = decode_rgtc(block, index, false);
        break;
    case Compression::bc5: color[1] = decode_rgtc(block + 8, index, is_signed); [[fallthrough]];
    case Compression::bc4: color[0] = decode_rgtc(block, index, is_signed); break;
    case Compression::bc6h: color = decode_bc6h(block, index, is_signed); break;
    case Compression::bc7: color = decode_bc7(block, index); break;
    default: color = decode_mobile_block(format, block, index);
    }
    if (format.encoding == Encoding::srgb)
        std::transform(color.begin(), color.end() - 1, color.begin(), srgb_to_linear);
    return color;
}

}  // namespace planish::simulator
