#include "compiler/syntax/macro_expander.h"

#include <algorithm>
#include <optional>

#include "compiler/syntax/lexer.h"

namespace planish::compiler {
namespace {

std::string quote(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\') quoted += '\\';
        quoted += c;
    }
    return quoted + '"';
}

std::optional<size_t> parameter_index(const Macro& macro, const Token& token) {
    if (token.kind != Tok::name) return std::nullopt;
    const auto found = std::find(macro.parameters.begin(), macro.parameters.end(), token.name);
    return found == macro.parameters.end() ? std::nullopt : std::optional(found - macro.parameters.begin());
}

}  // namespace

std::string join(std::span<const Token> tokens) {
    std::string text;
    for (const Token& token : tokens) {
        if (token.after_space && !text.empty()) text += ' ';
        text += token.text();
        if (text.size() > limits::token_bytes)
            fail_limit(token.location, "the length of this text", limits::token_bytes);
    }
    return text;
}

void MacroExpander::define(std::span<const Token> line) {
    if (line[0].kind != Tok::name) fail(line[0].location, "expected the name of a macro");
    Macro macro;
    size_t i = 1;
    if (line[i].kind == Tok::open_paren && !line[i].after_space) {
        macro.kind = Macro::Kind::function;
        std::vector<Name*> parameters;
        for (++i; line[i].kind != Tok::close_paren; ++i) {
            if (!parameters.empty() && (macro.kind == Macro::Kind::variadic || line[i++].kind != Tok::comma)) {
                fail(line[i - 1].location, "expected ',' or ')' among the parameters of a macro");
            }
            if (line[i].kind == Tok::ellipsis) {
                macro.kind = Macro::Kind::variadic;
            } else if (line[i].kind != Tok::name) {
                fail(line[i].location, "expected the name of a macro's parameter");
            }
            if (line[i].kind == Tok::name && std::count(parameters.begin(), parameters.end(), line[i].name))
                fail(line[i].location, "the macro already has a parameter '{}'", line[i].text());
            parameters.push_back(line[i].kind == Tok::name ? line[i].name : names_.intern("__VA_ARGS__"));
            if (parameters.size() > limits::parameters) {
                fail_limit(line[i].location, "the number of parameters", limits::parameters);
            }
        }
        macro.parameters = arena_.copy(parameters);
        ++i;
    }
    macro.body = arena_.copy(line.subspan(i, line.size() - i - 1));
    if (!macro.body.empty() && (macro.body.front().kind == Tok::paste || macro.body.back().kind == Tok::paste)) {
        fail(line[0].location, "a macro cannot begin or end with '##'");
    }
    line[0].name->macro = arena_.make(macro);
}

Token MacroExpander::read_pending() {
    while (!pending_.empty()) {
        Replacement& top = pending_.back();
        if (top.next < top.tokens.size()) {
            Token token = top.tokens[top.next++];
            token.unexpandable |= token.kind == Tok::name && token.name->macro && token.name->macro->expanding;
            return token;
        }
        if (top.bounded) return Token();
        if (top.macro) top.macro->expanding = false;
        pending_.pop_back();
    }
    return input_.read();
}

Token MacroExpander::replace(Token token) {
    for (; token.kind == Tok::name && token.name->macro && !token.unexpandable; token = read()) {
        Macro& macro = *token.name->macro;
        std::vector<Token> tokens;
        if (macro.kind == Macro::Kind::file || macro.kind == Macro::Kind::line) {
            const SourceMap::Position position = sources_.position(token.location);
            const bool file = macro.kind == Macro::Kind::file;
            append_lexed(tokens, file ? quote(*position.path) : std::to_string(position.line), token.location);
        } else if (macro.kind == Macro::Kind::object) {
            tokens = substitute(token, macro, {});
        } else if (const Token after = read(); after.kind == Tok::open_paren) {
            tokens = substitute(token, macro, read_arguments(token, macro));
        } else {
            if (after.kind != Tok::end) pending_.push_back({{after}});
            break;
        }
        count(tokens.size() + 4, token.location);
        if (!tokens.empty()) tokens[0].after_space = token.after_space;
        macro.expanding = true;
        pending_.push_back({std::move(tokens), 0, &macro});
    }
    return token;
}

MacroExpander::Arguments MacroExpander::read_arguments(const Token& call, const Macro& macro) {
    const size_t wanted = macro.parameters.size();
    Arguments arguments(1);
    for (size_t depth = 0;;) {
        const Token token = read();
        if (token.kind == Tok::end) fail(call.location, "the arguments of macro '{}' are never closed", call.text());
        if (depth == 0 && token.kind == Tok::close_paren) break;
        count(1, call.location);
        depth += (token.kind == Tok::open_paren) - (token.kind == Tok::close_paren);
        const bool among_the_rest = macro.kind == Macro::Kind::variadic && arguments.size() == wanted;
        if (depth == 0 && token.kind == Tok::comma && !among_the_rest) {
            arguments.emplace_back();
            if (arguments.size() > limits::parameters) break;
        } else {
            arguments.back().push_back(token);
        }
    }
    if (wanted == 0 && arguments.size() == 1 && arguments[0].empty()) arguments.clear();
    if (macro.kind == Macro::Kind::variadic && arguments.size() + 1 == wanted) arguments.emplace_back();
    if (arguments.size() != wanted) {
        fail(call.location, "macro '{}' takes {} argument(s), not {}", call.text(), wanted, arguments.size());
    }
    return arguments;
}

