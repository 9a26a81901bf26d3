#pragma once

#include "spirv/index.h"

namespace planish::spirv {

/// Metal wants a point size from a vertex shader that draws points, and refuses one from any other. This makes the
/// shader's own size private. With `spec_id`, the shader gives that size, or else one pixel, where a new boolean
/// specialization constant of that id is true. Without it the shader gives none.
///
/// The size must be no member of a block. Gives nothing if there is nothing to change.
std::optional<Module> make_point_size_optional(const Module& source, const Index& index,
                                               std::optional<uint32_t> spec_id);

}  // namespace planish::spirv
