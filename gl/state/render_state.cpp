#include "state/render_state.h"

#include "api/errors.h"

namespace planish::gl {
namespace {

void apply_changes(Context& gl) {
    const DirtyBits changed = gl.dirty;
    if (changed & dirty::blend) apply_blending(gl);
    if (changed & dirty::depth_stencil) apply_depth_stencil(gl);
    if (changed & dirty::raster) apply_rasterization(gl);
    if (changed & dirty::viewport) apply_viewport(gl);
    if (changed & dirty::scissor) apply_scissor(gl);
    gl.dirty &= ~dirty_render_state;
    // So that every draw comes back to apply_render_state.
    if (gl.state.misuses_dual_source) gl.dirty |= dirty::blend;
}

}  // namespace

void apply_render_state(Context& gl) {
    apply_changes(gl);
    require(!gl.state.misuses_dual_source, GL_INVALID_OPERATION,
            "a blend factor reads the second source colour, which allows one draw buffer; call glDrawBuffers with one");
}

void apply_clear_state(Context& gl) {
    apply_changes(gl);
}

}  // namespace planish::gl
