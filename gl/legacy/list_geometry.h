/// Turns the vertex calls of a display list into draws from a buffer on the GPU.
#pragma once

#include <span>
#include <vector>

#include "legacy/display_lists.h"

namespace planish::gl {

/// Adds steps that do what the calls would. Those that depend on when the list is called, such as vertices with no
/// glBegin, are kept as calls.
void append_geometry_steps(Context& gl, std::span<const VertexCall> calls, std::vector<ListStep>& steps);

}  // namespace planish::gl
