// Which of a framebuffer's buffers are drawn to and read.
#include <algorithm>

#include "api/entry_point.h"
#include "api/rows.h"
#include "framebuffers/framebuffer_object.h"
#include "surface/surface.h"

namespace planish::gl {
namespace {

/// From GL_FRONT_LEFT to GL_FRONT_AND_BACK, and the auxiliary buffers, of which there are none.
bool is_window_buffer(const Context& gl, GLenum name) {
    if (gl.is(Api::es)) return name == GL_BACK;
    return name >= GL_FRONT_LEFT && name <= (gl.is(Api::compatibility) ? GL_AUX3 : GL_FRONT_AND_BACK);
}

bool has_window_buffer(const Context& gl, const FramebufferObject& framebuffer, GLenum name) {
    if (name == GL_BACK || name == GL_BACK_LEFT) {
        return gl.is(Api::es) || !framebuffer.surface || framebuffer.surface->desc().double_buffered;
    }
    return name == GL_FRONT || name == GL_FRONT_LEFT || name == GL_LEFT || name == GL_FRONT_AND_BACK;
}

void check_buffer(const Context& gl, const FramebufferObject& framebuffer, GLenum name) {
    if (name == GL_NONE) return;
    if (!is_color_attachment(name) && !is_window_buffer(gl, name)) fail_enum(name, "colour buffer");
    if (framebuffer.is_default()) {
        require(has_window_buffer(gl, framebuffer, name), GL_INVALID_OPERATION,
                "the default framebuffer has no buffer {:#06x}", name);
    } else {
        require(name - GL_COLOR_ATTACHMENT0 < max_targets, GL_INVALID_OPERATION,
                "a framebuffer object has GL_COLOR_ATTACHMENT0 to {}, and no buffer {:#06x}", max_targets - 1, name);
    }
}

void store_draw_buffers(Context& gl, FramebufferObject& framebuffer, const std::array<GLenum, max_targets>& buffers) {
    if (framebuffer.draw_buffers == buffers) return;
    framebuffer.draw_buffers = buffers;
    gl.dirty |= dirty::framebuffer;
}

void set_draw_buffer(Context& gl, FramebufferObject& framebuffer, GLenum name) {
    check_buffer(gl, framebuffer, name);
    store_draw_buffers(gl, framebuffer, {name});
}

void set_draw_buffers(Context& gl, FramebufferObject& framebuffer, GLsizei count, const GLenum* names) {
    require(count >= 0 && count <= static_cast<GLsizei>(max_targets) && (names || count == 0), GL_INVALID_VALUE,
            "the count {} is not from 0 to {}", count, max_targets);
    require(gl.is(Api::desktop) || !framebuffer.is_default() || count == 1, GL_INVALID_OPERATION,
            "the default framebuffer takes one buffer: GL_BACK or GL_NONE");
    std::array<GLenum, max_targets> buffers{};
    for (GLsizei i = 0; i < count; ++i) {
        const GLenum name = names[i];
        if (name == GL_NONE) continue;
        const bool names_several = name >= GL_FRONT && name <= GL_FRONT_AND_BACK;
        // OpenGL 4.5 allows a window's GL_BACK alone, and so do older drivers.
        const bool is_sole_back = name == GL_BACK && framebuffer.is_default() && count == 1;
        if (names_several && !is_sole_back && gl.is(Api::desktop)) fail_enum(name, "single colour buffer");
        check_buffer(gl, framebuffer, name);
        require(std::ranges::find(buffers, name) == buffers.end(), GL_INVALID_OPERATION,
                "buffer {:#06x} is listed twice", name);
        require(gl.is(Api::desktop) || name == GL_BACK || name == static_cast<GLenum>(GL_COLOR_ATTACHMENT0 + i),
                GL_INVALID_OPERATION, "in OpenGL ES, buffer {0} is GL_COLOR_ATTACHMENT{0} or GL_NONE", i);
        buffers[i] = name;
    }
    store_draw_buffers(gl, framebuffer, buffers);
}

void set_read_buffer(Context& gl, FramebufferObject& framebuffer, GLenum name) {
    check_buffer(gl, framebuffer, name);
    framebuffer.read_buffer = name;
    // A query of framebuffer 0 by name finds the one for drawing.
    if (framebuffer.is_default()) gl.framebuffers.default_draw->read_buffer = name;
}

void draw_buffer(Context& gl, GLenum name) {
    set_draw_buffer(gl, *gl.framebuffers.draw, name);
}

void draw_buffers(Context& gl, GLsizei count, const GLenum* names) {
    set_draw_buffers(gl, *gl.framebuffers.draw, count, names);
}

size_t bytes_of_draw_buffers(Context&, GLsizei count, const GLenum*) {
    return count >= 0 && count <= static_cast<GLsizei>(max_targets) ? count * sizeof(GLenum) : 0;
}

void read_buffer(Context& gl, GLenum name) {
    set_read_buffer(gl, *gl.framebuffers.read, name);
}

// The buffers belong to a framebuffer, so they go back to the one that they came from.

Command save_draw_buffers(Context& gl) {
    return [framebuffer = gl.framebuffers.draw, buffers = gl.framebuffers.draw->draw_buffers](Context&) {
        framebuffer->draw_buffers = buffers;
    };
}

Command save_read_buffer(Context& gl) {
    return [framebuffer = gl.framebuffers.read, buffer = gl.framebuffers.read->read_buffer](Context&) {
        framebuffer->read_buffer = buffer;
    };
}

}  // namespace

const Table<EntryPoint> draw_buffer_calls = {
    GL_ENTRY(glDrawBuffer, draw_buffer, kind::listed),
    GL_ENTRY(glNamedFramebufferDrawBuffer, on_named_framebuffer<set_draw_buffer>),
    GL_ENTRY(glDrawBuffers, draw_buffers, kind::listed, bytes_of_draw_buffers),
    GL_ENTRY(glNamedFramebufferDrawBuffers, on_named_framebuffer<set_draw_buffers>),
    GL_ENTRY(glReadBuffer, read_buffer, kind::listed),
    GL_ENTRY(glNamedFramebufferReadBuffer, on_object<named_read_framebuffer, set_read_buffer>),
};

const Table<StateQuery> draw_buffer_queries = {
    GL_STATE(GL_MAX_DRAW_BUFFERS, any, max_targets),
    GL_STATE(GL_READ_BUFFER, any, gl.framebuffers.read->read_buffer),
    GL_STATE(GL_DRAW_BUFFER, desktop, gl.framebuffers.draw->draw_buffers[0]),
    GL_STATE(GL_DRAW_BUFFER0, any, gl.framebuffers.draw->draw_buffers[0]),
    GL_STATE(GL_DRAW_BUFFER1, any, gl.framebuffers.draw->draw_buffers[1]),
    GL_STATE(GL_DRAW_BUFFER2, any, gl.framebuffers.draw->draw_buffers[2]),
    GL_STATE(GL_DRAW_BUFFER3, any, gl.framebuffers.draw->draw_buffers[3]),
    GL_STATE(GL_DRAW_BUFFER4, any, gl.framebuffers.draw->draw_buffers[4]),
    GL_STATE(GL_DRAW_BUFFER5, any, gl.framebuffers.draw->draw_buffers[5]),
    GL_STATE(GL_DRAW_BUFFER6, any, gl.framebuffers.draw->draw_buffers[6]),
    GL_STATE(GL_DRAW_BUFFER7, any, gl.framebuffers.draw->draw_buffers[7]),
};

const Table<AttributeGroup> draw_buffer_groups = {
    {GL_COLOR_BUFFER_BIT, save_draw_buffers},
    {GL_PIXEL_MODE_BIT, save_read_buffer},
};

const Table<Extension> draw_buffer_extensions = {
    {"GL_ARB_draw_buffers", Api::desktop},
    {"GL_ATI_draw_buffers", Api::compatibility},
    {"GL_EXT_draw_buffers", Api::es},
    {"GL_NV_read_buffer", Api::es},
};

}  // namespace planish::gl
