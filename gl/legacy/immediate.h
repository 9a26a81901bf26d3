/// Immediate mode. Primitives wait in a batch until a call comes that is not about vertices.
#pragma once

#include "legacy/vertex_batch.h"
#include "legacy/vertex_call.h"

namespace planish::gl {

struct Immediate {
    /// The attributes whose calls need only store the current value, since each waiting vertex has its own. The
    /// position's bit says that glVertex need only add a vertex.
    AttributeMask quick = 0;
    VertexBatch batch;

    GLenum mode = GL_POINTS;
    uint32_t first = 0;  ///< Where the open primitive starts in the batch.
    /// The primitive is the rest of a line loop that was cut. The loop's first vertex is the batch's first.
    bool closes_loop = false;

    // These keep their memory from one draw to the next.
    VertexBatch drawn;
    MergedRuns merged;
    VertexArray arrays;
};

/// glColor, glVertex, glVertexAttrib and all their kin.
inline void set_attribute(Context& gl, Attribute attribute, const AttributeValue& value) {
    Immediate& immediate = gl.immediate;
    AttributeValue& current = gl.current.values[attribute];
    if ((immediate.quick & bit(attribute)) == 0 || value.type != immediate.batch.layout().types[attribute])
        [[unlikely]] {
        submit(gl, VertexCall::setting(attribute, value));
    } else if (attribute == attribute_position) {
        immediate.batch.add_vertex(value.words, gl.current);
    } else {
        current = value;
    }
}

/// Draws the batch. Between glBegin and glEnd, it keeps the vertices that the primitive needs to go on.
void draw_waiting_vertices(Context& gl);

/// Comes before each call that is not about vertices. Between glBegin and glEnd, only a few such calls are allowed.
void leave_immediate_mode(Context& gl, bool allowed_in_primitive);

/// Draws any waiting vertices, for code outside an entry point, which has the device's lock and cannot throw.
void finish_waiting_vertices(Context& gl) noexcept;

}  // namespace planish::gl
