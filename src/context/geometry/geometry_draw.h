#pragma once

#include "context/geometry/geometry_stage.h"

namespace planish::context {

constexpr uint32_t groups_for(uint32_t count, uint32_t size) {
    return count / size + (count % size != 0);
}

/// One draw with a geometry shader, stream output, rasteriser discard or a query of primitives.
///
/// The stages may be run several times over: to count, to capture and to draw. Only the last run makes their own writes
/// to u registers, so that each sees what was there before the draw.
class GeometryDraw {
public:
    GeometryDraw(ImmediateContext& self, GeometryStage& stage) : self_(self), stage_(stage) {}

    /// As GeometryStage::draw.
    bool run(DrawRequest request);
    /// With the setup bound.
    bool prepare(const DrawSetup& setup);

private:
    enum class Raster : uint8_t { none, ordinary, pass_through, replay, expand };

    // geometry_draw.cpp
    bool find_stages();
    Raster choose_raster(bool is_indirect) const;
    bool can_pass_through() const;
    bool check_topology(const PrimitiveRule& rule) const;
    bool assemble(DrawRequest& request);
    bool describe_indices();
    bool read_arguments(DrawRequest& request);
    bool measure(const DrawRequest& request);
    bool last_vertex_is_last() const;
    /// Runs a kernel with a thread for each share of the items.
    bool dispatch_items(const LinkedShaders::Variant& kernel);
    uint32_t threads() const;

    // capturing.cpp
    bool captures() const;
    bool capture(bool makes_writes);
    bool describe_targets();
    bool count_primitives();
    void reserve_on_cpu();
    bool reserve_on_gpu();

    // rasterizing.cpp
    Topology output_topology(bool as_strips) const;
    bool choose_pixel_shader();
    bool pass_through(const DrawRequest& request);
    bool replay(Form form);
    bool expand();
    /// Calls `draw` with the stages replaced by a linked vertex shader.
    template <typename Draw>
    bool draw_linked(Form form, Topology topology, const IndexBufferState& indices, const Draw& draw);
    LinkedShaders::Variant raster_variant(Form form) const;

    ImmediateContext& self_;
    GeometryStage& stage_;
    BoundState& bound_ = self_.state.bound;
    BoundStages stages_;
    bool writes_ = false;  ///< Either stage writes to a u register.
    GlueBindings glue_;
    geometry::Constants& constants_ = glue_.constants;
    IndexBufferState indices_ = bound_.index_buffer;  ///< Those that the glue reads.
    Shader pixel_;                                    ///< As it is drawn with.
    bool gives_primitive_id_ = false;
    bool last_provokes_ = false;  ///< And it shows, so the corners of each primitive are drawn in another order.
    bool is_list_ = false;        ///< The vertices of the primitives simply follow one another.
    bool is_measured_on_gpu_ = false;
};

}  // namespace planish::context
