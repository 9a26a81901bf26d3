#pragma once

#include <span>

#include "objects/vertex_array.h"

namespace planish::gl {

/// Draws GL_LINES between pairs of elements, cut into the dashes of glLineStipple. The pattern runs on from one line to
/// the next, unless the next is one of `restarts`, which is in order.
void draw_stippled_lines(Context& gl, const VertexArray& arrays, std::span<const uint32_t> pairs,
                         std::span<const size_t> restarts);

}  // namespace planish::gl
