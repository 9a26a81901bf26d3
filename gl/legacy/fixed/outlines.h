/// The lines that no GPU draws by itself: the edges of quads and polygons, those that edge flags pick, stippled
/// ones, and flat ones.
#pragma once

#include <optional>

#include "draw/draw.h"
#include "state/render_state.h"

namespace planish::gl {

/// How one side of polygons is drawn. Nothing if it is culled.
inline std::optional<Fill> fill_of(const PolygonState& state, bool back) {
    if (state.culls && state.cull != (back ? Cull::front : Cull::back)) return {};
    return back ? state.back_fill : state.front_fill;
}

/// Whether draw_outlines must take the place of a draw that has been prepared. Whatever changes the answer sets a dirty
/// bit.
bool needs_outlines(const Context& gl, const VertexArray& arrays, const Draw& call);

void draw_outlines(Context& gl, const VertexArray& arrays, const Draw& call);

}  // namespace planish::gl
