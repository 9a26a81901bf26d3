#include "context/vertex_input.h"

namespace planish::context {
namespace {

constexpr uint32_t max_vertex_stride = 2048;

/// How many whole elements a stream has in a buffer.
uint64_t elements_in(const BufferRecord& buffer, const VertexBufferState& state, const pipeline::VertexStream& stream) {
    return elements_within(buffer.desc.size - state.offset, stream.extent, state.stride);
}

}  // namespace

bool VertexInput::check_call(const DrawCall& given) {
    const backend::DrawIndexed& draw = given.draw;
    uint64_t end = given.kind == DrawCall::listed ? listed_vertices_ : 0;
    if (given.kind == DrawCall::plain) end = uint64_t{draw.first_index} + draw.indices;
    return !draw.indices || (check_vertices(end) && check_instances(draw.first_instance, draw.instances));
}

bool VertexInput::record_call(const DrawCall& given) {
    const backend::DrawIndexed& draw = given.draw;
    switch (given.kind) {
    case DrawCall::indexed: return record_index_buffer() && record_draw(draw);
    case DrawCall::listed: return record_index_list(draw);
    default: return record_draw(backend::Draw{draw.indices, draw.instances, draw.first_index, draw.first_instance});
    }
}

bool VertexInput::record_vertex_buffers() {
    if (state_.dirty & dirty_vertex_buffers && !check_vertex_buffers()) return false;
    for (const CheckedStream& stream : std::span(streams_.data(), stream_count_)) {
        BufferRecord& buffer = *stream.buffer;
        if (buffer.maps) [[unlikely]]
            return check_.fail_mapped(buffer);
        buffer.last_use = batches_.fence();
        batches_.draws().push(backend::SetVertexBuffer{buffer.at.buffer, stream.slot, buffer.at.offset + stream.offset,
                                                       buffer.desc.size - stream.offset, stream.stride});
    }
    state_.dirty &= ~(dirty_vertex_buffers | dirty_vertex_data);
    return true;
}

bool VertexInput::check_vertex_buffers() {
    stream_count_ = 0;
    vertices_ = UINT64_MAX;
    instance_streams_ = false;
    for (const pipeline::VertexStream& stream : *wanted_) {
        VertexBufferState state = state_.bound.vertex_buffers[stream.slot];
        if (!state.buffer && state_.device.backend->quirks.needs_placeholders) [[unlikely]] {
            const ViewSlot* stand_in = bindings_.placeholder({.kind = ResourceKind::buffer});
            if (!stand_in) return false;
            state = {stand_in->buffer.buffer};
        }
        if (!state.buffer) {
            batches_.draws().push(backend::SetVertexBuffer{nullptr, stream.slot, 0, 0, 0});
            continue;
        }
        BufferRecord* buffer = check_.find(state.buffer);
        if (!buffer || (state.offset && !check_.range(*buffer, state.offset, 1))) return false;
        if ((state.stride && state.stride < stream.extent) || state.stride > max_vertex_stride) [[unlikely]] {
            return check_.fail(ErrorCode::input_layout_mismatch,
                               "vertex buffer {} has a stride of {}, but its attributes need one from {} to {}",
                               stream.slot, state.stride, stream.extent, max_vertex_stride);
        }
        if ((state.offset | state.stride) & (stream.alignment - 1)) [[unlikely]] {
            return check_.fail(ErrorCode::misaligned,
                               "vertex buffer {} has an offset of {} and a stride of {}; make both multiples of {}",
                               stream.slot, state.offset, state.stride, stream.alignment);
        }
        if (!batches_.use(*buffer, Access::read, dirty_vertex_data)) return false;
        streams_[stream_count_++] = {buffer, stream.slot, state.offset, state.stride};
        if (stream.instance_step) {
            instance_streams_ = true;
        } else {
            vertices_ = std::min(vertices_, elements_in(*buffer, state, stream));
        }
    }
    return true;
}

bool VertexInput::record_index_buffer() {
    const IndexBufferState& state = state_.bound.index_buffer;
    if (!state.buffer)
        return check_.fail(ErrorCode::missing_index_buffer, "no index buffer is set; call set_index_buffer");
    BufferRecord* buffer = check_.find(state.buffer);
    if (!buffer || !check_.range(*buffer, state.offset, 1)) return false;
    const uint32_t index_size = state.type == IndexType::uint16 ? 2 : 4;
    if (state.offset % index_size)
        return check_.fail(ErrorCode::misaligned, "the index buffer's offset must be a multiple of {}", index_size);
    if (!batches_.use(*buffer, Access::read, dirty_index_buffer)) return false;
    batches_.draws().push(backend::SetIndexBuffer{buffer->at.buffer, buffer->at.offset + state.offset, state.type});
    indices_ = (buffer->desc.size - state.offset) / index_size;
    state_.dirty &= ~dirty_index_buffer;
    return true;
}

bool VertexInput::check_instances(uint32_t first_instance, uint32_t instances) {
    for (const pipeline::VertexStream& stream : *wanted_) {
        const VertexBufferState& state = state_.bound.vertex_buffers[stream.slot];
        const BufferRecord* buffer = state_.device.buffers.find(state.buffer);
        if (!stream.instance_step || !buffer || !instances) continue;
        const uint64_t needed = uint64_t{first_instance} + (instances - 1) / stream.instance_step + 1;
        if (needed <= elements_in(*buffer, state, stream)) continue;
        return check_.fail(ErrorCode::out_of_bounds, "the instances read {} elements of {}, which holds {}", needed,
                           name_of(*buffer), elements_in(*buffer, state, stream));
    }
    return true;
}

bool VertexInput::rebase_indices() {
    const IndexBufferState& state = state_.bound.index_buffer;
    BufferRecord* indices = check_.find(state.buffer);
    if (!indices) return false;
    const uint32_t offset = indices->at.offset + state.offset, size = indices->desc.size - state.offset;
    if (offset == 0) return true;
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
    for (const pipeline::VertexStream& stream : *wanted_) {
        const auto [handle, stride, offset] = state_.bound.vertex_buffers[stream.slot];
        pipeline::DrawInputs::Stream& described = inputs.streams[stream.slot] = {{}, offset, stride};
        if (const BufferRecord* buffer = state_.device.buffers.find(handle))
            described = {{buffer->at.buffer, buffer->at.offset, buffer->desc.size}, offset, stride, buffer->on_cpu()};
    }
    inputs.vertices = vertices_;
    inputs.indices = Bytes(listed_indices_);
    inputs.index_type = IndexType::uint32;
    if (state_.draw.kind != DrawCall::indexed) return;
    const BufferRecord* buffer = state_.device.buffers.find(state_.bound.index_buffer.buffer);
    const std::span<const std::byte> bytes = buffer ? buffer->on_cpu() : Bytes();
    inputs.indices = bytes.subspan(std::min<size_t>(state_.bound.index_buffer.offset, bytes.size()));
    inputs.index_type = state_.bound.index_buffer.type;
}

}  // namespace planish::context
