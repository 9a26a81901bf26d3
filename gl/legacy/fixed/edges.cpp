#include "legacy/fixed/edges.h"

#include <algorithm>

#include "legacy/fixed/shading.h"
#include "legacy/override.h"
#include "legacy/vertex_batch.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

Vec4 between(const Vec4& from, const Vec4& to, float place) {
    return add_scaled(add_scaled(Vec4{}, 1 - place, from), place, to);
}

/// The part of a line that lies between the sides of the view volume, as places from 0 to 1 along it.
struct VisiblePart {
    VisiblePart(const Vec4& from, const Vec4& to) {
        for (const Vec4& side : {Vec4{1, 0, 0, 1}, Vec4{-1, 0, 0, 1}, Vec4{0, 1, 0, 1}, Vec4{0, -1, 0, 1}}) {
            const float a = dot(side, from), b = dot(side, to);
            if (a < 0) first = std::max(first, b < 0 ? 1 : a / (a - b));
            if (b < 0) last = std::min(last, a < 0 ? 0 : a / (a - b));
        }
        start = between(from, to, first);
        end = between(from, to, last);
    }

    /// How many fragments it has: its extent along its major axis.
    float pixels(const Rect& viewport) const {
        const auto along = [&](size_t axis, uint32_t size) {
            const float extent = std::abs(end[axis] / end[3] - start[axis] / start[3]);
            return extent <= 4 ? extent * static_cast<float>(size) / 2 : 0;
        };
        return first < last ? std::max(along(0, viewport.width), along(1, viewport.height)) : 0;
    }

    /// The place on the whole line that is that fraction of the way across the window.
    float place_of(float fraction) const {
        return first + (last - first) * fraction * start[3] / (fraction * start[3] + (1 - fraction) * end[3]);
    }

    float first = 0, last = 1;
    Vec4 start, end;
};

class EdgeMaker {
public:
    EdgeMaker(Context& gl, const VertexArray& arrays)
        : made((arrays.enabled & conventional_attributes) | color_attributes),
          gl_(gl),
          arrays_(arrays),
          to_clip_(product(gl.fixed.projection.top, gl.fixed.modelview.top)),
          from_(gl.current),
          to_(gl.current),
          other_(gl.current) {}

    void add_point(const Edge& edge) {
        read(edge.from, edge, from_);
        add(from_);
    }

    void add_line(const Edge& edge) {
        read(edge.from, edge, from_);
        read(edge.to, edge, to_);
        if (gl_.fixed.line_stipple.has_gaps()) return add_dashes(edge.restarts_stipple);
        add(from_);
        add(to_);
    }

    VertexBatch made;

private:
    static constexpr AttributeMask conventional_attributes = ~(bit(attribute_position) - 1);

    void add(const CurrentAttributes& vertex) { made.add_vertex(vertex.values[attribute_position].words, vertex); }

    void read_lit(uint32_t element, bool back, CurrentAttributes& vertex) const {
        for (const Attribute each : made.layout().carried()) {
            const Attribute source = arrays_.source_of(each);
            vertex.values[each] = arrays_.has(source) ? arrays_.read(gl_, source, element) : gl_.current.values[each];
        }
        shade_colors(gl_.fixed, gl_.fixed.lighting.materials, vertex.values, back);
    }

    void read(uint32_t element, const Edge& edge, CurrentAttributes& vertex) {
        read_lit(element, edge.faces_back, vertex);
        if (gl_.fixed.lighting.shade_model == GL_FLAT && element != edge.provoking) {
            read_lit(edge.provoking, edge.faces_back, other_);
            for (const Attribute each : {attribute_color, attribute_secondary_color})
                vertex.values[each] = other_.values[each];
        }
        vertex.values[attribute_secondary_color].words[3] = edge.depth_offset;
    }

    bool is_drawn(uint32_t bit) const { return (gl_.fixed.line_stipple.pattern >> bit % 16 & 1) != 0; }

    void add_dashes(bool restarts) {
        if (restarts) counter_ = 0;
        const VisiblePart part(transformed(to_clip_, from_.values[attribute_position].words),
                               transformed(to_clip_, to_.values[attribute_position].words));
        const float length = part.pixels(gl_.state.viewport.area), end = counter_ + length;
        const auto factor = static_cast<float>(gl_.fixed.line_stipple.factor);
        const auto place = [&](float count) {
            return part.place_of(std::clamp((count - counter_) / length, 0.0F, 1.0F));
        };
        for (auto bit = static_cast<uint32_t>(counter_ / factor); length > 0 && bit * factor < end; ++bit) {
            if (!is_drawn(bit)) continue;
            add_between(place(bit * factor));
            while (is_drawn(bit) && bit * factor < end) ++bit;
            add_between(place(bit * factor));
        }
        counter_ = std::fmod(end, 16 * factor);
    }

    void add_between(float place) {
        for (const Attribute each : made.layout().carried())
            other_.values[each].words = between(from_.values[each].words, to_.values[each].words, place);
        add(other_);
    }

    Context& gl_;
    const VertexArray& arrays_;
    const Mat4 to_clip_;
    CurrentAttributes from_, to_, other_;
    float counter_ = 0;  ///< The specification's stipple counter, in pixels.
};

}  // namespace

void draw_edges(Context& gl, const VertexArray& arrays, GLenum mode, std::span<const Edge> edges) {
    EdgeMaker maker(gl, arrays);
    for (const Edge& edge : edges) mode == GL_POINTS ? maker.add_point(edge) : maker.add_line(edge);
    if (maker.made.vertex_count() == 0) return;

    FixedFunction& fixed = gl.fixed;
    const bool has_offsets =
        std::any_of(edges.begin(), edges.end(), [](const Edge& edge) { return edge.depth_offset != 0; });
    const AlreadyLit already_lit(gl);
    const FixedOverride smooth(gl, fixed.lighting.shade_model, GL_SMOOTH, fixed_part::steps);
    const FixedOverride solid(gl, fixed.line_stipple.enabled, false, fixed_part::steps);
    const FixedOverride offsets(gl, fixed.offsets_depths, has_offsets, fixed_part::vertex_options);
    draw(gl, maker.made.arrays().get(), {.mode = mode, .count = maker.made.vertex_count()});
}

}  // namespace planish::gl
