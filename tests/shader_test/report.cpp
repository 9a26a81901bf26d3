#include "shader_test/report.h"

#include <fmt/core.h>

#include <sstream>

namespace planish::shader_test {

void Report::excuse(std::istream& list, std::string_view driver) {
    for (std::string line; std::getline(list, line);) {
        std::istringstream fields(line);
        std::string place, listed_driver, reason;
        if (line.starts_with('#') || !std::getline(fields >> place >> listed_driver >> std::ws, reason)) continue;
        if (listed_driver == "any") {
            known_faults_[place] = "a fault of the test file: " + reason;
        } else if (driver.find(listed_driver) != std::string_view::npos) {
            known_faults_[place] = fmt::format("a fault of {}: {}", listed_driver, reason);
        }
    }
}

void Report::fail(std::string_view path, uint32_t line, std::string_view message) {
    const auto known = known_faults_.find(fmt::format("{}:{}", path.substr(path.rfind('/') + 1), line));
    if (known != known_faults_.end()) return skip(path, line, known->second);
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

void Report::note_refusals(const StallReport& stalls) {
    for (const Stall& stall : stalls.stalls) {
        const auto drawn = drawn_.find(stall.shader);
        if (stall.ns == 0 && drawn != drawn_.end()) drawn->second = stall.detail;
    }
}

void Report::print_acceptance() const {
    std::map<std::string, size_t> counts;
    for (const auto& [label, reason] : drawn_) {
        ++counts[reason];
        if (list_skips_ && !reason.empty()) fmt::print(out_, "{}: compiled: {}\n", label, reason);
    }
    for (const auto& [reason, count] : counts) {
        if (!reason.empty()) fmt::print(out_, "compiled {:>3}: {}\n", count, reason);
    }
    fmt::print(out_, "interpreter: accepted {} of {} shaders\n", counts[""], drawn_.size());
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
