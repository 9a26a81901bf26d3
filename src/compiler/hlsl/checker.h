#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "compiler/tree/builder.h"
#include "compiler/tree/intrinsics.h"
#include "compiler/tree/program.h"

namespace planish::compiler::hlsl {

/// What the names in an intrinsic's formula stand for.
struct FormulaScope {
    Exprs arguments;
    const Type* type;
    Location location;
};

/// Builds typed expressions as the parser reads them, and throws a Failure at what HLSL forbids.
///
/// Its members are in one file for each kind of expression: check_values, check_operators, check_calls,
/// check_intrinsics and check_resources.
class Checker final : public TreeBuilder {
public:
    class FormulaReader {
    public:
        virtual const Expr* read_formula(std::string_view text, const FormulaScope& scope) = 0;

    protected:
        ~FormulaReader() = default;
    };

    Checker(Program& program, FormulaReader& formulas)
        : TreeBuilder(program.arena, program.variable_count), program_(program), formulas_(formulas) {}

    /// The globals that stand for their initial values.
    enum class Defaults : uint8_t {
        none,
        statics,      ///< In an attribute.
        all,          ///< In a uniform's default: all that have an initialiser.
        all_or_zero,  ///< In a pass's choice of shader: the uniforms without one too.
    };
    Defaults reads_defaults = Defaults::none;

    /// What is being read runs only under some condition, so it may prove dead.
    bool in_branch = false;

    /// Takes the globals and functions that were named since `mark_uses` returned `mark`.
    std::span<const Use> take_uses(size_t mark);
    size_t mark_uses() const { return uses_.size(); }

    /// How often a local or parameter that is no constant has been named.
    size_t local_uses() const { return local_uses_; }

    // check_values.cpp
    const Expr* zero(const Type* type, Location location);
    /// Zero for NULL, and any other value as it is.
    const Expr* null_as_zero(const Expr* value);
    const Expr* string(std::string_view text, Location location);
    const Expr* opaque(std::string_view type, Location location, uint32_t call = 0);
    const Expr* reference(Variable* variable, Location location);
    const Expr* member(const Expr* object, const Name* name, Location location);
    const Expr* index(const Expr* object, const Expr* index, Location location);
    const Expr* convert(const Expr* value, const Type* type);
    const Expr* cast(const Expr* value, const Type* type, Location location);
    /// A constructor or a list in braces: the components of `values` must be exactly those of `type`.
    const Expr* construct(const Type* type, Exprs values, Location location);
    const Expr* condition(const Expr* value);

    // check_operators.cpp
    const Expr* unary(Tok op, const Expr* operand, Location location);
    const Expr* binary(Tok op, const Expr* left, const Expr* right, Location location);
    /// The test with each `==` and `!=` of vectors giving one bool, as in GLSL, through any `&&`, `||` and `!`.
    const Expr* compare_whole(const Expr* test);
    const Expr* ternary(const Expr* test, const Expr* yes, const Expr* no, Location location);
    /// `op` is Tok::assign, or the binary operator of a compound assignment.
    const Expr* assign(Tok op, const Expr* target, const Expr* value, Location location, bool yields_old = false);

    // check_calls.cpp
    /// Calls the best of `overloads`. Returns null if none fits well and `or_intrinsic` is set.
    const Expr* call(std::span<Function* const> overloads, const Expr* object, Exprs arguments, Location location,
                     bool or_intrinsic = false);
    const Expr* call_method(const Expr* object, const Name* name, Exprs arguments, Location location);

    // check_intrinsics.cpp
    /// Null when no intrinsic has the name.
    const Expr* call_intrinsic(std::string_view name, Exprs arguments, Location location);

    // check_resources.cpp
    /// `texture.mips[first][coordinate]` or `texture.sample[first][coordinate]`.
    const Expr* load_plane(const Expr* texture, const Token& plane, const Expr* first, const Expr* coordinate);
    static bool is_legacy_sample(std::string_view name);

private:
    void inspect(const Expr& expr, bool faulty) override;
    const Expr* reshape(const Expr* value, const Type* type, Location location, bool cast);
    const Expr* swizzle(const Expr* value, std::string_view letters, Location location);

    void require_static_choice(const Expr* index) const;
    void require_numeric(const Expr* value, std::string_view user);
    /// Checks that `target` can be written, and notes that its variable is.
    void require_writable(const Expr* target);
    /// `float4(a, b) = value`, which fxc takes as an assignment to each argument.
    const Expr* scatter(const Expr* constructor, const Expr* value, Location location);
    static Scalar common_scalar(Exprs values);

    const Type* common_type(const Intrinsic& intrinsic, Exprs arguments, Location location);
    const Expr* expand(const char* formula, Exprs arguments, size_t outputs, const Type* type, Location location);
    const Expr* own_intrinsic(const Intrinsic& intrinsic, Exprs arguments, Location location);
    const Expr* mul(const Intrinsic& intrinsic, const Expr* a, const Expr* b, Location location);
    const Expr* transpose(const Intrinsic& intrinsic, const Expr* matrix, Location location);
    const Expr* atomic(const Intrinsic& intrinsic, Exprs arguments, Location location);
    const Expr* nothing(const Expr* effect);
    /// The signed number in the low `count` bits of each int.
    const Expr* low_bits(const Expr* value, uint32_t count);

    const Expr* element(const Expr* object, const Expr* index, const Type* type, Location location);
    void require_sampler_value(const Expr* sampler) const;
    const Expr* resource_method(const Expr* object, std::string_view name, Exprs arguments, Location location);
    const Expr* texture_method(const Expr* object, std::string_view name, Exprs arguments, Location location);
    const Expr* buffer_method(const Expr* object, std::string_view name, Exprs arguments, Location location);
    const Expr* stream_method(const Expr* object, std::string_view name, Exprs arguments, Location location);
    const Expr* dimensions(const Expr* object, Exprs arguments, Location location);
    const Expr* resource_length(const Expr* object, Location location);
    const Expr* legacy_sample(std::string_view name, Exprs arguments, Location location);
    const Expr* with_status(const Expr* value, const Expr* status);

    Program& program_;
    FormulaReader& formulas_;
    std::vector<Use> uses_;
    size_t local_uses_ = 0;
};

/// "'name' takes N arguments, not M", unless `given` is in range.
void require_arguments(std::string_view name, size_t given, size_t least, size_t most, Location location);

}  // namespace planish::compiler::hlsl
