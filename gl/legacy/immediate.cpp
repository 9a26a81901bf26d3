#include "legacy/immediate.h"

#include <bit>
#include <utility>

#include "api/entry_point.h"
#include "legacy/display_lists.h"
#include "legacy/evaluators.h"
#include "legacy/selection.h"
#include "legacy/vertex_materials.h"
#include "programs/binding.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

/// Enough that a draw's own cost vanishes, and few enough to stay in the CPU's cache until they are uploaded.
constexpr uint32_t most_waiting_vertices = 4096;

bool has_batch(const Context& gl) {
    return (gl.gate.detours & (Gate::in_primitive | Gate::vertices_waiting)) != 0;
}

void draw_batch(Context& gl, VertexBatch& batch, std::span<const Materials> materials) {
    // `gather` sets no bit for the current values that it changes.
    gl.dirty |= dirty::current_attributes;
    if (batch.runs.empty()) return;
    if (!materials.empty() && differ_in_materials(gl, materials)) return draw_with_materials(gl, batch, materials);
    if (!can_merge_runs(gl)) return draw_runs(gl, batch.arrays(), batch.runs);
    MergedRuns& merged = gl.immediate.merged;
    merged.merge(batch.runs);
    merged.place_indices(reinterpret_cast<uintptr_t>(merged.indices.data()));
    for (const Draw& call : merged.draws) draw(gl, batch.arrays(), call);
}

/// Draws the whole primitives so far, and starts the open one again with the vertices that it still needs.
void cut_primitive(Context& gl) {
    Immediate& immediate = gl.immediate;
    VertexBatch& drawn = immediate.before_cut;
    VertexBatch& batch = immediate.batch;
    std::swap(batch, drawn);
    batch.reset(drawn.layout());
    const std::vector<Materials> materials = std::exchange(immediate.materials, {});
    const auto keep = [&](uint32_t index) {
        batch.copy_vertex(drawn, index);
        immediate.materials.push_back(index < materials.size() ? materials[index] : gl.fixed.lighting.materials);
    };

    const uint32_t first = immediate.first;
    const uint32_t count = drawn.vertex_count() - first;
    uint32_t whole = whole_vertices(immediate.mode, count);
    uint32_t first_kept = whole;
    if (immediate.closes_loop) keep(0);
    if (whole > 0 && immediate.mode == GL_LINE_LOOP) {
        keep(first);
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
        if (whole % 2 != 0) keep(first + first_kept);
        break;
    case GL_TRIANGLE_FAN:
    case GL_POLYGON:
        keep(first);
        first_kept = whole - 1;
        break;
    case GL_LINE_STRIP_ADJACENCY:
    case GL_TRIANGLE_STRIP_ADJACENCY: first_kept = whole = 0; break;
    default: break;
    }
    for (uint32_t i = first_kept; i < count; ++i) keep(first + i);
    if (whole > 0) drawn.end_run(immediate.mode, first);
    draw_batch(gl, drawn, materials);
}

void draw_waiting_vertices(Context& gl) {
    gl.gate.detours &= ~Gate::vertices_waiting;
    if (is_in_primitive(gl)) return cut_primitive(gl);
    draw_batch(gl, gl.immediate.batch, gl.immediate.materials);
}

bool has_same_bits(const AttributeValue& a, const AttributeValue& b) {
    using Bits = std::array<uint32_t, 4>;
    return a.type == b.type && std::bit_cast<Bits>(a.words) == std::bit_cast<Bits>(b.words);
}

