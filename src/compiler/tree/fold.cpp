#include "compiler/tree/fold.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "compiler/tree/intrinsics.h"

namespace planish::compiler {
namespace {

double wrap(uint64_t value, Scalar type) {
    const auto bits = static_cast<uint32_t>(value);
    if (machine_type(type) == ScalarType::int32) return static_cast<int32_t>(bits);
    return bits;
}

constexpr uint32_t quiet_nan_bit = 1U << 22;

void fold_construct(const Expr& expr, std::span<const double* const> operands, std::span<double> result) {
    const bool splat = operands.size() == 1 && expr.operands[0]->type->components == 1;
    size_t operand = 0;
    uint32_t component = 0;
    for (uint32_t i = 0; i < result.size(); ++i) {
        for (; component == expr.operands[operand]->type->components; ++operand) component = 0;
        result[i] = convert_scalar(operands[operand][component], expr.operands[operand]->type->leaf(component)->scalar,
                                   expr.type->leaf(i)->scalar);
        component += !splat;
    }
}

/// Each product and each sum is rounded.
double fold_dot(const Type* vector, const double* a, const double* b) {
    const Scalar scalar = vector->scalar;
    const auto step = [&](Tok op, double x, double y) {
        return convert_scalar(fold_binary(op, scalar, x, y), scalar, scalar);
    };
    double sum = step(Tok::star, a[0], b[0]);
    for (uint32_t i = 1; i < vector->components; ++i) sum = step(Tok::plus, sum, step(Tok::star, a[i], b[i]));
    return sum;
}

/// The intrinsics that make one number of all the components.
double fold_reduction(const Expr& expr, std::span<const double* const> operands) {
    const Type* type = expr.operands[0]->type;
    if (expr.intrinsic->lowering == Lowering::dot) return fold_dot(type, operands[0], operands[1]);
    const auto falses = static_cast<uint32_t>(std::count(operands[0], operands[0] + type->components, 0.0));
    return expr.intrinsic->text == "any" ? falses < type->components : falses == 0;
}

}  // namespace

bool gives_bool(Tok op) {
    const int precedence = binary_precedence(op);
    return precedence <= binary_precedence(Tok::logical_and) || precedence == binary_precedence(Tok::equal) ||
           precedence == binary_precedence(Tok::less);
}

double convert_scalar(double value, Scalar from, Scalar to) {
    if (to == Scalar::boolean) return value != 0;
    if (is_float(to)) return to == Scalar::float64 ? value : static_cast<float>(value);
    if (!is_float(from)) return wrap(static_cast<int64_t>(value), to);
    if (std::isnan(value)) return 0;
    const bool is_signed = machine_type(to) == ScalarType::int32;
    // Adding zero turns -0 into 0.
    return std::clamp<double>(std::trunc(value), is_signed ? INT32_MIN : 0, is_signed ? INT32_MAX : UINT32_MAX) + 0.0;
}

double fold_unary(Tok op, Scalar type, double a) {
    switch (op) {
    case Tok::minus: return is_float(type) ? -a : wrap(-static_cast<int64_t>(a), type);
    case Tok::tilde: return wrap(~static_cast<int64_t>(a), type);
    case Tok::bang: return a == 0;
    default: return a;
    }
}

double fold_binary(Tok op, Scalar type, double a, double b) {
    switch (op) {
    case Tok::less: return a < b;
    case Tok::greater: return a > b;
    case Tok::less_equal: return a <= b;
    case Tok::greater_equal: return a >= b;
    case Tok::equal: return a == b;
    case Tok::not_equal: return a != b;
    case Tok::logical_and: return a != 0 && b != 0;
    case Tok::logical_or: return a != 0 || b != 0;
    default: break;
    }
    if (is_float(type)) {
        switch (op) {
        case Tok::plus: return a + b;
        case Tok::minus: return a - b;
        case Tok::star: return a * b;
        case Tok::slash: return a / b;
        default: return std::fmod(a, b);
        }
    }
    const auto x = static_cast<int64_t>(a), y = static_cast<int64_t>(b);
    switch (op) {
    case Tok::plus: return wrap(x + y, type);
    case Tok::minus: return wrap(x - y, type);
    case Tok::star: return wrap(static_cast<uint64_t>(x) * static_cast<uint64_t>(y), type);
    case Tok::slash: return wrap(x / y, type);
    case Tok::percent: return wrap(x % y, type);
    case Tok::ampersand: return wrap(x & y, type);
    case Tok::pipe: return wrap(x | y, type);
    case Tok::caret: return wrap(x ^ y, type);
    case Tok::shift_left: return wrap(static_cast<uint64_t>(x) << (y & 31), type);
    default: return wrap(x >> (y & 31), type);
    }
}

uint32_t to_bits(double value, Scalar type) {
    return is_float(type) ? std::bit_cast<uint32_t>(static_cast<float>(value))
                          : static_cast<uint32_t>(static_cast<int64_t>(value));
}

bool fits_as_second_operand(const Expr& expr, const double* values) {
    const Type* type = expr.operands[0]->type;
    if (expr.kind == ExprKind::index) return values[0] >= 0 && values[0] < type->children();
    const bool divides = expr.kind == ExprKind::binary && (expr.op == Tok::slash || expr.op == Tok::percent);
    return !divides || is_float(type->scalar) || !std::count(values, values + type->components, 0.0);
}

void check_second_operand(const Expr& expr, const double* values) {
    if (fits_as_second_operand(expr, values)) return;
    if (expr.kind != ExprKind::index) fail(expr.location, "integer division by zero");
    fail(expr.operands[1]->location, "index {} is out of bounds for '{}'", values[0],
         to_string(expr.operands[0]->type));
}

const double* fold(const Expr& expr, std::span<const double* const> operands, Arena& arena) {
    const Type* type = expr.type;
    if (type->objects || !type->components) return nullptr;
    switch (expr.kind) {
    case ExprKind::member: return operands[0] + expr.operands[0]->type->fields[expr.index].first_component;
    case ExprKind::index:
        check_second_operand(expr, operands[1]);
        return operands[0] + static_cast<size_t>(operands[1][0]) * type->components;
    case ExprKind::comma: return operands.back();
    case ExprKind::binary: check_second_operand(expr, operands[1]); break;
    case ExprKind::intrinsic:
        if (expr.intrinsic->lowering == Lowering::dot || expr.intrinsic->lowering == Lowering::reduce)
            return arena.make(fold_reduction(expr, operands));
        if (!expr.intrinsic->fold) return nullptr;
        break;
    case ExprKind::select:
    case ExprKind::construct:
    case ExprKind::unary:
    case ExprKind::ternary: break;
    default: return nullptr;
    }

    const std::span<double> result = arena.array<double>(type->components);
    if (expr.kind == ExprKind::construct) {
        fold_construct(expr, operands, result);
        return result.data();
    }
    const Scalar from = expr.operands[0]->type->scalar;
    for (uint32_t i = 0; i < result.size(); ++i) {
        switch (expr.kind) {
        case ExprKind::select: result[i] = operands[0][expr.picks[i]]; continue;
        case ExprKind::ternary:
            result[i] = operands[operands[0][expr.operands[0]->type->is_single() ? 0 : i] != 0 ? 1 : 2][i];
            continue;
        case ExprKind::unary: result[i] = fold_unary(expr.op, from, operands[0][i]); break;
        case ExprKind::binary: result[i] = fold_binary(expr.op, from, operands[0][i], operands[1][i]); break;
        default:
            result[i] = expr.intrinsic->fold(operands[0][i], operands[operands.size() > 1][i], from);
            // Some shaders keep integers in a NaN, and the bits of a signalling one do not survive as a double.
            if (std::isnan(result[i]) && expr.intrinsic->domain == Domain::word &&
                !(to_bits(operands[0][i], from) & quiet_nan_bit))
                return nullptr;
        }
        if (!expr.literal || !is_float(type->scalar)) result[i] = convert_scalar(result[i], type->scalar, type->scalar);
    }
    return result.data();
}

}  // namespace planish::compiler
