/// Sampler objects, and the parameters that they share with textures.
#include "textures/sampler.h"

#include <algorithm>

#include "api/entry_point.h"
#include "api/rows.h"
#include "legacy/fixed/calls.h"
#include "objects/multi_bind.h"
#include "objects/name_calls.h"
#include "planish/device.h"
#include "textures/parameter_values.h"
#include "textures/sampler_cache.h"
#include "textures/units.h"

namespace planish::gl {
namespace {

GLenum checked_choice(GLenum value, bool is_valid, const char* what) {
    if (!is_valid) fail_enum(value, what);
    return value;
}

GLenum checked_wrap(const Context& gl, GLenum mode, bool is_rectangle) {
    const bool clamps =
        mode == GL_CLAMP_TO_EDGE || mode == GL_CLAMP_TO_BORDER || (mode == GL_CLAMP && gl.is(Api::compatibility));
    const bool repeats = mode == GL_REPEAT || mode == GL_MIRRORED_REPEAT || mode == GL_MIRROR_CLAMP_TO_EDGE;
    return checked_choice(mode, clamps || (repeats && !is_rectangle), "wrap mode for this texture");
}

/// False if the state has no such parameter.
bool store_parameter(const Context& gl, SamplerState& state, bool is_rectangle, GLenum name,
                     const ParameterValues& values) {
    const GLenum value = values.enumerant();
    const bool is_plain_filter = value == GL_NEAREST || value == GL_LINEAR;
    const bool is_mip_filter = value >= GL_NEAREST_MIPMAP_NEAREST && value <= GL_LINEAR_MIPMAP_LINEAR;
    switch (name) {
    case GL_TEXTURE_MIN_FILTER:
        state.min_filter = checked_choice(value, is_plain_filter || (is_mip_filter && !is_rectangle),
                                          "minification filter for this texture");
        return true;
    case GL_TEXTURE_MAG_FILTER:
        state.mag_filter = checked_choice(value, is_plain_filter, "magnification filter");
        return true;
    case GL_TEXTURE_WRAP_S: state.wrap[0] = checked_wrap(gl, value, is_rectangle); return true;
    case GL_TEXTURE_WRAP_T: state.wrap[1] = checked_wrap(gl, value, is_rectangle); return true;
    case GL_TEXTURE_WRAP_R: state.wrap[2] = checked_wrap(gl, value, is_rectangle); return true;
    case GL_TEXTURE_COMPARE_MODE:
        state.compare_mode =
            checked_choice(value, value == GL_NONE || value == GL_COMPARE_REF_TO_TEXTURE, "compare mode");
        return true;
    case GL_TEXTURE_COMPARE_FUNC:
        state.compare_function = checked_choice(value, value >= GL_NEVER && value <= GL_ALWAYS, "comparison");
        return true;
    case GL_TEXTURE_SRGB_DECODE_EXT:
        state.srgb_decode = checked_choice(value, value == GL_DECODE_EXT || value == GL_SKIP_DECODE_EXT, "decode mode");
        return true;
    case GL_TEXTURE_MIN_LOD: state.min_lod = values.real(); return true;
    case GL_TEXTURE_MAX_LOD: state.max_lod = values.real(); return true;
    case GL_TEXTURE_LOD_BIAS: state.lod_bias = values.real(); return gl.is(Api::desktop);
    case GL_TEXTURE_MAX_ANISOTROPY:
        require(values.real() >= 1, GL_INVALID_VALUE, "the anisotropy is at least 1, not {}", values.real());
        state.anisotropy = std::min(values.real(), static_cast<float>(gl.device.info().max_anisotropy));
        return true;
    case GL_TEXTURE_BORDER_COLOR: state.border = values.color_bits; return values.count == 4;
    default: return false;
    }
}

std::optional<StateValue> plain_parameter(Context& gl, const SamplerState& state, GLenum name) {
    switch (name) {
    case GL_TEXTURE_MIN_FILTER: return state.min_filter;
    case GL_TEXTURE_MAG_FILTER: return state.mag_filter;
    case GL_TEXTURE_WRAP_S: return state.wrap[0];
    case GL_TEXTURE_WRAP_T: return state.wrap[1];
    case GL_TEXTURE_WRAP_R: return state.wrap[2];
    case GL_TEXTURE_COMPARE_MODE: return state.compare_mode;
    case GL_TEXTURE_COMPARE_FUNC: return state.compare_function;
    case GL_TEXTURE_SRGB_DECODE_EXT: return state.srgb_decode;
    case GL_TEXTURE_MIN_LOD: return state.min_lod;
    case GL_TEXTURE_MAX_LOD: return state.max_lod;
    case GL_TEXTURE_LOD_BIAS: return gl.is(Api::desktop) ? std::optional<StateValue>(state.lod_bias) : std::nullopt;
    case GL_TEXTURE_MAX_ANISOTROPY: return state.anisotropy;
    case GL_TEXTURE_BORDER_COLOR: {
        std::array<float, 4> color{};
        std::memcpy(color.data(), state.border.data(), sizeof color);
        return StateValue::normalized(gl.is(Api::compatibility) ? queried_fragment_color(gl, color) : color);
    }
    default: return {};
    }
}

SamplerObject& named_sampler(Context& gl, GLuint name) {
    SamplerObject* sampler = gl.shared.samplers.find(name);
    require(sampler, GL_INVALID_OPERATION, "{} is not a name from glGenSamplers", name);
    return *sampler;
}

Names<SamplerObject>& sampler_names(Context& gl) {
    return gl.shared.samplers;
}

void bind_sampler(Context& gl, GLuint unit, GLuint name) {
    require(unit < max_texture_units, GL_INVALID_VALUE, "there are {} texture units, so none is {}", max_texture_units,
            unit);
    SamplerObject* sampler = name ? &named_sampler(gl, name) : nullptr;
    Ref<SamplerObject>& slot = gl.textures.units[unit].sampler;
    if (slot.get() == sampler) return;
    slot = sampler;
    gl.dirty |= dirty::textures;
}

void bind_samplers(Context& gl, GLuint first, GLsizei count, const GLuint* names) {
    bind_names(gl, first, count, names, max_texture_units, bind_sampler);
}

void delete_samplers(Context& gl, GLsizei count, const GLuint* names) {
    for (const GLuint name : name_list(count, names)) {
        const SamplerObject* sampler = gl.shared.samplers.find(name);
        for (GLuint unit = 0; sampler && unit < max_texture_units; ++unit) {
            if (gl.textures.units[unit].sampler.get() == sampler) bind_sampler(gl, unit, 0);
        }
        gl.shared.samplers.erase(name);
    }
}

void set_on_sampler(Context& gl, GLuint sampler, GLenum name, const ParameterValues& values) {
    if (!set_sampler_parameter(gl, named_sampler(gl, sampler).state, {}, name, values))
        fail_enum(name, "parameter that this call sets");
}

template <typename T>
void sampler_parameter(Context& gl, GLuint sampler, GLenum name, T value) {
    set_on_sampler(gl, sampler, name, {&value, 1});
}

template <typename T, Integers integers = Integers::normalized>
void sampler_parameters(Context& gl, GLuint sampler, GLenum name, const T* values) {
    if (values) set_on_sampler(gl, sampler, name, {values, values_in_parameter(name), integers});
}

template <typename T, Integers integers = Integers::normalized>
void get_from_sampler(Context& gl, GLuint sampler, GLenum name, T* values) {
    if (!get_sampler_parameter(gl, named_sampler(gl, sampler).state, name, integers, values))
        fail_enum(name, "parameter of a sampler");
}

}  // namespace

bool set_sampler_parameter(Context& gl, SamplerState& state, std::optional<TextureTarget> target, GLenum name,
                           const ParameterValues& values) {
    SamplerState changed = state;
    if (!store_parameter(gl, changed, target == TextureTarget::rectangle, name, values)) return false;
    if (changed == state) return true;
    state = changed;
    state.stamp = next_sampler_stamp();
    gl.dirty |= dirty::textures;
    limit_samplers(gl);
    return true;
}

template <typename T>
bool get_sampler_parameter(Context& gl, const SamplerState& state, GLenum name, Integers integers, T* values) {
    const std::optional<StateValue> value = plain_parameter(gl, state, name);
    if (value) value->store(values);
    if (name == GL_TEXTURE_BORDER_COLOR && integers == Integers::pure && values)
        std::memcpy(values, state.border.data(), sizeof state.border);
    return value.has_value();
}

template bool get_sampler_parameter(Context&, const SamplerState&, GLenum, Integers, GLint*);
template bool get_sampler_parameter(Context&, const SamplerState&, GLenum, Integers, GLuint*);
template bool get_sampler_parameter(Context&, const SamplerState&, GLenum, Integers, GLfloat*);

const Table<EntryPoint> sampler_calls = {
    GL_ENTRY(glGenSamplers, create_objects<sampler_names>),
    GL_ENTRY(glCreateSamplers, create_objects<sampler_names>),
    GL_ENTRY(glDeleteSamplers, delete_samplers),
    GL_ENTRY(glIsSampler, is_object<sampler_names>),
    GL_ENTRY(glBindSampler, bind_sampler, kind::listed),
    GL_ENTRY(glBindSamplers, bind_samplers),
    GL_ENTRY(glSamplerParameteri, sampler_parameter<GLint>, kind::listed),
    GL_ENTRY(glSamplerParameterf, sampler_parameter<GLfloat>, kind::listed),
    GL_ENTRY(glSamplerParameteriv, sampler_parameters<GLint>, kind::listed, bytes_of_parameter<GLint>),
    GL_ENTRY(glSamplerParameterfv, sampler_parameters<GLfloat>, kind::listed, bytes_of_parameter<GLfloat>),
    GL_ENTRY(glSamplerParameterIiv, sampler_parameters<GLint, Integers::pure>, kind::listed, bytes_of_parameter<GLint>),
    GL_ENTRY(glSamplerParameterIuiv, sampler_parameters<GLuint, Integers::pure>, kind::listed,
             bytes_of_parameter<GLuint>),
    GL_ENTRY(glGetSamplerParameteriv, get_from_sampler<GLint>),
    GL_ENTRY(glGetSamplerParameterfv, get_from_sampler<GLfloat>),
    GL_ENTRY(glGetSamplerParameterIiv, get_from_sampler<GLint, Integers::pure>),
    GL_ENTRY(glGetSamplerParameterIuiv, get_from_sampler<GLuint, Integers::pure>),
};

const Table<LabelledKind> sampler_labels = {{GL_SAMPLER, find_object<sampler_names>}};

const Table<Extension> sampler_extensions = {
    {"GL_ARB_sampler_objects", Api::desktop},
    {"GL_ARB_shadow", Api::compatibility},
    {"GL_ARB_texture_border_clamp", Api::desktop},
    {"GL_ARB_texture_filter_anisotropic", Api::desktop,
     [](const Device& device) { return device.info().max_anisotropy >= 16; }},
    {"GL_ARB_texture_mirror_clamp_to_edge", Api::desktop},
    {"GL_ARB_texture_mirrored_repeat", Api::compatibility},
    {"GL_EXT_shadow_funcs", Api::compatibility},
    {"GL_EXT_texture_border_clamp", Api::es},
    {"GL_EXT_texture_edge_clamp", Api::compatibility},
    {"GL_EXT_texture_filter_anisotropic", Api::any,
     [](const Device& device) { return device.info().max_anisotropy >= 2; }},
    {"GL_EXT_texture_mirror_clamp_to_edge", Api::es},
    {"GL_EXT_texture_sRGB_decode", Api::any},
    {"GL_OES_texture_border_clamp", Api::es},
    {"GL_SGIS_texture_border_clamp", Api::compatibility},
    {"GL_SGIS_texture_edge_clamp", Api::compatibility},
    {"GL_SGIS_texture_lod", Api::compatibility},
};

}  // namespace planish::gl
