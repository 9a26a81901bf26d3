#include "draw/vertex_fetch.h"

#include <bit>
#include <memory>

#include "objects/array_rules.h"

namespace planish::gl {
namespace {

bool needs_copy(const VertexSource& source) {
    return source.in_client ||
           (source.buffer && (source.format.type == GL_DOUBLE || source.stride > max_vertex_stride));
}

}  // namespace

void VertexFetch::bind_formats(Context& gl, const VertexArray& arrays) {
    const ShaderInputs& inputs = gl.programs.draw.inputs;
    InputLayouts::Key key;
    ShaderInputs constants;
    for (uint32_t left = inputs.locations; left != 0; left &= left - 1) {
        const auto location = static_cast<uint16_t>(std::countr_zero(left));
        const Attribute attribute = arrays.source_of(inputs.attributes[location]);
        if (!arrays.has(attribute) || key.count == max_vertex_buffers) {
            constants.add(location, attribute);
            continue;
        }
        const uint32_t slot = key.count++;
        attributes_[slot] = attribute;
        key.inputs[slot] = {location, static_cast<uint16_t>(arrays.arrays[attribute].format.fetched),
                            arrays.binding_of(attribute).divisor};
    }
    source_count_ = key.count;
    streamed_.forget_bindings();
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

void VertexFetch::bind_buffers(Context& gl, const VertexArray& arrays) {
    copied_slots_ = 0;
    watched_ = false;
    for (uint32_t slot = 0; slot < source_count_; ++slot) {
        const VertexSource& source = *std::construct_at(&sources_[slot], arrays, attributes_[slot]);
        if (needs_copy(source)) {
            copied_slots_ |= 1U << slot;
        } else {
            bind_buffer(gl, slot, 0);
            watched_ |= source.buffer && source.buffer->watches_reads();
        }
    }
    streamed_.choose(sources(), copied_slots_, gl.programs.draw.inputs.reads_vertex_id);
}

void VertexFetch::skip_in_buffers(Context& gl, uint32_t vertices) const {
    for (uint32_t slot = 0; slot < source_count_; ++slot) {
        if (!(copied_slots_ >> slot & 1)) bind_buffer(gl, slot, vertices);
    }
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

void VertexFetch::note_reads(const Draw& call, Elements vertices) const {
    for (const VertexSource& source : sources()) {
        if (!source.buffer || !source.buffer->watches_reads()) continue;
        const Elements read = source.elements_for(call, vertices);
        const uint64_t begin = source.offset + uint64_t{read.first} * source.stride;
        source.buffer->note_read(begin, begin + (read.count - 1) * source.stride + source.format.bytes);
    }
}

}  // namespace planish::gl
