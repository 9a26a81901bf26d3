/// The size and shape of points, and the stipples.
#include <limits>

#include "formats/pixel_transfer.h"
#include "legacy/fixed/calls.h"

namespace planish::gl {
namespace {

constexpr FixedParts point_parts = fixed_part::point | fixed_part::steps;
constexpr GLsizei stipple_edge = 32;

void set_point_size(Context& gl, GLfloat size) {
    require(size > 0, GL_INVALID_VALUE, "size {} is not positive", size);
    change(gl, gl.fixed.point.size, size, point_parts);
}

void set_point_parameter(Context& gl, GLenum name, const FixedArgument& value) {
    PointState& point = gl.fixed.point;
    const auto size = [&] { return value.within(0, std::numeric_limits<float>::infinity(), "the size"); };
    if (name == GL_POINT_FADE_THRESHOLD_SIZE) return change(gl, point.fade_threshold, size(), point_parts);
    if (name == GL_POINT_SPRITE_COORD_ORIGIN)
        return change(gl, point.sprite_origin, value.one_of({GL_LOWER_LEFT, GL_UPPER_LEFT}, "origin"), point_parts);
    if (!gl.is(Api::compatibility)) fail_enum(name, "parameter of points in the core profile");
    switch (name) {
    case GL_POINT_SIZE_MIN: return change(gl, point.min_size, size(), point_parts);
    case GL_POINT_SIZE_MAX: return change(gl, point.max_size, size(), point_parts);
    case GL_POINT_DISTANCE_ATTENUATION: return change(gl, point.attenuation, xyz(value.vector()), point_parts);
    default: fail_enum(name, "parameter of points");
    }
}

void set_line_stipple(Context& gl, GLint factor, GLushort pattern) {
    change(gl, gl.fixed.line_stipple.factor, std::clamp(factor, 1, 256), fixed_part::steps);
    change(gl, gl.fixed.line_stipple.pattern, pattern, fixed_part::steps);
}

void set_polygon_stipple(Context& gl, const GLubyte* mask) {
    const std::vector<uint8_t> bits = unpack_bitmap(gl, stipple_edge, stipple_edge, mask);
    std::array<uint32_t, stipple_edge> rows{};
    for (size_t i = 0; i < bits.size(); ++i) rows[i / stipple_edge] = rows[i / stipple_edge] << 1 | bits[i];
    change(gl, gl.fixed.polygon_stipple.rows, rows, fixed_part::steps);
}

Command record_polygon_stipple(Context& gl, const GLubyte* mask) {
    return record_image(
        gl, {stipple_edge, stipple_edge}, GL_COLOR_INDEX, GL_BITMAP, mask,
        [](Context& gl, const void* copy) { set_polygon_stipple(gl, static_cast<const GLubyte*>(copy)); });
}

void get_polygon_stipple_within(Context& gl, GLsizei limit, GLubyte* mask) {
    std::array<uint8_t, size_t{stipple_edge} * stipple_edge> bits;
    for (size_t i = 0; i < bits.size(); ++i)
        bits[i] = gl.fixed.polygon_stipple.rows[i / stipple_edge] >> (stipple_edge - 1 - i % stipple_edge) & 1;
    pack_bitmap(gl, stipple_edge, stipple_edge, bits, mask, limit);
}

void get_polygon_stipple(Context& gl, GLubyte* mask) {
    get_polygon_stipple_within(gl, no_size_limit, mask);
}

using PointForms = Setter<set_point_parameter, GLenum>;

const Table<EntryPoint> rasterization_calls = {
    GL_ENTRY(glPointSize, set_point_size, kind::listed),
    GL_SETTER(glPointParameter, PointForms, kind::listed),
    GL_ENTRY(glLineStipple, set_line_stipple, fixed_call),
    GL_ENTRY(glPolygonStipple, set_polygon_stipple, fixed_call, record_polygon_stipple),
    GL_ENTRY(glGetPolygonStipple, get_polygon_stipple, kind::legacy),
    GL_ENTRY(glGetnPolygonStippleARB, get_polygon_stipple_within, kind::legacy),
};

const Table<StateQuery> rasterization_queries = {
    GL_STATE(GL_POINT_SIZE, desktop, gl.fixed.point.size),
    GL_STATE(GL_POINT_SIZE_RANGE, desktop, StateValue::of(1, max_point_size)),
    GL_STATE(GL_ALIASED_POINT_SIZE_RANGE, any, StateValue::of(1, max_point_size)),
    GL_STATE(GL_POINT_SIZE_GRANULARITY, desktop, 0.125),
    GL_STATE(GL_POINT_FADE_THRESHOLD_SIZE, desktop, gl.fixed.point.fade_threshold),
    GL_STATE(GL_POINT_SPRITE_COORD_ORIGIN, desktop, gl.fixed.point.sprite_origin),
    GL_STATE(GL_POINT_SIZE_MIN, compatibility, gl.fixed.point.min_size),
    GL_STATE(GL_POINT_SIZE_MAX, compatibility, gl.fixed.point.max_size),
    GL_STATE(GL_POINT_DISTANCE_ATTENUATION, compatibility, gl.fixed.point.attenuation),
    GL_STATE(GL_LINE_STIPPLE_REPEAT, compatibility, gl.fixed.line_stipple.factor),
    GL_STATE(GL_LINE_STIPPLE_PATTERN, compatibility, gl.fixed.line_stipple.pattern),
};

const Table<Capability> rasterization_capabilities = {
    GL_FIXED_FLAG(GL_PROGRAM_POINT_SIZE, desktop, program_point_size, fixed_part::steps, 0),
    GL_FIXED_FLAG(GL_POINT_SMOOTH, compatibility, point.smooth, point_parts, GL_POINT_BIT),
    GL_FIXED_FLAG(GL_POINT_SPRITE, compatibility, point.sprite, point_parts, GL_POINT_BIT),
    GL_FIXED_FLAG(GL_LINE_STIPPLE, compatibility, line_stipple.enabled, fixed_part::steps, GL_LINE_BIT),
    GL_FIXED_FLAG(GL_POLYGON_STIPPLE, compatibility, polygon_stipple.enabled, fixed_part::steps, GL_POLYGON_BIT),
};

const Table<AttributeGroup> rasterization_groups = {
    GL_FIXED_SAVED(GL_POINT_BIT, point, point_parts),
    GL_FIXED_SAVED(GL_LINE_BIT, line_stipple, fixed_part::steps),
    GL_FIXED_SAVED(GL_POLYGON_STIPPLE_BIT, polygon_stipple.rows, fixed_part::steps),
};

const Table<Extension> rasterization_extensions = {
    {"GL_ARB_point_parameters", Api::compatibility},
    {"GL_ARB_point_sprite", Api::desktop},
    {"GL_EXT_point_parameters", Api::compatibility},
};

}  // namespace
}  // namespace planish::gl
