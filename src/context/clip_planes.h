/// Planes that clip the position of a vertex shader which writes no distances. Eight distances would cost every old
/// shader time and varyings, so only a draw with a plane that is not zero gets a form of the shader that has them.
#pragma once

#include "context/immediate_context.h"

namespace planish::context {

/// Where the shader's planes are, which the caller is about to change.
std::byte* open_clip_planes(ImmediateContext& self, ShaderRecord& shader);

/// Of the bound vertex shader.
bool has_clip_planes(ImmediateContext& self);

/// Replaces that shader with the form which clips, and gives it the planes.
bool bind_clipping_shader(ImmediateContext& self);

}  // namespace planish::context
