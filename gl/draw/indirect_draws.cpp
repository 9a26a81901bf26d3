/// The draw calls whose counts only the GPU may know: indirect ones, and those of what transform feedback has captured.
#include <bit>
#include <cstring>

#include "api/entry_point.h"
#include "api/rows.h"
#include "draw/prepare.h"
#include "draw/primitives.h"
#include "draw/unlistable.h"
#include "draw/vertex_fetch.h"
#include "objects/transform_feedback.h"

namespace planish::gl {
namespace {

constexpr uint32_t command_bytes(GLenum index_type) {
    return index_type == GL_NONE ? 16 : 20;
}

Draw read_command(GLenum mode, GLenum index_type, const std::byte* command) {
    std::array<uint32_t, 5> words{};
    std::memcpy(words.data(), command, command_bytes(index_type));
    Draw call{.mode = mode, .count = words[0], .index_type = index_type, .instances = words[1]};
    if (index_type == GL_NONE) {
        call.first = words[2];
        call.first_instance = words[3];
    } else {
        call.indices = reinterpret_cast<const void*>(uintptr_t{words[2]} << index_shift(index_type));
        call.base_vertex = static_cast<int32_t>(words[3]);
        call.first_instance = words[4];
    }
    return call;
}

void require_es_rules(const Context& gl) {
    const VertexArrayObject& arrays = *gl.vertex_arrays.bound;
    require(!gl.feedback.captures(), GL_INVALID_OPERATION, "transform feedback cannot capture an indirect draw");
    require(arrays.name != 0, GL_INVALID_OPERATION, "an indirect draw needs a vertex array object");
    for (AttributeMask left = arrays.enabled; left != 0; left &= left - 1) {
        const auto attribute = static_cast<Attribute>(std::countr_zero(left));
        require(static_cast<bool>(arrays.binding_of(attribute).buffer), GL_INVALID_OPERATION,
                "attribute {} is enabled, and has no buffer", std::countr_zero(left));
    }
}

/// For a draw that may read any vertex, instance and index. False if there are no indices.
bool expect_any_vertex(Context& gl, GLenum mode, GLenum index_type) {
    Draw call{.mode = mode, .index_type = index_type, .instances = UINT32_MAX};
    add_restart_index(gl, call);
    gl.draws.fetch->note_reads(call, {0, UINT32_MAX});
    set_restart(gl, call, true);
    if (index_type == GL_NONE) return true;
    BufferObject& indices = *gl.vertex_arrays.bound->index_buffer;
    indices.note_read(0, indices.size());
    gl.dirty |= dirty::index_buffer;
    return static_cast<bool>(indices.for_fetching(dirty::index_buffer));
}

void draw_commands(Context& gl, GLenum mode, GLenum index_type, const void* commands, GLsizei draws, GLsizei stride) {
    const VertexArrayObject& arrays = *gl.vertex_arrays.bound;
    const auto offset = reinterpret_cast<uintptr_t>(commands);
    checked_mode(gl, mode);
    require(draws >= 0, GL_INVALID_VALUE, "the number of draws {} is negative", draws);
    require(stride >= 0 && (offset | stride) % 4 == 0, GL_INVALID_VALUE,
            "the offset {} and the stride {} must be multiples of 4", offset, stride);
    if (gl.is(Api::es)) require_es_rules(gl);
    require(index_type == GL_NONE || arrays.index_buffer, GL_INVALID_OPERATION,
            "no buffer is bound to GL_ELEMENT_ARRAY_BUFFER");
    BufferObject* buffer = gl.buffers.draw_indirect.get();
    require(buffer || (gl.is(Api::compatibility) && commands), GL_INVALID_OPERATION,
            "no buffer is bound to GL_DRAW_INDIRECT_BUFFER");
    const uint64_t step = stride ? stride : command_bytes(index_type);
    const uint64_t size = draws ? (draws - 1) * step + command_bytes(index_type) : 0;
    if (buffer) require_usable(*buffer, offset, size);
    // To take the view may move the buffer, which may hold vertices too.
    if (buffer) buffer->view(gl);
    if (!prepare_draw(gl, arrays, mode, index_type) || draws == 0) return;

    if (buffer && !gl.draws.fetch->copies()) {
        if (!expect_any_vertex(gl, mode, index_type)) return;
        const Buffer arguments = buffer->view(gl, offset, size).buffer;
        if (index_type == GL_NONE) return gl.gpu.multi_draw_indirect(arguments, offset, draws, step);
        return gl.gpu.multi_draw_indexed_indirect(arguments, offset, draws, step);
    }
    std::vector<Draw>& calls = gl.draws.several;
    calls.clear();
    {
        const OpenRange opened = buffer ? buffer->read(gl, offset, size) : OpenRange();
        const std::byte* first = buffer ? opened.data() : static_cast<const std::byte*>(commands);
        for (GLsizei i = 0; i < draws; ++i) calls.push_back(read_command(mode, index_type, first + i * step));
    }
    for (const Draw& call : calls) draw_bound(gl, call);
}

void multi_draw_arrays_indirect(Context& gl, GLenum mode, const void* commands, GLsizei draws, GLsizei stride) {
    draw_commands(gl, mode, GL_NONE, commands, draws, stride);
}

void multi_draw_elements_indirect(Context& gl, GLenum mode, GLenum type, const void* commands, GLsizei draws,
                                  GLsizei stride) {
    require_index_type(type);
    draw_commands(gl, mode, type, commands, draws, stride);
}

void draw_arrays_indirect(Context& gl, GLenum mode, const void* command) {
    multi_draw_arrays_indirect(gl, mode, command, 1, 0);
}

void draw_elements_indirect(Context& gl, GLenum mode, GLenum type, const void* command) {
    multi_draw_elements_indirect(gl, mode, type, command, 1, 0);
}

void draw_feedback_in_full(Context& gl, GLenum mode, GLuint name, GLuint stream, GLsizei instances) {
    checked_mode(gl, mode);
    const TransformFeedbackObject* feedback = name == 0 ? gl.feedback.unnamed.get() : gl.feedback.names.find(name);
    require(feedback != nullptr, GL_INVALID_VALUE, "{} names no transform feedback object", name);
    require(stream == 0, GL_INVALID_VALUE, "there is no stream {}; the only one is 0", stream);
    require(instances >= 0, GL_INVALID_VALUE, "the number of instances {} is negative", instances);
    require(feedback->has_ended, GL_INVALID_OPERATION, "transform feedback {} has never ended", name);
    const Buffer counter = feedback->ended_counter;
    const uint32_t stride = feedback->ended_stride;
    if (!prepare_draw(gl, *gl.vertex_arrays.bound, mode, GL_NONE) || stride == 0 || instances == 0) return;

    if (!gl.draws.fetch->copies()) {
        expect_any_vertex(gl, mode, GL_NONE);
        return gl.gpu.draw_streamed({.counter = counter}, stride, instances);
    }
    uint32_t bytes = 0;
    std::memcpy(&bytes, created(gl.gpu.read(counter)).data(), sizeof bytes);
    draw_bound(gl, {.mode = mode, .count = bytes / stride, .instances = static_cast<uint32_t>(instances)});
}

void draw_feedback(Context& gl, GLenum mode, GLuint name) {
    draw_feedback_in_full(gl, mode, name, 0, 1);
}

void draw_feedback_stream(Context& gl, GLenum mode, GLuint name, GLuint stream) {
    draw_feedback_in_full(gl, mode, name, stream, 1);
}

void draw_feedback_instanced(Context& gl, GLenum mode, GLuint name, GLsizei instances) {
    draw_feedback_in_full(gl, mode, name, 0, instances);
}

const Table<EntryPoint> indirect_draw_calls = {
    GL_UNLISTABLE(glDrawArraysIndirect, draw_arrays_indirect),
    GL_UNLISTABLE(glDrawElementsIndirect, draw_elements_indirect),
    GL_UNLISTABLE(glMultiDrawArraysIndirect, multi_draw_arrays_indirect),
    GL_UNLISTABLE(glMultiDrawElementsIndirect, multi_draw_elements_indirect),
    GL_ENTRY(glDrawTransformFeedback, draw_feedback, kind::listed),
    GL_ENTRY(glDrawTransformFeedbackStream, draw_feedback_stream, kind::listed),
    GL_ENTRY(glDrawTransformFeedbackInstanced, draw_feedback_instanced, kind::listed),
    GL_ENTRY(glDrawTransformFeedbackStreamInstanced, draw_feedback_in_full, kind::listed),
};

const Table<Extension> indirect_draw_extensions = {
    {"GL_ARB_draw_indirect", Api::desktop},
    {"GL_ARB_multi_draw_indirect", Api::desktop},
    {"GL_EXT_multi_draw_indirect", Api::es},
};

}  // namespace
}  // namespace planish::gl
