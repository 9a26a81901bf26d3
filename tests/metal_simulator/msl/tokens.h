/// MSL as tokens with their brackets paired, which is as much syntax as the lint and the rewriting need.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace planish::air {

struct Token {
    enum class Kind : uint8_t { word, number, punctuation, directive };

    std::string_view text;  ///< A preprocessor directive is one token.
    Kind kind = Kind::punctuation;
    uint32_t line = 0;
    bool spaced = false;  ///< White space comes before it.
    /// Of a bracket, a template's among them: how many tokens on its partner is, or back. Otherwise zero.
    int32_t partner = 0;

    bool operator==(std::string_view other) const { return text == other; }
    bool is_word() const { return kind == Kind::word; }
    /// Whether it is one of the words, which spaces separate.
    bool among(std::string_view words) const;
    bool opens_attribute() const { return text == "[" && this[1] == "["; }
    /// What follows it, and the group that it opens.
    const Token* skip() const { return this + (partner > 0 ? partner : 0) + 1; }
};

using Tokens = std::span<const Token>;

/// Something that Apple's compiler refuses.
struct Fault {
    uint32_t line = 0;
    std::string message;
};

/// An empty token comes first and last, so every real one has two neighbours. Throws Fault if brackets do not pair.
std::vector<Token> tokenize(std::string_view text);

/// The parts between separators that are in no bracket.
std::vector<Tokens> split(Tokens tokens, std::string_view separator);

/// What a bracket and its partner enclose.
Tokens inside(const Token& opener);

bool mentions(Tokens tokens, std::string_view words);

std::string spell(Tokens tokens);

}  // namespace planish::air
