#include "metal_simulator/msl/rewrite.h"

#include <fmt/core.h>

#include <algorithm>

namespace planish::air {
namespace {

class Rewriter {
public:
    explicit Rewriter(Tokens tokens) : tokens_(tokens) {
        for (const Token& token : tokens) spellings_.emplace_back(token.text);
    }

    std::string run(const Outline& outline) {
        std::vector<const Token*> open{tokens_.data()};
        for (const Token& token : tokens_.subspan(1, tokens_.size() - 2)) {
            if (token.partner < 0) open.pop_back();
            if (token.kind == Token::Kind::directive) rewrite_directive(token);
            if (token.is_word()) rewrite_word(token);
            if (token.kind == Token::Kind::punctuation && !token.partner) rewrite_operator(token, *open.back());
            if (token.partner > 0) open.push_back(&token);
        }
        for (const Token& token : tokens_) {
            if (token.opens_attribute()) erase({&token, token.skip()});
        }
        for (const Declarator& variable : outline.variables) define_function_constant(variable);
        for (const Declarator& function : outline.linked_functions) define_linked_function(*function.name);
        for (const Definition& function : outline.functions) {
            if (function.kind) rewrite_entry_point(function);
        }
        return join();
    }

private:
    std::string& at(const Token& token) { return spellings_[&token - tokens_.data()]; }

    void erase(Tokens tokens) {
        for (const Token& token : tokens) at(token).clear();
    }

    void rewrite_directive(const Token& directive) {
        const auto includes = [&](std::string_view header) {
            return directive.text.starts_with("#include") && directive.text.find(header) != std::string_view::npos;
        };
        if (includes("<metal_") || includes("<simd/simd.h>")) at(directive).clear();
    }

    void rewrite_word(const Token& word) {
        const Token& before = (&word)[-1];
        const Token& next = (&word)[1];
        if (word == "thread" && (before == "const" || next == "const") && declares_reference(word)) {
            // A temporary has no address space in OpenCL, and binds only to a generic reference.
            at(word) = "__generic";
        } else if (word == "thread" && before == "const" && is_method_qualifier(word)) {
            at(word) = "__generic";  // So that it can be called through such a reference.
        } else if (word == "thread" && before == ")" && next == "{") {
            at(word) += " __AIR_PREFERRED";
        } else if (word == "threadgroup" && before == "const" && is_method_qualifier(word)) {
            // It would be the same method as the `constant` one, which serves for both.
            at(word) = "volatile threadgroup";
        } else if (word == "vec" && next == "<" && (&word)[2] == "bool") {
            at(word) = "::__air::Bools";
            erase({&word + 2, 2});
        } else if (word == "vec" && next.partner > 0 && is_construction(*next.skip())) {
            call_constructor(word, *next.skip());
        } else if (const uint32_t size = vector_size(word.text);
                   size && before != "operator" && !starts_signature(word) && is_construction(next)) {
            construct_vector(word, size);
        }
    }

    static bool starts_signature(const Token& word) {
        return (&word)[-1] == "<" && (&word)[-2] == "visible_function_table";
    }

    static bool is_method_qualifier(const Token& word) { return (&word)[-2] == ")" && (&word)[1].among("{ ;"); }

    static bool declares_reference(const Token& word) {
        const Token* token = &word;
        while (token->is_word() || token->among("< ::")) token = token->skip();
        return *token == "&";
    }

    /// As against a declarator, such as `float4 (&name)[2]`.
    static bool is_construction(const Token& parenthesis) {
        const Token* first = &parenthesis + 1;
        return parenthesis == "(" && *first != "&" && !(*first == "*" && *parenthesis.skip() == "[");
    }

    void construct_vector(const Token& type, uint32_t size) {
        const Token& parenthesis = (&type)[1];
        const Tokens arguments = inside(parenthesis);
        const auto is_plain = [](const Token& token) {
            return token.kind == Token::Kind::number || token.among(", -");
        };
        const size_t count = split(arguments, ",").size();
        if ((count != 1 && count != size) || !std::all_of(arguments.begin(), arguments.end(), is_plain)) {
            return call_constructor(type, parenthesis);
        }
        // OpenCL's vector literal is a constant, so a table of them needs no code.
        at(type) = fmt::format("(({})", type.text);
        at(parenthesis.skip()[-1]) += ")";
    }

