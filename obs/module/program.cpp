// SPDX-License-Identifier: GPL-2.0-or-later
/// From the text that libobs writes for one stage to a compiled shader and the list of its parameters.
#include <algorithm>
#include <bit>
#include <string_view>

#include "planish/effect_states.h"
#include "shaders.h"

namespace planish::obs {
namespace {

constexpr std::pair<std::string_view, gs_shader_param_type> parameter_types[] = {
    {"bool", GS_SHADER_PARAM_BOOL},          {"float", GS_SHADER_PARAM_FLOAT},   {"float2", GS_SHADER_PARAM_VEC2},
    {"float3", GS_SHADER_PARAM_VEC3},        {"float4", GS_SHADER_PARAM_VEC4},   {"int", GS_SHADER_PARAM_INT},
    {"int2", GS_SHADER_PARAM_INT2},          {"int3", GS_SHADER_PARAM_INT3},     {"int4", GS_SHADER_PARAM_INT4},
    {"float4x4", GS_SHADER_PARAM_MATRIX4X4}, {"string", GS_SHADER_PARAM_STRING},
};

/// libobs-opengl passes on the names that it does not know, so effects written on Linux or a Mac come to use GLSL's.
constexpr std::pair<std::string_view, std::string_view> glsl_names[] = {
    {"mod(x, y)", "((x) - (y) * floor((x) / (y)))"},
    {"mix", "lerp"},
    {"fract", "frac"},
    {"inversesqrt", "rsqrt"},
    {"dFdx", "ddx"},
    {"dFdy", "ddy"},
    {"vec2", "float2"},
    {"vec3", "float3"},
    {"vec4", "float4"},
    {"ivec2", "int2"},
    {"ivec3", "int3"},
    {"ivec4", "int4"},
};

/// Leaves out a function that the text defines itself, which libobs writes as `type name(` at the start of a line.
std::vector<Define> glsl_names_for(std::string_view text) {
    std::vector<Define> defines;
    for (const auto& [name, value] : glsl_names) {
        const std::string head = " " + std::string(name.substr(0, name.find('('))) + "(";
        bool defined = false;
        for (size_t at = text.find(head); at != text.npos && !defined; at = text.find(head, at + 1))
            defined = at > 0 && text.find_last_of(" \t\n", at - 1) == text.rfind('\n', at) && text[at - 1] != '\n';
        if (!defined) defines.push_back({std::string(name), std::string(value)});
    }
    return defines;
}

/// For the last column of YUY2, YVYU and UYVY, libobs 29.0 loads a texel past the edge. That is black, as on Direct3D,
/// while libobs-opengl clamps it. obs-studio's commit 7ff5dd63b removes the load.
std::string with_packed_edge_clamped(std::string text) {
    constexpr std::string_view load = "image.Load(int3(frag_in.uvuv.xy, 0))";
    const size_t at = text.find(load);
    if (at == std::string::npos) return text;
    return text.replace(at, load.size(), "load_clamped(frag_in.uvuv.xy)") + R"(
        float4 load_clamped(float2 at) {
            float2 size;
            image.GetDimensions(size.x, size.y);
            return image.Load(int3(min(at, size - 1), 0));
        })";
}

Result<std::pair<ShaderSource, ShaderCode>> compile(const char* text, const char* name, Stage stage,
                                                    std::vector<Define> defines) {
    // The stock sharpness filter chooses by `E != F`. It means whole colours, as its rewrite in OBS 32 confirms.
    auto source = ShaderSource::parse(with_packed_edge_clamped(text), name,
                                      {.defines = std::move(defines),
                                       .obs_dialect = true,
                                       .whole_vector_conditions = true,
                                       .uniforms_by_name = true});
    if (!source) return source.error();
    auto code = source->compile("main", stage);
    if (!code) return code.error();
    return std::pair(*std::move(source), *std::move(code));
}

gs_shader_param_type type_of(std::string_view type) {
    if (type.starts_with("Texture")) return GS_SHADER_PARAM_TEXTURE;
    for (const auto& [name, value] : parameter_types) {
        if (name == type.substr(0, type.find('['))) return value;
    }
    return GS_SHADER_PARAM_UNKNOWN;
}

uint32_t slot_of(const Reflection& reflection, ResourceKind kind, const std::string& name) {
    for (const Resource& resource : reflection.resources) {
        if (resource.kind == kind && resource.name == name) return resource.slot;
    }
    return no_slot;
}

/// libobs gives a uniform's numbers without padding. It has no way to set a struct.
std::vector<uint32_t> initial_words(const UniformHandle& uniform, const Value& initial) {
    const Uniform& layout = *uniform.layout;
    std::vector<uint32_t> words(layout.members.empty() ? size_t{layout.rows} * layout.columns * uniform.elements : 0);
    for (size_t i = 0; i < std::min(words.size(), initial.numbers.size()); ++i) {
        const double number = initial.numbers[i];
        words[i] = layout.scalar == ScalarType::float32 ? std::bit_cast<uint32_t>(static_cast<float>(number))
                                                        : static_cast<uint32_t>(static_cast<int64_t>(number));
    }
    return words;
}

Result<> declare_parameters(Program& program, const Declarations& file) {
    const Device& device = program.device.device;
    const Reflection& reflection = *device.describe(*program.shader);
    for (const Parameter& parameter : file.parameters) {
        if (is_sampler(parameter)) {
            const auto decoded = decode_sampler(file, parameter);
            const auto sampler = decoded ? device.create_sampler(decoded->desc) : decoded.error();
            if (!sampler) return sampler.error();
            program.samplers.push_back({*sampler, slot_of(reflection, ResourceKind::sampler, parameter.name)});
            continue;
        }
        Declaration& declared = program.declarations.emplace_back(Declaration{parameter.name, type_of(parameter.type)});
        if (declared.type == GS_SHADER_PARAM_TEXTURE) {
            declared.texture_slot = slot_of(reflection, ResourceKind::texture, parameter.name);
        } else if (const auto uniform = device.find_uniform(*program.shader, parameter.name)) {
            declared.uniform = *uniform;
            declared.initial = initial_words(*uniform, parameter.initial);
        }
    }
    // The nth texture goes with the nth sampler, as on Direct3D. Any textures left over share the last.
    uint32_t textures = 0;
    for (Declaration& declared : program.declarations) {
        if (declared.type == GS_SHADER_PARAM_TEXTURE && !program.samplers.empty())
            declared.sampler = std::min<uint32_t>(textures++, program.samplers.size() - 1);
    }
    return {};
}

}  // namespace

Program::~Program() {
    for (const DeclaredSampler& declared : samplers) device.device.destroy(declared.sampler);
    device.programs.erase(key);
}

Result<std::shared_ptr<Program>> find_program(gs_device& device, const char* text, const char* name, Stage stage) {
    const std::string key = std::string(to_string(stage)) + text;
    if (const auto known = device.programs.find(key); known != device.programs.end()) return known->second.lock();

    auto compiled = compile(text, name, stage, {});
    if (!compiled) {
        auto lenient = compile(text, name, stage, glsl_names_for(text));
        if (!lenient) return compiled.error();
        blog(LOG_WARNING, "Planish: accepting GLSL's names, which Direct3D would not:\n%s",
             compiled.error().message.c_str());
        compiled = std::move(lenient);
    }
    auto& [source, code] = *compiled;
    const auto shader = device.device.create_shader(std::move(code), {.label = name});
    if (!shader) return shader.error();

    auto program = std::make_shared<Program>(device, key, stage, *shader);
    if (auto declared = declare_parameters(*program, source.declarations()); !declared) return declared.error();
    device.programs.emplace(key, program);
    return program;
}

}  // namespace planish::obs
