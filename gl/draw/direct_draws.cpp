/// The draw calls whose arguments the CPU has. Each is a function that checks its arguments and describes the draw,
/// which is then made, or recorded in a display list.
#include <vector>

#include "api/entry_point.h"
#include "api/rows.h"
#include "draw/prepare.h"
#include "draw/primitives.h"
#include "draw/unlistable.h"
#include "legacy/array_element.h"

namespace planish::gl {
namespace {

/// Whether the draw's own arguments let it go straight to the Gpu.
[[gnu::always_inline]] inline bool has_usual_arguments(const Draw& call) {
    if (call.count - 1 >= largest_trusted_count || call.instances == 0) return false;
    if (call.index_type == GL_NONE) return true;
    const uint32_t shift = index_shift(call.index_type);
    const auto offset = reinterpret_cast<uintptr_t>(call.indices);
    return (offset & (DataStore::max_size >> shift << shift)) == offset && call.base_vertex >= 0;
}

/// The slower paths have the draw described again. A copy would stall, and keep the usual draw out of registers.
template <typename Describe>
[[gnu::always_inline]] inline void make(Context& gl, const Describe& describe) {
    const Draw call = describe();
    const uint64_t key = draw_key(call.mode, call.index_type);
    if (gl.dirty != 0 || gl.draws.ready != key) [[unlikely]] {
        if (!prepare_draw(gl, *gl.vertex_arrays.bound, call.mode, call.index_type)) return;
        if (gl.draws.ready != key) return draw_prepared(gl, describe());
    }
    if (!has_usual_arguments(call)) [[unlikely]]
        return draw_bound(gl, describe());
    if (call.index_type == GL_NONE)
        return gl.gpu.draw_instanced(call.count, call.instances, call.first, call.first_instance);
    const uint32_t first = reinterpret_cast<uintptr_t>(call.indices) >> index_shift(call.index_type);
    gl.gpu.draw_indexed_instanced(call.count, call.instances, first, call.base_vertex, call.first_instance);
}

// The descriptions.

[[gnu::always_inline]] inline Draw arrays_in_full(GLenum mode, GLint first, GLsizei count, GLsizei instances,
                                                  GLuint first_instance) {
    if ((first | count | instances) < 0) [[unlikely]]
        fail(GL_INVALID_VALUE, "the first vertex, the count or the number of instances is negative");
    return {.mode = mode,
            .count = static_cast<uint32_t>(count),
            .first = static_cast<uint32_t>(first),
            .instances = static_cast<uint32_t>(instances),
            .first_instance = first_instance};
}

[[gnu::always_inline]] inline Draw elements_in_full(GLenum mode, GLsizei count, GLenum type, const void* indices,
                                                    GLsizei instances, GLint base_vertex, GLuint first_instance) {
    Draw call = arrays_in_full(mode, 0, count, instances, first_instance);
    require_index_type(type);
    call.index_type = type;
    call.indices = indices;
    call.base_vertex = base_vertex;
    return call;
}

Draw plain_arrays(GLenum mode, GLint first, GLsizei count) {
    return arrays_in_full(mode, first, count, 1, 0);
}

Draw instanced_arrays(GLenum mode, GLint first, GLsizei count, GLsizei instances) {
    return arrays_in_full(mode, first, count, instances, 0);
}

Draw plain_elements(GLenum mode, GLsizei count, GLenum type, const void* indices) {
    return elements_in_full(mode, count, type, indices, 1, 0, 0);
}

Draw based_elements(GLenum mode, GLsizei count, GLenum type, const void* indices, GLint base_vertex) {
    return elements_in_full(mode, count, type, indices, 1, base_vertex, 0);
}

Draw instanced_elements(GLenum mode, GLsizei count, GLenum type, const void* indices, GLsizei instances) {
    return elements_in_full(mode, count, type, indices, instances, 0, 0);
}

Draw instanced_based_elements(GLenum mode, GLsizei count, GLenum type, const void* indices, GLsizei instances,
                              GLint base_vertex) {
    return elements_in_full(mode, count, type, indices, instances, base_vertex, 0);
}

Draw elements_from_instance(GLenum mode, GLsizei count, GLenum type, const void* indices, GLsizei instances,
                            GLuint first_instance) {
    return elements_in_full(mode, count, type, indices, instances, 0, first_instance);
}

/// Programs give ranges that are too wide or too narrow, so the range is not used.
Draw ranged_based_elements(GLenum mode, GLuint start, GLuint end, GLsizei count, GLenum type, const void* indices,
                           GLint base_vertex) {
    if (end < start) [[unlikely]]
        fail(GL_INVALID_VALUE, "the range ends before it starts");
    return elements_in_full(mode, count, type, indices, 1, base_vertex, 0);
}

Draw ranged_elements(GLenum mode, GLuint start, GLuint end, GLsizei count, GLenum type, const void* indices) {
    return ranged_based_elements(mode, start, end, count, type, indices, 0);
}

/// Each draw of a call that makes several. With none, an empty one stands in, so that the state is still checked.
template <typename Describe>
void describe_each(Context& gl, GLsizei draws, const Draw& empty, const Describe& describe) {
    require(draws >= 0, GL_INVALID_VALUE, "the number of draws {} is negative", draws);
    std::vector<Draw>& calls = gl.draws.several;
    calls.clear();
    for (GLsizei i = 0; i < draws; ++i) calls.push_back(describe(i));
    if (calls.empty()) calls.push_back(empty);
}

void multi_arrays(Context& gl, GLenum mode, const GLint* firsts, const GLsizei* counts, GLsizei draws) {
    describe_each(gl, draws, plain_arrays(mode, 0, 0),
                  [&](GLsizei i) { return plain_arrays(mode, firsts[i], counts[i]); });
}

void multi_based_elements(Context& gl, GLenum mode, const GLsizei* counts, GLenum type, const void* const* indices,
                          GLsizei draws, const GLint* base_vertices) {
    describe_each(gl, draws, plain_elements(mode, 0, type, nullptr), [&](GLsizei i) {
        return based_elements(mode, counts[i], type, indices[i], base_vertices ? base_vertices[i] : 0);
    });
}

void multi_elements(Context& gl, GLenum mode, const GLsizei* counts, GLenum type, const void* const* indices,
                    GLsizei draws) {
    multi_based_elements(gl, mode, counts, type, indices, draws, nullptr);
}

// From a description to an entry point and its recorder.

/// An error in the arguments belongs to the time when the list is called.
template <typename Describe>
Command record_or_defer(Context& gl, const Describe& describe) {
    try {
        const std::span<Draw> calls = describe();
        checked_mode(gl, calls.front().mode);
        for (Draw& call : calls) add_restart_index(gl, call);
        return record_draws(gl, calls);
    } catch (const CallError& error) {
        return [error](Context&) { throw error; };
    }
}

template <auto describe>
struct Single;

template <typename... Arguments, Draw (*describe)(Arguments...)>
struct Single<describe> {
    static void call(Context& gl, Arguments... arguments) {
        make(gl, [=] { return describe(arguments...); });
    }
    static Command record(Context& gl, Arguments... arguments) {
        Draw described;
        return record_or_defer(gl, [&] { return std::span(&(described = describe(arguments...)), 1); });
    }
};

template <auto describe>
struct Several;

template <typename... Arguments, void (*describe)(Context&, Arguments...)>
struct Several<describe> {
    static void call(Context& gl, Arguments... arguments) {
        describe(gl, arguments...);
        for (const Draw& each : gl.draws.several) make(gl, [&] { return each; });
    }
    static Command record(Context& gl, Arguments... arguments) {
        return record_or_defer(gl, [&] {
            describe(gl, arguments...);
            return std::span(gl.draws.several);
        });
    }
};

#define GL_LISTED_DRAW(name, Kind) GL_ENTRY(name, Kind::call, kind::listed, Kind::record)
#define GL_INSTANCED_DRAW(name, describe) GL_UNLISTABLE(name, Single<describe>::call)

void set_restart_index(Context& gl, GLuint index) {
    gl.draws.restart_index = index;
    gl.dirty |= dirty::index_buffer;
}

const Table<EntryPoint> direct_draw_calls = {
    GL_LISTED_DRAW(glDrawArrays, Single<plain_arrays>),
    GL_LISTED_DRAW(glDrawElements, Single<plain_elements>),
    GL_LISTED_DRAW(glDrawElementsBaseVertex, Single<based_elements>),
    GL_LISTED_DRAW(glDrawRangeElements, Single<ranged_elements>),
    GL_LISTED_DRAW(glDrawRangeElementsBaseVertex, Single<ranged_based_elements>),
    GL_LISTED_DRAW(glMultiDrawArrays, Several<multi_arrays>),
    GL_LISTED_DRAW(glMultiDrawElements, Several<multi_elements>),
    GL_LISTED_DRAW(glMultiDrawElementsBaseVertex, Several<multi_based_elements>),
    GL_INSTANCED_DRAW(glDrawArraysInstanced, instanced_arrays),
    GL_INSTANCED_DRAW(glDrawArraysInstancedBaseInstance, arrays_in_full),
    GL_INSTANCED_DRAW(glDrawElementsInstanced, instanced_elements),
    GL_INSTANCED_DRAW(glDrawElementsInstancedBaseVertex, instanced_based_elements),
    GL_INSTANCED_DRAW(glDrawElementsInstancedBaseInstance, elements_from_instance),
    GL_INSTANCED_DRAW(glDrawElementsInstancedBaseVertexBaseInstance, elements_in_full),
    GL_ENTRY(glPrimitiveRestartIndex, set_restart_index),
};

const Table<Capability> restart_capabilities = {
    GL_FLAG(GL_PRIMITIVE_RESTART, desktop, gl.draws.restarts, dirty::index_buffer, 0),
    GL_FLAG(GL_PRIMITIVE_RESTART_FIXED_INDEX, any, gl.draws.restarts_at_fixed_index, dirty::index_buffer, 0),
};

const Table<StateQuery> draw_queries = {
    GL_STATE(GL_PRIMITIVE_RESTART_INDEX, desktop, gl.draws.restart_index),
    GL_STATE(GL_MAX_ELEMENTS_VERTICES, any, largest_trusted_count),
    GL_STATE(GL_MAX_ELEMENTS_INDICES, any, largest_trusted_count),
    GL_STATE(GL_MAX_ELEMENT_INDEX, any, DataStore::max_size),
};

const Table<Extension> draw_extensions = {
    {"GL_ARB_base_instance", Api::desktop},
    {"GL_ARB_draw_elements_base_vertex", Api::desktop},
    {"GL_ARB_draw_instanced", Api::desktop},
    {"GL_EXT_base_instance", Api::es},
    {"GL_EXT_draw_elements_base_vertex", Api::es},
    {"GL_EXT_draw_instanced", Api::any},
    {"GL_EXT_draw_range_elements", Api::compatibility},
    {"GL_EXT_multi_draw_arrays", Api::not_core},
    {"GL_OES_draw_elements_base_vertex", Api::es},
    {"GL_OES_element_index_uint", Api::es},
};

}  // namespace
}  // namespace planish::gl
