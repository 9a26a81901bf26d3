/// The order of draws that write u registers. Barriers come only between passes, so a draw that would race with an
/// earlier one of the open pass starts another.
#include "context/immediate_context.h"

namespace planish {
namespace context {
namespace {

bool is_image(const ShaderSlot& slot) {
    return slot.kind == ResourceKind::texture || slot.kind == ResourceKind::rw_texture;
}

const ViewSlot& held_at(ContextState& state, const ShaderRecord& shader, const ShaderSlot& slot) {
    const StageState& stage = state.bound.of(shader.stage);
    return slot.kind < ResourceKind::rw_texture ? stage.inputs[slot.slot] : stage.outputs[slot.slot];
}

/// The bytes that a shader can reach through a view. Nothing checks the bounds of a native one.
std::pair<uint32_t, uint32_t> reach_of(const ShaderRecord& shader, const BufferRecord& buffer, const BufferView& view) {
    const uint64_t end = shader.native ? buffer.desc.size : uint64_t{view.offset} + view.size;
    return {view.offset, static_cast<uint32_t>(std::min<uint64_t>(end, buffer.desc.size))};
}

}  // namespace

bool Passes::is_written(Buffer handle) const {
    const BufferRecord* buffer = check_.peek(handle);
    return buffer && buffer->usage.scope_written == batches_.hazards.scope();
}

bool Passes::races(const UsageRange& range, bool writes) const {
    const uint64_t scope = batches_.hazards.scope();
    const bool minds_writes = !writes || !state_.bound.write_overlap;
    return range.any([&](const Usage& usage) {
        return (minds_writes && usage.scope_written == scope) || (writes && usage.scope_read == scope);
    });
}

bool Passes::races(const ShaderRecord& shader, const ShaderSlot& slot) const {
    const ViewSlot& held = held_at(state_, shader, slot);
    if (is_image(slot)) {
        TextureRecord* texture = check_.peek(held.texture.texture);
        const bool one_mip = slot.kind == ResourceKind::rw_texture && !held.texture.empty();
        return texture && races(range_of(*texture, one_mip ? held.texture.mip(held.texture.first_mip) : held.texture),
                                slot.written);
    }
    BufferRecord* buffer = check_.peek(held.buffer.buffer);
    if (!buffer) return false;
    if (slot.counter && buffer->counter && races(UsageRange::of(buffer->counter->usage), true)) return true;
    const auto [begin, end] = reach_of(shader, *buffer, held.buffer);
    const auto& earlier = buffer->written_range;
    if (slot.written && earlier.scope == batches_.hazards.scope() && buffer->usage.scope_read != earlier.scope &&
        (end <= earlier.begin || earlier.end <= begin))
        return false;
    return races(UsageRange::of(buffer->usage), slot.written);
}

bool Passes::draw_races() const {
    if (!state_.writes && !has_writes_) return false;
    const bool reads_indices = state_.draw.kind != DrawCall::plain;
    if (reads_indices && is_written(state_.bound.index_buffer.buffer)) return true;
    if (!bindings_changed() && (state_.bound.write_overlap || !state_.writes)) return false;

    for (const ShaderRecord* shader : state_.shaders) {
        if (!shader) continue;
        if (shader->native && !shader->native_resources) return true;
        for (const ConstantSlot& slot : shader->constants) {
            if (is_written(state_.bound.of(shader->stage).constants[slot.slot].buffer)) return true;
        }
        for (const ShaderSlot& slot : shader->views) {
            if (races(*shader, slot)) return true;
        }
    }
    const auto& streams = state_.bound.vertex_buffers;
    return state_.dirty & (dirty_pipeline | dirty_vertex_slots | dirty_vertex_buffers) &&
           std::any_of(streams.begin(), streams.end(), [&](const auto& stream) { return is_written(stream.buffer); });
}

bool Passes::bindings_changed() const {
    constexpr uint32_t parts = dirty_constant_buffers | dirty_views | dirty_slots;
    return state_.dirty & (dirty_pipeline | dirty_vertex_slots | dirty_vertex_buffers | dirty_in(Stage::vertex, parts) |
                           dirty_in(Stage::pixel, parts));
}

void Passes::note_writes() {
    has_writes_ = true;
    if (!bindings_changed()) return;
    const uint64_t scope = batches_.hazards.scope();
    for (const ShaderRecord* shader : state_.shaders) {
        if (!shader) continue;
        for (const ShaderSlot& slot : shader->views) {
            const BufferView& view = held_at(state_, *shader, slot).buffer;
            BufferRecord* buffer = slot.written ? check_.peek(view.buffer) : nullptr;
            if (!buffer) continue;
            const auto [begin, end] = reach_of(*shader, *buffer, view);
            auto& range = buffer->written_range;
            if (range.scope == scope) {
                range = {scope, std::min(range.begin, begin), std::max(range.end, end)};
            } else if (buffer->usage.scope_written != scope) {
                range = {scope, begin, end};
            }
        }
    }
}

}  // namespace context

void Context::set_write_overlap(bool allowed) {
    context::ImmediateContext::of(*this).state.bound.write_overlap = allowed;
}

void Context::write_barrier() {
    context::Passes& passes = context::ImmediateContext::of(*this).enter("write_barrier").passes;
    if (passes.has_writes()) passes.end();
}

}  // namespace planish
