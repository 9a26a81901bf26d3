#include "legacy/evaluators.h"

#include <limits>
#include <utility>

#include "api/entry_point.h"
#include "api/rows.h"
#include "legacy/array_element.h"
#include "legacy/fixed/matrix.h"
#include "textures/units.h"

namespace planish::gl {
namespace {

constexpr GLint max_evaluator_order = 30;

struct MapTarget {
    Attribute attribute;
    GLint components;
    Vec4 initial;
};

/// By Evaluators::Target.
constexpr MapTarget map_targets[] = {
    {attribute_color, 4, {1, 1, 1, 1}},          {attribute_color_index, 1, {1, 0, 0, 1}},
    {attribute_normal, 3, {0, 0, 1, 1}},         {attribute_texture_coord0, 1, {0, 0, 0, 1}},
    {attribute_texture_coord0, 2, {0, 0, 0, 1}}, {attribute_texture_coord0, 3, {0, 0, 0, 1}},
    {attribute_texture_coord0, 4, {0, 0, 0, 1}}, {attribute_position, 3, {0, 0, 0, 1}},
    {attribute_position, 4, {0, 0, 0, 1}},
};

/// The Bernstein polynomials of an axis at one place, and their slopes.
struct BezierWeights {
    BezierWeights(const MapAxis& axis, float at) {
        const float t = (at - axis.from) / (axis.to - axis.from);
        for (GLint degree = 1; degree < axis.count; ++degree) {
            for (GLint i = degree; i >= 0; --i) {
                const float before = i > 0 ? values[i - 1] : 0;
                slopes[i] = static_cast<float>(degree) * (before - values[i]) / (axis.to - axis.from);
                values[i] = t * before + (1 - t) * values[i];
            }
        }
    }

