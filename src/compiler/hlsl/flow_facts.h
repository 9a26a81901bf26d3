/// What check_flow knows of a value, and how each operation carries that on.
#pragma once

#include <span>
#include <vector>

#include "compiler/tree/ast.h"

namespace planish::compiler::hlsl {

/// What is known of one component on all the paths that reach a point.
struct Fact {
    enum class Kind : uint8_t {
        unknown,    ///< Perhaps bounded, as `min(n, 8)` is, and perhaps unset on some paths.
        constant,   ///< `value`.
        unbounded,  ///< A uniform, an input or a texel, or a sum or product of them.
        unset,      ///< A copy of `origin`, which was never assigned to.
        spoilt,     ///< Computed from one that is unset, at `location`.
    };
    using enum Kind;

    Kind kind = unknown;
    Location location = 0;
    double value = 0;
    const Variable* origin = nullptr;

    bool bad() const { return kind >= unset; }
    bool equals(double number) const { return kind == constant && value == number; }
    Fact used_at(Location place) const { return kind == unset ? Fact{spoilt, place, 0, origin} : *this; }

    /// Makes it true of another path too. Returns whether it changed. If `spoils`, one spoilt path spoils it.
    bool join(const Fact& other, bool spoils = false);
};

/// The components of a value. A lone fact stands for each of them.
struct Facts {
    std::vector<Fact> all{Fact{}};

    const Fact& operator[](size_t i) const { return all[all.size() == 1 ? 0 : i]; }
};

Facts constants(const double* values, uint32_t count);
Facts unassigned(const Variable& variable);

/// The result of a constructor, an operator, an intrinsic or a read of a resource.
Facts facts_of(const Expr& expr, std::span<const Facts> operands, Arena& arena);

}  // namespace planish::compiler::hlsl