    void call_constructor(const Token& type, const Token& parenthesis) {
        at(type).insert(0, "::__air::Make<");
        at(parenthesis) = ">::of(";
        if ((&type)[-1] != "::") return;
        erase({&type - 2, 2});
        at(type).insert(at(type).find('<') + 1, "metal::");
    }

    /// metal_operators tells what these become.
    void rewrite_operator(const Token& token, const Token& enclosing) {
        const Token& before = (&token)[-1];
        const Token& next = (&token)[1];
        if (token == "?") return copy_choices(token);
        const bool is_half_of_shift = token == ">" && ((before == ">" && !before.partner && !token.spaced) ||
                                                       (next.among("> >=") && !next.spaced));
        if (before == "operator" || is_half_of_shift || enclosing == "<") return;
        if (token == ">=" && before == ">" && !token.spaced) return;
        const bool is_safe_divisor = next.kind == Token::Kind::number && std::atof(std::string(next.text).c_str()) > 0;
        const bool is_condition = enclosing == "(" && (&enclosing)[-1].among("if while");
        if (token.among("/= %=") && !is_safe_divisor) {
            at(token) += " ::__air::Divisor() =";
        } else if ((token.among("/ %") && !is_safe_divisor) || (token.among("== != < <= > >=") && !is_condition)) {
            at(token) = fmt::format("{0} ::__air::Infix() {0}", token.text);
        }
    }

    /// The colon or other token that ends the choice which follows the given token.
    static const Token& end_of_choice(const Token& before) {
        const Token* token = &before + 1;
        for (int depth = 0; !token->text.empty() && token->partner >= 0 && !token->among(", ;");
             token = token->skip()) {
            if (*token == "?") ++depth;
            if (*token == ":" && depth-- == 0) break;
        }
        return *token;
    }

    void copy_choices(const Token& question) {
        const Token& colon = end_of_choice(question);
        const auto is_number = [](const Token& before) { return (&before)[1].kind == Token::Kind::number; };
        if (colon != ":" || is_number(question) || is_number(colon)) return;
        if (mentions({&question, &end_of_choice(colon)}, "void")) return;
        for (const Token* before : {&question, &colon}) {
            at(*before) += " ::__air::copy(";
            at(end_of_choice(*before)).insert(0, ")");
        }
    }

    /// Its value is asked for when the code is loaded.
    void define_function_constant(const Declarator& variable) {
        const Attribute* attribute = variable.find("function_constant");
        if (!attribute) return;
        at(*variable.name) = fmt::format(
            "{0} = ::__air::function_constant<{1}>({2}); constant bool __air_defined_{0} = air_function_constant({2}, "
            "0, 0)",
            variable.name->text, variable.type_name().text, spell(attribute->arguments));
    }

    /// It becomes a pointer, whose value is asked for when the code is loaded.
    void define_linked_function(const Token& name) {
        at(name) = fmt::format("__air_declared_{}", name.text);
        at(*(&name)[1].skip()) = fmt::format(
            "; constant auto {0} = (decltype(&__air_declared_{0}))air_linked_function((const char*)(ulong)\"{0}\");",
            name.text);
    }

    void rewrite_entry_point(const Definition& function) {
        for (const Token& token : function.type) {
            if (token.among("vertex fragment kernel")) at(token) = "static";
        }
        for (const Token& token : function.body) {
            if (!threadgroup_variable(token)) continue;
            at(token) =
                fmt::format("static __attribute__((used, section(\"air_{}\"))) threadgroup", function.name->text);
        }
    }

    std::string join() {
        std::string text;
        uint32_t line = 1;
        for (const Token& token : tokens_) {
            for (; line < token.line; ++line) text += '\n';
            const std::string& spelling = at(token);
            text.append(token.spaced || spelling.starts_with(':') ? " " : "").append(spelling);
            line += static_cast<uint32_t>(std::count(spelling.begin(), spelling.end(), '\n'));
        }
        return text + "\n";
    }

    Tokens tokens_;
    std::vector<std::string> spellings_;
};

}  // namespace

std::string rewrite(Tokens tokens, const Outline& outline) {
    return Rewriter(tokens).run(outline);
}

}  // namespace planish::air
