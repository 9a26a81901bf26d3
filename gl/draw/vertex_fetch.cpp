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

void VertexFetch::assign_slots(Context& gl, const VertexArray& arrays) {
    const ShaderInputs& inputs = gl.programs.draw.inputs;
    ShaderInputs constants;
    layout_.count = copied_slots_ = watched_slots_ = 0;
    for (uint32_t left = inputs.locations; left != 0; left &= left - 1) {
        const auto location = static_cast<uint8_t>(std::countr_zero(left));
        const Attribute attribute = arrays.source_of(inputs.attributes[location]);
        if (!arrays.has(attribute) || layout_.count == max_vertex_buffers) {
            constants.add(location, attribute);
            continue;
        }
        feeds_[layout_.count++] = {attribute, location};
    }
    streamed_.forget_bindings();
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

[[gnu::always_inline]] inline bool VertexFetch::find_source(Context& gl, const VertexArray& arrays, uint32_t slot) {
    const VertexSource& source = *std::construct_at(&sources_[slot], arrays, feeds_[slot].attribute);
    const bool is_copied = needs_copy(source);
    if (!is_copied) bind_buffer(gl, slot, 0);
    const bool is_watched = !is_copied && source.buffer && source.buffer->watches_reads();
    copied_slots_ = (copied_slots_ & ~(1U << slot)) | uint32_t{is_copied} << slot;
    watched_slots_ = (watched_slots_ & ~(1U << slot)) | uint32_t{is_watched} << slot;
    const InputLayouts::Input input(feeds_[slot].location, source.format.fetched, source.divisor);
    return std::exchange(layout_.inputs[slot], input) != input;
}

void VertexFetch::bind(Context& gl, const VertexArray& arrays) {
    const bool had_copies = copies();
    // Beside copies, a buffer was left bound from the last draw's first vertex.
    const bool all_changed = gl.dirty & (dirty::vertex_format | dirty::vertex_buffers) || mixes_copies_with_buffers();
    const AttributeMask repointed = std::exchange(gl.vertex_arrays.repointed, 0);
    bool is_new_layout = gl.dirty & dirty::vertex_format;
    if (is_new_layout) assign_slots(gl, arrays);
    for (uint32_t slot = 0; slot < layout_.count; ++slot) {
        const Attribute attribute = feeds_[slot].attribute;
        if (all_changed || (repointed >> attribute | repointed >> arrays.arrays[attribute].binding) & 1)
            is_new_layout |= find_source(gl, arrays, slot);
    }
    if (is_new_layout) gl.gpu.set_input_layout(layouts_.find(layout_));
    if (had_copies || copies()) streamed_.choose(sources(), copied_slots_, gl.programs.draw.inputs.reads_vertex_id);
}

void VertexFetch::skip_in_buffers(Context& gl, uint32_t vertices) const {
    for (uint32_t slot = 0; slot < layout_.count; ++slot) {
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
