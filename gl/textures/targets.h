/// Finds the texture that a call means: the one bound at a target or, for its direct-state twin, the one of a name.
#pragma once

#include <cstdint>

#include "textures/units.h"

namespace planish::gl {

/// The targets that a call takes: a bit for each TextureTarget, and two more.
using TargetSet = uint16_t;

template <typename... Each>
constexpr TargetSet set_of(Each... targets) {
    return ((1U << static_cast<unsigned>(targets)) | ...);
}

namespace targets {
using enum TextureTarget;
inline constexpr TargetSet all = (1U << texture_target_count) - 1;
inline constexpr TargetSet faces = 1U << texture_target_count;
inline constexpr TargetSet proxies = faces << 1;  ///< Those of the others in the set.
inline constexpr TargetSet multisampled = set_of(multisample, multisample_array);

/// Those of glTexImage1D, 2D or 3D.
constexpr TargetSet of_images(int dimensions) {
    return dimensions == 1   ? set_of(texture_1d)
           : dimensions == 2 ? set_of(texture_2d, rectangle, array_1d) | faces
                             : set_of(texture_3d, array_2d, cube_array);
}
/// Those that have images of one sample.
inline constexpr TargetSet with_images = of_images(1) | of_images(2) | of_images(3);
}  // namespace targets

/// Whether a call's first argument is a target or a name.
enum class By : uint8_t { target, name };

/// A name stands for all the faces of a cube, where a target stands for one.
constexpr TargetSet with_cube_if(By by, TargetSet set) {
    return by == By::name ? set | set_of(TextureTarget::cube) : set;
}

struct MeantTexture {
    TextureObject& texture;
    std::optional<uint32_t> face;
    bool is_proxy = false;
};

/// Raises GL_INVALID_ENUM for a wrong target, and GL_INVALID_OPERATION for a wrong name or a texture of a wrong target.
MeantTexture meant_texture(Context& gl, By by, GLuint which, TargetSet allowed);

/// Raises `error` unless the name is that of a texture.
TextureObject& named_texture(Context& gl, GLuint name, GLenum error = GL_INVALID_OPERATION);

/// GL_INVALID_VALUE unless a texture of that target can have the level.
void check_level(const Context& gl, TextureTarget target, GLint level);

bool is_proxy_target(GLenum name);

/// The size of a level, so many after one of this size.
Extent level_extent(TextureTarget target, Extent size, GLint levels_later);
/// How many levels there are from one of this size down to one texel.
GLint chain_length(TextureTarget target, const Extent& size);

}  // namespace planish::gl
