/// Texel offsets and the resources that variables hold must be known when compiling, and fxc learns them by unrolling
/// and inlining. These questions about the tree tell the emitter where it must do the same.
#pragma once

#include <unordered_map>

#include "compiler/tree/ast.h"

namespace planish::compiler {

/// Whether an expression samples at an offset that is no constant, or assigns, chooses or returns a resource.
bool needs_constants(const Expr& expr);

/// Finds the code that needs constants, by itself or through calls.
class ConstantUsers {
public:
    bool includes(const Stmt& stmt);
    bool includes(const Function& function);

private:
    std::unordered_map<const Function*, bool> functions_;
    uint32_t depth_ = 0;
};

/// The variable that a loop's step assigns to, if nothing else in the loop does and nothing continues the loop.
const Variable* counter_of(const Stmt& loop);

bool has_break(const Stmt& loop);

/// What `stmt` assigns to the whole of `variable`, if it does nothing else to it.
const Expr* value_given(const Stmt& stmt, const Variable& variable);

}  // namespace planish::compiler
