/// Turns triangles on the screen into fragments, shades them in quads, and writes them.
#pragma once

#include "metal_simulator/gpu/draw.h"

namespace planish::simulator {

/// How much each vertex of the unclipped primitive counts.
using Weights = std::array<double, 3>;

struct ScreenVertex {
    double x, y, z, inverse_w;
    Weights weights;
};

using Corners = std::array<const air::Vertex*, 3>;

class Rasteriser {
public:
    explicit Rasteriser(const Draw& draw);

    /// Starts a primitive. A line or point repeats its last vertex, and the first gives the flat values.
    void begin(const Corners& corners, uint32_t id, bool is_front);
    const Viewport& viewport_of(const air::Vertex& vertex) const;
    /// Fills a part of the primitive by the top-left rule, in either winding.
    void fill(std::array<ScreenVertex, 3> triangle, double depth_bias);

    uint64_t samples_passed() const { return samples_passed_; }

private:
    struct Plane;
    struct Setup;

    /// One of the pipeline's colours, and the last sample that it changed, which the next is often just like.
    struct Output {
        const Target* target;
        const Blend* blend;
        size_t value, second;  ///< In Fragment::outputs.
        std::array<Texel, 3> last_inputs{};
        std::optional<Texel> last_result;
    };

    using Coverage = std::array<uint32_t, 4>;

    void shade(const Setup& setup, int32_t x, int32_t y, Coverage coverage, uint32_t sample);
    void interpolate(const Setup& setup, int32_t x, int32_t y, uint32_t covered, uint32_t sample,
                     air::Fragment& fragment) const;
    uint32_t test(const Setup& setup, int32_t x, int32_t y, uint32_t covered, const air::Fragment* shaded);
    void write(Output& output, int32_t x, int32_t y, uint32_t covered, const air::Fragment& shaded);

    const Draw& draw_;
    const air::Function* function_;
    std::span<const std::array<int32_t, 2>> sample_positions_;
    std::vector<Output> outputs_;
    std::optional<size_t> coverage_alpha_;
    bool writes_depth_ = false, writes_stencil_ = false, writes_mask_ = false, reads_point_coord_ = false;
    bool depends_on_inputs_alone_ = false;

    // Of the primitive.
    Corners corners_{};
    std::vector<size_t> varying_;  ///< The inputs that differ between its vertices.
    bool is_front_ = true, has_result_ = false;
    uint32_t layer_ = 0;
    std::array<int32_t, 2> low_{}, high_{};
    std::array<double, 2> depth_range_{}, centre_{};

    air::Quad quad_;
    uint64_t samples_passed_ = 0;
};

}  // namespace planish::simulator
