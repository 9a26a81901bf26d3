#include "draw/vertex_fetch.h"

#include <bit>
#include <cstring>
#include <memory>

#include "draw/primitives.h"
#include "objects/array_rules.h"

namespace planish::gl {
namespace {

bool needs_copy(const VertexSource& source) {
    return source.in_client ||
           (source.buffer && (source.format.type == GL_DOUBLE || source.stride > max_vertex_stride));
}

/// Whether it can be copied as it lies, gaps and all.
bool is_fetchable_as_is(const VertexSource& source) {
    constexpr uint32_t widest_worthwhile = 128;
    return source.in_client && source.format.type != GL_DOUBLE && (source.offset | source.stride) % 4 == 0 &&
           source.stride >= source.format.bytes && source.stride <= widest_worthwhile;
}

/// One copy into the stream: of client memory as it lies, which serves every array that is interleaved there, or of one
/// array packed.
struct Run {
    const VertexSource* source;
    bool as_is;
    uintptr_t begin, end;  ///< Enclose element zero of each array.
    uint32_t stride;
    Elements elements;
    uint64_t at;  ///< Where the first of those goes, from the start of the piece.

    bool take_in(const VertexSource& other) {
        if (!as_is || other.stride != stride || other.divisor != source->divisor) return false;
        const uintptr_t first = std::min(begin, other.offset), last = std::max(end, other.offset + other.format.bytes);
        if (last - first > stride) return false;
        begin = first;
        end = last;
        return true;
    }
    void copy(Context& gl, std::byte* to) const {
        if (!as_is) return source->pack(gl, elements, to);
        const auto* from = reinterpret_cast<const std::byte*>(begin + uint64_t{elements.first} * stride);
        std::memcpy(to, from, (elements.count - 1) * stride + (end - begin));
    }
};

}  // namespace

void VertexFetch::bind(Context& gl, const VertexArray& arrays) {
    const ShaderInputs& inputs = gl.programs.draw.inputs;
    InputLayouts::Key key;
    ShaderInputs constants;
    copied_slots_ = 0;
    watched_ = false;
    for (uint32_t left = inputs.locations; left != 0; left &= left - 1) {
        const auto location = static_cast<uint16_t>(std::countr_zero(left));
        const Attribute attribute = arrays.source_of(inputs.attributes[location]);
        if (!arrays.has(attribute) || key.count == max_vertex_buffers) {
            constants.add(location, attribute);
            continue;
        }
        const uint32_t slot = key.count++;
        const VertexSource& source = *std::construct_at(&sources_[slot], arrays, attribute);
        key.inputs[slot] = {location, static_cast<uint16_t>(source.format.fetched), source.divisor};
        if (needs_copy(source)) {
            copied_slots_ |= 1U << slot;
        } else {
            bind_buffer(gl, slot, 0);
            watched_ |= source.buffer && source.buffer->watches_reads();
        }
    }
    source_count_ = key.count;
    gl.gpu.set_input_layout(layouts_.find(key));
    if (constants == constants_) return;
    constants_ = constants;
    gl.dirty |= dirty::current_attributes;
}

[[gnu::always_inline]] inline void VertexFetch::bind_buffer(Context& gl, uint32_t slot,
                                                            uint32_t skipped_vertices) const {
    const VertexSource& source = sources_[slot];
    if (!source.buffer) return gl.gpu.set_vertex_buffer(slot, {}, 0);
    const uint64_t offset = source.offset + (source.divisor ? 0 : uint64_t{skipped_vertices} * source.stride);
    gl.gpu.set_vertex_buffer(slot, source.buffer->for_fetching(dirty::vertex_buffers), source.stride,
                             std::min<uint64_t>(offset, DataStore::max_size));
}

void VertexFetch::bind_constants(Context& gl) const {
    for (uint32_t left = constants_.locations; left != 0; left &= left - 1) {
        const uint32_t location = std::countr_zero(left);
        gl.gpu.set_constant_attribute(location, gl.current.values[constants_.attributes[location]].numbers());
    }
}

uint64_t VertexFetch::vertices_held() const {
    uint64_t fewest = UINT64_MAX;
    for (const VertexSource& source : sources()) {
        if (!source.buffer || source.divisor != 0 || source.stride == 0) continue;
        const uint32_t room = source.buffer->size() - std::min<uint64_t>(source.offset, source.buffer->size());
        fewest = std::min<uint64_t>(fewest, (uint64_t{room} + source.stride - 1) / source.stride);
    }
    return fewest;
}

uint32_t VertexFetch::stream(Context& gl, const Draw& call, Elements vertices, std::span<const std::byte> indices) {
    std::array<Run, max_vertex_buffers> runs;
    std::array<const Run*, max_vertex_buffers> run_of{};
    Run* runs_end = runs.data();
    for (uint32_t left = copied_slots_; left != 0; left &= left - 1) {
        const uint32_t slot = std::countr_zero(left);
        const VertexSource& source = sources_[slot];
        const bool as_is = is_fetchable_as_is(source);
        Run* run =
            as_is ? std::find_if(runs.data(), runs_end, [&](Run& each) { return each.take_in(source); }) : runs_end;
        if (run == runs_end) {
            *runs_end++ = {&source,
                           as_is,
                           source.offset,
                           source.offset + source.format.bytes,
                           as_is ? source.stride : source.packed_stride(),
                           source.elements_for(call, vertices),
                           0};
        }
        run_of[slot] = run;
    }

    // A shader that reads gl_VertexID must get the true numbers, so then the copies leave room for the earlier
    // vertices.
    const uint32_t lowered = copies() && !gl.programs.draw.inputs.reads_vertex_id ? vertices.first : 0;
    const auto bytes_before = [&](const Run& run) {
        return uint64_t{run.source->divisor ? 0 : vertices.first - lowered} * run.stride;
    };
    uint64_t size = (indices.size() + 3) & ~size_t{3};
    for (Run* run = runs.data(); run != runs_end; ++run) {
        run->at = std::max(size, bytes_before(*run));
        size = run->at + run->elements.count * run->stride;
    }

    const StreamBuffer::Piece piece = stream_.allocate(gl, size);
    std::byte* const memory = piece.mapping.data() + piece.offset;
    for (const Run* run = runs.data(); run != runs_end; ++run) run->copy(gl, memory + run->at);
    if (!indices.empty()) {
        std::memcpy(memory, indices.data(), indices.size());
        gl.gpu.set_index_buffer(piece.buffer, gpu_index_type(call.index_type), piece.offset);
    }
    for (uint32_t slot = 0; copies() && slot < source_count_; ++slot) {
        const Run* run = run_of[slot];
        if (!run) {
            bind_buffer(gl, slot, lowered);
            continue;
        }
        const uint64_t within = sources_[slot].offset - run->begin;
        gl.gpu.set_vertex_buffer(slot, piece.buffer, run->stride, piece.offset + run->at - bytes_before(*run) + within);
    }
    return lowered;
}

void VertexFetch::note_reads(const Draw& call, Elements vertices) const {
    for (const VertexSource& source : sources()) {
        if (!source.buffer || !source.buffer->watches_reads()) continue;
        const Elements read = source.elements_for(call, vertices);
        const uint64_t begin = source.offset + uint64_t{read.first} * source.stride;
        source.buffer->note_read(begin, begin + (read.count - 1) * source.stride + source.format.bytes);
    }
}

}  // namespace planish::gl
