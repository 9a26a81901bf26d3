/// How a texture is sampled: the state that textures and sampler objects both have.
#pragma once

#include <array>
#include <cstdint>

#include "context.h"

namespace planish::gl {

struct SamplerState {
    GLenum min_filter = GL_NEAREST_MIPMAP_LINEAR;
    GLenum mag_filter = GL_LINEAR;
    std::array<GLenum, 3> wrap{GL_REPEAT, GL_REPEAT, GL_REPEAT};
    GLenum compare_mode = GL_NONE;
    GLenum compare_function = GL_LEQUAL;
    GLenum srgb_decode = GL_DECODE_EXT;
    float min_lod = -1000;
    float max_lod = 1000;
    float lod_bias = 0;
    float anisotropy = 1;
    std::array<uint32_t, 4> border{};  ///< The bits of floats or of integers, as they were given.
    /// Two states of the same stamp are equal. Zero is the default state.
    uint64_t stamp = 0;

    bool operator==(const SamplerState&) const = default;
    bool uses_mips() const { return min_filter != GL_NEAREST && min_filter != GL_LINEAR; }
    bool filters() const {
        return mag_filter != GL_NEAREST || (min_filter != GL_NEAREST && min_filter != GL_NEAREST_MIPMAP_NEAREST);
    }
};

struct SamplerObject : Object {
    SamplerState state;
};

}  // namespace planish::gl
