// SPDX-License-Identifier: GPL-2.0-or-later
/// Shaders, their parameters, and samplers.
#include "shaders.h"

#include <graphics/matrix3.h>
#include <graphics/vec2.h>
#include <util/bmem.h>

#include <algorithm>
#include <cstring>

#include "textures.h"

struct gs_sampler_state {
    gs_device& device;
    planish::obs::Owned<planish::Sampler> handle;
};

namespace planish::obs {
namespace {

/// By gs_sample_filter.
constexpr struct {
    Filter min, mag, mip;
} sample_filters[] = {
    {Filter::point, Filter::point, Filter::point},    {Filter::linear, Filter::linear, Filter::linear},
    {Filter::linear, Filter::linear, Filter::linear}, {Filter::point, Filter::point, Filter::linear},
    {Filter::point, Filter::linear, Filter::point},   {Filter::point, Filter::linear, Filter::linear},
    {Filter::linear, Filter::point, Filter::point},   {Filter::linear, Filter::point, Filter::linear},
    {Filter::linear, Filter::linear, Filter::point},
};

/// By gs_address_mode.
constexpr Address address_modes[] = {Address::clamp, Address::wrap, Address::mirror, Address::border,
                                     Address::mirror_once};

gs_shader_param* find_param(gs_shader& shader, const char* name) {
    for (gs_shader_param& param : shader.params) {
        if (param.declaration.name == name) return &param;
    }
    return nullptr;
}

gs_shader* create_shader(gs_device& device, const char* text, const char* name, Stage stage, char** error_string) {
    const auto program = find_program(device, text, name ? name : "<shader>", stage);
    if (!program) {
        blog(LOG_ERROR, "Planish: a %s shader does not compile:\n%s", to_string(stage).data(),
             program.error().message.c_str());
        if (error_string) *error_string = bstrdup(program.error().message.c_str());
        return nullptr;
    }
    auto* shader = new gs_shader{.program = *program, .samplers = (*program)->samplers};
    for (const Declaration& declared : (*program)->declarations) shader->params.push_back({declared, declared.initial});
    shader->view_projection = find_param(*shader, "ViewProj");
    shader->converts_format = name && std::strstr(name, "/libobs/format_conversion.effect (");
    return shader;
}

void load_shader(gs_shader*& current, gs_shader* shader, Stage stage) {
    if (shader && shader->program->stage != stage) {
        refuse("gs_load_shader", "the shader is for the other stage");
    } else if (std::exchange(current, shader) != shader && shader) {
        shader->samplers = shader->program->samplers;
    }
}

/// A value of another size than the uniform's gives as much as both have.
void set_words(gs_shader_param& param, const void* data, size_t size) {
    size = std::min(size, param.words.size() * sizeof(uint32_t));
    if (size == 0 || std::memcmp(param.words.data(), data, size) == 0) return;
    std::memcpy(param.words.data(), data, size);
    param.changed = true;
}

void set_texture(gs_shader_param& param, gs_texture* texture, bool srgb) {
    param.texture = texture ? texture->sampled(srgb) : TextureView();
}

void load_texture(gs_device& device, gs_texture* texture, int unit, bool srgb) {
    if (!device.pixel_shader) return;
    for (gs_shader_param& param : device.pixel_shader->params) {
        if (param.declaration.type == GS_SHADER_PARAM_TEXTURE && unit-- == 0) set_texture(param, texture, srgb);
    }
}

void load_sampler(gs_shader* shader, Sampler sampler, size_t unit) {
    if (shader && unit < shader->samplers.size()) shader->samplers[unit].sampler = sampler;
}

void upload(Context& gpu, const gs_shader_param& param) {
    const UniformHandle& uniform = param.declaration.uniform;
    const uint32_t* words = param.words.data();
    if (param.declaration.type == GS_SHADER_PARAM_MATRIX4X4) {
        // A matrix4 reaches Direct3D as it is, where each of its vectors is a column.
        gpu.set_uniform_bytes(uniform, param.words);
    } else if (uniform.layout->scalar == ScalarType::float32) {
        gpu.set_uniform(uniform, {reinterpret_cast<const float*>(words), param.words.size()});
    } else {
        gpu.set_uniform(uniform, {reinterpret_cast<const int32_t*>(words), param.words.size()});
    }
}

}  // namespace

void bind(gs_shader& shader) {
    Program& program = *shader.program;
    Context& gpu = program.device.gpu;
    const bool took_over = std::exchange(program.last_drawn, &shader) != &shader;
    gpu.set_shader(program.stage, *program.shader);
    for (gs_shader_param& param : shader.params) {
        const Declaration& declared = param.declaration;
        if (declared.uniform && (std::exchange(param.changed, false) || took_over)) upload(gpu, param);
        if (declared.texture_slot != no_slot) gpu.set_texture(program.stage, declared.texture_slot, param.texture);
        if (param.next_sampler) load_sampler(&shader, std::exchange(param.next_sampler, {}), declared.sampler);
    }
    for (const auto& [sampler, slot] : shader.samplers) {
        if (slot != no_slot) gpu.set_sampler(program.stage, slot, sampler);
    }
}

}  // namespace planish::obs

