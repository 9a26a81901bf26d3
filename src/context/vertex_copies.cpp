/// Vertices and indices that the GPU cannot fetch where they are, and so reads from a copy.
#include <bit>
#include <cstring>

#include "context/vertex_input.h"
#include "pipeline/vertex_inputs.h"

namespace planish::context {
namespace {

constexpr uint64_t largest_vertex_copy = 1U << 31;

constexpr uint64_t largest_padded_stream = 4 << 20;

/// More layouts than a mesh has attributes.
constexpr size_t most_realigned_copies = 32;

/// Gives each element from `first` to `end` the same bytes, at another stride.
void spread(std::byte* to, uint32_t to_stride, const std::byte* from, uint32_t stride, uint32_t bytes, uint64_t first,
            uint64_t end) {
    for (uint64_t i = first; i < end; ++i) std::memcpy(to + i * to_stride, from + i * stride, bytes);
}

/// The least index and one past the greatest. That which restarts a strip is neither.
template <typename Index>
std::pair<int64_t, int64_t> index_range(const std::byte* from, uint32_t count) {
    std::pair<int64_t, int64_t> range{UINT32_MAX, 0};
    for (uint32_t i = 0; i < count; ++i) {
        Index index;
        std::memcpy(&index, from + size_t{i} * sizeof index, sizeof index);
        if (index == static_cast<Index>(~0U)) continue;
        range = {std::min<int64_t>(range.first, index), std::max(range.second, int64_t{index} + 1)};
    }
    return range;
}

}  // namespace

void VertexInput::bind_copy(uint32_t slot, const Slice& slice, uint32_t size, uint32_t offset, uint32_t stride) {
    copies_[slot] = {{slice.buffer, slice.offset, size}, offset, stride, {slice.data, size}};
    copied_slots_ |= 1U << slot;
}

void VertexInput::record_copies(uint32_t slots) {
    for (; slots; slots &= slots - 1) {
        const uint32_t slot = std::countr_zero(slots);
        const auto& [whole, offset, stride, bytes] = copies_[slot];
        batches_.draws().push(backend::SetVertexBuffer{static_cast<const backend::Buffer*>(whole.object), slot,
                                                       whole.offset + offset, whole.size - offset, stride});
    }
}

bool VertexInput::bind_constants(const pipeline::VertexStream& stream) {
    static_assert(sizeof(ConstantAttribute) == pipeline::constant_attribute_bytes);
    const Slice slice = batches_.allocate(stream.extent);
    if (!slice.buffer) return false;
    std::memcpy(slice.data, state_.bound.constant_attributes.data(), stream.extent);
    bind_copy(stream.slot, slice, stream.extent, 0, 0);
    return true;
}

std::pair<uint64_t, uint64_t> VertexInput::elements_drawn(const pipeline::VertexStream& stream) const {
    constexpr std::pair<uint64_t, uint64_t> all{0, UINT64_MAX};
    const backend::DrawIndexed& draw = state_.draw.draw;
    const DrawCall::Kind kind = state_.draw.kind;
    if (kind != DrawCall::plain && kind != DrawCall::indexed) return all;
    if (stream.instance_step)
        return {draw.first_instance, uint64_t{draw.first_instance} + draw.instances / stream.instance_step + 1};
    if (kind == DrawCall::plain) return {draw.first_index, uint64_t{draw.first_index} + draw.indices};

    const IndexBufferState& state = state_.bound.index_buffer;
    const BufferRecord* indices = check_.peek(state.buffer);
    const uint64_t size = state.type == IndexType::uint16 ? 2 : 4, offset = state.offset + draw.first_index * size;
    if (!indices || offset + draw.indices * size > indices->on_cpu().size()) return all;
    const auto range_of = size == 2 ? index_range<uint16_t> : index_range<uint32_t>;
    const auto [first, end] = range_of(indices->on_cpu().data() + offset, draw.indices);
    return {std::max<int64_t>(first + draw.base_vertex, 0), std::max<int64_t>(end + draw.base_vertex, 0)};
}

// A Memory::gpu buffer is copied whole, once after each write. Of any other, each draw copies what it reads.
bool VertexInput::bind_realigned(const pipeline::VertexStream& stream, BufferRecord& buffer,
                                 const VertexBufferState& state) {
    const uint32_t offset = state.offset + stream.skipped, stride = state.stride;
    if (stream.fetched == stream.extent) {
        check_.tolerate(Habit::misaligned_vertices, ErrorCode::misaligned,
                        "vertex buffer {} has an offset of {} and a stride of {}, so its vertices are copied; make "
                        "both multiples of {}, and the stride at least {}",
                        stream.source, offset, stride, stream.alignment, stream.extent);
    }
    const uint32_t spaced = round_up(stream.fetched, 4U);
    const bool keeps = buffer.desc.memory == Memory::gpu && !buffer.desc.persistent && !buffer.at.page && stride;
    // Offsets that are whole strides apart share a copy.
    const uint32_t start = keeps ? offset % stride : offset;
    const std::array layout{start, stride, stream.extent, spaced};
    const auto bind_kept = [&](const BufferRecord& copy) {
        bind_copy(stream.slot, copy.at, copy.desc.size, offset / stride * spaced, spaced);
        return true;
    };
    for (const BufferRecord::Realigned& known : buffer.realigned) {
        if (keeps && known.layout == layout && known.written == buffer.usage.written) return bind_kept(*known.copy);
    }

    Detour& detour = state_.detour;
    const std::span<const std::byte> bytes = buffer.on_cpu();
    if (bytes.empty()) detour.to_read = state.buffer;
    // Only a draw that is made again is sure to have left its arguments in the state.
    if (bytes.empty() || (!keeps && !detour.taken)) {
        detour.wanted = true;
        return false;
    }
    const uint64_t held = stride ? elements_within(bytes.size() - start, stream.extent, stride) : 1;
    const auto [first, drawn] = keeps || !stride ? std::pair<uint64_t, uint64_t>(0, held) : elements_drawn(stream);
    const uint64_t end = std::clamp<uint64_t>(drawn, 1, held), size = end * spaced;
    if (size > largest_vertex_copy)
        return check_.fail(ErrorCode::out_of_memory, "a copy of the vertices of {} takes over 2 GiB", name_of(buffer));
    if (!keeps) {
        const Slice slice = batches_.allocate(size);
        if (!slice.buffer) return false;
        spread(slice.data, spaced, bytes.data() + start, stride, stream.extent, first, end);
        bind_copy(stream.slot, slice, size, 0, stride ? spaced : 0);
        return true;
    }

    auto made = make_buffer(*state_.device.backend, size, Memory::dynamic);
    if (!made) return check_.fail(made.error());
    spread((*made)->at.data, spaced, bytes.data() + start, stride, stream.extent, first, end);
    // The oldest come first, and so do those that a write has outdated.
    std::vector<BufferRecord::Realigned>& kept = buffer.realigned;
    while (!kept.empty() && (kept.front().written != buffer.usage.written || kept.size() == most_realigned_copies)) {
        batches_.retire(std::move(kept.front().copy));
        kept.erase(kept.begin());
    }
    kept.push_back({layout, buffer.usage.written, std::move(*made)});
    return bind_kept(*kept.back().copy);
}

// Lavapipe 22.3 ignores the size of a binding, and so may a driver without VK_EXT_robustness2. In the upload ring,
// other data lies beyond. The interpreter checks for itself.
void VertexInput::pad_streams(uint64_t vertices, uint32_t first_instance, uint32_t instances) {
    overran_ = false;
    if (state_.dirty & dirty_pipeline) return;
    pipeline::DrawInputs bound;
    describe(bound);
    for (const pipeline::VertexStream& stream : *wanted_) {
        const auto& [whole, offset, stride, bytes] = bound.streams[stream.slot];
        const uint64_t elements =
            stream.instance_step ? uint64_t{first_instance} + instances / stream.instance_step + 1 : vertices;
        const uint64_t size = elements * stride + stream.fetched, held = whole.size - offset;
        const bool is_copy = copied_slots_ >> stream.slot & 1;
        BufferRecord* buffer = is_copy ? nullptr : check_.peek(state_.bound.vertex_buffers[stream.source].buffer);
        const bool is_in_ring = buffer && buffer->at.page && buffer->at.buffer == whole.object;
        if (!(is_in_ring || (is_copy && whole.object)) || !stride || size <= held || size > largest_padded_stream)
            continue;
        const Slice slice = is_copy ? batches_.allocate(size) : uploads_.padded_copy(*buffer, offset, held, size);
        if (!slice.buffer) return;
        if (is_copy) std::fill(std::copy_n(bytes.data() + offset, held, slice.data), slice.data + size, std::byte{});
        batches_.draws().push(
            backend::SetVertexBuffer{slice.buffer, stream.slot, slice.offset, static_cast<uint32_t>(held), stride});
        state_.dirty |= dirty_vertex_buffers;
    }
}

bool VertexInput::record_copied_indices(backend::DrawIndexed draw) {
    // Past the end, Direct3D reads zeros. After a primitive's worth, each primitive is a point that has been drawn.
    constexpr uint64_t most_zeros = 3;
    const IndexBufferState& state = state_.bound.index_buffer;
    BufferRecord* buffer = check_.find(state.buffer);
    if (!buffer) return false;
    const uint64_t size = state.type == IndexType::uint16 ? 2 : 4;
    const uint64_t offset = std::min<uint64_t>(state.offset + draw.first_index * size, buffer->desc.size);
    const uint64_t held = std::min<uint64_t>((buffer->desc.size - offset) / size, draw.indices);
    if (held < draw.indices) {
        check_.tolerate(Habit::index_overrun, ErrorCode::out_of_bounds,
                        "it reads {} indices, but only {} lie in the index buffer, so the rest are zero", draw.indices,
                        held);
    } else {
        check_.tolerate(Habit::misaligned_indices, ErrorCode::misaligned,
                        "the index buffer's offset is no multiple of {}, so each draw copies its indices", size);
    }
    draw.first_index = 0;
    draw.indices = std::min<uint64_t>(draw.indices, held + most_zeros);
    const Slice slice = uploads_.padded_copy(*buffer, offset, held * size, draw.indices * size);
    if (!slice.buffer) return false;
    batches_.draws().push(backend::SetIndexBuffer{slice.buffer, slice.offset, state.type});
    state_.dirty |= dirty_index_buffer;
    return record_instances(draw);
}

}  // namespace planish::context
