/// How the vertices of any topology become a list of points, lines or triangles with 32-bit indices, on the CPU and in
/// a kernel. Both follow one table.
#pragma once

#include <span>
#include <string_view>

#include "planish/state.h"

namespace planish::context {

/// The vertices of a primitive that lie no fixed way back from the latest.
enum Corner : uint32_t {
    adjacent_behind = 0xD,  ///< Seven back or, in the first primitive of a run, four.
    adjacent_ahead = 0xE,   ///< The next one or, in the last primitive of a run, the latest.
    first_of_run = 0xF,
};

/// When a run of vertices gives a primitive, and of which vertices.
struct PrimitiveRule {
    uint32_t least = 1;    ///< The first comes with this many vertices,
    uint32_t step = 1;     ///< and another with each of this many more.
    uint32_t corners = 1;  ///< Indices for each.
    /// Four bits for each index: how far back from the latest vertex it is, or one of the Corner values.
    uint32_t even = 0, odd = 0;
    uint32_t closing = 0;  ///< Likewise for the line that ends a loop. Zero for none.

    /// How many indices a run gives.
    uint64_t indices_for(uint64_t vertices) const {
        return vertices < least ? 0 : ((vertices - least) / step + 1 + (closing != 0)) * corners;
    }
};

/// Each primitive keeps its winding, and has its provoking vertex first.
PrimitiveRule primitive_rule(Topology topology, bool last_vertex_provokes);
/// The vertices in the order that a geometry shader or stream output is given them, where the provoking one stays
/// first or last. With `adjacency`, a topology that has adjacent vertices keeps them.
PrimitiveRule assembly_rule(Topology topology, bool last_vertex_provokes, bool adjacency);
/// The edges of a topology's polygons as lines, or their corners as points. A quad or polygon has no diagonal.
PrimitiveRule outline_rule(Topology topology, Fill fill);
/// Points, lines or triangles.
Topology list_topology(Topology topology);

/// The kernel's constant buffer, too.
struct IndexConversion {
    PrimitiveRule rule;
    uint32_t index_size = 0;  ///< Zero if the indices count up from zero.
    uint32_t restarts = 0, restart_index = 0;
    uint32_t offset = 0;     ///< Of index 0, in bytes.
    uint32_t available = 0;  ///< Indices past this many read as zero.
    // The draw. Where it is indirect, `count` is the most that it may be.
    uint32_t count = 0, instances = 0, first = 0, base_vertex = 0, first_instance = 0;
    // Only for the kernel.
    uint32_t is_indirect = 0, arguments_offset = 0;
    uint32_t list_offset = 0;  ///< In words. The five arguments of its draw come first.
    uint32_t capacity = 0;     ///< Indices that the list has room for. Those left over are zeroed.
};

inline constexpr uint32_t list_argument_words = 5;

/// Returns how many indices it wrote, which is at most `rule.indices_for(count)`, or twice `count` for a loop.
uint32_t convert_indices(const IndexConversion& conversion, const std::byte* source, uint32_t* list);

/// Its constants end with the number of threads. It reads indices at t0 and arguments at t1, and writes u0.
extern const std::string_view index_kernel_hlsl;
inline constexpr uint32_t index_kernel_threads = 64;
/// How many thread groups it takes.
uint32_t index_kernel_groups(const IndexConversion& conversion);

}  // namespace planish::context
