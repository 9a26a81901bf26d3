#include "compiler/syntax/token_reader.h"

#include <utility>

namespace planish::compiler {

const Token& TokenReader::expect(Tok kind) {
    if (at(kind)) return take();
    // A missing semicolon is best shown where it belongs.
    if (kind == Tok::semicolon && next_->starts_line && next_[-1].location < next_->location && !at(Tok::stray)) {
        fail(next_[-1].location, "expected ';' after '{}'", next_[-1].text());
    }
    unexpected(fmt::format("'{}'", spelling(kind)));
}

const Token& TokenReader::expect_name(const char* what) {
    if (!at(Tok::name)) unexpected(what);
    return take();
}

void TokenReader::unexpected(std::string_view wanted) const {
    const Location location = next_->location;
    const std::string_view text = next_->text();
    if (at(Tok::end)) fail(location, "expected {} before the end of the file", wanted);
    if (!at(Tok::stray)) fail(location, "expected {}, not '{}'", wanted, text.substr(0, 80));
    if (text[0] == '"' || text[0] == '\'') fail(location, "this quote is not closed on its line");
    const auto byte = static_cast<uint8_t>(text[0]);
    if (byte < 0x80) fail(location, "stray character 0x{:02X} in the program", byte);
    throw Failure{location,
                  fmt::format("a character that is not ASCII (first byte 0x{:02X}) stands outside a comment", byte),
                  "a no-break space or a curly quote often comes with text pasted from a web page"};
}

void TokenReader::recover(const Failure& failure, const Token* start) {
    if (failure.fatal) throw failure;
    const bool repeated =
        !failures_.empty() && (failure.message.empty() || failures_.back().location == failure.location);
    if (!repeated) failures_.push_back(failure);
    if (failures_.size() >= limits::errors || ++recoveries_ > limits::errors * 50) {
        throw Failure{.message = "too many errors; the rest of the file was not read", .fatal = true};
    }

    const Token* const failed_at = next_;
    next_ = start;
    const auto at_word = [&](std::string_view word) { return at(Tok::name) && next_->text() == word; };
    const bool ends_at_brace = !at_word("struct") && !at_word("class") && !at_word("typedef");
    const bool loop = at_word("for") || at(Tok::open_bracket);
    size_t braces = 0, brackets = 0;
    while (!at(Tok::end) && !(at(Tok::close_brace) && braces == 0 && next_ != start)) {
        const Token& token = take();
        if (token.kind == Tok::name && braces == 0 && !std::exchange(token.name->excused, true))
            excused_.push_back(token.name);
        braces += (token.kind == Tok::open_brace) - (token.kind == Tok::close_brace && braces);
        brackets += (token.kind == Tok::open_paren) - (token.kind == Tok::close_paren && brackets);
        const bool ends =
            token.kind == Tok::semicolon ? !(loop && brackets) : token.kind == Tok::close_brace && ends_at_brace;
        if (ends && braces == 0 && next_ >= failed_at && !at_word("else") && !at(Tok::comma)) break;
    }
}

}  // namespace planish::compiler
