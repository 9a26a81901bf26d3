/// Fixed-function vertex processing on the CPU, for the few vertices whose results the CPU itself needs.
#pragma once

#include "legacy/fixed_function.h"
#include "state/current_attributes.h"

namespace planish::gl {

using VertexValues = std::array<AttributeValue, attribute_count>;

struct ShadedVertex {
    Vec4 eye{}, clip{};
    Vec4 color{1, 1, 1, 1}, secondary_color{0, 0, 0, 1};
    float fog_coordinate = 0;
    std::array<Vec4, max_texture_coords> texture_coordinates{};
};

inline constexpr AttributeMask color_attributes = bit(attribute_color) | bit(attribute_secondary_color);

/// Replaces a vertex's two colours with those that lighting gives it, if that is enabled. It does not clamp them.
void shade_colors(const FixedFunction& fixed, const Materials& materials, VertexValues& values, bool back);

/// As vertex.glsl does it. `back` asks for the colours of a back face.
ShadedVertex shade_vertex(const FixedFunction& fixed, const VertexValues& values, bool back = false);

}  // namespace planish::gl
