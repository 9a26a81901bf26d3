#include "draw/array_copies.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace planish::gl {
namespace {

using SixteenBytes = uint8_t __attribute__((vector_size(16)));
using EightShorts = uint16_t __attribute__((vector_size(16)));
using FourWords = uint32_t __attribute__((vector_size(16)));

using IndexBounds = std::pair<uint32_t, uint32_t>;

/// The least and the greatest, or the wrong way round if there are none.
template <typename Index>
IndexBounds bounds_one_by_one(std::span<const std::byte> bytes, std::optional<uint32_t> restart_index) {
    IndexBounds bounds{UINT32_MAX, 0};
    for (size_t at = 0; at < bytes.size(); at += sizeof(Index)) {
        Index index;
        std::memcpy(&index, &bytes[at], sizeof index);
        if (index == restart_index) continue;
        bounds = {std::min<uint32_t>(bounds.first, index), std::max<uint32_t>(bounds.second, index)};
    }
    return bounds;
}

/// The same, a register of `Lanes` at a time. The last overlaps the one before it.
template <typename Index, typename Lanes>
IndexBounds index_bounds(std::span<const std::byte> bytes, const Draw& call) {
    if (call.restart_index || bytes.size() < sizeof(Lanes)) return bounds_one_by_one<Index>(bytes, call.restart_index);
    const auto load = [&](size_t at) {
        Lanes lanes;
        std::memcpy(&lanes, &bytes[at], sizeof lanes);
        return lanes;
    };
    const size_t last = bytes.size() - sizeof(Lanes);
    Lanes least = load(last), greatest = least;
    const auto enclose = [&](Lanes low, Lanes high) {
        least = low < least ? low : least;
        greatest = high > greatest ? high : greatest;
    };
    for (size_t at = 0; at < last; at += sizeof(Lanes)) enclose(load(at), load(at));
    // Two folds bring the answers into the first word.
    const auto fold = [&](auto shuffle) {
        enclose(std::bit_cast<Lanes>(shuffle(std::bit_cast<FourWords>(least))),
                std::bit_cast<Lanes>(shuffle(std::bit_cast<FourWords>(greatest))));
    };
    fold([](FourWords words) { return FourWords{words[2], words[3], words[0], words[1]}; });
    fold([](FourWords words) { return FourWords{words[1], words[0], words[3], words[2]}; });
    Index low = least[0], high = greatest[0];
    for (size_t lane = 1; lane * sizeof(Index) < sizeof(uint32_t); ++lane) {
        low = std::min<Index>(low, least[lane]);
        high = std::max<Index>(high, greatest[lane]);
    }
    return {low, high};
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

IndexReader::IndexReader(Context& gl, const VertexArray& arrays, const Draw& call)
    : shift_(index_shift(call.index_type)) {
    BufferObject* buffer = arrays.index_buffer.get();
    if (!buffer) {
        bytes_ = client_indices(call);
        return;
    }
    const uint64_t offset = std::min<uint64_t>(reinterpret_cast<uintptr_t>(call.indices), buffer->size());
    const uint64_t size = std::min<uint64_t>(call.count, (buffer->size() - offset) >> shift_) << shift_;
    require_usable(*buffer, offset, size);
    opened_ = buffer->read(gl, offset, size);
    bytes_ = opened_.bytes();
}

uint32_t IndexReader::operator[](size_t position) const {
    uint32_t index = 0;
    std::memcpy(&index, &bytes_[position << shift_], size_t{1} << shift_);
    return index;
}

Elements vertices_named(std::span<const std::byte> indices, const Draw& call) {
    const auto [least, greatest] =
        call.index_type == GL_UNSIGNED_SHORT ? index_bounds<uint16_t, EightShorts>(indices, call)
        : call.index_type == GL_UNSIGNED_INT ? index_bounds<uint32_t, FourWords>(indices, call)
                                             : index_bounds<uint8_t, SixteenBytes>(indices, call);
    const int64_t first = int64_t{least} + call.base_vertex;
    if (least > greatest || first < 0 || first > UINT32_MAX) return {};
    return {static_cast<uint32_t>(first), uint64_t{greatest} - least + 1};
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
