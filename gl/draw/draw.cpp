/// Draws that need more than the Gpu has bound: copies of their arrays or indices, or their counts cut short.
#include "draw/draw.h"

#include "draw/prepare.h"
#include "draw/vertex_fetch.h"
#include "legacy/fixed/outlines.h"
#include "legacy/selection.h"
#include "objects/transform_feedback.h"

namespace planish::gl {
namespace {

constexpr Elements every_vertex{0, UINT32_MAX};

void issue_arrays(Context& gl, const Draw& call) {
    VertexFetch& fetch = *gl.draws.fetch;
    Elements vertices{call.first, call.count};
    if (call.count > largest_trusted_count) {
        const uint64_t held = fetch.vertices_held();
        if (held <= call.first) return;
        vertices.count = std::min(vertices.count, held - call.first);
    }
    if (fetch.is_watched()) fetch.note_reads(call, vertices);
    const uint32_t lowered = fetch.copies() ? fetch.stream(gl, call, vertices, {}).lowered : 0;
    set_restart(gl, call, false);
    gl.gpu.draw_instanced(vertices.count, call.instances, call.first - lowered, call.first_instance);
}

/// Binds indices that the GPU can fetch where they are, and returns those of the draw that the buffer holds.
Elements bind_in_place(Context& gl, BufferObject& buffer, const Draw& call) {
    const uint32_t shift = index_shift(call.index_type);
    const uint64_t offset = std::min<uint64_t>(reinterpret_cast<uintptr_t>(call.indices), buffer.size());
    const Buffer indices = buffer.for_fetching(dirty::index_buffer);
    const uint64_t count = indices ? std::min<uint64_t>(call.count, (buffer.size() - offset) >> shift) : 0;
    if (buffer.watches_reads()) buffer.note_read(offset, offset + (count << shift));
    const uint32_t misalignment = offset & ((1U << shift) - 1);
    gl.gpu.set_index_buffer(indices, gpu_index_type(call.index_type), misalignment);
    if (misalignment != 0) gl.dirty |= dirty::index_buffer;
    return {static_cast<uint32_t>(offset >> shift), count};
}

/// Whether it pays to find out which vertices a draw reads, for the sake of a buffer that watches.
bool is_worth_scanning(const BufferObject* indices, const Draw& call) {
    constexpr uint32_t longest_scan = 1 << 14;
    return (!indices || indices->is_on_cpu()) && call.count <= longest_scan;
}

Elements indexed_vertices(Context& gl, const VertexArray& arrays, const Draw& call) {
    if (call.indexed_vertices != 0) return {call.first, call.indexed_vertices};
    if (!arrays.index_buffer) return vertices_named(client_indices(call), call);
    return vertices_named(IndexReader(gl, arrays, call).bytes(), call);
}

void issue_elements(Context& gl, const VertexArray& arrays, const Draw& call) {
    VertexFetch& fetch = *gl.draws.fetch;
    BufferObject* buffer = arrays.index_buffer.get();
    if (!buffer && !call.indices) return;
    const bool is_strip = !primitive_modes[call.mode].is_list();
    const bool scans =
        fetch.copies() || ((fetch.is_watched() || (is_strip && !buffer)) && is_worth_scanning(buffer, call));
    const Elements vertices = scans ? indexed_vertices(gl, arrays, call) : every_vertex;
    if (vertices.count == 0) return;
    const int64_t end = scans ? vertices.first + vertices.count : std::min(fetch.vertices_held(), every_vertex.count);
    set_restart(gl, call, end - call.base_vertex > largest_index(call.index_type));
    if (fetch.is_watched()) fetch.note_reads(call, vertices);

    StreamedArrays::Shift shift;
    if (!buffer) {
        shift = fetch.stream(gl, call, vertices, client_indices(call));
    } else if (fetch.copies()) {
        shift = fetch.stream(gl, call, vertices, {});
    }
    const Elements indices = buffer ? bind_in_place(gl, *buffer, call) : Elements{shift.first_index, call.count};
    if (indices.count == 0) return;
    const auto base_vertex = static_cast<int32_t>(static_cast<uint32_t>(call.base_vertex) - shift.lowered);
    gl.gpu.draw_indexed_instanced(indices.count, call.instances, indices.first, base_vertex, call.first_instance);
}

/// Section 12.1.2 of OpenGL ES 3.1 captures only lists without indices, and only while they fit.
void count_captured(TransformFeedbackObject& feedback, const Draw& call) {
    require(call.index_type == GL_NONE && call.mode == feedback.mode, GL_INVALID_OPERATION,
            "transform feedback captures only draws without indices, in the mode that it began with");
    const uint32_t corners = vertices_of(primitive_modes[call.mode].kind);
    const uint64_t vertices = uint64_t{call.count - call.count % corners} * call.instances;
    require(vertices <= feedback.vertices_left, GL_INVALID_OPERATION,
            "the feedback buffers have room for {} more vertices, not {}", feedback.vertices_left, vertices);
    feedback.vertices_left -= vertices;
}

void issue_prepared(Context& gl, const VertexArray& arrays, const Draw& call) {
    if (gl.is(Api::es) && gl.feedback.captures()) count_captured(*gl.feedback.bound, call);
    if (call.count == 0 || call.instances == 0) return;
    if (gl.is(Api::compatibility)) {
        if (gl.selection.mode != GL_RENDER) return report_primitives(gl, arrays, call);
        if (needs_outlines(gl, arrays, call)) return draw_outlines(gl, arrays, call);
    }
    if (call.index_type == GL_NONE) return issue_arrays(gl, call);
    issue_elements(gl, arrays, call);
}

/// While it lasts, and afterwards, the Gpu's vertex input counts as out of date.
class BorrowedArrays {
public:
    explicit BorrowedArrays(Context& gl) : gl_(gl) { outdate(); }
    BorrowedArrays(const BorrowedArrays&) = delete;
    ~BorrowedArrays() { outdate(); }

private:
    void outdate() { gl_.dirty |= dirty::vertex_format | dirty::index_buffer; }

