#include "shader_test/scanner.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <optional>

namespace planish::shader_test {
namespace {

bool is_word_character(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '-' || c == '+' || c == '.';
}

std::optional<uint64_t> parse_number(std::string_view word, NumberType type) {
    const std::string text(word);
    char* end = nullptr;
    uint64_t bits = 0;
    std::string_view suffixes = "fF";
    if (type == NumberType::f32) {
        bits = std::bit_cast<uint32_t>(std::strtof(text.c_str(), &end));
    } else if (type == NumberType::f64) {
        bits = std::bit_cast<uint64_t>(std::strtod(text.c_str(), &end));
    } else {
        suffixes = "uUlL";
        errno = 0;
        bits = std::strtoull(text.c_str(), &end, 0);
        if (errno != 0) return {};
        if (size_of(type) == 4) {
            if (bits > UINT32_MAX && -bits > UINT32_MAX) return {};
            bits &= UINT32_MAX;
        }
    }
    if (end == text.c_str() || std::string_view(end).find_first_not_of(suffixes) != std::string_view::npos) return {};
    return bits;
}

}  // namespace

void Scanner::skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
}

bool Scanner::accept(std::string_view phrase) {
    Scanner ahead = *this;
    while (!phrase.empty()) {
        const std::string_view part = phrase.substr(0, phrase.find(' '));
        phrase.remove_prefix(std::min(part.size() + 1, phrase.size()));
        ahead.skip_blanks();
        if (!ahead.rest_.starts_with(part)) return false;
        ahead.rest_.remove_prefix(part.size());
        if (is_word_character(part.back()) && !ahead.rest_.empty() && is_word_character(ahead.rest_[0])) return false;
    }
    *this = ahead;
    return true;
}

void Scanner::expect(std::string_view phrase) {
    if (!accept(phrase)) fail(fmt::format("'{}'", phrase));
}

std::string_view Scanner::word() {
    skip_blanks();
    const size_t size = std::find_if_not(rest_.begin(), rest_.end(), is_word_character) - rest_.begin();
    const std::string_view result = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return result;
}

uint64_t Scanner::number(NumberType type) {
    Scanner start = *this;
    const std::optional<uint64_t> bits = parse_number(word(), type);
    if (!bits) start.fail(type == NumberType::f32 || type == NumberType::f64 ? "a number" : "an integer");
    return *bits;
}

uint32_t Scanner::count() {
    skip_blanks();
    if (rest_.starts_with('-')) fail("an integer that is not negative");
    return static_cast<uint32_t>(number(NumberType::u32));
}

float Scanner::real() {
    return std::bit_cast<float>(static_cast<uint32_t>(number(NumberType::f32)));
}

uint32_t Scanner::data_word() {
    const bool integer = parse_number(Scanner(*this).word(), NumberType::u32).has_value();
    return static_cast<uint32_t>(number(integer ? NumberType::u32 : NumberType::f32));
}

bool Scanner::at_number() {
    return parse_number(Scanner(*this).word(), NumberType::f64).has_value();
}

bool Scanner::at_end() {
    skip_blanks();
    return rest_.empty() || rest_[0] == '%' || rest_[0] == '#' || rest_[0] == ';' || rest_.starts_with("//");
}

void Scanner::expect_end() {
    if (!at_end()) fail("the end of the line");
}

void Scanner::fail(std::string_view expected) {
    skip_blanks();
    if (rest_.empty()) throw SyntaxError(fmt::format("expected {} at the end of the line", expected));
    throw SyntaxError(fmt::format("expected {}, found '{}'", expected, rest_.substr(0, 60)));
}

}  // namespace planish::shader_test
