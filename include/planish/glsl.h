/// GLSL of every age: 1.10 to 4.60, ES 1.00 to 3.20 and Vulkan's, compiled and linked as OpenGL does it. Needs no GPU.
///
///     auto code = planish::GlslProgram::load({"lit.vert", "lit.frag"}).value();
///     std::string msl = planish::to_msl(*code.find(planish::Stage::pixel)).value().text;
///
/// planish/program.h draws with the result. docs/glsl.md has the rules.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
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

/// Compiling reads `source`, `depth_texture_mode` and `stage_macros`. Linking reads the rest, and the strictness.
struct GlslDesc {
    /// Its defines and includes apply. With any strictness but `lenient`, whatever a shader's version forbids is an
    /// error, as it is in OpenGL.
    SourceDesc source;
    std::vector<NamedLocation> attributes;  ///< As glBindAttribLocation. A location in the shader wins.
    std::vector<NamedLocation> outputs;     ///< As glBindFragDataLocation.
    uint32_t draw_buffers = 1;              ///< How many targets gl_FragColor is written to.
    uint8_t clip_distances = 0xFF;          ///< A bit for each element of gl_ClipDistance that is enabled.
    DepthTextureMode depth_texture_mode = DepthTextureMode::luminance;
    /// A bit for each element of gl_ClipPlane that clips gl_Position, in a shader that writes neither gl_ClipVertex nor
    /// gl_ClipDistance. Such a plane is in clip space.
    uint8_t clip_planes = 0;
    /// A source that tests `VERTEX`, `FRAGMENT_SHADER` or their kin has the macro of its stage defined.
    bool stage_macros = true;
    /// As GL_VERTEX_PROGRAM_TWO_SIDE: on a back face, gl_Color is gl_BackColor.
    bool two_sided_colors = false;
    /// As glShadeModel(GL_FLAT), for the colours that the shaders declare no interpolation for.
    bool flat_colors = false;
};

/// The `programInterface` of glGetProgramResource.
enum class ProgramInterface : uint8_t {
    uniform,
    uniform_block,
    atomic_counter_buffer,
    input,
    output,
    buffer_variable,
    storage_block,
};

/// An active variable or block as it is declared, or a member of one. A number that does not apply is -1.
struct GlslVariable {
    ProgramInterface interface = ProgramInterface::uniform;
    std::string name;
    uint32_t type = 0;  ///< OpenGL's enumerant for one element, such as GL_FLOAT_VEC3. Zero for a struct or block.
    std::vector<uint32_t> extents;  ///< Of an array, outermost first. Zero where the size of the buffer decides.
    std::vector<GlslVariable> members;
    uint8_t stages = 0;         ///< Bit `1 << Stage` is set for each stage that refers to it.
    bool has_instance = false;  ///< A block with an instance name: the names of its members start with its own.

    int32_t location = -1;
    int32_t component = 0;
    int32_t index = 0;     ///< Of a fragment output: 1 for the second source of blending.
    int32_t binding = -1;  ///< As the source gives it.

    int32_t offset = -1;  ///< Bytes from the start of the block, struct or buffer of counters.
    int32_t stride = -1;  ///< Bytes between the elements of the innermost array.
    int32_t matrix_stride = -1;
    bool row_major = false;
    uint32_t size = 0;  ///< The bytes of a block, with one element in an array of unknown size.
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
    /// The same program in OpenGL's terms. program_resources spells it out.
    std::vector<GlslVariable> variables;
};

/// One answer of glGetProgramResource. The members are named after its properties, and are -1 where it gives that.
struct ProgramResource {
    ProgramInterface interface = ProgramInterface::uniform;
    std::string name;  ///< `tint`, `lights[2].color`, `weights[0]`, `Camera.view`.
    uint32_t type = 0;
    int32_t array_size = 1;
    uint8_t stages = 0;  ///< GL_REFERENCED_BY_*: bit `1 << Stage` for each.

    int32_t location = -1;
    int32_t location_component = 0;
    int32_t location_index = -1;

    int32_t block_index = -1;  ///< Like each index here, it counts the resources of one interface.
    int32_t atomic_counter_buffer_index = -1;
    int32_t offset = -1;
    int32_t array_stride = -1;
    int32_t matrix_stride = -1;
    bool row_major = false;
    int32_t top_level_array_size = 1;
    int32_t top_level_array_stride = 0;

    int32_t binding = 0;  ///< GL_BUFFER_BINDING, or the unit that a sampler or image starts with.
    uint32_t buffer_data_size = 0;
    std::vector<uint32_t> active_variables;
};

/// Every active resource, named and counted as section 7.3.1 of OpenGL 4.6 says. An array of structs gives one for each
/// member of each element, which is why a link does not make this list itself.
std::vector<ProgramResource> program_resources(const ProgramReflection& reflection);

namespace compiler::glsl {
struct Unit;
}

/// One source, compiled as by glCompileShader. Copies are cheap, and any thread may link from one.
class GlslShader {
public:
    /// The Error is the compile log. A source that holds several stages must be told which one to compile.
    static Result<GlslShader> compile(const GlslSource& source, const GlslDesc& desc = {});

    Stage stage() const;
    std::span<const Diagnostic> warnings() const;
    /// The path of each file that was included, once.
    std::span<const std::string> includes() const;

private:
    friend struct GlslProgram;
    explicit GlslShader(std::shared_ptr<const compiler::glsl::Unit> unit) : unit_(std::move(unit)) {}

    std::shared_ptr<const compiler::glsl::Unit> unit_;
};

struct GlslProgram {
    /// As glLinkProgram: the Error is the link log. Takes a vertex stage, a fragment stage, both, or a compute stage.
    /// Any thread may call it.
    static Result<GlslProgram> link_shaders(std::span<const GlslShader> shaders, const GlslDesc& desc = {});
    /// Compiles each stage of each source, and links them. Its warnings are those of both steps.
    static Result<GlslProgram> link(const std::vector<GlslSource>& sources, const GlslDesc& desc = {});
    static Result<GlslProgram> load(const std::vector<std::string>& paths, const GlslDesc& desc = {});

    /// Null if the program lacks that stage.
    const ShaderCode* find(Stage stage) const;

    std::vector<ShaderCode> shaders;  ///< In the order of Stage.
    ProgramReflection reflection;
    std::vector<Diagnostic> warnings;
    std::vector<std::string> includes;  ///< The path of each file that was included, once.
};

/// Does nothing: the first link of a process is as quick as any other.
inline void warm_up_glsl() {}

}  // namespace planish
