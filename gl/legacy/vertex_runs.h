/// The primitives of glBegin and glEnd, and how many of them become few draws.
#pragma once

#include <span>
#include <vector>

#include "draw/draw.h"
#include "draw/primitives.h"

namespace planish::gl {

/// What lies between one glBegin and its glEnd.
struct VertexRun {
    GLenum mode = GL_POINTS;
    uint32_t first = 0;
    uint32_t count = 0;
};

/// Adds the indices of a list of the run's points, lines or triangles, and gives that list's mode. Each primitive keeps
/// its winding, and has its provoking vertex last. The run must have no adjacency.
GLenum append_indices(const VertexRun& run, std::vector<uint32_t>& indices);

/// The same primitives as some runs, in the fewest and quickest draws.
struct MergedRuns {
    /// The runs must lie in order in their arrays.
    void merge(std::span<const VertexRun> runs);
    /// Then tells the draws where the indices are: at an address, or at an offset in the arrays' index buffer.
    void place_indices(uintptr_t start);

    std::vector<uint32_t> indices;
    std::vector<Draw> draws;
};

/// Whether the state would show no difference between runs and their merged form. Call validate_draw first.
bool can_merge_runs(const Context& gl);

void draw_runs(Context& gl, const LentArrays& arrays, std::span<const VertexRun> runs);

}  // namespace planish::gl
