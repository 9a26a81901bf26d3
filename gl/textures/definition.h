/// The rules that glTexImage, glCompressedTexImage, glCopyTexImage and glTexStorage share.
#pragma once

#include "textures/targets.h"

namespace planish::gl {

/// Raises the errors for a level, size or border that the target cannot have, or for a format that it cannot.
/// Gives the image with its border taken off its size.
TextureImage checked_image(const Context& gl, const MeantTexture& meant, GLint level, const InternalFormat& format,
                           GLenum requested, const Extent& size, GLint border = 0);

/// Raises the errors for an image that is too large, and for an immutable texture. A proxy raises none: it takes the
/// image or is cleared, and this then gives false, as there is no more to do.
bool make_way_for(Context& gl, const MeantTexture& meant, GLint level, const TextureImage& image);

/// GL_INVALID_OPERATION for a compressed format that only glCompressedTexImage can fill.
void check_encodable(const InternalFormat& format);

}  // namespace planish::gl
