#include "draw/prepare.h"

#include <bit>

#include "draw/vertex_fetch.h"
#include "framebuffers/framebuffer.h"
#include "legacy/fixed/derived.h"
#include "legacy/fixed/outlines.h"
#include "legacy/selection.h"
#include "objects/transform_feedback.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

constexpr uint64_t no_key = UINT64_MAX;
constexpr DirtyBits array_bits = dirty::vertex_format | dirty::vertex_buffers | dirty::pointers;
constexpr DirtyBits shader_and_target_bits =
    program_dirty_bits | dirty::framebuffer | dirty::feedback | dirty::raster | dirty::current_attributes;

/// Clears the bits, and says whether any was set.
bool take(Context& gl, DirtyBits bits) {
    return (std::exchange(gl.dirty, gl.dirty & ~bits) & bits) != 0;
}

void change_primitives(Context& gl, GLenum mode, GLenum index_type) {
    DrawState& draws = gl.draws;
    const PrimitiveMode& primitive = checked_mode(gl, mode);
    if (primitive.base != primitive_modes[draws.mode].base) gl.dirty |= dirty::shader_state;
    gl.dirty |= dirty::validity | dirty::index_buffer;
    draws.mode = mode;
    draws.prepared = draw_key(mode, index_type);
}

/// Sampling a texture, or writing a buffer, may move it from under what has been bound already.
bool bind_shaders_and_targets(Context& gl) {
    // These may change whether a draw needs outlines.
    if (gl.dirty & (dirty::raster | dirty::shader_state) && gl.is(Api::compatibility)) gl.dirty |= dirty::validity;
    // Culling then decides what is rasterised.
    if (gl.dirty & dirty::raster && gl.state.polygon.front_fill != gl.state.polygon.back_fill)
        gl.dirty |= dirty::shader_state;
    if (gl.dirty & dirty::current_attributes && tracks_color_in_uniforms(gl)) track_current_color(gl);
    do {
        if (gl.dirty & dirty::framebuffer) bind_draw_framebuffer(gl);
        if (gl.dirty & program_dirty_bits && !bind_draw_program(gl)) return false;
        if (gl.dirty & dirty::feedback) {
            bind_feedback(gl);
            gl.dirty &= ~dirty::feedback;
        }
    } while (gl.dirty & (dirty::framebuffer | program_dirty_bits));
    return true;
}

void require_not_locked(const Ref<BufferObject>& buffer) {
    if (buffer) buffer->require_unlocked();
}

void require_no_locked_buffer(const Context& gl, const VertexArray& arrays, bool indexed) {
    for (AttributeMask left = arrays.enabled; left != 0; left &= left - 1)
        require_not_locked(arrays.binding_of(static_cast<Attribute>(std::countr_zero(left))).buffer);
    if (indexed) require_not_locked(arrays.index_buffer);
    if (!gl.feedback.captures()) return;
    for (const BufferRange& range : gl.feedback.bound->ranges) require_not_locked(range.buffer);
}

void require_matching_primitives(const Context& gl, const PrimitiveMode& primitive) {
    GLenum captured = primitive.base;
    if (const GeometryLayout* geometry = gl.programs.draw.geometry) {
        require(geometry->input == primitive.kind && !primitive.is_legacy, GL_INVALID_OPERATION,
                "the geometry shader takes another kind of primitive than mode {:#06x} gives",
                &primitive - primitive_modes);
        captured = base_of(geometry->output);
    }
    require(!gl.feedback.captures() || gl.feedback.bound->mode == captured, GL_INVALID_OPERATION,
            "transform feedback began with another kind of primitive than this draw makes");
}

void bind_indices(Context& gl, const VertexArray& arrays, GLenum index_type) {
    BufferObject* buffer = index_type != GL_NONE ? arrays.index_buffer.get() : nullptr;
    const Buffer indices = buffer ? buffer->for_fetching(dirty::index_buffer) : Buffer();
    if (indices) gl.gpu.set_index_buffer(indices, gpu_index_type(index_type));
    gl.draws.has_direct_indices = index_type == GL_NONE || (indices && !buffer->watches_reads());
}

/// Whether something must look at each draw before it is made, or make it in another way.
bool sees_each_draw(const Context& gl, const VertexArray& arrays) {
    if (gl.is(Api::es)) return gl.feedback.captures();
    return gl.is(Api::compatibility) &&
           (gl.selection.mode != GL_RENDER || needs_outlines(gl, arrays, {.mode = gl.draws.mode}));
}

