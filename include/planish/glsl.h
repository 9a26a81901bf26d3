/// GLSL of every age: 1.10 to 4.60, ES 1.00 to 3.20 and Vulkan's, compiled and linked as OpenGL does it. Needs no GPU.
///
///     auto code = planish::GlslProgram::load({"lit.vert", "lit.frag"}).value();
///     std::string msl = planish::to_msl(*code.find(planish::Stage::pixel)).value().text;
///
/// planish/program.h draws with the result. docs/glsl.md has the rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "planish/shader.h"

namespace planish {

/// One text, as glShaderSource takes it. A stage may have several.
struct GlslSource {
    /// UTF-16 becomes UTF-8.
    static Result<GlslSource> load(const std::string& path, std::optional<Stage> stage = {});

    std::string text;
    /// Without one: the stage that the name's ending tells (`.vert`, `.frag.glsl`), or each that the text tests for
    /// (`#ifdef VERTEX`), or the one that its built-in variables imply.
    std::optional<Stage> stage;
    std::string name = "<source>";  ///< Appears in diagnostics, and its folder is searched for includes.
};

/// Whether a file's name ends as those of GLSL do.
bool is_glsl_path(std::string_view path);

struct NamedLocation {
    std::string name;
    uint32_t location = 0;
};

/// GL_DEPTH_TEXTURE_MODE: the channels in which shadow2D and its kin return their result.
enum class DepthTextureMode : uint8_t { luminance, intensity, alpha, red };

struct GlslDesc {
    SourceDesc source;                      ///< Its defines and includes apply.
    std::vector<NamedLocation> attributes;  ///< As glBindAttribLocation. A location in the shader wins.
    std::vector<NamedLocation> outputs;     ///< As glBindFragDataLocation.
    uint32_t draw_buffers = 1;              ///< How many targets gl_FragColor is written to.
    uint8_t clip_distances = 0xFF;          ///< A bit for each element of gl_ClipDistance that is enabled.
    DepthTextureMode depth_texture_mode = DepthTextureMode::luminance;
};

/// The interface of a whole program. Location N has the semantic TEXCOORD N. A `matCxR` is described as HLSL's
/// `floatCxR`, with a row for each of GLSL's columns, so its values are set in the order of glUniformMatrix.
struct ProgramReflection {
    std::vector<Varying> attributes;  ///< Those that the vertex shader reads.
    std::vector<Varying> varyings;    ///< Those that the fragment shader reads.
    std::vector<Varying> outputs;
    /// The loose uniforms of every stage, each once. An offset is that in the first stage to declare it.
    std::vector<Uniform> uniforms;
    /// Blocks, by their block names, and textures, samplers and images. Here `binding` is the one that
    /// the source gives, or no_binding. Each has the same slot in every stage, which is that binding if it is free.
    std::vector<Resource> resources;
};

struct GlslProgram {
    /// Takes a vertex stage, a fragment stage, both, or a compute stage. Any thread may call it.
    static Result<GlslProgram> link(const std::vector<GlslSource>& sources, const GlslDesc& desc = {});
    static Result<GlslProgram> load(const std::vector<std::string>& paths, const GlslDesc& desc = {});

    /// Null if the program lacks that stage.
    const ShaderCode* find(Stage stage) const;

    std::vector<ShaderCode> shaders;  ///< In the order of Stage.
    ProgramReflection reflection;
    std::vector<Diagnostic> warnings;
    std::vector<std::string> includes;  ///< The path of each file that was included, once.
};

/// Returns at once, and has another thread build glslang's tables, which would otherwise delay the first link by 20 to
/// 80 ms. Creating a Device with Conventions::opengl calls it.
void warm_up_glsl();

}  // namespace planish
