#include "legacy/fixed/outlines.h"

#include <algorithm>

#include "api/errors.h"
#include "legacy/array_element.h"
#include "legacy/fixed/line_stipple.h"
#include "legacy/fixed_function.h"
#include "legacy/override.h"
#include "legacy/vertex_batch.h"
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

/// How one side of polygons is drawn. Nothing if it is culled.
std::optional<Fill> fill_of(const PolygonState& state, bool back) {
    if (state.culls && state.cull != (back ? Cull::front : Cull::back)) return {};
    return back ? state.back_fill : state.front_fill;
}

bool either_side_is(const PolygonState& state, Fill fill) {
    return fill_of(state, false) == fill || fill_of(state, true) == fill;
}

bool is_stippled(const Context& gl, const Draw& call) {
    if (!gl.fixed.line_stipple.enabled || gl.fixed.line_stipple.pattern == 0xFFFF) return false;
    if (!has_program_stage(gl, Stage::vertex) && call.instances == 1) return true;
    say_left_out("line stipple with a vertex shader or instances");
    return false;
}

/// Gathers the lines and points that primitives become.
class Outliner {
public:
    Outliner(Context& gl, const VertexArray& arrays, GLenum mode)
        : gl_(gl), arrays_(arrays), mode_(mode), to_clip_(product(gl.fixed.projection.top, gl.fixed.modelview.top)) {}

    void add_run(std::span<const uint32_t> run) {
        const size_t count = whole_vertices(mode_, static_cast<uint32_t>(run.size()));
        const auto add_each = [&](size_t corners, size_t step, auto add) {
            for (size_t i = 0; count > 0 && i + corners <= count; i += step) add(run.subspan(i, corners), i);
        };
        const auto as_given = [&](std::span<const uint32_t> corners, size_t) { add_polygon(corners); };
        const auto path = [&](std::span<const uint32_t> corners, size_t) { add_path(corners, mode_ == GL_LINE_LOOP); };
        switch (mode_) {
        case GL_LINES: return add_each(2, 2, path);
        case GL_LINE_LOOP:
        case GL_LINE_STRIP: return add_each(count, count, path);
        case GL_TRIANGLES: return add_each(3, 3, as_given);
        case GL_QUADS: return add_each(4, 4, as_given);
        case GL_POLYGON: return add_each(count, count, as_given);
        case GL_TRIANGLE_STRIP:
            return add_each(3, 1, [&](auto c, size_t i) { add_polygon(std::array{c[i % 2], c[1 - i % 2], c[2]}); });
        case GL_TRIANGLE_FAN:
            return add_each(3, 1, [&](auto c, size_t) { add_polygon(std::array{run[0], c[1], c[2]}); });
        default: return add_each(4, 2, [&](auto c, size_t) { add_polygon(std::array{c[0], c[1], c[3], c[2]}); });
        }
    }

    std::vector<uint32_t> lines, points;
    std::vector<size_t> restarts;  ///< Where in `lines` a stipple starts again.

private:
    void add_path(std::span<const uint32_t> path, bool closed) {
        restarts.push_back(lines.size());
        for (size_t i = 0; i + !closed < path.size(); ++i)
            lines.insert(lines.end(), {path[i], path[(i + 1) % path.size()]});
    }

    void add_polygon(std::span<const uint32_t> corners) {
        const PolygonState& state = gl_.state.polygon;
        const bool sides_differ = fill_of(state, false) != fill_of(state, true);
        const std::optional<Fill> fill = fill_of(state, sides_differ && faces_back(corners));
        if (!fill || fill == Fill::solid) return;
        restarts.push_back(lines.size());
        for (size_t i = 0; i < corners.size(); ++i) {
            if (!starts_edge(corners[i])) continue;
            if (fill == Fill::points) {
                points.push_back(corners[i]);
            } else {
                lines.insert(lines.end(), {corners[i], corners[(i + 1) % corners.size()]});
            }
        }
    }

    bool starts_edge(uint32_t element) const {
        if (!heeds_edge_flags(mode_)) return true;
        if (!arrays_.has(attribute_edge_flag)) return gl_.current.values[attribute_edge_flag].words[0] != 0;
        return arrays_.read(gl_, attribute_edge_flag, element).words[0] != 0;
    }

    /// By the determinant of x, y and w, which needs no clipping (Olano and Greer, 1997).
    bool faces_back(std::span<const uint32_t> corners) const {
        const auto corner = [&](size_t i) {
            const Vec4 clip =
                transformed(to_clip_, arrays_.read(gl_, arrays_.source_of(attribute_position), corners[i]).words);
            return Vec3{clip[0], clip[1], clip[3]};
        };
        const Vec3 first = corner(0);
        Vec3 last = corner(1);
        float area = 0;
        for (size_t i = 2; i < corners.size(); ++i) {
            const Vec3 next = corner(i);
            area += dot(first, cross(std::exchange(last, next), next));
        }
        return (area < 0) != gl_.state.polygon.front_clockwise;
    }

    Context& gl_;
    const VertexArray& arrays_;
    const GLenum mode_;
    const Mat4 to_clip_;
};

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
    if (all_filled && !gl.fixed.line_stipple.enabled) [[likely]]
        return false;
    if (!gl.is(Api::compatibility) || call.mode == GL_POINTS || call.mode > GL_POLYGON) return false;
    if (has_program_stage(gl, Stage::geometry) || gl.feedback.captures()) return false;
    if (is_line_mode(call.mode)) return is_stippled(gl, call);

    const bool has_lines = either_side_is(state, Fill::lines);
    if (!has_lines && !either_side_is(state, Fill::points)) return false;
    // Only the GPU knows which way a shader's polygons face, and how steep any polygon is.
    if (fill_of(state, false) != fill_of(state, true) && has_program_stage(gl, Stage::vertex)) return false;
    if (state.offsets[static_cast<size_t>(has_lines ? Fill::lines : Fill::points)]) return false;
    const bool hides_edges = arrays.has(attribute_edge_flag) || gl.current.values[attribute_edge_flag].words[0] == 0;
    return (hides_edges && heeds_edge_flags(call.mode)) ||
           (has_lines && (call.mode >= GL_QUADS || gl.state.line.width > 1 || is_stippled(gl, call)));
}

void draw_outlines(Context& gl, const VertexArray& arrays, const Draw& call) {
    Outliner outliner(gl, arrays, call.mode);
    for (const std::vector<uint32_t>& run : element_runs(gl, arrays, call)) outliner.add_run(run);
    draw_filled_side(gl, arrays, call);

    VertexArray unindexed = arrays;
    unindexed.index_buffer = {};
    const auto draw_list = [&](GLenum mode, const std::vector<uint32_t>& elements) {
        if (elements.empty()) return;
        draw(gl, unindexed,
             {.mode = mode,
              .count = static_cast<uint32_t>(elements.size()),
              .index_type = GL_UNSIGNED_INT,
              .indices = elements.data(),
              .instances = call.instances,
              .first_instance = call.first_instance});
    };
    draw_list(GL_POINTS, outliner.points);
    if (!is_stippled(gl, call)) return draw_list(GL_LINES, outliner.lines);
    draw_stippled_lines(gl, arrays, outliner.lines, outliner.restarts);
}

}  // namespace planish::gl
