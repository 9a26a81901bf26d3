/// A texture's memory, as one view sees it.
#pragma once

#include <vector>

#include "metal_simulator/gpu/formats.h"
#include "metal_simulator/msl/function.h"

namespace planish::simulator {

using air::TextureType;

/// MTLTextureSwizzle.
enum class Swizzle : uint8_t { zero, one, red, green, blue, alpha };
using Swizzles = std::array<Swizzle, 4>;
inline constexpr Swizzles no_swizzle{Swizzle::red, Swizzle::green, Swizzle::blue, Swizzle::alpha};

struct Level {
    std::byte* memory = nullptr;
    std::array<uint32_t, 3> size{};
    size_t row_bytes = 0, plane_bytes = 0, slice_bytes = 0;
};

struct Place {
    uint32_t x = 0, y = 0, z = 0;
    uint32_t slice = 0, level = 0, sample = 0;
};

struct Image {
    const Format* format = nullptr;
    TextureType type = TextureType::d2;
    uint32_t slices = 1;  ///< A cube has six.
    uint32_t samples = 1;
    std::vector<Level> levels;
    Swizzles swizzle = no_swizzle;

    bool is_cube() const { return type == TextureType::cube || type == TextureType::cube_array; }

    bool contains(const Place& place) const {
        if (place.level >= levels.size() || place.slice >= slices || place.sample >= samples) return false;
        const auto& size = levels[place.level].size;
        return place.x < size[0] && place.y < size[1] && place.z < size[2];
    }

    /// The texel, or the block that holds it. A pixel's samples lie side by side.
    std::byte* at(const Place& place) const {
        const Level& level = levels[place.level];
        const bool is_plain = format->compression == Compression::none;
        const size_t x = is_plain ? place.x : place.x / format->block[0],
                     y = is_plain ? place.y : place.y / format->block[1];
        return level.memory + place.slice * level.slice_bytes + place.z * level.plane_bytes + y * level.row_bytes +
               (x * samples + place.sample) * format->bytes;
    }

    Texel read(const Place& place) const;
    Texel swizzled(const Texel& texel) const;
};

/// Sets every sample of one slice of a level, or of one plane of a 3D level.
void clear(const Image& image, const Place& plane, const Texel& value);
void clear_stencil(const Image& image, const Place& plane, uint8_t value);
/// Averages the samples of each pixel, but takes the first of a depth format's.
void resolve(const Image& from, const Place& from_plane, const Image& to, const Place& to_plane);
void generate_mipmaps(const Image& image);

}  // namespace planish::simulator
