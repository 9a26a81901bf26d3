/// The viewport, the depth range and the scissor.
#include <algorithm>

#include "api/entry_point.h"
#include "api/rows.h"
#include "planish/context.h"
#include "state/render_state.h"
#include "state/setters.h"

namespace planish::gl {
namespace {

Rect checked_area(GLint x, GLint y, GLsizei width, GLsizei height) {
    require(width >= 0 && height >= 0, GL_INVALID_VALUE, "the size is {} by {}; neither may be negative", width,
            height);
    return {x, y, static_cast<uint32_t>(width), static_cast<uint32_t>(height)};
}

StateValue queried_area(const Rect& area) {
    return StateValue::of(area.x, area.y, area.width, area.height);
}

void set_viewport(Context& gl, GLint x, GLint y, GLsizei width, GLsizei height) {
    const Rect area = checked_area(x, y, std::min(width, max_viewport_size), std::min(height, max_viewport_size));
    assign(gl, gl.state.viewport.area, area, dirty::viewport);
}

void depth_range(Context& gl, GLdouble near_depth, GLdouble far_depth) {
    constexpr DirtyBits changed = dirty::viewport | dirty::builtin_uniforms;
    assign(gl, gl.state.viewport.near_depth, clamp_to_unit(near_depth), changed);
    assign(gl, gl.state.viewport.far_depth, clamp_to_unit(far_depth), changed);
}

void depth_range_f(Context& gl, GLfloat near_depth, GLfloat far_depth) {
    depth_range(gl, near_depth, far_depth);
}

void set_scissor(Context& gl, GLint x, GLint y, GLsizei width, GLsizei height) {
    assign(gl, gl.state.scissor.area, checked_area(x, y, width, height), dirty::scissor);
}

const Table<EntryPoint> viewport_calls = {
    GL_ENTRY(glViewport, set_viewport, kind::listed),
    GL_ENTRY(glDepthRange, depth_range, kind::listed),
    GL_ENTRY(glDepthRangef, depth_range_f, kind::listed),
    GL_ENTRY(glScissor, set_scissor, kind::listed),
};

const Table<Capability> viewport_capabilities = {
    GL_FLAG(GL_SCISSOR_TEST, any, gl.state.scissor.test, dirty::scissor, GL_SCISSOR_BIT),
};

const Table<StateQuery> viewport_queries = {
    GL_STATE(GL_VIEWPORT, any, queried_area(gl.state.viewport.area)),
    GL_STATE(GL_MAX_VIEWPORT_DIMS, any, StateValue::of(max_viewport_size, max_viewport_size)),
    GL_STATE(GL_DEPTH_RANGE, any,
             StateValue::normalized(StateValue::of(gl.state.viewport.near_depth, gl.state.viewport.far_depth))),
    GL_STATE(GL_SCISSOR_BOX, any, queried_area(gl.state.scissor.area)),
};

const Table<AttributeGroup> viewport_groups = {
    GL_SAVED(GL_VIEWPORT_BIT, gl.state.viewport),
    GL_SAVED(GL_SCISSOR_BIT, gl.state.scissor),
};

}  // namespace

void fit_to_surface(Context& gl, uint32_t width, uint32_t height) {
    set_viewport(gl, 0, 0, static_cast<GLsizei>(width), static_cast<GLsizei>(height));
    set_scissor(gl, 0, 0, static_cast<GLsizei>(width), static_cast<GLsizei>(height));
}

void apply_viewport(Context& gl) {
    const auto& [area, near_depth, far_depth] = gl.state.viewport;
    gl.gpu.set_viewport({static_cast<float>(area.x), static_cast<float>(area.y), static_cast<float>(area.width),
                         static_cast<float>(area.height), near_depth, far_depth});
}

void apply_scissor(Context& gl) {
    const ScissorState& scissor = gl.state.scissor;
    gl.gpu.set_scissors({&scissor.area, scissor.test ? 1U : 0U});
}

}  // namespace planish::gl
