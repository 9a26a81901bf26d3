/// The programs in use, and giving the Gpu their shaders and all that those read.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "api/attributes.h"
#include "context.h"
#include "planish/reflection.h"
#include "programs/glsl_object.h"
#include "programs/unit_bits.h"

namespace planish::gl {

struct PipelineObject;
struct ProgramObject;

/// The Attribute that feeds each location of a vertex shader. Location N has the semantic TEXCOORD N.
struct ShaderInputs {
    uint32_t locations = 0;                  ///< A bit for each that it reads.
    std::array<Attribute, 32> attributes{};  ///< By location. Zero for the others.
    bool reads_vertex_id = false;

    void add(uint32_t location, Attribute attribute) {
        locations |= 1U << location;
        attributes[location] = attribute;
    }
    bool operator==(const ShaderInputs&) const = default;
};

/// What a draw must know of the shaders that bind_draw_program has bound.
struct DrawProgram {
    ShaderInputs inputs;
    const GeometryLayout* geometry = nullptr;     ///< Null without a geometry shader.
    const StreamOutput* stream_output = nullptr;  ///< That of feedback_layout.
    /// Null for fixed function and where there is none. Its inputs and outputs are those of the program's link.
    const Reflection* fragment = nullptr;
    bool reads_primitive_id = false;  ///< In the fragment shader.
};

struct ProgramBindings {
    ProgramBindings();
    ProgramBindings(const ProgramBindings&) = delete;
    ~ProgramBindings();

    DrawProgram draw;

    // The rest is for programs/ alone.
    InUse<ProgramObject> current;
    Ref<PipelineObject> pipeline;
    Names<PipelineObject> pipelines;
    GLuint compiler_threads = ~0U;  ///< Of glMaxShaderCompilerThreadsKHR.
    struct Cache;
    const std::unique_ptr<Cache> cache;
};

/// The bits that bind_draw_program clears. Whoever sets shaders on the Gpu for a draw of their own, without
/// push_state, sets dirty::program afterwards.
inline constexpr DirtyBits program_dirty_bits =
    dirty::program | dirty::shader_state | dirty::uniforms | dirty::textures | dirty::images | dirty::uniform_buffers |
    dirty::storage_buffers | dirty::fixed_function | dirty::builtin_uniforms | dirty::units;

/// For whoever binds a vertex shader.
inline void set_inputs(Context& gl, const ShaderInputs& inputs) {
    if (gl.programs.draw.inputs == inputs) return;
    gl.programs.draw.inputs = inputs;
    gl.dirty |= dirty::vertex_format;
}

/// Call it when any of program_dirty_bits is set, after the framebuffer is bound and before the rest.
/// It sets dirty::vertex_format if `draw.inputs` changes, and dirty::validity and dirty::feedback if the geometry
/// shader or the stream output does. Sampling may move a texture's storage, which sets dirty::framebuffer again. Throws
/// if the draw is an error. False, with the bits left set, if there is nothing to draw with.
bool bind_draw_program(Context& gl);

/// Call it before each dispatch. Throws if there is no compute program. It leaves the dirty bits for the next draw.
void bind_compute_program(Context& gl);

/// Whether a program, and not fixed function, has that stage now.
bool has_program_stage(const Context& gl, Stage stage);

/// What the last stage before the rasteriser captures now. Null if there is no program, or it has no feedback varyings.
/// The pointer tells one link from another, and glLinkProgram refuses that program for as long as a copy is kept.
std::shared_ptr<const StreamOutput> feedback_layout(const Context& gl);

/// Takes the programs out of use for as long as it lives, for a draw that only fixed function's stage should make.
class SuspendedPrograms {
public:
    /// `stages` has bit `1 << Stage` for each that is left to fixed function.
    SuspendedPrograms(Context& gl, uint8_t stages);
    SuspendedPrograms(const SuspendedPrograms&) = delete;
    ~SuspendedPrograms();

private:
    Context& gl_;
    uint8_t before_;
};

}  // namespace planish::gl
