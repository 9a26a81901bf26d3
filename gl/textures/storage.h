/// The Planish textures behind a texture object.
///
/// A program may define levels in any order and size, so each image has a place of its own in some storage. The first
/// that needs one guesses at the whole chain, and the others join it if they fit. Only when the guess was wrong are
/// levels copied, to gather them for a shader.
#pragma once

#include <vector>

#include "textures/texture.h"

namespace planish::gl {

class TextureStorage {
public:
    TextureStorage(const TextureDesc& described, GLint level, const Extent& size);
    TextureStorage(const TextureStorage&) = delete;
    ~TextureStorage();

    TextureDesc desc;
    Texture handle;
    const GLint first_level;            ///< The level of its first mip.
    const Extent first_size;            ///< That level's, as in TextureImage.
    std::vector<TextureObject*> users;  ///< If it is immutable: the texture and its views.
    bool has_siblings = false;          ///< An EGLImage has been made of it.
};

/// After a change to anything that sampling depends on.
inline void touch(Context& gl, TextureObject& texture) {
    texture.sampled.valid = texture.enabled.valid = false;
    gl.dirty |= dirty::textures | dirty::images;
}

/// Gives an image a new format and size. Its texels are then undefined.
void define_image(Context& gl, TextureObject& texture, GLint level, uint32_t face, const TextureImage& image);

/// An image that has texels, with storage for them.
const TextureImage& placed_image(Context& gl, TextureObject& texture, GLint level, uint32_t face = 0);

/// All the layers and faces of some complete levels, which this brings into one storage.
TextureView gathered_view(Context& gl, TextureObject& texture, LevelRange levels);

/// Gives an image's storage and all the levels that follow from it to a texture, for good.
void make_immutable(Context& gl, TextureObject& texture, const TextureImage& first, GLint levels);

/// For a texture that a framebuffer is given. From now on its images take InternalFormat::drawable, if there is one.
void allow_drawing(Context& gl, TextureObject& texture);

/// Moves a texture, and all that share its storage, to one that allows its target, its format and its use as an image.
void suit_storage(Context& gl, TextureObject& texture);

/// Whether the device could hold such an image, with all the faces and levels that go with it.
bool fits_in_memory(const Context& gl, TextureTarget target, const TextureImage& image);

}  // namespace planish::gl
