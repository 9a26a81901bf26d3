#include "pipeline/stall_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace planish {

std::string_view to_string(StallCause cause) {
#define PLANISH_NAME(name) hyphenated(#name),
    // Never destroyed, since reports are printed from exit handlers.
    static const auto& names = *new std::array{PLANISH_STALL_CAUSES(PLANISH_NAME)};
#undef PLANISH_NAME
    return names[static_cast<size_t>(cause)];
}

std::string to_string(const StallReport& report) {
    const auto ms = [](uint64_t ns) { return static_cast<double>(ns) / 1e6; };
    std::string text = fmt::format("{} {}, {:.2f} ms in all, longest {:.2f} ms\n", report.count,
                                   report.count == 1 ? "stall" : "stalls", ms(report.total_ns), ms(report.longest_ns));
    for (const Stall& stall : report.stalls) {
        text += fmt::format("frame {}: {:.2f} ms for '{}': {}{}{}\n", stall.frame, ms(stall.ns), stall.shader,
                            to_string(stall.cause), stall.detail.empty() ? "" : ": ", stall.detail);
    }
    return text;
}

namespace pipeline {

void StallLog::add(Stall stall) {
    constexpr size_t max_listed = 4096;

    const std::lock_guard lock(mutex_);
    ++totals_.count;
    totals_.total_ns += stall.ns;
    totals_.longest_ns = std::max(totals_.longest_ns, stall.ns);
    if (latest_.size() == max_listed) latest_.pop_front();
    latest_.push_back(std::move(stall));
}

StallReport StallLog::report() const {
    const std::lock_guard lock(mutex_);
    StallReport report = totals_;
    report.stalls.assign(latest_.begin(), latest_.end());
    return report;
}

}  // namespace pipeline
}  // namespace planish
