#include "compiler/tree/builder.h"

#include <algorithm>
#include <array>

#include "compiler/tree/fold.h"
#include "compiler/tree/intrinsics.h"

namespace planish::compiler {

const Expr* TreeBuilder::make(Expr expr, Exprs operands) {
    expr.operands = arena_.copy(operands);
    expr.settles = true;
    expr.acts = expr.kind == ExprKind::assign || expr.kind == ExprKind::call ||
                expr.access >= ResourceAccess::increment ||
                (expr.kind == ExprKind::intrinsic &&
                 (expr.intrinsic->lowering == Lowering::atomic || expr.type->is(Type::Kind::void_)));
    expr.fetches = expr.kind == ExprKind::resource;
    operand_values_.clear();
    for (size_t i = 0; i < operands.size(); ++i) {
        const Expr* operand = operands[i];
        if (!operand) continue;
        // A long sum leans left, and the emitter walks down that side without recursion.
        const bool chained = i == 0 && expr.kind == ExprKind::binary && operand->kind == ExprKind::binary;
        expr.depth = std::max<uint16_t>(expr.depth, operand->depth + !chained);
        expr.dynamic |= operand->dynamic;
        expr.acts |= operand->acts;
        expr.fetches |= operand->fetches;
        expr.settles &= operand->settles;
        if (operand->values) operand_values_.push_back(operand->values);
    }
    if (expr.depth > limits::nesting) fail_limit(expr.location, "the depth of nesting", limits::nesting);
    // `if (N > 1) x = a[1];` is sound whatever N is, so the emitter reports such a fault, if it gets there.
    const bool faulty =
        operands.size() == 2 && operands[1]->values && !fits_as_second_operand(expr, operands[1]->values);
    if (!faulty && !operands.empty() && operand_values_.size() == operands.size()) {
        expr.values = fold(expr, operand_values_, arena_);
    }
    inspect(expr, faulty);
    if (expr.values) expr.depth = 0;
    expr.literal &= expr.values != nullptr;
    return arena_.make(expr);
}

const Stmt* TreeBuilder::make_statement(Stmt statement, std::span<const Stmt* const> children) {
    statement.children = arena_.copy(children);
    return arena_.make(statement);
}

const Expr* TreeBuilder::number(double value, Scalar type, Location location, bool literal) {
    return arena_.make(Expr{.literal = literal,
                            .settles = true,
                            .location = location,
                            .type = scalar_type(type),
                            .values = arena_.make(value)});
}

const Expr* TreeBuilder::constant(const Type* type, const double* values, Location location) {
    return arena_.make(Expr{.settles = true, .location = location, .type = type, .values = values});
}

const Expr* TreeBuilder::name(Variable* variable, Location location) {
    Expr expr{.kind = ExprKind::variable, .location = location, .type = variable->type};
    expr.variable = variable;
    return arena_.make(expr);
}

const Expr* TreeBuilder::select(const Expr* value, const Type* type, std::span<const uint32_t> picks, Location location,
                                bool cast) {
    Expr expr{.kind = ExprKind::select, .literal = value->literal, .cast = cast, .location = location, .type = type};
    expr.picks = arena_.copy(picks).data();
    return make(expr, {value});
}

const Expr* TreeBuilder::component(const Expr* value, uint32_t index) {
    return select(value, scalar_type(value->type->scalar), {&index, 1}, value->location);
}

const Expr* TreeBuilder::comma(const Expr* first, const Expr* second) {
    return make(
        {.kind = ExprKind::comma, .literal = second->literal, .location = second->location, .type = second->type},
        {first, second});
}

const Expr* TreeBuilder::rvalue(const Expr* value) {
    return comma(number(0, Scalar::int32, value->location), value);
}

const Expr* TreeBuilder::invoke(const Function& function, Exprs operands, Location location) {
    Expr expr{.kind = ExprKind::call, .location = location, .type = function.result};
    expr.function = &function;
    return make(expr, operands);
}

const Expr* TreeBuilder::instruction(const Intrinsic& intrinsic, const Type* type, Exprs operands, Location location) {
    Expr expr{.kind = ExprKind::intrinsic, .location = location, .type = type};
    expr.intrinsic = &intrinsic;
    if (intrinsic.lowering == Lowering::atomic) expr.index = static_cast<uint32_t>(machine_type(type->scalar));
    return make(expr, operands);
}

const Expr* TreeBuilder::resource(ResourceAccess access, const Type* type, Exprs operands, Location location,
                                  uint32_t index) {
    std::array<const Expr*, operand::count> all{};
    std::copy(operands.begin(), operands.end(), all.begin());
    return make({.kind = ExprKind::resource, .access = access, .location = location, .index = index, .type = type},
                all);
}

const Expr* TreeBuilder::share(const Expr* value, std::vector<Binding>& bindings) {
    if (value->values || (value->kind == ExprKind::variable && value->variable->storage == Storage::temporary))
        return value;
    Variable* temporary = new_variable({.type = value->type, .storage = Storage::temporary});
    bindings.push_back({temporary, value});
    return name(temporary, value->location);
}

const Expr* TreeBuilder::bind(std::span<const Binding> bindings, const Expr* body) {
    for (auto binding = bindings.rbegin(); binding != bindings.rend(); ++binding) {
        Expr expr{.kind = ExprKind::let, .location = body->location, .type = body->type};
        expr.variable = binding->temporary;
        body = make(expr, {binding->value, body});
    }
    return body;
}

}  // namespace planish::compiler
