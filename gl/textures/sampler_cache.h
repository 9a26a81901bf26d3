/// Planish's samplers, of which drivers allow few. All textures and sampler objects of one state share one.
#pragma once

#include <cstdint>

#include "textures/texture.h"

namespace planish::gl {

/// It grows when all the samplers are destroyed.
extern uint32_t sampler_generation;

/// For a SamplerState that has changed.
uint64_t next_sampler_stamp();

/// Destroys the samplers if there are too many, as when a program animates a bias. Not while a draw is being prepared.
void limit_samplers(Context& gl);

Sampler find_sampler(const SamplerDesc& desc);

inline bool has_border(const SamplerDesc& desc) {
    return desc.u == Address::border || desc.v == Address::border || desc.w == Address::border;
}

/// A bit for each axis on which GL_CLAMP differs from GL_CLAMP_TO_EDGE: a linear filter takes half of the border.
uint8_t clamped_axes(const SamplerState& state, TextureTarget target);

/// What samples an image of this format as OpenGL would.
SamplerDesc describe_sampler(const Context& gl, const SamplerState& state, TextureTarget target,
                             const InternalFormat& format, SamplerKind kind, float unit_lod_bias, bool shader_clamps);

}  // namespace planish::gl
