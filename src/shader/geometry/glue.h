/// The HLSL that runs a vertex and a geometry shader where there is no geometry stage, and what it reads.
#pragma once

#include <array>
#include <string_view>

#include "planish/reflection.h"
#include "planish/state.h"

namespace planish::geometry {

using PerStream = std::array<uint32_t, max_vertex_streams>;
using PerBuffer = std::array<uint32_t, max_stream_buffers>;

inline constexpr uint32_t group_threads = 64;
/// A prefix sum has two levels of this many.
inline constexpr uint32_t scan_threads = 512;
/// Products of counts then stay within a word.
inline constexpr uint32_t max_items = 1U << 31;

/// In Constants::counted: only the counter has the count.
inline constexpr uint32_t counted_on_gpu = ~0U;

/// The number of each buffer's register, which is t where it is read and u where it is written.
enum Register : uint32_t {
    index_register,
    plan_register,
    argument_register,
    count_register,
    tally_register,
    expanded_register,
    expanded_index_register,
    first_target_register = 8,
    first_counter_register = 12,
    first_vertex_register = 16,
    register_count = first_vertex_register + max_vertex_buffers,
};

/// What the CPU works out for a draw if it can, and a kernel otherwise.
struct Plan {
    uint32_t primitives = 0;  ///< Of one instance.
    uint32_t instances = 0, first_index = 0, base_vertex = 0;
    uint32_t first_instance = 0, vertices = 0;
    /// The runs of the geometry shader or, without one, the corners of all primitives. Each thread takes a `share`.
    uint32_t items = 0, share = 1;
    PerStream limits{};  ///< How many primitives fit in the stream-output buffers.
    PerBuffer starts{};  ///< The bytes at which the first go.
};

/// The buffer at plan_register.
struct PlanBuffer {
    Plan plan;
    std::array<uint32_t, 4> dispatch, scan_dispatch, replay_draw;  ///< Indirect arguments.
};

/// Where a vertex shader's input is or, for a constant attribute, its value.
struct AttributePlace {
    uint32_t offset = 0, stride = 0, elements = 0, unused = 0;
};

/// The one constant buffer of all the glue.
struct Constants {
    Plan plan;  ///< Unless LinkDesc::reads_plan.

    uint32_t least = 1, spacing = 1, even = 0, odd = 0;  ///< With `closing`, the input's PrimitiveRule.
    uint32_t closing = 0, splits_quads = 0, is_indexed = 0, index_size = 0;
    uint32_t index_offset = 0, indices = 0, arguments_offset = 0, scan_level = 0;

    uint32_t strip_even = 0, strip_odd = 0;  ///< The rule of the output.
    uint32_t items_each = 1, replayed_each = 1;
    uint32_t first_item = 0;
    uint32_t slots = 0;  ///< Expanded indices for each item.
    std::array<uint32_t, 2> unused{};

    uint32_t most_threads = 1, written_corners = 1, has_geometry_shader = 0;
    uint32_t counts_vary = 0;  ///< Only running the geometry shader tells how many primitives it makes.
    PerStream made_each{};     ///< The primitives for each item, unless they vary. Without a geometry shader, 1.
    PerBuffer strides{}, sizes{}, skipped{}, streams{}, counted{};
    std::array<AttributePlace, max_vertex_attributes> attributes{};
};

/// The buffer at count_register: a PerStream total, one for each group of a prefix sum, and one for each thread.
constexpr uint32_t count_buffer_bytes(uint32_t threads) {
    return sizeof(PerStream) * (1 + scan_threads + threads);
}

/// The buffer at tally_register: primitives generated and then written, by stream, since the device was created.
using Tallies = std::array<uint64_t, size_t{2} * max_vertex_streams>;

/// The constants, which every other text follows.
extern const std::string_view constants_hlsl;

// Whole kernels.
extern const std::string_view measure_hlsl, scan_hlsl, reserve_hlsl, streamed_hlsl;

// Parts of the shaders that link_stages makes. Each says what must be defined for it.
extern const std::string_view plan_hlsl, assembly_hlsl, emitting_hlsl;
extern const std::string_view pass_through_hlsl, replay_hlsl, expand_hlsl, present_hlsl;
extern const std::string_view count_hlsl, capture_geometry_hlsl, capture_vertices_hlsl;

}  // namespace planish::geometry
