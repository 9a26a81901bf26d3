/// The primitive modes, and the types of indices.
#pragma once

#include <cstdint>

#include "api/errors.h"
#include "context.h"
#include "planish/reflection.h"
#include "planish/state.h"

namespace planish::gl {

struct PrimitiveMode {
    Topology topology;
    GLenum base;  ///< GL_POINTS, GL_LINES or GL_TRIANGLES: what it is rasterised and captured as.
    PrimitiveKind kind;
    bool is_list = false;
    bool is_legacy = false;  ///< Only the compatibility profile has it, and no geometry shader takes it.
};

/// By their enumerants, from GL_POINTS.
inline constexpr PrimitiveMode primitive_modes[] = {
    {Topology::points, GL_POINTS, PrimitiveKind::points, true},
    {Topology::lines, GL_LINES, PrimitiveKind::lines, true},
    {Topology::line_loop, GL_LINES, PrimitiveKind::lines},
    {Topology::line_strip, GL_LINES, PrimitiveKind::lines},
    {Topology::triangles, GL_TRIANGLES, PrimitiveKind::triangles, true},
    {Topology::triangle_strip, GL_TRIANGLES, PrimitiveKind::triangles},
    {Topology::triangle_fan, GL_TRIANGLES, PrimitiveKind::triangles},
    {Topology::quads, GL_TRIANGLES, PrimitiveKind::triangles, true, true},
    {Topology::quad_strip, GL_TRIANGLES, PrimitiveKind::triangles, false, true},
    {Topology::polygon, GL_TRIANGLES, PrimitiveKind::triangles, false, true},
    {Topology::lines_adjacency, GL_LINES, PrimitiveKind::lines_adjacency, true},
    {Topology::line_strip_adjacency, GL_LINES, PrimitiveKind::lines_adjacency},
    {Topology::triangles_adjacency, GL_TRIANGLES, PrimitiveKind::triangles_adjacency, true},
    {Topology::triangle_strip_adjacency, GL_TRIANGLES, PrimitiveKind::triangles_adjacency},
};

inline const PrimitiveMode& checked_mode(const Context& gl, GLenum mode) {
    const GLenum last = gl.is(Api::es) ? GL_TRIANGLE_FAN : GL_TRIANGLE_STRIP_ADJACENCY;
    if (mode > last || (primitive_modes[mode].is_legacy && !gl.is(Api::compatibility)))
        fail_enum(mode, "primitive mode");
    return primitive_modes[mode];
}

inline void require_index_type(GLenum type) {
    if (type != GL_UNSIGNED_BYTE && type != GL_UNSIGNED_SHORT && type != GL_UNSIGNED_INT)
        fail_enum(type, "type of indices");
}

/// An index takes one byte, shifted by this.
constexpr uint32_t index_shift(GLenum type) {
    return (type - GL_UNSIGNED_BYTE) / 2;
}

constexpr uint32_t largest_index(GLenum type) {
    return UINT32_MAX >> (32 - (8 << index_shift(type)));
}

constexpr IndexType gpu_index_type(GLenum type) {
    return type == GL_UNSIGNED_BYTE    ? IndexType::uint8
           : type == GL_UNSIGNED_SHORT ? IndexType::uint16
                                       : IndexType::uint32;
}

}  // namespace planish::gl
