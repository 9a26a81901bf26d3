#pragma once

#include <cstdint>
#include <cstdio>
#include <iosfwd>
#include <map>
#include <string>
#include <string_view>

#include "planish/pipelines.h"

namespace planish::shader_test {

/// Counts results, and prints each failure as it comes.
class Report {
public:
    Report(std::FILE* out, bool list_skips) : out_(out), list_skips_(list_skips) {}

    /// Reads a list in the form of known_faults.txt. A failure that it lists for this driver then counts as skipped.
    void excuse(std::istream& list, std::string_view driver);

    void pass() { ++passed_; }
    void fail(std::string_view path, uint32_t line, std::string_view message);
    void skip(std::string_view path, uint32_t line, std::string_view reason);

    /// Notes a shader of a file's own, by its label, as one that the interpreter may have been given.
    void note_drawn(const std::string& label) { drawn_.try_emplace(label); }
    void note_refusals(const StallReport& stalls);
    /// Prints the count for each reason that the interpreter gave, then `interpreter: accepted N of N shaders`.
    void print_acceptance() const;

    /// Prints the count for each reason to skip, then `N passed, N failed, N skipped`.
    void print_totals() const;

    bool failed() const { return failed_ != 0; }

private:
    std::FILE* out_;
    bool list_skips_;
    size_t passed_ = 0;
    size_t failed_ = 0;
    std::map<std::string, size_t> skipped_;
    std::map<std::string, std::string> drawn_;         ///< Why it was refused, or nothing, by label.
    std::map<std::string, std::string> known_faults_;  ///< The reason, by `name:line`.
};

}  // namespace planish::shader_test
