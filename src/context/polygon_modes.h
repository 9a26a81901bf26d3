/// What a RasterState asks of each face. A back end draws all faces of a draw in one way.
#pragma once

#include "backend/setup.h"

namespace planish::context {

/// How the faces that are not culled are drawn or, if none is culled, the front ones.
inline Fill visible_fill(const RasterState& raster) {
    if (raster.wireframe) return Fill::lines;
    return raster.cull == Cull::front ? raster.back_fill : raster.front_fill;
}

inline bool is_visibly_biased(const RasterState& raster) {
    return raster.cull == Cull::front ? raster.back_biased : raster.front_biased;
}

/// Whether each side needs a draw of its own.
inline bool sides_differ(const RasterState& raster) {
    const bool fills_differ = !raster.wireframe && raster.front_fill != raster.back_fill;
    return raster.cull == Cull::none && (fills_differ || raster.front_biased != raster.back_biased);
}

/// Whether a draw of polygons may be more than one plain draw.
inline bool has_polygon_modes(const RasterState& raster) {
    return raster.cull == Cull::both || raster.front_fill != Fill::solid || raster.back_fill != Fill::solid ||
           raster.front_biased != raster.back_biased;
}

inline backend::Setup setup_of(const backend::TargetFormats& targets, Topology topology, const RasterState& raster,
                               Conventions conventions) {
    const Fill fill = visible_fill(raster);
    return {.targets = targets,
            .topology = topology,
            .wireframe = fill == Fill::lines,
            .depth_clamp = raster.depth_clamp,
            .corner_points = fill == Fill::points && topology <= Topology::triangle_strip,
            .flip_y = raster.flip_y,
            .depth_from_zero = raster.depth_from_zero && conventions == Conventions::opengl};
}

/// Whether setup_of makes the same of both.
inline bool share_pipelines(const RasterState& a, const RasterState& b) {
    return visible_fill(a) == visible_fill(b) && a.depth_clamp == b.depth_clamp && a.flip_y == b.flip_y &&
           a.depth_from_zero == b.depth_from_zero;
}

}  // namespace planish::context
