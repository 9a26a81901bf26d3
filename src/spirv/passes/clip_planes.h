/// OpenGL's drivers clip gl_Position against the user's planes when a vertex shader gives them nothing else to clip.
#pragma once

#include "spirv/index.h"

namespace planish::spirv {

inline constexpr uint32_t clip_plane_count = 8;

/// Whether it declares clip or cull distances of its own.
bool has_distances(const Module& module);

/// Makes a vertex shader that has none write its position's distance from each plane. The planes are the only member of
/// a new uniform block.
Module clip_by_planes(const Module& module, Place block);

}  // namespace planish::spirv
