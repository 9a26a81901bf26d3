/// glBegin, glEnd, glColor and the other calls that make vertices, as data.
#pragma once

#include "context.h"
#include "state/current_attributes.h"

namespace planish::gl {

struct VertexCall {
    enum class Kind : uint8_t {
        attribute,
        begin,
        end,
        evaluate_coord1,
        evaluate_coord2,
        evaluate_point1,
        evaluate_point2
    };

    Kind kind = Kind::attribute;
    Attribute attribute = attribute_position;  ///< Setting the position makes a vertex.
    GLenum mode = GL_POINTS;
    AttributeValue value;  ///< Or the place to evaluate.

    static VertexCall setting(Attribute attribute, const AttributeValue& value) {
        return {.attribute = attribute, .value = value};
    }
    static VertexCall beginning(GLenum mode) { return {.kind = Kind::begin, .mode = mode}; }
    static VertexCall ending() { return {.kind = Kind::end}; }
};

/// Carries it out, whether or not a display list is being compiled.
void execute(Context& gl, const VertexCall& call);

/// As the program's own call: a display list that is being compiled records it.
void submit(Context& gl, const VertexCall& call);

}  // namespace planish::gl
