#include "compiler/glsl/link/stage_link.h"

#include <algorithm>

namespace planish::compiler::glsl {

StageLink::StageLink(const Unit& source)
    : unit(source), stage(source.dialect.stage), reached_(source.program.variable_count) {
    linked.stage = stage;
    linked.variable_count = unit.program.variable_count;
    if (!unit.main) {
        refuse({0,
                fmt::format("'{}' has no 'void main()'", unit.program.sources.files().front().path),
                {},
                ErrorCode::unknown_entry_point});
    }
    follow_calls();
    if (unit.dialect.context()) keep_initialized_uniforms();
}

/// OpenGL lets one that is never read be active or not. Mesa keeps it, and programs count on finding its location.
void StageLink::keep_initialized_uniforms() {
    for (const Global* global : unit.globals) {
        if (!global->is_initialized_uniform()) continue;
        reached_[global->number] = true;
        linked.keeps_loose_uniforms = true;
    }
}

/// Finds what `main` reaches. In a strict source, recursion is a fault even where it does not.
void StageLink::follow_calls() {
    enum class Visit : uint8_t { not_yet, under_way, done };
    struct Step {
        const Function* function;
        std::span<const Use> rest;
    };
    std::vector<Visit> visits(unit.program.functions.size());
    std::vector<Step> path;
    const auto follow = [&](std::span<const Use> uses, bool reaches) {
        for (path.push_back({nullptr, uses}); !path.empty();) {
            Step& step = path.back();
            if (step.rest.empty()) {
                if (step.function) visits[step.function->number] = Visit::done;
                path.pop_back();
                continue;
            }
            const Use use = step.rest.front();
            step.rest = step.rest.subspan(1);
            if (use.variable) {
                if (reaches) reached_[use.variable->number] = true;
            } else if (Visit& visit = visits[use.function->number]; visit == Visit::not_yet) {
                visit = Visit::under_way;
                path.push_back({use.function, use.function->uses});
            } else if (visit == Visit::under_way) {
                refuse(use.function->location, "'{}' calls itself, and shaders cannot recurse",
                       use.function->name->text);
            }
        }
    };
    follow({{{.function = unit.main}}}, true);
    follow(unit.initializer_uses, true);
    for (const Function* function :
         unit.dialect.strict ? std::span(unit.program.functions) : std::span<const Function* const>())
        follow({{{.function = function}}}, false);
}

const Global* StageLink::reached_builtin(std::string_view name) const {
    const Global* global = unit.find_builtin(name);
    return global && reaches(*global) ? global : nullptr;
}

Variable* StageLink::new_variable(std::string_view name, const Type* type, Storage storage) {
    return build.new_variable(
        Variable{.name = arena.make(Name{.text = arena.text(name)}), .type = type, .storage = storage});
}

const Expr* StageLink::uniform(std::string_view text, const Type* type, double initial) {
    if (const Global* named = unit.find_builtin(text)) return name(*named);
    for (const Variable* added : added_uniforms) {
        if (added->name->text == text) return name(*added);
    }
    Variable* added = new_variable(text, type, Storage::uniform);
    if (initial != 0) added->initializer = build.number(initial, type->scalar, 0);
    return name(*added_uniforms.emplace_back(added));
}

const Variable* StageLink::find_port(spv::BuiltIn builtin, bool output) const {
    for (const LinkedStage::Port& one : linked.ports) {
        if (one.builtin == builtin && one.output == output) return one.variable;
    }
    return nullptr;
}

const Expr* StageLink::add_port(const Variable& variable, spv::BuiltIn builtin, bool output) {
    const Modifiers invariance = unit.all_invariant ? qualifier::invariant : 0;
    linked.ports.push_back({&variable, output, builtin, 0, variable.modifiers | invariance});
    return name(variable);
}

const Expr* StageLink::port(spv::BuiltIn builtin, const Type* type, bool output) {
    if (const Variable* known = find_port(builtin, output)) return name(*known);
    return add_port(*build.new_variable(Variable{.type = type, .storage = Storage::static_}), builtin, output);
}

const Stmt* StageLink::store(const Expr* target, const Expr* value) {
    return build.make_statement(
        {.kind = StmtKind::expression, .location = target->location, .expr = build.store(target, value)});
}

void StageLink::discard_after(const Expr* condition) {
    const Stmt* discard = build.make_statement({.kind = StmtKind::kill});
    after_.push_back(build.make_statement({.kind = StmtKind::if_, .expr = condition}, {&discard, 1}));
}

LinkedCode StageLink::emit() {
    const Function& main = *unit.main;
    Function entry{.name = main.name,
                   .result = void_type(),
                   .location = main.location,
                   .end = main.end,
                   .number = static_cast<uint32_t>(unit.program.functions.size()),
                   .precise = main.precise};
    Function before_vertex = entry;
    if (stage == Stage::geometry && !after_.empty()) {
        before_vertex.name = names.intern("store_outputs");
        before_vertex.number = entry.number + 1;
        before_vertex.body = build.make_statement({.location = main.location}, after_);
        linked.before_vertex = build.invoke(before_vertex, {}, main.location);
        after_.clear();
    }
    Function called = main;
    const Stmt* body = main.body;
    if (main.has_return && !after_.empty()) {
        called.name = names.intern("shader_main");
        const Expr* call = build.invoke(called, {}, main.location);
        body = build.make_statement({.kind = StmtKind::expression, .location = main.location, .expr = call});
    }
    before_.insert(before_.end(), unit.initializers.begin(), unit.initializers.end());
    before_.push_back(body);
    before_.insert(before_.end(), after_.begin(), after_.end());
    entry.body = build.make_statement({.location = main.location}, before_);
    linked.entry_point = &entry;
    const auto is_precise = [](const Global* global) {
        const std::span<const Field> fields = global->is_block ? members_of(*global)->fields : std::span<const Field>();
        return (global->modifiers & qualifier::precise) ||
               std::any_of(fields.begin(), fields.end(),
                           [](const Field& field) { return field.modifiers & qualifier::precise; });
    };
    linked.precise = std::any_of(unit.globals.begin(), unit.globals.end(), is_precise);
    try {
        LinkedCode result = emit_shader(unit.program, linked);
        result.code.reflection.inputs = inputs;
        result.code.reflection.outputs = outputs;
        result.code.reflection.stream_output = stream_output;
        return result;
    } catch (const Failure& failure) {
        refuse(failure);
    }
}

}  // namespace planish::compiler::glsl
