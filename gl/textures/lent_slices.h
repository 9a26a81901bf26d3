/// One slice of a 3D texture as a 2D image. No GPU is sure to have such a view, so the shader gets a copy.
///
/// OpenGL shows a shader's stores to nothing else before glMemoryBarrier, which is when the copies go back.
#pragma once

#include <memory>

#include "textures/storage.h"

namespace planish::gl {

/// The 2D texture that stands for the slice until the next return_lent_slices.
Texture lend_slice(Context& gl, const std::shared_ptr<TextureStorage>& volume, uint32_t mip, uint32_t slice,
                   bool is_written);

/// For glMemoryBarrier, and before anything but a shader reads or writes a 3D texture. It sets dirty::images.
void return_lent_slices(Context& gl);

}  // namespace planish::gl
