#pragma once

#include <string_view>

#include "compiler/glsl/language/builtin_functions.h"
#include "compiler/tree/builder.h"

namespace planish::compiler::glsl {

/// Builds expressions whose operands are known to fit, for the checker and the linker. A scalar stretches to the shape
/// of what it meets, and the lesser scalar type becomes the greater.
class Builder : public TreeBuilder {
public:
    Builder(Arena& arena, NameTable& names, uint32_t& variable_count)
        : TreeBuilder(arena, variable_count), names_(names) {}

    const Expr* convert(const Expr* value, const Type* type);
    const Expr* construct(const Type* type, Exprs parts, Location location);
    const Expr* zero(const Type* type, Location location);
    /// A field, element, column or component.
    const Expr* child(const Expr* value, uint32_t index);
    /// `count` components of a vector or scalar, from `first` on.
    const Expr* slice(const Expr* value, uint32_t first, uint32_t count);
    const Expr* operate(Tok op, const Expr* left, const Expr* right, Location location);
    const Expr* store(const Expr* target, const Expr* value);
    /// The same value, as no constant expression.
    const Expr* unfolded(const Expr* value);

    /// `meaning` is the name of an intrinsic, or a formula of the arguments a, b, c and d. A bit of `in_place` is set
    /// for each argument that is a place to write to, and no value. `result` is needed for an intrinsic of Shape::own.
    const Expr* apply(const char* meaning, Exprs arguments, Location location, const Type* result = nullptr,
                      uint32_t in_place = 0);

protected:
    NameTable& names_;

private:
    class FormulaReader;

    const Expr* call_intrinsic(const Intrinsic& intrinsic, Exprs arguments, Location location, const Type* result);
    const Expr* expand(const char* formula, Exprs arguments, Location location, uint32_t in_place = 0);
};

}  // namespace planish::compiler::glsl
