/// The three ways of drawing what a geometry shader emits.
#include <bit>

#include "context/geometry/geometry_draw.h"
#include "spirv/passes/primitive_id.h"

namespace planish::context {
namespace {

/// A draw that needs more is split.
constexpr uint32_t most_expanded_bytes = 64 << 20;

/// A vertex's texels have 16 bytes, and the indices, which have 4, take at most half of the memory.
constexpr uint32_t bytes_for_each_texel = 8;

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
    last_provokes_ = self_.last_vertex_provokes(self_.check.peek(pixel_), strips);
    const PrimitiveRule rule = primitive_rule(strips, last_provokes_);
    constants_.strip_even = rule.even;
    constants_.strip_odd = rule.odd;
    return true;
}

LinkedShaders::Variant GeometryDraw::raster_variant(Form form) const {
    return {.form = form,
            .drops_writes = form == Form::replay && writes_,
            .reads_plan = is_measured_on_gpu_,
            .gives_primitive_id = gives_primitive_id_,
            .separates_strips = form == Form::expand && last_provokes_};
}

template <typename Draw>
bool GeometryDraw::draw_linked(Form form, Topology topology, const IndexBufferState& indices, const Draw& draw) {
    constexpr uint32_t changed = dirty_bindings | dirty_index_buffer | dirty_pipeline;
    const LinkedShaders::Linked* linked = stage_.shaders.find(stages_, raster_variant(form));
    StateChanges& changes = stage_.changes;
    const StateChanges::Scope scope(changes);
    if (!linked || !stage_.shaders.bind(*linked, stages_, glue_)) return false;
    changes.set(bound_.of(Stage::pixel).shader, pixel_);
    changes.set(bound_.topology, topology);
    changes.set(bound_.assembly, {.provoking = ProvokingVertex::first});
    changes.set(bound_.index_buffer, indices);
    // The draw that follows has this one's number.
    --self_.state.totals.draws;
    self_.state.dirty |= changed;
    draw();
    self_.state.dirty |= changed;
    return true;
}

/// Where nothing tells one primitive from another, they share their vertices as they would with no geometry shader.
bool GeometryDraw::pass_through(const DrawRequest& request) {
    if (!choose_pixel_shader()) return false;
    const bool has_ids = gives_primitive_id_ || stages_.geometry->emissions->reads_primitive_id;
    const bool keeps_list = is_list_ && constants_.replayed_each == constants_.written_corners && !last_provokes_;
    if (!request.indexed || request.arguments || !keeps_list || has_ids) return replay(Form::pass_through);

    // To the glue, which takes each index for a place in a list, the draw has none.
    const geometry::Constants given = constants_;
    const geometry::Plan& plan = given.plan;
    constants_.is_indexed = constants_.indices = 0;
    constants_.plan.vertices = UINT32_MAX;
    const bool is_drawn = draw_linked(Form::pass_through, output_topology(false), indices_, [&] {
        self_.draw_indexed_instanced(plan.primitives * constants_.written_corners, plan.instances, plan.first_index);
    });
    constants_ = given;
    return is_drawn;
}

bool GeometryDraw::replay(Form form) {
    return choose_pixel_shader() && draw_linked(form, output_topology(false), {}, [&] {
               if (is_measured_on_gpu_)
                   return self_.draw_indirect(stage_.scratch.plan, offsetof(geometry::PlanBuffer, replay_draw));
               self_.draw_instanced(constants_.plan.primitives * constants_.replayed_each, constants_.plan.instances);
           });
}

/// The scratch memory has each part's vertices, and then its indices.
bool GeometryDraw::expand() {
    const LinkedShaders::Linked* kernel =
        choose_pixel_shader() ? stage_.shaders.find(stages_, raster_variant(Form::expand)) : nullptr;
    if (!kernel) return false;
    const GeometryLayout& layout = stages_.geometry->reflection().geometry;
    const uint32_t corners = vertices_of(layout.output), primitives = stages_.most_drawn();
    // Each strip begins with the index that ends the one before.
    const uint32_t strips = 1 + std::min((layout.max_vertices - 1) / corners, primitives);
    constants_.slots = corners == 1     ? primitives
                       : last_provokes_ ? primitives * (corners + 1)
                                        : layout.max_vertices + strips;
    const uint32_t vertex_bytes = 4 * kernel->vertex_words;
    const uint32_t item_bytes = layout.max_vertices * vertex_bytes + 4 * constants_.slots;
    const uint64_t reach =
        uint64_t{bytes_for_each_texel} * self_.state.device.backend->info().max_typed_buffer_elements;
    const auto budget = static_cast<uint32_t>(std::bit_floor(std::min<uint64_t>(most_expanded_bytes, reach)));
    const uint32_t items = constants_.plan.items;
    const uint32_t spare = vertex_bytes + 2 * UploadRing::alignment;
    const uint32_t part = std::clamp((budget - spare) / item_bytes, 1U, constants_.most_threads);

    for (constants_.first_item = 0; constants_.first_item < items; constants_.first_item += part) {
        const uint32_t count = constants_.plan.items = std::min(part, items - constants_.first_item);
        const uint32_t vertices_size =
            round_up((1 + count * layout.max_vertices) * vertex_bytes, UploadRing::alignment);
        const uint32_t indices_size = round_up(4 * count * constants_.slots, UploadRing::alignment);
        const std::optional<GeometryStage::Room> room = stage_.find_room(vertices_size + indices_size, budget);
        if (!room) return false;
        const Buffer scratch = stage_.scratch.expanded;
        const uint32_t indices_offset = room->offset + vertices_size;
        glue_.buffers[geometry::expanded_register] = {scratch, room->offset, vertices_size, Format::rgba32_uint};
        glue_.buffers[geometry::expanded_index_register] = {scratch, indices_offset, indices_size, Format::r32_uint};
        const auto present = [&] { self_.draw_indexed(count * constants_.slots, indices_offset / 4); };
        if (!stage_.expand(stages_, *kernel, glue_, groups_for(count, geometry::group_threads), *room) ||
            !draw_linked(Form::present, output_topology(true), {scratch, IndexType::uint32}, present))
            return false;
    }
    return true;
}

}  // namespace planish::context
