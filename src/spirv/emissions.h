/// What a geometry shader emits, where its code alone tells.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace planish::spirv {

struct Module;

struct Emissions {
    std::array<uint32_t, 4> primitives{};  ///< Of each invocation, by stream.
    /// Each strip is one primitive of stream 0, whose corners are all made alike, each from the same corner of the
    /// input. A vertex shader can do that with one vertex.
    bool is_per_vertex = false;

    // The rest holds only with `is_per_vertex`.
    bool picks_by_first_vertex = false;  ///< As an exception, the layer or viewport comes from the first corner.
    bool only_copies = false;            ///< It computes no output but those two.
    bool reads_primitive_id = false;
};

struct EmissionLimits {
    uint32_t input_corners = 1, output_corners = 1, max_vertices = 0;
};

/// Runs the shader on symbols instead of numbers. Nothing if what it emits depends on what it reads, or if it is too
/// long or too unusual to follow.
std::optional<Emissions> trace_emissions(const Module& geometry, const EmissionLimits& limits);

}  // namespace planish::spirv