using namespace planish;
using namespace planish::obs;

PLANISH_OBS_EXPORT gs_shader_t* device_vertexshader_create(gs_device_t* device, const char* text, const char* name,
                                                           char** error_string) {
    return create_shader(*device, text, name, Stage::vertex, error_string);
}

PLANISH_OBS_EXPORT gs_shader_t* device_pixelshader_create(gs_device_t* device, const char* text, const char* name,
                                                          char** error_string) {
    return create_shader(*device, text, name, Stage::pixel, error_string);
}

PLANISH_OBS_EXPORT void gs_shader_destroy(gs_shader_t* shader) {
    if (!shader) return;
    Program& program = *shader->program;
    if (program.last_drawn == shader) program.last_drawn = nullptr;
    if (program.device.vertex_shader == shader) program.device.vertex_shader = nullptr;
    if (program.device.pixel_shader == shader) program.device.pixel_shader = nullptr;
    delete shader;
}

PLANISH_OBS_EXPORT void device_load_vertexshader(gs_device_t* device, gs_shader_t* shader) {
    load_shader(device->vertex_shader, shader, Stage::vertex);
}

PLANISH_OBS_EXPORT void device_load_pixelshader(gs_device_t* device, gs_shader_t* shader) {
    load_shader(device->pixel_shader, shader, Stage::pixel);
}

PLANISH_OBS_EXPORT gs_shader_t* device_get_vertex_shader(const gs_device_t* device) {
    return device->vertex_shader;
}

PLANISH_OBS_EXPORT gs_shader_t* device_get_pixel_shader(const gs_device_t* device) {
    return device->pixel_shader;
}

PLANISH_OBS_EXPORT int gs_shader_get_num_params(const gs_shader_t* shader) {
    return static_cast<int>(shader->params.size());
}

PLANISH_OBS_EXPORT gs_sparam_t* gs_shader_get_param_by_idx(gs_shader_t* shader, uint32_t index) {
    return index < shader->params.size() ? &shader->params[index] : nullptr;
}

PLANISH_OBS_EXPORT gs_sparam_t* gs_shader_get_param_by_name(gs_shader_t* shader, const char* name) {
    return find_param(*shader, name);
}

PLANISH_OBS_EXPORT gs_sparam_t* gs_shader_get_viewproj_matrix(const gs_shader_t* shader) {
    return shader->view_projection;
}

PLANISH_OBS_EXPORT gs_sparam_t* gs_shader_get_world_matrix(const gs_shader_t* shader) {
    return find_param(*const_cast<gs_shader_t*>(shader), "World");
}

PLANISH_OBS_EXPORT void gs_shader_get_param_info(const gs_sparam_t* param, gs_shader_param_info* info) {
    *info = {param->declaration.type, param->declaration.name.c_str()};
}

