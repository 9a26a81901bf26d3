/// The two ways of drawing what a geometry shader emits.
#include "context/geometry/geometry_draw.h"
#include "context/own_draws.h"
#include "spirv/passes/primitive_id.h"

namespace planish::context {
namespace {

/// Their indices take no more. A draw that needs more is split.
constexpr uint32_t most_expanded_bytes = 64 << 20;

constexpr uint32_t texel_bytes = 16;

spirv::Module add_primitive_id_input(ShaderCode& code) {
    std::vector<Varying>& inputs = code.reflection.inputs;
    bool is_signed = false;
    const uint32_t location = add_varying(inputs, geometry::primitive_id_varying());
    spirv::Module module = spirv::read_primitive_id_at(*code.parsed, location, is_signed);
    if (is_signed) inputs.back().scalar = ScalarType::int32;
    return module;
}

}  // namespace

Topology GeometryDraw::output_topology(bool as_strips) const {
    switch (stages_.geometry->reflection().geometry.output) {
    case PrimitiveKind::points: return Topology::points;
    case PrimitiveKind::lines: return as_strips ? Topology::line_strip : Topology::lines;
    default: return as_strips ? Topology::triangle_strip : Topology::triangles;
    }
}

/// It also decides the order of the corners, so that the first provokes.
bool GeometryDraw::choose_pixel_shader() {
    pixel_ = bound_.of(Stage::pixel).shader;
    const ShaderRecord* given = self_.check.peek(pixel_);
    const spirv::Module* module = given ? given->shader.given->code->parsed.get() : nullptr;
    gives_primitive_id_ = module && spirv::reads_primitive_id(*module);
    if (gives_primitive_id_) {
        pixel_ = self_.own_shaders.derive(Stage::pixel, "primitive id", add_primitive_id_input);
        if (!pixel_) return false;
    }
    const Topology strips = output_topology(true);
    constants_.separates_strips = self_.last_vertex_provokes(self_.check.peek(pixel_), strips);
    const PrimitiveRule rule = primitive_rule(strips, constants_.separates_strips);
    constants_.strip_even = rule.even;
    constants_.strip_odd = rule.odd;
    return true;
}

LinkedShaders::Variant GeometryDraw::raster_variant(Form form) const {
    return {form, form == Form::replay && writes_, gives_primitive_id_};
}

bool GeometryDraw::bind_for_raster(Form form, Topology topology) {
    const LinkedShaders::Linked* linked = stage_.shaders.find(stages_, raster_variant(form));
    if (!linked || !stage_.shaders.bind(*linked, stages_, glue_)) return false;
    bound_.of(Stage::pixel).shader = pixel_;
    bound_.topology = topology;
    bound_.assembly = {.provoking = ProvokingVertex::first};
    self_.note_rare_state();
    // The draw that follows has this one's number.
    --self_.state.totals.draws;
    return true;
}

bool GeometryDraw::replay() {
    if (!choose_pixel_shader()) return false;
    const SavedState saved(self_);
    if (!bind_for_raster(Form::replay, output_topology(false))) return false;
    if (constants_.is_measured_on_gpu) {
        self_.draw_indirect(stage_.scratch.plan, offsetof(geometry::PlanBuffer, replay_draw));
    } else {
        self_.draw_instanced(constants_.plan.primitives * constants_.replayed_each, constants_.plan.instances);
    }
    return true;
}

bool GeometryDraw::expand() {
    const LinkedShaders::Linked* kernel =
        choose_pixel_shader() ? stage_.shaders.find(stages_, raster_variant(Form::expand)) : nullptr;
    if (!kernel) return false;
    const GeometryLayout& layout = stages_.geometry->reflection().geometry;
    const uint32_t corners = vertices_of(layout.output);
    // Each strip begins with the index that ends the one before.
    constants_.slots = corners == 1                  ? layout.max_vertices
                       : constants_.separates_strips ? geometry::max_primitives(layout) * (corners + 1)
                                                     : layout.max_vertices + layout.max_vertices / corners;
    const uint32_t vertex_bytes = 4 * kernel->vertex_words, item_bytes = layout.max_vertices * vertex_bytes;
    const uint64_t reach = uint64_t{texel_bytes} * self_.state.device.backend->info().max_typed_buffer_elements;
    const auto budget = static_cast<uint32_t>(std::min<uint64_t>(most_expanded_bytes, reach));
    const uint32_t items = constants_.plan.items;
    const uint32_t part =
        std::clamp((budget - vertex_bytes) / item_bytes, 1U, std::min(items, constants_.most_threads));

    auto& scratch = stage_.scratch;
    if (!grow_buffer(self_, scratch.expanded, vertex_bytes + part * item_bytes) ||
        !grow_buffer(self_, scratch.expanded_indices, 4 * part * constants_.slots))
        return false;
    glue_.buffers[geometry::expanded_register] = {scratch.expanded, 0, vertex_bytes + part * item_bytes,
                                                  Format::rgba32_uint};
    glue_.buffers[geometry::expanded_index_register] = scratch.expanded_indices;
    constants_.plan.share = 1;
    for (constants_.first_item = 0; constants_.first_item < items; constants_.first_item += part) {
        constants_.plan.items = std::min(part, items - constants_.first_item);
        if (!dispatch_items(raster_variant(Form::expand))) return false;
        const SavedState saved(self_);
        if (!bind_for_raster(Form::present, output_topology(true))) return false;
        self_.set_index_buffer(scratch.expanded_indices, IndexType::uint32);
        self_.draw_indexed(constants_.plan.items * constants_.slots);
    }
    return true;
}

}  // namespace planish::context
