// Attaching images to framebuffer objects.
#include <algorithm>

#include "api/entry_point.h"
#include "framebuffers/framebuffer_object.h"
#include "textures/storage.h"

namespace planish::gl {
namespace {

void attach(Context& gl, std::span<Attachment> points, const Attachment& attachment) {
    for (Attachment& point : points) {
        if (point == attachment) continue;
        point = attachment;
        gl.dirty |= dirty::framebuffer;
    }
}

void attach_renderbuffer(Context& gl, FramebufferObject& framebuffer, GLenum point, GLenum target, GLuint name) {
    if (target != GL_RENDERBUFFER) fail_enum(target, "renderbuffer target");
    const std::span<Attachment> points = attachments_at(framebuffer, point);
    attach(gl, points, {.renderbuffer = name ? &named_renderbuffer(gl, name) : nullptr});
}

TextureObject& texture_to_attach(Context& gl, GLuint name, GLenum missing_error = GL_INVALID_OPERATION) {
    TextureObject* texture = gl.shared.textures.find(name);
    require(texture, missing_error, "{} is not a texture; bind a name once to make it one", name);
    require(texture->target != TextureTarget::buffer, GL_INVALID_OPERATION, "a buffer texture cannot be attached");
    return *texture;
}

Attachment checked_attachment(Context& gl, TextureObject& texture, GLint level, GLint layer) {
    const Extent largest = largest_extent(gl, texture.target);
    const GLint layers = texture.target == TextureTarget::cube       ? 6
                         : texture.target == TextureTarget::array_1d ? largest.height
                                                                     : largest.depth;
    require(layer >= 0 && layer < layers, GL_INVALID_VALUE, "layer {} is not from 0 to {}", layer, layers - 1);
    const GLint levels = texture.immutable ? texture.view_levels : level_limit(gl, texture.target);
    require(level >= 0 && level < levels, GL_INVALID_VALUE, "level {} is not from 0 to {}", level, levels - 1);
    allow_drawing(gl, texture);
    return {.texture = &texture, .level = level, .layer = static_cast<uint32_t>(layer)};
}

/// For glFramebufferTexture1D, 2D and 3D.
Attachment attachment_by_target(Context& gl, int dimensions, GLenum target_name, GLuint name, GLint level,
                                GLint slice) {
    if (name == 0) return {};
    const std::optional<uint32_t> face = find_face(target_name);
    const std::optional<TextureTarget> target = face ? TextureTarget::cube : find_texture_target(gl, target_name);
    if (!target) fail_enum(target_name, "texture target");
    const bool suits =
        info(*target).axes == dimensions && !info(*target).is_array() && target_name != GL_TEXTURE_CUBE_MAP;
    require(suits, gl.is(Api::es) ? GL_INVALID_ENUM : GL_INVALID_OPERATION,
            "{:#06x} is not the target of an image of {} dimensions; for a layer, call glFramebufferTextureLayer",
            target_name, dimensions);
    TextureObject& texture = texture_to_attach(gl, name);
    require(texture.target == *target, GL_INVALID_OPERATION, "texture {} has another target", name);
    return checked_attachment(gl, texture, level, face ? static_cast<GLint>(*face) : slice);
}

void attach_by_target(Context& gl, int dimensions, GLenum target, GLenum point, GLenum texture_target, GLuint name,
                      GLint level, GLint slice) {
    const std::span<Attachment> points = attachments_at(bound_framebuffer(gl, target), point);
    attach(gl, points, attachment_by_target(gl, dimensions, texture_target, name, level, slice));
}

void attach_layer(Context& gl, FramebufferObject& framebuffer, GLenum point, GLuint name, GLint level, GLint layer) {
    const std::span<Attachment> points = attachments_at(framebuffer, point);
    if (name == 0) return attach(gl, points, {});
    TextureObject& texture = texture_to_attach(gl, name);
    const bool is_es_cube = gl.is(Api::es) && texture.target == TextureTarget::cube;
    require(info(texture.target).has_layers() && !is_es_cube, GL_INVALID_OPERATION, "texture {} has no layers", name);
    attach(gl, points, checked_attachment(gl, texture, level, layer));
}

void attach_level(Context& gl, FramebufferObject& framebuffer, GLenum point, GLuint name, GLint level) {
    const std::span<Attachment> points = attachments_at(framebuffer, point);
    if (name == 0) return attach(gl, points, {});
    TextureObject& texture = texture_to_attach(gl, name, GL_INVALID_VALUE);
    Attachment attachment = checked_attachment(gl, texture, level, 0);
    attachment.layered = info(texture.target).has_layers();
    attach(gl, points, attachment);
}

template <int dimensions>
void framebuffer_texture_image(Context& gl, GLenum target, GLenum point, GLenum texture_target, GLuint name,
                               GLint level) {
    attach_by_target(gl, dimensions, target, point, texture_target, name, level, 0);
}

void framebuffer_texture_3d(Context& gl, GLenum target, GLenum point, GLenum texture_target, GLuint name, GLint level,
                            GLint slice) {
    attach_by_target(gl, 3, target, point, texture_target, name, level, slice);
}

}  // namespace

std::span<Attachment> attachments_at(FramebufferObject& framebuffer, GLenum point) {
    require(!framebuffer.is_default(), GL_INVALID_OPERATION,
            "the default framebuffer has no attachments; bind an object");
    const std::span<Attachment> all = framebuffer.attachments;
    switch (point) {
    case GL_DEPTH_ATTACHMENT: return all.subspan(FramebufferObject::depth_point, 1);
    case GL_STENCIL_ATTACHMENT: return all.subspan(FramebufferObject::stencil_point, 1);
    case GL_DEPTH_STENCIL_ATTACHMENT: return all.subspan(FramebufferObject::depth_point, 2);
    default:
        if (!is_color_attachment(point)) fail_enum(point, "attachment point");
        require(point - GL_COLOR_ATTACHMENT0 < max_targets, GL_INVALID_OPERATION,
                "there are only {} colour attachments", max_targets);
        return all.subspan(point - GL_COLOR_ATTACHMENT0, 1);
    }
}

void detach_from_bound(Context& gl, const Object& object) {
    for (FramebufferObject* framebuffer : {gl.framebuffers.draw.get(), gl.framebuffers.read.get()}) {
        for (Attachment& attachment : framebuffer->attachments) {
            if (attachment.object() == &object) attach(gl, {&attachment, 1}, {});
        }
    }
}

const Table<EntryPoint> attachment_calls = {
    GL_ENTRY(glFramebufferRenderbuffer, on_bound_framebuffer<attach_renderbuffer>),
    GL_ENTRY(glNamedFramebufferRenderbuffer, on_named_framebuffer<attach_renderbuffer>),
    GL_ENTRY(glFramebufferTexture1D, framebuffer_texture_image<1>),
    GL_ENTRY(glFramebufferTexture2D, framebuffer_texture_image<2>),
    GL_ENTRY(glFramebufferTexture3D, framebuffer_texture_3d),
    GL_ENTRY(glFramebufferTextureLayer, on_bound_framebuffer<attach_layer>),
    GL_ENTRY(glNamedFramebufferTextureLayer, on_named_framebuffer<attach_layer>),
    GL_ENTRY(glFramebufferTexture, on_bound_framebuffer<attach_level>),
    GL_ENTRY(glNamedFramebufferTexture, on_named_framebuffer<attach_level>),
};

}  // namespace planish::gl
