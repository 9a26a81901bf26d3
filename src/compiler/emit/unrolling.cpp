#include "compiler/emit/unrolling.h"

#include <algorithm>

#include "compiler/syntax/restore.h"

namespace planish::compiler {
namespace {

template <typename Test>
bool any_expression(const Expr* expr, const Test& test) {
    // A long sum leans left, so the first operand is followed without recursion.
    for (; expr && !expr->values; expr = expr->operands.empty() ? nullptr : expr->operands[0]) {
        if (test(*expr)) return true;
        for (size_t i = 1; i < expr->operands.size(); ++i) {
            if (any_expression(expr->operands[i], test)) return true;
        }
    }
    return false;
}

template <typename Test>
bool any_expression(const Stmt& stmt, const Test& test) {
    if (any_expression(stmt.expr, test) || any_expression(stmt.step, test)) return true;
    if (stmt.variable && any_expression(stmt.variable->initializer, test)) return true;
    return std::any_of(stmt.children.begin(), stmt.children.end(),
                       [&](const Stmt* child) { return any_expression(*child, test); });
}

const Variable* root_variable(const Expr* expr) {
    while (expr && expr->kind != ExprKind::variable && !expr->operands.empty()) expr = expr->operands[0];
    return expr && expr->kind == ExprKind::variable ? expr->variable : nullptr;
}

bool writes_variable(const Expr& expr, const Variable* variable) {
    if (expr.kind == ExprKind::assign) return root_variable(expr.operands[0]) == variable;
    for (size_t i = 0; expr.kind == ExprKind::call && i < expr.operands.size(); ++i) {
        if (expr.function->parameters[i]->is_output() && root_variable(expr.operands[i]) == variable) return true;
    }
    return false;
}

/// Whether `stmt` holds a `break` or `continue` of the loop around it.
bool jumps(const Stmt& stmt, StmtKind jump) {
    if (stmt.kind == jump) return true;
    if (stmt.kind == StmtKind::loop || (stmt.kind == StmtKind::switch_ && jump == StmtKind::break_)) return false;
    return std::any_of(stmt.children.begin(), stmt.children.end(),
                       [&](const Stmt* child) { return jumps(*child, jump); });
}

}  // namespace

bool needs_constants(const Expr& expr) {
    if (expr.kind == ExprKind::assign || expr.kind == ExprKind::ternary || expr.kind == ExprKind::call)
        return expr.type->objects;
    if (expr.kind != ExprKind::resource || expr.access != ResourceAccess::sample) return false;
    const Expr* offset = expr.operands[operand::offset];
    return offset && !offset->values;
}

bool ConstantUsers::includes(const Stmt& stmt) {
    return any_expression(stmt, [&](const Expr& expr) {
        return needs_constants(expr) || (expr.kind == ExprKind::call && includes(*expr.function));
    });
}

bool ConstantUsers::includes(const Function& function) {
    // Each level may use as much stack as the deepest function, and offsets are not passed further down in practice.
    constexpr uint32_t deepest_call = 8;
    if (depth_ == deepest_call || !function.body) return false;
    const auto [entry, fresh] = functions_.try_emplace(&function, false);
    bool& found = entry->second;
    const Restore depth(depth_, depth_ + 1);
    if (fresh) found = function.result->objects || includes(*function.body);
    return found;
}

const Variable* counter_of(const Stmt& loop) {
    const Expr* step = loop.step;
    if (!loop.expr || !step || step->kind != ExprKind::assign || step->operands[0]->kind != ExprKind::variable)
        return nullptr;
    const Variable* counter = step->operands[0]->variable;
    const Stmt& body = *loop.children[0];
    if (counter->storage > Storage::parameter || !counter->type->numeric() || jumps(body, StmtKind::continue_))
        return nullptr;
    return any_expression(body, [&](const Expr& expr) { return writes_variable(expr, counter); }) ? nullptr : counter;
}

bool has_break(const Stmt& loop) {
    return jumps(*loop.children[0], StmtKind::break_);
}

const Expr* value_given(const Stmt& stmt, const Variable& variable) {
    if (stmt.kind == StmtKind::declare) return stmt.variable == &variable ? variable.initializer : nullptr;
    const Expr* expr = stmt.kind == StmtKind::expression ? stmt.expr : nullptr;
    if (!expr || expr->kind != ExprKind::assign || expr->variable) return nullptr;
    const Expr* target = expr->operands[0];
    return target->kind == ExprKind::variable && target->variable == &variable ? expr->operands[1] : nullptr;
}

}  // namespace planish::compiler
