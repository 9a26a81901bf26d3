#include "objects/array_rules.h"

#include "api/errors.h"

namespace planish::gl {
namespace {

uint16_t component_bit(const Context& gl, GLenum type) {
    switch (type) {
    case GL_BYTE: return component::int8;
    case GL_UNSIGNED_BYTE: return component::uint8;
    case GL_SHORT: return component::int16;
    case GL_UNSIGNED_SHORT: return component::uint16;
    case GL_INT: return component::int32;
    case GL_UNSIGNED_INT: return component::uint32;
    case GL_FLOAT:
    case GL_HALF_FLOAT: return component::real;
    case GL_HALF_FLOAT_OES: return gl.is(Api::es) ? component::real : 0;
    case GL_DOUBLE: return gl.is(Api::desktop) ? component::real : 0;
    case GL_FIXED: return component::fixed;
    case GL_INT_2_10_10_10_REV:
    case GL_UNSIGNED_INT_2_10_10_10_REV: return component::packed;
    case GL_UNSIGNED_INT_10F_11F_11F_REV: return gl.is(Api::desktop) ? component::packed_floats : 0;
    default: return 0;
    }
}

}  // namespace

VertexFormat checked_vertex_format(const Context& gl, const ArrayRules& rules, GLint size, GLenum type,
                                   Conversion conversion) {
    const uint16_t kind = component_bit(gl, type) & rules.types;
    if (kind == 0) fail_enum(type, "type of this array");
    if (size == GL_BGRA && rules.takes_bgra && gl.is(Api::desktop)) {
        require((kind & (component::uint8 | component::packed)) != 0 && conversion == Conversion::normalized,
                GL_INVALID_OPERATION, "GL_BGRA needs normalized unsigned bytes, or a normalized packed type");
        return {size, type, conversion};
    }
    require(size >= rules.least_size && size <= rules.most_size, GL_INVALID_VALUE, "the size {} is not from {} to {}",
            size, rules.least_size, rules.most_size);
    // A normal has no size of its own to get wrong.
    require(kind != component::packed || size == 4 || rules.most_size < 4, GL_INVALID_OPERATION,
            "a packed type needs a size of 4");
    require(kind != component::packed_floats || size == 3, GL_INVALID_OPERATION, "packed floats need a size of 3");
    return {size, type, conversion};
}

void point_array(Context& gl, Attribute attribute, VertexFormat format, GLsizei stride, const void* pointer) {
    VertexArrayObject& arrays = vertex_array_to_edit(gl);
    require(stride >= 0, GL_INVALID_VALUE, "the stride {} is negative", stride);
    require(stride <= GLsizei{max_vertex_stride} || gl.is(Api::desktop), GL_INVALID_VALUE, "the stride {} is over {}",
            stride, max_vertex_stride);
    require(gl.buffers.array || !pointer || arrays.name == 0, GL_INVALID_OPERATION,
            "a vertex array object cannot point to client memory; bind a buffer to GL_ARRAY_BUFFER");
    if (!arrays.point(attribute, format, stride, pointer, gl.buffers.array.get())) return;
    gl.vertex_arrays.repointed |= bit(attribute);
    gl.dirty |= dirty::pointers;
}

void enable_array(Context& gl, VertexArray& arrays, Attribute attribute, bool enabled) {
    if (arrays.has(attribute) == enabled) return;
    arrays.enabled ^= bit(attribute);
    gl.dirty |= dirty::vertex_format;
}

}  // namespace planish::gl
