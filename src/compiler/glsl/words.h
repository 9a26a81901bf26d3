/// Preprocessed GLSL as a list of tokens, and the little syntax that the upgrade must know.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/syntax/source_map.h"
#include "compiler/syntax/token.h"

namespace planish::glsl {

using compiler::Location;
using compiler::Tok;

struct Word {
    std::string_view text;
    Tok kind = Tok::end;
    Location location = 0;

    bool is_name() const { return kind == Tok::name; }
    bool is_any(std::initializer_list<std::string_view> texts) const;
};

using Words = std::vector<Word>;

/// A run of words whose brackets are balanced. Reading past either end gives Tok::end.
class Phrase {
public:
    Phrase() = default;
    Phrase(const Words& words) : words_(words) {}

    const Word& operator[](size_t index) const { return index < size() ? words_[index] : nothing; }
    size_t size() const { return words_.size(); }
    bool empty() const { return words_.empty(); }
    auto begin() const { return words_.begin(); }
    auto end() const { return words_.end(); }
    Phrase slice(size_t first, size_t last = SIZE_MAX) const;
    bool contains(std::string_view text) const;

    /// The index after the word at `index` or, if that opens a bracket, after its partner.
    size_t after(size_t index) const;
    /// The index after the run of `[...]` that starts at `index`.
    size_t after_subscripts(size_t index) const;
    /// What is between the bracket at `index` and its partner.
    Phrase inside(size_t index) const { return slice(index + 1, after(index) - 1); }
    /// The parts between the commas that are outside all brackets.
    std::vector<Phrase> split_at_commas() const;
    /// Each declaration with its semicolon, and each function with its body.
    std::vector<Phrase> statements() const;

private:
    static constexpr Word nothing{};
    std::span<const Word> words_;
};

inline void append(Words& words, Phrase more) {
    words.insert(words.end(), more.begin(), more.end());
}

/// Owns the text behind the words of one program.
struct Texts {
    /// Appends the words of generated text, which errors then lay to `location`.
    void write(Words& words, std::string_view text, Location location);
    /// Appends words that are also used elsewhere, and counts them against the limit on memory.
    void repeat(Words& words, Phrase phrase);
    /// A name that nothing else in the program has: own_prefix, a number and `stem`.
    std::string new_name(std::string_view stem);

    compiler::SourceMap sources;
    compiler::Arena arena;
    compiler::NameTable names{arena};
    size_t new_names = 0;
};

/// Refuses brackets that do not balance, and nesting that would exhaust glslang's stack.
void check_nesting(Phrase words);

/// A name with its members and subscripts, without the parentheses round it. Empty for any other expression.
Phrase as_variable(Phrase words);

bool is_qualifier(std::string_view text);
/// A sampler, texture or image type.
bool is_opaque_type(std::string_view text);

struct Declarator {
    Word name;
    Words dimensions;  ///< Its own, then those written on the type.
    Phrase initialiser;
};

struct Declaration {
    Phrase qualifiers;
    Word type;  ///< The name of a struct or block that is defined here; `struct` itself if that has none.
    bool defines_struct = false;
    std::optional<Phrase> members;  ///< Of that struct or block.
    std::vector<Declarator> declarators;
};

/// Reads a statement, member or parameter. Nothing for a function, or for what glslang will refuse.
std::optional<Declaration> parse_declaration(Phrase statement);

/// A declaration's type, with a name made up for a struct that has none.
Word named_type(const Declaration& declaration, Texts& texts);

struct Function {
    Phrase head;  ///< Up to and with the parenthesis that ends the parameters.
    Word name;
    std::vector<Phrase> parameters;
    Phrase body;  ///< With its braces, or a prototype's semicolon.
};

/// Reads a statement that declares or defines a function.
std::optional<Function> parse_function(Phrase statement);

/// One more than the largest literal that indexes the array `name`; zero if it is never used. Nothing if it is used in
/// any other way.
std::optional<uint32_t> indexed_extent(Phrase words, std::string_view name);

/// What a name that the upgrade has made, or has moved out of a keyword's way, starts with.
inline constexpr std::string_view own_prefix = "planish_";
/// Stands for the dot in the name of a sampler that was taken out of a struct.
inline constexpr std::string_view member_mark = "_planish_";

/// What Texts::new_name made a name of. Nothing for any other name.
std::optional<std::string> new_name_stem(std::string_view name);

/// A name as its author wrote it.
std::string original_name(std::string_view name);

}  // namespace planish::glsl
