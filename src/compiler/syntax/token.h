#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "compiler/syntax/arena.h"
#include "compiler/syntax/failure.h"

namespace planish::compiler {

// clang-format off
#define PLANISH_PUNCTUATORS(X)                                                                                         \
    X(shift_left_assign, "<<=") X(shift_right_assign, ">>=") X(ellipsis, "...")                                        \
    X(plus_assign, "+=") X(minus_assign, "-=") X(star_assign, "*=") X(slash_assign, "/=") X(percent_assign, "%=")      \
    X(and_assign, "&=") X(or_assign, "|=") X(xor_assign, "^=") X(increment, "++") X(decrement, "--")                   \
    X(shift_left, "<<") X(shift_right, ">>") X(less_equal, "<=") X(greater_equal, ">=") X(equal, "==")                 \
    X(not_equal, "!=") X(logical_and, "&&") X(logical_or, "||") X(scope, "::") X(paste, "##") X(logical_xor, "^^")     \
    X(plus, "+") X(minus, "-") X(star, "*") X(slash, "/") X(percent, "%") X(ampersand, "&") X(pipe, "|")               \
    X(caret, "^") X(tilde, "~") X(bang, "!") X(less, "<") X(greater, ">") X(assign, "=") X(question, "?")              \
    X(colon, ":") X(semicolon, ";") X(comma, ",") X(dot, ".") X(hash, "#") X(open_paren, "(") X(close_paren, ")")      \
    X(open_bracket, "[") X(close_bracket, "]") X(open_brace, "{") X(close_brace, "}")
// clang-format on

enum class Tok : uint8_t {
    end,
    name,
    number,  ///< Anything that starts like one; the parser finds its value.
    string,
    character,
    stray,  ///< A byte that starts no token. It is an error only if it reaches the parser.
#define PLANISH_ENUMERATOR(name, text) name,
    PLANISH_PUNCTUATORS(PLANISH_ENUMERATOR)
#undef PLANISH_ENUMERATOR
};

/// The text of a punctuator.
std::string_view spelling(Tok kind);

/// From 1 for `||` to 10 for `*`; zero for a token that is no binary operator.
int binary_precedence(Tok kind);

/// The binary operator of a compound assignment, Tok::assign for a plain one, and Tok::end for any other token.
Tok assigned_operator(Tok kind);

namespace glsl {
struct Word;
}
struct Macro;
struct ObjectClass;
struct Symbol;
struct Type;
struct Word;

/// An identifier. Equal ones are the same object, so looking one up is following a pointer.
struct Name {
    std::string_view text;
    uint32_t hash = 0;
    Macro* macro = nullptr;
    Symbol* symbols = nullptr;   ///< Its declarations, newest first.
    const Word* word = nullptr;  ///< Set for keywords and modifiers.
    const glsl::Word* glsl_word = nullptr;
    const Type* numeric_type = nullptr;
    const ObjectClass* object_class = nullptr;
    bool builtins_known = false;  ///< The two above have been looked up.
    bool excused = false;         ///< Its declaration may have been lost to an error, so its absence is no news.
};

class NameTable {
public:
    explicit NameTable(Arena& arena) : arena_(arena), slots_(512) {}

    /// `text` must outlive the table.
    Name* intern(std::string_view text);
    /// The same, given its hash_name.
    Name* intern(std::string_view text, uint32_t hash);

    /// Replaces the look-up of each new name among HLSL's keywords.
    void classify_with(void (*classify)(Name&)) { classify_ = classify; }

    /// Every name, with null for each free slot.
    const std::vector<Name*>& slots() const { return slots_; }

private:
    Arena& arena_;
    std::vector<Name*> slots_;
    size_t count_ = 0;
    void (*classify_)(Name&) = nullptr;
};

enum class Majority : uint8_t { unset, row, column };

struct Token {
    Tok kind = Tok::end;
    bool starts_line : 1 = false;
    bool after_space : 1 = false;
    bool unexpandable : 1 = false;            ///< It named a macro while that was being expanded.
    Majority majority : 2 = Majority::unset;  ///< What `#pragma pack_matrix` had set.
    uint16_t length = 0;
    Location location = 0;
    union {
        const char* bytes = nullptr;
        Name* name;
    };

    std::string_view text() const { return kind == Tok::name ? name->text : std::string_view(bytes, length); }
};

}  // namespace planish::compiler
