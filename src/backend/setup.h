/// The state of a draw that a pipeline is described from, and that the cache keeps beside its shaders.
#pragma once

#include <vector>

#include "backend/backend.h"

namespace planish::backend {

/// Attributes with upper-case semantics and every offset filled in.
using VertexLayout = std::vector<VertexAttribute>;

/// What a pipeline depends on, apart from its shaders, layout and blending.
struct Setup {
    TargetFormats targets;
    Topology topology = Topology::triangles;
    bool wireframe = false;
    bool depth_clamp = false;
    bool corner_points = false, flip_y = false, depth_from_zero = false;  ///< As in Variant.

    bool operator==(const Setup&) const = default;
};

}  // namespace planish::backend
