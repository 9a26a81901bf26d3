/// Fixed-function state as the options of vertex.glsl and fragment.glsl.
#pragma once

#include <array>
#include <cstdint>

#include "legacy/fixed_function.h"

namespace planish::gl {

/// Each is the `constant_id` of an option, up to those of the link's steps, which are known by name.
namespace vertex_option {
enum : uint32_t {
    lighting,
    two_sided,
    local_viewer,
    separate_specular,
    normalizes,
    color_material,
    light_count,
    positional_lights,
    spot_lights,
    fog,
    attenuates_points,
    texture_matrices,
    in_clip_space,
    offsets_depths,
    generation,  ///< One for each unit.
    clip_distances = generation + max_fixed_units,
    clamp_color,
};
}  // namespace vertex_option

namespace fragment_option {
enum : uint32_t {
    fog,
    color_sum,
    clamps,
    smooth_points,
    image,
    units,  ///< For each: its sampling, and the combiners of colour and alpha.
    alpha_function = units + 3 * max_fixed_units,
    polygon_stipple,
    coord_replace,
    point_origin_lower_left,
    two_sided_colors,
    count,
};
}  // namespace fragment_option

using OptionWords = std::array<uint32_t, fragment_option::count>;

/// How fragment.glsl reads a unit.
enum class Sampling : uint8_t {
    none,
    plane,
    rectangle,
    line,
    volume,
    cube,
    compared_plane,
    compared_rectangle,
    compared_line
};
inline constexpr size_t sampling_count = 9;

/// What the options need to know of a unit's texture.
struct UnitTexture {
    Sampling sampling = Sampling::none;
    GLenum base_format = GL_NONE;
    uint8_t clamped_axes = 0;

    bool operator==(const UnitTexture&) const = default;
};

using UnitTextures = std::array<UnitTexture, max_fixed_units>;

/// `for_program` says that a user's shader comes next, which may read anything.
OptionWords vertex_options(const FixedFunction& fixed, bool for_program);
OptionWords fragment_options(const Context& gl, const UnitTextures& textures);

/// What the vertex shader's results depend on. `units` has a bit for each texture coordinate that is used.
AttributeMask attributes_read(const OptionWords& vertex, uint32_t units, bool secondary_color);
/// Whether a shader with those options has a use for one of its uniforms.
bool vertex_reads(const OptionWords& options, std::string_view uniform);
bool fragment_reads(const OptionWords& options, std::string_view uniform);

}  // namespace planish::gl
