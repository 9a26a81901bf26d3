#pragma once

#include <string_view>
#include <vector>

#include "compiler/syntax/token.h"

namespace planish::compiler {

/// The base of a parser: its place among the tokens, and recovery after an error.
class TokenReader {
protected:
    /// The last token is Tok::end.
    explicit TokenReader(const Token* first) : next_(first) {}

    const Token& peek(size_t ahead = 0) const {
        const Token* token = next_;
        for (; ahead && token->kind != Tok::end; --ahead) ++token;
        return *token;
    }
    bool at(Tok kind) const { return next_->kind == kind; }
    const Token& take() { return at(Tok::end) ? *next_ : *next_++; }
    bool accept(Tok kind) {
        if (!at(kind)) return false;
        ++next_;
        return true;
    }
    const Token& expect(Tok kind);
    const Token& expect_name(const char* what);
    [[noreturn]] void unexpected(std::string_view wanted) const;

    /// Reads `{ ... }` by calling `read_next` until the closing brace. Returns where the first brace stands.
    template <typename Read>
    Location read_braces(const Read& read_next) {
        const Location open = expect(Tok::open_brace).location;
        while (!accept(Tok::close_brace)) {
            if (at(Tok::end)) fail(open, "this '{{' is never closed");
            read_next();
        }
        return open;
    }

    /// Notes a failure, and skips the statement or declaration that began at `start`. Throws if reading must stop.
    void recover(const Failure& failure, const Token* start);

    const Token* next_;
    std::vector<Failure> failures_;
    size_t recoveries_ = 0;
    std::vector<Name*> excused_;  ///< Those whose Name::excused is set.
};

}  // namespace planish::compiler
