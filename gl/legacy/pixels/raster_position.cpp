/// glRasterPos and glWindowPos.
#include "legacy/clipping.h"
#include "legacy/fixed/calls.h"
#include "legacy/fixed/shading.h"
#include "legacy/pixels/raster_operations.h"
#include "legacy/selection.h"
#include "programs/binding.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

void set_raster_position(Context& gl, const Vec4& object) {
    if (has_program_stage(gl, Stage::vertex)) say_left_out("running a vertex shader for the raster position");
    VertexValues values = gl.current.values;
    values[attribute_position].words = object;
    const ShadedVertex vertex = shade_vertex(gl.fixed, values);
    RasterPosition& raster = gl.raster.position;
    raster.valid = !is_clipped(gl, vertex);
    if (!raster.valid) return;
    raster.window = window_position(gl.state, vertex.clip);
    if (gl.selection.mode == GL_SELECT) gl.selection.note_hit(raster.window[2]);
    const Vec3 eye = xyz(vertex.eye);
    raster.distance = gl.fixed.fog.source == GL_FOG_COORD ? vertex.fog_coordinate : std::sqrt(dot(eye, eye));
    raster.color = vertex.color;
    raster.secondary_color = vertex.secondary_color;
    raster.texture_coordinates = vertex.texture_coordinates;
}

void set_window_position(Context& gl, const Vec4& window) {
    const VertexValues& values = gl.current.values;
    const auto color = [&](Attribute which) {
        const bool clamped = clamps(gl.fixed, gl.fixed.lighting.clamp_vertex_color);
        return clamped ? saturated_color(values[which].words) : values[which].words;
    };
    RasterPosition& raster = gl.raster.position;
    raster.valid = true;
    raster.window = {window[0], window[1], window_depth(gl.state.viewport, window[2]), 1};
    raster.distance = gl.fixed.fog.source == GL_FOG_COORD ? values[attribute_fog_coord].words[0] : 0;
    raster.color = color(attribute_color);
    raster.secondary_color = color(attribute_secondary_color);
    for (uint32_t unit = 0; unit < max_texture_coords; ++unit)
        raster.texture_coordinates[unit] = values[texture_coord_attribute(unit)].words;
}

/// The forms of a call that takes a position as coordinates of those types.
template <auto set, typename T, typename... Rest>
struct PositionForms {
    static constexpr size_t count = 1 + sizeof...(Rest);

    static void vector(Context& gl, const T* coordinates) {
        require(coordinates != nullptr, GL_INVALID_VALUE, "the pointer to the coordinates is null");
        Vec4 position{0, 0, 0, 1};
        for (size_t i = 0; i < count; ++i) position[i] = static_cast<float>(coordinates[i]);
        set(gl, position);
    }
    static void scalars(Context& gl, T first, Rest... rest) { vector(gl, std::array{first, rest...}.data()); }
    static size_t bytes(Context&, const T*) { return count * sizeof(T); }
};

void set_pixel_zoom(Context& gl, GLfloat x, GLfloat y) {
    gl.raster.zoom = {x, y};
}

// clang-format off
#define PLANISH_POSITION(name, set, ...) \
    GL_ENTRY(name, PositionForms<set, __VA_ARGS__>::scalars, fixed_call), \
    GL_ENTRY(name##v, PositionForms<set, __VA_ARGS__>::vector, fixed_call, PositionForms<set, __VA_ARGS__>::bytes)
#define PLANISH_POSITIONS(letter, T) \
    PLANISH_POSITION(glRasterPos2##letter, set_raster_position, T, T), \
    PLANISH_POSITION(glRasterPos3##letter, set_raster_position, T, T, T), \
    PLANISH_POSITION(glRasterPos4##letter, set_raster_position, T, T, T, T), \
    PLANISH_POSITION(glWindowPos2##letter, set_window_position, T, T), \
    PLANISH_POSITION(glWindowPos3##letter, set_window_position, T, T, T)
// clang-format on

const Table<EntryPoint> raster_position_calls = {
    PLANISH_POSITIONS(s, GLshort),
    PLANISH_POSITIONS(i, GLint),
    PLANISH_POSITIONS(f, GLfloat),
    PLANISH_POSITIONS(d, GLdouble),
    GL_ENTRY(glPixelZoom, set_pixel_zoom, fixed_call),
};

#undef PLANISH_POSITIONS
#undef PLANISH_POSITION

const Table<StateQuery> raster_position_queries = {
    GL_STATE(GL_CURRENT_RASTER_POSITION, compatibility, gl.raster.position.window),
    GL_STATE(GL_CURRENT_RASTER_POSITION_VALID, compatibility, gl.raster.position.valid),
    GL_STATE(GL_CURRENT_RASTER_DISTANCE, compatibility, gl.raster.position.distance),
    GL_STATE(GL_CURRENT_RASTER_COLOR, compatibility, StateValue::normalized(gl.raster.position.color)),
    GL_STATE(GL_CURRENT_RASTER_SECONDARY_COLOR, compatibility,
             StateValue::normalized(gl.raster.position.secondary_color)),
    GL_STATE(GL_CURRENT_RASTER_INDEX, compatibility, 1),
    GL_STATE(GL_CURRENT_RASTER_TEXTURE_COORDS, compatibility,
             gl.raster.position.texture_coordinates[active_fixed_unit(gl)]),
    GL_STATE(GL_ZOOM_X, compatibility, gl.raster.zoom[0]),
    GL_STATE(GL_ZOOM_Y, compatibility, gl.raster.zoom[1]),
};

const Table<AttributeGroup> raster_position_groups = {
    GL_SAVED(GL_CURRENT_BIT, gl.raster.position),
    GL_SAVED(GL_PIXEL_MODE_BIT, gl.raster.zoom),
};

const Table<Extension> raster_position_extensions = {
    {"GL_ARB_window_pos", Api::compatibility},
};

}  // namespace
}  // namespace planish::gl
