#include "metal_simulator/msl/tokens.h"

#include <algorithm>
#include <cctype>

namespace planish::air {
namespace {

// Longest first. `>>` is left as two tokens, because it may close two templates.
constexpr std::string_view long_operators[] = {"<<=", "...", "::", "->", "++", "--", "<<", "<=", ">=", "==", "!=",
                                               "&&",  "||",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};

bool is_letter(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c < 0;
}

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

size_t blank_length(std::string_view rest) {
    if (rest.starts_with("//")) return std::min(rest.find('\n'), rest.size());
    if (rest.starts_with("/*")) return std::min(rest.find("*/", 2), rest.size() - 2) + 2;
    return std::isspace(static_cast<unsigned char>(rest[0])) ? 1 : 0;
}

Token first_token(std::string_view rest) {
    size_t end = 1;
    const auto extend = [&](auto goes_on) {
        while (end < rest.size() && goes_on(rest[end - 1], rest[end])) ++end;
        return rest.substr(0, end);
    };
    if (rest[0] == '#') {
        return {extend([](char last, char c) { return c != '\n' || last == '\\'; }), Token::Kind::directive};
    }
    if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
        const std::string_view exponents = rest.starts_with("0x") ? "pP" : "eE";
        return {extend([&](char last, char c) {
                    return is_letter(c) || c == '.' || ((c == '+' || c == '-') && exponents.find(last) < 2);
                }),
                Token::Kind::number};
    }
    if (is_letter(rest[0])) return {extend([](char, char c) { return is_letter(c); }), Token::Kind::word};
    if (rest[0] == '"') return {rest.substr(0, std::min(rest.find('"', 1), rest.size() - 1) + 1)};
    for (const std::string_view spelling : long_operators) {
        if (rest[0] == spelling[0] && rest.starts_with(spelling)) return {rest.substr(0, spelling.size())};
    }
    return {rest.substr(0, 1)};
}

/// Without types, `<` is taken to open a template if it follows a name, is not spaced like an operator, and is closed.
void pair_brackets(std::vector<Token>& tokens) {
    std::vector<Token*> open;
    const auto close = [&](Token& closer) {
        open.back()->partner = static_cast<int32_t>(&closer - open.back());
        closer.partner = -open.back()->partner;
        open.pop_back();
    };
    const auto in_template = [&] { return !open.empty() && *open.back() == "<"; };
    for (size_t i = 1; i + 1 < tokens.size(); ++i) {
        Token& token = tokens[i];
        if (token.kind != Token::Kind::punctuation) continue;
        if (token.among(") ] } ; ? && ||") && !(token == "&&" && tokens[i + 1].among("> ,"))) {
            while (in_template()) open.pop_back();
        }
        const bool may_be_template = tokens[i - 1].is_word() && tokens[i - 1] != "operator" &&
                                     (tokens[i - 1] == "template" || !token.spaced || !tokens[i + 1].spaced);
        if (token.among("( [ {") || (token == "<" && may_be_template)) {
            open.push_back(&token);
        } else if (token == ">" && in_template()) {
            close(token);
        } else if (const size_t kind = std::string_view(")]}").find(token.text); kind < 3) {
            if (open.empty() || open.back()->text[0] != "([{"[kind]) {
                throw Fault{token.line, "extraneous '" + std::string(token.text) + "'"};
            }
            close(token);
        }
    }
    while (in_template()) open.pop_back();
    if (!open.empty()) throw Fault{open.back()->line, "'" + std::string(open.back()->text) + "' is never closed"};
}

}  // namespace

bool Token::among(std::string_view words) const {
    if (text.empty()) return false;
    for (size_t at = words.find(text); at != std::string_view::npos; at = words.find(text, at + 1)) {
        const size_t end = at + text.size();
        if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
    }
    return false;
}

std::vector<Token> tokenize(std::string_view text) {
    std::vector<Token> tokens(1);
    uint32_t line = 1;
    bool spaced = false;
    while (!text.empty()) {
        size_t length = blank_length(text);
        if (length == 0) {
            Token& token = tokens.emplace_back(first_token(text));
            token.line = line;
            token.spaced = spaced;
        }
        spaced = length > 0;
        if (!spaced) length = tokens.back().text.size();
        line += static_cast<uint32_t>(std::count(text.begin(), text.begin() + length, '\n'));
        text.remove_prefix(length);
    }
    tokens.push_back({.line = line});
    pair_brackets(tokens);
    return tokens;
}

std::vector<Tokens> split(Tokens tokens, std::string_view separator) {
    std::vector<Tokens> parts;
    const Token* start = tokens.data();
    const Token* end = start + tokens.size();
    for (const Token* token = start; token < end; token = token->skip()) {
        if (*token != separator) continue;
        parts.emplace_back(start, token);
        start = token + 1;
    }
    if (start < end) parts.emplace_back(start, end);
    return parts;
}

Tokens inside(const Token& opener) {
    return {&opener + 1, static_cast<size_t>(std::max(opener.partner - 1, 0))};
}

bool mentions(Tokens tokens, std::string_view words) {
    return std::any_of(tokens.begin(), tokens.end(), [&](const Token& token) { return token.among(words); });
}

std::string spell(Tokens tokens) {
    std::string text;
    for (const Token& token : tokens) text.append(token.spaced && !text.empty() ? " " : "").append(token.text);
    return text;
}

}  // namespace planish::air
