#pragma once

#include <map>
#include <set>
#include <vector>

#include "compiler/emit/linked_stage.h"
#include "compiler/glsl/check/builder.h"
#include "compiler/glsl/unit.h"

namespace planish::compiler::glsl {

/// One stage while it is linked. What the linker adds to it is ordinary code, before and after `main`.
class StageLink {
public:
    explicit StageLink(const Unit& source);
    StageLink(const StageLink&) = delete;

    /// Whether `main` names the global, itself or through calls. Those that the linker adds or keeps count.
    bool reaches(const Global& global) const { return global.number >= reached_.size() || reached_[global.number]; }
    /// Null unless it does.
    const Global* reached_builtin(std::string_view name) const;

    Variable* new_variable(std::string_view name, const Type* type, Storage storage = Storage::static_);
    const Expr* name(const Variable& variable) {
        return build.name(const_cast<Variable*>(&variable), variable.location);
    }
    /// The loose uniform of this name, which is added unless the shader names it. A scalar starts as `initial`.
    const Expr* uniform(std::string_view name, const Type* type, double initial = 0);
    /// Null if the stage has no port for the built-in yet.
    const Variable* find_port(spv::BuiltIn builtin, bool output) const;
    /// Makes `variable` the port of a built-in.
    const Expr* add_port(const Variable& variable, spv::BuiltIn builtin, bool output);
    /// The port of a built-in, which is added if need be.
    const Expr* port(spv::BuiltIn builtin, const Type* type, bool output);

    void store_before(const Expr* target, const Expr* value) { before_.push_back(store(target, value)); }
    /// "After" is before each vertex that a geometry shader emits.
    void store_after(const Expr* target, const Expr* value) { after_.push_back(store(target, value)); }
    void discard_after(const Expr* condition);

    LinkedCode emit();

    /// Throws the Error.
    [[noreturn]] void refuse(const Failure& failure) const { throw unit.program.sources.error({&failure, 1}); }
    template <typename... Arguments>
    [[noreturn]] void refuse(Location location, fmt::format_string<Arguments...> format,
                             Arguments&&... arguments) const {
        refuse(Failure{location, fmt::format(format, std::forward<Arguments>(arguments)...)});
    }

    const Unit& unit;
    const Stage stage;
    bool feeds_rasterizer = false;  ///< It is the program's last vertex or geometry stage.
    Arena arena;
    NameTable names{arena};
    TypeTable types{arena};
    LinkedStage linked;
    Builder build{arena, names, linked.variable_count};

    std::vector<const Variable*> added_uniforms;
    std::vector<Varying> inputs, outputs;
    std::map<const Global*, uint32_t> locations;  ///< Of the attributes, varyings and outputs that have one.
    std::set<const Global*> second_sources;       ///< The fragment outputs whose index is 1.
    StreamOutput stream_output;
    std::vector<GlslVariable> feedback_variables;

private:
    void follow_calls();
    void keep_initialized_uniforms();
    const Stmt* store(const Expr* target, const Expr* value);

    std::vector<bool> reached_;  ///< By Variable::number.
    std::vector<const Stmt*> before_, after_;
};

/// The stages of one program, in the order in which they run.
using StageLinks = std::span<StageLink* const>;

// builtins.cpp
void connect_builtins(StageLink& link, const GlslDesc& desc);

// geometry.cpp
/// Gives the stage its layout, and gl_in the members that are built into the GPU.
void connect_geometry(StageLink& geometry);
/// An input that holds one member of gl_in for each vertex. The stage begins by copying it there.
Global& add_per_vertex_input(StageLink& geometry, uint32_t member);
/// The members of gl_in that the shader reads, which are built into the GPU or else are varyings.
std::vector<uint32_t> per_vertex_reads(const StageLink& geometry, bool built_in);

// outer_ports.cpp
void connect_attributes(StageLink& vertex, const GlslDesc& desc, bool strict);
void connect_targets(StageLink& fragment, const GlslDesc& desc, bool strict);

// varyings.cpp
/// Either may be null, for a stage that is linked alone.
void connect_varyings(StageLink* producer, StageLink* consumer, const GlslDesc& desc, bool strict);

// uniforms.cpp
/// Checks that the stages agree on their uniforms and blocks, and lays out the loose uniforms of each.
void link_uniforms(StageLinks links, bool strict);
/// Gives each resource one slot in all stages that use it, and lists them and the loose uniforms.
void assign_slots(StageLinks links, std::span<LinkedCode> codes, ProgramReflection& reflection);

// limits.cpp
/// Holds a program to the limits of its context, on each stage and on all together.
void check_limits(StageLinks links, std::span<const LinkedCode> codes);

// variables.cpp
std::vector<GlslVariable> describe_variables(StageLinks links, bool separable);

}  // namespace planish::compiler::glsl
