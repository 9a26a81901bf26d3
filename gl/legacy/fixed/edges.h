/// Lines and points whose vertices the CPU makes anew, since a shader cannot tell how far along a strip it is, nor
/// which polygon an edge came from.
#pragma once

#include <span>

#include "objects/vertex_array.h"

namespace planish::gl {

/// A line between two elements of the arrays, or a point at the first.
struct Edge {
    uint32_t from = 0, to = 0;
    bool restarts_stipple = false;
    // The rest are those of the polygon, if it is part of one.
    bool faces_back = false;
    uint32_t provoking = 0;
    float depth_offset = 0;  ///< In normalised device coordinates.
};

/// `mode` is GL_LINES or GL_POINTS. Fixed function must have the vertex stage.
void draw_edges(Context& gl, const VertexArray& arrays, GLenum mode, std::span<const Edge> edges);

}  // namespace planish::gl
