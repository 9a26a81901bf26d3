#include "metal_simulator/msl/lint.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "metal_simulator/msl/builtins.h"

namespace planish::air {
namespace {

// Section 1.5.4 of the Metal Shading Language Specification, and the types that section 2.1 leaves out.
constexpr std::string_view missing_keywords =
    "double goto try catch throw new delete virtual dynamic_cast typeid noexcept register thread_local";
constexpr std::string_view other_attributes =
    "buffer texture sampler stage_in attribute user color index function_constant invariant flat center_perspective "
    "center_no_perspective centroid_perspective centroid_no_perspective sample_perspective sample_no_perspective "
    "early_fragment_tests post_depth_coverage raster_order_group max_total_threads_per_threadgroup maybe_unused clang "
    "vertex fragment kernel visible mesh object payload max_total_threadgroups_per_mesh_grid threadgroup id";

struct StageRule {
    std::string_view functions;
    FunctionKind only_in;
    const char* kind;
};

constexpr StageRule stage_rules[] = {
    {"discard_fragment dfdx dfdy fwidth get_num_samples get_sample_position simd_is_helper_thread",
     FunctionKind::fragment, "fragment"},
    {"threadgroup_barrier", FunctionKind::kernel, "kernel"},
};

[[noreturn]] void refuse_token(const Token& token, std::string_view why) {
    throw Fault{token.line, fmt::format("'{}' {}", token.text, why)};
}

bool is_member_access(const Token& token) {
    return (&token)[-1].among(". ->");
}

void lint_word(const Token& word, uint32_t language_version) {
    const Token& before = (&word)[-1];
    const Token& next = (&word)[1];
    const bool deletes_function = word == "delete" && before == "=";
    if ((word.among(missing_keywords) && !deletes_function) || (word == "long" && next == "long")) {
        refuse_token(word, "is not supported in Metal");
    }
    if (word.among("struct class") && before != "enum" && next.is_word() && (&next)[1] == ":") {
        refuse_token(next, "is a derived class, which Metal does not support");
    }
    if (word.text.starts_with("atomic_") && is_member_access(word) && next == "(" && language_version < 310) {
        refuse_token(word, "on a texture needs Metal 3.1");
    }
    if (word.among("atomic_thread_fence memory_order_seq_cst") && language_version < 320)
        refuse_token(word, "needs Metal 3.2");
}

void lint_bracket(const Token& bracket) {
    if (bracket.opens_attribute()) {
        for (const Attribute& attribute : parse_attributes(bracket)) {
            const auto names_it = [&](const Builtin& builtin) { return *attribute.name == builtin.attribute; };
            if (attribute.name->among(other_attributes)) continue;
            if (std::any_of(std::begin(builtins), std::end(builtins), names_it)) continue;
            refuse_token(*attribute.name, "is an unknown attribute");
        }
    } else if ((&bracket)[-1].among("= ( , ; { return") && bracket.skip()->among("( {")) {
        throw Fault{bracket.line, "lambda expressions are not supported in Metal"};
    }
}

bool names_type(const Token& token, const Outline& outline) {
    std::string_view name = token.text;
    if (name.starts_with("packed_")) name.remove_prefix(7);
    if (name.size() > 3 && name[name.size() - 2] == 'x') name.remove_suffix(2);
    return !is_member_access(token) &&
           (numeric_type(name) || vector_size(name) || outline.structs.contains(token.text) ||
            token.among("void long ulong sampler atomic_int atomic_uint"));
}

/// A `*` or `&` that follows a type makes a pointer or reference, and those need an address space.
void lint_indirection(const Token& mark, const Outline& outline) {
    const Token* type = &mark - 1;
    if (*type == "(" && (&mark)[1].is_word() && *type->skip() == "[") --type;  // float (&name)[2]
    while (type->among("const volatile")) --type;
    if (*type == ">" && type->partner) {
        type += type->partner - 1;
    } else if (!type->is_word() || !names_type(*type, outline)) {
        return;
    }
    do --type;
    while (type->among("const volatile unsigned struct metal ::"));
    if (type->among(address_spaces)) return;
    throw Fault{mark.line, fmt::format("{} type must have explicit address space qualifier",
                                       mark == "*" ? "pointer" : "reference")};
}

void lint_variable(const Declarator& variable) {
    if (mentions(variable.type, "constexpr") && variable.type_name() == "sampler") return;
    if (!mentions(variable.type, "constant"))
        variable.refuse("is at program scope, and must be in the constant address space");
    if (!variable.initialized && !variable.find("function_constant")) variable.refuse("must be initialized");
}

void lint_locals(const Definition& function) {
    for (const Token& token : function.body) {
        const Token* next = &token + 1;
        if (token == "static" && !next->among("constexpr constant"))
            refuse_token(token, "variables are not allowed in a function");
        if (const auto variable = threadgroup_variable(token)) {
            if (!function.kind || !has_groups(*function.kind))
                variable->refuse("is in threadgroup memory, outside a kernel");
            if (variable->initialized) variable->refuse("is in threadgroup memory, and cannot have an initializer");
        }
    }
}

void lint_calls(const Definition& entry_point, const Outline& outline) {
    for (const Tokens body : outline.reachable_from(entry_point)) {
        for (const Token& token : body) {
            if (!token.is_word() || (&token)[1] != "(" || is_member_access(token)) continue;
            for (const StageRule& rule : stage_rules) {
                if ((has_groups(*entry_point.kind) ? FunctionKind::kernel : entry_point.kind) == rule.only_in ||
                    !token.among(rule.functions))
                    continue;
                refuse_token(token, fmt::format("can only be used in a {} function", rule.kind));
            }
        }
    }
}

}  // namespace

void lint(Tokens tokens, const Outline& outline, uint32_t language_version) {
    bool has_library = false;
    for (const Token& token : tokens) {
        if (token.is_word()) lint_word(token, language_version);
        if (token == "[") lint_bracket(token);
        if (token == "*" || token == "&") lint_indirection(token, outline);
        has_library =
            has_library || (token.text.starts_with("#include") && token.text.find("<metal_") != std::string_view::npos);
        if (token == "metal" && !has_library) refuse_token(token, "is undeclared without #include <metal_stdlib>");
    }
    for (const Declarator& variable : outline.variables) lint_variable(variable);
    std::set<std::string_view> entry_points;
    for (const Definition& function : outline.functions) {
        if (*function.name == "main") function.refuse("cannot be the name of a function");
        lint_locals(function);
        if (!function.kind) continue;
        if (!entry_points.insert(function.name->text).second) function.refuse("is the name of two entry points");
        lint_calls(function, outline);
    }
}

}  // namespace planish::air
