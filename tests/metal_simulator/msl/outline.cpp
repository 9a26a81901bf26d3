#include "metal_simulator/msl/outline.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace planish::air {
namespace {

// In the order of Scalar, and then those that cross no interface.
constexpr std::string_view scalar_names[] = {"bool", "char", "uchar", "short", "ushort", "int",
                                             "uint", "half", "float", "long",  "ulong"};
constexpr std::string_view kind_names[] = {"vertex", "fragment", "kernel", "visible", "mesh", "object"};
constexpr std::string_view qualifiers =
    "const volatile constexpr static inline extern struct thread device constant threadgroup object_data vertex "
    "fragment kernel metal";

/// The scalar's row and the number of components.
std::optional<std::pair<size_t, uint32_t>> parse_numeric(std::string_view name) {
    uint32_t components = 1;
    if (!name.empty() && name.back() >= '2' && name.back() <= '4') {
        components = name.back() - '0';
        name.remove_suffix(1);
    }
    const auto* found = std::find(std::begin(scalar_names), std::end(scalar_names), name);
    if (found == std::end(scalar_names)) return {};
    return std::pair(static_cast<size_t>(found - scalar_names), components);
}

const Token* find_outside_brackets(Tokens tokens, std::string_view words) {
    for (const Token* token = tokens.data(); token < tokens.data() + tokens.size(); token = token->skip()) {
        if (token->among(words) && token[-1] != "__attribute__") return token;
    }
    return nullptr;
}

/// Cuts one declaration off the front. It ends with a semicolon, which is dropped, or with a function's body.
Tokens take_declaration(Tokens& rest) {
    const Token* const end = rest.data() + rest.size();
    const Token* start = rest.data();
    const Token* token = start;
    for (bool is_function = false, is_assigned = false; token < end && *token != ";";) {
        if (token->kind == Token::Kind::directive && token == start) ++start;
        if (*token == "template") start = token[1].skip();
        is_assigned = is_assigned || (*token == "=" && token[-1] != "operator");
        is_function = is_function || (*token == "(" && !is_assigned && !token[-1].among("alignas __attribute__"));
        const bool is_last = *token == "{" && (is_function || *start == "namespace");
        token = token->skip();
        if (is_last) break;
    }
    rest = {token < end && *token == ";" ? token + 1 : token, end};
    return {std::min(start, token), token};
}

Definition parse_definition(Tokens tokens, const Token& parenthesis) {
    Definition function{parse_declarator({tokens.data(), &parenthesis})};
    for (size_t kind = 0; kind < std::size(kind_names); ++kind) {
        const bool is_keyword = static_cast<FunctionKind>(kind) <= FunctionKind::kernel;
        if (function.find(kind_names[kind]) || (is_keyword && mentions(function.type, kind_names[kind])))
            function.kind = static_cast<FunctionKind>(kind);
    }
    for (const Tokens parameter : split(inside(parenthesis), ",")) {
        if (spell(parameter) != "void") function.parameters.push_back(parse_declarator(parameter));
    }
    function.body = inside((&tokens.back())[tokens.back().partner]);
    return function;
}

void read_scope(Tokens rest, Outline& outline, std::vector<Declarator>& variables) {
    while (!rest.empty()) {
        const Tokens tokens = take_declaration(rest);
        if (tokens.size() > 3 && tokens[0] == "using" && tokens[2] == "=")
            outline.aliases[tokens[1].text] = tokens.subspan(3);
        if (tokens.empty() || tokens[0].among("using typedef static_assert enum")) continue;
        const Token* bracket = find_outside_brackets(tokens, "= ( {");
        if (tokens[0].among("struct class union namespace")) {
            const Token* brace = find_outside_brackets(tokens, "{");
            const std::string_view name = (tokens[1] == "alignas" ? *tokens[2].skip() : tokens[1]).text;
            if (brace)
                read_scope(inside(*brace), outline, tokens[0] == "namespace" ? variables : outline.structs[name]);
        } else if (bracket && *bracket == "(") {
            if (tokens.back() == "}") {
                outline.functions.push_back(parse_definition(tokens, *bracket));
            } else if (Declarator declared = parse_declarator({tokens.data(), bracket}); declared.find("visible")) {
                outline.linked_functions.push_back(std::move(declared));
            }
        } else if (!mentions(tokens, "operator")) {
            variables.push_back(parse_declarator(tokens));
        }
    }
}

}  // namespace