void set_current_value(Context& gl, Attribute attribute, const AttributeValue& value) {
    VertexBatch& batch = gl.immediate.batch;
    const bool is_position = attribute == attribute_position || attribute == attribute_generic0;
    if (is_position && is_in_primitive(gl)) {
        batch.set_type(attribute_position, value.type);
        batch.add_vertex(value.words, gl.current);
        return;
    }
    AttributeValue& current = gl.current.values[attribute];
    if (attribute == attribute_position || has_same_bits(current, value)) return;

    if (value.type != current.type && is_in_primitive(gl)) {
        batch.set_type(attribute, value.type);
    } else if (value.type != current.type && has_batch(gl)) {
        lock_for_call(gl);
        draw_waiting_vertices(gl);
    }
    current = value;
    gl.dirty |= dirty::current_attributes;
    if (attribute == attribute_edge_flag) gl.dirty |= dirty::validity;
}

/// What the draw will read of each vertex, on the GPU or on the CPU.
AttributeMask attributes_to_carry(const Context& gl) {
    const ShaderInputs& inputs = gl.programs.draw.inputs;
    const PolygonState& polygon = gl.state.polygon;
    AttributeMask carried = bit(attribute_position);
    for (uint32_t left = inputs.locations; left != 0; left &= left - 1)
        carried |= bit(inputs.attributes[std::countr_zero(left)]);
    if (gl.fixed.lighting.color_material) carried |= bit(attribute_color);
    if (polygon.front_fill != Fill::solid || polygon.back_fill != Fill::solid) carried |= bit(attribute_edge_flag);
    if (gl.selection.mode == GL_FEEDBACK) carried |= bit(attribute_texture_coord0);
    return carried & ~bit(attribute_generic0);
}

void start_batch(Context& gl) {
    VertexBatch& batch = gl.immediate.batch;
    const AttributeMask carried = attributes_to_carry(gl);
    if (carried != batch.layout().mask) batch.reset(VertexLayout(carried));
    batch.clear();
    batch.set_type(attribute_position, ScalarType::float32);
    for (const Attribute each : batch.layout().carried().subspan(1)) batch.set_type(each, gl.current.values[each].type);
    gl.immediate.materials.clear();
}

void begin_primitive(Context& gl, GLenum mode) {
    require(!is_in_primitive(gl), GL_INVALID_OPERATION, "glEnd must come before the next glBegin");
    if (!is_primitive_mode(mode)) fail_enum(mode, "primitive mode");
    Immediate& immediate = gl.immediate;
    const DrawProgram& program = gl.programs.draw;
    // While vertices wait, no state has changed since it was found valid, and only these two can refuse a mode.
    if (!has_batch(gl) || program.geometry || program.stream_output) {
        lock_for_call(gl);
        validate_draw(gl, mode);
        if (!has_batch(gl)) start_batch(gl);
    }
    immediate.mode = mode;
    immediate.first = immediate.batch.vertex_count();
    gl.gate.detours |= Gate::in_primitive;
}

void end_primitive(Context& gl) {
    require(is_in_primitive(gl), GL_INVALID_OPERATION, "no glBegin came before it");
    Immediate& immediate = gl.immediate;
    VertexBatch& batch = immediate.batch;
    if (immediate.closes_loop) [[unlikely]] {
        immediate.closes_loop = false;
        immediate.materials.resize(batch.vertex_count(), gl.fixed.lighting.materials);
        immediate.materials.push_back(immediate.materials.front());
        batch.copy_vertex(batch, 0);
    }
    batch.end_run(immediate.mode, immediate.first);
    gl.gate.detours = (gl.gate.detours & ~Gate::in_primitive) | Gate::vertices_waiting;
    if (batch.vertex_count() >= most_waiting_vertices || !immediate.materials.empty()) [[unlikely]] {
        lock_for_call(gl);
        draw_waiting_vertices(gl);
    }
}

void begin(Context& gl, GLenum mode) {
    if (is_compiling(gl)) return submit(gl, VertexCall::beginning(mode));
    begin_primitive(gl, mode);
}

void end(Context& gl) {
    if (is_compiling(gl)) return submit(gl, VertexCall::ending());
    end_primitive(gl);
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
    if (is_compiling(gl)) {
        gl.lists.vertex_calls.push_back(call);
        if (!executes_while_compiling(gl)) return;
    }
    execute(gl, call);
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
