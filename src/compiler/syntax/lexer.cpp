#include "compiler/syntax/lexer.h"

#include <algorithm>
#include <array>
#include <clocale>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <utility>

#include "compiler/syntax/name_index.h"
#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace planish::compiler {
namespace {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

constexpr auto name_characters = [] {
    std::array<bool, 256> table{};
    for (int c = 0; c < 128; ++c) table[c] = is_digit(c) || c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z');
    return table;
}();

bool in_name(char c) {
    return name_characters[static_cast<uint8_t>(c)];
}

const char* past_spaces(const char* next) {
    while (*next == ' ' || *next == '\t') ++next;
    return next;
}

bool marks_float(char c) {
    return c == '.' || (c | 32) == 'e' || (c | 32) == 'f' || (c | 32) == 'h';
}

/// A float of up to 15 digits with no exponent is one exact division (Clinger, "How to read floating point numbers
/// accurately"). Returns where it ends, or null for any other.
const char* read_short_float(std::string_view text, double& value) {
    double digits = 0, scale = 0;
    size_t i = 0;
    for (; i < text.size() && (is_digit(text[i]) || (text[i] == '.' && scale == 0)); ++i) {
        if (text[i] != '.') digits = digits * 10 + (text[i] - '0');
        scale = text[i] == '.' ? 1 : scale * 10;
    }
    if (i > 16 || scale == 0 || (i < text.size() && (text[i] | 32) == 'e')) return nullptr;
    value = digits / scale;
    return text.data() + i;
}

struct Punctuator {
    char text[4];
    Tok kind;
};

/// For each first character, its punctuators, longest first.
constexpr auto punctuators = [] {
    std::array<std::array<Punctuator, 4>, 128> table{};
#define PLANISH_ROW(name, text) Punctuator{text, Tok::name},
    for (const Punctuator& punctuator : {PLANISH_PUNCTUATORS(PLANISH_ROW)}) {
        size_t free = 0;
        while (table[punctuator.text[0]][free].kind != Tok::end) ++free;
        table[punctuator.text[0]][free] = punctuator;
    }
#undef PLANISH_ROW
    return table;
}();

/// The value of a digit in bases up to 16, or 16.
unsigned digit_value(char c) {
    if (is_digit(c)) return c - '0';
    return (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : 16;
}

}  // namespace

inline bool Lexer::skip_blanks(bool stop_at_line_end) {
    const char* const next = past_spaces(next_);
    const bool any = std::exchange(next_, next) != next;
    const auto byte = static_cast<uint8_t>(*next);
    if (byte > ' ' && byte < 0x80 && byte != '/' && byte != '\\') return any;
    return skip_other_blanks(stop_at_line_end) || any;
}

bool Lexer::skip_other_blanks(bool stop_at_line_end) {
    const char* const first = next_;
    while (next_ < end_) {
        const char c = *next_;
        if (c == '\n' && !stop_at_line_end) {
            at_line_start_ = true;
            next_ = past_spaces(next_ + 1);
        } else if (c > '/' && c != '\\' && static_cast<uint8_t>(c) < 0x80) {
            break;
        } else if (c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\0' || c == '\x1A') {
            // Sources passed with their terminator, and files with DOS's end mark, are common.
            next_ = past_spaces(next_ + 1);
        } else if (c == '\\' && next_[1 + std::strspn(next_ + 1, " \t")] == '\n') {
            next_ += 2 + std::strspn(next_ + 1, " \t");
        } else if (c == '\xEF' && next_[1] == '\xBB' && next_[2] == '\xBF') {
            next_ += 3;  // Files that are joined keep their byte-order marks.
        } else if (c == '/' && next_[1] == '/') {
            rest_of_line();
        } else if (c == '/' && next_[1] == '*') {
            const size_t close = std::string_view(next_, end_ - next_).find("*/", 2);
            if (close == std::string_view::npos) fail(location(), "this comment is never closed");
            next_ += close + 2;
        } else {
            break;
        }
    }
    return next_ != first;
}

std::string_view Lexer::rest_of_line() {
    const char* const first = next_;
    for (const char* from = next_;; from = next_ + 1) {
        next_ = static_cast<const char*>(std::memchr(from, '\n', end_ - from));
        if (!next_) next_ = end_;
        if (next_ == end_ || next_ == first || next_[-1] != '\\') break;
    }
    return {first, static_cast<size_t>(next_ - first)};
}

void Lexer::skip_to_directive() {
    for (skip_blanks(false); next_ < end_ && !(*next_ == '#' && at_line_start_ && next_[1] != '#');
         skip_blanks(false)) {
        at_line_start_ = false;
        // Only these can end the line, or hide its end.
        if (const size_t plain = std::strcspn(next_, "\n/\\\"'")) {
            next_ += plain;
        } else {
            scan();
        }
    }
}

Token Lexer::next() {
    return read(skip_blanks(false));
}

std::vector<Token> Lexer::rest() {
    std::vector<Token> tokens{next()};
    while (tokens.back().kind != Tok::end) tokens.push_back(next());
    return tokens;
}

Token Lexer::next_on_line() {
    const bool after_space = skip_blanks(true);
    return *next_ == '\n' ? Token{.location = location()} : read(after_space);
}

inline Token Lexer::read(bool after_space) {
    Token token{
        .starts_line = std::exchange(at_line_start_, false), .after_space = after_space, .location = location()};
    if (next_ == end_) return token;
    const char* const first = next_;
    size_t length = 0;
    if (in_name(*first) && !is_digit(*first)) {
        uint32_t hash = hash_name({});
        for (; in_name(first[length]); ++length) hash = hash_name({first + length, 1}, hash);
        if (length > limits::name_bytes) fail_limit(token.location, "the length of this name", limits::name_bytes);
        next_ = first + length;
        token.kind = Tok::name;
        token.name = names_->intern({first, length}, hash);
    } else {
        token.kind = scan();
        length = next_ - first;
        if (length > limits::token_bytes) fail_limit(token.location, "the length of this token", limits::token_bytes);
        token.bytes = first;
    }
    token.length = static_cast<uint16_t>(length);
    return token;
}

Tok Lexer::scan() {
    const char c = *next_;
    if (is_digit(c) || (c == '.' && is_digit(next_[1]))) {
        const bool hexadecimal = c == '0' && (next_[1] | 32) == 'x';
        // A dot before a letter starts a swizzle (1.xxx, 0.5.xx), unless an exponent or a suffix follows.
        bool seen_dot = hexadecimal;
        for (;; ++next_) {
            if (*next_ == '.' && !seen_dot && !(next_[1] && std::strchr("xyzwrgba", next_[1]))) {
                seen_dot = true;
            } else if (*next_ == '#' && next_[-1] == '.' && next_[1] && std::strchr("IQS", next_[1])) {
                continue;
            } else if (!in_name(*next_) &&
                       !((*next_ == '+' || *next_ == '-') && (next_[-1] | 32) == 'e' && !hexadecimal)) {
                return Tok::number;
            }
        }
    }
    if (c == '"' || c == '\'') {
        const char* close = next_ + 1;
        while (close < end_ && *close != c && *close != '\n') close += *close == '\\' ? 2 : 1;
        if (close < end_ && *close == c) {
            next_ = close + 1;
            return c == '"' ? Tok::string : Tok::character;
        }
        // Nothing else on the line can be read, and passing it keeps a line of quotes from being scanned many times.
        next_ = std::min(close, end_);
        return Tok::stray;
    }
    if (static_cast<uint8_t>(c) < punctuators.size()) {
        for (const auto& [text, kind] : punctuators[c]) {
            if (kind == Tok::end) break;
            if (text[1] && (text[1] != next_[1] || (text[2] && text[2] != next_[2]))) continue;
            next_ += 1 + (text[1] != 0) + (text[2] != 0);
            return kind;
        }
    }
    do ++next_;
    while ((*next_ & 0xC0) == 0x80);
    return Tok::stray;
}

std::optional<Number> parse_number(std::string_view text) {
    Number number;
    const bool hexadecimal = text.size() > 2 && text[0] == '0' && (text[1] | 32) == 'x';
    const char* const end = text.data() + text.size();
    const char* next = text.data();
    number.is_float = !hexadecimal && std::any_of(text.begin(), text.end(), marks_float);
    if (text.starts_with("1.#INF")) {
        number.value = std::numeric_limits<double>::infinity();
        next += 6;
    } else if (text.starts_with("1.#IND") || text.starts_with("1.#QNAN") || text.starts_with("1.#SNAN")) {
        number.value = std::numeric_limits<double>::quiet_NaN();
        next += text[3] == 'I' ? 6 : 7;
    } else if (const char* short_end = number.is_float ? read_short_float(text, number.value) : nullptr) {
        next = short_end;
    } else if (number.is_float) {
        // Before macOS 26, std::from_chars reads only integers.
        static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
        const std::string terminated(text);
        char* after = nullptr;
        number.value = strtod_l(terminated.c_str(), &after, c_locale);
        next += after - terminated.c_str();
    } else {
        const unsigned base = hexadecimal ? 16 : text[0] == '0' ? 8 : 10;
        uint32_t value = 0;  // Wraps, as in fxc.
        for (next += hexadecimal ? 2 : 0; next < end && digit_value(*next) < base; ++next) {
            value = value * base + digit_value(*next);
        }
        number.value = value;
    }
    if (next == end) return number;
    std::string suffix(next, end);
    for (char& c : suffix) c |= 32;
    if (number.is_float ? suffix == "f" || suffix == "h" || suffix == "l"
                        : suffix == "u" || suffix == "ul" || suffix == "lu") {
        number.suffix = number.is_float ? suffix[0] : 'u';
    } else if (!suffix.empty() && (number.is_float || suffix != "l")) {
        return std::nullopt;
    }
    return number;
}

std::string unescape(std::string_view quoted) {
    constexpr std::string_view letters = "abfnrtv", meanings = "\a\b\f\n\r\t\v";
    std::string text;
    for (size_t i = 1; i + 1 < quoted.size(); ++i) {
        if (quoted[i] != '\\') {
            text += quoted[i];
            continue;
        }
        const char c = quoted[++i];
        const unsigned base = c == 'x' ? 16 : 8;
        size_t digit = i + (c == 'x');
        if (digit_value(quoted[digit]) < base) {
            unsigned value = 0;
            for (; digit_value(quoted[digit]) < base && (base == 16 || digit < i + 3); ++digit) {
                value = value * base + digit_value(quoted[digit]);
            }
            text += static_cast<char>(value);
            i = digit - 1;
        } else if (c != '\n') {
            text += letters.find(c) == letters.npos ? c : meanings[letters.find(c)];
        }
    }
    return text;
}

}  // namespace planish::compiler
