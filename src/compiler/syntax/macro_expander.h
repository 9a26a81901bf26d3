#pragma once

#include <span>
#include <vector>

#include "compiler/syntax/source_map.h"
#include "compiler/syntax/token.h"

namespace planish::compiler {

struct Macro {
    enum class Kind : uint8_t { object, function, variadic, file, line };

    Kind kind = Kind::object;
    bool expanding = false;
    bool given = false;  ///< The caller defined it, and not the source.
    std::span<Name*> parameters;
    std::span<const Token> body;
};

/// Replaces macros by the rules of C99 6.10.3: arguments first, then a rescan in which a macro does not see itself.
class MacroExpander {
public:
    /// Where tokens come from when no replacement is pending.
    class Input {
    public:
        virtual Token read() = 0;

    protected:
        ~Input() = default;
    };

    MacroExpander(Input& input, Arena& arena, NameTable& names, const SourceMap& sources)
        : input_(input), arena_(arena), names_(names), sources_(sources) {}

    /// Unlike C and GLSL, fxc expands an argument even when it is pasted. DXC calls that -flegacy-macro-expansion.
    bool expands_pasted = true;

    /// Defines a macro from the tokens after `#define`, which end with Tok::end.
    void define(std::span<const Token> line);

    /// The next token of the input that is no macro.
    Token next() {
        const Token token = read();
        return token.kind == Tok::name && token.name->macro ? replace(token) : token;
    }

    /// Expands tokens that stand alone: an argument, or the rest of a directive. In a `condition`, `defined X`
    /// becomes 0 or 1.
    std::vector<Token> expand(std::span<const Token> tokens, bool condition = false);

private:
    struct Replacement {
        std::vector<Token> tokens;
        size_t next = 0;
        Macro* macro = nullptr;
        bool bounded = false;  ///< Reading stops at its end.
    };
    using Arguments = std::vector<std::vector<Token>>;

    Token read() { return pending_.empty() ? input_.read() : read_pending(); }
    Token read_pending();
    Token replace(Token token);
    Token read_defined(const Token& keyword);
    Arguments read_arguments(const Token& call, const Macro& macro);
    std::vector<Token> substitute(const Token& call, const Macro& macro, const Arguments& arguments);
    void append_lexed(std::vector<Token>& tokens, std::string_view text, Location location);
    void count(size_t tokens, Location location);

    Input& input_;
    Arena& arena_;
    NameTable& names_;
    const SourceMap& sources_;
    std::vector<Replacement> pending_;
    size_t copied_ = 0;
    uint32_t depth_ = 0;
};

/// The tokens as text, with a space wherever the source had blanks.
std::string join(std::span<const Token> tokens);

}  // namespace planish::compiler
