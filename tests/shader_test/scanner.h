#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "shader_test/script.h"

namespace planish::shader_test {

struct SyntaxError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Reads the words and numbers of one line. Whatever is required and absent throws SyntaxError.
class Scanner {
public:
    explicit Scanner(std::string_view text) : rest_(text) {}

    /// Takes the phrase if it comes next. A space in it matches any blanks, and it never matches part of a word.
    bool accept(std::string_view phrase);
    void expect(std::string_view phrase);

    /// The value of the first row whose phrase comes next.
    template <typename T, size_t N>
    T choose(const std::pair<std::string_view, T> (&rows)[N], std::string_view what) {
        for (const auto& row : rows) {
            if (accept(row.first)) return row.second;
        }
        fail(what);
    }

    /// Letters, digits, `_`, `-`, `+` and `.`: a name or a number.
    std::string_view word();

    /// The bits of a number. Integers may be decimal, octal or hexadecimal; floats may end in `f`.
    uint64_t number(NumberType type);
    uint32_t count();
    float real();

    /// A float's bits if it is written as one, otherwise an integer's.
    uint32_t data_word();

    bool at_number();
    bool at_end();
    void expect_end();

    [[noreturn]] void fail(std::string_view expected);

private:
    void skip_blanks();

    std::string_view rest_;
};

}  // namespace planish::shader_test
