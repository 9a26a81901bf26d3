/// Each block is one line through its texels, along their principal axis. The layouts are those of the Khronos Data
/// Format Specification 1.3: "S3TC", "RGTC", and of "BPTC" the modes that have one subset and 4-bit indices.
#include "formats/block_encoder.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include "formats/small_floats.h"

namespace planish::gl {
namespace {

using Block = std::array<Texel, 16>;

/// Writes a zeroed block from its lowest bit.
class BitWriter {
public:
    explicit BitWriter(std::byte* block) : block_(block) {}

    void put(int64_t value, uint32_t bits) {
        for (uint32_t bit = 0; bit < bits; ++bit, ++at_)
            block_[at_ / 8] |= static_cast<std::byte>((value >> bit & 1) << at_ % 8);
    }

private:
    std::byte* block_;
    uint32_t at_ = 0;
};

double dot(const Texel& a, const Texel& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

/// `a + b * factor`.
Texel add(const Texel& a, const Texel& b, double factor) {
    return {a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor, a[3] + b[3] * factor};
}

struct Line {
    std::array<Texel, 2> ends{};

    /// Which of `steps + 1` evenly spaced points is nearest.
    int index_of(const Texel& texel, int steps) const {
        const Texel along = add(ends[1], ends[0], -1);
        const double part = dot(add(texel, ends[0], -1), along) / dot(along, along);
        return static_cast<int>(std::lround(saturate(part) * steps));
    }
};

Line fit_line(std::span<const Texel> texels) {
    Texel mean{}, axis{};
    for (const Texel& texel : texels) mean = add(mean, texel, 1.0 / static_cast<double>(texels.size()));
    for (const Texel& texel : texels) {
        const Texel offset = add(texel, mean, -1);
        if (dot(offset, offset) > dot(axis, axis)) axis = offset;
    }
    if (dot(axis, axis) < 1e-12) return {{mean, mean}};
    // Power iteration on the covariance, from the farthest texel.
    for (int round = 0; round < 2; ++round) {
        Texel next{};
        for (const Texel& texel : texels) {
            const Texel offset = add(texel, mean, -1);
            next = add(next, offset, dot(offset, axis));
        }
        axis = add({}, next, 1 / std::sqrt(dot(next, next)));
    }
    double low = 0, high = 0;
    for (const Texel& texel : texels) {
        const double distance = dot(add(texel, mean, -1), axis);
        low = std::min(low, distance);
        high = std::max(high, distance);
    }
    return {{add(mean, axis, low), add(mean, axis, high)}};
}

Texel color_of(const Texel& texel) {
    return {saturate(texel[0]), saturate(texel[1]), saturate(texel[2]), 0};
}

/// Rounds a colour to 5, 6 and 5 bits, and returns them.
int round_to_565(Texel& color) {
    int bits = 0;
    for (size_t channel = 0; channel < 3; ++channel) {
        const int largest = channel == 1 ? 63 : 31;
        const auto value = static_cast<int>(std::lround(saturate(color[channel]) * largest));
        color[channel] = static_cast<double>(value) / largest;
        bits = bits * (largest + 1) + value;
    }
    return bits;
}

void encode_s3tc_color(const Block& texels, bool may_be_transparent, BitWriter& out) {
    const auto is_hole = [&](const Texel& texel) { return may_be_transparent && texel[3] < 0.5; };
    Block colors{};
    size_t count = 0;
    for (const Texel& texel : texels) {
        if (!is_hole(texel)) colors[count++] = color_of(texel);
    }
    const bool has_holes = count < texels.size();
    Line line = fit_line({colors.data(), count});
    int first = round_to_565(line.ends[0]), second = round_to_565(line.ends[1]);
    // The order of the ends tells three colours and a hole from four colours.
    if ((first <= second) != has_holes) {
        std::swap(first, second);
        std::swap(line.ends[0], line.ends[1]);
    }
    out.put(first, 16);
    out.put(second, 16);
    constexpr int three_codes[] = {0, 2, 1}, four_codes[] = {0, 2, 3, 1};
    for (const Texel& texel : texels) {
        const int index = line.index_of(color_of(texel), has_holes ? 2 : 3);
        out.put(is_hole(texel) ? 3 : has_holes ? three_codes[index] : four_codes[index], 2);
    }
}

void encode_rgtc_channel(const Block& texels, size_t channel, bool is_signed, BitWriter& out) {
    std::array<double, 16> values{};
    for (size_t i = 0; i < values.size(); ++i)
        values[i] = std::round(saturate(texels[i][channel], is_signed ? -1 : 0) * (is_signed ? 127 : 255));
    const auto [low, high] = std::minmax_element(values.begin(), values.end());
    out.put(std::lround(*high), 8);
    out.put(std::lround(*low), 8);
    constexpr int codes[] = {0, 2, 3, 4, 5, 6, 7, 1};
    for (const double value : values) out.put(codes[std::lround(saturate((*high - value) / (*high - *low)) * 7)], 3);
}

/// The first index has no top bit, so the first end must be the one nearer the first texel.
Line fit_bptc_line(const Block& texels) {
    Line line = fit_line(texels);
    if (line.index_of(texels[0], 15) > 7) std::swap(line.ends[0], line.ends[1]);
    return line;
}

void put_bptc_indices(const Block& texels, const Line& line, BitWriter& out) {
    out.put(std::min(line.index_of(texels[0], 15), 7), 3);
    for (size_t i = 1; i < texels.size(); ++i) out.put(line.index_of(texels[i], 15), 4);
}

void encode_bptc_unorm(Block texels, BitWriter& out) {
    for (Texel& texel : texels) {
        for (double& value : texel) value = saturate(value) * 255;
    }
    Line line = fit_bptc_line(texels);
    // The channels of an end share their lowest bit. Alpha chooses it, so that opaque stays opaque.
    int low_bits[2];
    for (size_t end = 0; end < 2; ++end) {
        low_bits[end] = static_cast<int>(std::lround(saturate(line.ends[end][3], 0, 255)) & 1);
        for (double& value : line.ends[end])
            value = saturate(std::round((value - low_bits[end]) / 2), 0, 127) * 2 + low_bits[end];
    }
    out.put(1 << 6, 7);
    for (size_t channel = 0; channel < 4; ++channel) {
        for (const Texel& end : line.ends) out.put(std::lround(end[channel]) >> 1, 7);
    }
    for (const int bit : low_bits) out.put(bit, 1);
    put_bptc_indices(texels, line, out);
}

void encode_bptc_float(Block texels, bool is_signed, BitWriter& out) {
    // The decoder interpolates the bits of halves, of which a step of a 10-bit end covers this many.
    const double step = is_signed ? 62 : 31;
    for (Texel& texel : texels) {
        texel[3] = 0;
        for (double& value : texel) {
            const double limited = saturate(value, is_signed ? -65504 : 0, 65504);
            value = std::copysign(encode_half(static_cast<float>(std::abs(limited))), limited);
        }
    }
    const Line line = fit_bptc_line(texels);
    out.put(3, 5);
    for (const Texel& end : line.ends) {
        for (size_t channel = 0; channel < 3; ++channel)
            out.put(static_cast<int>(saturate(end[channel] / step, is_signed ? -511 : 0, is_signed ? 511 : 1023)), 10);
    }
    put_bptc_indices(texels, line, out);
}

}  // namespace

bool can_encode_blocks(Format format) {
    return format >= Format::bc1_unorm && format <= Format::bc7_srgb;
}

void encode_block(Format format, const Block& texels, std::byte* block) {
    using enum Format;
    std::memset(block, 0, info(format).block_bytes);
    BitWriter out(block);
    switch (to_linear(format)) {
    case bc1_unorm: return encode_s3tc_color(texels, true, out);
    case bc2_unorm:
        for (const Texel& texel : texels) out.put(std::lround(saturate(texel[3]) * 15), 4);
        return encode_s3tc_color(texels, false, out);
    case bc3_unorm: encode_rgtc_channel(texels, 3, false, out); return encode_s3tc_color(texels, false, out);
    case bc6h_ufloat:
    case bc6h_sfloat: return encode_bptc_float(texels, format == bc6h_sfloat, out);
    case bc7_unorm: return encode_bptc_unorm(texels, out);
    default:
        for (size_t channel = 0; channel < info(format).channels; ++channel)
            encode_rgtc_channel(texels, channel, format == bc4_snorm || format == bc5_snorm, out);
    }
}

}  // namespace planish::gl
