#include "legacy/fixed/outlines.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "api/errors.h"
#include "draw/primitives.h"
#include "framebuffers/framebuffer.h"
#include "legacy/array_element.h"
#include "legacy/fixed/edges.h"
#include "legacy/fixed/shading.h"
#include "legacy/override.h"
#include "objects/transform_feedback.h"
#include "programs/binding.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

bool is_line_mode(GLenum mode) {
    return mode >= GL_LINES && mode <= GL_LINE_STRIP;
}

/// Strips and fans have no edge flags.
bool heeds_edge_flags(GLenum mode) {
    return mode == GL_TRIANGLES || mode == GL_QUADS || mode == GL_POLYGON;
}

bool either_side_is(const PolygonState& state, Fill fill) {
    return fill_of(state, false) == fill || fill_of(state, true) == fill;
}

bool is_offset(const PolygonState& state, Fill fill) {
    return state.offsets[static_cast<size_t>(fill)] && (state.offset_factor != 0 || state.offset_units != 0);
}

bool is_flat(const Context& gl) {
    return gl.fixed.lighting.shade_model == GL_FLAT;
}

/// Whether draw_edges can take the draw.
bool can_remake_vertices(const Context& gl, const Draw& call) {
    return !gl.fixed.has_vertex_program && call.instances == 1;
}

bool is_stippled(const Context& gl, const Draw& call) {
    if (!gl.fixed.line_stipple.has_gaps()) return false;
    if (can_remake_vertices(gl, call)) return true;
    say_left_out("line stipple with a vertex shader or instances");
    return false;
}

bool has_one_color(const Context& gl, const VertexArray& arrays) {
    return !gl.fixed.lighting.enabled && (arrays.enabled & color_attributes) == 0;
}

/// The Gpu takes a line's colour from its end by drawing it backwards, which moves it by a pixel. That shows in 2D
/// drawing, which is unlit, and has one colour or a few vertices on the CPU.
bool is_flat_2d_line(const Context& gl, const VertexArray& arrays, const Draw& call) {
    constexpr uint32_t most_vertices = 8192;
    if (!is_flat(gl) || gl.state.first_vertex_provokes || gl.fixed.lighting.enabled) return false;
    const bool is_cheap_to_remake = arrays.binding_of(attribute_color).in_client && call.count <= most_vertices;
    return can_remake_vertices(gl, call) && (has_one_color(gl, arrays) || is_cheap_to_remake);
}

/// Gathers the lines and points that primitives become.
class Outliner {
public:
    Outliner(Context& gl, const VertexArray& arrays, GLenum mode)
        : gl_(gl), arrays_(arrays), mode_(mode), to_clip_(product(gl.fixed.projection.top, gl.fixed.modelview.top)) {}

    void add_run(std::span<const uint32_t> run) {
        using Corners = std::span<const uint32_t>;
        const size_t count = whole_vertices(mode_, static_cast<uint32_t>(run.size()));
        const auto add_each = [&](size_t corners, size_t step, auto add) {
            for (size_t i = 0; count > 0 && i + corners <= count; i += step) add(run.subspan(i, corners), i);
        };
        const auto as_given = [&](Corners c, size_t) { add_polygon(c, provoking(c.front(), c.back())); };
        const auto path = [&](Corners c, size_t) { add_path(c, mode_ == GL_LINE_LOOP); };
        switch (mode_) {
        case GL_LINES: return add_each(2, 2, path);
        case GL_LINE_LOOP:
        case GL_LINE_STRIP: return add_each(count, count, path);
        case GL_TRIANGLES: return add_each(3, 3, as_given);
        case GL_QUADS: return add_each(4, 4, as_given);
        case GL_POLYGON: return add_each(count, count, [&](Corners c, size_t) { add_polygon(c, c[0]); });
        case GL_TRIANGLE_STRIP:
            return add_each(3, 1, [&](Corners c, size_t i) {
                add_polygon(std::array{c[i % 2], c[1 - i % 2], c[2]}, provoking(c[0], c[2]));
            });
        case GL_TRIANGLE_FAN:
            return add_each(3, 1, [&](Corners c, size_t) {
                add_polygon(std::array{run[0], c[1], c[2]}, provoking(c[1], c[2]));
            });
        default:
            return add_each(4, 2, [&](Corners c, size_t) {
                add_polygon(std::array{c[0], c[1], c[3], c[2]}, provoking(c[0], c[3]));
            });
        }
    }

