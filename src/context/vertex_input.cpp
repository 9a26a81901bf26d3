#include "context/vertex_input.h"

#include <bit>

namespace planish::context {
namespace {

constexpr uint32_t max_vertex_stride = 2048;

/// How many whole elements a stream has in a buffer.
uint64_t elements_in(const BufferRecord& buffer, const VertexBufferState& state, const pipeline::VertexStream& stream) {
    return elements_within(buffer.desc.size, uint64_t{state.offset} + stream.skipped + stream.extent, state.stride);
}

}  // namespace

bool VertexInput::check_call(const DrawCall& given) {
    const backend::DrawIndexed& draw = given.draw;
    uint64_t end = 0;
    if (given.kind == DrawCall::plain) end = uint64_t{draw.first_index} + draw.indices;
    return !draw.indices || (check_vertices(end) && check_instances(draw.first_instance, draw.instances));
}

bool VertexInput::record_call(const DrawCall& given) {
    const backend::DrawIndexed& draw = given.draw;
    switch (given.kind) {
    case DrawCall::indexed: return record_index_buffer() && record_draw(draw);
    default: return record_draw(backend::Draw{draw.indices, draw.instances, draw.first_index, draw.first_instance});
    }
}

void VertexInput::note_changes(const std::vector<pipeline::VertexStream>& streams) {
    if (streams.size() != wanted_->size()) {
        state_.dirty |= dirty_vertex_buffers;
        return;
    }
    for (size_t i = 0; i < streams.size(); ++i) {
        const pipeline::VertexStream& before = (*wanted_)[i];
        if (streams[i] == before) continue;
        state_.dirty |= streams[i].slot == before.slot ? dirty_vertex_slots : dirty_vertex_buffers;
        state_.changed_vertex_slots |= 1U << streams[i].source;
    }
}

bool VertexInput::record_vertex_buffers() {
    const uint32_t dirty = state_.dirty;
    if (dirty & (dirty_vertex_buffers | dirty_vertex_slots) &&
        !check_streams(dirty & dirty_vertex_buffers ? UINT32_MAX : state_.changed_vertex_slots))
        return false;
    const uint32_t recorded = dirty & dirty_vertex_data ? UINT32_MAX : checked_slots_;
    for (uint32_t slots = recorded & direct_slots_; slots; slots &= slots - 1) {
        const uint32_t slot = std::countr_zero(slots);
        const CheckedStream& stream = streams_[slot];
        BufferRecord& buffer = *stream.buffer;
        if (buffer.maps) [[unlikely]]
            return check_.fail_mapped(buffer);
        buffer.last_use = batches_.fence();
        batches_.draws().push(backend::SetVertexBuffer{buffer.at.buffer, slot, buffer.at.offset + stream.offset,
                                                       buffer.desc.size - stream.offset, stream.stride});
    }
    if (recorded & copied_slots_) [[unlikely]]
        record_copies(recorded & copied_slots_);
    state_.changed_vertex_slots = checked_slots_ = 0;
    state_.dirty &= ~dirty_vertex_input;
    return true;
}

[[gnu::noinline]] bool VertexInput::check_streams(uint32_t sources) {
    if (sources == UINT32_MAX) direct_slots_ = copied_slots_ = instance_slots_ = 0;
    uint64_t vertices = UINT64_MAX;
    for (const pipeline::VertexStream& stream : *wanted_) {
        if (sources >> stream.source & 1 && !check_stream(stream)) return false;
        vertices = std::min(vertices, vertex_counts_[stream.slot]);
    }
    vertices_ = vertices;
    return true;
}

[[gnu::always_inline]] inline bool VertexInput::check_stream(const pipeline::VertexStream& stream) {
    const uint32_t bit = 1U << stream.slot;
    checked_slots_ |= bit;
    direct_slots_ &= ~bit;
    copied_slots_ &= ~bit;
    instance_slots_ &= ~bit;
    vertex_counts_[stream.slot] = UINT64_MAX;
    if (stream.source == backend::constant_slot) [[unlikely]]
        return bind_constants(stream);
    const VertexBufferState& state = state_.bound.vertex_buffers[stream.source];
    if (!state.buffer) return bind_zeros(stream, 0);
    if (state.stride > max_vertex_stride) [[unlikely]] {
        return check_.fail(ErrorCode::input_layout_mismatch, "vertex buffer {} has a stride of {}, and the most is {}",
                           stream.source, state.stride, max_vertex_stride);
    }
    BufferRecord* buffer = check_.find_quietly(state.buffer);
    if (!buffer) [[unlikely]] {
        if (check_.is_gone(state.buffer)) return bind_zeros(stream, state.stride);
        buffer = check_.find(state.buffer);
        if (!buffer) return false;
    }
    const uint64_t elements = elements_in(*buffer, state, stream);
    if (stream.instance_step) {
        instance_slots_ |= bit;
    } else {
        vertex_counts_[stream.slot] = elements;
    }

    const uint64_t offset = uint64_t{state.offset} + stream.skipped;
    const bool fetchable = !((offset | state.stride) & (stream.alignment - 1)) && stream.fetched == stream.extent &&
                           (state.stride >= stream.extent || !state.stride);
    if (offset >= buffer->desc.size || (!fetchable && !elements)) [[unlikely]]
        return bind_zeros(stream, state.stride);
    if (!batches_.use(*buffer, Access::read, fetchable ? dirty_vertex_data : dirty_vertex_buffers)) return false;
    if (!fetchable) [[unlikely]]
        return bind_realigned(stream, *buffer, state);
    bind_in_place(stream.slot, *buffer, offset, state.stride);
    return true;
}

[[gnu::noinline]] bool VertexInput::bind_zeros(const pipeline::VertexStream& stream, uint32_t stride) {
    // Lavapipe 22.3 takes a null buffer to have room for one byte, and reads it.
    if (!state_.device.backend->quirks.needs_placeholders && stream.fetched > 1) {
        bind_copy(stream.slot, {}, 0, 0, 0);
        return true;
    }
    const ViewSlot* stand_in = bindings_.placeholder({.kind = ResourceKind::buffer});
    BufferRecord* zeros = stand_in ? check_.find(stand_in->buffer.buffer) : nullptr;
    if (!zeros || !batches_.use(*zeros, Access::read, 0)) return false;
    // The pipeline may have been compiled for whether there is a stride.
    bind_in_place(stream.slot, *zeros, 0, stride ? std::min(round_up(stream.fetched, 4U), max_vertex_stride) : 0);
    return true;
}

bool VertexInput::record_index_buffer() {
    const IndexBufferState& state = state_.bound.index_buffer;
    if (!state.buffer)
        return check_.fail(ErrorCode::missing_index_buffer, "no index buffer is set; call set_index_buffer");
    BufferRecord* buffer = check_.find(state.buffer);
    if (!buffer || !batches_.use(*buffer, Access::read, dirty_index_buffer)) return false;
    // No back end can bind any other offset. With no indices counted, each draw is given a copy of its own.
    const uint32_t index_size = state.type == IndexType::uint16 ? 2 : 4;
    const uint32_t offset = std::min(state.offset, buffer->desc.size - 1) & ~(index_size - 1);
    batches_.draws().push(backend::SetIndexBuffer{buffer->at.buffer, buffer->at.offset + offset, state.type});
    indices_ = offset == state.offset ? (buffer->desc.size - offset) / index_size : 0;
    state_.dirty &= ~dirty_index_buffer;
    return true;
}

bool VertexInput::check_instances(uint32_t first_instance, uint32_t instances) {
    for (const pipeline::VertexStream& stream : *wanted_) {
        if (!stream.instance_step || !instances) continue;
        const VertexBufferState& state = state_.bound.vertex_buffers[stream.source];
        const BufferRecord* buffer = check_.peek(state.buffer);
        if (!buffer) continue;
        const uint64_t needed = uint64_t{first_instance} + (instances - 1) / stream.instance_step + 1;
        if (needed <= elements_in(*buffer, state, stream)) continue;
        return tolerate_overrun("the instances read {} elements of {}, which holds {}", needed, *buffer,
                                elements_in(*buffer, state, stream));
    }
    return true;
}

bool VertexInput::rebase_indices() {
    const IndexBufferState& state = state_.bound.index_buffer;
    BufferRecord* indices = check_.find(state.buffer);
    if (!indices) return false;
    const uint32_t offset = indices->at.offset + state.offset, size = indices->desc.size - state.offset;
    if (offset == 0 || state.offset >= indices->desc.size) return true;
    auto made = make_buffer(*state_.device.backend, size, Memory::gpu);
    if (!made) return check_.fail(made.error());
    BufferRecord& copy = **made;
    batches_.retire(std::move(*made));
    batches_.transfer(backend::CopyBuffer{copy.at.buffer, indices->at.buffer, 0, offset, size},
                      UsageRange::of(indices->usage), UsageRange::of(copy.usage));
    batches_.draws().push(backend::SetIndexBuffer{copy.at.buffer, 0, state.type});
    state_.dirty |= dirty_index_buffer;
    return batches_.use(copy, Access::read, 0);
}

void VertexInput::describe(pipeline::DrawInputs& inputs) const {
    for (const pipeline::VertexStream& stream : *wanted_)
        inputs.streams[stream.slot] =
            copied_slots_ >> stream.slot & 1 ? copies_[stream.slot] : pipeline::DrawInputs::Stream();
    for (uint32_t slots = direct_slots_; slots; slots &= slots - 1) {
        const uint32_t slot = std::countr_zero(slots);
        const auto& [buffer, offset, stride] = streams_[slot];
        inputs.streams[slot] = {
            {buffer->at.buffer, buffer->at.offset, buffer->desc.size}, offset, stride, buffer->on_cpu()};
    }
    inputs.vertices = vertices_;
    inputs.indices = {};
    inputs.index_type = IndexType::uint32;
    if (state_.draw.kind != DrawCall::indexed) return;
    const BufferRecord* buffer = check_.peek(state_.bound.index_buffer.buffer);
    const std::span<const std::byte> bytes = buffer ? buffer->on_cpu() : Bytes();
    inputs.indices = bytes.subspan(std::min<size_t>(state_.bound.index_buffer.offset, bytes.size()));
    inputs.index_type = state_.bound.index_buffer.type;
}

}  // namespace planish::context
