/// Renderbuffer objects.
#pragma once

#include "textures/texture.h"

namespace planish::gl {

/// Its storage is a nameless texture of one level, so attaching, copying and sharing images have one kind to know.
struct RenderbufferObject : Object {
    explicit RenderbufferObject(const Context& gl);

    const TextureImage& image() const { return texture->image(0); }

    Ref<TextureObject> texture;  ///< Never null.
};

/// GL_INVALID_OPERATION unless the name is that of a renderbuffer.
RenderbufferObject& named_renderbuffer(Context& gl, GLuint name);
/// The same unless one is bound.
RenderbufferObject& bound_renderbuffer(Context& gl, GLenum target);

/// Replaces its storage: with the image's, if that has some.
void define_renderbuffer(Context& gl, RenderbufferObject& renderbuffer, const TextureImage& image);

/// The most pixels along a side of a renderbuffer or a framebuffer.
GLsizei largest_target(const Context& gl);

}  // namespace planish::gl
