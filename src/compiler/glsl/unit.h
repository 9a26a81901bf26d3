/// One source of one stage, compiled.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compiler/glsl/language/builtin_variables.h"
#include "compiler/tree/program.h"
#include "planish/glsl.h"

namespace planish::compiler::glsl {

/// A variable or block outside any function. Every Variable that is no local, parameter or temporary is one.
///
/// Inputs and outputs are plain variables of the shader, which the linker connects to the stage's ports. A block's
/// `name` is its block name.
struct Global : Variable {
    Interface interface = Interface::none;
    Qualifiers qualifiers;
    const BuiltinVariable* builtin = nullptr;
    bool is_block = false;
    bool redeclared = false;
    const Name* instance = nullptr;       ///< Of a block, if it has an instance name.
    std::span<const Qualifiers> members;  ///< Of a block, with what they inherit.
    const Expr* alias = nullptr;          ///< What the name of an atomic counter stands for.
    bool sized_by_use = false;            ///< An array that was declared with no length.
    uint32_t indexed = 0;                 ///< A bit for each of the first 32 elements that a constant index names.
    uint32_t indexed_length = 0;          ///< One more than the highest such index.
    uint32_t unindexed_uses = 0;          ///< How often it is named without one.

    bool is_initialized_uniform() const { return interface == Interface::uniform && initializer && !builtin; }
    bool may_use(uint32_t element) const { return unindexed_uses || element >= 32 || (indexed >> element & 1); }
};

inline const Global* as_global(const Variable* variable) {
    return variable->storage >= Storage::static_ ? static_cast<const Global*>(variable) : nullptr;
}

/// The struct of a block's members.
inline const Type* members_of(const Global& block) {
    const Type* type = innermost(block.type);
    return type->object ? type->element : type;
}

/// Nothing changes it once it is compiled, so threads share it.
struct Unit {
    Program program;
    Dialect dialect;
    DepthTextureMode depth_texture_mode{};
    std::vector<Option> options;  ///< Each replaces the default of the specialization constant of its name.
    /// Kept because the sources of one stage are read again, as one, when they are linked.
    std::vector<Token> tokens;

    std::vector<Global*> globals;  ///< In order of declaration. A built-in is here only if the source names it.
    const Function* main = nullptr;
    /// The assignments of initialisers that are no constants, and what those name.
    std::vector<const Stmt*> initializers;
    std::vector<Use> initializer_uses;

    Qualifiers in_layout, out_layout;                 ///< From declarations such as `layout(local_size_x = 8) in;`.
    std::span<const Name* const> per_vertex_outputs;  ///< Empty unless gl_PerVertex is redeclared.
    std::set<std::string_view> per_vertex_reads;      ///< The members of gl_in that it names.
    std::set<Location> outer_pragmas;                 ///< Those that may not stand in a function.
    bool all_invariant = false;                       ///< `#pragma STDGL invariant(all)`.

    bool has_streams = false;  ///< It emits to one besides stream 0.
    /// What `xfb_stride` gives each buffer, or zero.
    std::array<uint32_t, most::feedback_buffers> feedback_strides{};

    bool passed_over_int_overload = false;  ///< So Dialect::needs_int_overloads would change its meaning.

    const Global* find_builtin(std::string_view name) const;
    /// The name in `options` for a specialization constant's id.
    std::string option_name(int32_t id) const;
    /// What `options` gives for the `local_size_x_id`, or its kin, of an axis.
    std::optional<int32_t> given_group_size(size_t axis) const;
    int32_t group_size(size_t axis) const;
};

inline constexpr LayoutId group_sizes[] = {LayoutId::local_size_x, LayoutId::local_size_y, LayoutId::local_size_z};
inline constexpr LayoutId group_size_ids[] = {LayoutId::local_size_x_id, LayoutId::local_size_y_id,
                                              LayoutId::local_size_z_id};

using SharedUnit = std::shared_ptr<const Unit>;

/// One unit for each stage that the source holds.
Result<std::vector<SharedUnit>> compile_units(const GlslSource& source, const GlslDesc& desc);

/// Several units of one stage as one, in which their globals and functions are shared by name.
Result<SharedUnit> merge_units(std::span<const Unit* const> units);

/// The path and then the text of each file that a compile of `source` would include. Nothing if it would fail.
std::optional<std::vector<std::string>> read_includes(const GlslSource& source, const GlslDesc& desc);

}  // namespace planish::compiler::glsl
