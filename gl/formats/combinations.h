/// Which pixels an image of each internal format can be given.
#pragma once

#include "formats/internal_format.h"

namespace planish::gl {

/// What glTexImage makes of its three enumerants. Raises their errors.
const InternalFormat& checked_image_format(const Context& gl, GLenum requested, GLenum format, GLenum type);

/// Raises the error if glTexSubImage cannot write such pixels to an image. `requested` is what defined the image.
void check_image_accepts(const Context& gl, const InternalFormat& image, GLenum requested, GLenum format, GLenum type);

}  // namespace planish::gl
