// SPDX-License-Identifier: GPL-2.0-or-later
/// libobs's shaders: one stage of one pass, and the values of its parameters.
#pragma once

#include "device.h"

namespace planish::obs {

inline constexpr uint32_t no_slot = ~0U;

/// A uniform or texture that a shader declares, whether or not it uses it.
struct Declaration {
    std::string name;
    gs_shader_param_type type = GS_SHADER_PARAM_UNKNOWN;
    UniformHandle uniform;          ///< Empty for a texture, and where the shader reads no uniform at all.
    std::vector<uint32_t> initial;  ///< A uniform's words, as libobs lays them out.
    uint32_t texture_slot = no_slot;
    uint32_t sampler = no_slot;  ///< Which of the program's samplers gs_shader_set_next_sampler replaces.
};

struct DeclaredSampler {
    Sampler sampler;
    uint32_t slot = no_slot;
};

/// What all shaders with the same text share.
struct Program {
    Program(gs_device& owner, std::string source_key, Stage of_stage, Shader compiled)
        : device(owner), key(std::move(source_key)), stage(of_stage), shader(owner.device, compiled) {}
    ~Program();

    gs_device& device;
    std::string key;
    Stage stage;
    Owned<Shader> shader;
    std::vector<Declaration> declarations;
    std::vector<DeclaredSampler> samplers;
    const gs_shader* last_drawn = nullptr;  ///< Whose values the uniforms of `shader` hold.
};

/// Compiles a stage's text, or finds that it has been.
Result<std::shared_ptr<Program>> find_program(gs_device& device, const char* text, const char* name, Stage stage);

/// Sets a shader on the context, with its uniforms, textures and samplers.
void bind(gs_shader& shader);

}  // namespace planish::obs

struct gs_shader_param {
    const planish::obs::Declaration& declaration;
    std::vector<uint32_t> words;
    bool changed = true;
    planish::TextureView texture;
    planish::Sampler next_sampler;
};

struct gs_shader {
    std::shared_ptr<planish::obs::Program> program;
    std::vector<gs_shader_param> params;
    std::vector<planish::obs::DeclaredSampler> samplers;  ///< The program's, until libobs loads others.
    gs_shader_param* view_projection = nullptr;
    /// It is of libobs's own conversions, each of which covers the viewport with one triangle and clips no pixel.
    bool converts_format = false;
};
