/// Immediate mode. Primitives wait in a batch until a call comes that is not about vertices.
///
/// No state can change meanwhile. So the first glBegin knows which attributes the draw will read, each vertex carries
/// just those, and glColor and its kin need only store the current value.
#pragma once

#include <bit>
#include <cstring>
#include <vector>

#include "legacy/fixed_function.h"
#include "legacy/vertex_batch.h"
#include "legacy/vertex_call.h"

namespace planish::gl {

struct Immediate {
    VertexBatch batch;
    GLenum mode = GL_POINTS;
    uint32_t first = 0;  ///< Where the open primitive starts in the batch.

    // For a primitive that glMaterial has cut.
    bool closes_loop = false;          ///< It is the rest of a line loop, whose first vertex is the batch's first.
    std::vector<Materials> materials;  ///< Of the batch's first vertices, which came before the cut.

    // These keep their memory from one draw to the next.
    VertexBatch before_cut;
    MergedRuns merged;
};

inline bool is_in_primitive(const Context& gl) {
    return (gl.gate.detours & Gate::in_primitive) != 0;
}

/// An attribute in one register. glVertex loads each whole, which would stall if it had been stored in parts.
using FourFloats = float __attribute__((vector_size(16)));

/// Carries out a call that gives floats to any attribute but generic 0, if that takes only stores.
[[gnu::always_inline]] inline bool gather(Context& gl, Attribute attribute, FourFloats value) {
    const uint8_t detours = gl.gate.detours;
    if (attribute == attribute_position) {
        VertexBatch& batch = gl.immediate.batch;
        if ((detours & ~Gate::vertices_waiting) != Gate::in_primitive || !batch.has_room()) [[unlikely]]
            return false;
        batch.add_vertex_in_room(std::bit_cast<VertexBatch::Words>(value), gl.current);
        return true;
    }
    if (detours == 0 || detours > (Gate::vertices_waiting | Gate::in_primitive)) [[unlikely]]
        return false;
    std::memcpy(gl.current.values[attribute].words.data(), &value, sizeof value);
    return true;
}

/// glColor, glVertex, glVertexAttrib and all their kin.
inline void set_attribute(Context& gl, Attribute attribute, const AttributeValue& value) {
    const bool keeps_type = value.type == ScalarType::float32 && gl.current.values[attribute].type == value.type;
    if (keeps_type && attribute != attribute_generic0 && gather(gl, attribute, std::bit_cast<FourFloats>(value.words)))
        return;
    submit(gl, VertexCall::setting(attribute, value));
}

/// Comes before each call that is not about vertices, and draws the batch. Between glBegin and glEnd, only a few such
/// calls are allowed, and the vertices that the primitive needs to go on are kept.
void leave_immediate_mode(Context& gl, bool allowed_in_primitive);

/// Draws any waiting vertices, for code outside an entry point, which has the device's lock and cannot throw.
void finish_waiting_vertices(Context& gl) noexcept;

}  // namespace planish::gl
