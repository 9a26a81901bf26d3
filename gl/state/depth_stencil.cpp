/// The depth and stencil tests.
#include <algorithm>

#include "api/entry_point.h"
#include "api/rows.h"
#include "framebuffers/framebuffer.h"
#include "planish/context.h"
#include "state/render_state.h"
#include "state/setters.h"

namespace planish::gl {
namespace {

constexpr auto stencil_operations = enumerants<StencilOp>("stencil operation", GL_KEEP, GL_ZERO, GL_REPLACE, GL_INCR,
                                                          GL_DECR, GL_INVERT, GL_INCR_WRAP, GL_DECR_WRAP);

void depth_func(Context& gl, GLenum function) {
    assign(gl, gl.state.depth.compare, comparisons.parse(function), dirty::depth_stencil);
}

void depth_mask(Context& gl, GLboolean write) {
    set_flag(gl, gl.state.depth.write, write != GL_FALSE, dirty::depth_stencil);
}

template <typename Change>
void change_sides(Context& gl, GLenum face, Change change) {
    if (face != GL_FRONT && face != GL_BACK && face != GL_FRONT_AND_BACK) fail_enum(face, "face");
    if (face != GL_BACK) change(gl.state.stencil.front);
    if (face != GL_FRONT) change(gl.state.stencil.back);
    gl.dirty |= dirty::depth_stencil;
}

void stencil_func_separate(Context& gl, GLenum face, GLenum function, GLint reference, GLuint mask) {
    const Compare compare = comparisons.parse(function);
    change_sides(gl, face, [&](StencilSide& side) {
        side.face.compare = compare;
        side.reference = reference;
        side.read_mask = mask;
    });
}

void stencil_func(Context& gl, GLenum function, GLint reference, GLuint mask) {
    stencil_func_separate(gl, GL_FRONT_AND_BACK, function, reference, mask);
}

void stencil_op_separate(Context& gl, GLenum face, GLenum on_fail, GLenum on_depth_fail, GLenum on_pass) {
    const StencilFace given{.fail = stencil_operations.parse(on_fail),
                            .depth_fail = stencil_operations.parse(on_depth_fail),
                            .pass = stencil_operations.parse(on_pass)};
    change_sides(gl, face, [&](StencilSide& side) {
        side.face = {side.face.compare, given.fail, given.depth_fail, given.pass};
    });
}

void stencil_op(Context& gl, GLenum on_fail, GLenum on_depth_fail, GLenum on_pass) {
    stencil_op_separate(gl, GL_FRONT_AND_BACK, on_fail, on_depth_fail, on_pass);
}

void stencil_mask_separate(Context& gl, GLenum face, GLuint mask) {
    change_sides(gl, face, [&](StencilSide& side) { side.write_mask = mask; });
}

void stencil_mask(Context& gl, GLuint mask) {
    stencil_mask_separate(gl, GL_FRONT_AND_BACK, mask);
}

/// Tests and queries both see it clamped to what the draw framebuffer can hold.
uint8_t reference_within(const StencilSide& side, const DrawTarget& target) {
    return static_cast<uint8_t>(std::clamp(side.reference, 0, (1 << target.stencil_bits) - 1));
}

const Table<EntryPoint> depth_stencil_calls = {
    GL_ENTRY(glDepthFunc, depth_func, kind::listed),
    GL_ENTRY(glDepthMask, depth_mask, kind::listed),
    GL_ENTRY(glStencilFunc, stencil_func, kind::listed),
    GL_ENTRY(glStencilFuncSeparate, stencil_func_separate, kind::listed),
    GL_ENTRY(glStencilOp, stencil_op, kind::listed),
    GL_ENTRY(glStencilOpSeparate, stencil_op_separate, kind::listed),
    GL_ENTRY(glStencilMask, stencil_mask, kind::listed),
    GL_ENTRY(glStencilMaskSeparate, stencil_mask_separate, kind::listed),
};

const Table<Capability> depth_stencil_capabilities = {
    GL_FLAG(GL_DEPTH_TEST, any, gl.state.depth.test, dirty::depth_stencil, GL_DEPTH_BUFFER_BIT),
    GL_FLAG(GL_STENCIL_TEST, any, gl.state.stencil.test, dirty::depth_stencil, GL_STENCIL_BUFFER_BIT),
};

#define GL_STENCIL_STATE(prefix, side)                                                               \
    GL_STATE(prefix##_FUNC, any, comparisons.name_of((side).face.compare)),                          \
        GL_STATE(prefix##_FAIL, any, stencil_operations.name_of((side).face.fail)),                  \
        GL_STATE(prefix##_PASS_DEPTH_FAIL, any, stencil_operations.name_of((side).face.depth_fail)), \
        GL_STATE(prefix##_PASS_DEPTH_PASS, any, stencil_operations.name_of((side).face.pass)),       \
        GL_STATE(prefix##_REF, any, reference_within(side, describe_draw_framebuffer(gl))),          \
        GL_STATE(prefix##_VALUE_MASK, any, (side).read_mask), GL_STATE(prefix##_WRITEMASK, any, (side).write_mask)
const Table<StateQuery> depth_stencil_queries = {
    GL_STATE(GL_DEPTH_FUNC, any, comparisons.name_of(gl.state.depth.compare)),
    GL_STATE(GL_DEPTH_WRITEMASK, any, gl.state.depth.write),
    GL_STENCIL_STATE(GL_STENCIL, gl.state.stencil.front),
    GL_STENCIL_STATE(GL_STENCIL_BACK, gl.state.stencil.back),
};
#undef GL_STENCIL_STATE

const Table<AttributeGroup> depth_stencil_groups = {
    GL_SAVED(GL_DEPTH_BUFFER_BIT, gl.state.depth),
    GL_SAVED(GL_STENCIL_BUFFER_BIT, gl.state.stencil),
};

const Table<Extension> depth_stencil_extensions = {{"GL_EXT_stencil_wrap", Api::compatibility}};

}  // namespace

void apply_depth_stencil(Context& gl) {
    const DrawTarget& target = gl.framebuffers.target;
    const DepthState& depth = gl.state.depth;
    const auto& [stencil_test, front, back] = gl.state.stencil;
    // Clears take the write masks whether or not the tests are on.
    DepthStencilState state{.depth = depth.test && target.depth_bits ? depth.compare : Compare::none,
                            .depth_write = depth.write,
                            .stencil_write_mask = static_cast<uint8_t>(front.write_mask)};
    if (stencil_test && target.stencil_bits) {
        state.front = front.face;
        state.back = back.face;
        state.stencil_read_mask = static_cast<uint8_t>(front.read_mask);
        state.separate_back_masks = true;
        state.back_read_mask = static_cast<uint8_t>(back.read_mask);
        state.back_write_mask = static_cast<uint8_t>(back.write_mask);
        gl.gpu.set_stencil_reference(reference_within(front, target), reference_within(back, target));
    }
    gl.gpu.set_depth_stencil(state);
}

}  // namespace planish::gl
