// glClear, glClearBuffer and the values that they write.
#include <algorithm>
#include <cmath>
#include <type_traits>

#include "api/entry_point.h"
#include "api/rows.h"
#include "draw/draw.h"
#include "framebuffers/framebuffer_object.h"
#include "legacy/fixed/calls.h"
#include "legacy/pixels/accumulation.h"
#include "legacy/selection.h"
#include "planish/context.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

/// What a call clears, in a framebuffer's own terms.
struct ClearRequest {
    uint32_t draw_buffers = 0;  ///< A bit for each.
    Color color{};
    std::optional<double> depth;
    std::optional<GLint> stencil;
    bool accumulation = false;
};

/// Within the range of the format.
Color stored_color(const InternalFormat& format, Color color) {
    for (size_t channel = 0; channel < color.size(); ++channel) {
        const double steps = std::ldexp(1.0, format.bits[channel]);
        double& value = color[channel];
        switch (format.component_type) {
        case GL_UNSIGNED_NORMALIZED: value = saturate(value); break;
        case GL_SIGNED_NORMALIZED: value = saturate(value, -1, 1); break;
        case GL_UNSIGNED_INT: value = saturate(value, 0, steps - 1); break;
        case GL_INT: value = std::trunc(saturate(value, -steps / 2, steps / 2 - 1)); break;
        default: break;
        }
    }
    if (!format.has_alpha()) color[3] = 1;
    return color;
}

void clear_framebuffer(Context& gl, const FramebufferObject& framebuffer, ClearRequest request) {
    if ((gl.dirty & dirty::framebuffer) != 0 || &framebuffer != gl.framebuffers.draw.get())
        bind_targets(gl, framebuffer);
    if (gl.state.rasterizer_discard || gl.selection.mode != GL_RENDER || !passes_condition(gl)) return;
    // One draw buffer may stand for both sides of a window.
    if (target_buffers(framebuffer) != framebuffer.draw_buffers) request.draw_buffers = (request.draw_buffers & 1) * 3;

    const DrawTarget& target = gl.framebuffers.target;
    ClearValues values;
    for (uint32_t i = 0; i < max_targets; ++i) {
        if ((request.draw_buffers & target.colors & 1U << i) != 0)
            values.colors[i] = stored_color(*target.formats[i], request.color);
    }
    if (request.depth && target.depth_bits != 0) values.depth = static_cast<float>(saturate(*request.depth));
    if (request.stencil && target.stencil_bits != 0) values.stencil = static_cast<uint8_t>(*request.stencil);
    apply_clear_state(gl);
    gl.gpu.clear_targets(values);
    if (request.accumulation) clear_accumulation(gl);
}

void clear(Context& gl, GLbitfield mask) {
    const GLbitfield legacy_bits = gl.is(Api::compatibility) ? GL_ACCUM_BUFFER_BIT : 0;
    const GLbitfield unknown =
        mask & ~(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT | legacy_bits);
    require(unknown == 0, GL_INVALID_VALUE, "the bits {:#x} name no buffer", unknown);
    const Framebuffers& state = gl.framebuffers;
    ClearRequest request{.color = state.clear_color, .accumulation = (mask & GL_ACCUM_BUFFER_BIT) != 0};
    if ((mask & GL_COLOR_BUFFER_BIT) != 0) request.draw_buffers = ~0U;
    if ((mask & GL_DEPTH_BUFFER_BIT) != 0) request.depth = state.clear_depth;
    if ((mask & GL_STENCIL_BUFFER_BIT) != 0) request.stencil = state.clear_stencil;
    clear_framebuffer(gl, *state.draw, request);
}

void check_draw_buffer_index(GLint index, GLint count) {
    require(index >= 0 && index < count, GL_INVALID_VALUE, "draw buffer {} is not from 0 to {}", index, count - 1);
}

template <typename T>
ClearRequest buffer_clear_request(GLenum buffer, GLint index, const T* value) {
    const bool is_depth = buffer == GL_DEPTH && std::is_same_v<T, GLfloat>;
    const bool is_stencil = buffer == GL_STENCIL && std::is_same_v<T, GLint>;
    if (buffer != GL_COLOR && !is_depth && !is_stencil) fail_enum(buffer, "buffer that this type of value clears");
    check_draw_buffer_index(index, buffer == GL_COLOR ? max_targets : 1);
    if (!value) return {};
    if (is_depth) return {.depth = *value};
    if (is_stencil) return {.stencil = static_cast<GLint>(*value)};
    ClearRequest request{.draw_buffers = 1U << index};
    std::copy_n(value, 4, request.color.begin());
    return request;
}

ClearRequest depth_stencil_clear_request(GLenum buffer, GLint index, GLfloat depth, GLint stencil) {
    if (buffer != GL_DEPTH_STENCIL) fail_enum(buffer, "buffer of both depth and stencil");
    check_draw_buffer_index(index, 1);
    return {.depth = depth, .stencil = stencil};
}

