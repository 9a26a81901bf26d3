#include "legacy/fixed/calls.h"

#include <limits>

#include "framebuffers/framebuffer.h"
#include "textures/units.h"

namespace planish::gl {

size_t count_of_parameter(GLenum name) {
    switch (name) {
    case GL_AMBIENT:
    case GL_DIFFUSE:
    case GL_AMBIENT_AND_DIFFUSE:
    case GL_SPECULAR:
    case GL_EMISSION:
    case GL_POSITION:
    case GL_LIGHT_MODEL_AMBIENT:
    case GL_FOG_COLOR:
    case GL_TEXTURE_ENV_COLOR:
    case GL_OBJECT_PLANE:
    case GL_EYE_PLANE: return 4;
    case GL_SPOT_DIRECTION:
    case GL_COLOR_INDEXES:
    case GL_POINT_DISTANCE_ATTENUATION: return 3;
    default: return 1;
    }
}

GLenum FixedArgument::one_of(std::initializer_list<GLenum> allowed, const char* what) const {
    if (std::find(allowed.begin(), allowed.end(), enumerant()) == allowed.end()) fail_enum(enumerant(), what);
    return enumerant();
}

float FixedArgument::within(float least, float most, const char* what) const {
    require(!(number() < least), GL_INVALID_VALUE, "{} is {}, and must be at least {}", what, number(), least);
    require(!(number() > most), GL_INVALID_VALUE, "{} is {}, and must be at most {}", what, number(), most);
    return number();
}

Vec4 FixedArgument::vector() const {
    Vec4 result;
    for (size_t i = 0; i < 4; ++i) result[i] = static_cast<float>(values[i]);
    return result;
}

Vec4 FixedArgument::color() const {
    return integers ? add_scaled(Vec4{}, 1 / static_cast<float>(std::numeric_limits<GLint>::max()), vector())
                    : vector();
}

uint32_t active_fixed_unit(const Context& gl) {
    const uint32_t unit = gl.textures.active;
    require(unit < max_fixed_units, GL_INVALID_OPERATION,
            "texture unit {} is active, and only the first {} have fixed-function state; call glActiveTexture", unit,
            max_fixed_units);
    return unit;
}

Vec4 saturated_color(Vec4 color) {
    for (float& channel : color) channel = channel > 0 ? std::min(channel, 1.0F) : 0;
    return color;
}

void note_targets(Context& gl, const DrawTarget& target) {
    change(gl, gl.fixed.has_float_targets, target.floating != 0, clamped_parts);
}

Vec4 queried_fragment_color(Context& gl, const Vec4& color) {
    note_targets(gl, describe_draw_framebuffer(gl));
    return fragment_color(gl.fixed, color);
}

}  // namespace planish::gl
