// Mistakes on which glslang 12 crashes, where it means to report them.
#include <unordered_map>
#include <unordered_set>

#include "compiler/glsl/upgrade.h"

namespace planish::glsl {
namespace {

void check_expressions(Phrase words, const std::unordered_set<std::string_view>& functions) {
    for (size_t i = 0, list_end = 0; i < words.size(); ++i) {
        if (words[i].kind == Tok::open_brace) {
            if (i < list_end && words[i + 1].kind == Tok::close_brace)
                compiler::fail(words[i].location, "only a whole initialiser may be empty");
            if (i >= list_end && words[i - 1].kind == Tok::assign) list_end = words.after(i);
        }
        if (words[i].kind != Tok::open_paren) continue;
        const Word& name = words[i - 1];
        if (!name.text.starts_with("atomic") || name.text.starts_with("atomicCounter") || functions.contains(name.text))
            continue;
        const std::vector<Phrase> arguments = words.inside(i).split_at_commas();
        if (!arguments.empty() && as_variable(arguments[0]).empty())
            compiler::fail(name.location, "the first argument of '{}' must be a variable", name.text);
    }
}

class GlobalNames {
public:
    void declare(const Declaration& declaration) {
        const bool is_block = declaration.members && !declaration.defines_struct;
        if (is_block && functions.contains(declaration.type.text))
            compiler::fail(declaration.type.location, "'{}' is already the name of a function",
                           original_name(declaration.type.text));
        if (declaration.members) types_.emplace(declaration.type.text, "");
        if (is_block && declaration.declarators.empty()) {
            for (const Phrase member : declaration.members->statements()) {
                for (const Declarator& one : parse_declaration(member).value_or(Declaration{}).declarators)
                    types_.emplace(one.name.text, "");
            }
        }
        const bool is_loose =
            declaration.qualifiers.contains("uniform") && !is_block && !is_opaque_type(declaration.type.text);
        for (const Declarator& one : declaration.declarators) {
            std::string type(is_loose ? declaration.type.text : "");
            for (size_t i = 0; is_loose && i < one.dimensions.size(); ++i) type += one.dimensions[i].text;
            const bool agrees = types_.emplace(one.name.text, type).first->second == type;
            if (is_loose && (!agrees || one.name.text.starts_with("gl_")))
                compiler::fail(one.name.location, "'{}' is already declared as something else",
                               original_name(one.name.text));
        }
    }

    std::unordered_set<std::string_view> functions;

private:
    std::unordered_map<std::string_view, std::string> types_;  ///< Empty for all but a loose uniform.
};

}  // namespace

void refuse_crashing_errors(const Unit& unit) {
    GlobalNames names;
    for (const Phrase statement : Phrase(unit.words).statements()) {
        if (const std::optional<Function> function = parse_function(statement)) {
            names.functions.insert(function->name.text);
        } else if (const std::optional<Declaration> declaration = parse_declaration(statement)) {
            names.declare(*declaration);
        }
    }
    check_expressions(unit.words, names.functions);
}

}  // namespace planish::glsl
