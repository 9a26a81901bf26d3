/// Texture environments and coordinate generation.
#include "legacy/fixed/calls.h"
#include "textures/units.h"

namespace planish::gl {
namespace {

constexpr FixedParts generation_parts = fixed_part::texture_planes | fixed_part::vertex_options;

GLenum combiner_source(const FixedArgument& value) {
    if (value.enumerant() - GL_TEXTURE0 < max_fixed_units) return value.enumerant();
    return value.one_of({GL_TEXTURE, GL_CONSTANT, GL_PRIMARY_COLOR, GL_PREVIOUS}, "source of a combiner");
}

GLenum combiner_function(const FixedArgument& value, bool rgb) {
    if (rgb && (value.enumerant() == GL_DOT3_RGB || value.enumerant() == GL_DOT3_RGBA)) return value.enumerant();
    return value.one_of({GL_REPLACE, GL_MODULATE, GL_ADD, GL_ADD_SIGNED, GL_INTERPOLATE, GL_SUBTRACT},
                        "function of this combiner");
}

GLenum combiner_operand(const FixedArgument& value, bool rgb) {
    if (rgb && (value.enumerant() == GL_SRC_COLOR || value.enumerant() == GL_ONE_MINUS_SRC_COLOR))
        return value.enumerant();
    return value.one_of({GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA}, "operand of this combiner");
}

/// The field that holds an environment's parameter, which is neither its colour nor a scale.
GLenum& enumerant_named(TextureEnvironment& environment, GLenum name) {
    if (name == GL_TEXTURE_ENV_MODE) return environment.mode;
    if (name == GL_COMBINE_RGB) return environment.rgb.function;
    if (name == GL_COMBINE_ALPHA) return environment.alpha.function;
    if (name - GL_SRC0_RGB < 3) return environment.rgb.sources[name - GL_SRC0_RGB];
    if (name - GL_SRC0_ALPHA < 3) return environment.alpha.sources[name - GL_SRC0_ALPHA];
    if (name - GL_OPERAND0_RGB < 3) return environment.rgb.operands[name - GL_OPERAND0_RGB];
    if (name - GL_OPERAND0_ALPHA < 3) return environment.alpha.operands[name - GL_OPERAND0_ALPHA];
    fail_enum(name, "parameter of a texture environment");
}

GLenum checked_enumerant(GLenum name, const FixedArgument& value) {
    if (name == GL_TEXTURE_ENV_MODE)
        return value.one_of({GL_MODULATE, GL_REPLACE, GL_DECAL, GL_BLEND, GL_ADD, GL_COMBINE}, "texture function");
    if (name <= GL_COMBINE_ALPHA) return combiner_function(value, name == GL_COMBINE_RGB);
    return name < GL_OPERAND0_RGB ? combiner_source(value) : combiner_operand(value, name < GL_OPERAND0_ALPHA);
}

void require_environment_parameter(GLenum target, GLenum name) {
    if (target != GL_TEXTURE_ENV && target != GL_TEXTURE_FILTER_CONTROL && target != GL_POINT_SPRITE)
        fail_enum(target, "target of a texture environment");
    if (target == GL_TEXTURE_FILTER_CONTROL && name != GL_TEXTURE_LOD_BIAS) fail_enum(name, "filter control");
    if (target == GL_POINT_SPRITE && name != GL_COORD_REPLACE) fail_enum(name, "parameter of point sprites");
}

void set_environment(Context& gl, GLenum target, GLenum name, const FixedArgument& value) {
    require_environment_parameter(target, name);
    if (target == GL_TEXTURE_FILTER_CONTROL) return set_unit_lod_bias(gl, gl.textures.active, value.number());
    const uint32_t unit = active_fixed_unit(gl);
    TextureEnvironment& environment = gl.fixed.environments[unit];
    expect_fixed_draws(gl);
    if (target == GL_POINT_SPRITE) {
        require(value.number() == GL_TRUE || value.number() == GL_FALSE, GL_INVALID_VALUE,
                "GL_COORD_REPLACE is GL_TRUE or GL_FALSE, not {}", value.number());
        change_bit(gl, gl.fixed.point.coord_replace, unit, value.number() == GL_TRUE, fixed_part::steps);
    } else if (name == GL_TEXTURE_ENV_COLOR) {
        change(gl, environment.color, value.color(), fixed_part::texture_colors);
    } else if (name == GL_RGB_SCALE || name == GL_ALPHA_SCALE) {
        const float scale = value.number();
        require(scale == 1 || scale == 2 || scale == 4, GL_INVALID_VALUE, "the scale is 1, 2 or 4, not {}", scale);
        Combiner& combiner = name == GL_RGB_SCALE ? environment.rgb : environment.alpha;
        change(gl, combiner.scale, scale, fixed_part::fragment_options);
    } else {
        GLenum& field = enumerant_named(environment, name);
        change(gl, field, checked_enumerant(name, value), fixed_part::fragment_options);
    }
}

StateValue get_environment(Context& gl, GLenum target, GLenum name) {
    require_environment_parameter(target, name);
    if (target == GL_TEXTURE_FILTER_CONTROL) return gl.textures.units[gl.textures.active].lod_bias;
    const uint32_t unit = active_fixed_unit(gl);
    TextureEnvironment& environment = gl.fixed.environments[unit];
    if (target == GL_POINT_SPRITE) return gl.fixed.point.coord_replace >> unit & 1;
    if (name == GL_TEXTURE_ENV_COLOR) return StateValue::normalized(queried_fragment_color(gl, environment.color));
    if (name == GL_RGB_SCALE) return environment.rgb.scale;
    if (name == GL_ALPHA_SCALE) return environment.alpha.scale;
    return enumerant_named(environment, name);
}

uint32_t coordinate_named(GLenum coordinate) {
    if (coordinate - GL_S >= 4) fail_enum(coordinate, "texture coordinate");
    return coordinate - GL_S;
}

GLenum generation_mode(const FixedArgument& value, GLenum coordinate) {
    const GLenum mode = value.enumerant();
    if (mode == GL_SPHERE_MAP && coordinate <= GL_T) return mode;
    if ((mode == GL_REFLECTION_MAP || mode == GL_NORMAL_MAP) && coordinate <= GL_R) return mode;
    return value.one_of({GL_OBJECT_LINEAR, GL_EYE_LINEAR}, "way to generate this coordinate");
}

void set_generation(Context& gl, GLenum coordinate, GLenum name, const FixedArgument& value) {
    CoordinateGeneration& generation = gl.fixed.generation[active_fixed_unit(gl)];
    const uint32_t index = coordinate_named(coordinate);
    switch (name) {
    case GL_TEXTURE_GEN_MODE:
        return change(gl, generation.modes[index], generation_mode(value, coordinate), generation_parts);
    case GL_OBJECT_PLANE:
        return change(gl, generation.object_planes[index], value.vector(), fixed_part::texture_planes);
    case GL_EYE_PLANE:
        return change(gl, generation.eye_planes[index], transformed_plane(gl.fixed.modelview.top, value.vector()),
                      fixed_part::texture_planes);
    default: fail_enum(name, "parameter of coordinate generation");
    }
}

StateValue get_generation(Context& gl, GLenum coordinate, GLenum name) {
    const CoordinateGeneration& generation = gl.fixed.generation[active_fixed_unit(gl)];
    const uint32_t index = coordinate_named(coordinate);
    switch (name) {
    case GL_TEXTURE_GEN_MODE: return generation.modes[index];
    case GL_OBJECT_PLANE: return generation.object_planes[index];
    case GL_EYE_PLANE: return generation.eye_planes[index];
    default: fail_enum(name, "parameter of coordinate generation");
    }
}

Command save_generation_enables(Context& gl) {
    std::array<uint32_t, max_fixed_units> saved{};
    for (uint32_t unit = 0; unit < max_fixed_units; ++unit) saved[unit] = gl.fixed.generation[unit].enabled;
    return [saved](Context& gl) {
        for (uint32_t unit = 0; unit < max_fixed_units; ++unit)
            change(gl, gl.fixed.generation[unit].enabled, saved[unit], fixed_part::vertex_options);
    };
}

using EnvironmentForms = Setter<set_environment, GLenum, GLenum>;
using GenerationForms = Setter<set_generation, GLenum, GLenum>;
using GetEnvironmentForms = Getter<get_environment, GLenum, GLenum>;
using GetGenerationForms = Getter<get_generation, GLenum, GLenum>;

const Table<EntryPoint> texturing_calls = {
    GL_SETTER(glTexEnv, EnvironmentForms, fixed_call),
    GL_GETTER(glGetTexEnv, GetEnvironmentForms),
    GL_SETTER(glTexGen, GenerationForms, fixed_call),
    GL_ENTRY(glTexGend, GenerationForms::scalar<GLdouble>, fixed_call),
    GL_ENTRY(glTexGendv, GenerationForms::vector<GLdouble>, fixed_call, GenerationForms::bytes<GLdouble>),
    GL_GETTER(glGetTexGen, GetGenerationForms),
    GL_ENTRY(glGetTexGendv, GetGenerationForms::into<GLdouble>, kind::legacy),
};

const Table<StateQuery> texturing_queries = {
    GL_STATE(GL_MAX_TEXTURE_UNITS, compatibility, max_fixed_units),
    GL_STATE(GL_MAX_TEXTURE_COORDS, compatibility, max_texture_coords),
};

#define PLANISH_GENERATION_ENABLE(name)                                                                   \
    GL_FIXED_BIT(name, compatibility, generation[active_fixed_unit(gl)].enabled, (name)-GL_TEXTURE_GEN_S, \
                 fixed_part::vertex_options, 0)

const Table<Capability> texturing_capabilities = {
    PLANISH_GENERATION_ENABLE(GL_TEXTURE_GEN_S),
    PLANISH_GENERATION_ENABLE(GL_TEXTURE_GEN_T),
    PLANISH_GENERATION_ENABLE(GL_TEXTURE_GEN_R),
    PLANISH_GENERATION_ENABLE(GL_TEXTURE_GEN_Q),
};

#undef PLANISH_GENERATION_ENABLE

const Table<AttributeGroup> texturing_groups = {
    GL_FIXED_SAVED(GL_TEXTURE_BIT, environments, fixed_part::texture_colors | fixed_part::fragment_options),
    GL_FIXED_SAVED(GL_TEXTURE_BIT, generation, generation_parts),
    {GL_ENABLE_BIT, save_generation_enables},
};

const Table<Extension> texturing_extensions = {
    {"GL_ARB_multitexture", Api::compatibility},        {"GL_ARB_texture_env_add", Api::compatibility},
    {"GL_ARB_texture_env_combine", Api::compatibility}, {"GL_ARB_texture_env_crossbar", Api::compatibility},
    {"GL_ARB_texture_env_dot3", Api::compatibility},    {"GL_EXT_texture_env_add", Api::compatibility},
    {"GL_EXT_texture_env_combine", Api::compatibility}, {"GL_EXT_texture_lod_bias", Api::compatibility},
    {"GL_NV_texgen_reflection", Api::compatibility},
};

}  // namespace
}  // namespace planish::gl
