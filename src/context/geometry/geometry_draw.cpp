/// What a draw needs done, and which vertices make its primitives.
#include "context/geometry/geometry_draw.h"

#include <cstring>

namespace planish::context {
namespace {

/// Replaying emits each vertex of an invocation once for each corner that may be drawn. Up to this many, that costs
/// less than storing the vertices and ending the pass.
constexpr uint32_t most_replayed_emits = 36;

constexpr uint32_t most_groups = 65535;

constexpr PrimitiveRule list_rule(uint32_t corners) {
    const uint32_t backs = 0x012345 >> 4 * (6 - corners);
    return {corners, corners, corners, backs, backs};
}

/// By PrimitiveKind.
constexpr std::string_view kind_names[] = {"points", "lines", "triangles", "lines with adjacency",
                                           "triangles with adjacency"};

}  // namespace

bool GeometryDraw::find_stages() {
    stages_.vertex = self_.check.find_shader(Stage::vertex);
    if (!stages_.vertex || !self_.check.complete(*stages_.vertex)) return false;
    if (bound_.of(Stage::geometry).shader) {
        stages_.geometry = self_.check.find_shader(Stage::geometry);
        if (!stages_.geometry) return false;
    }
    writes_ = stages_.vertex->writes || stages_.last().writes;
    return true;
}

/// The rasteriser takes the layer and the viewport from the corner that provokes.
bool GeometryDraw::can_pass_through() const {
    const std::optional<spirv::Emissions>& emissions = stages_.geometry->emissions;
    if (!emissions || !emissions->is_per_vertex || writes_) return false;
    const ShaderRecord* pixel = self_.check.peek(bound_.of(Stage::pixel).shader);
    return !emissions->picks_by_first_vertex || !self_.last_vertex_provokes(pixel, output_topology(true));
}

GeometryDraw::Raster GeometryDraw::choose_raster(bool is_indirect) const {
    const Reflection& last = stages_.last().reflection();
    if (bound_.fixed.raster.rasterizer_discard || last.stream_output.rasterized_stream == no_stream)
        return Raster::none;
    if (!stages_.geometry) return Raster::ordinary;
    const uint32_t corners = stages_.most_drawn() * vertices_of(last.geometry.output);
    if (corners == 0 || !stages_.geometry->gives_position) return Raster::none;
    // Each vertex does the work of one corner of every primitive, which is wasted on all but its own.
    if (can_pass_through() && (is_indirect || stages_.most_drawn() == 1 || stages_.geometry->emissions->only_copies))
        return Raster::pass_through;
    // Only the CPU can split a draw to fit the scratch memory, and replaying needs none.
    const bool is_small = corners * last.geometry.max_vertices <= most_replayed_emits;
    return is_indirect || (is_small && !writes_) ? Raster::replay : Raster::expand;
}

bool GeometryDraw::run(DrawRequest request) {
    if (!find_stages()) return true;
    const bool is_counted = stage_.queries.any_active() || captures();
    if (choose_raster(false) == Raster::ordinary && !is_counted) return false;
    if (!assemble(request) || !measure(request)) return true;

    const Raster raster = choose_raster(request.arguments.has_value());
    if (!request.arguments && constants_.plan.items == 0) return raster != Raster::ordinary;
    if (raster == Raster::pass_through && !pass_through(request)) return true;
    if (raster == Raster::replay && !replay(Form::replay)) return true;
    const bool capture_writes = writes_ && (raster == Raster::none || raster == Raster::replay);
    if ((is_counted || capture_writes) && !capture(capture_writes)) return true;
    if (raster == Raster::expand) expand();
    return raster != Raster::ordinary;
}

bool GeometryDraw::prepare(const DrawSetup& setup) {
    if (!find_stages()) return true;
    const auto is_ready = [&](const BoundStages& stages, const LinkedShaders::Variant& kernel) {
        const LinkedShaders::Linked* linked = stage_.shaders.find(stages, kernel);
        ShaderRecord* shader = linked ? self_.check.peek(linked->shader) : nullptr;
        return !shader || self_.state.device.pipelines.find_compute(shader->shader)->ready();
    };
    const Raster raster = choose_raster(false);
    bool ready = true;
    if (stages_.last().reflection().stream_output) {
        const bool counts_vary = stages_.geometry && !stages_.geometry->emissions;
        ready = is_ready(stages_, {Form::capture, writes_ && raster != Raster::none, counts_vary});
        if (counts_vary) {
            ready &= is_ready(stages_, {Form::count, writes_});
            for (const Form form : {Form::scan, Form::reserve}) ready &= is_ready({}, {form});
        }
    }
    if (raster == Raster::none) return ready;

    DrawSetup drawn = setup;
    drawn.geometry = {};
    if (raster != Raster::ordinary) {
        if (!choose_pixel_shader()) return true;
        if (raster == Raster::expand) ready &= is_ready(stages_, raster_variant(Form::expand));
        const Form form = raster == Raster::expand   ? Form::present
                          : raster == Raster::replay ? Form::replay
                                                     : Form::pass_through;
        const LinkedShaders::Linked* linked = stage_.shaders.find(stages_, raster_variant(form));
        if (!linked) return true;
        drawn.vertex = linked->shader;
        drawn.pixel = pixel_;
        drawn.topology = output_topology(raster == Raster::expand);
        self_.set_provoking_vertex(ProvokingVertex::first);
    }
    return self_.prepare_ordinary(drawn) && ready;
}

bool GeometryDraw::last_vertex_is_last() const {
    const ProvokingVertex chosen = bound_.assembly.provoking;
    if (chosen != ProvokingVertex::by_conventions) return chosen == ProvokingVertex::last;
    return self_.state.device.conventions == Conventions::opengl;
}

bool GeometryDraw::check_topology(const PrimitiveRule& rule) const {
    const PrimitiveKind wanted = stages_.geometry->reflection().geometry.input;
    const bool has_adjacency = bound_.topology >= Topology::lines_adjacency;
    const bool fits = wanted >= PrimitiveKind::lines_adjacency ? has_adjacency && rule.corners == vertices_of(wanted)
                                                               : std::min(rule.corners, 3U) == vertices_of(wanted);
    return fits ||
           self_.check.fail(ErrorCode::stage_mismatch,
                            "geometry shader '{}' takes {}, which the topology does not give; call set_topology",
                            stages_.geometry->label(), kind_names[static_cast<size_t>(wanted)]);
}

/// Makes the request direct if the CPU has its arguments.
bool GeometryDraw::read_arguments(DrawRequest& request) {
    const BufferView view = *request.arguments;
    const BufferRecord* buffer = self_.check.find(view.buffer);
    if (!buffer || !self_.check.range(*buffer, view.offset, view.size)) return false;
    if (view.offset % 4)
        return self_.check.fail(ErrorCode::misaligned, "the offset of indirect arguments must be a multiple of 4");
    if (buffer->on_cpu().empty()) return true;
    std::memcpy(&request.draw, buffer->on_cpu().data() + view.offset, view.size);
    if (!request.indexed) request.draw.first_instance = std::exchange(request.draw.base_vertex, 0);
    request.arguments.reset();
    return true;
}

bool GeometryDraw::describe_indices() {
    const auto [handle, type, offset] = indices_;
    if (!handle)
        return self_.check.fail(ErrorCode::missing_index_buffer, "no index buffer is set; call set_index_buffer");
    const BufferRecord* buffer = self_.check.find(handle);
    if (!buffer) return false;
    const AlignedView aligned = align_view(handle, *buffer, offset);
    glue_.buffers[geometry::index_register] = aligned.view;
    constants_.is_indexed = true;
    constants_.index_size = type == IndexType::uint8 ? 1 : type == IndexType::uint16 ? 2 : 4;
    constants_.index_offset = aligned.skipped;
    constants_.indices = (buffer->desc.size - std::min(offset, buffer->desc.size)) / constants_.index_size;
    return true;
}

/// The glue finds the vertices of any primitive by itself, unless indices may restart. Then it is given a list.
bool GeometryDraw::assemble(DrawRequest& request) {
    const bool sees_adjacency =
        stages_.geometry && stages_.geometry->reflection().geometry.input >= PrimitiveKind::lines_adjacency;
    PrimitiveRule rule = assembly_rule(bound_.topology, last_vertex_is_last(), sees_adjacency);
    if (stages_.geometry && !check_topology(rule)) return false;
    if (request.arguments && !read_arguments(request)) return false;
    const uint32_t corners = sees_adjacency ? rule.corners : std::min(rule.corners, 3U);

    if (request.indexed && self_.index_lists.restarts()) {
        const std::optional<IndexLists::Listed> listed = self_.index_lists.convert(request, rule, true);
        if (!listed) return false;
        request = listed->request;
        indices_ = {listed->indices, IndexType::uint32};
        rule = list_rule(corners);
    }
    if (request.indexed && !describe_indices()) return false;

    constants_.least = rule.least;
    constants_.spacing = rule.step;
    constants_.even = rule.even;
    constants_.odd = rule.odd;
    constants_.closing = rule.closing;
    constants_.splits_quads = rule.corners != corners;
    is_list_ = rule.least == rule.step && rule.step == rule.corners;
    constants_.has_geometry_shader = stages_.geometry != nullptr;
    constants_.items_each = constants_.written_corners = corners;
    constants_.most_threads = most_groups * geometry::group_threads;
    constants_.made_each = {1};
    if (!stages_.geometry) return true;

    const GeometryLayout& layout = stages_.geometry->reflection().geometry;
    constants_.items_each = layout.invocations;
    constants_.written_corners = vertices_of(layout.output);
    constants_.replayed_each = layout.invocations * stages_.most_drawn() * constants_.written_corners;
    constants_.made_each = stages_.geometry->emissions.value_or(spirv::Emissions()).primitives;
    constants_.counts_vary = !stages_.geometry->emissions;
    if (constants_.counts_vary) constants_.most_threads = geometry::scan_threads * geometry::scan_threads;
    return true;
}

/// Fills in the first half of the plan. geometry::measure_hlsl does the same.
bool GeometryDraw::measure(const DrawRequest& request) {
    Buffer& plan_buffer = stage_.scratch.plan;
    if (!grow_buffer(self_, plan_buffer, sizeof(geometry::PlanBuffer))) return false;
    if (const std::optional<BufferView>& view = request.arguments) {
        const AlignedView aligned = align_view(view->buffer, *self_.check.peek(view->buffer), view->offset, view->size);
        glue_.buffers[geometry::plan_register] = plan_buffer;
        glue_.buffers[geometry::argument_register] = aligned.view;
        constants_.arguments_offset = aligned.skipped;
        is_measured_on_gpu_ = true;
        return stage_.dispatch({}, {Form::measure}, glue_, 1);
    }
    const backend::DrawIndexed& draw = request.draw;
    const PrimitiveRule steps{constants_.least, constants_.spacing, 1, 0, 0, constants_.closing};
    const uint64_t primitives = steps.indices_for(draw.indices) << constants_.splits_quads;
    const uint64_t in_instance = primitives * std::max(constants_.items_each, constants_.replayed_each);
    if (in_instance > geometry::max_items ||
        primitives * constants_.items_each * draw.instances > geometry::max_items) {
        return self_.check.fail(ErrorCode::out_of_bounds,
                                "a draw with a geometry shader, stream output or a query of primitives has at most {} "
                                "vertices; split it",
                                geometry::max_items);
    }
    if (request.indexed && draw.indices && uint64_t{draw.first_index} + draw.indices > constants_.indices) {
        self_.check.tolerate(Habit::index_overrun, ErrorCode::out_of_bounds,
                             "it reads past the {} indices of the index buffer, so the rest are zero",
                             constants_.indices);
    }
    geometry::Plan& plan = constants_.plan;
    plan.primitives = static_cast<uint32_t>(primitives);
    plan.instances = draw.instances;
    plan.first_index = request.indexed ? draw.first_index : 0;
    plan.base_vertex = request.indexed ? draw.base_vertex : draw.first_index;
    plan.first_instance = draw.first_instance;
    plan.vertices = draw.indices;
    plan.items = plan.primitives * plan.instances * constants_.items_each;
    plan.share = std::max(groups_for(plan.items, constants_.most_threads), 1U);
    return true;
}

uint32_t GeometryDraw::threads() const {
    if (is_measured_on_gpu_) return constants_.most_threads;
    return groups_for(constants_.plan.items, constants_.plan.share);
}

bool GeometryDraw::dispatch_items(const LinkedShaders::Variant& kernel) {
    const bool scans = kernel.form == Form::scan;
    const uint32_t groups = groups_for(threads(), scans ? geometry::scan_threads : geometry::group_threads);
    BufferView arguments;
    if (is_measured_on_gpu_) {
        arguments.buffer = stage_.scratch.plan;
        arguments.offset =
            scans ? offsetof(geometry::PlanBuffer, scan_dispatch) : offsetof(geometry::PlanBuffer, dispatch);
    }
    return stage_.dispatch(scans ? BoundStages() : stages_, kernel, glue_, groups, arguments);
}

}  // namespace planish::context
