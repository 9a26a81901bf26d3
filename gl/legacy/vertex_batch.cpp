#include "legacy/vertex_batch.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "legacy/fixed_function.h"
#include "legacy/override.h"
#include "programs/binding.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

struct ModeRule {
    uint32_t least;  ///< The vertices of the first primitive.
    uint32_t step;   ///< And of each further one.
    GLenum list;     ///< The mode of a list that draws the same.
    bool is_native;  ///< Every GPU draws it with no indices.
};

/// By mode.
constexpr ModeRule mode_rules[] = {
    {1, 1, GL_POINTS, true},                    // points
    {2, 2, GL_LINES, true},                     // lines
    {2, 1, GL_LINES, false},                    // line loop
    {2, 1, GL_LINES, true},                     // line strip
    {3, 3, GL_TRIANGLES, true},                 // triangles
    {3, 1, GL_TRIANGLES, true},                 // triangle strip
    {3, 1, GL_TRIANGLES, false},                // triangle fan
    {4, 4, GL_TRIANGLES, false},                // quads
    {4, 2, GL_TRIANGLES, false},                // quad strip
    {3, 1, GL_TRIANGLES, false},                // polygon
    {4, 4, GL_LINES_ADJACENCY, true},           // These are for a geometry shader, so they are never merged.
    {4, 1, GL_LINE_STRIP_ADJACENCY, true},      //
    {6, 6, GL_TRIANGLES_ADJACENCY, true},       //
    {6, 2, GL_TRIANGLE_STRIP_ADJACENCY, true},  //
};

/// The Gpu keeps lists of indices for the modes that are not native. Below this, making them is quicker than finding
/// one.
constexpr uint32_t fewest_for_kept_indices = 256;

/// Whether the second run could as well be more vertices of the first.
bool continues(const VertexRun& run, const VertexRun& next) {
    const ModeRule& rule = mode_rules[run.mode];
    return next.mode == run.mode && rule.least == rule.step && next.first == run.first + run.count;
}

/// `corners(i)` gives the indices of the primitive that starts at vertex `i`.
template <GLenum mode, typename Corners>
void append_primitives(const VertexRun& run, std::vector<uint32_t>& indices, Corners corners) {
    constexpr ModeRule rule = mode_rules[mode];
    constexpr size_t each = std::tuple_size_v<decltype(corners(0U))>;
    const uint32_t primitives = (run.count - rule.least) / rule.step + 1;
    indices.resize(indices.size() + each * primitives);
    uint32_t* next = indices.data() + indices.size() - each * primitives;
    for (uint32_t i = 0, first = run.first; i < primitives; ++i, first += rule.step)
        next = std::copy_n(corners(first).data(), each, next);
}

/// A shader sees GL_COLOR_MATERIAL only in uniforms, which cannot follow the colour from one vertex to the next.
bool tracks_color_in_uniforms(const Context& gl) {
    return gl.fixed.lighting.color_material && (gl.fixed.has_vertex_program || gl.programs.draw.fragment);
}

void draw_run(Context& gl, const LentArrays& arrays, const VertexRun& run) {
    draw(gl, arrays, {.mode = run.mode, .count = run.count, .first = run.first});
}

}  // namespace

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
    capacity_ = static_cast<uint32_t>(words_.size() / layout_.count);
    is_described_ = false;
}

void VertexBatch::set_type(Attribute attribute, ScalarType type) {
    if (std::exchange(layout_.types[attribute], type) != type) is_described_ = false;
}

void VertexBatch::grow() {
    constexpr uint32_t least_capacity = 64;
    const uint32_t capacity = std::max(2 * capacity_, least_capacity);
    words_.resize(size_t{capacity} * layout_.count);
    capacity_ = capacity;
    is_described_ = false;
}

void VertexBatch::copy_vertex(const VertexBatch& from, uint32_t index) {
    if (!has_room()) grow();
    const size_t count = layout_.count;
    std::copy_n(from.words_.data() + index * count, count, words_.data() + vertex_count_ * count);
    ++vertex_count_;
}

void VertexBatch::read_vertex(uint32_t index, CurrentAttributes& values) const {
    const Words* words = words_.data() + size_t{index} * layout_.count;
    for (const Attribute each : layout_.carried()) values.values[each] = {*words++, layout_.types[each]};
}

void VertexBatch::end_run(GLenum mode, uint32_t first) {
    const uint32_t count = whole_vertices(mode, vertex_count_ - first);
    vertex_count_ = first + count;
    if (count > 0) runs.push_back({mode, first, count});
}

const LentArrays& VertexBatch::arrays() {
    if (!std::exchange(is_described_, true)) layout_.describe(arrays_.edit(), words_.data(), nullptr);
    return arrays_;
}

uint32_t whole_vertices(GLenum mode, uint32_t count) {
    const ModeRule& rule = mode_rules[mode];
    return count < rule.least ? 0 : count - (count - rule.least) % rule.step;
}

