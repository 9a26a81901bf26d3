#include "legacy/selection.h"

#include <limits>
#include <utility>

#include "api/entry_point.h"
#include "api/rows.h"
#include "legacy/array_element.h"
#include "legacy/clipping.h"
#include "legacy/fixed/outlines.h"
#include "legacy/pixels/raster_operations.h"
#include "legacy/vertex_runs.h"
#include "programs/binding.h"

namespace planish::gl {
namespace {

constexpr size_t max_name_depth = 128;

void write_hit_word(Selection& selection, GLuint word) {
    if (selection.written < selection.hits.size()) selection.hits[selection.written] = word;
    ++selection.written;
}

void write_hit_record(Selection& selection) {
    if (!std::exchange(selection.hit, false)) return;
    const auto scaled = [](double depth) { return static_cast<GLuint>(depth * std::numeric_limits<GLuint>::max()); };
    write_hit_word(selection, static_cast<GLuint>(selection.names.size()));
    write_hit_word(selection, scaled(std::exchange(selection.nearest, 1)));
    write_hit_word(selection, scaled(std::exchange(selection.farthest, 0)));
    for (const GLuint name : selection.names) write_hit_word(selection, name);
    ++selection.hit_count;
}

void write_feedback(Selection& selection, std::span<const float> numbers) {
    for (const float number : numbers) {
        if (selection.written < selection.feedback.size()) selection.feedback[selection.written] = number;
        ++selection.written;
    }
}

void write_token(Selection& selection, size_t token) {
    write_feedback(selection, std::array{static_cast<float>(token)});
}

void write_vertex(Selection& selection, const Vec4& window, const Vec4& color, const Vec4& coordinates) {
    const GLenum type = selection.feedback_type;
    write_feedback(selection, std::span(window).first(type == GL_2D ? 2 : type == GL_4D_COLOR_TEXTURE ? 4 : 3));
    if (type >= GL_3D_COLOR) write_feedback(selection, color);
    if (type >= GL_3D_COLOR_TEXTURE) write_feedback(selection, coordinates);
}

/// A primitive that has been clipped and not culled.
void report_visible(Context& gl, GLenum token, std::span<const ShadedVertex> vertices) {
    Selection& selection = gl.selection;
    if (selection.mode == GL_FEEDBACK) {
        write_token(selection, token);
        if (token == GL_POLYGON_TOKEN) write_token(selection, vertices.size());
    }
    for (const ShadedVertex& vertex : vertices) {
        const Vec4 window = window_position(gl.state, vertex.clip);
        if (selection.mode == GL_SELECT) {
            selection.note_hit(window[2]);
        } else {
            write_vertex(selection, window, vertex.color, vertex.texture_coordinates[0]);
        }
    }
}

bool faces_back(const Context& gl, std::span<const ShadedVertex> polygon) {
    float area = 0;
    for (size_t i = 0; i < polygon.size(); ++i) {
        const Vec4& a = polygon[i].clip;
        const Vec4& b = polygon[(i + 1) % polygon.size()].clip;
        area += (a[0] * b[1] - b[0] * a[1]) / (a[3] * b[3]);
    }
    return (area < 0) != gl.state.polygon.front_clockwise;
}

std::vector<ShadedVertex> shade_and_clip(const Context& gl, std::span<const VertexValues> vertices,
                                         std::span<const uint32_t> indices, bool back) {
    std::vector<ShadedVertex> shaded(indices.size());
    for (size_t i = 0; i < indices.size(); ++i) shaded[i] = shade_vertex(gl.fixed, vertices[indices[i]], back);
    if (gl.fixed.lighting.shade_model == GL_FLAT) {
        for (ShadedVertex& vertex : shaded) vertex.color = shaded.back().color;
    }
    clip_primitive(gl, shaded);
    return shaded;
}

void report_triangle(Context& gl, std::span<const VertexValues> vertices, std::span<const uint32_t> indices) {
    std::vector<ShadedVertex> polygon = shade_and_clip(gl, vertices, indices, false);
    if (polygon.size() < 3) return;
    const bool back = faces_back(gl, polygon);
    const std::optional<Fill> fill = fill_of(gl.state.polygon, back);
    if (!fill) return;
    if (back && gl.fixed.lighting.two_sided) polygon = shade_and_clip(gl, vertices, indices, true);

    if (fill == Fill::solid) return report_visible(gl, GL_POLYGON_TOKEN, polygon);
    for (size_t i = 0; i < polygon.size(); ++i) {
        const std::array edge{polygon[i], polygon[(i + 1) % polygon.size()]};
        if (fill == Fill::points) {
            report_visible(gl, GL_POINT_TOKEN, std::span(edge).first(1));
        } else {
            report_visible(gl, i == 0 ? GL_LINE_RESET_TOKEN : GL_LINE_TOKEN, edge);
        }
    }
}

void report_run(Context& gl, GLenum mode, std::span<const VertexValues> vertices) {
    const uint32_t count = whole_vertices(mode, static_cast<uint32_t>(vertices.size()));
    if (count == 0 || has_adjacency(mode)) return;
    std::vector<uint32_t> indices;
    const GLenum list = append_indices({mode, 0, count}, indices);
    const size_t corners = list == GL_TRIANGLES ? 3 : list == GL_LINES ? 2 : 1;
    for (size_t first = 0; first < indices.size(); first += corners) {
        const std::span<const uint32_t> primitive = std::span(indices).subspan(first, corners);
        if (list == GL_TRIANGLES) {
            report_triangle(gl, vertices, primitive);
        } else if (const auto visible = shade_and_clip(gl, vertices, primitive, false); !visible.empty()) {
            const GLenum line = first == 0 || mode == GL_LINES ? GL_LINE_RESET_TOKEN : GL_LINE_TOKEN;
            report_visible(gl, list == GL_POINTS ? GL_POINT_TOKEN : line, visible);
        }
    }
}

GLint render_mode(Context& gl, GLenum mode) {
    Selection& selection = gl.selection;
    if (mode != GL_RENDER && mode != GL_SELECT && mode != GL_FEEDBACK) fail_enum(mode, "render mode");
    require(mode != GL_SELECT || selection.has_hit_buffer, GL_INVALID_OPERATION, "call glSelectBuffer first");
    require(mode != GL_FEEDBACK || selection.has_feedback_buffer, GL_INVALID_OPERATION, "call glFeedbackBuffer first");

    write_hit_record(selection);
    const bool selected = std::exchange(selection.mode, mode) == GL_SELECT;
    const size_t written = std::exchange(selection.written, 0);
    const GLint hits = std::exchange(selection.hit_count, 0);
    selection.names.clear();
    gl.dirty |= dirty::validity;
    if (written > (selected ? selection.hits.size() : selection.feedback.size())) return -1;
    return selected ? hits : static_cast<GLint>(written);
}

void select_buffer(Context& gl, GLsizei size, GLuint* buffer) {
    require(size >= 0, GL_INVALID_VALUE, "the size {} is negative", size);
    require(gl.selection.mode != GL_SELECT, GL_INVALID_OPERATION, "leave GL_SELECT first");
    gl.selection.hits = {buffer, buffer ? static_cast<size_t>(size) : 0};
    gl.selection.has_hit_buffer = true;
}

void feedback_buffer(Context& gl, GLsizei size, GLenum type, GLfloat* buffer) {
    require(gl.selection.mode != GL_FEEDBACK, GL_INVALID_OPERATION, "leave GL_FEEDBACK first");
    require(size >= 0, GL_INVALID_VALUE, "the size {} is negative", size);
    require(buffer || size == 0, GL_INVALID_VALUE, "the buffer is null");
    if (type < GL_2D || type > GL_4D_COLOR_TEXTURE) fail_enum(type, "type of feedback");
    gl.selection.feedback = {buffer, static_cast<size_t>(size)};
    gl.selection.feedback_type = type;
    gl.selection.has_feedback_buffer = true;
}

void pass_through(Context& gl, GLfloat value) {
    if (gl.selection.mode == GL_FEEDBACK)
        write_feedback(gl.selection, std::array<float, 2>{GL_PASS_THROUGH_TOKEN, value});
}

/// Null outside GL_SELECT, where the calls that change the names do nothing.
std::vector<GLuint>* names_to_change(Context& gl) {
    if (gl.selection.mode != GL_SELECT) return nullptr;
    write_hit_record(gl.selection);
    return &gl.selection.names;
}

void init_names(Context& gl) {
    if (auto* const names = names_to_change(gl)) names->clear();
}

void push_name(Context& gl, GLuint name) {
    auto* const names = names_to_change(gl);
    if (!names) return;
    require(names->size() < max_name_depth, GL_STACK_OVERFLOW, "the stack holds only {} names", max_name_depth);
    names->push_back(name);
}

void pop_name(Context& gl) {
    auto* const names = names_to_change(gl);
    if (!names) return;
    require(!names->empty(), GL_STACK_UNDERFLOW, "no name has been pushed");
    names->pop_back();
}

void load_name(Context& gl, GLuint name) {
    if (gl.selection.mode != GL_SELECT) return;
    require(!gl.selection.names.empty(), GL_INVALID_OPERATION, "there is no name to replace; call glPushName first");
    names_to_change(gl)->back() = name;
}

const Table<EntryPoint> selection_calls = {
    GL_ENTRY(glRenderMode, render_mode, kind::legacy),
    GL_ENTRY(glSelectBuffer, select_buffer, kind::legacy),
    GL_ENTRY(glFeedbackBuffer, feedback_buffer, kind::legacy),
    GL_ENTRY(glPassThrough, pass_through, kind::legacy | kind::listed),
    GL_ENTRY(glInitNames, init_names, kind::legacy | kind::listed),
    GL_ENTRY(glPushName, push_name, kind::legacy | kind::listed),
    GL_ENTRY(glPopName, pop_name, kind::legacy | kind::listed),
    GL_ENTRY(glLoadName, load_name, kind::legacy | kind::listed),
};

const Table<StateQuery> selection_queries = {
    GL_STATE(GL_RENDER_MODE, compatibility, gl.selection.mode),
    GL_STATE(GL_NAME_STACK_DEPTH, compatibility, gl.selection.names.size()),
    GL_STATE(GL_MAX_NAME_STACK_DEPTH, compatibility, max_name_depth),
    GL_STATE(GL_SELECTION_BUFFER_SIZE, compatibility, gl.selection.hits.size()),
    GL_STATE(GL_FEEDBACK_BUFFER_SIZE, compatibility, gl.selection.feedback.size()),
    GL_STATE(GL_FEEDBACK_BUFFER_TYPE, compatibility, gl.selection.feedback_type),
};

}  // namespace

void report_primitives(Context& gl, const VertexArray& arrays, const Draw& draw) {
    if (has_program_stage(gl, Stage::vertex)) say_left_out("running a vertex shader for selection and feedback");
    std::vector<VertexCall> calls;
    append_vertex_calls(gl, arrays, draw, calls);
    VertexValues values = gl.current.values;
    std::vector<VertexValues> vertices;
    for (const VertexCall& call : calls) {
        if (call.kind == VertexCall::Kind::end) report_run(gl, draw.mode, std::exchange(vertices, {}));
        if (call.kind != VertexCall::Kind::attribute) continue;
        values[call.attribute] = call.value;
        if (call.attribute == attribute_position) vertices.push_back(values);
    }
}

void report_pixels(Context& gl, GLenum token) {
    if (gl.selection.mode != GL_FEEDBACK) return;
    const RasterPosition& raster = gl.raster.position;
    write_token(gl.selection, token);
    write_vertex(gl.selection, raster.window, raster.color, raster.texture_coordinates[0]);
}

}  // namespace planish::gl