    Context& gl_;
};

}  // namespace

void draw(Context& gl, const VertexArray& arrays, const Draw& call) {
    const BorrowedArrays borrowed(gl);
    if (prepare_draw(gl, arrays, call.mode, call.index_type)) issue_prepared(gl, arrays, call);
}

VertexArray& LentArrays::edit() {
    static uint64_t versions = 0;
    version_ = ++versions;
    return arrays_;
}

void draw(Context& gl, const LentArrays& arrays, const Draw& call) {
    DrawState& draws = gl.draws;
    if (std::exchange(draws.lent, arrays.version()) != arrays.version())
        gl.dirty |= dirty::vertex_format | dirty::index_buffer;
    if (!prepare_draw(gl, arrays.get(), call.mode, call.index_type)) return;
    if (draws.ready != (draws.prepared | lent_key_bit) || draws.restarts) return issue_prepared(gl, arrays.get(), call);
    if (call.index_type == GL_NONE) return gl.gpu.draw(call.count, call.first);
    gl.gpu.draw_indexed(call.count, reinterpret_cast<uintptr_t>(call.indices) >> index_shift(call.index_type));
}

void draw_bound(Context& gl, const Draw& call) {
    if (prepare_draw(gl, *gl.vertex_arrays.bound, call.mode, call.index_type)) draw_prepared(gl, Draw(call));
}

void draw_prepared(Context& gl, Draw&& call) {
    add_restart_index(gl, call);
    issue_prepared(gl, *gl.vertex_arrays.bound, call);
    // What was set for this draw alone may not suit the next.
    if (call.base_vertex < 0) gl.dirty |= dirty::index_buffer;
}

}  // namespace planish::gl
