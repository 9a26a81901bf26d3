/// The primitive modes, and the types of indices.
#pragma once

#include <algorithm>
#include <cstdint>

#include "api/errors.h"
#include "context.h"
#include "planish/reflection.h"
#include "planish/state.h"

namespace planish::gl {

struct PrimitiveMode {
    bool is_list() const { return least == step; }

    Topology topology;
    GLenum base;  ///< GL_POINTS, GL_LINES or GL_TRIANGLES: what it is rasterised and captured as.
    PrimitiveKind kind;
    uint8_t least;           ///< The vertices of the first primitive.
    uint8_t step;            ///< And of each further one.
    bool is_legacy = false;  ///< Only the compatibility profile has it, and no geometry shader takes it.
};

/// By their enumerants, from GL_POINTS.
inline constexpr PrimitiveMode primitive_modes[] = {
    {Topology::points, GL_POINTS, PrimitiveKind::points, 1, 1},
    {Topology::lines, GL_LINES, PrimitiveKind::lines, 2, 2},
    {Topology::line_loop, GL_LINES, PrimitiveKind::lines, 2, 1},
    {Topology::line_strip, GL_LINES, PrimitiveKind::lines, 2, 1},
    {Topology::triangles, GL_TRIANGLES, PrimitiveKind::triangles, 3, 3},
    {Topology::triangle_strip, GL_TRIANGLES, PrimitiveKind::triangles, 3, 1},
    {Topology::triangle_fan, GL_TRIANGLES, PrimitiveKind::triangles, 3, 1},
    {Topology::quads, GL_TRIANGLES, PrimitiveKind::triangles, 4, 4, true},
    {Topology::quad_strip, GL_TRIANGLES, PrimitiveKind::triangles, 4, 2, true},
    {Topology::polygon, GL_TRIANGLES, PrimitiveKind::triangles, 3, 1, true},
    {Topology::lines_adjacency, GL_LINES, PrimitiveKind::lines_adjacency, 4, 4},
    {Topology::line_strip_adjacency, GL_LINES, PrimitiveKind::lines_adjacency, 4, 1},
    {Topology::triangles_adjacency, GL_TRIANGLES, PrimitiveKind::triangles_adjacency, 6, 6},
    {Topology::triangle_strip_adjacency, GL_TRIANGLES, PrimitiveKind::triangles_adjacency, 6, 2},
};

constexpr bool is_primitive_mode(GLenum mode) {
    return mode < std::size(primitive_modes);
}

constexpr bool has_adjacency(GLenum mode) {
    return mode >= GL_LINES_ADJACENCY;
}

inline GLenum base_of(PrimitiveKind kind) {
    return std::ranges::find(primitive_modes, kind, &PrimitiveMode::kind)->base;
}

/// How many of that many vertices belong to whole primitives.
inline uint32_t whole_vertices(GLenum mode, uint32_t count) {
    const PrimitiveMode& primitive = primitive_modes[mode];
    if (count <= primitive.least) return count == primitive.least ? count : 0;
    return count - (count - primitive.least) % primitive.step;
}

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