    std::vector<Edge> lines, points;

private:
    uint32_t provoking(uint32_t first, uint32_t last) const { return gl_.state.first_vertex_provokes ? first : last; }

    void add_path(std::span<const uint32_t> path, bool closed) {
        for (size_t i = 0; i + !closed < path.size(); ++i) {
            const uint32_t from = path[i], to = path[(i + 1) % path.size()];
            lines.push_back({.from = from, .to = to, .restarts_stipple = i == 0, .provoking = provoking(from, to)});
        }
    }

    void add_polygon(std::span<const uint32_t> corners, uint32_t provoking) {
        const PolygonState& state = gl_.state.polygon;
        const bool sides_differ = fill_of(state, false) != fill_of(state, true) || is_lit_on_both_sides(gl_.fixed);
        Edge edge{.restarts_stipple = true, .faces_back = sides_differ && faces_back(corners), .provoking = provoking};
        const std::optional<Fill> fill = fill_of(state, edge.faces_back);
        if (!fill || fill == Fill::solid) return;
        if (is_offset(state, *fill)) edge.depth_offset = depth_offset(corners);
        for (size_t i = 0; i < corners.size(); ++i) {
            if (!starts_edge(corners[i])) continue;
            edge.from = corners[i];
            edge.to = corners[(i + 1) % corners.size()];
            (fill == Fill::points ? points : lines).push_back(edge);
            edge.restarts_stipple = false;
        }
    }

    bool starts_edge(uint32_t element) const {
        if (!heeds_edge_flags(mode_)) return true;
        if (!arrays_.has(attribute_edge_flag)) return gl_.current.values[attribute_edge_flag].words[0] != 0;
        return arrays_.read(gl_, attribute_edge_flag, element).words[0] != 0;
    }

    /// What a polygon's facing and slope follow from, with no need to clip it (Olano and Greer, 1997).
    struct Plane {
        float area = 0;  ///< Its sign is that of the area in the window.
        Vec3 depth{};    ///< Over `area`, the factors of x and y in the equation of depth, and its constant.
    };

    Plane plane_of(std::span<const uint32_t> corners) const {
        const auto clip = [&](size_t i) {
            return transformed(to_clip_, arrays_.read(gl_, arrays_.source_of(attribute_position), corners[i]).words);
        };
        const auto xyw = [](const Vec4& corner) { return Vec3{corner[0], corner[1], corner[3]}; };
        Plane plane;
        const Vec4 a = clip(0);
        Vec4 c = clip(1);
        for (size_t i = 2; i < corners.size(); ++i) {
            const Vec4 b = std::exchange(c, clip(i));
            plane.area += dot(xyw(a), cross(xyw(b), xyw(c)));
            plane.depth = add_scaled(plane.depth, a[2], cross(xyw(b), xyw(c)));
            plane.depth = add_scaled(plane.depth, b[2], cross(xyw(c), xyw(a)));
            plane.depth = add_scaled(plane.depth, c[2], cross(xyw(a), xyw(b)));
        }
        return plane;
    }

    bool faces_back(std::span<const uint32_t> corners) const {
        return (plane_of(corners).area < 0) != gl_.state.polygon.front_clockwise;
    }

    /// Section 3.6.5 of the specification, in normalised device coordinates.
    float depth_offset(std::span<const uint32_t> corners) const {
        constexpr int bits_of_float = 23;
        const PolygonState& state = gl_.state.polygon;
        const ViewportState& viewport = gl_.state.viewport;
        const float to_window = (viewport.far_depth - viewport.near_depth) / 2;
        const Plane plane = plane_of(corners);
        const float steeper = std::max(std::abs(plane.depth[0]) / static_cast<float>(viewport.area.width),
                                       std::abs(plane.depth[1]) / static_cast<float>(viewport.area.height));
        const float slope = plane.area == 0 ? 0 : std::abs(2 * steeper * to_window / plane.area);
        const float least_step = std::ldexp(1.0F, -std::min<int>(gl_.framebuffers.target.depth_bits, bits_of_float));
        float offset = state.offset_factor * slope + state.offset_units * least_step;
        if (state.offset_clamp > 0) offset = std::min(offset, state.offset_clamp);
        if (state.offset_clamp < 0) offset = std::max(offset, state.offset_clamp);
        return std::isfinite(offset / to_window) ? offset / to_window : 0;
    }