// clang-format off
PLANISH_OBS_EXPORT void gs_shader_set_bool(gs_sparam_t* param, bool value) { gs_shader_set_int(param, value); }
PLANISH_OBS_EXPORT void gs_shader_set_int(gs_sparam_t* param, int value) { set_words(*param, &value, 4); }
PLANISH_OBS_EXPORT void gs_shader_set_float(gs_sparam_t* param, float value) { set_words(*param, &value, 4); }
PLANISH_OBS_EXPORT void gs_shader_set_vec2(gs_sparam_t* param, const vec2* value) { set_words(*param, value, 8); }
PLANISH_OBS_EXPORT void gs_shader_set_vec3(gs_sparam_t* param, const vec3* value) { set_words(*param, value, 12); }
PLANISH_OBS_EXPORT void gs_shader_set_vec4(gs_sparam_t* param, const vec4* value) { set_words(*param, value, 16); }
PLANISH_OBS_EXPORT void gs_shader_set_matrix4(gs_sparam_t* param, const matrix4* value) { set_words(*param, value, 64); }
// clang-format on

PLANISH_OBS_EXPORT void gs_shader_set_matrix3(gs_sparam_t* param, const matrix3* value) {
    matrix4 widened;
    matrix4_from_matrix3(&widened, value);
    set_words(*param, &widened, sizeof widened);
}

PLANISH_OBS_EXPORT void gs_shader_set_texture(gs_sparam_t* param, gs_texture_t* texture) {
    set_texture(*param, texture, false);
}

PLANISH_OBS_EXPORT void gs_shader_set_val(gs_sparam_t* param, const void* data, size_t size) {
    if (param->declaration.type != GS_SHADER_PARAM_TEXTURE) return set_words(*param, data, size);
    if (size != sizeof(gs_shader_texture)) return void(refuse("gs_shader_set_val", "the parameter takes a texture"));
    gs_shader_texture given;
    std::memcpy(&given, data, sizeof given);
    set_texture(*param, given.tex, given.srgb);
}

PLANISH_OBS_EXPORT void gs_shader_set_default(gs_sparam_t* param) {
    param->words = param->declaration.initial;
    param->changed = true;
}

PLANISH_OBS_EXPORT void gs_shader_set_next_sampler(gs_sparam_t* param, gs_samplerstate_t* sampler) {
    param->next_sampler = sampler ? *sampler->handle : Sampler();
}

PLANISH_OBS_EXPORT void device_load_texture(gs_device_t* device, gs_texture_t* texture, int unit) {
    load_texture(*device, texture, unit, false);
}

PLANISH_OBS_EXPORT void device_load_texture_srgb(gs_device_t* device, gs_texture_t* texture, int unit) {
    load_texture(*device, texture, unit, true);
}

PLANISH_OBS_EXPORT gs_samplerstate_t* device_samplerstate_create(gs_device_t* device, const gs_sampler_info* info) {
    if (static_cast<size_t>(info->filter) >= std::size(sample_filters) ||
        static_cast<size_t>(std::max({info->address_u, info->address_v, info->address_w})) >=
            std::size(address_modes)) {
        refuse("gs_samplerstate_create", "the filter or an address mode is unknown");
        return nullptr;
    }
    const auto [min, mag, mip] = sample_filters[info->filter];
    SamplerDesc desc{
        min, mag, mip, address_modes[info->address_u], address_modes[info->address_v], address_modes[info->address_w]};
    if (info->filter == GS_FILTER_ANISOTROPIC) desc.anisotropy = std::clamp(info->max_anisotropy, 1, 16);
    vec4 border;
    vec4_from_rgba(&border, info->border_color);
    desc.border = {border.x, border.y, border.z, border.w};
    const Sampler sampler = or_log(device->device.create_sampler(desc), "gs_samplerstate_create");
    return sampler ? new gs_sampler_state{*device, {device->device, sampler}} : nullptr;
}

PLANISH_OBS_EXPORT void gs_samplerstate_destroy(gs_samplerstate_t* sampler) {
    delete sampler;
}

PLANISH_OBS_EXPORT void device_load_samplerstate(gs_device_t* device, gs_samplerstate_t* sampler, int unit) {
    load_sampler(device->pixel_shader, sampler ? *sampler->handle : Sampler(), unit);
}

PLANISH_OBS_EXPORT void device_load_default_samplerstate(gs_device_t* device, bool /*volume*/, int unit) {
    load_sampler(device->pixel_shader, {}, unit);
}
