/// Fog, the colour sum, the alpha test and the clamping of colours.
#include <limits>

#include "framebuffers/framebuffer.h"
#include "legacy/fixed/calls.h"

namespace planish::gl {
namespace {

constexpr FixedParts fog_option_parts = fixed_part::vertex_options | fixed_part::fragment_options;

void set_fog(Context& gl, GLenum name, const FixedArgument& value) {
    FogState& fog = gl.fixed.fog;
    switch (name) {
    case GL_FOG_MODE:
        return change(gl, fog.mode, value.one_of({GL_LINEAR, GL_EXP, GL_EXP2}, "fog mode"),
                      fixed_part::fragment_options);
    case GL_FOG_COORD_SRC:
        return change(gl, fog.source, value.one_of({GL_FOG_COORD, GL_FRAGMENT_DEPTH}, "source of fog"),
                      fixed_part::vertex_options);
    case GL_FOG_DISTANCE_MODE_NV:
        return change(gl, fog.distance_mode,
                      value.one_of({GL_EYE_RADIAL_NV, GL_EYE_PLANE, GL_EYE_PLANE_ABSOLUTE_NV}, "measure of distance"),
                      fixed_part::vertex_options);
    case GL_FOG_DENSITY:
        return change(gl, fog.density, value.within(0, std::numeric_limits<float>::infinity(), "the density"),
                      fixed_part::fog);
    case GL_FOG_START: return change(gl, fog.start, value.number(), fixed_part::fog);
    case GL_FOG_END: return change(gl, fog.end, value.number(), fixed_part::fog);
    case GL_FOG_INDEX: return change(gl, fog.index, value.number(), fixed_part::fog);
    case GL_FOG_COLOR: return change(gl, fog.color, value.color(), fixed_part::fog);
    default: fail_enum(name, "parameter of fog");
    }
}

void set_alpha_function(Context& gl, GLenum function, GLclampf reference) {
    if (function - GL_NEVER > GL_ALWAYS - GL_NEVER) fail_enum(function, "comparison");
    change(gl, gl.fixed.output.alpha_function, function, fixed_part::steps);
    change(gl, gl.fixed.output.alpha_reference, reference, fixed_part::steps);
}

void set_color_clamp(Context& gl, GLenum target, GLenum mode) {
    if (mode != GL_TRUE && mode != GL_FALSE && mode != GL_FIXED_ONLY) fail_enum(mode, "mode of clamping");
    if (target == GL_CLAMP_READ_COLOR) {
        gl.framebuffers.clamp_read_color = mode;
    } else if (target == GL_CLAMP_VERTEX_COLOR && gl.is(Api::compatibility)) {
        change(gl, gl.fixed.lighting.clamp_vertex_color, mode, fixed_part::steps);
    } else if (target == GL_CLAMP_FRAGMENT_COLOR && gl.is(Api::compatibility)) {
        change(gl, gl.fixed.output.clamp_fragment_color, mode, clamped_parts);
    } else {
        fail_enum(target, "colour that can be clamped");
    }
}

StateValue queried_alpha_reference(Context& gl) {
    return StateValue::normalized(queried_fragment_color(gl, {gl.fixed.output.alpha_reference})[0]);
}

using FogForms = Setter<set_fog, GLenum>;

const Table<EntryPoint> fragment_calls = {
    GL_SETTER(glFog, FogForms, fixed_call),
    GL_ENTRY(glAlphaFunc, set_alpha_function, fixed_call),
    GL_ENTRY(glClampColor, set_color_clamp, kind::listed),
};

const Table<StateQuery> fragment_queries = {
    GL_STATE(GL_FOG_MODE, compatibility, gl.fixed.fog.mode),
    GL_STATE(GL_FOG_COORD_SRC, compatibility, gl.fixed.fog.source),
    GL_STATE(GL_FOG_DISTANCE_MODE_NV, compatibility, gl.fixed.fog.distance_mode),
    GL_STATE(GL_FOG_DENSITY, compatibility, gl.fixed.fog.density),
    GL_STATE(GL_FOG_START, compatibility, gl.fixed.fog.start),
    GL_STATE(GL_FOG_END, compatibility, gl.fixed.fog.end),
    GL_STATE(GL_FOG_INDEX, compatibility, gl.fixed.fog.index),
    GL_STATE(GL_FOG_COLOR, compatibility, StateValue::normalized(queried_fragment_color(gl, gl.fixed.fog.color))),
    GL_STATE(GL_ALPHA_TEST_FUNC, compatibility, gl.fixed.output.alpha_function),
    GL_STATE(GL_ALPHA_TEST_REF, compatibility, queried_alpha_reference(gl)),
    GL_STATE(GL_CLAMP_VERTEX_COLOR, compatibility, gl.fixed.lighting.clamp_vertex_color),
    GL_STATE(GL_CLAMP_FRAGMENT_COLOR, compatibility, gl.fixed.output.clamp_fragment_color),
    GL_STATE(GL_CLAMP_READ_COLOR, desktop, gl.framebuffers.clamp_read_color),
};

const Table<Capability> fragment_capabilities = {
    GL_FIXED_FLAG(GL_FOG, compatibility, fog.enabled, fog_option_parts, GL_FOG_BIT),
    GL_FIXED_FLAG(GL_COLOR_SUM, compatibility, fog.color_sum, fixed_part::fragment_options, GL_FOG_BIT),
    GL_FIXED_FLAG(GL_ALPHA_TEST, compatibility, output.alpha_test, fixed_part::steps, GL_COLOR_BUFFER_BIT),
};

const Table<AttributeGroup> fragment_groups = {
    GL_FIXED_SAVED(GL_FOG_BIT, fog, fixed_part::fog | fog_option_parts),
    GL_FIXED_SAVED(GL_COLOR_BUFFER_BIT, output, clamped_parts),
    GL_FIXED_SAVED(GL_ENABLE_BIT, output.clamp_fragment_color, clamped_parts),
    GL_SAVED(GL_ENABLE_BIT | GL_COLOR_BUFFER_BIT, gl.framebuffers.clamp_read_color),
    GL_FIXED_SAVED(GL_ENABLE_BIT, lighting.clamp_vertex_color, fixed_part::steps),
};

const Table<Extension> fragment_extensions = {
    {"GL_ARB_color_buffer_float", Api::compatibility},
    {"GL_EXT_fog_coord", Api::compatibility},
    {"GL_EXT_secondary_color", Api::compatibility},
    {"GL_NV_fog_distance", Api::compatibility},
};

}  // namespace
}  // namespace planish::gl
