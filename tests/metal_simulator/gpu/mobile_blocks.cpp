// These are Planish's own decoders, which tests/context/habits/texture_formats_test.cpp holds to Mesa's.
#include "device/codecs/astc.h"
#include "device/codecs/etc2.h"
#include "metal_simulator/gpu/formats.h"

namespace planish::simulator {

Float4 decode_mobile_block(const Format& format, const std::byte* block, uint32_t index) {
    if (format.compression == Compression::eac) {
        const bool is_signed = format.encoding == Encoding::snorm;
        Float4 color{0, 0, 0, 1};
        for (size_t channel = 0; channel < format.bytes / 8; ++channel) {
            const uint16_t bits = device::decode_eac_channel(block + 8 * channel, is_signed)[index];
            color[channel] = is_signed ? static_cast<int16_t>(bits) / 32767.0F : bits / 65535.0F;
        }
        return color;
    }
    device::Rgba8 texel;
    if (format.compression == Compression::astc) {
        std::array<device::Rgba8, 12 * 12> texels{};
        const auto [width, height] = format.block;
        device::decode_astc({width, height, format.encoding == Encoding::srgb}, {block, format.bytes}, width, height,
                            reinterpret_cast<std::byte*>(texels.data()));
        texel = texels[index];
    } else {
        texel = device::decode_etc2_colors(block + format.bytes - 8, format.compression == Compression::etc2_a1)[index];
        if (format.compression == Compression::etc2_a8) texel[3] = device::decode_eac_alpha(block)[index];
    }
    return {texel[0] / 255.0F, texel[1] / 255.0F, texel[2] / 255.0F, texel[3] / 255.0F};
}

}  // namespace planish::simulator
