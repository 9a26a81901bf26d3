/// A box of one level, as glTexSubImage and its kin name it.
#pragma once

#include <functional>

#include "textures/targets.h"

namespace planish::gl {

/// In a cube, `z` counts faces. In a 1D array, `y` counts layers. The border lies before zero.
struct SubImage {
    TextureObject& texture;
    GLint level = 0;
    Offset at;
    Extent size;

    const TextureImage& image() const;
    const InternalFormat& format() const { return *image().format; }
};

/// All of a level or face, with its border. Its level is valid, and need not be defined.
SubImage whole_image(const MeantTexture& meant, GLint level);

/// GL_INVALID_VALUE if a side is negative.
void check_extent(const Extent& size);

/// Raises the errors for a wrong level, for an image that is not defined, and `outside` for a box that leaves it.
SubImage checked_sub_image(const Context& gl, const MeantTexture& meant, GLint level, Offset at, const Extent& size,
                           GLenum outside = GL_INVALID_VALUE);

/// Raises `error` if the box cuts through compressed blocks.
void check_on_blocks(const SubImage& box, GLenum error = GL_INVALID_OPERATION);

/// From a texel of one slice, layer or face on. Here `z` counts the layers of a 1D array too.
TexelRegion region_at(Context& gl, TextureObject& texture, GLint level, const Offset& at);

/// Visits each slice, layer or face that the box has inside the border. `within` is where that lies in the box.
void for_each_slice(
    Context& gl, const SubImage& box,
    const std::function<void(const TexelRegion& region, const Offset& within, const Extent& size)>& visit);

/// After a write: GL_GENERATE_MIPMAP.
void follow_base_level(Context& gl, const SubImage& written);

}  // namespace planish::gl
