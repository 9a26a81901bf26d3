/// What Conventions::opengl asks of shaders. shader/opengl_conventions.h tells how it works.
#include "context/immediate_context.h"
#include "shader/opengl_conventions.h"

namespace planish::context {
namespace {

/// The upgrade of GLSL declares it for `layout(origin_upper_left)`.
constexpr std::string_view target_height_uniform = "gl_TargetHeight";

}  // namespace

void adopt_opengl(ShaderCode& code, ShaderRecord& shader) {
    if (code.reflection.stage == Stage::compute) return;
    spirv::follow_opengl(code.spirv);
    if (code.reflection.stage != Stage::pixel) return;
    shader.last_vertex_provokes = spirv::has_flat_input(code.spirv);
    for (const Resource& resource : code.reflection.resources) {
        for (const Uniform& uniform : resource.uniforms)
            shader.needs_target_height |= uniform.name == target_height_uniform;
    }
}

void ImmediateContext::tell_target_height() {
    set_uniform(bound.of(Stage::pixel).shader, target_height_uniform, static_cast<float>(pass.command.height));
    call = "draw";
}

}  // namespace planish::context
