/// Vertex arrays, read on the CPU: for glArrayElement, display lists, selection and feedback.
#pragma once

#include <span>
#include <vector>

#include "draw/draw.h"
#include "legacy/vertex_call.h"

namespace planish::gl {

/// GL_OUT_OF_MEMORY for more vertices than one call may make on the CPU. A wild count must fail here, since the system
/// would promise the memory and then kill the program for using it.
void require_room_for_vertices(double count);

/// The elements of a draw, with a list for each stretch between restarts.
std::vector<std::vector<uint32_t>> element_runs(Context& gl, const VertexArray& arrays, const Draw& draw);

/// The glBegin, glArrayElement and glEnd that the specification defines a draw by, for its first instance.
void append_vertex_calls(Context& gl, const VertexArray& arrays, const Draw& draw, std::vector<VertexCall>& calls);

/// For a display list: the draws, with the vertices that the bound arrays have now.
Command record_draws(Context& gl, std::span<const Draw> draws);

}  // namespace planish::gl