template <typename T>
void clear_buffer(Context& gl, GLenum buffer, GLint index, const T* value) {
    clear_framebuffer(gl, *gl.framebuffers.draw, buffer_clear_request(buffer, index, value));
}

template <typename T>
size_t bytes_of_clear_value(Context&, GLenum buffer, GLint, const T*) {
    return (buffer == GL_COLOR ? 4 : 1) * sizeof(T);
}

template <typename T>
void clear_named_buffer(Context& gl, GLuint name, GLenum buffer, GLint index, const T* value) {
    const FramebufferObject& framebuffer = named_framebuffer(gl, name);
    clear_framebuffer(gl, framebuffer, buffer_clear_request(buffer, index, value));
}

void clear_depth_and_stencil(Context& gl, GLenum buffer, GLint index, GLfloat depth, GLint stencil) {
    clear_framebuffer(gl, *gl.framebuffers.draw, depth_stencil_clear_request(buffer, index, depth, stencil));
}

void clear_named_depth_and_stencil(Context& gl, GLuint name, GLenum buffer, GLint index, GLfloat depth, GLint stencil) {
    const FramebufferObject& framebuffer = named_framebuffer(gl, name);
    clear_framebuffer(gl, framebuffer, depth_stencil_clear_request(buffer, index, depth, stencil));
}

template <typename T>
void set_clear_color(Context& gl, T red, T green, T blue, T alpha) {
    gl.framebuffers.clear_color = {static_cast<double>(red), static_cast<double>(green), static_cast<double>(blue),
                                   static_cast<double>(alpha)};
}

StateValue queried_clear_color(Context& gl) {
    Vec4 color;
    std::ranges::copy(gl.framebuffers.clear_color, color.begin());
    return StateValue::normalized(gl.is(Api::compatibility) ? queried_fragment_color(gl, color) : color);
}

template <typename T>
void set_clear_depth(Context& gl, T depth) {
    gl.framebuffers.clear_depth = saturate(depth);
}

void set_clear_stencil(Context& gl, GLint value) {
    gl.framebuffers.clear_stencil = value;
}

/// No framebuffer has colour indices, so it is only kept.
void set_clear_index(Context& gl, GLfloat index) {
    gl.framebuffers.clear_index = index;
}

}  // namespace

const Table<EntryPoint> clear_calls = {
    GL_ENTRY(glClear, clear, kind::listed),
    GL_ENTRY(glClearBufferfv, clear_buffer<GLfloat>, kind::listed, bytes_of_clear_value<GLfloat>),
    GL_ENTRY(glClearBufferiv, clear_buffer<GLint>, kind::listed, bytes_of_clear_value<GLint>),
    GL_ENTRY(glClearBufferuiv, clear_buffer<GLuint>, kind::listed, bytes_of_clear_value<GLuint>),
    GL_ENTRY(glClearBufferfi, clear_depth_and_stencil, kind::listed),
    GL_ENTRY(glClearNamedFramebufferfv, clear_named_buffer<GLfloat>),
    GL_ENTRY(glClearNamedFramebufferiv, clear_named_buffer<GLint>),
    GL_ENTRY(glClearNamedFramebufferuiv, clear_named_buffer<GLuint>),
    GL_ENTRY(glClearNamedFramebufferfi, clear_named_depth_and_stencil),
    GL_ENTRY(glClearColor, set_clear_color<GLfloat>, kind::listed),
    GL_ENTRY(glClearColorIiEXT, set_clear_color<GLint>, kind::listed),
    GL_ENTRY(glClearColorIuiEXT, set_clear_color<GLuint>, kind::listed),
    GL_ENTRY(glClearDepth, set_clear_depth<GLdouble>, kind::listed),
    GL_ENTRY(glClearDepthf, set_clear_depth<GLfloat>, kind::listed),
    GL_ENTRY(glClearStencil, set_clear_stencil, kind::listed),
    GL_ENTRY(glClearIndex, set_clear_index, kind::legacy | kind::listed),
};

const Table<StateQuery> clear_queries = {
    GL_STATE(GL_COLOR_CLEAR_VALUE, any, queried_clear_color(gl)),
    GL_STATE(GL_DEPTH_CLEAR_VALUE, any, StateValue::normalized(gl.framebuffers.clear_depth)),
    GL_STATE(GL_STENCIL_CLEAR_VALUE, any, gl.framebuffers.clear_stencil),
    GL_STATE(GL_INDEX_CLEAR_VALUE, compatibility, gl.framebuffers.clear_index),
};

const Table<AttributeGroup> clear_groups = {
    GL_SAVED(GL_COLOR_BUFFER_BIT, gl.framebuffers.clear_color),
    GL_SAVED(GL_COLOR_BUFFER_BIT, gl.framebuffers.clear_index),
    GL_SAVED(GL_DEPTH_BUFFER_BIT, gl.framebuffers.clear_depth),
    GL_SAVED(GL_STENCIL_BUFFER_BIT, gl.framebuffers.clear_stencil),
};

}  // namespace planish::gl
