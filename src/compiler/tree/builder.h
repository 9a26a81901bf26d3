#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "compiler/tree/ast.h"

namespace planish::compiler {

/// Makes the nodes of a tree, and folds those that are constant. It checks no rule of any language.
class TreeBuilder {
public:
    using List = std::initializer_list<const Expr*>;

    /// `variable_count` numbers the variables that it makes.
    TreeBuilder(Arena& arena, uint32_t& variable_count) : arena_(arena), variable_count_(variable_count) {}
    virtual ~TreeBuilder() = default;

    template <typename V = Variable>
    V* new_variable(const V& variable) {
        V* made = arena_.make(variable);
        made->number = variable_count_++;
        return made;
    }

    /// Stores the node with its operands, and folds it if they are constant. An integer division by zero or an index
    /// out of bounds is left as it is.
    const Expr* make(Expr expr, Exprs operands);
    const Expr* make(const Expr& expr, List operands) { return make(expr, Exprs(operands.begin(), operands.size())); }
    const Stmt* make_statement(Stmt statement, std::span<const Stmt* const> children = {});

    const Expr* number(double value, Scalar type, Location location, bool literal = false);
    /// `values` must live as long as the tree.
    const Expr* constant(const Type* type, const double* values, Location location);
    /// The variable, with nothing known of its value.
    const Expr* name(Variable* variable, Location location);
    const Expr* select(const Expr* value, const Type* type, std::span<const uint32_t> picks, Location location,
                       bool cast = false);
    const Expr* component(const Expr* value, uint32_t index);
    const Expr* comma(const Expr* first, const Expr* second);
    /// The same value, as something that cannot be written.
    const Expr* rvalue(const Expr* value);
    const Expr* invoke(const Function& function, Exprs operands, Location location);
    const Expr* instruction(const Intrinsic& intrinsic, const Type* type, Exprs operands, Location location);
    /// The operands are by `operand`, and those at the end may be left out. `index` is as in Expr.
    const Expr* resource(ResourceAccess access, const Type* type, Exprs operands, Location location,
                         uint32_t index = 0);

    /// Values that are read more than once are computed into temporaries first.
    struct Binding {
        Variable* temporary;
        const Expr* value;
    };
    const Expr* share(const Expr* value, std::vector<Binding>& bindings);
    const Expr* bind(std::span<const Binding> bindings, const Expr* body);

protected:
    /// Sees each node that `make` has folded or left. It is `faulty` if it divides by zero or indexes out of bounds.
    virtual void inspect(const Expr&, bool /*faulty*/) {}

    Arena& arena_;

private:
    uint32_t& variable_count_;
    std::vector<const double*> operand_values_;
};

}  // namespace planish::compiler
