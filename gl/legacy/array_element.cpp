#include "legacy/array_element.h"

#include <bit>
#include <numeric>

#include "api/entry_point.h"
#include "api/rows.h"
#include "draw/array_copies.h"
#include "legacy/immediate.h"
#include "legacy/list_geometry.h"

namespace planish::gl {
namespace {

/// Gives `take` each enabled attribute, and the position last.
template <typename Take>
void read_element(Context& gl, const VertexArray& arrays, uint32_t element, Take take) {
    const auto read = [&](Attribute attribute) {
        return arrays.read(gl, attribute, arrays.binding_of(attribute).divisor == 0 ? element : 0);
    };
    AttributeMask others = arrays.enabled & ~(bit(attribute_position) | bit(attribute_generic0));
    for (; others != 0; others &= others - 1) {
        const auto attribute = static_cast<Attribute>(std::countr_zero(others));
        take(attribute, read(attribute));
    }
    const Attribute position = arrays.source_of(attribute_position);
    if (arrays.has(position)) take(attribute_position, read(position));
}

/// NV_primitive_restart's call, which is also what the restart index does in glArrayElement.
void restart_primitive(Context& gl) {
    require(is_in_primitive(gl), GL_INVALID_OPERATION, "it must come between glBegin and glEnd");
    const GLenum mode = gl.immediate.mode;
    submit(gl, VertexCall::ending());
    submit(gl, VertexCall::beginning(mode));
}

void array_element(Context& gl, GLint index) {
    if (gl.draws.restarts && static_cast<GLuint>(index) == gl.draws.restart_index) return restart_primitive(gl);
    require(index >= 0, GL_INVALID_VALUE, "the index {} is negative", index);
    lock_for_call(gl);
    read_element(gl, *gl.vertex_arrays.bound, index,
                 [&](Attribute attribute, const AttributeValue& value) { set_attribute(gl, attribute, value); });
}

const Table<EntryPoint> array_element_calls = {GL_ENTRY(glArrayElement, array_element, kind::legacy | kind::vertex)};

}  // namespace

void require_room_for_vertices(double count) {
    constexpr uint32_t most_vertices = 1 << 24;
    require(count <= most_vertices, GL_OUT_OF_MEMORY, "the CPU would have to make {} vertices, and the most is {}",
            count, most_vertices);
}

std::vector<std::vector<uint32_t>> element_runs(Context& gl, const VertexArray& arrays, const Draw& draw) {
    require_room_for_vertices(draw.count);
    std::vector<std::vector<uint32_t>> runs(1);
    if (draw.index_type == GL_NONE) {
        runs[0].resize(draw.count);
        std::iota(runs[0].begin(), runs[0].end(), draw.first);
    } else if (draw.count > 0) {
        const IndexReader indices(gl, arrays, draw);
        for (size_t i = 0; i < indices.size(); ++i) {
            const uint32_t index = indices[i];
            if (index == draw.restart_index) {
                runs.emplace_back();
            } else {
                runs.back().push_back(index + draw.base_vertex);
            }
        }
    }
    return runs;
}

void append_vertex_calls(Context& gl, const VertexArray& arrays, const Draw& draw, std::vector<VertexCall>& calls) {
    const auto add_call = [&](Attribute attribute, const AttributeValue& value) {
        calls.push_back(VertexCall::setting(attribute, value));
    };
    for (const std::vector<uint32_t>& run : element_runs(gl, arrays, draw)) {
        calls.push_back(VertexCall::beginning(draw.mode));
        for (const uint32_t element : run) read_element(gl, arrays, element, add_call);
        calls.push_back(VertexCall::ending());
    }
}

Command record_draws(Context& gl, std::span<const Draw> draws) {
    std::vector<VertexCall> calls;
    for (const Draw& draw : draws) append_vertex_calls(gl, *gl.vertex_arrays.bound, draw, calls);
    std::vector<ListStep> steps;
    append_geometry_steps(gl, calls, steps);
    return [steps = std::move(steps)](Context& gl) {
        // A draw from arrays leaves the current values as they were.
        const CurrentAttributes before = gl.current;
        execute_steps(gl, steps);
        finish_waiting_vertices(gl);
        gl.current = before;
        gl.dirty |= dirty::current_attributes;
    };
}

}  // namespace planish::gl