std::vector<Token> MacroExpander::substitute(const Token& call, const Macro& macro, const Arguments& arguments) {
    std::vector<std::optional<std::vector<Token>>> expanded(arguments.size());
    std::vector<Token> tokens;
    tokens.reserve(macro.body.size());
    const auto kind_at = [&](size_t i) { return i < macro.body.size() ? macro.body[i].kind : Tok::end; };
    size_t operand = 0;  // Where the left operand of a paste starts; it may be empty.
    for (size_t i = 0; i < macro.body.size(); ++i) {
        if (kind_at(i) == Tok::paste) continue;
        const bool pasted = i > 0 && kind_at(i - 1) == Tok::paste;
        const size_t start = tokens.size();
        const bool after_space = macro.body[i].after_space;
        if (kind_at(i) == Tok::hash && kind_at(i + 1) == Tok::name && parameter_index(macro, macro.body[i + 1])) {
            append_lexed(tokens, quote(join(arguments[*parameter_index(macro, macro.body[++i])])), call.location);
        } else if (kind_at(i) == Tok::hash && kind_at(i + 2) == Tok::name && macro.body[i + 1].text() == "@" &&
                   parameter_index(macro, macro.body[i + 2])) {
            // Microsoft's charizing operator.
            i += 2;
            append_lexed(tokens, "'" + join(arguments[*parameter_index(macro, macro.body[i])]) + "'", call.location);
        } else if (const auto index = parameter_index(macro, macro.body[i])) {
            const bool expands = expands_pasted || (!pasted && kind_at(i + 1) != Tok::paste);
            if (expands && !expanded[*index]) expanded[*index] = expand(arguments[*index]);
            const std::vector<Token>& argument = expands ? *expanded[*index] : arguments[*index];
            count(argument.size() + 1, call.location);
            tokens.insert(tokens.end(), argument.begin(), argument.end());
        } else {
            tokens.push_back(macro.body[i]);
            tokens.back().location = call.location;
        }
        if (tokens.size() > start) tokens[start].after_space = after_space;
        if (!pasted) {
            operand = start;
        } else if (start > operand && tokens.size() > start) {
            // What does not form one token stays as several: fxc's preprocessor pastes text.
            const std::vector<Token> rest(tokens.begin() + start + 1, tokens.end());
            const Token left = tokens[start - 1];
            const std::string text = std::string(left.text()).append(tokens[start].text());
            tokens.resize(start - 1);
            append_lexed(tokens, text, call.location);
            if (tokens.size() >= start) tokens[start - 1].after_space = left.after_space;
            tokens.insert(tokens.end(), rest.begin(), rest.end());
        }
    }
    return tokens;
}

std::vector<Token> MacroExpander::expand(std::span<const Token> tokens, bool condition) {
    if (tokens.empty()) return {};
    const Nested nested(depth_, tokens[0].location);
    count(tokens.size(), tokens[0].location);
    pending_.push_back({.tokens = {tokens.begin(), tokens.end()}, .bounded = true});
    std::vector<Token> result;
    for (Token token = next(); token.kind != Tok::end; token = next()) {
        result.push_back(condition && token.text() == "defined" ? read_defined(token) : token);
    }
    pending_.pop_back();
    return result;
}

Token MacroExpander::read_defined(const Token& keyword) {
    Token name = read();
    const bool bracketed = name.kind == Tok::open_paren;
    if (bracketed) name = read();
    if (name.kind != Tok::name || (bracketed && read().kind != Tok::close_paren)) {
        fail(keyword.location, "'defined' takes the name of a macro");
    }
    Token answer{.kind = Tok::number, .length = 1, .location = keyword.location};
    answer.bytes = name.name->macro ? "1" : "0";
    return answer;
}

void MacroExpander::append_lexed(std::vector<Token>& tokens, std::string_view text, Location location) {
    if (text.find("/*") != text.npos && text[0] != '"') fail(location, "pasting cannot start a comment");
    if (text.size() > limits::token_bytes) fail_limit(location, "the length of this token", limits::token_bytes);
    count(text.size() / 8 + 4, location);
    Lexer lexer(arena_.text(text), location, names_);
    for (Token token = lexer.next(); token.kind != Tok::end; token = lexer.next()) {
        token.location = location;
        tokens.push_back(token);
    }
}

void MacroExpander::count(size_t tokens, Location location) {
    copied_ += tokens;
    if (copied_ > limits::expanded_tokens) {
        fail_limit(location, "the number of tokens that macros expand to", limits::expanded_tokens);
    }
}

}  // namespace planish::compiler
