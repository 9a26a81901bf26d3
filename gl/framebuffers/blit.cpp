// glBlitFramebuffer: section 18.3.1 of OpenGL 4.6, and 16.2.1 of OpenGL ES 3.1.
#include <cstdlib>

#include "api/entry_point.h"
#include "draw/draw.h"
#include "framebuffers/framebuffer_object.h"
#include "planish/context.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

struct BlitCall {
    const FramebufferObject &source, &destination;
    Corners from, to;
    GLbitfield mask;
    GLenum filter;
};

bool are_same_size(const Corners& a, const Corners& b) {
    const auto length = [](int64_t first, int64_t second) { return std::abs(second - first); };
    return length(a.x0, a.x1) == length(b.x0, b.x1) && length(a.y0, a.y1) == length(b.y0, b.y1);
}

void check_blit_samples(const Context& gl, const BlitCall& call, uint32_t read, uint32_t drawn) {
    if (gl.is(Api::es)) {
        require(drawn == 0, GL_INVALID_OPERATION, "in OpenGL ES the destination cannot be multisampled");
        require(read == 0 || call.from == call.to, GL_INVALID_OPERATION, "a resolve needs the same two rectangles");
    }
    require(read == 0 || drawn == 0 || read == drawn, GL_INVALID_OPERATION, "{} samples cannot be copied to {}", read,
            drawn);
    require((read == 0 && drawn == 0) || are_same_size(call.from, call.to), GL_INVALID_OPERATION,
            "a multisampled blit cannot scale; resolve first");
}

/// Both buffers have images.
void check_distinct(const Context& gl, const BlitCall& call, GLenum read_buffer, GLenum draw_buffer) {
    if (gl.is(Api::desktop)) return;
    const FramebufferObject &from = call.source, &to = call.destination;
    const bool is_same = from.is_default() || to.is_default()
                             ? from.surface == to.surface
                             : attachment_of(from, read_buffer) == attachment_of(to, draw_buffer);
    require(!is_same, GL_INVALID_OPERATION, "in OpenGL ES an image cannot be blitted to itself; go through another");
}

/// False if either side lacks the buffer, which leaves it out without an error.
bool check_color_blit(const Context& gl, const BlitCall& call, bool resolves) {
    const InternalFormat* from = format_of(gl, call.source, call.source.read_buffer);
    if (!from) return false;
    for (const GLenum buffer : call.destination.draw_buffers) {
        const InternalFormat* to = format_of(gl, call.destination, buffer);
        if (!to) continue;
        check_distinct(gl, call, call.source.read_buffer, buffer);
        const bool has_integers = from->is_integer() || to->is_integer();
        require(!has_integers || from->component_type == to->component_type, GL_INVALID_OPERATION,
                "integers go only to integers of the same signedness");
        require(!has_integers || call.filter == GL_NEAREST, GL_INVALID_OPERATION, "integers need GL_NEAREST");
        const bool is_alike = to_linear(from->stored) == to_linear(to->stored) && from->bits == to->bits;
        require(gl.is(Api::desktop) || !resolves || is_alike, GL_INVALID_OPERATION,
                "in OpenGL ES a resolve needs the same format on both sides");
    }
    return true;
}

bool check_depth_or_stencil_blit(const Context& gl, const BlitCall& call, GLenum buffer) {
    const InternalFormat *from = format_of(gl, call.source, buffer), *to = format_of(gl, call.destination, buffer);
    if (!from || !to) return false;
    check_distinct(gl, call, buffer, buffer);
    const bool same_depth =
        from->bits_of(Component::depth) == to->bits_of(Component::depth) && from->component_type == to->component_type;
    require(same_depth || !from->has_depth() || !to->has_depth(), GL_INVALID_OPERATION,
            "the two depth and stencil buffers have different formats");
    return true;
}

