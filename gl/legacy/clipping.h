/// Clipping and the viewport, on the CPU: for the raster position, selection and feedback.
#pragma once

#include <vector>

#include "legacy/fixed/shading.h"
#include "state/render_state.h"

namespace planish::gl {

bool is_clipped(const Context& gl, const ShadedVertex& vertex);

/// Leaves the part of a point, a line or a convex polygon that is inside the view volume and the clip planes.
void clip_primitive(const Context& gl, std::vector<ShadedVertex>& vertices);

/// `depth` is clamped to the range from 0 to 1.
float window_depth(const ViewportState& viewport, float depth);

/// Its w is that of clip space.
Vec4 window_position(const RenderState& state, const Vec4& clip);

}  // namespace planish::gl
