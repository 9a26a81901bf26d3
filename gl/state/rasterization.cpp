/// How primitives are clipped and become fragments.
#include <cmath>

#include "api/entry_point.h"
#include "api/rows.h"
#include "planish/context.h"
#include "state/render_state.h"
#include "state/setters.h"

namespace planish::gl {
namespace {

constexpr auto culled_faces = enumerants<Cull>("face", GL_INVALID_ENUM, GL_FRONT, GL_BACK, GL_FRONT_AND_BACK);
constexpr auto polygon_modes = enumerants<Fill>("polygon mode", GL_FILL, GL_LINE, GL_POINT);
constexpr auto windings = enumerants<bool>("winding", GL_CCW, GL_CW);
constexpr auto provoking_vertices =
    enumerants<bool>("provoking vertex", GL_LAST_VERTEX_CONVENTION, GL_FIRST_VERTEX_CONVENTION);
constexpr auto clip_origins = enumerants<bool>("clip origin", GL_LOWER_LEFT, GL_UPPER_LEFT);
constexpr auto clip_depth_modes = enumerants<bool>("clip depth mode", GL_NEGATIVE_ONE_TO_ONE, GL_ZERO_TO_ONE);

void cull_face(Context& gl, GLenum face) {
    assign(gl, gl.state.polygon.cull, culled_faces.parse(face), dirty::raster);
}

void front_face(Context& gl, GLenum winding) {
    assign(gl, gl.state.polygon.front_clockwise, windings.parse(winding), dirty::raster);
}

void polygon_mode(Context& gl, GLenum face, GLenum mode) {
    const Cull sides = culled_faces.parse(face);
    if (sides != Cull::both && !gl.is(Api::compatibility)) fail_enum(face, "face of this profile's polygon modes");
    const Fill fill = polygon_modes.parse(mode);
    // Stipples and sprites follow what is rasterised.
    constexpr DirtyBits changed = dirty::raster | dirty::shader_state;
    if (sides != Cull::back) assign(gl, gl.state.polygon.front_fill, fill, changed);
    if (sides != Cull::front) assign(gl, gl.state.polygon.back_fill, fill, changed);
}

void polygon_offset_clamp(Context& gl, GLfloat factor, GLfloat units, GLfloat clamp) {
    PolygonState& polygon = gl.state.polygon;
    assign(gl, polygon.offset_factor, factor, dirty::raster);
    assign(gl, polygon.offset_units, units, dirty::raster);
    assign(gl, polygon.offset_clamp, clamp, dirty::raster);
}

void polygon_offset(Context& gl, GLfloat factor, GLfloat units) {
    polygon_offset_clamp(gl, factor, units, 0);
}

bool& offsets(Context& gl, Fill fill) {
    return gl.state.polygon.offsets[static_cast<size_t>(fill)];
}

void line_width(Context& gl, GLfloat width) {
    require(width > 0, GL_INVALID_VALUE, "a line's width must be above zero, not {}", width);
    require(width <= 1 || !gl.desc.forward_compatible || !gl.is(Api::core), GL_INVALID_VALUE,
            "a forward-compatible context has no wide lines; draw triangles");
    assign(gl, gl.state.line.width, width, dirty::raster);
}

void smooth_lines(Context& gl, bool enabled) {
    if (enabled) say_left_out("GL_LINE_SMOOTH");
    gl.state.line.smooth = enabled;
}

void smooth_polygons(Context& gl, bool enabled) {
    if (enabled) say_left_out("GL_POLYGON_SMOOTH");
    gl.state.polygon.smooth = enabled;
}

void provoking_vertex(Context& gl, GLenum vertex) {
    assign(gl, gl.state.first_vertex_provokes, provoking_vertices.parse(vertex), dirty::raster);
}

void clip_control(Context& gl, GLenum origin, GLenum depth) {
    const bool upper_left = clip_origins.parse(origin), from_zero = clip_depth_modes.parse(depth);
    assign(gl, gl.state.clip.upper_left, upper_left, dirty::raster);
    assign(gl, gl.state.clip.depth_from_zero, from_zero, dirty::raster);
}

const Table<EntryPoint> rasterization_calls = {
    GL_ENTRY(glCullFace, cull_face, kind::listed),
    GL_ENTRY(glFrontFace, front_face, kind::listed),
    GL_ENTRY(glPolygonMode, polygon_mode, kind::listed),
    GL_ENTRY(glPolygonOffset, polygon_offset, kind::listed),
    GL_ENTRY(glPolygonOffsetClamp, polygon_offset_clamp, kind::listed),
    GL_ENTRY(glLineWidth, line_width, kind::listed),
    GL_ENTRY(glProvokingVertex, provoking_vertex, kind::listed),
    GL_ENTRY(glClipControl, clip_control, kind::listed),
};

const Table<Capability> rasterization_capabilities = {
    GL_FLAG(GL_CULL_FACE, any, gl.state.polygon.culls, dirty::raster, GL_POLYGON_BIT),
    GL_FLAG(GL_POLYGON_OFFSET_FILL, any, offsets(gl, Fill::solid), dirty::raster, GL_POLYGON_BIT),
    GL_FLAG(GL_POLYGON_OFFSET_LINE, desktop, offsets(gl, Fill::lines), dirty::raster, GL_POLYGON_BIT),
    GL_FLAG(GL_POLYGON_OFFSET_POINT, desktop, offsets(gl, Fill::points), dirty::raster, GL_POLYGON_BIT),
    GL_FLAG(GL_DEPTH_CLAMP, any, gl.state.clip.depth_clamp, dirty::raster, GL_TRANSFORM_BIT),
    GL_FLAG(GL_RASTERIZER_DISCARD, any, gl.state.rasterizer_discard, dirty::raster, 0),
    {GL_LINE_SMOOTH, Api::desktop, [](Context& gl) { return gl.state.line.smooth; }, smooth_lines,
     GL_ENABLE_BIT | GL_LINE_BIT},
    {GL_POLYGON_SMOOTH, Api::desktop, [](Context& gl) { return gl.state.polygon.smooth; }, smooth_polygons,
     GL_ENABLE_BIT | GL_POLYGON_BIT},
};

const Table<StateQuery> rasterization_queries = {
    GL_STATE(GL_CULL_FACE_MODE, any, culled_faces.name_of(gl.state.polygon.cull)),
    GL_STATE(GL_FRONT_FACE, any, windings.name_of(gl.state.polygon.front_clockwise)),
    GL_STATE(GL_POLYGON_MODE, desktop,
             StateValue::of(polygon_modes.name_of(gl.state.polygon.front_fill),
                            polygon_modes.name_of(gl.state.polygon.back_fill))),
    GL_STATE(GL_POLYGON_OFFSET_FACTOR, any, gl.state.polygon.offset_factor),
    GL_STATE(GL_POLYGON_OFFSET_UNITS, any, gl.state.polygon.offset_units),
    GL_STATE(GL_POLYGON_OFFSET_CLAMP, any, gl.state.polygon.offset_clamp),
    GL_STATE(GL_LINE_WIDTH, any, gl.state.line.width),
    GL_STATE(GL_ALIASED_LINE_WIDTH_RANGE, any, StateValue::of(1, max_line_width)),
    GL_STATE(GL_SMOOTH_LINE_WIDTH_RANGE, desktop, StateValue::of(1, max_line_width)),
    GL_STATE(GL_SMOOTH_LINE_WIDTH_GRANULARITY, desktop, 1),
    GL_STATE(GL_SUBPIXEL_BITS, any, 4),  // The least that Vulkan allows.
    GL_STATE(GL_PROVOKING_VERTEX, desktop, provoking_vertices.name_of(gl.state.first_vertex_provokes)),
    // The core profile of 3.3 dropped this query, though ARB_provoking_vertex has it.
    GL_STATE(GL_QUADS_FOLLOW_PROVOKING_VERTEX_CONVENTION, compatibility, true),
    GL_STATE(GL_CLIP_ORIGIN, any, clip_origins.name_of(gl.state.clip.upper_left)),
    GL_STATE(GL_CLIP_DEPTH_MODE, any, clip_depth_modes.name_of(gl.state.clip.depth_from_zero)),
};

const Table<AttributeGroup> rasterization_groups = {
    GL_SAVED(GL_POLYGON_BIT, gl.state.polygon),
    GL_SAVED(GL_LINE_BIT, gl.state.line),
    GL_SAVED(GL_TRANSFORM_BIT, gl.state.clip),
    GL_SAVED(GL_LIGHTING_BIT, gl.state.first_vertex_provokes),
};

const Table<Extension> rasterization_extensions = {
    {"GL_ARB_clip_control", Api::desktop},
    {"GL_ARB_depth_clamp", Api::desktop},
    {"GL_ARB_polygon_offset_clamp", Api::desktop},
    {"GL_ARB_provoking_vertex", Api::desktop},
    {"GL_EXT_clip_control", Api::es},
    {"GL_EXT_depth_clamp", Api::es},
    {"GL_EXT_polygon_offset_clamp", Api::any},
    {"GL_EXT_provoking_vertex", Api::desktop},
    {"GL_NV_depth_clamp", Api::desktop},
};

/// OpenGL takes any float, and Vulkan only a number.
float finite_or_zero(float value) {
    return std::isfinite(value) ? value : 0;
}

}  // namespace

void apply_rasterization(Context& gl) {
    const RenderState& state = gl.state;
    const PolygonState& polygon = state.polygon;
    RasterState raster{.cull = polygon.culls ? polygon.cull : Cull::none,
                       .front_clockwise = polygon.front_clockwise,
                       .depth_clamp = state.clip.depth_clamp,
                       .line_width = state.line.width,
                       .rasterizer_discard = state.rasterizer_discard,
                       .front_fill = polygon.front_fill,
                       .back_fill = polygon.back_fill,
                       .flip_y = state.clip.upper_left,
                       .depth_from_zero = state.clip.depth_from_zero};
    if (offsets(gl, polygon.front_fill) || offsets(gl, polygon.back_fill)) {
        raster.depth_bias = finite_or_zero(polygon.offset_units);
        raster.slope_scaled_depth_bias = finite_or_zero(polygon.offset_factor);
        raster.depth_bias_clamp = finite_or_zero(polygon.offset_clamp);
        raster.front_biased = offsets(gl, polygon.front_fill);
        raster.back_biased = offsets(gl, polygon.back_fill);
    }
    gl.gpu.set_raster(raster);
    gl.gpu.set_provoking_vertex(state.first_vertex_provokes ? ProvokingVertex::first : ProvokingVertex::by_conventions);
}

}  // namespace planish::gl
