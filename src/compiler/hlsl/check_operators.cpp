// Unary, binary and conditional operators, and assignment.
#include <algorithm>
#include <numeric>

#include "compiler/hlsl/checker.h"
#include "compiler/tree/conversions.h"
#include "compiler/tree/fold.h"

namespace planish::compiler::hlsl {
namespace {

bool is_shift(Tok op) {
    return op == Tok::shift_left || op == Tok::shift_right;
}

bool needs_integers(Tok op) {
    return is_shift(op) || op == Tok::ampersand || op == Tok::pipe || op == Tok::caret || op == Tok::tilde;
}

Tok opposite(Tok comparison) {
    switch (comparison) {
    case Tok::less: return Tok::greater_equal;
    case Tok::greater: return Tok::less_equal;
    case Tok::less_equal: return Tok::greater;
    default: return Tok::less;
    }
}

bool is_texel(const Expr* expr) {
    return expr->kind == ExprKind::element && expr->operands[0]->type->object->has_texels();
}

}  // namespace

void Checker::require_numeric(const Expr* value, std::string_view user) {
    if (!value->type->numeric()) fail(value->location, "'{}' takes numbers, not '{}'", user, to_string(value->type));
}

Scalar Checker::common_scalar(Exprs values) {
    Scalar typed = Scalar::boolean, literal = Scalar::boolean;
    for (const Expr* value : values) {
        Scalar& widest = value->literal ? literal : typed;
        widest = std::max(widest, value->type->scalar);
    }
    const bool covered = is_float(typed) || (typed != Scalar::boolean && literal <= Scalar::int32);
    return covered ? typed : std::max(typed, literal);
}

const Expr* Checker::unary(Tok op, const Expr* operand, Location location) {
    operand = null_as_zero(operand);
    require_numeric(operand, spelling(op));
    Scalar scalar = op == Tok::bang ? Scalar::boolean : operand->type->scalar;
    if (needs_integers(op) && is_float(scalar))
        fail(location, "'~' takes integers, not '{}'", to_string(operand->type));
    if (op == Tok::plus) return rvalue(operand);
    // fxc turns !(a < b) into a >= b, which differs for NaN.
    if (op == Tok::bang && operand->kind == ExprKind::binary &&
        binary_precedence(operand->op) == binary_precedence(Tok::less)) {
        return binary(opposite(operand->op), operand->operands[0], operand->operands[1], location);
    }
    if (op != Tok::bang && scalar == Scalar::boolean) scalar = Scalar::int32;

    const bool literal = operand->literal && op != Tok::bang;
    if (scalar != operand->type->scalar) operand = convert(operand, operand->type->with(scalar));
    return make(
        {.kind = ExprKind::unary, .op = op, .literal = literal, .location = location, .type = operand->type->canonical},
        {operand});
}

const Expr* Checker::binary(Tok op, const Expr* left, const Expr* right, Location location) {
    for (const Expr** operand : {&left, &right}) {
        *operand = null_as_zero(*operand);
        require_numeric(*operand, spelling(op));
    }
    const Type* shape = common_shape(left->type, right->type);
    Scalar scalar = common_scalar({{left, right}});
    if (!shape || (needs_integers(op) && is_float(scalar))) {
        throw Failure{
            location,
            fmt::format("'{}' cannot take '{}' and '{}'", spelling(op), to_string(left->type), to_string(right->type)),
            !shape && op == Tok::star ? "'*' works on each component; mul() is the matrix product" : ""};
    }
    if (is_shift(op)) scalar = left->type->scalar;
    if (op == Tok::logical_and || op == Tok::logical_or) {
        scalar = Scalar::boolean;
    } else if (scalar == Scalar::boolean && op != Tok::equal && op != Tok::not_equal) {
        scalar = Scalar::int32;
    }
    if (program_.strict() && (op == Tok::slash || op == Tok::percent) &&
        (scalar == Scalar::min16int || scalar == Scalar::min12int)) {
        fail(location, "Direct3D cannot divide signed integers of minimum precision");
    }
    const Type* type = shape->with(scalar);
    // Two literals keep the precision of a double.
    const bool literal = left->literal && right->literal;
    for (const Expr** operand : {&left, &right}) {
        if (!literal || !same((*operand)->type, type)) *operand = convert(*operand, type);
    }
    return make({.kind = ExprKind::binary,
                 .op = op,
                 .literal = literal && !gives_bool(op),
                 .location = location,
                 .type = gives_bool(op) ? type->with(Scalar::boolean) : type},
                {left, right});
}

const Expr* Checker::compare_whole(const Expr* test) {
    if (!test->type->numeric() || test->type->is_single()) return test;
    const Tok op = test->op;
    if (test->kind == ExprKind::unary && op == Tok::bang)
        return unary(op, compare_whole(test->operands[0]), test->location);
    if (test->kind != ExprKind::binary) return test;
    if (op == Tok::equal || op == Tok::not_equal)
        return call_intrinsic(op == Tok::equal ? "all" : "any", {{test}}, test->location);
    if (op != Tok::logical_and && op != Tok::logical_or) return test;
    return binary(op, compare_whole(test->operands[0]), compare_whole(test->operands[1]), test->location);
}

const Expr* Checker::ternary(const Expr* test, const Expr* yes, const Expr* no, Location location) {
    test = null_as_zero(test);
    if (yes->type->numeric() || no->type->numeric()) {
        yes = null_as_zero(yes);
        no = null_as_zero(no);
    }
    require_numeric(test, "?:");
    const Type* type = yes->type;
    const bool numeric = yes->type->numeric() && no->type->numeric();
    if (numeric) type = common_shape(yes->type, no->type);
    if (numeric ? !type : !same(yes->type, no->type) || type->is(Type::Kind::void_)) {
        fail(location, "'?:' cannot choose between '{}' and '{}'", to_string(yes->type), to_string(no->type));
    }
    if (!test->type->is_single()) {
        const Type* shape = test->type;
        if (type->is_single()) {
            type = shape;
        } else if (!numeric || shape->rows != type->rows || shape->columns != type->columns) {
            fail(test->location, "a condition of type '{}' cannot choose a '{}'", to_string(shape), to_string(type));
        }
    }
    if (numeric) type = type->with(common_scalar({{yes, no}}));
    test = convert(test, test->type->is_single() ? scalar_type(Scalar::boolean) : type->with(Scalar::boolean));
    return make({.kind = ExprKind::ternary, .location = location, .type = type},
                {test, convert(yes, type), convert(no, type)});
}

void Checker::require_writable(const Expr* target) {
    for (const Expr* part = target;; part = part->operands[0]) {
        switch (part->kind) {
        case ExprKind::variable: {
            Variable& variable = *part->variable;
            if (variable.storage == Storage::uniform && program_.strict()) {
                fail(part->location, "'{}' is a uniform, which cannot be changed; make it static", variable.name->text);
            }
            if ((variable.modifiers & modifier::const_) || variable.storage == Storage::option) {
                fail(part->location, "'{}' is constant", variable.name->text);
            }
            if (variable.storage == Storage::temporary) break;
            variable.assigned = true;
            return;
        }
        case ExprKind::element:
            if (part->operands[0]->type->object->access != Access::read) return;
            fail(part->location, "'{}' is read-only", to_string(part->operands[0]->type));
        case ExprKind::select: {
            std::vector<uint32_t> picks(part->picks, part->picks + part->type->components);
            std::sort(picks.begin(), picks.end());
            if (std::adjacent_find(picks.begin(), picks.end()) != picks.end()) {
                fail(part->location, "a swizzle that is written cannot repeat a component");
            }
            [[fallthrough]];
        }
        case ExprKind::member:
        case ExprKind::index:
            if (is_texel(part->operands[0]) && part->type->components < part->operands[0]->type->components) {
                fail(part->location, "a texel must be written whole");
            }
            continue;
        case ExprKind::construct: {
            // A cast of the whole target to another scalar type is undone on the way back.
            const Expr* inner = part->operands[0];
            if (part == target && part->cast && inner->kind != ExprKind::construct && !inner->cast &&
                part->type->numeric() && inner->type->numeric() && inner->type->components == part->type->components) {
                continue;
            }
            break;
        }
        default: break;
        }
        fail(target->location, "this cannot be assigned to");
    }
}

const Expr* Checker::scatter(const Expr* constructor, const Expr* value, Location location) {
    std::vector<Binding> bindings;
    const Expr* whole = share(convert(value, constructor->type), bindings);
    const Expr* stores = whole;
    std::array<uint32_t, 16> picks{};
    for (const Expr* part : constructor->operands) {
        require_numeric(part, "=");
        std::iota(picks.begin(), picks.end(), picks[0]);
        const Expr* piece = select(whole, part->type->with(whole->type->scalar),
                                   std::span(picks).first(part->type->components), location);
        stores = comma(stores, assign(Tok::assign, part, piece, location));
        picks[0] += part->type->components;
    }
    return bind(bindings, comma(stores, whole));
}

const Expr* Checker::assign(Tok op, const Expr* target, const Expr* value, Location location, bool yields_old) {
    if (op == Tok::assign && target->kind == ExprKind::construct && target->type->numeric() &&
        target->operands.size() > 1)
        return scatter(target, value, location);
    require_writable(target);
    Expr expr{.kind = ExprKind::assign,
              .op = yields_old ? Tok::increment : Tok::assign,
              .location = location,
              .type = target->type};
    if (op == Tok::assign) return make(expr, {target, convert(value, target->type)});

    // fxc reads the target after the right side has had its effects.
    std::vector<Binding> bindings;
    if (value->kind != ExprKind::variable) value = share(value, bindings);
    expr.variable = new_variable({.type = target->type, .storage = Storage::temporary});
    value = convert(binary(op, reference(expr.variable, target->location), value, location), target->type);
    return bind(bindings, make(expr, {target, value}));
}

}  // namespace planish::compiler::hlsl
