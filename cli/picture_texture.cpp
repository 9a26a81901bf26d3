#include "picture_texture.h"

#include <cmath>
#include <cstring>

namespace planish::cli {
namespace {

/// No 16-bit format is sRGB, so those pictures are drawn in floats and converted here.
Format format_for(const Picture& picture, bool srgb) {
    if (picture.channel_bytes == 1) return srgb ? Format::rgba8_srgb : Format::rgba8_unorm;
    return srgb ? Format::rgba32_float : Format::rgba16_unorm;
}

/// Converts each channel, and tells `convert` whether it is a colour.
template <typename From, typename To, typename Convert>
std::vector<std::byte> convert_channels(const std::vector<std::byte>& bytes, Convert convert) {
    std::vector<std::byte> converted(bytes.size() / sizeof(From) * sizeof(To));
    for (size_t i = 0; i < bytes.size() / sizeof(From); ++i) {
        From from;
        std::memcpy(&from, &bytes[i * sizeof from], sizeof from);
        const auto to = static_cast<To>(convert(from, i % 4 != 3));
        std::memcpy(&converted[i * sizeof to], &to, sizeof to);
    }
    return converted;
}

double decode_srgb16(uint16_t code, bool is_color) {
    const double value = code / 65535.0;
    return !is_color ? value : value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

double encode_srgb16(float channel, bool is_color) {
    const double value = std::fmin(std::fmax(channel, 0.0), 1.0);
    return std::round(65535 * (!is_color            ? value
                               : value <= 0.0031308 ? value * 12.92
                                                    : 1.055 * std::pow(value, 1 / 2.4) - 0.055));
}

}  // namespace

Canvas::~Canvas() {
    device.context().reset_state();
    for (const auto& destroy : destructions_) destroy();
}

Result<Texture> upload_picture(Canvas& canvas, const Picture& picture, bool srgb, std::string_view label) {
    const Format format = format_for(picture, srgb);
    std::vector<std::byte> floats;
    if (format == Format::rgba32_float) floats = convert_channels<uint16_t, float>(picture.texels, decode_srgb16);
    return canvas.own(canvas.device.create_texture({.format = format,
                                                    .width = picture.width,
                                                    .height = picture.height,
                                                    .data = floats.empty() ? picture.texels : floats,
                                                    .label = label}));
}

Result<Texture> create_target_like(Canvas& canvas, const Picture& picture, bool srgb) {
    return canvas.own(canvas.device.create_texture({.format = format_for(picture, srgb),
                                                    .width = picture.width,
                                                    .height = picture.height,
                                                    .target = true,
                                                    .label = "result"}));
}

Result<void> download_picture(const Device& device, Texture target, Picture& picture) {
    Result<std::vector<std::byte>> texels = device.context().read(target);
    if (!texels) return texels.error();
    const bool in_floats = device.describe(target)->format == Format::rgba32_float;
    picture.texels = in_floats ? convert_channels<float, uint16_t>(*texels, encode_srgb16) : std::move(*texels);
    return {};
}

}  // namespace planish::cli