/// For every draw that goes straight to the Gpu.
void set_usual_restart(Context& gl, const VertexArray& arrays, GLenum index_type) {
    Draw call{.mode = gl.draws.mode, .index_type = index_type};
    add_restart_index(gl, call);
    if (index_type == GL_NONE) return set_restart(gl, call, false);
    if (index_type != GL_UNSIGNED_BYTE && arrays.index_buffer->lacks_largest_index()) {
        if (call.restart_index == largest_index(index_type)) call.restart_index.reset();
        return set_restart(gl, call, false);
    }
    // It matters only to strips, and the largest 32-bit index is above GL_MAX_ELEMENT_INDEX.
    const bool may_matter = !primitive_modes[call.mode].is_list() && index_type != GL_UNSIGNED_INT;
    set_restart(gl, call, may_matter && gl.draws.fetch->vertices_held() > largest_index(index_type));
}

/// Validates and binds all that decides how the vertices are assembled.
bool assemble(Context& gl, const VertexArray& arrays, GLenum index_type) {
    DrawState& draws = gl.draws;
    VertexFetch& fetch = *draws.fetch;
    const bool was_ready = std::exchange(draws.ready, no_key) != no_key;
    // Only for strips does it depend on how many vertices the arrays hold.
    const bool keeps_restart =
        was_ready && !(gl.dirty & (dirty::validity | dirty::index_buffer)) && primitive_modes[draws.mode].is_list();
    if (gl.dirty & dirty::validity) {
        if (locked_buffers != 0) require_no_locked_buffer(gl, arrays, index_type != GL_NONE);
        require_matching_primitives(gl, primitive_modes[draws.mode]);
        gl.gpu.set_topology(primitive_modes[draws.mode].topology);
        gl.gpu.set_write_overlap(true);
        draws.has_default_restart = false;
    }
    // Without a position, fixed function makes no vertex.
    if (!arrays.has(arrays.source_of(attribute_position)) && !has_program_stage(gl, Stage::vertex)) return false;
    if (!passes_condition(gl)) return false;

    if (gl.dirty & array_bits) fetch.bind(gl, arrays);
    if (gl.dirty & dirty::index_buffer) bind_indices(gl, arrays, index_type);
    gl.dirty &= ~(array_bits | dirty::index_buffer);
    // While any buffer is mapped, each draw looks for it.
    if (locked_buffers == 0) gl.dirty &= ~dirty::validity;
    if (fetch.copies() || fetch.is_watched() || !draws.has_direct_indices || sees_each_draw(gl, arrays)) return true;

    if (!keeps_restart) set_usual_restart(gl, arrays, index_type);
    draws.ready = draws.prepared | (draws.lent != 0 ? lent_key_bit : 0);
    return true;
}

}  // namespace

DrawState::DrawState(Context&) : fetch(std::make_unique<VertexFetch>()) {}

DrawState::~DrawState() = default;

bool prepare_draw(Context& gl, const VertexArray& arrays, GLenum mode, GLenum index_type) {
    if (gl.draws.prepared != draw_key(mode, index_type)) change_primitives(gl, mode, index_type);
    if (&arrays == gl.vertex_arrays.bound.get()) {
        if (std::exchange(gl.draws.lent, 0) != 0) gl.dirty |= dirty::vertex_format | dirty::index_buffer;
        if (gl.dirty & dirty::vertex_format) vertex_array_to_edit(gl);
    }
    if (gl.dirty & shader_and_target_bits && !bind_shaders_and_targets(gl)) return false;
    if (gl.dirty & dirty_render_state) apply_render_state(gl);
    if (gl.dirty & (array_bits | dirty::index_buffer | dirty::validity) && !assemble(gl, arrays, index_type))
        return false;
    if (take(gl, dirty::current_attributes)) gl.draws.fetch->bind_constants(gl);
    return true;
}

void validate_draw(Context& gl, GLenum mode) {
    const PrimitiveMode& primitive = checked_mode(gl, mode);
    if (primitive.base != primitive_modes[gl.draws.mode].base) change_primitives(gl, mode, GL_NONE);
    if (!bind_shaders_and_targets(gl)) return;
    require_matching_primitives(gl, primitive);
    if (gl.dirty & dirty::blend) apply_render_state(gl);
}

// The Gpu's default is the only setting that never costs a converted copy of the indices, so it is used wherever it
// gives the same primitives.
void set_restart(Context& gl, const Draw& call, bool uses_largest_index) {
    const bool is_list = primitive_modes[call.mode].is_list();
    const bool is_default = call.restart_index ? !is_list && call.restart_index == largest_index(call.index_type)
                                               : is_list || call.index_type == GL_NONE || !uses_largest_index;
    if (std::exchange(gl.draws.has_default_restart, is_default) && is_default) return;
    if (is_default) return gl.gpu.set_primitive_restart(Restart::strips);
    gl.gpu.set_primitive_restart(call.restart_index ? Restart::always : Restart::never, call.restart_index);
}

}  // namespace planish::gl
