/// Draws and dispatches. A draw checks and records only the state that has changed since the last.
#include "context/geometry/geometry_stage.h"

namespace planish {
namespace context {
namespace {

/// With this many bytes of draws, a batch is submitted even though that splits a pass.
constexpr size_t largest_batch = 4 << 20;

/// A program that draws faster than the GPU is held back, so that a few batches' memory serves it.
[[gnu::cold, gnu::noinline]] void send_if_due(Batches& batches, Passes& passes) {
    constexpr uint64_t most_ahead = 4;
    if (!batches.is_overdue() && batches.draws().size() <= largest_batch) return;
    const uint64_t sent = passes.submit();
    if (sent > most_ahead) batches.wait_for(sent - most_ahead);
}

}  // namespace

// redo_draw() is given a copy, so that the usual draw can stay in registers.
[[gnu::always_inline]] inline bool ImmediateContext::prepare_draw(const backend::DrawIndexed& draw, DrawCall::Kind kind,
                                                                  bool indexed) {
    ++state.totals.draws;
    enter("draw");
    if (batches.has_grown()) [[unlikely]]
        send_if_due(batches, passes);
    if (state.dirty >= dirty_pipeline) {
        state.draw = {draw, kind};
        if (!prepare_pass()) return redo_draw(backend::DrawIndexed(draw), kind, indexed);
    }

    // A bit is cleared only once its state has been recorded, so the draw after a dropped one tries again.
    // The loop counts, since GCC does not fold the elements of graphics_stages to constants.
#pragma GCC unroll 4
    for (uint32_t index = 0; index < graphics_stages.size(); ++index) {
        const auto stage = static_cast<Stage>(index);
        const uint32_t parts = state.dirty >> bits_of_stage * index & dirty_stage;
        if (!parts) continue;
        if (state.shaders[stage] && !bindings.record(*state.shaders[stage], parts, batches.draws())) [[unlikely]] {
            state.dirty |= dirty_stages;  // A table that was left half updated no longer shows what was recorded.
            return redo_draw(backend::DrawIndexed(draw), kind, indexed);
        }
        state.dirty &= ~dirty_in(stage, dirty_stage);
    }
    if (state.dirty & dirty_vertex_input && !vertex_input.record_vertex_buffers())
        return redo_draw(backend::DrawIndexed(draw), kind, indexed);
    return !indexed || !(state.dirty & dirty_index_buffer) || vertex_input.record_index_buffer();
}

bool ImmediateContext::prepare_draw_again(const backend::DrawIndexed& draw, DrawCall::Kind kind, bool indexed) {
    return prepare_draw(draw, kind, indexed);
}

inline bool ImmediateContext::find_shaders() {
    state.writes = false;
#pragma GCC unroll 4
    for (uint32_t index = 0; index < graphics_stages.size(); ++index) {
        const auto stage = static_cast<Stage>(index);
        ShaderRecord*& shader = state.shaders[stage] = nullptr;
        if (stage != Stage::vertex && !state.bound.of(stage).shader) continue;
        shader = check.find_shader(stage);
        if (!shader) return false;
        state.writes |= shader->writes;
    }
    return true;
}

bool ImmediateContext::prepare_pass() {
    using Outcome = Pipelines::Outcome;
    if (state.dirty & dirty_appended) [[unlikely]]
        state.dirty = (state.dirty & ~dirty_appended) | state.appended->bound_as;
    for (Outcome outcome = Outcome::again; outcome == Outcome::again;) {
        if (state.dirty & dirty_pipeline && !find_shaders()) return false;
        if ((state.writes || state.dirty & dirty_targets) && !passes.prepare(queries.any_active())) return false;
        if (const ShaderRecord* pixel = state.shaders[Stage::pixel]; pixel && pixel->needs_target_height) [[unlikely]]
            tell_target_height();
        outcome = state.dirty & dirty_pipeline ? pipelines.record() : Outcome::recorded;
        if (outcome == Outcome::dropped) return false;
    }
    if (state.dirty & dirty_viewports) passes.record_viewports();
    if (state.dirty & dirty_fixed_state) passes.record_fixed_state(state.bound.fixed);
    if (state.dirty & dirty_queries) queries.record_counting();
    state.dirty &= ~(dirty_pipeline | dirty_viewports | dirty_fixed_state | dirty_queries);
    if (pipelines.is_interpreting()) state.dirty |= dirty_pipeline;
    return true;
}

bool ImmediateContext::last_vertex_provokes(const ShaderRecord* pixel, Topology topology) const {
    const ProvokingVertex chosen = state.bound.assembly.provoking;
    if (topology == Topology::points || chosen == ProvokingVertex::first) return false;
    if (state.device.conventions != Conventions::opengl) return pixel && chosen == ProvokingVertex::last;
    // The convention picks a quad's diagonal, which must not change with the shader from one pass to the next.
    return topology == Topology::quads || (pixel && pixel->last_vertex_provokes);
}

[[gnu::always_inline]] inline bool ImmediateContext::may_be_unusual(bool indexed) {
    const BoundState& bound = state.bound;
    if (bound.has_rare_state || state.has_set_clip_planes || state.counts_primitives ||
        bound.topology > Topology::points || (indexed && bound.index_buffer.type == IndexType::uint8)) [[unlikely]]
        return true;
    if (state.device.conventions != Conventions::opengl) return false;
    const ShaderRecord* pixel = state.dirty & dirty_pipeline
                                    ? enter("draw").check.peek(state.bound.of(Stage::pixel).shader)
                                    : state.shaders[Stage::pixel];
    return pixel && pixel->last_vertex_provokes;
}

void ImmediateContext::draw_indirectly(Buffer arguments, uint32_t offset, bool indexed) {
    const uint32_t count = indexed ? 5 : 4;
    if (may_be_unusual(indexed) && draw_unusually({{}, indexed, BufferView(arguments, offset)})) return;
    if (enter("draw").passes.is_written(arguments)) passes.end();
    if (!prepare_draw({}, DrawCall::indirect, indexed)) return;
    if (indexed && state.device.backend->quirks.indirect_ignores_index_offset && !vertex_input.rebase_indices()) return;
    if (const BufferRecord* buffer = use_arguments(arguments, offset, count))
        batches.draws().push(backend::DrawIndirect{buffer->at.buffer, buffer->at.offset + offset, indexed});
}

BufferRecord* ImmediateContext::use_arguments(Buffer handle, uint32_t offset, uint32_t words) {
    BufferRecord* buffer = check.find(handle);
    if (!buffer || !check.range(*buffer, offset, 4 * words)) return nullptr;
    if (offset % 4)
        return check.fail(ErrorCode::misaligned, "the offset of indirect arguments must be a multiple of 4");
    return batches.use(*buffer, Access::read, 0) ? buffer : nullptr;
}

void ImmediateContext::begin_dispatch() {
    ++state.totals.dispatches;
    enter("dispatch");
    passes.end();
    passes.submit_if_due();
}

template <typename Command>
void ImmediateContext::record_dispatch(const Command& given) {
    Command command = given;
    backend::Dispatch* groups = nullptr;
    if constexpr (std::is_same_v<Command, backend::Dispatch>) groups = &command;
    ShaderRecord* shader = check.find_shader(Stage::compute);
    if (!shader || !pipelines.record_compute(*shader, groups)) return batches.hazards.abandon_scope();
    batches.commands().push(command);
}

bool ImmediateContext::prepare_ordinary(DrawSetup setup) {
    const ShaderRecord* pixel = state.device.shaders.find(setup.pixel);
    if (setup.topology > Topology::points || last_vertex_provokes(pixel, setup.topology))
        setup.topology = list_topology(setup.topology);
    return pipelines.prepare(setup);
}

}  // namespace context

void Context::draw(uint32_t vertices, uint32_t first_vertex) {
    draw_instanced(vertices, 1, first_vertex, 0);
}

void Context::draw_instanced(uint32_t vertices, uint32_t instances, uint32_t first_vertex, uint32_t first_instance) {
    auto& self = context::ImmediateContext::of(*this);
    if (self.may_be_unusual(false) && self.draw_unusually({{vertices, instances, first_vertex, 0, first_instance}}))
        [[unlikely]]
        return;
    if (self.prepare_draw({vertices, instances, first_vertex, 0, first_instance}, context::DrawCall::plain, false))
        self.vertex_input.record_draw(backend::Draw{vertices, instances, first_vertex, first_instance});
}

void Context::draw_indexed(uint32_t indices, uint32_t first_index, int32_t base_vertex) {
    draw_indexed_instanced(indices, 1, first_index, base_vertex, 0);
}

void Context::draw_indexed_instanced(uint32_t indices, uint32_t instances, uint32_t first_index, int32_t base_vertex,
                                     uint32_t first_instance) {
    auto& self = context::ImmediateContext::of(*this);
    if (self.may_be_unusual(true) &&
        self.draw_unusually({{indices, instances, first_index, base_vertex, first_instance}, true})) [[unlikely]]
        return;
    const backend::DrawIndexed draw{indices, instances, first_index, base_vertex, first_instance};
    if (self.prepare_draw(draw, context::DrawCall::indexed, true)) self.vertex_input.record_draw(draw);
}

void Context::draw_indirect(Buffer arguments, uint32_t offset) {
    context::ImmediateContext::of(*this).draw_indirectly(arguments, offset, false);
}

void Context::draw_indexed_indirect(Buffer arguments, uint32_t offset) {
    context::ImmediateContext::of(*this).draw_indirectly(arguments, offset, true);
}

void Context::dispatch(uint32_t x, uint32_t y, uint32_t z) {
    auto& self = context::ImmediateContext::of(*this);
    self.begin_dispatch();
    if (self.check.thread_groups({x, y, z})) self.record_dispatch(backend::Dispatch{x, y, z});
}

void Context::dispatch_indirect(Buffer arguments, uint32_t offset) {
    auto& self = context::ImmediateContext::of(*this);
    self.begin_dispatch();
    if (const context::BufferRecord* buffer = self.use_arguments(arguments, offset, 3)) {
        self.record_dispatch(backend::DispatchIndirect{buffer->at.buffer, buffer->at.offset + offset});
    }
}

bool Context::prepare(const DrawSetup& setup) {
    auto& self = context::ImmediateContext::of(*this).enter("prepare");
    const context::ShaderRecord* vertex = self.state.device.shaders.find(setup.vertex);
    if (setup.geometry || setup.raster.rasterizer_discard || (vertex && vertex->reflection().stream_output))
        return self.geometry().prepare(setup);
    return self.prepare_ordinary(setup);
}

}  // namespace planish
