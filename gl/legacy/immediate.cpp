#include "legacy/immediate.h"

#include <utility>

#include "api/entry_point.h"
#include "legacy/display_lists.h"
#include "legacy/evaluators.h"

namespace planish::gl {
namespace {

/// Enough that a draw's own cost vanishes, and few enough to stay in the CPU's cache until they are uploaded.
constexpr uint32_t most_waiting_vertices = 8192;

bool is_in_primitive(const Context& gl) {
    return (gl.gate.detours & Gate::in_primitive) != 0;
}

bool has_batch(const Context& gl) {
    return (gl.gate.detours & (Gate::in_primitive | Gate::vertices_waiting)) != 0;
}

void update_quick_attributes(Context& gl) {
    const bool gathers = has_batch(gl) && (gl.gate.detours & Gate::compiling_list) == 0;
    AttributeMask quick = gathers ? gl.immediate.batch.layout().mask : 0;
    if (!is_in_primitive(gl)) quick &= ~bit(attribute_position);
    gl.immediate.quick = quick;
}

void set_current_value(Context& gl, Attribute attribute, const AttributeValue& value) {
    VertexBatch& batch = gl.immediate.batch;
    const bool is_position = attribute == attribute_position || attribute == attribute_generic0;
    if (is_position && is_in_primitive(gl)) {
        batch.set_type(attribute_position, value.type);
        batch.add_vertex(value.words, gl.current);
        return;
    }
    if (attribute == attribute_position) return;

    AttributeValue& current = gl.current.values[attribute];
    if (has_batch(gl) && !is_in_primitive(gl) && (is_position || value.type != current.type)) {
        lock_for_call(gl);
        draw_waiting_vertices(gl);
    }
    if (has_batch(gl)) {
        if ((batch.layout().mask & bit(attribute)) == 0) batch.carry(attribute, current);
        batch.set_type(attribute, value.type);
        update_quick_attributes(gl);
    }
    current = value;
    gl.dirty |= dirty::current_attributes;
}

void begin_primitive(Context& gl, GLenum mode) {
    require(!is_in_primitive(gl), GL_INVALID_OPERATION, "glEnd must come before the next glBegin");
    if (!is_primitive_mode(mode)) fail_enum(mode, "primitive mode");
    Immediate& immediate = gl.immediate;
    // While vertices wait, no state has changed since they were found valid.
    if (!has_batch(gl) || mode != immediate.mode) {
        lock_for_call(gl);
        validate_draw(gl, mode);
    }
    immediate.mode = mode;
    immediate.first = immediate.batch.vertex_count();
    gl.gate.detours |= Gate::in_primitive;
    update_quick_attributes(gl);
}

void end_primitive(Context& gl) {
    require(is_in_primitive(gl), GL_INVALID_OPERATION, "no glBegin came before it");
    Immediate& immediate = gl.immediate;
    if (std::exchange(immediate.closes_loop, false)) immediate.batch.copy_vertex(immediate.batch, 0);
    immediate.batch.end_run(immediate.mode, immediate.first);
    gl.gate.detours = (gl.gate.detours & ~Gate::in_primitive) | Gate::vertices_waiting;
    update_quick_attributes(gl);
    if (immediate.batch.vertex_count() >= most_waiting_vertices) {
        lock_for_call(gl);
        draw_waiting_vertices(gl);
    }
}

/// Ends the open primitive in `drawn`, and starts it again in `batch` with the vertices that it still needs.
void cut_primitive(Immediate& immediate) {
    VertexBatch& drawn = immediate.drawn;
    VertexBatch& batch = immediate.batch;
    const uint32_t first = immediate.first;
    const uint32_t count = drawn.vertex_count() - first;
    uint32_t whole = whole_vertices(immediate.mode, count);
    uint32_t first_kept = whole;

    batch.reset(drawn.layout());
    if (immediate.closes_loop) batch.copy_vertex(drawn, 0);
    if (whole > 0 && immediate.mode == GL_LINE_LOOP) {
        batch.copy_vertex(drawn, first);
        immediate.mode = GL_LINE_STRIP;
        immediate.closes_loop = true;
    }
    immediate.first = batch.vertex_count();

    switch (whole > 0 ? immediate.mode : GL_POINTS) {
    case GL_LINE_STRIP: first_kept = whole - 1; break;
    case GL_QUAD_STRIP: first_kept = whole - 2; break;
    case GL_TRIANGLE_STRIP:
        // After an odd number of triangles the winding is reversed, which a triangle with no area restores.
        first_kept = whole - 2;
        if (whole % 2 != 0) batch.copy_vertex(drawn, first + first_kept);
        break;
    case GL_TRIANGLE_FAN:
    case GL_POLYGON:
        batch.copy_vertex(drawn, first);
        first_kept = whole - 1;
        break;
    case GL_LINE_STRIP_ADJACENCY:
    case GL_TRIANGLE_STRIP_ADJACENCY: first_kept = whole = 0; break;
    default: break;
    }
    for (uint32_t i = first_kept; i < count; ++i) batch.copy_vertex(drawn, first + i);
    if (whole > 0) drawn.end_run(immediate.mode, first);
}

void begin(Context& gl, GLenum mode) {
    submit(gl, VertexCall::beginning(mode));
}

void end(Context& gl) {
    submit(gl, VertexCall::ending());
}

template <typename T>
void rectangle(Context& gl, T x1, T y1, T x2, T y2) {
    const auto corner = [&](T x, T y) {
        set_attribute(gl, attribute_position, {{static_cast<float>(x), static_cast<float>(y), 0, 1}});
    };
    begin(gl, GL_QUADS);
    corner(x1, y1);
    corner(x2, y1);
    corner(x2, y2);
    corner(x1, y2);
    end(gl);
}

template <typename T>
void rectangle_between(Context& gl, const T* first, const T* second) {
    rectangle(gl, first[0], first[1], second[0], second[1]);
}

constexpr unsigned primitive_call = kind::legacy | kind::vertex;

const Table<EntryPoint> primitive_calls = {
    GL_ENTRY(glBegin, begin, primitive_call),
    GL_ENTRY(glEnd, end, primitive_call),
    GL_ENTRY(glRects, rectangle<GLshort>, primitive_call),
    GL_ENTRY(glRecti, rectangle<GLint>, primitive_call),
    GL_ENTRY(glRectf, rectangle<GLfloat>, primitive_call),
    GL_ENTRY(glRectd, rectangle<GLdouble>, primitive_call),
    GL_ENTRY(glRectsv, rectangle_between<GLshort>, primitive_call),
    GL_ENTRY(glRectiv, rectangle_between<GLint>, primitive_call),
    GL_ENTRY(glRectfv, rectangle_between<GLfloat>, primitive_call),
    GL_ENTRY(glRectdv, rectangle_between<GLdouble>, primitive_call),
};

}  // namespace

void execute(Context& gl, const VertexCall& call) {
    switch (call.kind) {
    case VertexCall::Kind::attribute: set_current_value(gl, call.attribute, call.value); break;
    case VertexCall::Kind::begin: begin_primitive(gl, call.mode); break;
    case VertexCall::Kind::end: end_primitive(gl); break;
    default: evaluate(gl, call); break;
    }
}

void submit(Context& gl, const VertexCall& call) {
    if ((gl.gate.detours & Gate::compiling_list) != 0) {
        gl.lists.vertex_calls.push_back(call);
        if (!executes_while_compiling(gl)) return;
    }
    execute(gl, call);
}

void draw_waiting_vertices(Context& gl) {
    Immediate& immediate = gl.immediate;
    VertexBatch& drawn = immediate.drawn;
    std::swap(immediate.batch, drawn);
    if (is_in_primitive(gl)) {
        cut_primitive(immediate);
    } else {
        immediate.batch.reset();
    }
    gl.gate.detours &= ~Gate::vertices_waiting;
    update_quick_attributes(gl);
    if (drawn.layout().count > 1) gl.dirty |= dirty::current_attributes;
    if (drawn.runs.empty()) return;

    drawn.layout().describe(immediate.arrays, drawn.words().data(), nullptr);
    if (drawn.runs.size() == 1 || !can_merge_runs(gl)) return draw_runs(gl, immediate.arrays, drawn.runs);
    immediate.merged.merge(drawn.runs);
    draw_merged(gl, immediate.arrays, immediate.merged.draws, immediate.merged.indices.data());
}

void leave_immediate_mode(Context& gl, bool allowed_in_primitive) {
    if (!has_batch(gl)) return;
    require(allowed_in_primitive || !is_in_primitive(gl), GL_INVALID_OPERATION,
            "it is not allowed between glBegin and glEnd");
    draw_waiting_vertices(gl);
}

void finish_waiting_vertices(Context& gl) noexcept {
    try {
        if (has_batch(gl)) draw_waiting_vertices(gl);
    } catch (...) {
        report_exception(gl);
    }
}

}  // namespace planish::gl
