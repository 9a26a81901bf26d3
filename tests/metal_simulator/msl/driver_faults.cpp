// KosmicKrisp's workarounds are numbered in Mesa's docs/drivers/kosmickrisp/workarounds.rst, and Dawn's are toggles in
// its PhysicalDeviceMTL.mm.
#include "metal_simulator/msl/driver_faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace planish::air {
namespace {

[[noreturn]] void break_rule(const Token& token, std::string_view rule, std::string_view why) {
    throw Fault{token.line, fmt::format("{}: '{}' {}", rule, token.text, why)};
}

bool starts_statement(const Token& token) {
    return (&token)[-1].among("; { }");
}

/// Whether a struct has such a member, however deep.
bool has_member(const Outline& outline, const Token& type, bool (*matches)(const Declarator&)) {
    const auto found = outline.structs.find(type.text);
    if (found == outline.structs.end()) return false;
    return std::any_of(found->second.begin(), found->second.end(), [&](const Declarator& member) {
        return matches(member) || (!member.is_indirect() && has_member(outline, member.type_name(), matches));
    });
}

bool is_array_member(const Declarator& member) {
    return !member.extent.empty() || member.type_name().among("array spvUnsafeArray");
}

bool is_matrix_member(const Declarator& member) {
    const std::string_view name = member.type_name().text;
    return name.size() > 3 && name[name.size() - 2] == 'x' &&
           (name.starts_with("float") || name.starts_with("half") || name.starts_with("packed_"));
}

// KosmicKrisp's workaround 1.
void lint_declaration(const Token& type, const Outline& outline) {
    if (!type.is_word() || !starts_statement(type) || type.among("return else do")) return;
    const Token* name = (&type)[1] == "<" ? (&type)[1].skip() : &type + 1;
    if (!name->is_word()) return;
    const Token* end = name + 1;
    while (*end == "[") end = end->skip();
    if (*end != ";") return;
    if (end != name + 1 || type.among("array spvUnsafeArray") || has_member(outline, type, is_array_member))
        break_rule(*name, "uninitialised_array", "has no initialiser, which can crash the compiler of macOS 15.4");
}

// KosmicKrisp's workaround 6. Metal's matrices cannot be volatile, so a buffer with one is let off.
void lint_looped_buffers(const Definition& function, Tokens loop, const Outline& outline) {
    for (const Declarator& buffer : function.parameters) {
        if (!mentions(buffer.type, "device") || !mentions(buffer.type, "&") || mentions(buffer.type, "volatile") ||
            has_member(outline, buffer.type_name(), is_matrix_member))
            continue;
        bool is_loaded = false, is_stored = false;
        for (const Token& token : loop) {
            if (token != buffer.name->text || (&token)[1] != "." || (&token)[-1].among(". & )")) continue;
            const Token* end = &token;
            while (end->is_word() || end->among(". [")) end = end->skip();
            is_stored = is_stored || end->among("= += -= *= /= |= &= ^= ++ --");
            is_loaded = is_loaded || *end != "=";
        }
        if (is_loaded && is_stored)
            break_rule(*buffer.name, "stale_buffer",
                       "is read and written in a loop, so on macOS 26 it must be volatile");
    }
}

void lint_loop(const Token& keyword, const Definition& function, const Outline& outline) {
    const Token* body = keyword == "do" ? &keyword + 1 : (&keyword)[1].skip();
    if (*body != "{") return;
    lint_looped_buffers(function, inside(*body), outline);

    // KosmicKrisp's workaround 2.
    const Token* condition = keyword == "do" ? body->skip() + 1 : &keyword + 1;
    const Tokens test = keyword == "for" ? Tokens(condition + 1, 2) : inside(*condition);
    const bool is_endless = keyword == "for" ? test[0] == ";" && test[1] == ";" : test.size() == 1 && test[0] == "true";
    if (is_endless && !mentions(inside(*body), "++"))
        break_rule(keyword, "endless_loop", "has no condition and no count, which can crash the compiler");
}

// Dawn's MetalPolyfillBoolVecDynamicStore. It sees the vectors that are variables or parameters of the function.
void lint_boolean_stores(const Definition& function) {
    std::set<std::string_view> vectors;
    for (const Declarator& parameter : function.parameters) {
        if (mentions(parameter.type, "bool2 bool3 bool4") && !mentions(parameter.type, "< *") &&
            parameter.extent.empty())
            vectors.insert(parameter.name->text);
    }
    for (const Token& token : function.body) {
        const Token* next = &token + 1;
        if (token.among("bool2 bool3 bool4") && next->is_word() && next[1] != "[") vectors.insert(next->text);
        if (!vectors.contains(token.text) || (&token)[-1] == "." || *next != "[" || *next->skip() != "=") continue;
        if (next[1].kind != Token::Kind::number || next[2] != "]")
            break_rule(token, "boolean_store", "takes a store to a component chosen at run time, which fails on Intel");
    }
}

void lint_fragment(const Definition& function, const Outline& outline) {
    // KosmicKrisp's workaround 5.
    const bool stores = std::any_of(function.parameters.begin(), function.parameters.end(), [](const Declarator& one) {
        return (mentions(one.type, "device") && !mentions(one.type, "const")) || mentions(one.type, "write read_write");
    });
    for (const Token* token = function.body.data(); stores && token < function.body.data() + function.body.size();
         token = token->skip()) {
        if (*token == "discard_fragment" && token[-1].among("; { } ,"))
            break_rule(*token, "early_discard", "always runs, so macOS 26 drops the stores before it");
    }
    // KosmicKrisp's workaround 7.
    const auto is_depth = [](const Declarator& member) { return member.find("depth") != nullptr; };
    const auto is_mask = [](const Declarator& member) { return member.find("sample_mask") != nullptr; };
    if (has_member(outline, function.type_name(), is_depth) && has_member(outline, function.type_name(), is_mask) &&
        !outline.words_used_by(function).contains("discard_fragment"))
        break_rule(*function.name, "ignored_mask",
                   "writes depth and never discards, so stencil ignores its sample mask");
}

}  // namespace

void lint_driver_faults(const Outline& outline) {
    for (const Definition& function : outline.functions) {
        for (const Token& token : function.body) {
            lint_declaration(token, outline);
            if (token.among("for while do")) lint_loop(token, function, outline);
            // Dawn's MetalPolyfillUnpack2x16snorm and MetalPolyfillUnpack2x16unorm.
            if (token.among("unpack_snorm2x16_to_float unpack_unorm2x16_to_float"))
                break_rule(token, "unpack_2x16", "is wrong on AMD's GPUs, and from the M3 on");
        }
        lint_boolean_stores(function);
        if (function.kind == FunctionKind::fragment) lint_fragment(function, outline);
    }
}

}  // namespace planish::air
