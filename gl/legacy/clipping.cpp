#include "legacy/clipping.h"

#include "legacy/fixed/calls.h"

namespace planish::gl {
namespace {

constexpr uint32_t view_planes = 6;
constexpr uint32_t all_planes = view_planes + max_clip_planes;

/// Negative outside the plane, and zero if that is off.
float distance_inside(const Context& gl, uint32_t plane, const ShadedVertex& vertex) {
    if (plane >= view_planes) {
        const TransformState& transform = gl.fixed.transform;
        const uint32_t index = plane - view_planes;
        return (transform.clip_distances >> index & 1) != 0 ? dot(transform.clip_planes[index], vertex.eye) : 0;
    }
    const uint32_t axis = plane / 2;
    const float along = vertex.clip[axis];
    if (axis == 2 && gl.state.clip.depth_clamp) return 0;
    if (plane % 2 != 0) return vertex.clip[3] - along;
    return axis == 2 && gl.state.clip.depth_from_zero ? along : vertex.clip[3] + along;
}

/// Of the texture coordinates, only the first unit's follow, since feedback reports no other.
ShadedVertex vertex_between(ShadedVertex from, const ShadedVertex& to, float share) {
    const auto mix = [&](Vec4& a, const Vec4& b) { a = add_scaled(a, share, add_scaled(b, -1, a)); };
    mix(from.eye, to.eye);
    mix(from.clip, to.clip);
    mix(from.color, to.color);
    mix(from.texture_coordinates[0], to.texture_coordinates[0]);
    return from;
}

}  // namespace

bool is_clipped(const Context& gl, const ShadedVertex& vertex) {
    for (uint32_t plane = 0; plane < all_planes; ++plane) {
        if (!(distance_inside(gl, plane, vertex) >= 0)) return true;
    }
    return false;
}

void clip_primitive(const Context& gl, std::vector<ShadedVertex>& vertices) {
    const bool is_polygon = vertices.size() > 2;
    std::vector<ShadedVertex> inside;
    for (uint32_t plane = 0; plane < all_planes; ++plane) {
        inside.clear();
        for (size_t i = 0; i < vertices.size(); ++i) {
            const ShadedVertex& next = vertices[(i + 1) % vertices.size()];
            const float here = distance_inside(gl, plane, vertices[i]);
            const float there = distance_inside(gl, plane, next);
            if (here >= 0) inside.push_back(vertices[i]);
            const bool has_edge = is_polygon || i + 1 < vertices.size();
            const bool crosses = (here >= 0 && there < 0) || (here < 0 && there >= 0);
            if (has_edge && crosses) inside.push_back(vertex_between(vertices[i], next, here / (here - there)));
        }
        vertices.swap(inside);
    }
}

float window_depth(const ViewportState& viewport, float depth) {
    return viewport.near_depth + saturated_color({depth})[0] * (viewport.far_depth - viewport.near_depth);
}

Vec4 window_position(const RenderState& state, const Vec4& clip) {
    const Vec4 device = add_scaled(Vec4{}, clip[3] == 0 ? 1 : 1 / clip[3], clip);
    const Rect& area = state.viewport.area;
    const auto along = [](float place, int32_t start, uint32_t size) {
        return static_cast<float>(start + (place + 1.0) * size / 2);
    };
    return {along(device[0], area.x, area.width),
            along(state.clip.upper_left ? -device[1] : device[1], area.y, area.height),
            window_depth(state.viewport, state.clip.depth_from_zero ? device[2] : (device[2] + 1) / 2), clip[3]};
}

}  // namespace planish::gl
