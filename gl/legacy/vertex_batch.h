/// The vertices of glBegin and glEnd, gathered so that many primitives take few draws.
#pragma once

#include <span>
#include <vector>

#include "draw/draw.h"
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

/// What lies between one glBegin and its glEnd.
struct VertexRun {
    GLenum mode = GL_POINTS;
    uint32_t first = 0;
    uint32_t count = 0;
};

class VertexBatch {
public:
    using Words = std::array<float, 4>;

    explicit VertexBatch(AttributeMask carried = 0) : layout_(carried) {}

    const VertexLayout& layout() const { return layout_; }
    uint32_t vertex_count() const { return vertex_count_; }
    std::span<const Words> words() const { return {words_.data(), size_t{vertex_count_} * layout_.count}; }

    /// Leaves it empty.
    void clear() {
        vertex_count_ = 0;
        runs.clear();
    }
    /// Leaves it empty, with that layout.
    void reset(const VertexLayout& layout);
    void set_type(Attribute attribute, ScalarType type);

    bool has_room() const { return vertex_count_ < capacity_; }
    void add_vertex_in_room(const Words& position, const CurrentAttributes& current) {
        const uint32_t count = layout_.count;
        Words* const vertex = words_.data() + size_t{vertex_count_++} * count;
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
    void grow();

    uint32_t vertex_count_ = 0;
    uint32_t capacity_ = 0;  ///< The vertices that `words_` has room for.
    std::vector<Words> words_;
    VertexLayout layout_;
    bool is_described_ = false;  ///< By `arrays_`.
    LentArrays arrays_;
};

constexpr bool is_primitive_mode(GLenum mode) {
    return mode <= GL_TRIANGLE_STRIP_ADJACENCY;
}

/// How many of that many vertices belong to whole primitives.
uint32_t whole_vertices(GLenum mode, uint32_t count);

/// Adds the indices of a list of the run's points, lines or triangles, and gives that list's mode. Each primitive keeps
/// its winding, and has its provoking vertex last. The run must have no adjacency.
GLenum append_indices(const VertexRun& run, std::vector<uint32_t>& indices);

/// The same primitives as some runs, in the fewest and quickest draws.
struct MergedRuns {
    /// The runs must lie in order in their arrays.
    void merge(std::span<const VertexRun> runs);

    std::vector<uint32_t> indices;
    std::vector<Draw> draws;  ///< Their `indices` are offsets from the first of those.
};

/// Whether the state would show no difference between runs and their merged form. Call validate_draw first.
bool can_merge_runs(const Context& gl);

void draw_runs(Context& gl, const LentArrays& arrays, std::span<const VertexRun> runs);
/// `indices` is where their indices start: an address, or an offset in the array's index buffer.
void draw_merged(Context& gl, const LentArrays& arrays, std::span<const Draw> draws, const void* indices);

}  // namespace planish::gl