    using Weights = std::array<float, max_evaluator_order>;
    Weights values{1}, slopes{};
};

Vec4 weighted_sum(const EvaluatorMap& map, const BezierWeights::Weights& u, const BezierWeights::Weights& v) {
    Vec4 sum{};
    for (size_t i = 0; i < map.points.size(); ++i) {
        sum = add_scaled(sum, u[i / map.v.count] * v[i % map.v.count], map.points[i]);
    }
    return sum;
}

Vec4 map_value(const EvaluatorMap& map, const MapTarget& target, float u, float v) {
    if (map.points.empty()) return target.initial;
    Vec4 value = weighted_sum(map, BezierWeights(map.u, u).values, BezierWeights(map.v, v).values);
    if (target.components < 4) value[3] = 1;
    return value;
}

Vec4 surface_normal(const EvaluatorMap& map, float u, float v) {
    const BezierWeights along_u(map.u, u);
    const BezierWeights along_v(map.v, v);
    const Vec4 point = weighted_sum(map, along_u.values, along_v.values);
    // The quotient rule, without its positive denominator.
    const auto tangent = [&](const Vec4& slope) {
        return add_scaled(add_scaled({}, point[3], slope), -slope[3], point);
    };
    const Vec4 a = tangent(weighted_sum(map, along_u.slopes, along_v.values));
    const Vec4 b = tangent(weighted_sum(map, along_u.values, along_v.slopes));
    const Vec3 normal = normalized(cross(xyz(a), xyz(b)));
    return {normal[0], normal[1], normal[2], 1};
}

void evaluate_at(Context& gl, bool patch, float u, float v) {
    const auto& maps = gl.evaluators.maps[patch];
    const auto vertex = maps[Evaluators::vertex4].enabled ? Evaluators::vertex4 : Evaluators::vertex3;
    if (!maps[vertex].enabled) return;

    const CurrentAttributes before = gl.current;
    AttributeMask changed = 0;
    const auto set = [&](Attribute attribute, const Vec4& value) {
        execute(gl, VertexCall::setting(attribute, {value}));
        changed |= bit(attribute);
    };
    for (size_t i = 0; i < Evaluators::vertex3; ++i) {
        if (maps[i].enabled) set(map_targets[i].attribute, map_value(maps[i], map_targets[i], u, v));
    }
    if (patch && gl.evaluators.auto_normal) set(attribute_normal, surface_normal(maps[vertex], u, v));
    execute(gl, VertexCall::setting(attribute_position, {map_value(maps[vertex], map_targets[vertex], u, v)}));

    // Evaluation leaves the current values as they were.
    for (const Attribute attribute :
         {attribute_color, attribute_color_index, attribute_normal, attribute_texture_coord0}) {
        if ((changed & bit(attribute)) != 0) execute(gl, VertexCall::setting(attribute, before.values[attribute]));
    }
}

float grid_place(const MapAxis& grid, float step) {
    const auto steps = static_cast<float>(grid.count);
    return step == steps ? grid.to : grid.from + step * (grid.to - grid.from) / steps;
}

template <VertexCall::Kind what, typename... T>
void submit_evaluation(Context& gl, T... place) {
    submit(gl, {.kind = what, .value = {{static_cast<float>(place)...}}});
}

template <typename T>
void eval_coord1_at(Context& gl, const T* u) {
    submit_evaluation<VertexCall::Kind::evaluate_coord1>(gl, u[0]);
}

template <typename T>
void eval_coord2_at(Context& gl, const T* uv) {
    submit_evaluation<VertexCall::Kind::evaluate_coord2>(gl, uv[0], uv[1]);
}

/// One primitive through the grid's points from `first` to `last`. `at(i)` evaluates those for one step.
template <typename At>
void mesh_row(Context& gl, GLenum mode, GLint first, GLint last, At at) {
    execute(gl, VertexCall::beginning(mode));
    for (int64_t i = first; i <= last; ++i) at(i);
    execute(gl, VertexCall::ending());
}

double points_from_to(GLint first, GLint last) {
    return static_cast<double>(last) - first + 1;
}

void eval_mesh1(Context& gl, GLenum mode, GLint first, GLint last) {
    if (mode != GL_POINT && mode != GL_LINE) fail_enum(mode, "mode for a curve");
    require_room_for_vertices(points_from_to(first, last));
    mesh_row(gl, mode == GL_POINT ? GL_POINTS : GL_LINE_STRIP, first, last, [&](int64_t i) {
        evaluate_at(gl, false, grid_place(gl.evaluators.grids.curve, static_cast<float>(i)), 0);
    });
}

void eval_mesh2(Context& gl, GLenum mode, GLint i1, GLint i2, GLint j1, GLint j2) {
    if (mode != GL_POINT && mode != GL_LINE && mode != GL_FILL) fail_enum(mode, "mode for a patch");
    if (i1 > i2 || j1 > j2) return;
    require_room_for_vertices(points_from_to(i1, i2) * points_from_to(j1, j2));
    const Evaluators::Grids& grids = gl.evaluators.grids;
    const auto point = [&](int64_t i, int64_t j) {
        evaluate_at(gl, true, grid_place(grids.u, static_cast<float>(i)), grid_place(grids.v, static_cast<float>(j)));
    };
    for (int64_t j = j1; j <= j2; ++j) {
        if (mode != GL_FILL) {
            mesh_row(gl, mode == GL_POINT ? GL_POINTS : GL_LINE_STRIP, i1, i2, [&](int64_t i) { point(i, j); });
        } else if (j < j2) {
            mesh_row(gl, GL_QUAD_STRIP, i1, i2, [&](int64_t i) {
                point(i, j);
                point(i, j + 1);
            });
        }
    }
    for (int64_t i = i1; mode == GL_LINE && i <= i2; ++i) {
        mesh_row(gl, GL_LINE_STRIP, j1, j2, [&](int64_t j) { point(i, j); });
    }
}

template <typename T>
MapAxis grid_axis(GLint steps, T from, T to) {
    require(steps > 0, GL_INVALID_VALUE, "a grid needs at least one step, not {}", steps);
    return {static_cast<float>(from), static_cast<float>(to), steps};
}

template <typename T>
void map_grid1(Context& gl, GLint steps, T from, T to) {
    gl.evaluators.grids.curve = grid_axis(steps, from, to);
}

template <typename T>
void map_grid2(Context& gl, GLint u_steps, T u1, T u2, GLint v_steps, T v1, T v2) {
    gl.evaluators.grids = {gl.evaluators.grids.curve, grid_axis(u_steps, u1, u2), grid_axis(v_steps, v1, v2)};
}

size_t map_index(GLenum target, bool patch) {
    const size_t index = target - (patch ? GL_MAP2_COLOR_4 : GL_MAP1_COLOR_4);
    if (index >= Evaluators::target_count) fail_enum(target, "map of that many dimensions");
    return index;
}

/// Reads the program's control points now, and gives the command that makes them the map's.
template <bool patch, typename T>
Command read_map(Context&, GLenum target, T u1, T u2, GLint u_stride, GLint u_order, T v1, T v2, GLint v_stride,
                 GLint v_order, const T* points) {
    const size_t index = map_index(target, patch);
    const GLint components = map_targets[index].components;
    EvaluatorMap map{false,
                     {static_cast<float>(u1), static_cast<float>(u2), u_order},
                     {static_cast<float>(v1), static_cast<float>(v2), v_order}};
    require(map.u.from != map.u.to && map.v.from != map.v.to, GL_INVALID_VALUE, "the ends of a domain must differ");
    require(std::min(u_order, v_order) >= 1 && std::max(u_order, v_order) <= max_evaluator_order, GL_INVALID_VALUE,
            "an order must be from 1 to {}", max_evaluator_order);
    require(std::min(u_stride, v_stride) >= components, GL_INVALID_VALUE, "a stride must be at least {}", components);
    require(points, GL_INVALID_VALUE, "the pointer to the points is null");
    map.points.resize(u_order * v_order, {0, 0, 0, 1});
    for (size_t i = 0; i < map.points.size(); ++i) {
        std::copy_n(points + i / v_order * u_stride + i % v_order * v_stride, components, map.points[i].begin());
    }
    return [index, map](Context& gl) {
        require(gl.textures.active == 0, GL_INVALID_OPERATION, "the active texture unit must be GL_TEXTURE0");
        EvaluatorMap& stored = gl.evaluators.maps[patch][index];
        stored = {stored.enabled, map.u, map.v, map.points};
    };
}

template <typename T>
Command read_curve(Context& gl, GLenum target, T u1, T u2, GLint stride, GLint order, const T* points) {
    return read_map<false, T>(gl, target, u1, u2, stride, order, 0, 1, stride, 1, points);
}

template <typename T>
void map_curve(Context& gl, GLenum target, T u1, T u2, GLint stride, GLint order, const T* points) {
    read_curve(gl, target, u1, u2, stride, order, points)(gl);
}

template <typename T>
void map_patch(Context& gl, GLenum target, T u1, T u2, GLint u_stride, GLint u_order, T v1, T v2, GLint v_stride,
               GLint v_order, const T* points) {
    read_map<true>(gl, target, u1, u2, u_stride, u_order, v1, v2, v_stride, v_order, points)(gl);
}

template <typename T>
void get_map_within(Context& gl, GLenum target, GLenum query, GLsizei limit, T* values) {
    const bool patch = target >= GL_MAP2_COLOR_4;
    const size_t index = map_index(target, patch);
    const EvaluatorMap& map = gl.evaluators.maps[patch][index];
    const MapTarget& facts = map_targets[index];
    const size_t axes = patch ? 2 : 1;
    const auto require_room = [&](size_t numbers) {
        require(limit >= 0 && numbers * sizeof(T) <= static_cast<size_t>(limit), GL_INVALID_OPERATION,
                "the answer takes {} bytes, and there is room for {}", numbers * sizeof(T), limit);
    };
    switch (query) {
    case GL_ORDER:
        require_room(axes);
        (patch ? StateValue::of(map.u.count, map.v.count) : map.u.count).store(values);
        break;
    case GL_DOMAIN: {
        require_room(2 * axes);
        const std::array ends{map.u.from, map.u.to, map.v.from, map.v.to};
        StateValue(std::span(ends).first(2 * axes)).store(values);
        break;
    }
    case GL_COEFF: {
        const auto points = map.points.empty() ? std::span(&facts.initial, 1) : std::span(map.points);
        require_room(points.size() * facts.components);
        for (const Vec4& point : points) {
            StateValue(std::span(point).first(facts.components)).store(values);
            if (values) values += facts.components;
        }
        break;
    }
    default: fail_enum(query, "property of a map");
    }
}

template <typename T>
void get_map(Context& gl, GLenum target, GLenum query, T* values) {
    get_map_within(gl, target, query, std::numeric_limits<GLsizei>::max(), values);
}

using Evaluation = VertexCall::Kind;
constexpr unsigned evaluating = kind::legacy | kind::vertex;
constexpr unsigned evaluator_state = kind::legacy | kind::listed;

const Table<EntryPoint> evaluator_calls = {
    GL_ENTRY(glEvalCoord1f, submit_evaluation<Evaluation::evaluate_coord1, GLfloat>, evaluating),
    GL_ENTRY(glEvalCoord1d, submit_evaluation<Evaluation::evaluate_coord1, GLdouble>, evaluating),
    GL_ENTRY(glEvalCoord2f, submit_evaluation<Evaluation::evaluate_coord2, GLfloat, GLfloat>, evaluating),
    GL_ENTRY(glEvalCoord2d, submit_evaluation<Evaluation::evaluate_coord2, GLdouble, GLdouble>, evaluating),
    GL_ENTRY(glEvalPoint1, submit_evaluation<Evaluation::evaluate_point1, GLint>, evaluating),
    GL_ENTRY(glEvalPoint2, submit_evaluation<Evaluation::evaluate_point2, GLint, GLint>, evaluating),
    GL_ENTRY(glEvalCoord1fv, eval_coord1_at<GLfloat>, evaluating),
    GL_ENTRY(glEvalCoord1dv, eval_coord1_at<GLdouble>, evaluating),
    GL_ENTRY(glEvalCoord2fv, eval_coord2_at<GLfloat>, evaluating),
    GL_ENTRY(glEvalCoord2dv, eval_coord2_at<GLdouble>, evaluating),
    GL_ENTRY(glEvalMesh1, eval_mesh1, evaluator_state),
    GL_ENTRY(glEvalMesh2, eval_mesh2, evaluator_state),
    GL_ENTRY(glMapGrid1f, map_grid1<GLfloat>, evaluator_state),
    GL_ENTRY(glMapGrid1d, map_grid1<GLdouble>, evaluator_state),
    GL_ENTRY(glMapGrid2f, map_grid2<GLfloat>, evaluator_state),
    GL_ENTRY(glMapGrid2d, map_grid2<GLdouble>, evaluator_state),
    GL_ENTRY(glMap1f, map_curve<GLfloat>, evaluator_state, read_curve<GLfloat>),
    GL_ENTRY(glMap1d, map_curve<GLdouble>, evaluator_state, read_curve<GLdouble>),
    GL_ENTRY(glMap2f, map_patch<GLfloat>, evaluator_state, read_map<true, GLfloat>),
    GL_ENTRY(glMap2d, map_patch<GLdouble>, evaluator_state, read_map<true, GLdouble>),
    GL_ENTRY(glGetMapiv, get_map<GLint>, kind::legacy),
    GL_ENTRY(glGetMapfv, get_map<GLfloat>, kind::legacy),
    GL_ENTRY(glGetMapdv, get_map<GLdouble>, kind::legacy),
    GL_ENTRY(glGetnMapiv, get_map_within<GLint>, kind::legacy),
    GL_ENTRY(glGetnMapfv, get_map_within<GLfloat>, kind::legacy),
    GL_ENTRY(glGetnMapdv, get_map_within<GLdouble>, kind::legacy),
};

// clang-format off
#define GL_MAPS(name, target) \
    GL_FLAG(GL_MAP1_##name, compatibility, gl.evaluators.maps[0][Evaluators::target].enabled, 0, GL_EVAL_BIT), \
    GL_FLAG(GL_MAP2_##name, compatibility, gl.evaluators.maps[1][Evaluators::target].enabled, 0, GL_EVAL_BIT)

const Table<Capability> evaluator_capabilities = {
    GL_MAPS(COLOR_4, color), GL_MAPS(INDEX, index), GL_MAPS(NORMAL, normal),
    GL_MAPS(TEXTURE_COORD_1, coord1), GL_MAPS(TEXTURE_COORD_2, coord2),
    GL_MAPS(TEXTURE_COORD_3, coord3), GL_MAPS(TEXTURE_COORD_4, coord4),
    GL_MAPS(VERTEX_3, vertex3), GL_MAPS(VERTEX_4, vertex4),
    GL_FLAG(GL_AUTO_NORMAL, compatibility, gl.evaluators.auto_normal, 0, GL_EVAL_BIT),
};
// clang-format on

StateValue patch_grid_domain(const Evaluators::Grids& grids) {
    return StateValue::of(grids.u.from, grids.u.to, grids.v.from, grids.v.to);
}

const Table<StateQuery> evaluator_queries = {
    GL_STATE(GL_MAX_EVAL_ORDER, compatibility, max_evaluator_order),
    GL_STATE(GL_MAP1_GRID_SEGMENTS, compatibility, gl.evaluators.grids.curve.count),
    GL_STATE(GL_MAP1_GRID_DOMAIN, compatibility,
             StateValue::of(gl.evaluators.grids.curve.from, gl.evaluators.grids.curve.to)),
    GL_STATE(GL_MAP2_GRID_SEGMENTS, compatibility,
             StateValue::of(gl.evaluators.grids.u.count, gl.evaluators.grids.v.count)),
    GL_STATE(GL_MAP2_GRID_DOMAIN, compatibility, patch_grid_domain(gl.evaluators.grids)),
};

const Table<AttributeGroup> saved_grids = {GL_SAVED(GL_EVAL_BIT, gl.evaluators.grids)};

}  // namespace

void evaluate(Context& gl, const VertexCall& call) {
    const Evaluators::Grids& grids = gl.evaluators.grids;
    const float u = call.value.words[0];
    const float v = call.value.words[1];
    switch (call.kind) {
    case Evaluation::evaluate_coord1: evaluate_at(gl, false, u, 0); break;
    case Evaluation::evaluate_coord2: evaluate_at(gl, true, u, v); break;
    case Evaluation::evaluate_point1: evaluate_at(gl, false, grid_place(grids.curve, u), 0); break;
    default: evaluate_at(gl, true, grid_place(grids.u, u), grid_place(grids.v, v)); break;
    }
}

}  // namespace planish::gl
