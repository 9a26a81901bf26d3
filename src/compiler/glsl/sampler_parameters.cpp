// Under its relaxed rules, glslang 16 replaces an opaque argument with a new variable named after its text, unless the
// last opaque name in it is a uniform. That suits a plain parameter, but not `maps[i]` or `sampler2D(image, how)`.
#include <unordered_map>
#include <unordered_set>

#include "compiler/glsl/upgrade.h"

namespace planish::glsl {
namespace {

/// The names that are subscripted, or are used inside a subscript.
std::unordered_set<std::string_view> names_at_subscripts(Phrase body) {
    std::unordered_set<std::string_view> names;
    for (size_t i = 0; i < body.size(); ++i) {
        if (body[i].kind != Tok::open_bracket) continue;
        for (const Word& word : body.slice(i - 1, body.after(i))) names.insert(word.text);
        i = body.after(i) - 1;
    }
    return names;
}

/// Declares the uniforms for a function's parameters, and returns their names by the parameters'.
std::unordered_map<std::string_view, std::string_view> declare_stand_ins(const Function& function, Words& out,
                                                                         Texts& texts) {
    std::unordered_map<std::string_view, std::string_view> stand_ins;
    std::optional<std::unordered_set<std::string_view>> at_subscripts;
    for (const Phrase words : function.parameters) {
        const std::optional<Declaration> parameter = parse_declaration(words);
        if (!parameter || !is_opaque_type(parameter->type.text) || parameter->declarators.empty()) continue;
        const auto& [name, dimensions, initialiser] = parameter->declarators[0];
        const bool is_separate = parameter->type.text.find("texture") != std::string_view::npos ||
                                 parameter->type.is_any({"sampler", "samplerShadow"});
        if (!at_subscripts) at_subscripts = names_at_subscripts(function.body);
        if (!is_separate && dimensions.empty() && !at_subscripts->contains(name.text)) continue;

        const std::string_view stand_in = stand_ins[name.text] = texts.arena.text(texts.new_name(name.text));
        for (const Word& qualifier : parameter->qualifiers) {
            if (!qualifier.is_any({"const", "in"})) out.push_back(qualifier);
        }
        texts.write(out, fmt::format("uniform {} {}", parameter->type.text, stand_in), name.location);
        texts.repeat(out, dimensions);
        texts.write(out, ";", name.location);
    }
    return stand_ins;
}

}  // namespace

void stand_in_for_parameters(Unit& unit, Texts& texts) {
    Words result;
    result.reserve(unit.words.size());
    for (const Phrase statement : Phrase(unit.words).statements()) {
        const std::optional<Function> function = parse_function(statement);
        if (!function || function->body[0].kind != Tok::open_brace) {
            append(result, statement);
            continue;
        }
        const auto stand_ins = declare_stand_ins(*function, result, texts);
        unit.has_stand_ins |= !stand_ins.empty();
        const Phrase body = function->body;
        append(result, statement);
        Word* copy = result.data() + (result.size() - body.size());
        for (size_t i = 0; i < body.size() && !stand_ins.empty(); ++i) {
            if (body[i].text == "struct") i = body.after(i + 1 + body[i + 1].is_name()) - 1;
            const auto found = stand_ins.find(body[i].text);
            if (found != stand_ins.end() && body[i - 1].kind != Tok::dot) copy[i].text = found->second;
        }
    }
    unit.words = std::move(result);
}

}  // namespace planish::glsl
