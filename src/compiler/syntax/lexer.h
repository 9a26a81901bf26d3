#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/syntax/token.h"

namespace planish::compiler {

class Lexer {
public:
    /// A NUL must follow `text`, which must outlive the tokens.
    Lexer(std::string_view text, Location start, NameTable& names)
        : begin_(text.data()), next_(begin_), end_(begin_ + text.size()), start_(start), names_(&names) {}

    Token next();

    /// All that are left, and a Tok::end.
    std::vector<Token> rest();

    /// The next token of this line, or Tok::end. It stays before the line break.
    Token next_on_line();

    /// What is left of this line, unread. For text that is not made of tokens: a path, or the message of #error.
    std::string_view rest_of_line();

    /// Passes all up to the next directive without making tokens of it. It is called at the end of a line.
    void skip_to_directive();

    Location location() const { return start_ + static_cast<Location>(next_ - begin_); }

private:
    /// Passes blanks and comments. Returns whether there were any.
    bool skip_blanks(bool stop_at_line_end);
    /// The same, where more than spaces and tabs may come.
    bool skip_other_blanks(bool stop_at_line_end);
    Token read(bool after_space);
    /// Passes a token that is no name.
    Tok scan();

    const char* begin_;
    const char* next_;
    const char* end_;
    Location start_;
    NameTable* names_;
    bool at_line_start_ = true;
};

struct Number {
    double value = 0;
    bool is_float = false;
    char suffix = 0;  ///< 'f', 'h', 'l' (on a float) or 'u'; zero without one.
};

/// Empty when the text of a Tok::number is malformed.
std::optional<Number> parse_number(std::string_view text);

/// The contents of a Tok::string or Tok::character.
std::string unescape(std::string_view quoted);

}  // namespace planish::compiler
