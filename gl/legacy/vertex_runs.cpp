#include "legacy/vertex_runs.h"

#include <array>

#include "legacy/fixed/derived.h"
#include "legacy/override.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

/// Whether every GPU draws it with no indices.
bool is_native(GLenum mode) {
    return mode != GL_LINE_LOOP && mode != GL_TRIANGLE_FAN && !primitive_modes[mode].is_legacy;
}

/// The Gpu keeps lists of indices for the modes that are not native. Below this, making them is quicker than finding
/// one.
constexpr uint32_t fewest_for_kept_indices = 256;

/// Whether the second run could as well be more vertices of the first.
bool continues(const VertexRun& run, const VertexRun& next) {
    return next.mode == run.mode && primitive_modes[run.mode].is_list() && next.first == run.first + run.count;
}

/// Whether one list of indices can draw both. Those with adjacency are for a geometry shader, and have none.
bool can_share_list(GLenum a, GLenum b) {
    return !has_adjacency(a) && !has_adjacency(b) && primitive_modes[a].base == primitive_modes[b].base;
}

/// `corners(i)` gives the indices of the primitive that starts at vertex `i`.
template <GLenum mode, typename Corners>
void append_primitives(const VertexRun& run, std::vector<uint32_t>& indices, Corners corners) {
    constexpr PrimitiveMode rule = primitive_modes[mode];
    constexpr size_t each = std::tuple_size_v<decltype(corners(0U))>;
    const uint32_t primitives = (run.count - rule.least) / rule.step + 1;
    indices.resize(indices.size() + each * primitives);
    uint32_t* next = indices.data() + indices.size() - each * primitives;
    for (uint32_t i = 0, first = run.first; i < primitives; ++i, first += rule.step) {
        const auto primitive = corners(first);
#pragma GCC unroll 6
        for (size_t corner = 0; corner < each; ++corner) *next++ = primitive[corner];
    }
}

void draw_run(Context& gl, const LentArrays& arrays, const VertexRun& run) {
    draw(gl, arrays, {.mode = run.mode, .count = run.count, .first = run.first});
}

}  // namespace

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
    return primitive_modes[run.mode].base;
}

void MergedRuns::merge(std::span<const VertexRun> runs) {
    indices.clear();
    draws.clear();
    while (!runs.empty()) {
        size_t taken = 1;
        bool is_one_run = true;
        for (; taken < runs.size() && can_share_list(runs[0].mode, runs[taken].mode); ++taken)
            is_one_run &= continues(runs[taken - 1], runs[taken]);
        const VertexRun& run = runs[0];
        const uint32_t vertices = runs[taken - 1].first + runs[taken - 1].count - run.first;
        Draw& call = draws.emplace_back();
        call.first = run.first;
        if (is_one_run && (is_native(run.mode) || vertices >= fewest_for_kept_indices)) {
            call.mode = run.mode;
            call.count = vertices;
        } else {
            const size_t first = indices.size();
            for (const VertexRun& each : runs.first(taken)) call.mode = append_indices(each, indices);
            call.count = static_cast<uint32_t>(indices.size() - first);
            call.index_type = GL_UNSIGNED_INT;
            call.indices = reinterpret_cast<const void*>(first * sizeof(uint32_t));
            call.indexed_vertices = vertices;
        }
        runs = runs.subspan(taken);
    }
}

void MergedRuns::place_indices(uintptr_t start) {
    for (Draw& call : draws)
        call.indices = reinterpret_cast<const void*>(start + reinterpret_cast<uintptr_t>(call.indices));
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

}  // namespace planish::gl