GLenum append_indices(const VertexRun& run, std::vector<uint32_t>& indices) {
    using std::array;
    const uint32_t start = run.first;
    switch (run.mode) {
    case GL_POINTS: append_primitives<GL_POINTS>(run, indices, [](uint32_t i) { return array{i}; }); break;
    case GL_LINES: append_primitives<GL_LINES>(run, indices, [](uint32_t i) { return array{i, i + 1}; }); break;
    case GL_LINE_LOOP:
    case GL_LINE_STRIP:
        append_primitives<GL_LINE_STRIP>(run, indices, [](uint32_t i) { return array{i, i + 1}; });
        if (run.mode == GL_LINE_LOOP) indices.insert(indices.end(), {start + run.count - 1, start});
        break;
    case GL_TRIANGLES:
        append_primitives<GL_TRIANGLES>(run, indices, [](uint32_t i) { return array{i, i + 1, i + 2}; });
        break;
    case GL_TRIANGLE_STRIP:
        append_primitives<GL_TRIANGLE_STRIP>(run, indices, [=](uint32_t i) {
            const uint32_t odd = (i - start) % 2;
            return array{i + odd, i + 1 - odd, i + 2};
        });
        break;
    case GL_TRIANGLE_FAN:
        append_primitives<GL_TRIANGLE_FAN>(run, indices, [=](uint32_t i) { return array{start, i + 1, i + 2}; });
        break;
    case GL_QUADS:
        append_primitives<GL_QUADS>(run, indices,
                                    [](uint32_t i) { return array{i, i + 1, i + 3, i + 1, i + 2, i + 3}; });
        break;
    case GL_QUAD_STRIP:
        append_primitives<GL_QUAD_STRIP>(run, indices,
                                         [](uint32_t i) { return array{i, i + 1, i + 3, i + 2, i, i + 3}; });
        break;
    default: append_primitives<GL_POLYGON>(run, indices, [=](uint32_t i) { return array{i + 1, i + 2, start}; });
    }
    return mode_rules[run.mode].list;
}

void MergedRuns::merge(std::span<const VertexRun> runs) {
    indices.clear();
    draws.clear();
    while (!runs.empty()) {
        const ModeRule& rule = mode_rules[runs[0].mode];
        VertexRun whole = runs[0];
        bool is_one_run = true;
        size_t taken = 1;
        for (; taken < runs.size() && rule.list <= GL_POLYGON && mode_rules[runs[taken].mode].list == rule.list;
             ++taken) {
            is_one_run = is_one_run && continues(whole, runs[taken]);
            whole.count = runs[taken].first + runs[taken].count - whole.first;
        }
        if (is_one_run && (rule.is_native || whole.count >= fewest_for_kept_indices)) {
            draws.push_back({.mode = whole.mode, .count = whole.count, .first = whole.first});
        } else {
            const size_t first = indices.size();
            for (const VertexRun& run : runs.first(taken)) append_indices(run, indices);
            draws.push_back({.mode = rule.list,
                             .count = static_cast<uint32_t>(indices.size() - first),
                             .first = whole.first,
                             .index_type = GL_UNSIGNED_INT,
                             .indices = reinterpret_cast<const void*>(first * sizeof(uint32_t)),
                             .indexed_vertices = whole.count});
        }
        runs = runs.subspan(taken);
    }
}

bool can_merge_runs(const Context& gl) {
    const PolygonState& polygon = gl.state.polygon;
    const DrawProgram& program = gl.programs.draw;
    return polygon.front_fill == Fill::solid && polygon.back_fill == Fill::solid && !gl.state.first_vertex_provokes &&
           !gl.fixed.line_stipple.enabled && !program.geometry && !program.reads_primitive_id &&
           !tracks_color_in_uniforms(gl);
}

void draw_runs(Context& gl, const LentArrays& arrays, std::span<const VertexRun> runs) {
    if (!tracks_color_in_uniforms(gl) || !arrays.get().has(attribute_color)) {
        for (const VertexRun& run : runs) draw_run(gl, arrays, run);
        return;
    }
    for (const VertexRun& run : runs) {
        const AttributeValue color = arrays.get().read(gl, attribute_color, run.first);
        const Override of_run(gl, gl.current.values[attribute_color], color, dirty::current_attributes);
        draw_run(gl, arrays, run);
    }
}

void draw_merged(Context& gl, const LentArrays& arrays, std::span<const Draw> draws, const void* indices) {
    for (Draw call : draws) {
        const uintptr_t first = reinterpret_cast<uintptr_t>(indices) + reinterpret_cast<uintptr_t>(call.indices);
        call.indices = reinterpret_cast<const void*>(first);
        draw(gl, arrays, call);
    }
}

}  // namespace planish::gl
