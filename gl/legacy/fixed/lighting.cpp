/// Lights, materials and the shade model.
#include <limits>

#include "legacy/fixed/calls.h"
#include "state/current_attributes.h"

namespace planish::gl {
namespace {

constexpr float unbounded = std::numeric_limits<float>::infinity();
constexpr FixedParts light_parts = fixed_part::lights | fixed_part::vertex_options;

Light& light_named(Context& gl, GLenum light) {
    if (light - GL_LIGHT0 >= max_lights) fail_enum(light, "light");
    return gl.fixed.lighting.lights[light - GL_LIGHT0];
}

void set_light(Context& gl, GLenum which, GLenum name, const FixedArgument& value) {
    Light& light = light_named(gl, which);
    const Mat4& modelview = gl.fixed.modelview.top;
    expect_fixed_draws(gl);
    switch (name) {
    case GL_AMBIENT: return change(gl, light.ambient, value.color(), fixed_part::lights);
    case GL_DIFFUSE: return change(gl, light.diffuse, value.color(), fixed_part::lights);
    case GL_SPECULAR: return change(gl, light.specular, value.color(), fixed_part::lights);
    case GL_POSITION: return change(gl, light.position, transformed(modelview, value.vector()), light_parts);
    case GL_SPOT_DIRECTION:
        return change(gl, light.spot_direction, xyz(transformed(modelview, value.vector())), fixed_part::lights);
    case GL_SPOT_EXPONENT:
        return change(gl, light.spot_exponent, value.within(0, 128, "the exponent"), fixed_part::lights);
    case GL_SPOT_CUTOFF:
        return change(gl, light.spot_cutoff,
                      value.number() == 180 ? 180 : value.within(0, 90, "a cutoff other than 180"), light_parts);
    case GL_CONSTANT_ATTENUATION:
    case GL_LINEAR_ATTENUATION:
    case GL_QUADRATIC_ATTENUATION:
        return change(gl, light.attenuation[name - GL_CONSTANT_ATTENUATION],
                      value.within(0, unbounded, "the attenuation"), fixed_part::lights);
    default: fail_enum(name, "parameter of a light");
    }
}

StateValue get_light(Context& gl, GLenum which, GLenum name) {
    const Light& light = light_named(gl, which);
    switch (name) {
    case GL_AMBIENT: return StateValue::normalized(light.ambient);
    case GL_DIFFUSE: return StateValue::normalized(light.diffuse);
    case GL_SPECULAR: return StateValue::normalized(light.specular);
    case GL_POSITION: return light.position;
    case GL_SPOT_DIRECTION: return light.spot_direction;
    case GL_SPOT_EXPONENT: return light.spot_exponent;
    case GL_SPOT_CUTOFF: return light.spot_cutoff;
    case GL_CONSTANT_ATTENUATION:
    case GL_LINEAR_ATTENUATION:
    case GL_QUADRATIC_ATTENUATION: return light.attenuation[name - GL_CONSTANT_ATTENUATION];
    default: fail_enum(name, "parameter of a light");
    }
}

void set_light_model(Context& gl, GLenum name, const FixedArgument& value) {
    LightingState& lighting = gl.fixed.lighting;
    expect_fixed_draws(gl);
    switch (name) {
    case GL_LIGHT_MODEL_AMBIENT: return change(gl, lighting.ambient, value.color(), fixed_part::materials);
    case GL_LIGHT_MODEL_LOCAL_VIEWER:
        return change(gl, lighting.local_viewer, value.number() != 0, fixed_part::vertex_options);
    case GL_LIGHT_MODEL_TWO_SIDE: return change(gl, lighting.two_sided, value.number() != 0, lighting_parts);
    case GL_LIGHT_MODEL_COLOR_CONTROL:
        return change(gl, lighting.color_control,
                      value.one_of({GL_SINGLE_COLOR, GL_SEPARATE_SPECULAR_COLOR}, "colour control"), lighting_parts);
    default: fail_enum(name, "parameter of the light model");
    }
}

/// Bit 0 for the front, and bit 1 for the back.
uint32_t sides_named(GLenum face) {
    if (face != GL_FRONT && face != GL_BACK && face != GL_FRONT_AND_BACK) fail_enum(face, "face");
    return uint32_t{face != GL_BACK} | uint32_t{face != GL_FRONT} << 1;
}

/// As LightingState::tracked_colors counts them.
uint32_t colors_named(GLenum face, GLenum name) {
    const uint32_t sides = sides_named(face), each_side = (sides & 1) | (sides & 2) << 3;
    switch (name) {
    case GL_EMISSION: return each_side << Material::emission;
    case GL_AMBIENT: return each_side << Material::ambient;
    case GL_DIFFUSE: return each_side << Material::diffuse;
    case GL_SPECULAR: return each_side << Material::specular;
    case GL_AMBIENT_AND_DIFFUSE: return each_side << Material::ambient | each_side << Material::diffuse;
    default: fail_enum(name, "colour of a material");
    }
}

void set_material_colors(Context& gl, uint32_t colors, const Vec4& value) {
    for (uint32_t i = 0; colors >> i; ++i) {
        if (colors >> i & 1) change(gl, gl.fixed.lighting.materials[i / 4].colors[i % 4], value, fixed_part::materials);
    }
}

void set_material(Context& gl, GLenum face, GLenum name, const FixedArgument& value) {
    LightingState& lighting = gl.fixed.lighting;
    if (name != GL_SHININESS && name != GL_COLOR_INDEXES)
        return set_material_colors(gl, colors_named(face, name) & ~lighting.tracked_colors(), value.color());
    const uint32_t sides = sides_named(face);
    for (uint32_t side = 0; side < 2; ++side) {
        if (!(sides >> side & 1)) continue;
        Material& material = lighting.materials[side];
        if (name == GL_SHININESS) {
            change(gl, material.shininess, value.within(0, 128, "the shininess"), fixed_part::materials);
        } else {
            material.color_indexes = xyz(value.vector());
        }
    }
}

StateValue get_material(Context& gl, GLenum face, GLenum name) {
    if (face != GL_FRONT && face != GL_BACK) fail_enum(face, "single face");
    track_current_color(gl);
    const Material& material = gl.fixed.lighting.materials[face == GL_BACK];
    switch (name) {
    case GL_EMISSION: return StateValue::normalized(material.colors[Material::emission]);
    case GL_AMBIENT: return StateValue::normalized(material.colors[Material::ambient]);
    case GL_DIFFUSE: return StateValue::normalized(material.colors[Material::diffuse]);
    case GL_SPECULAR: return StateValue::normalized(material.colors[Material::specular]);
    case GL_SHININESS: return material.shininess;
    case GL_COLOR_INDEXES: return material.color_indexes;
    default: fail_enum(name, "parameter of a material");
    }
}

// A colour that stops following the current one keeps its last value.
void set_color_material(Context& gl, GLenum face, GLenum name) {
    LightingState& lighting = gl.fixed.lighting;
    if (colors_named(face, name) == lighting.tracked_colors()) return;
    track_current_color(gl);
    lighting.color_material_face = face;
    lighting.color_material_parameter = name;
    touch(gl, fixed_part::vertex_options);
    track_current_color(gl);
}

void enable_color_material(Context& gl, bool enabled) {
    track_current_color(gl);
    change(gl, gl.fixed.lighting.color_material, enabled, fixed_part::vertex_options);
    track_current_color(gl);
}

void set_shade_model(Context& gl, GLenum mode) {
    if (mode != GL_FLAT && mode != GL_SMOOTH) fail_enum(mode, "shade model");
    change(gl, gl.fixed.lighting.shade_model, mode, fixed_part::steps);
    expect_fixed_draws(gl);
}

using LightForms = Setter<set_light, GLenum, GLenum>;
using LightModelForms = Setter<set_light_model, GLenum>;
using MaterialForms = Setter<set_material, GLenum, GLenum>;
using GetLightForms = Getter<get_light, GLenum, GLenum>;
using GetMaterialForms = Getter<get_material, GLenum, GLenum>;

const Table<EntryPoint> lighting_calls = {
    GL_SETTER(glLight, LightForms, fixed_call),
    GL_SETTER(glLightModel, LightModelForms, fixed_call),
    GL_SETTER(glMaterial, MaterialForms, fixed_call | kind::in_primitive),
    GL_GETTER(glGetLight, GetLightForms),
    GL_GETTER(glGetMaterial, GetMaterialForms),
    GL_ENTRY(glColorMaterial, set_color_material, fixed_call),
    GL_ENTRY(glShadeModel, set_shade_model, fixed_call),
};

const Table<StateQuery> lighting_queries = {
    GL_STATE(GL_LIGHT_MODEL_AMBIENT, compatibility, StateValue::normalized(gl.fixed.lighting.ambient)),
    GL_STATE(GL_LIGHT_MODEL_LOCAL_VIEWER, compatibility, gl.fixed.lighting.local_viewer),
    GL_STATE(GL_LIGHT_MODEL_TWO_SIDE, compatibility, gl.fixed.lighting.two_sided),
    GL_STATE(GL_LIGHT_MODEL_COLOR_CONTROL, compatibility, gl.fixed.lighting.color_control),
    GL_STATE(GL_COLOR_MATERIAL_FACE, compatibility, gl.fixed.lighting.color_material_face),
    GL_STATE(GL_COLOR_MATERIAL_PARAMETER, compatibility, gl.fixed.lighting.color_material_parameter),
    GL_STATE(GL_SHADE_MODEL, compatibility, gl.fixed.lighting.shade_model),
    GL_STATE(GL_MAX_LIGHTS, compatibility, max_lights),
};

#define PLANISH_LIGHT_ENABLE(index)                                                               \
    GL_FIXED_BIT(GL_LIGHT0 + (index), compatibility, lighting.enabled_lights, index, light_parts, \
                 GL_ENABLE_BIT | GL_LIGHTING_BIT)

const Table<Capability> lighting_capabilities = {
    GL_FIXED_FLAG(GL_LIGHTING, compatibility, lighting.enabled, lighting_parts, GL_LIGHTING_BIT),
    GL_FIXED_FLAG(GL_VERTEX_PROGRAM_TWO_SIDE, compatibility, program_two_sided, fixed_part::steps, 0),
    {GL_COLOR_MATERIAL, Api::compatibility, [](Context& gl) { return gl.fixed.lighting.color_material; },
     enable_color_material, GL_ENABLE_BIT},
    PLANISH_LIGHT_ENABLE(0),
    PLANISH_LIGHT_ENABLE(1),
    PLANISH_LIGHT_ENABLE(2),
    PLANISH_LIGHT_ENABLE(3),
    PLANISH_LIGHT_ENABLE(4),
    PLANISH_LIGHT_ENABLE(5),
    PLANISH_LIGHT_ENABLE(6),
    PLANISH_LIGHT_ENABLE(7),
};

#undef PLANISH_LIGHT_ENABLE

const Table<AttributeGroup> lighting_groups = {
    GL_FIXED_SAVED(GL_LIGHTING_BIT, lighting, light_parts | lighting_parts | fixed_part::materials),
};

const Table<Extension> lighting_extensions = {
    {"GL_EXT_separate_specular_color", Api::compatibility},
};

}  // namespace

uint32_t LightingState::tracked_colors() const {
    return color_material ? colors_named(color_material_face, color_material_parameter) : 0;
}

void track_current_color(Context& gl) {
    set_material_colors(gl, gl.fixed.lighting.tracked_colors(), gl.current.values[attribute_color].words);
}

}  // namespace planish::gl
