/// Texture units and image units, and what they give a shader.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "textures/texture.h"

namespace planish::gl {

inline constexpr uint32_t max_texture_units = 96;
/// The first so many have fixed-function state.
inline constexpr uint32_t max_fixed_texture_units = 8;
inline constexpr uint32_t max_image_units = 16;

struct TextureUnit {
    std::array<Ref<TextureObject>, texture_target_count> bound;  ///< By TextureTarget. None is null.
    Ref<SamplerObject> sampler;
    float lod_bias = 0;    ///< set_unit_lod_bias changes it.
    uint16_t enabled = 0;  ///< For fixed function: a bit for each TextureTarget.

    TextureObject& texture(TextureTarget target) const { return *bound[static_cast<size_t>(target)]; }
};

struct ImageUnit {
    Ref<TextureObject> texture;
    GLint level = 0;
    bool layered = false;
    GLint layer = 0;
    GLenum access = GL_READ_ONLY;
    GLenum format = GL_R8;
};

struct TextureUnits {
    explicit TextureUnits(Context& gl);

    GLuint active = 0;
    std::array<TextureUnit, max_texture_units> units;
    std::array<ImageUnit, max_image_units> images;
    std::array<Ref<TextureObject>, texture_target_count> defaults, proxies;
    bool seamless_cube_maps = false;
};

/// What a unit gives a sampler. An incomplete texture gives one that reads (0, 0, 0, 1). The answer holds until
/// dirty::textures is set, which a change of a buffer's storage must do too.
///
/// This and bound_image may gather a texture's levels into new storage, which sets dirty::textures, dirty::images and
/// dirty::framebuffer. So clear the bits before calling them, and start again if one is set afterwards.
///
/// GL_CLAMP is GL_CLAMP_TO_EDGE, unless the shader itself clamps the coordinates of EnabledTexture::clamped_axes.
const SampledTexture& sampled_texture(Context& gl, GLuint unit, TextureTarget target, SamplerKind kind,
                                      bool shader_clamps = false);

/// Both are empty if the unit has nothing valid, so that loads give zero and stores do nothing.
struct BoundImage {
    TextureView view;
    BufferView buffer;
};

BoundImage bound_image(Context& gl, GLuint unit);

/// What fixed function applies at a unit. Null if no target is enabled, or if the texture of the foremost one is
/// incomplete. Whatever changes it sets dirty::textures or the unit's bit.
const EnabledTexture* enabled_texture(const Context& gl, GLuint unit);

/// For glTexEnv.
void set_unit_lod_bias(Context& gl, GLuint unit, float bias);

}  // namespace planish::gl
