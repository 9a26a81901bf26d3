/// What follows from several pieces of fixed-function state.
#pragma once

#include <algorithm>

#include "legacy/fixed_function.h"
#include "programs/binding.h"

namespace planish::gl {

/// The factor of GL_RESCALE_NORMAL, whether or not that is enabled.
inline float normal_scale(const Mat3& normals) {
    const Vec3 row{normals[6], normals[7], normals[8]};
    return dot(row, row) > 0 ? 1 / std::sqrt(dot(row, row)) : 1;
}

/// What takes a normal to eye space.
inline Mat3 rescaled_normal_matrix(const FixedFunction& fixed) {
    const Mat3 normals = normal_matrix(fixed.modelview.top);
    return fixed.transform.rescale_normal ? add_scaled(Mat3{}, normal_scale(normals), normals) : normals;
}

inline bool is_lit_on_both_sides(const FixedFunction& fixed) {
    return !fixed.has_vertex_program && fixed.lighting.enabled && fixed.lighting.two_sided;
}

/// Whether back faces have colours of their own.
inline bool has_two_sides(const FixedFunction& fixed) {
    return fixed.has_vertex_program ? fixed.program_two_sided : is_lit_on_both_sides(fixed);
}

inline bool separates_specular(const LightingState& lighting) {
    return lighting.enabled && lighting.color_control == GL_SEPARATE_SPECULAR_COLOR;
}

/// Lighting decides this where it runs, since its second colour is otherwise black.
inline bool sums_colors(const FixedFunction& fixed) {
    return fixed.lighting.enabled && !fixed.has_vertex_program ? separates_specular(fixed.lighting)
                                                               : fixed.fog.color_sum;
}

/// A shader sees GL_COLOR_MATERIAL only in uniforms, which cannot follow the colour from one vertex to the next.
inline bool tracks_color_in_uniforms(const Context& gl) {
    return gl.fixed.lighting.color_material && (gl.fixed.has_vertex_program || gl.programs.draw.fragment);
}

inline bool has_smooth_points(const FixedFunction& fixed) {
    return fixed.point.smooth && !fixed.point.sprite && fixed.rasterized == Rasterized::points;
}

/// A bit for each texture coordinate that is replaced by the place within a point.
inline uint32_t sprite_coordinates(const FixedFunction& fixed) {
    return fixed.point.sprite && fixed.rasterized == Rasterized::points ? fixed.point.coord_replace : 0;
}

/// The plane of one coordinate, in the space that its mode asks for.
inline const Vec4& generation_plane(const CoordinateGeneration& generation, size_t coordinate) {
    const bool in_object_space = generation.modes[coordinate] == GL_OBJECT_LINEAR;
    return (in_object_space ? generation.object_planes : generation.eye_planes)[coordinate];
}

}  // namespace planish::gl
