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

    uint32_t stride() const { return count * attribute_bytes; }
    /// Enables those arrays and no others. With a buffer, `first` is an offset.
    void describe(VertexArray& arrays, const void* first, BufferObject* buffer) const;

    AttributeMask mask = bit(attribute_position);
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

    const VertexLayout& layout() const { return layout_; }
    uint32_t vertex_count() const { return vertex_count_; }
    std::span<const Words> words() const { return {words_.data(), size_t{vertex_count_} * layout_.count}; }

    /// Gives every vertex one more attribute. Those that it has already take that value.
    void carry(Attribute attribute, const AttributeValue& value);
    void set_type(Attribute attribute, ScalarType type) { layout_.types[attribute] = type; }

    void add_vertex(const Words& position, const CurrentAttributes& current) {
        Words* const vertex = new_vertex();
        vertex[0] = position;
        for (uint32_t i = 1; i < layout_.count; ++i) vertex[i] = current.values[layout_.attributes[i]].words;
    }
    /// The other batch, which may be this one, must have the same layout.
    void copy_vertex(const VertexBatch& from, uint32_t index);
    /// Makes the vertices from `first` on a run, without those that complete no primitive.
    void end_run(GLenum mode, uint32_t first);
    /// Leaves it empty, with that layout.
    void reset(const VertexLayout& layout = {});

    std::vector<VertexRun> runs;

private:
    Words* new_vertex() {
        const size_t used = size_t{vertex_count_} * layout_.count;
        if (used + layout_.count > words_.size()) [[unlikely]] {
            words_.resize(2 * (used + layout_.count));
        }
        ++vertex_count_;
        return words_.data() + used;
    }

    VertexLayout layout_;
    uint32_t vertex_count_ = 0;
    std::vector<Words> words_;  ///< Longer than its vertices need.
};

constexpr bool is_primitive_mode(GLenum mode) {
    return mode <= GL_TRIANGLE_STRIP_ADJACENCY;
}

/// How many of that many vertices belong to whole primitives.
uint32_t whole_vertices(GLenum mode, uint32_t count);

/// Adds the indices of a list of the run's points, lines or triangles, and gives that list's mode. Each primitive keeps
/// its winding, and has its provoking vertex last. The run must have no adjacency.
GLenum append_indices(const VertexRun& run, std::vector<uint32_t>& indices);

/// The same primitives as some runs, in the fewest draws.
struct MergedRuns {
    void merge(std::span<const VertexRun> runs);

    std::vector<uint32_t> indices;
    std::vector<Draw> draws;  ///< Their `indices` are offsets from the first of those.
};

/// Whether the state would show no difference between runs and their merged form.
bool can_merge_runs(const Context& gl);

void draw_runs(Context& gl, const VertexArray& arrays, std::span<const VertexRun> runs);
/// `indices` is where their indices start: an address, or an offset in the array's index buffer.
void draw_merged(Context& gl, const VertexArray& arrays, std::span<const Draw> draws, const void* indices);

}  // namespace planish::gl
