// Giving up a framebuffer's contents, which a tile-based GPU then neither loads nor stores.
#include <bitset>

#include "api/entry_point.h"
#include "api/rows.h"
#include "framebuffers/framebuffer_object.h"
#include "planish/context.h"

namespace planish::gl {
namespace {

/// By their places in FramebufferObject::attachments. A default framebuffer's back is the first.
using Points = std::bitset<max_targets + 2>;

Points points_named(const Context& gl, FramebufferObject& framebuffer, GLenum name) {
    Points points;
    if (!framebuffer.is_default()) {
        for (const Attachment& attachment : attachments_at(framebuffer, name)) {
            points.set(&attachment - framebuffer.attachments.data());
        }
        return points;
    }
    if (name == GL_DEPTH) return points.set(FramebufferObject::depth_point);
    if (name == GL_STENCIL) return points.set(FramebufferObject::stencil_point);
    if (name == GL_COLOR || (name == GL_BACK_LEFT && gl.is(Api::desktop))) return points.set(0);
    // The front is on show, and the rest do not exist.
    const bool is_ignored = (gl.is(Api::desktop) && name >= GL_FRONT_LEFT && name <= GL_BACK_RIGHT) ||
                            (gl.is(Api::compatibility) && (name == GL_ACCUM || (name >= GL_AUX0 && name <= GL_AUX3)));
    if (!is_ignored) fail_enum(name, "buffer of the default framebuffer");
    return points;
}

void invalidate_area(Context& gl, FramebufferObject& framebuffer, GLsizei count, const GLenum* names, GLint x, GLint y,
                     GLsizei width, GLsizei height) {
    require(width >= 0 && height >= 0, GL_INVALID_VALUE, "the size {} x {} is negative", width, height);
    Points points;
    for (const GLenum name : name_list(count, names)) points |= points_named(gl, framebuffer, name);
    if (!check_completeness(gl, framebuffer)) return;

    const auto discard = [&](GLenum buffer, bool color_or_depth, bool stencil) {
        const AttachedImage image = image_of(gl, framebuffer, buffer);
        const bool is_covered =
            x <= 0 && y <= 0 && int64_t{x} + width >= image.width && int64_t{y} + height >= image.height;
        if (!image || !is_covered) return;
        // A half that the format lacks goes with the other.
        gl.gpu.discard(image.view, color_or_depth || !image.format->has_depth(),
                       stencil || !image.format->has_stencil());
    };
    for (uint32_t i = 0; i < max_targets; ++i) {
        if (points[i]) discard(framebuffer.is_default() ? GL_BACK : GL_COLOR_ATTACHMENT0 + i, true, true);
    }
    if (points[FramebufferObject::depth_point]) discard(GL_DEPTH_ATTACHMENT, true, false);
    if (points[FramebufferObject::stencil_point]) discard(GL_STENCIL_ATTACHMENT, false, true);
}

void invalidate_whole(Context& gl, FramebufferObject& framebuffer, GLsizei count, const GLenum* names) {
    invalidate_area(gl, framebuffer, count, names, 0, 0, INT32_MAX, INT32_MAX);
}

}  // namespace

const Table<EntryPoint> invalidation_calls = {
    GL_ENTRY(glInvalidateFramebuffer, on_bound_framebuffer<invalidate_whole>),
    GL_ENTRY(glInvalidateSubFramebuffer, on_bound_framebuffer<invalidate_area>),
    GL_ENTRY(glInvalidateNamedFramebufferData, on_named_framebuffer<invalidate_whole>),
    GL_ENTRY(glInvalidateNamedFramebufferSubData, on_named_framebuffer<invalidate_area>),
    GL_ENTRY(glDiscardFramebufferEXT, on_bound_framebuffer<invalidate_whole>),
};

const Table<Extension> invalidation_extensions = {
    {"GL_ARB_invalidate_subdata", Api::desktop},
    {"GL_EXT_discard_framebuffer", Api::es},
};

}  // namespace planish::gl
