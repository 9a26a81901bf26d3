#include "compiler/hlsl/flow_facts.h"

#include <algorithm>

#include "compiler/tree/fold.h"
#include "compiler/tree/intrinsics.h"

namespace planish::compiler::hlsl {
namespace {

/// One component of a binary operator that does not fold.
Fact combine(const Expr& expr, const Fact& a, const Fact& b) {
    if (expr.op == Tok::logical_and || expr.op == Tok::logical_or) {
        const double deciding = expr.op == Tok::logical_or;
        if (a.equals(deciding) || b.kind == Fact::constant) return b.equals(deciding) ? b : a;
        if (a.kind == Fact::constant) return b;
    }
    if (expr.op == Tok::star && (a.equals(0) || b.equals(0))) return {};
    if (a.bad() || b.bad()) return (a.bad() ? a : b).used_at(expr.location);
    if (a.kind == Fact::unknown || b.kind == Fact::unknown) return {};
    const int unbounded = (a.kind == Fact::unbounded) + (b.kind == Fact::unbounded);
    // Algebra may decide `n + 1 < n + 4`.
    const bool compares = gives_bool(expr.op) && binary_precedence(expr.op) > binary_precedence(Tok::logical_and);
    const bool narrows = !gives_bool(expr.op) && expr.op != Tok::plus && expr.op != Tok::minus && expr.op != Tok::star;
    return {unbounded == 0 || narrows || (compares && unbounded == 2) ? Fact::unknown : Fact::unbounded};
}

Facts construct(const Expr& expr, std::span<const Facts> operands) {
    Facts result{.all = {}};
    const bool splat = operands.size() == 1 && expr.operands[0]->type->components == 1;
    for (size_t i = 0; i < operands.size(); ++i) {
        const Type* type = expr.operands[i]->type;
        for (uint32_t k = 0; (splat || k < type->components) && result.all.size() < expr.type->components; ++k) {
            const Scalar from = type->leaf(splat ? 0 : k)->scalar, to = expr.type->leaf(result.all.size())->scalar;
            Fact& fact = result.all.emplace_back(operands[i][k]);
            if (fact.kind == Fact::constant) fact.value = convert_scalar(fact.value, from, to);
            if (fact.kind == Fact::unbounded && from == Scalar::boolean && to != from) fact = {};
        }
    }
    return result.all.size() == expr.type->components ? result : Facts{};
}

const double* folded(const Expr& expr, std::span<const Facts> operands, Arena& arena) {
    std::vector<const double*> values;
    for (size_t i = 0; i < operands.size(); ++i) {
        if (!expr.operands[i] || !expr.operands[i]->type->numeric()) return nullptr;
        const auto is_constant = [](const Fact& fact) { return fact.kind == Fact::constant; };
        if (!std::all_of(operands[i].all.begin(), operands[i].all.end(), is_constant)) return nullptr;
        const std::span<double> numbers = arena.array<double>(expr.operands[i]->type->components);
        for (size_t k = 0; k < numbers.size(); ++k) numbers[k] = operands[i][k].value;
        values.push_back(numbers.data());
    }
    if (values.empty() || (values.size() == 2 && !fits_as_second_operand(expr, values[1]))) return nullptr;
    return fold(expr, values, arena);
}

Facts computed(const Expr& expr, std::span<const Facts> operands) {
    const bool fetches = expr.kind == ExprKind::resource || expr.kind == ExprKind::element;
    const bool each = expr.kind == ExprKind::intrinsic && expr.intrinsic->shape == Shape::each &&
                      expr.intrinsic->lowering != Lowering::reduce && !expr.acts;
    Facts result{std::vector<Fact>(fetches ? 1 : std::max(expr.type->components, 1U))};
    for (size_t i = 0; i < result.all.size(); ++i) {
        Fact& fact = result.all[i];
        if (expr.kind == ExprKind::binary) {
            fact = combine(expr, operands[0][i], operands[1][i]);
        } else if (expr.kind == ExprKind::unary) {
            if (operands[0][i].kind != Fact::constant) fact = operands[0][i].used_at(expr.location);
        } else if (expr.kind == ExprKind::ternary) {
            const Fact& test = operands[0][i];
            fact = test.bad() ? test.used_at(expr.location) : operands[test.equals(0) ? 2 : 1][i];
            if (!test.bad() && test.kind != Fact::constant) fact.join(operands[2][i]);
        } else {
            if (fetches) fact = {Fact::unbounded};
            for (size_t k = 0; k < operands.size(); ++k) {
                // The rows of a matrix that reach no output may stay unset.
                if (!each && expr.operands[k] && expr.operands[k]->type->is(Type::Kind::matrix)) continue;
                for (const Fact& given : each ? std::span(&operands[k][i], 1) : std::span(operands[k].all)) {
                    if (given.bad()) fact = given.used_at(expr.location);
                }
            }
        }
    }
    return result;
}

}  // namespace

bool Fact::join(const Fact& other, bool spoils) {
    const Kind before = kind;
    if ((bad() && other.bad()) || (spoils && std::max(kind, other.kind) == spoilt)) {
        if (other.kind > kind) *this = other;
    } else if (kind != other.kind || value != other.value) {
        *this = {};
    }
    return kind != before;
}

Facts constants(const double* values, uint32_t count) {
    Facts facts{std::vector<Fact>(count)};
    for (uint32_t i = 0; i < count; ++i) facts.all[i] = {Fact::constant, 0, values[i]};
    return facts;
}

Facts unassigned(const Variable& variable) {
    return variable.type->objects ? Facts{} : Facts{{{Fact::unset, 0, 0, &variable}}};
}

Facts facts_of(const Expr& expr, std::span<const Facts> operands, Arena& arena) {
    if (expr.kind == ExprKind::construct) return construct(expr, operands);
    if (const double* values = folded(expr, operands, arena)) return constants(values, expr.type->components);
    return computed(expr, operands);
}

}  // namespace planish::compiler::hlsl
