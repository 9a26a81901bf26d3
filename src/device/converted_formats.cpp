#include "device/converted_formats.h"

#include <cmath>
#include <cstring>

#include "backend/channels.h"
#include "backend/texels.h"
#include "device/codecs/astc.h"
#include "device/codecs/etc2.h"
#include "pipeline/vertex_inputs.h"

namespace planish::device {
namespace {

bool is_etc2(Format format) {
    return format >= Format::etc2_rgb8_unorm && format <= Format::etc2_rgba8_srgb;
}

bool is_astc(Format format) {
    return format >= Format::astc_4x4_unorm && format <= Format::astc_12x12_srgb;
}

Format substitute_for(Format format) {
    using enum Format;
    if (is_etc2(format) || (is_astc(format) && can_decode_astc()))
        return info(format).kind == FormatKind::srgb ? rgba8_srgb : rgba8_unorm;
    switch (format) {
    case b5g6r5_unorm:
    case bgr5a1_unorm:
    case a1bgr5_unorm:
    case bgra4_unorm:
    case abgr4_unorm: return rgba8_unorm;
    case bgr10a2_unorm: return rgb10a2_unorm;
    case rgb9e5_float: return rgba32_float;
    case eac_r11_unorm: return r16_unorm;
    case eac_r11_snorm: return r16_snorm;
    case eac_rg11_unorm: return rg16_unorm;
    case eac_rg11_snorm: return rg16_snorm;
    default: return format;
    }
}

uint32_t largest_in(uint32_t bits) {
    return (1U << bits) - 1;
}

/// Between formats of at most a word. Each channel takes the nearest value, and a missing alpha is one.
void convert_unorms(Format to_format, std::byte* to, Format format, const std::byte* from, size_t count) {
    const Channels source = channels_of(format), target = channels_of(to_format);
    const size_t from_bytes = info(format).block_bytes, to_bytes = info(to_format).block_bytes;
    std::array<std::vector<uint32_t>, 4> placed;  // For each value of each channel.
    for (size_t channel = 0; channel < 4; ++channel) {
        const uint32_t most = largest_in(source.widths[channel]), new_most = largest_in(target.widths[channel]);
        for (uint32_t value = 0; value <= most; ++value)
            placed[channel].push_back((most ? (value * new_most + most / 2) / most : new_most)
                                      << target.first_bits[channel]);
    }
    for (size_t i = 0; i < count; ++i) {
        uint32_t texel = 0, converted = 0;
        std::memcpy(&texel, from + i * from_bytes, from_bytes);
        for (size_t channel = 0; channel < 4; ++channel)
            converted |= placed[channel][texel >> source.first_bits[channel] & (placed[channel].size() - 1)];
        std::memcpy(to + i * to_bytes, &converted, to_bytes);
    }
}

/// By EXT_texture_shared_exponent.
void convert_shared_exponents(std::byte* to, const std::byte* from, size_t count) {
    for (size_t i = 0; i < count; ++i) {
        uint32_t texel = 0;
        std::memcpy(&texel, from + i * sizeof texel, sizeof texel);
        const auto channel = [&](int first_bit) {
            return std::ldexp(static_cast<float>(texel >> first_bit & 511), static_cast<int>(texel >> 27) - 24);
        };
        const float color[] = {channel(0), channel(9), channel(18), 1};
        std::memcpy(to + i * sizeof color, color, sizeof color);
    }
}

/// The texels of one block of ETC2 or EAC in their stored format, each in the first bytes of a word.
std::array<Rgba8, 16> decode_etc2_block(Format format, const std::byte* block) {
    const FormatInfo& facts = info(format);
    if (is_etc2(format) && facts.block_bytes == 8) return decode_etc2_colors(block, facts.channels == 4);
    std::array<Rgba8, 16> texels{};
    if (is_etc2(format)) {
        texels = decode_etc2_colors(block + 8, false);
        const auto alphas = decode_eac_alpha(block);
        for (size_t i = 0; i < texels.size(); ++i) texels[i][3] = alphas[i];
        return texels;
    }
    for (size_t channel = 0; channel < facts.channels; ++channel) {
        const auto values = decode_eac_channel(block + 8 * channel, facts.name.ends_with("snorm"));
        for (size_t i = 0; i < texels.size(); ++i) std::memcpy(&texels[i][2 * channel], &values[i], 2);
    }
    return texels;
}

void decode_etc2_slice(std::byte* to, size_t texel_bytes, Format format, const std::byte* from, const Box& box) {
    for (size_t top = 0; top < box.height; top += 4) {
        for (size_t left = 0; left < box.width; left += 4, from += info(format).block_bytes) {
            const auto texels = decode_etc2_block(format, from);
            for (size_t i = 0; i < texels.size(); ++i) {
                const size_t x = left + i % 4, y = top + i / 4;
                if (x < box.width && y < box.height)
                    std::memcpy(to + (y * box.width + x) * texel_bytes, &texels[i], texel_bytes);
            }
        }
    }
}

}  // namespace

Format stored_format(const backend::Device& device, Format format) {
    const Format substitute = substitute_for(format);
    if (substitute == format) return format;
    // NVIDIA samples abgr4_unorm but cannot draw to it.
    const auto is_native = [&](Format one) {
        const FormatSupport support = device.support(one);
        return support.sample && (support.target || !converts_back(one));
    };
    // A format and its sRGB twin are stored alike, since each views the other.
    return is_native(to_linear(format)) && is_native(to_srgb(format)) ? format : substitute;
}

bool converts_back(Format format) {
    return !is_compressed(format) && info(format).channels == 4;
}

FormatSupport support_of(const backend::Device& device, Format format) {
    const Format stored = stored_format(device, format);
    FormatSupport support = device.support(stored);
    if (stored != format) {
        support.storage = support.typed_buffer = support.rw_typed_buffer = false;
        if (!converts_back(format)) support = {.sample = support.sample, .filter = support.filter};
    }
    support.vertex = pipeline::can_fetch(device, format);
    return support;
}

Result<> convert_texels(Format to_format, std::byte* to, Format format, const std::byte* from, const Box& box) {
    const FormatInfo& facts = info(format);
    const size_t from_slice = Packing(format, box).slice_bytes(), to_slice = Packing(to_format, box).slice_bytes();
    const size_t count = size_t{box.width} * box.height;
    for (uint32_t slice = 0; slice < box.depth; ++slice, from += from_slice, to += to_slice) {
        if (is_astc(format)) {
            const AstcKind kind{facts.block_edge, facts.block_height, facts.kind == FormatKind::srgb};
            if (!decode_astc(kind, {from, from_slice}, box.width, box.height, to))
                return Error{ErrorCode::out_of_memory, "no memory is left to decode ASTC"};
        } else if (is_compressed(format)) {
            decode_etc2_slice(to, info(to_format).block_bytes, format, from, box);
        } else if (format == Format::rgb9e5_float) {
            convert_shared_exponents(to, from, count);
        } else {
            convert_unorms(to_format, to, format, from, count);
        }
    }
    return {};
}

}  // namespace planish::device
