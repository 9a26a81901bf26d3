/// The vertices of glBegin and glEnd, gathered so that many primitives take few draws.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "legacy/vertex_runs.h"
#include "state/current_attributes.h"

namespace planish::gl {

/// The attributes that each vertex carries: four words for each, with the position first.
struct VertexLayout {
    static constexpr uint32_t attribute_bytes = 16;

    /// The position is carried whether or not it is named.
    explicit VertexLayout(AttributeMask carried = 0);

    std::span<const Attribute> carried() const { return {attributes.data(), count}; }
    /// Enables those arrays and no others. With a buffer, `first` is an offset.
    void describe(VertexArray& arrays, const void* first, BufferObject* buffer) const;

    AttributeMask mask;
    uint32_t count = 1;
    std::array<Attribute, attribute_count> attributes{attribute_position};
    std::array<ScalarType, attribute_count> types{};  ///< By Attribute.
};

class VertexBatch {
public:
    using Words = std::array<float, 4>;

    explicit VertexBatch(AttributeMask carried = 0) : layout_(carried) {}
    VertexBatch(VertexBatch&&) = default;
    VertexBatch& operator=(VertexBatch&&) = default;

    const VertexLayout& layout() const { return layout_; }
    uint32_t vertex_count() const { return vertex_count_; }
    std::span<const Words> words() const { return {words_.data(), size_t{vertex_count_} * layout_.count}; }

    /// Leaves it empty.
    void clear() {
        keep_vertices(0);
        runs.clear();
    }
    /// Leaves it empty, with that layout.
    void reset(const VertexLayout& layout);
    void set_type(Attribute attribute, ScalarType type) {
        if (layout_.types[attribute] == type) return;
        layout_.types[attribute] = type;
        is_described_ = false;
    }

    bool has_room() const { return next_ != end_; }
    void add_vertex_in_room(const Words& position, const CurrentAttributes& current) {
        const uint32_t count = layout_.count;
        Words* const vertex = std::exchange(next_, next_ + count);
        ++vertex_count_;
        vertex[0] = position;
        for (uint32_t i = 1; i < count; ++i) vertex[i] = current.values[layout_.attributes[i]].words;
    }
    void add_vertex(const Words& position, const CurrentAttributes& current) {
        if (!has_room()) grow();
        add_vertex_in_room(position, current);
    }
    /// The other batch, which may be this one, must have the same layout.
    void copy_vertex(const VertexBatch& from, uint32_t index);
    /// Sets the attributes that the vertex carries, and leaves the others.
    void read_vertex(uint32_t index, CurrentAttributes& values) const;
    /// Makes the vertices from `first` on a run, without those that complete no primitive.
    void end_run(GLenum mode, uint32_t first);

    /// Its vertices as client arrays.
    const LentArrays& arrays();

    std::vector<VertexRun> runs;

private:
    void keep_vertices(uint32_t count) {
        vertex_count_ = count;
        next_ = words_.data() + size_t{count} * layout_.count;
    }
    void grow();

    Words* next_ = nullptr;
    Words* end_ = nullptr;  ///< Of the last vertex that `words_` has room for.
    uint32_t vertex_count_ = 0;
    std::vector<Words> words_;
    VertexLayout layout_;
    bool is_described_ = false;  ///< By `arrays_`.
    LentArrays arrays_;
};

}  // namespace planish::gl
