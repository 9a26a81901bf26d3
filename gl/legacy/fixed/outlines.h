/// The lines that no GPU draws by itself: the edges of quads and polygons, those that edge flags pick, stippled
/// ones, and flat ones.
#pragma once

#include "draw/draw.h"

namespace planish::gl {

/// Whether draw_outlines must take the place of a draw that has been prepared. Whatever changes the answer sets a dirty
/// bit.
bool needs_outlines(const Context& gl, const VertexArray& arrays, const Draw& call);

void draw_outlines(Context& gl, const VertexArray& arrays, const Draw& call);

}  // namespace planish::gl