uint32_t Attribute::number(uint32_t limit) const {
    uint32_t value = 0;
    const std::string text = spell(arguments);
    if (arguments.size() != 1 || std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
        throw Fault{name->line, fmt::format("'{}' attribute needs a number that is not negative", name->text)};
    }
    if (value < limit) return value;
    throw Fault{name->line, fmt::format("'{}' attribute parameter is out of bounds: must be between 0 and {}",
                                        name->text, limit - 1)};
}

const Attribute* Declarator::find(std::string_view attribute) const {
    const auto found = std::find_if(attributes.begin(), attributes.end(),
                                    [&](const Attribute& one) { return *one.name == attribute; });
    return found == attributes.end() ? nullptr : &*found;
}

const Token& Declarator::type_name() const {
    const auto found = std::find_if(type.begin(), type.end(),
                                    [](const Token& token) { return token.is_word() && !token.among(qualifiers); });
    return found == type.end() ? *name : *found;
}

void Declarator::refuse(const std::string& why) const {
    throw Fault{name->line, fmt::format("'{}' {}", name->text, why)};
}

std::vector<Attribute> parse_attributes(const Token& opener) {
    std::vector<Attribute> attributes;
    for (const Tokens part : split(inside((&opener)[1]), ",")) {
        if (!part.empty()) attributes.push_back({part.data(), part.size() > 1 ? inside(part[1]) : Tokens()});
    }
    return attributes;
}

Declarator parse_declarator(Tokens tokens) {
    Declarator declarator{.name = tokens.data()};
    const Token* start = tokens.data();
    for (const Token* token = start; token < tokens.data() + tokens.size(); token = token->skip()) {
        declarator.initialized = token->among("= {");
        if (declarator.initialized) break;
        if (token->is_word()) declarator.name = token;
        if (token->opens_attribute()) {
            for (const Attribute& attribute : parse_attributes(*token)) declarator.attributes.push_back(attribute);
            if (token == start) start = token->skip();
        } else if (*token == "[") {
            declarator.extent = inside(*token);
        }
    }
    declarator.type = {std::min(start, declarator.name), declarator.name};
    return declarator;
}

Outline outline_of(Tokens tokens) {
    Outline outline;
    read_scope(tokens.subspan(1, tokens.size() - 2), outline, outline.variables);
    std::erase_if(outline.linked_functions, [&](const Declarator& declared) {
        return std::any_of(outline.functions.begin(), outline.functions.end(),
                           [&](const Definition& function) { return function.name->text == declared.name->text; });
    });
    return outline;
}

std::vector<Tokens> Outline::reachable_from(const Definition& function) const {
    std::vector<Tokens> bodies{function.body};
    std::set<std::string_view> seen{function.name->text};
    for (size_t i = 0; i < bodies.size(); ++i) {
        for (const Token& token : Tokens(bodies[i])) {
            if (!token.is_word() || !(&token)[1].among("( <") || !seen.insert(token.text).second) continue;
            for (const Definition& callee : functions) {
                if (*callee.name == token.text) bodies.push_back(callee.body);
            }
        }
    }
    return bodies;
}

std::set<std::string_view> Outline::words_used_by(const Definition& function) const {
    std::set<std::string_view> words;
    for (const Tokens body : reachable_from(function)) {
        for (const Token& token : body) words.insert(token.text);
    }
    if (const auto result = structs.find(function.type_name().text); result != structs.end()) {
        for (const Declarator& member : result->second) {
            if (const Attribute* condition = member.find("function_constant"))
                words.insert(condition->arguments[0].text);
        }
    }
    for (auto variable = variables.rbegin(); variable != variables.rend(); ++variable) {
        if (!words.contains(variable->name->text)) continue;
        for (const Token* token = variable->name; !token->text.empty() && *token != ";"; ++token)
            words.insert(token->text);
    }
    return words;
}

std::optional<Numeric> numeric_type(std::string_view name) {
    const auto parsed = parse_numeric(name);
    if (!parsed || parsed->first > static_cast<size_t>(Scalar::f32)) return {};
    return Numeric{static_cast<Scalar>(parsed->first), parsed->second};
}

uint32_t vector_size(std::string_view name) {
    const auto parsed = parse_numeric(name);
    return parsed && parsed->first != static_cast<size_t>(Scalar::boolean) && parsed->second > 1 ? parsed->second : 0;
}

std::optional<Declarator> threadgroup_variable(const Token& token) {
    const Token* before = &token - 1;
    if (*before == "volatile") --before;
    if (token != "threadgroup" || !before->among("; { }")) return {};
    const Token* end = &token;
    while (!end->text.empty() && !end->among("; = * & (")) end = end->skip();
    if (end->among("* & (")) return {};
    Declarator variable = parse_declarator({&token, end});
    variable.initialized = variable.initialized || *end == "=";
    return variable;
}

}  // namespace planish::air
