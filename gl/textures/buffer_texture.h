/// Textures whose texels are a buffer's.
#pragma once

#include "textures/texture.h"

namespace planish::gl {

/// How many bytes of its buffer the texture covers.
GLsizeiptr buffer_texture_size(const TextureObject& texture);
/// How many texels a shader finds there.
GLsizei buffer_texture_width(const Context& gl, const TextureObject& texture);

/// Those texels, in a format of the same size as their own. Empty if the texture has no buffer.
BufferView buffer_texels(Context& gl, const TextureObject& texture, const InternalFormat& format, bool written);

}  // namespace planish::gl
