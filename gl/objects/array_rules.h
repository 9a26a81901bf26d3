/// What each call that describes an array accepts.
#pragma once

#include "api/errors.h"
#include "objects/vertex_array.h"

namespace planish::gl {

inline constexpr uint32_t max_vertex_stride = 2048;
inline constexpr uint32_t max_relative_offset = 2047;

/// Sets of component types.
namespace component {
enum : uint16_t {
    int8 = 1,
    uint8 = 2,
    int16 = 4,
    uint16 = 8,
    int32 = 16,
    uint32 = 32,
    real = 64,  ///< Half, single and double precision.
    fixed = 128,
    packed = 256,
    packed_floats = 512,
    integers = int8 | uint8 | int16 | uint16 | int32 | uint32,
    coordinates = int16 | int32 | real | packed,
};
}  // namespace component

struct ArrayRules {
    uint16_t types = 0;
    GLint least_size = 1, most_size = 4;
    bool takes_bgra = false;
};

inline Attribute checked_generic(GLuint index) {
    require(index < max_generic_attributes, GL_INVALID_VALUE, "there is no index {}; the last is {}", index,
            max_generic_attributes - 1);
    return generic_attribute(index);
}

/// The format that a call describes, with the errors of section 10.3.2 of OpenGL 4.6.
VertexFormat checked_vertex_format(const Context& gl, const ArrayRules& rules, GLint size, GLenum type,
                                   Conversion conversion);

/// The rest of glVertexAttribPointer and its kin.
void point_array(Context& gl, Attribute attribute, VertexFormat format, GLsizei stride, const void* pointer);

void enable_array(Context& gl, VertexArray& arrays, Attribute attribute, bool enabled);

}  // namespace planish::gl
