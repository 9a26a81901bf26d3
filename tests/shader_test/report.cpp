#include "shader_test/report.h"

#include <fmt/core.h>

namespace planish::shader_test {

void Report::fail(std::string_view path, uint32_t line, std::string_view message) {
    ++failed_;
    std::string text;
    for (const char c : message) {
        text += c;
        if (c == '\n') text += "    ";
    }
    fmt::print(out_, "{}:{}: failed: {}\n", path, line, text);
    std::fflush(out_);
}

void Report::skip(std::string_view path, uint32_t line, std::string_view reason) {
    ++skipped_[std::string(reason)];
    if (list_skips_) fmt::print(out_, "{}:{}: skipped: {}\n", path, line, reason);
}

void Report::print_totals() const {
    size_t skipped = 0;
    for (const auto& [reason, count] : skipped_) {
        fmt::print(out_, "skipped {:>4}: {}\n", count, reason);
        skipped += count;
    }
    fmt::print(out_, "{} passed, {} failed, {} skipped\n", passed_, failed_, skipped);
}

}  // namespace planish::shader_test
