/// Objects that are destroyed while bound. In Direct3D a binding holds a reference, and programs rely on it.
#include "context/geometry/geometry_stage.h"

namespace planish::context {
namespace {

void add_held_keys(const BoundState& bound, Conventions conventions, std::vector<HandleKey>& keys) {
    const auto add = [&](auto handle) {
        if (handle) keys.push_back(key_of(handle));
    };
    for (const StageState& stage : bound.stages) {
        add(stage.shader);
        for (const BufferView& view : stage.constants) add(view.buffer);
        for (const ViewSlot& slot : stage.inputs) add(slot.buffer.buffer);
        for (const ViewSlot& slot : stage.outputs) add(slot.buffer.buffer);
        // OpenGL unbinds a texture or sampler that is deleted.
        if (conventions == Conventions::opengl) continue;
        for (const Sampler sampler : stage.samplers) add(sampler);
        for (const ViewSlot& slot : stage.inputs) add(slot.texture.texture);
        for (const ViewSlot& slot : stage.outputs) add(slot.texture.texture);
    }
    add(bound.layout);
    for (const VertexBufferState& stream : bound.vertex_buffers) add(stream.buffer);
    add(bound.index_buffer.buffer);
    for (const StreamTarget& target : bound.stream_targets) {
        add(target.range.buffer);
        add(target.counter);
    }
    for (const TextureView& view : bound.targets.colors) add(view.texture);
    add(bound.targets.depth.texture);
}

bool is_borrowed(const Record& record) {
    return record.kind == Record::Kind::texture && static_cast<const TextureRecord&>(record).borrowed;
}

}  // namespace

void ImmediateContext::release_unbound() {
    if (state.held.empty() || state.device.inherited()) return;
    if (geometry_ && geometry_->changes.are_in_force()) return;
    bound_keys_.clear();
    add_held_keys(state.bound, state.device.conventions, bound_keys_);
    for (const BoundState& pushed : pushed_states_) add_held_keys(pushed, state.device.conventions, bound_keys_);
    if (indices_set_aside_) bound_keys_.push_back(key_of(*indices_set_aside_));
    std::sort(bound_keys_.begin(), bound_keys_.end());
    for (std::unique_ptr<Record>& record : state.held) {
        if (is_borrowed(*record) || !std::binary_search(bound_keys_.begin(), bound_keys_.end(), record->key))
            release(std::move(record));
    }
    std::erase(state.held, nullptr);
}

void ImmediateContext::release(std::unique_ptr<Record> record) {
    queries.forget(*record);
    if (record->kind == Record::Kind::texture) {
        auto& texture = static_cast<TextureRecord&>(*record);
        if (texture.desc.transient) passes.discard(texture, texture.everything(), both_aspects);
        // The texels of a wrapped texture outlive its handle.
        if (texture.pending_clears) passes.run_clears(&texture);
        if (batches.hazards.conflicts_with_scope(texture.everything(), Access::read)) passes.end();
        if (auto snapshot = state.device.textures.remove(texture.snapshot)) release(std::move(snapshot));
    }
    const Buffer owned = record->kind == Record::Kind::buffer  ? static_cast<BufferRecord&>(*record).stream_counter
                         : record->kind == Record::Kind::query ? static_cast<QueryRecord&>(*record).tallies
                                                               : Buffer();
    if (auto buffer = state.device.buffers.remove(owned)) release(std::move(buffer));
    state.dirty = dirty_everything;
    batches.retire(std::move(record));
}

}  // namespace planish::context
