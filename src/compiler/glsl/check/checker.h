#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compiler/glsl/check/globals.h"

namespace planish::compiler::glsl {

/// Builds typed expressions as the parser reads them, and throws a Failure at what GLSL forbids.
///
/// Its members are in one file for each kind of expression, named below.
class Checker : public Builder {
public:
    explicit Checker(Unit& unit)
        : Builder(unit.program.arena, unit.program.names, unit.program.variable_count),
          globals(unit, *this),
          unit_(unit),
          dialect_(unit.dialect) {}

    Globals globals;

    /// Takes the globals and functions that were named since the last call. Fails if one was read that may not be.
    std::span<const Use> take_uses();

    // check_values.cpp
    const Expr* reference(Variable* variable, Location location);
    const Expr* member(const Expr* object, const Name* name, Location location);
    const Expr* field(const Expr* object, uint32_t index, Location location);
    const Expr* index(const Expr* object, const Expr* index, Location location);
    const Expr* length(const Expr* object, Location location);
    /// An implicit conversion.
    const Expr* coerce(const Expr* value, const Type* type);
    const Expr* constructor(const Type* type, Exprs arguments, Location location);
    const Expr* condition(const Expr* value);
    /// The value of a constant expression of one integer. `what` is the subject of the error.
    int64_t integer_constant(const Expr* value, std::string_view what);
    /// `declared` with the length of each open array taken from `given`.
    const Type* sized_like(const Type* declared, const Type* given, Location location);

    // check_operators.cpp
    const Expr* unary(Tok op, const Expr* operand, Location location);
    const Expr* binary(Tok op, const Expr* left, const Expr* right, Location location);
    const Expr* ternary(const Expr* test, const Expr* yes, const Expr* no, Location location);
    const Expr* sequence(Exprs values);
    /// `op` is Tok::assign, or the binary operator of a compound assignment.
    const Expr* assign(Tok op, const Expr* target, const Expr* value, Location location, bool yields_old = false);
    const Expr* increment(Tok op, const Expr* target, Location location, bool yields_old);

    // check_calls.cpp
    /// Calls the best of `overloads` and the built-in functions of the name. Null if there are none of either.
    const Expr* call(const Name* name, std::span<Function* const> overloads, Exprs arguments, Location location);
    /// Whether the dialect has a built-in function of the name and, if they are given, of just these parameters.
    bool is_builtin_function(std::string_view name, std::optional<std::span<Variable* const>> parameters = {}) const;

private:
    /// What it takes to pass a call's arguments. Lower is better, and zero is exact.
    using Cost = uint32_t;
    static constexpr Cost no_match = ~Cost{0};

    struct BuiltinMatch {
        const BuiltinFunction* row = nullptr;
        Cost cost = no_match;
        const Type* result = nullptr;
        std::array<const Type*, 4> parameters{};
        uint32_t outputs = 0, in_place = 0;  ///< A bit for each parameter.
    };

    // check_values.cpp
    std::optional<uint32_t> find_field(const Type* structure, const Name* name);
    const Expr* swizzle(const Expr* value, std::string_view letters, Location location);
    void check_dynamic_index(const Expr* array, const Expr* index);
    Cost conversion_cost(const Type* from, const Type* to) const;
    const Expr* numeric_constructor(const Type* type, Exprs arguments, Location location);
    const Expr* matrix_from(const Type* type, const Expr* source, Location location);
    const Expr* combine(const Type* type, Exprs arguments, Location location);
    const double* with_default_options(const Expr* value, uint32_t depth);
    void require_value(const Expr* value) const;
    /// Notes that a use of a buffer's member does not read it.
    void excuse_writeonly(const Expr* use);

    // check_operators.cpp
    bool unify_scalars(const Expr*& a, const Expr*& b);
    const Expr* product(const Expr* left, const Expr* right, Location location);
    const Expr* compare(const Expr* left, const Expr* right, Location location);
    /// Checks that `target` can be written, and notes that its variable is.
    void require_writable(const Expr* target);

    // check_calls.cpp
    std::pair<Function*, Cost> match_function(std::span<Function* const> overloads, Exprs arguments, Location location);
    const Expr* call_function(Function* function, Exprs arguments, Location location);
    BuiltinMatch match_builtin(const BuiltinFunction& row, std::span<const Type* const> arguments) const;
    /// The same place, with each index computed beforehand.
    const Expr* share_indices(const Expr* place, std::vector<Binding>& bindings);
    const Expr* call_builtin(const BuiltinMatch& match, Exprs arguments, Location location);
    const Expr* own_rule(std::string_view rule, Exprs arguments, const Type* result, Location location);
    const Expr* outer_product(Exprs arguments, Location location);
    void check_in_place(const BuiltinFunction& row, const Expr* argument);

    // check_textures.cpp
    class TextureCall;
    /// Null if the name is no function on textures or images, or the first argument is neither.
    const Expr* call_texture_function(std::string_view name, Exprs arguments, Location location);
    bool is_texture_function(std::string_view name) const;
    const Expr* call_image_function(std::string_view name, Exprs arguments, Location location);

    Unit& unit_;
    const Dialect& dialect_;
    std::vector<Use> uses_;
    std::set<const Expr*> writeonly_reads_;
    std::map<const Type*, std::map<const Name*, uint32_t>> field_indices_;  ///< Of the structs that have many.
};

/// The variable that a member, element or swizzle is part of, or null.
Variable* root_of(const Expr* expr);

/// The Failure of a call that no overload takes.
Failure no_overload(std::string_view name, Exprs arguments, Location location);

}  // namespace planish::compiler::glsl
