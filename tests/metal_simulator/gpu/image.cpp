#include "metal_simulator/gpu/image.h"

#include <cstring>

#include "metal_simulator/gpu/sampling.h"

namespace planish::simulator {
namespace {

template <typename Visit>
void each_pixel(const Image& image, Place place, Visit visit) {
    const auto size = image.levels[place.level].size;
    for (place.y = 0; place.y < size[1]; ++place.y) {
        for (place.x = 0; place.x < size[0]; ++place.x) visit(place);
    }
}

}  // namespace

Texel Image::read(const Place& place) const {
    if (format->compression == Compression::none) return swizzled(format->decode(at(place)));
    const auto [width, height] = format->block;
    return swizzled(value_of(decode_block(*format, at(place), place.y % height * width + place.x % width)));
}

Texel Image::swizzled(const Texel& texel) const {
    if (swizzle == no_swizzle) return texel;
    const uint32_t one = format->is_integer() ? 1 : std::bit_cast<uint32_t>(1.0F);
    const uint32_t choices[] = {0, one, texel[0], texel[1], texel[2], texel[3]};
    Texel result;
    for (size_t i = 0; i < 4; ++i) result[i] = choices[static_cast<size_t>(swizzle[i])];
    return result;
}

void clear(const Image& image, const Place& plane, const Texel& value) {
    const Level& level = image.levels[plane.level];
    const size_t stride = image.format->bytes, used = image.format->is(has_stencil) ? stencil_offset : stride;
    std::byte encoded[16]{};
    image.format->encode(value, encoded);
    std::byte* first = image.at(plane);
    const size_t row = size_t{level.size[0]} * image.samples * stride;
    for (size_t y = 0; y < level.size[1]; ++y) {
        std::byte* to = first + y * level.row_bytes;
        if (y > 0 && used == stride)
            std::memcpy(to, first, row);
        else
            for (size_t x = 0; x < row; x += stride) std::memcpy(to + x, encoded, used);
    }
}

void clear_stencil(const Image& image, const Place& plane, uint8_t value) {
    each_pixel(image, plane, [&](Place place) {
        for (; place.sample < image.samples; ++place.sample) image.at(place)[stencil_offset] = std::byte{value};
    });
}

void resolve(const Image& from, const Place& from_plane, const Image& to, const Place& to_plane) {
    const uint32_t samples = from.format->is(has_depth) ? 1 : from.samples;
    each_pixel(to, to_plane, [&](const Place& place) {
        Float4 mean{};
        for (uint32_t sample = 0; sample < samples; ++sample) {
            const Float4 value =
                floats_of(from.read({place.x, place.y, 0, from_plane.slice, from_plane.level, sample}));
            for (size_t i = 0; i < 4; ++i) mean[i] += value[i] / samples;
        }
        to.format->encode(value_of(mean), to.at(place));
    });
}

void generate_mipmaps(const Image& image) {
    Image faces = image;
    if (faces.is_cube()) faces.type = TextureType::d2_array;
    using air::Sampler;
    const Sampler linear{.min_filter = Sampler::Filter::linear,
                         .mag_filter = Sampler::Filter::linear,
                         .mip_filter = Sampler::MipFilter::nearest};
    for (uint32_t level = 1; level < image.levels.size(); ++level) {
        const auto size = image.levels[level].size;
        for (uint32_t plane = 0; plane < image.slices * size[2]; ++plane) {
            each_pixel(image, {.z = plane % size[2], .slice = plane / size[2], .level = level}, [&](const Place& at) {
                const air::Lookup lookup{
                    .at = {(at.x + 0.5F) / size[0], (at.y + 0.5F) / size[1], (at.z + 0.5F) / size[2]},
                    .layer = at.slice,
                    .level = level - 1.0F};
                image.format->encode(BoundImage(faces).sample(linear, lookup), image.at(at));
            });
        }
    }
}

}  // namespace planish::simulator
