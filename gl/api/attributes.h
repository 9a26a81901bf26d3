/// The values that a vertex can carry.
#pragma once

#include <cstdint>

namespace planish::gl {

inline constexpr uint32_t max_generic_attributes = 16;
inline constexpr uint32_t max_texture_coords = 8;

/// The generic attributes, by their index, and then the conventional ones of the compatibility profile. Where generic
/// attribute 0 has an array, it takes the place of `position`.
enum Attribute : uint8_t {
    attribute_generic0 = 0,
    attribute_position = max_generic_attributes,
    attribute_normal,
    attribute_color,
    attribute_secondary_color,
    attribute_fog_coord,
    attribute_color_index,
    attribute_edge_flag,
    attribute_texture_coord0,
    attribute_count = attribute_texture_coord0 + max_texture_coords,
};

/// A bit for each Attribute.
using AttributeMask = uint32_t;

constexpr AttributeMask bit(Attribute attribute) {
    return AttributeMask{1} << attribute;
}

constexpr Attribute generic_attribute(uint32_t index) {
    return static_cast<Attribute>(attribute_generic0 + index);
}

constexpr Attribute texture_coord_attribute(uint32_t unit) {
    return static_cast<Attribute>(attribute_texture_coord0 + unit);
}

}  // namespace planish::gl
