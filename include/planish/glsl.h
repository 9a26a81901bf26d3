/// GLSL of every age: 1.10 to 4.60, ES 1.00 to 3.20 and Vulkan's, compiled and linked as OpenGL does it. Needs no GPU.
///
///     auto code = planish::GlslProgram::load({"lit.vert", "lit.frag"}).value();
///     std::string msl = planish::to_msl(*code.find(planish::Stage::pixel)).value().text;
///
/// planish/program.h draws with the result. docs/glsl.md has the rules.
#pragma once

#include <array>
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
    uint32_t index = 0;  ///< As glBindFragDataLocationIndexed: 1 for the second source of blending.
};

/// The value of one of the constants gl_Max... and gl_Min..., which a strict compile and link also enforce.
struct GlslLimit {
    std::string name;                ///< "gl_MaxDrawBuffers".
    std::array<int32_t, 3> value{};  ///< Only those of compute groups have more than the first.
};

/// The OpenGL context that shaders are compiled for. It can only narrow what Planish has.
struct GlslContext {
    uint32_t desktop_version = 460;  ///< The latest that it takes, or zero for none.
    uint32_t es_version = 320;       ///< Likewise. With no desktop version, a source without #version is ES 1.00.
    bool compatibility = true;       ///< Otherwise `#version 150 compatibility` and GL_ARB_compatibility are refused.
    /// As glGetStringi lists them. Only these define a macro or can be enabled.
    std::vector<std::string> extensions;
    std::vector<GlslLimit> limits;  ///< One that is left out keeps Planish's value.
};

/// The fixed-function steps that a link builds around the shaders. See `fixed_step`.
enum class FixedSteps : uint8_t { none, core, compatibility };

/// With a GlslContext, the atomic counters of binding N lie in the storage block `gl_AtomicCounters_N`, from as many
/// bytes on as the loose uniform `gl_AtomicCountersStart_N` says. OpenGL binds them at any multiple of four.
inline constexpr std::string_view counter_buffer_prefix = "gl_AtomicCounters_";
inline constexpr std::string_view counter_start_prefix = "gl_AtomicCountersStart_";

/// The names of what controls the fixed-function steps. Each starts as OpenGL's state does, and a stage has only
/// those that can matter to it. program_resources lists none of them.
namespace fixed_step {

// Loose uniforms of the last stage before the rasteriser.
/// float: glPointSize. Zero leaves the size to the shader, as GL_PROGRAM_POINT_SIZE does.
inline constexpr std::string_view point_size = "gl_FixedPointSize";
/// uint: a bit for each GL_CLIP_DISTANCEi that is enabled. It covers gl_ClipVertex too.
inline constexpr std::string_view clip_distances = "gl_EnabledClipDistances";
/// bool: GL_CLAMP_VERTEX_COLOR. Compatibility only.
inline constexpr std::string_view clamp_vertex_color = "gl_ClampVertexColor";

// Loose uniforms of the fragment stage. All but the first two are for compatibility only.
/// bool: GL_MULTISAMPLE. Without it, gl_SampleID, gl_SamplePosition and the masks are those of a pixel of one sample.
inline constexpr std::string_view multisample = "gl_Multisample";
/// bool: GL_POINT_SPRITE_COORD_ORIGIN is GL_LOWER_LEFT.
inline constexpr std::string_view point_origin_lower_left = "gl_PointOriginLowerLeft";
/// uint: a bit for each element of gl_TexCoord with GL_COORD_REPLACE. Set it only while sprites are drawn.
inline constexpr std::string_view coord_replace = "gl_CoordReplace";
/// bool: on a back face, gl_Color is gl_BackColor.
inline constexpr std::string_view two_sided_colors = "gl_TwoSidedColors";
/// bool: GL_CLAMP_FRAGMENT_COLOR, with GL_FIXED_ONLY decided. It starts false.
inline constexpr std::string_view clamp_fragment_color = "gl_ClampFragmentColor";
/// float: the reference of glAlphaFunc.
inline constexpr std::string_view alpha_reference = "gl_AlphaReference";
/// uvec4[8]: a word for each row of glPolygonStipple from the bottom, whose highest bit is the leftmost pixel.
inline constexpr std::string_view stipple_pattern = "gl_StipplePattern";

// Options of the fragment stage, since a shader that may discard loses its early depth test. Compatibility only.
/// uint: the function of glAlphaFunc less GL_NEVER. It starts as 7, GL_ALWAYS, which is also the test disabled.
inline constexpr std::string_view alpha_function = "gl_AlphaFunction";
/// bool: GL_POLYGON_STIPPLE. Set it only while polygons are filled.
inline constexpr std::string_view polygon_stipple = "gl_PolygonStipple";

}  // namespace fixed_step

