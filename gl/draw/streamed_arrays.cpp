#include "draw/streamed_arrays.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "draw/primitives.h"

namespace planish::gl {
namespace {

/// Whether it can be copied as it lies, gaps and all.
bool is_fetchable_as_is(const VertexSource& source) {
    constexpr uint32_t widest_worthwhile = 128;
    return source.in_client && source.format.type != GL_DOUBLE && (source.offset | source.stride) % 4 == 0 &&
           source.stride >= source.format.bytes && source.stride <= widest_worthwhile;
}

}  // namespace

bool StreamedArrays::Run::take_in(const VertexSource& other) {
    if (!as_is || other.stride != stride || other.divisor != source->divisor) return false;
    const uintptr_t first = std::min(begin, other.offset), last = std::max(end, other.offset + other.format.bytes);
    if (last - first > stride) return false;
    begin = first;
    end = last;
    return true;
}

void StreamedArrays::Run::copy(Context& gl, Elements elements, std::byte* to) const {
    if (!as_is) return source->pack(gl, elements, to);
    const auto* from = reinterpret_cast<const std::byte*>(begin + uint64_t{elements.first} * stride);
    std::memcpy(to, from, (elements.count - 1) * stride + (end - begin));
}

inline uint32_t StreamedArrays::add_to_run(const VertexSource& source) {
    const bool as_is = is_fetchable_as_is(source);
    for (uint32_t run = 0; as_is && run < run_count_; ++run) {
        if (runs_[run].take_in(source)) return run;
    }
    runs_[run_count_] = {&source, source.offset, source.offset + source.format.bytes,
                         as_is ? source.stride : source.packed_stride(), as_is};
    return run_count_++;
}

void StreamedArrays::choose(std::span<const VertexSource> sources, uint32_t slots, bool keeps_numbers) {
    keeps_numbers_ = keeps_numbers || slots == 0;
    shares_blocks_ = !keeps_numbers_ && slots + 1 == 1U << sources.size();
    run_count_ = 0;
    std::array<uint32_t, max_vertex_buffers> run_of;
    for (uint32_t left = slots; left != 0; left &= left - 1) {
        const uint32_t slot = std::countr_zero(left);
        run_of[slot] = add_to_run(sources[slot]);
        shares_blocks_ &= sources[slot].divisor == 0;
    }

    bool is_alike = std::exchange(slots_, slots) == slots;
    for (uint32_t left = slots; left != 0; left &= left - 1) {
        const uint32_t slot = std::countr_zero(left);
        const Run& run = runs_[run_of[slot]];
        const Place place{run_of[slot], static_cast<uint32_t>(sources[slot].offset - run.begin), run.stride};
        if (places_[slot] == place) continue;
        places_[slot] = place;
        is_alike = false;
    }
    if (!is_alike || !shares_blocks_) capacity_ = next_vertex_ = 0;
}

/// Each block for the same layout is twice as large as the last, so little is wasted when the layout changes.
uint64_t StreamedArrays::capacity_for(Elements vertices) const {
    constexpr uint32_t largest_shared_block = 64 << 10;
    if (!shares_blocks_) return vertices.count;
    uint32_t vertex_bytes = 0;
    for (const Run& run : runs()) vertex_bytes += run.stride;
    return std::max(vertices.count, std::min<uint64_t>(2 * capacity_, largest_shared_block / vertex_bytes));
}

void StreamedArrays::start_block(Context& gl, const Draw& call, Elements vertices, uint64_t index_bytes) {
    const Elements held{keeps_numbers_ ? vertices.first : 0, capacity_for(vertices)};
    capacity_ = next_vertex_ = 0;
    uint64_t size = 0;
    for (uint32_t i = 0; i < run_count_; ++i) {
        // Nothing is stored for the elements before the first, but they must lie in the buffer.
        const Elements elements = runs_[i].source->elements_for(call, held);
        const uint64_t skipped = uint64_t{elements.first} * runs_[i].stride;
        const uint64_t start = std::max(size, skipped);
        origins_[i] = start - skipped;
        size = start + elements.count * runs_[i].stride;
    }
    stream_.make_room(gl, size + index_bytes);
    const uint32_t block = stream_.cut(size);
    for (uint32_t i = 0; i < run_count_; ++i) origins_[i] += block;
    next_vertex_ = held.first;
    capacity_ = shares_blocks_ ? held.count : 0;
    is_bound_ = false;
}

void StreamedArrays::bind_block(Context& gl) {
    for (uint32_t left = slots_; left != 0; left &= left - 1) {
        const uint32_t slot = std::countr_zero(left);
        const Place& place = places_[slot];
        gl.gpu.set_vertex_buffer(slot, stream_.buffer(), place.stride, origins_[place.run] + place.offset);
    }
    is_bound_ = true;
}

StreamedArrays::Shift StreamedArrays::stream(Context& gl, const Draw& call, Elements vertices,
                                             std::span<const std::byte> indices) {
    const uint64_t index_bytes = (indices.size() + StreamBuffer::alignment - 1) & ~size_t{StreamBuffer::alignment - 1};
    if (next_vertex_ + vertices.count > capacity_ || !stream_.has_room(index_bytes))
        start_block(gl, call, vertices, index_bytes);
    Shift shift{.lowered = vertices.first - next_vertex_};

    const Mapping mapping = stream_.map(gl);
    for (uint32_t i = 0; i < run_count_; ++i) {
        const Run& run = runs_[i];
        const uint64_t first = run.source->divisor == 0 ? next_vertex_ : 0;
        run.copy(gl, run.source->elements_for(call, vertices), mapping.data() + origins_[i] + first * run.stride);
    }
    next_vertex_ += vertices.count;
    if (!is_bound_) bind_block(gl);
    if (indices.empty()) return shift;

    const uint32_t offset = stream_.cut(index_bytes);
    std::memcpy(mapping.data() + offset, indices.data(), indices.size());
    gl.gpu.set_index_buffer(stream_.buffer(), gpu_index_type(call.index_type));
    shift.first_index = offset >> index_shift(call.index_type);
    return shift;
}

}  // namespace planish::gl
