#include "legacy/vertex_batch.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace planish::gl {

VertexLayout::VertexLayout(AttributeMask carried) : mask(carried | bit(attribute_position)) {
    for (AttributeMask left = carried & ~bit(attribute_position); left != 0; left &= left - 1)
        attributes[count++] = static_cast<Attribute>(std::countr_zero(left));
}

void VertexLayout::describe(VertexArray& arrays, const void* first, BufferObject* buffer) const {
    static const VertexFormat formats[] = {
        {4, GL_FLOAT}, {4, GL_INT, Conversion::none}, {4, GL_UNSIGNED_INT, Conversion::none}};
    const auto stride = static_cast<GLsizei>(count * attribute_bytes);
    auto address = reinterpret_cast<uintptr_t>(first);
    arrays.enabled = 0;
    for (const Attribute each : carried()) {
        const VertexFormat& format = formats[static_cast<size_t>(types[each])];
        arrays.set(each, format, stride, reinterpret_cast<const void*>(address), buffer);
        address += attribute_bytes;
    }
}

void VertexBatch::reset(const VertexLayout& layout) {
    clear();
    layout_ = layout;
    end_ = words_.data() + words_.size() / layout_.count * layout_.count;
    is_described_ = false;
}

void VertexBatch::grow() {
    constexpr size_t least_capacity = 64;
    words_.resize(std::max(2 * size_t{vertex_count_}, least_capacity) * layout_.count);
    keep_vertices(vertex_count_);
    end_ = words_.data() + words_.size();
    is_described_ = false;
}

void VertexBatch::copy_vertex(const VertexBatch& from, uint32_t index) {
    if (!has_room()) grow();
    next_ = std::copy_n(from.words_.data() + size_t{index} * layout_.count, layout_.count, next_);
    ++vertex_count_;
}

void VertexBatch::read_vertex(uint32_t index, CurrentAttributes& values) const {
    const Words* words = words_.data() + size_t{index} * layout_.count;
    for (const Attribute each : layout_.carried()) values.values[each] = {*words++, layout_.types[each]};
}

void VertexBatch::end_run(GLenum mode, uint32_t first) {
    const uint32_t count = whole_vertices(mode, vertex_count_ - first);
    if (first + count != vertex_count_) keep_vertices(first + count);
    if (count == 0) return;
    VertexRun& run = runs.emplace_back();
    run.mode = mode;
    run.first = first;
    run.count = count;
}

const LentArrays& VertexBatch::arrays() {
    if (!std::exchange(is_described_, true)) layout_.describe(arrays_.edit(), words_.data(), nullptr);
    return arrays_;
}

}  // namespace planish::gl
