// The steps are those of sections 13.1, 13.5, 14.4, 14.6.2, 15.2.3 and 17.3.4 of OpenGL 4.6's compatibility profile.
#include "compiler/glsl/link/fixed_steps.h"

namespace planish::compiler::glsl {
namespace {

constexpr uint32_t alpha_function_id = last_option_id, polygon_stipple_id = last_option_id - 1;
/// A comparison has a bit for each outcome that passes: 1 for less, 2 for equal and 4 for greater.
constexpr double always_passes = 7;

}  // namespace

const Expr* FixedFunction::uniform(std::string_view name, Scalar scalar, double initial) {
    return link_.uniform(name, scalar_type(scalar), initial);
}

const Expr* FixedFunction::option(std::string_view name, Scalar scalar, double initial, uint32_t id) {
    Variable* variable = link_.new_variable(name, scalar_type(scalar), Storage::option);
    variable->initializer = build_.number(initial, scalar, 0);
    variable->option_id = id;
    return link_.name(*variable);
}

const Expr* FixedFunction::has_bit(std::string_view name, uint32_t bit) {
    const Expr* mask = build_.number(1U << bit, Scalar::uint32, 0);
    return build_.apply("(a & b) != 0", {{uniform(name, Scalar::uint32), mask}}, 0);
}

const Expr* FixedFunction::point_size(const Expr* written) {
    return build_.apply("a > 0 ? a : b", {{uniform(fixed_step::point_size, Scalar::float32), written}}, 0);
}

const Expr* FixedFunction::clip_distance(uint32_t index, const Expr* written) {
    if (!link_.feeds_rasterizer) return written;
    // A fragment shader or transform feedback may still read it, so it keeps any value that cannot clip.
    if (is_core())
        return build_.apply("a ? b : clamp(b, 0, 1e30)", {{has_bit(fixed_step::clip_distances, index), written}}, 0);
    return desc_.clip_distances >> index & 1 ? written : build_.zero(written->type, 0);
}

const Expr* FixedFunction::vertex_color(const Expr* written) {
    if (!is_compatible()) return build_.apply("clamp(a, 0, 1)", {&written, 1}, 0);
    const Expr* clamps = uniform(fixed_step::clamp_vertex_color, Scalar::boolean, 1);
    return build_.apply("a ? clamp(b, 0, 1) : b", {{clamps, written}}, 0);
}

const Expr* FixedFunction::facing_color(const Expr* front, const Expr* back) {
    const Expr* is_front = link_.port(spv::BuiltInFrontFacing, scalar_type(Scalar::boolean), false);
    if (is_compatible())
        is_front = build_.apply("a || !b", {{is_front, uniform(fixed_step::two_sided_colors, Scalar::boolean)}}, 0);
    return build_.apply("a ? b : c", {{is_front, front, back}}, 0);
}

const Expr* FixedFunction::point_coordinate() {
    const Expr* given = link_.port(spv::BuiltInPointCoord, vector_type(Scalar::float32, 2), false);
    const Expr* turns = uniform(fixed_step::point_origin_lower_left, Scalar::boolean);
    return build_.apply("F(a.x, b ? 1 - a.y : a.y)", {{given, turns}}, 0);
}

const Expr* FixedFunction::sample_input(spv::BuiltIn builtin, const Expr* given) {
    const char* const choice = builtin == spv::BuiltInSampleId         ? "a ? b : 0"
                               : builtin == spv::BuiltInSamplePosition ? "a ? b : F(0.5, 0.5)"
                               : builtin == spv::BuiltInSampleMask     ? "a ? b : 1"
                                                                       : nullptr;
    if (!is_core() || !choice) return given;
    return build_.apply(choice, {{uniform(fixed_step::multisample, Scalar::boolean, 1), given}}, 0);
}

const Expr* FixedFunction::sample_mask(const Expr* written, const Expr* sample_count) {
    const Expr* has_samples = build_.operate(Tok::greater, sample_count, build_.number(1, Scalar::uint32, 0), 0);
    const Expr* operands[] = {uniform(fixed_step::multisample, Scalar::boolean, 1), has_samples, written};
    return build_.apply("a && b ? c : -1", operands, 0);
}

const Expr* FixedFunction::fragment_color(const Expr* written) {
    if (!is_compatible() || !is_float(written->type->scalar)) return written;
    const Expr* clamps = uniform(fixed_step::clamp_fragment_color, Scalar::boolean);
    return build_.apply("a ? clamp(b, 0, 1) : b", {{clamps, written}}, 0);
}

void FixedFunction::replace_coordinates() {
    const Global* coordinates = link_.reached_builtin("gl_TexCoord");
    if (!is_compatible() || !coordinates) return;
    for (uint32_t i = 0; i < coordinates->type->length; ++i) {
        if (!coordinates->may_use(i)) continue;
        const Expr* element = build_.child(link_.name(*coordinates), i);
        const Expr* operands[] = {has_bit(fixed_step::coord_replace, i), point_coordinate(), element};
        link_.store_before(element, build_.apply("a ? F(b.x, b.y, 0, 1) : c", operands, 0));
    }
}

void FixedFunction::test_stipple() {
    if (!is_compatible()) return;
    const Type* four_rows = vector_type(Scalar::uint32, 4);
    const Expr* pattern = link_.uniform(fixed_step::stipple_pattern, link_.types.array(four_rows, 8, 0));
    const Expr* position = link_.port(spv::BuiltInFragCoord, vector_type(Scalar::float32, 4), false);
    const auto element = [&](const Expr* whole, const char* index) {
        return build_.make({.kind = ExprKind::index, .type = whole->type->child(0)},
                           {whole, build_.apply(index, {&position, 1}, 0)});
    };
    const Expr* row = element(element(pattern, "I(a.y) >> 2 & 7"), "I(a.y) & 3");
    const Expr* is_clear = build_.apply("(a >> (~I(b.x) & 31) & 1) == 0", {{row, position}}, 0);
    const Expr* is_on = option(fixed_step::polygon_stipple, Scalar::boolean, 0, polygon_stipple_id);
    link_.discard_after(build_.operate(Tok::logical_and, is_on, is_clear, 0));
}

void FixedFunction::test_alpha(const Expr* alpha) {
    if (!is_compatible()) return;
    const Expr* operands[] = {option(fixed_step::alpha_function, Scalar::uint32, always_passes, alpha_function_id),
                              alpha, uniform(fixed_step::alpha_reference, Scalar::float32)};
    link_.discard_after(build_.apply("a != 7 && (a & (b < c ? 1 : b == c ? 2 : 4)) == 0", operands, 0));
}

}  // namespace planish::compiler::glsl
