/// A fragment shader cannot tell how far along a strip it is, so the CPU cuts each line into its dashes.
#include "legacy/fixed/line_stipple.h"

#include <algorithm>
#include <bit>

#include "legacy/fixed_function.h"
#include "legacy/override.h"
#include "legacy/vertex_batch.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

constexpr AttributeMask flat_attributes = bit(attribute_color) | bit(attribute_secondary_color) | bit(attribute_normal);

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

class DashCutter {
public:
    DashCutter(Context& gl, const VertexArray& arrays)
        : gl_(gl), arrays_(arrays), to_clip_(product(gl.fixed.projection.top, gl.fixed.modelview.top)) {
        for (uint32_t i = attribute_normal; i < attribute_count; ++i) {
            if (arrays.has(static_cast<Attribute>(i))) dashes.carry(static_cast<Attribute>(i), {});
        }
    }

    void restart() { counter_ = 0; }

    void cut(uint32_t from, uint32_t to) {
        read(from, from_);
        read(to, to_);
        if (gl_.fixed.lighting.shade_model == GL_FLAT) flatten();
        const VisiblePart part(transformed(to_clip_, from_.values[attribute_position].words),
                               transformed(to_clip_, to_.values[attribute_position].words));
        const float length = part.pixels(gl_.state.viewport.area), end = counter_ + length;
        const auto factor = static_cast<float>(gl_.fixed.line_stipple.factor);
        const auto place = [&](float count) {
            return part.place_of(std::clamp((count - counter_) / length, 0.0F, 1.0F));
        };
        for (auto bit = static_cast<uint32_t>(counter_ / factor); length > 0 && bit * factor < end; ++bit) {
            if (!is_drawn(bit)) continue;
            add_vertex(place(bit * factor));
            while (is_drawn(bit) && bit * factor < end) ++bit;
            add_vertex(place(bit * factor));
        }
        counter_ = std::fmod(end, 16 * factor);
    }

    VertexBatch dashes;

private:
    bool is_drawn(uint32_t bit) const { return (gl_.fixed.line_stipple.pattern >> bit % 16 & 1) != 0; }

    std::span<const Attribute> attributes() const {
        return std::span(dashes.layout().attributes).first(dashes.layout().count);
    }

    void read(uint32_t element, CurrentAttributes& vertex) const {
        for (const Attribute each : attributes())
            vertex.values[each] = arrays_.read(gl_, arrays_.source_of(each), element);
    }

    void flatten() {
        const bool first = gl_.state.first_vertex_provokes;
        for (const Attribute each : attributes()) {
            if (bit(each) & flat_attributes) (first ? to_ : from_).values[each] = (first ? from_ : to_).values[each];
        }
    }

    void add_vertex(float place) {
        for (const Attribute each : attributes())
            mixed_.values[each].words = between(from_.values[each].words, to_.values[each].words, place);
        dashes.add_vertex(mixed_.values[attribute_position].words, mixed_);
    }

    Context& gl_;
    const VertexArray& arrays_;
    const Mat4 to_clip_;
    CurrentAttributes from_, to_, mixed_;
    float counter_ = 0;  ///< The specification's stipple counter, in pixels.
};

}  // namespace

void draw_stippled_lines(Context& gl, const VertexArray& arrays, std::span<const uint32_t> pairs,
                         std::span<const size_t> restarts) {
    DashCutter cutter(gl, arrays);
    for (size_t i = 0; i + 1 < pairs.size(); i += 2) {
        for (; !restarts.empty() && restarts.front() <= i; restarts = restarts.subspan(1)) cutter.restart();
        cutter.cut(pairs[i], pairs[i + 1]);
    }
    VertexArray dashes;
    cutter.dashes.layout().describe(dashes, cutter.dashes.words().data(), nullptr);
    const Override solid(gl, gl.fixed.line_stipple.enabled, false, dirty::validity);
    draw_arrays(gl, dashes, GL_LINES, 0, cutter.dashes.vertex_count());
}

}  // namespace planish::gl