    Context& gl_;
    const VertexArray& arrays_;
    const GLenum mode_;
    const Mat4 to_clip_;
};

void draw_by_indices(Context& gl, const VertexArray& arrays, const Draw& call, GLenum mode,
                     std::span<const Edge> edges) {
    std::vector<uint32_t> elements;
    elements.reserve(2 * edges.size());
    for (const Edge& edge : edges) {
        elements.push_back(edge.from);
        if (mode == GL_LINES) elements.push_back(edge.to);
    }
    VertexArray unindexed = arrays;
    unindexed.index_buffer = {};
    draw(gl, unindexed,
         {.mode = mode,
          .count = static_cast<uint32_t>(elements.size()),
          .index_type = GL_UNSIGNED_INT,
          .indices = elements.data(),
          .instances = call.instances,
          .first_instance = call.first_instance});
}

void draw_lines_or_points(Context& gl, const VertexArray& arrays, const Draw& call, Fill fill,
                          std::span<const Edge> edges) {
    if (edges.empty()) return;
    const GLenum mode = fill == Fill::lines ? GL_LINES : GL_POINTS;
    const bool needs_polygon = is_flat(gl) || is_lit_on_both_sides(gl.fixed) || is_offset(gl.state.polygon, fill);
    if ((needs_polygon && can_remake_vertices(gl, call)) || (mode == GL_LINES && is_stippled(gl, call)))
        return draw_edges(gl, arrays, mode, edges);
    draw_by_indices(gl, arrays, call, mode, edges);
}

/// Draws the side that is filled, if one is.
void draw_filled_side(Context& gl, const VertexArray& arrays, const Draw& call) {
    PolygonState filled = gl.state.polygon;
    if (is_line_mode(call.mode) || !either_side_is(filled, Fill::solid)) return;
    filled.cull = fill_of(filled, false) == Fill::solid ? Cull::back : Cull::front;
    filled.culls = true;
    filled.front_fill = filled.back_fill = Fill::solid;
    const Override one_side(gl, gl.state.polygon, filled, dirty::raster | dirty::shader_state);
    draw(gl, arrays, call);
}

}  // namespace

bool needs_outlines(const Context& gl, const VertexArray& arrays, const Draw& call) {
    const PolygonState& state = gl.state.polygon;
    const bool all_filled = state.front_fill == Fill::solid && state.back_fill == Fill::solid;
    if (all_filled && !is_line_mode(call.mode)) [[likely]]
        return false;
    if (!gl.is(Api::compatibility) || call.mode == GL_POINTS || call.mode > GL_POLYGON) return false;
    if (gl.programs.draw.geometry || gl.feedback.captures()) return false;
    if (is_line_mode(call.mode)) return is_stippled(gl, call) || is_flat_2d_line(gl, arrays, call);

    const bool has_lines = either_side_is(state, Fill::lines);
    if (!has_lines && !either_side_is(state, Fill::points)) return false;
    // Only the GPU knows which way a shader's polygons face, and how steep they are.
    if (fill_of(state, false) != fill_of(state, true) && gl.fixed.has_vertex_program) return false;
    if (is_offset(state, has_lines ? Fill::lines : Fill::points) && !can_remake_vertices(gl, call)) return false;
    const bool hides_edges = arrays.has(attribute_edge_flag) || gl.current.values[attribute_edge_flag].words[0] == 0;
    return (hides_edges && heeds_edge_flags(call.mode)) ||
           (has_lines && (call.mode >= GL_QUADS || gl.state.line.width > 1 || is_stippled(gl, call)));
}

void draw_outlines(Context& gl, const VertexArray& arrays, const Draw& call) {
    if (is_line_mode(call.mode) && !is_stippled(gl, call) && has_one_color(gl, arrays)) {
        const FixedOverride smooth(gl, gl.fixed.lighting.shade_model, GL_SMOOTH, fixed_part::steps);
        return draw(gl, arrays, call);
    }
    Outliner outliner(gl, arrays, call.mode);
    for (const std::vector<uint32_t>& run : element_runs(gl, arrays, call)) outliner.add_run(run);
    draw_filled_side(gl, arrays, call);
    draw_lines_or_points(gl, arrays, call, Fill::points, outliner.points);
    draw_lines_or_points(gl, arrays, call, Fill::lines, outliner.lines);
}

}  // namespace planish::gl
