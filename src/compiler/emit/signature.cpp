#include "compiler/emit/signature.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace planish::compiler {
namespace {

/// Far more than any stage has. Stopping there keeps a huge array cheap.
constexpr size_t most_registers = 256;

/// `inherited` is the outermost semantic, which overrides those within and counts on through them.
void append(Signature& signature, const Type* type, const Semantic& semantic, SignatureElement* inherited,
            Modifiers modifiers, Location location) {
    if (!type->has_data()) return;
    SignatureElement own{.location = location};
    if (!inherited && !semantic.text.empty()) {
        std::string text = to_upper(semantic.text);
        // Shader model 3 writes TEXCOORD0_centroid.
        if (constexpr std::string_view suffix = "_CENTROID"; text.ends_with(suffix)) {
            text.resize(text.size() - suffix.size());
            modifiers |= modifier::centroid;
        }
        own = split_semantic(text);
        own.location = semantic.location;
        inherited = &own;
    }
    if (type->is(Type::Kind::array)) {
        for (uint32_t i = 0; i < type->length && signature.size() < most_registers; ++i)
            append(signature, type->element, {}, inherited, modifiers, location);
    }
    for (const Field& field : type->fields) {
        if (signature.size() < most_registers)
            append(signature, field.type, field.semantic, inherited, modifiers | field.modifiers, field.location);
    }
    if (!type->numeric()) return;
    for (uint32_t i = 0; i < (type->column_major() ? type->columns : type->rows); ++i) {
        SignatureElement& element = signature.emplace_back(inherited ? *inherited : own);
        element.type = scalar_or_vector(type->scalar, type->column_major() ? type->rows : type->columns);
        element.modifiers = modifiers;
        if (inherited) ++inherited->index;
    }
}

}  // namespace

SignatureElement split_semantic(std::string_view text) {
    const size_t digits = text.find_last_not_of("0123456789") + 1;
    SignatureElement element{.semantic = to_upper(text.substr(0, digits))};
    std::from_chars(text.data() + digits, text.data() + text.size(), element.index);
    return element;
}

void append_registers(Signature& signature, const Type* type, const Semantic& semantic, Modifiers modifiers,
                      Location location) {
    append(signature, type, semantic, nullptr, modifiers, location);
}

bool is_for_geometry(const Variable& parameter) {
    return (parameter.modifiers & modifier::primitive) || holds(parameter.type, ObjectKind::stream);
}

std::optional<Stage> implied_stage(const Function& function) {
    if (function.owner) return std::nullopt;
    if (function.threads[0] || (function.bad_threads && function.result->is(Type::Kind::void_))) return Stage::compute;
    if (function.max_vertex_count) return Stage::geometry;
    if (function.foreign_stage) return Stage::vertex;
    Signature inputs, outputs;
    append_registers(outputs, function.result, function.semantic, 0, 0);
    for (const Variable* parameter : function.parameters) {
        if (is_for_geometry(*parameter)) return std::nullopt;
        if (parameter->modifiers & modifier::uniform) continue;
        append_registers(parameter->is_output() ? outputs : inputs, parameter->type, parameter->semantic, 0, 0);
    }
    const auto has = [](const Signature& signature, std::initializer_list<std::string_view> semantics) {
        return std::any_of(signature.begin(), signature.end(), [&](const SignatureElement& element) {
            return std::count(semantics.begin(), semantics.end(), element.semantic);
        });
    };
    if (has(inputs, {""}) || has(outputs, {""})) return std::nullopt;
    if (has(outputs, {"SV_POSITION", "POSITION"})) return Stage::vertex;
    if (has(outputs, {"SV_TARGET", "TARGET", "COLOR", "DEPTH", "SV_DEPTH", "SV_DEPTHGREATEREQUAL", "SV_DEPTHLESSEQUAL",
                      "SV_COVERAGE"}))
        return Stage::pixel;
    if (outputs.empty() && (function.early_depth_stencil || has(inputs, {"SV_POSITION"}))) return Stage::pixel;
    return std::nullopt;
}

void find_entry_points(Program& program) {
    std::vector<EntryPoint>& found = program.declarations.entry_points;
    for (uint32_t i = 0; i < program.calls.size(); ++i) {
        const ShaderCall& call = program.calls[i];
        if (call.function) found.push_back({std::string(call.function->name->text), call.stage, i + 1});
    }
    if (!found.empty()) return;
    for (const Function* function : program.functions) {
        if (!function->end) continue;
        program.arena.charge(function->parameters.size() * 64);
        if (const std::optional<Stage> stage = implied_stage(*function))
            found.push_back({std::string(function->name->text), *stage});
    }
}

}  // namespace planish::compiler
