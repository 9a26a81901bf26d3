/// Evaluators: Bézier curves and patches, such as GLUT's teapot and GLU's NURBS, which the CPU turns into vertices.
#pragma once

#include <array>
#include <vector>

#include "legacy/vertex_call.h"

namespace planish::gl {

struct MapAxis {
    float from = 0, to = 1;
    GLint count = 1;  ///< A map's order, or a grid's steps.
};

/// A curve is a patch whose second order is one.
struct EvaluatorMap {
    bool enabled = false;
    MapAxis u, v;
    std::vector<std::array<float, 4>> points;  ///< Those of one u lie together. None until the program gives some.
};

struct Evaluators {
    /// In the order of their enumerants, from GL_MAP1_COLOR_4 or GL_MAP2_COLOR_4.
    enum Target : uint8_t { color, index, normal, coord1, coord2, coord3, coord4, vertex3, vertex4, target_count };

    struct Grids {
        MapAxis curve, u, v;
    };

    std::array<std::array<EvaluatorMap, target_count>, 2> maps;  ///< Curves, then patches.
    Grids grids;
    bool auto_normal = false;
};

/// Carries out glEvalCoord or glEvalPoint.
void evaluate(Context& gl, const VertexCall& call);

}  // namespace planish::gl
