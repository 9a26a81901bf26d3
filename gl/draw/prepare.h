/// The one way from the context's state to a Gpu that is ready to draw.
#pragma once

#include "draw/draw.h"
#include "draw/primitives.h"

namespace planish::gl {

/// Beyond this, a draw is first cut to the vertices or indices that exist.
inline constexpr uint32_t largest_trusted_count = 1 << 24;

constexpr uint64_t draw_key(GLenum mode, GLenum index_type) {
    return uint64_t{mode} << 32 | index_type;
}

/// Marks DrawState::ready as that of lent arrays, so that no draw from the bound ones matches it.
inline constexpr uint64_t lent_key_bit = uint64_t{1} << 31;

/// Raises the errors that the state gives a draw, and brings the Gpu up to date with the dirty bits. False if nothing
/// is to be drawn. The index type is valid, or none.
bool prepare_draw(Context& gl, const VertexArray& arrays, GLenum mode, GLenum index_type);

/// Gives a draw the index at which the context's state restarts primitives.
inline void add_restart_index(const Context& gl, Draw& call) {
    const DrawState& draws = gl.draws;
    if (call.index_type == GL_NONE) return;
    if (draws.restarts_at_fixed_index) {
        call.restart_index = largest_index(call.index_type);
    } else if (draws.restarts && draws.restart_index <= largest_index(call.index_type)) {
        call.restart_index = draws.restart_index;
    }
}

/// Tells the Gpu where a draw restarts. Unless `uses_largest_index`, none of its vertices has every bit of its index
/// set.
void set_restart(Context& gl, const Draw& call, bool uses_largest_index);

/// Makes a draw from the bound vertex array, whatever it takes.
void draw_bound(Context& gl, const Draw& call);
/// The same, once prepare_draw has succeeded for it.
void draw_prepared(Context& gl, Draw&& call);

}  // namespace planish::gl
