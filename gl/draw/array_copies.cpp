#include "draw/array_copies.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "draw/primitives.h"

namespace planish::gl {
namespace {

/// The least and the greatest, or the wrong way round if there are none. It has no branches, so that it is vectorised.
template <typename Index, bool restarts>
std::pair<uint32_t, uint32_t> index_bounds(std::span<const std::byte> bytes, Index restart_index) {
    constexpr Index top = std::numeric_limits<Index>::max();
    Index least = top, greatest = 0;
    const size_t count = bytes.size() / sizeof(Index);
    for (size_t i = 0; i < count; ++i) {
        Index index;
        std::memcpy(&index, bytes.data() + i * sizeof index, sizeof index);
        const bool skipped = restarts && index == restart_index;
        least = std::min<Index>(least, skipped ? top : index);
        greatest = std::max<Index>(greatest, skipped ? 0 : index);
    }
    return {least, greatest};
}

template <typename Index>
std::pair<uint32_t, uint32_t> index_bounds(std::span<const std::byte> bytes, std::optional<uint32_t> restart_index) {
    return restart_index ? index_bounds<Index, true>(bytes, *restart_index) : index_bounds<Index, false>(bytes, 0);
}

template <size_t bytes>
void gather(std::byte* to, const std::byte* from, size_t stride, size_t count) {
    for (size_t i = 0; i < count; ++i) std::memcpy(to + i * bytes, from + i * stride, bytes);
}

void pack_elements(const VertexSource& source, const std::byte* from, size_t count, std::byte* to) {
    const size_t packed = source.packed_stride();
    if (source.format.type == GL_DOUBLE) {
        for (size_t i = 0; i < count; ++i)
            std::memcpy(to + i * packed, source.format.decode(from + i * source.stride).words.data(), packed);
        return;
    }
    switch (source.format.bytes) {
    case 4: return gather<4>(to, from, source.stride, count);
    case 8: return gather<8>(to, from, source.stride, count);
    case 12: return gather<12>(to, from, source.stride, count);
    case 16: return gather<16>(to, from, source.stride, count);
    default:
        for (size_t i = 0; i < count; ++i) std::memcpy(to + i * packed, from + i * source.stride, source.format.bytes);
    }
}

}  // namespace

IndexReader::IndexReader(Context& gl, const VertexArray& arrays, const Draw& call) {
    const uint32_t shift = index_shift(call.index_type);
    const uint64_t wanted = uint64_t{call.count} << shift;
    BufferObject* buffer = arrays.index_buffer.get();
    if (!buffer) {
        if (call.indices) bytes_ = {static_cast<const std::byte*>(call.indices), wanted};
        return;
    }
    const uint64_t offset = std::min<uint64_t>(reinterpret_cast<uintptr_t>(call.indices), buffer->size());
    const uint64_t size = std::min(wanted, (buffer->size() - offset) >> shift << shift);
    require_usable(*buffer, offset, size);
    opened_ = buffer->read(gl, offset, size);
    bytes_ = opened_.bytes();
}

Elements IndexReader::vertices(const Draw& call) const {
    const auto [least, greatest] =
        call.index_type == GL_UNSIGNED_SHORT ? index_bounds<uint16_t>(bytes_, call.restart_index)
        : call.index_type == GL_UNSIGNED_INT ? index_bounds<uint32_t>(bytes_, call.restart_index)
                                             : index_bounds<uint8_t>(bytes_, call.restart_index);
    const int64_t first = int64_t{least} + call.base_vertex;
    if (least > greatest || first < 0 || first > UINT32_MAX) return {};
    return {static_cast<uint32_t>(first), uint64_t{greatest} - least + 1};
}

Elements VertexSource::elements_for(const Draw& call, Elements vertices) const {
    if (divisor == 0) return vertices;
    return {0, uint64_t{call.first_instance} + (call.instances - 1) / divisor + 1};
}

void VertexSource::pack(Context& gl, Elements elements, std::byte* to) const {
    const uint64_t start = offset + uint64_t{elements.first} * stride;
    if (in_client) return pack_elements(*this, reinterpret_cast<const std::byte*>(start), elements.count, to);

    uint64_t held = 0;
    if (buffer && offset < buffer->size() && start + format.bytes <= buffer->size())
        held = stride ? std::min(elements.count, (buffer->size() - start - format.bytes) / stride + 1) : elements.count;
    if (held != 0) {
        const uint64_t size = (held - 1) * stride + format.bytes;
        require_usable(*buffer, start, size);
        pack_elements(*this, buffer->read(gl, start, size).data(), held, to);
    }
    std::fill(to + held * packed_stride(), to + elements.count * packed_stride(), std::byte{});
}

}  // namespace planish::gl
