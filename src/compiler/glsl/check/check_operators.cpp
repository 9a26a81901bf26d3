// Unary, binary and conditional operators, and assignment.
#include <algorithm>

#include "compiler/glsl/check/checker.h"
#include "compiler/tree/fold.h"

namespace planish::compiler::glsl {
namespace {

bool holds_numbers(const Type* type) {
    return type->numeric() && type->scalar != Scalar::boolean;
}

bool holds_integers(const Type* type) {
    return holds_numbers(type) && !is_float(type->scalar);
}

bool is_single_bool(const Type* type) {
    return type == scalar_type(Scalar::boolean);
}

/// Whether an operator can work on them component by component.
bool shapes_agree(const Type* a, const Type* b) {
    return a->components == 1 || b->components == 1 || (a->rows == b->rows && a->columns == b->columns);
}

bool contains_array(const Type* type) {
    return type->is(Type::Kind::array) || std::any_of(type->fields.begin(), type->fields.end(),
                                                      [](const Field& field) { return contains_array(field.type); });
}

}  // namespace

const Expr* Checker::unary(Tok op, const Expr* operand, Location location) {
    const Type* type = operand->type;
    if (op == Tok::tilde) dialect_.require(Need::integers, location, "operator '~'");
    if (!(op == Tok::bang ? is_single_bool(type) : op == Tok::tilde ? holds_integers(type) : holds_numbers(type))) {
        const bool is_bools = op == Tok::bang && type->numeric() && type->scalar == Scalar::boolean;
        throw Failure{location, fmt::format("'{}' cannot take '{}'", spelling(op), spell(type)),
                      is_bools ? "not() works on each component" : ""};
    }
    if (op == Tok::plus) return rvalue(operand);
    return make({.kind = ExprKind::unary, .op = op, .location = location, .type = type->canonical}, {operand});
}

/// Converts one of two numeric values to the scalar type of the other, if the dialect lets it.
bool Checker::unify_scalars(const Expr*& a, const Expr*& b) {
    if (a->type->scalar == b->type->scalar) return true;
    const Expr*& lesser = a->type->scalar < b->type->scalar ? a : b;
    const Type* type = lesser->type->with(std::max(a->type->scalar, b->type->scalar));
    if (conversion_cost(lesser->type, type) == no_match) return false;
    lesser = convert(lesser, type);
    return true;
}

/// The product of linear algebra. Null if the extents do not fit.
const Expr* Checker::product(const Expr* left, const Expr* right, Location location) {
    const Type *a = left->type, *b = right->type;
    // A vector is a row on the left, and a column on the right.
    const uint32_t inner = b->columns, rows = a->rows == 1 ? 1 : a->columns, columns = b->rows;
    if (inner != (a->rows == 1 ? a->columns : a->rows)) return nullptr;
    const Type* type = rows == 1 || columns == 1 ? vector_type(Scalar::float32, rows * columns)
                                                 : matrix_type(Scalar::float32, columns, rows);
    if (left->values && right->values) {
        const std::span<double> values = arena_.array<double>(type->components);
        for (uint32_t i = 0; i < values.size(); ++i) {
            float sum = 0;
            for (uint32_t k = 0; k < inner; ++k)
                sum += static_cast<float>(left->values[k * rows + i % rows] * right->values[i / rows * inner + k]);
            values[i] = sum;
        }
        return constant(type, values.data(), location);
    }
    // The tree's matrices are GLSL's transposed, so the operands swap.
    std::vector<Binding> bindings;
    if (left->acts || right->acts) left = share(left, bindings);
    return bind(bindings, instruction(intrinsic_named("mul"), type, {{right, left}}, location));
}

/// Whether two values of one type are equal in every component. Each may be read more than once.
const Expr* Checker::compare(const Expr* left, const Expr* right, Location location) {
    const Type* type = left->type;
    if (type->numeric() && type->rows == 1) {
        const Expr* each = operate(Tok::equal, left, right, location);
        return type->columns == 1 ? each : apply("all", {&each, 1}, location);
    }
    const Expr* all = nullptr;
    for (uint32_t i = 0; i < type->children(); ++i) {
        const Expr* one = compare(child(left, i), child(right, i), location);
        all = all ? operate(Tok::logical_and, all, one, location) : one;
    }
    return all;
}

const Expr* Checker::binary(Tok op, const Expr* left, const Expr* right, Location location) {
    const Type *a = left->type, *b = right->type;
    switch (op) {
    case Tok::logical_and:
    case Tok::logical_or:
    case Tok::logical_xor:
        if (!is_single_bool(a) || !is_single_bool(b)) break;
        if (op == Tok::logical_xor) return operate(Tok::not_equal, left, right, location);
        return make({.kind = ExprKind::binary, .op = op, .lazy = true, .location = location, .type = a}, {left, right});
    case Tok::equal:
    case Tok::not_equal: {
        require_value(left);
        require_value(right);
        if ((a->numeric() && b->numeric() && !unify_scalars(left, right)) || !same(left->type, right->type)) break;
        if (a->objects) break;
        if (a->is(Type::Kind::scalar)) return operate(op, left, right, location);
        if (!dialect_.has(Need::glsl120) && contains_array(a))
            dialect_.require(Need::glsl120, location, "comparison of arrays");
        std::vector<Binding> bindings;
        left = share(left, bindings);
        right = share(right, bindings);
        const Expr* equal = compare(left, right, location);
        return bind(bindings, op == Tok::equal ? equal : unary(Tok::bang, equal, location));
    }
    case Tok::less:
    case Tok::greater:
    case Tok::less_equal:
    case Tok::greater_equal:
        if (!holds_numbers(a) || !holds_numbers(b) || a->components + b->components > 2 || !unify_scalars(left, right))
            break;
        return operate(op, left, right, location);
    case Tok::shift_left:
    case Tok::shift_right:
        dialect_.require(Need::integers, location, "shift operators");
        if (!holds_integers(a) || !holds_integers(b) || (b->components > 1 && b->components != a->components)) break;
        return operate(op, left, right, location);
    case Tok::percent:
    case Tok::ampersand:
    case Tok::pipe:
    case Tok::caret:
        dialect_.require(Need::integers, location, op == Tok::percent ? "operator '%'" : "bitwise operators");
        if (!holds_integers(a) || !holds_integers(b)) break;
        [[fallthrough]];
    default:
        if (!holds_numbers(a) || !holds_numbers(b) || !unify_scalars(left, right)) break;
        if (op == Tok::star && a->components > 1 && b->components > 1 && (a->rows > 1 || b->rows > 1)) {
            if (const Expr* result = product(left, right, location)) return result;
            break;
        }
        if (!shapes_agree(a, b)) break;
        const Expr* result = operate(op, left, right, location);
        // An integer division by zero has no defined value, but is a constant expression all the same.
        return left->values && right->values && !result->values ? zero(result->type, location) : result;
    }
    Failure failure{location, fmt::format("'{}' cannot take '{}' and '{}'", spelling(op), spell(a), spell(b))};
    if (op == Tok::percent && holds_numbers(a) && holds_numbers(b) && (is_float(a->scalar) || is_float(b->scalar))) {
        failure.note = "mod() is the remainder of floats";
    } else if (binary_precedence(op) == binary_precedence(Tok::less) && a->is(Type::Kind::vector)) {
        failure.note = "lessThan() and its kin compare vectors";
    } else if (holds_numbers(a) && holds_numbers(b) && a->scalar != b->scalar && shapes_agree(a, b)) {
        failure.note = fmt::format("{} converts neither to the other; use a constructor", dialect_.name());
    }
    throw failure;
}

const Expr* Checker::ternary(const Expr* test, const Expr* yes, const Expr* no, Location location) {
    test = condition(test);
    const Type *a = yes->type, *b = no->type;
    if (!a->is(Type::Kind::void_)) require_value(yes);
    if (!b->is(Type::Kind::void_)) require_value(no);
    if ((a->numeric() && b->numeric() && !unify_scalars(yes, no)) || !same(yes->type, no->type) || a->objects)
        fail(location, "'?:' cannot choose between '{}' and '{}'", spell(a), spell(b));
    if (a->is(Type::Kind::array)) dialect_.require(Need::glsl120, location, "choice between arrays");
    return make({.kind = ExprKind::ternary, .lazy = true, .location = location, .type = yes->type}, {test, yes, no});
}

const Expr* Checker::sequence(Exprs values) {
    for (const Expr* value : values) {
        if (!value->type->is(Type::Kind::void_)) require_value(value);
    }
    const Expr* last = values.back();
    if (values.size() == 1) return last;
    const Expr* result =
        make({.kind = ExprKind::comma, .op = Tok::comma, .location = last->location, .type = last->type}, values);
    return result->values && dialect_.strict && dialect_.since(430, 300) ? unfolded(result) : result;
}

void Checker::require_writable(const Expr* target) {
    if (target->type->objects) fail(target->location, "a '{}' cannot be assigned to", spell(target->type));
    Modifiers modifiers = 0;
    const Expr* part = target;
    for (; part->is_part(); part = part->operands[0]) {
        if (part->kind == ExprKind::member) modifiers |= part->operands[0]->type->fields[part->index].modifiers;
        uint32_t seen = 0;
        for (uint32_t i = 0; part->kind == ExprKind::select && i < part->type->components; ++i) {
            if (seen >> part->picks[i] & 1) fail(part->location, "a swizzle that is written cannot repeat a component");
            seen |= 1U << part->picks[i];
        }
    }
    if (part->kind != ExprKind::variable || part->variable->storage == Storage::temporary)
        fail(target->location, "this cannot be assigned to");
    Variable& variable = *part->variable;
    const std::string_view name = variable.name->text;
    const Global* global = as_global(&variable);
    const Interface interface = global ? global->interface : Interface::none;
    if (variable.modifiers & qualifier::const_) fail(part->location, "'{}' is constant", name);
    if (interface == Interface::uniform) fail(part->location, "'{}' is a uniform, which cannot be changed", name);
    if (interface == Interface::input)
        dialect_.forbid(part->location, "'{}' is an input, which cannot be changed", name);
    if ((modifiers | variable.modifiers) & qualifier::readonly)
        fail(part->location, "this part of '{}' is readonly", name);
    if (interface != Interface::buffer) variable.assigned = true;
}

const Expr* Checker::assign(Tok op, const Expr* target, const Expr* value, Location location, bool yields_old) {
    require_writable(target);
    require_value(target);
    const Type* type = target->type;
    if (type->is(Type::Kind::array)) dialect_.require(Need::glsl120, location, "assignment of whole arrays");
    Expr expr{
        .kind = ExprKind::assign, .op = yields_old ? Tok::increment : Tok::assign, .location = location, .type = type};
    if (op == Tok::assign) {
        excuse_writeonly(target);
        return make(expr, {target, coerce(value, type)});
    }
    expr.variable = new_variable({.type = type, .storage = Storage::temporary});
    const Expr* result = binary(op, name(expr.variable, target->location), value, location);
    if (!same(result->type, type))
        fail(location, "'{}=' gives '{}' here, which a '{}' cannot hold", spelling(op), spell(result->type),
             spell(type));
    return make(expr, {target, result});
}

const Expr* Checker::increment(Tok op, const Expr* target, Location location, bool yields_old) {
    if (!holds_numbers(target->type)) fail(location, "'{}' cannot take '{}'", spelling(op), spell(target->type));
    return assign(op == Tok::increment ? Tok::plus : Tok::minus, target, number(1, target->type->scalar, location),
                  location, yields_old);
}

}  // namespace planish::compiler::glsl