/// GL_DEPTH_TEXTURE_MODE: the channels in which shadow2D and its kin return their result.
enum class DepthTextureMode : uint8_t { luminance, intensity, alpha, red };

/// Compiling reads `source`, `depth_texture_mode`, `stage_macros` and `context`. Linking reads the rest, and the
/// strictness.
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
    /// As glTransformFeedbackVaryings, with `gl_NextBuffer` and `gl_SkipComponents1` to `4`. A shader that has
    /// `xfb_` qualifiers overrides them.
    std::vector<std::string> feedback_varyings;
    bool separate_feedback = false;  ///< GL_SEPARATE_ATTRIBS: each has a buffer of its own.
    /// As GL_PROGRAM_SEPARABLE. It may start with a geometry shader, and meets other programs by location or name.
    bool separable = false;
    /// With any but `none`, uniforms take the place of `clip_distances` and `two_sided_colors`.
    FixedSteps fixed_steps = FixedSteps::none;
    std::shared_ptr<const GlslContext> context;  ///< Null takes every version and extension that Planish has.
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
    feedback_varying,
    feedback_buffer,
};

/// As GLSL ES declares it, or has it by default. Planish computes with full precision whatever this says.
enum class Precision : uint8_t { none, low, medium, high };

/// An active variable or block as it is declared, or a member of one. A number that does not apply is -1.
struct GlslVariable {
    ProgramInterface interface = ProgramInterface::uniform;
    std::string name;
    uint32_t type = 0;  ///< OpenGL's enumerant for one element, such as GL_FLOAT_VEC3. Zero for a struct or block.
    /// Of an array, outermost first. Zero where the size of the buffer decides. With a GlslContext, an array of loose
    /// uniforms that has no location or initialiser in the source ends at the last element that is read.
    std::vector<uint32_t> extents;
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

    Precision precision = Precision::none;
    bool flat = false;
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

    /// Of a feedback varying, which is named as it was asked for. Its buffer's stride is that one's `buffer_data_size`.
    int32_t feedback_buffer_index = -1;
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
    /// As glLinkProgram: the Error is the link log. Takes any of the vertex, geometry and fragment stages, or a
    /// compute stage. Any thread may call it.
    static Result<GlslProgram> link_shaders(std::span<const GlslShader> shaders, const GlslDesc& desc = {});
    /// Compiles each stage of each source, and links them. Its warnings are those of both steps.
    static Result<GlslProgram> link(const std::vector<GlslSource>& sources, const GlslDesc& desc = {});
    static Result<GlslProgram> load(const std::vector<std::string>& paths, const GlslDesc& desc = {});

    /// Null if the program lacks that stage.
    const ShaderCode* find(Stage stage) const;

    std::vector<ShaderCode> shaders;  ///< In the order in which they run.
    ProgramReflection reflection;
    std::vector<Diagnostic> warnings;
    std::vector<std::string> includes;  ///< The path of each file that was included, once.
};

/// Does nothing: the first link of a process is as quick as any other.
inline void warm_up_glsl() {}

}  // namespace planish
