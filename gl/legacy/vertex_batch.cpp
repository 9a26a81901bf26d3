#include "legacy/vertex_batch.h"

#include <algorithm>

#include "legacy/fixed_function.h"
#include "programs/binding.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

struct ModeRule {
    uint32_t least;  ///< The vertices of the first primitive.
    uint32_t step;   ///< And of each further one.
    GLenum list;     ///< The mode of a list that draws the same.
};

/// By mode.
constexpr ModeRule mode_rules[] = {
    {1, 1, GL_POINTS},                    // points
    {2, 2, GL_LINES},                     // lines
    {2, 1, GL_LINES},                     // line loop
    {2, 1, GL_LINES},                     // line strip
    {3, 3, GL_TRIANGLES},                 // triangles
    {3, 1, GL_TRIANGLES},                 // triangle strip
    {3, 1, GL_TRIANGLES},                 // triangle fan
    {4, 4, GL_TRIANGLES},                 // quads
    {4, 2, GL_TRIANGLES},                 // quad strip
    {3, 1, GL_TRIANGLES},                 // polygon
    {4, 4, GL_LINES_ADJACENCY},           // These need a geometry shader, so they are never merged.
    {4, 1, GL_LINE_STRIP_ADJACENCY},      //
    {6, 6, GL_TRIANGLES_ADJACENCY},       //
    {6, 2, GL_TRIANGLE_STRIP_ADJACENCY},  //
};

/// Whether the second run could as well be more vertices of the first.
bool continues(const VertexRun& run, const VertexRun& next) {
    const ModeRule& rule = mode_rules[run.mode];
    return next.mode == run.mode && rule.least == rule.step && next.first == run.first + run.count;
}

}  // namespace

void VertexLayout::describe(VertexArray& arrays, const void* first, BufferObject* buffer) const {
    static const VertexFormat formats[] = {
        {4, GL_FLOAT}, {4, GL_INT, Conversion::none}, {4, GL_UNSIGNED_INT, Conversion::none}};
    arrays.enabled = 0;
    for (uint32_t i = 0; i < count; ++i) {
        const uintptr_t address = reinterpret_cast<uintptr_t>(first) + uintptr_t{i} * attribute_bytes;
        arrays.set(attributes[i], formats[static_cast<size_t>(types[attributes[i]])], static_cast<GLsizei>(stride()),
                   reinterpret_cast<const void*>(address), buffer);
    }
}

void VertexBatch::carry(Attribute attribute, const AttributeValue& value) {
    const size_t narrow = layout_.count;
    const size_t wide = narrow + 1;
    words_.resize(std::max(words_.size(), vertex_count_ * wide));
    for (size_t vertex = vertex_count_; vertex-- > 0;) {
        const Words* const from = words_.data() + vertex * narrow;
        Words* const to = words_.data() + vertex * wide;
        if (vertex > 0) std::copy_backward(from, from + narrow, to + narrow);
        to[narrow] = value.words;
    }
    layout_.mask |= bit(attribute);
    layout_.attributes[layout_.count++] = attribute;
    layout_.types[attribute] = value.type;
}

void VertexBatch::copy_vertex(const VertexBatch& from, uint32_t index) {
    Words* const vertex = new_vertex();
    std::copy_n(from.words_.data() + size_t{index} * layout_.count, layout_.count, vertex);
}

void VertexBatch::end_run(GLenum mode, uint32_t first) {
    const uint32_t count = whole_vertices(mode, vertex_count_ - first);
    vertex_count_ = first + count;
    if (count > 0) runs.push_back({mode, first, count});
}

void VertexBatch::reset(const VertexLayout& layout) {
    layout_ = layout;
    vertex_count_ = 0;
    runs.clear();
}

uint32_t whole_vertices(GLenum mode, uint32_t count) {
    const ModeRule& rule = mode_rules[mode];
    return count < rule.least ? 0 : count - (count - rule.least) % rule.step;
}

GLenum append_indices(const VertexRun& run, std::vector<uint32_t>& indices) {
    const auto add = [&](auto... vertices) { (indices.push_back(run.first + vertices), ...); };
    const ModeRule& rule = mode_rules[run.mode];
    for (uint32_t i = 0; i + rule.least <= run.count; i += rule.step) {
        switch (run.mode) {
        case GL_POINTS: add(i); break;
        case GL_TRIANGLES: add(i, i + 1, i + 2); break;
        case GL_TRIANGLE_STRIP: add(i + i % 2, i + 1 - i % 2, i + 2); break;
        case GL_TRIANGLE_FAN: add(0U, i + 1, i + 2); break;
        case GL_QUADS: add(i, i + 1, i + 3, i + 1, i + 2, i + 3); break;
        case GL_QUAD_STRIP: add(i, i + 1, i + 3, i + 2, i, i + 3); break;
        case GL_POLYGON: add(i + 1, i + 2, 0U); break;
        default: add(i, i + 1); break;
        }
    }
    if (run.mode == GL_LINE_LOOP) add(run.count - 1, 0U);
    return rule.list;
}

void MergedRuns::merge(std::span<const VertexRun> runs) {
    indices.clear();
    draws.clear();
    while (!runs.empty()) {
        const GLenum list = mode_rules[runs[0].mode].list;
        VertexRun whole = runs[0];
        bool is_one_run = true;
        size_t taken = 1;
        for (; taken < runs.size() && list <= GL_POLYGON && mode_rules[runs[taken].mode].list == list; ++taken) {
            is_one_run = is_one_run && continues(whole, runs[taken]);
            whole.count += runs[taken].count;
        }
        if (is_one_run) {
            draws.push_back({.mode = whole.mode, .count = whole.count, .first = whole.first});
        } else {
            const size_t first = indices.size();
            for (const VertexRun& run : runs.first(taken)) append_indices(run, indices);
            draws.push_back({.mode = list,
                             .count = static_cast<uint32_t>(indices.size() - first),
                             .index_type = GL_UNSIGNED_INT,
                             .indices = reinterpret_cast<const void*>(first * sizeof(uint32_t))});
        }
        runs = runs.subspan(taken);
    }
}

bool can_merge_runs(const Context& gl) {
    const PolygonState& polygon = gl.state.polygon;
    return polygon.front_fill == Fill::solid && polygon.back_fill == Fill::solid && !gl.state.first_vertex_provokes &&
           !gl.fixed.line_stipple.enabled && !has_program_stage(gl, Stage::geometry);
}

void draw_runs(Context& gl, const VertexArray& arrays, std::span<const VertexRun> runs) {
    for (const VertexRun& run : runs) draw_arrays(gl, arrays, run.mode, run.first, run.count);
}

void draw_merged(Context& gl, const VertexArray& arrays, std::span<const Draw> draws, const void* indices) {
    for (Draw call : draws) {
        const uintptr_t first = reinterpret_cast<uintptr_t>(indices) + reinterpret_cast<uintptr_t>(call.indices);
        call.indices = reinterpret_cast<const void*>(first);
        draw(gl, arrays, call);
    }
}

}  // namespace planish::gl