void blit_image(Context& gl, const BlitCall& call, GLenum read_buffer, GLenum draw_buffer, Blit blit = {}) {
    const AttachedImage to = image_to_draw(gl, call.destination, draw_buffer);
    if (!to) return;
    const AttachedImage from = image_of(gl, call.source, read_buffer);
    blit.to = to.view.layer(to.view.first_layer);
    blit.from = from.view.layer(from.view.first_layer);
    if (from.format->is_color()) {
        if (!gl.framebuffers.srgb_writes) blit.from.format = to_linear(blit.from.format);
        // Between like formats no swizzle is needed, and without one the Gpu can copy or resolve.
        if (from.format->base != to.format->base) blit.from.swizzle = from.format->swizzle;
        if (call.filter == GL_LINEAR) blit.filter = Filter::linear;
    }
    blit.from_corners = call.from;
    blit.to_corners = call.to;
    if (gl.state.scissor.test) blit.scissor = gl.state.scissor.area;
    gl.gpu.blit(blit);
}

void blit_framebuffers(Context& gl, const BlitCall& call) {
    const GLbitfield unknown = call.mask & ~(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    require(unknown == 0, GL_INVALID_VALUE, "the bits {:#x} name no buffer", unknown);
    if (call.filter != GL_NEAREST && call.filter != GL_LINEAR) fail_enum(call.filter, "filter");
    require(call.filter == GL_NEAREST || (call.mask & ~GL_COLOR_BUFFER_BIT) == 0, GL_INVALID_OPERATION,
            "depth and stencil need GL_NEAREST");
    const uint32_t read_samples = require_complete(gl, call.source).samples;
    check_blit_samples(gl, call, read_samples, require_complete(gl, call.destination).samples);
    const auto wants = [&](GLbitfield bit) { return (call.mask & bit) != 0; };
    const bool color = wants(GL_COLOR_BUFFER_BIT) && check_color_blit(gl, call, read_samples != 0);
    const bool depth = wants(GL_DEPTH_BUFFER_BIT) && check_depth_or_stencil_blit(gl, call, GL_DEPTH_ATTACHMENT);
    const bool stencil = wants(GL_STENCIL_BUFFER_BIT) && check_depth_or_stencil_blit(gl, call, GL_STENCIL_ATTACHMENT);
    if (!passes_condition(gl)) return;

    if (color) {
        for (const GLenum buffer : target_buffers(call.destination))
            blit_image(gl, call, call.source.read_buffer, buffer);
    }
    if (!depth && !stencil) return;
    const GLenum buffer = depth ? GL_DEPTH_ATTACHMENT : GL_STENCIL_ATTACHMENT;
    blit_image(gl, call, buffer, buffer, {.depth = depth, .stencil = stencil});
}

void blit_framebuffer(Context& gl, GLint from_x0, GLint from_y0, GLint from_x1, GLint from_y1, GLint to_x0, GLint to_y0,
                      GLint to_x1, GLint to_y1, GLbitfield mask, GLenum filter) {
    const Corners from{from_x0, from_y0, from_x1, from_y1}, to{to_x0, to_y0, to_x1, to_y1};
    blit_framebuffers(gl, {*gl.framebuffers.read, *gl.framebuffers.draw, from, to, mask, filter});
}

void blit_named_framebuffer(Context& gl, GLuint read, GLuint draw, GLint from_x0, GLint from_y0, GLint from_x1,
                            GLint from_y1, GLint to_x0, GLint to_y0, GLint to_x1, GLint to_y1, GLbitfield mask,
                            GLenum filter) {
    const Corners from{from_x0, from_y0, from_x1, from_y1}, to{to_x0, to_y0, to_x1, to_y1};
    const FramebufferObject& source = named_read_framebuffer(gl, read);
    blit_framebuffers(gl, {source, named_framebuffer(gl, draw), from, to, mask, filter});
}

}  // namespace

const Table<EntryPoint> blit_calls = {
    GL_ENTRY(glBlitFramebuffer, blit_framebuffer, kind::listed),
    GL_ENTRY(glBlitNamedFramebuffer, blit_named_framebuffer),
};

}  // namespace planish::gl
