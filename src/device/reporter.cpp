#include "device/reporter.h"

#include <fmt/core.h>

#include <cstdio>

namespace planish::device {
namespace {

thread_local int callbacks_running = 0;

void call_back(const Reporter::Callback& callback, Error error, const std::string& prefix) {
    error.message.insert(0, prefix);
    ++callbacks_running;
    callback(error);
    --callbacks_running;
}

}  // namespace

bool Reporter::is_calling_back() {
    return callbacks_running > 0;
}

void Reporter::mute() {
    const std::lock_guard lock(mutex_);
    on_error_ = on_warning_ = [](const Error&) {};
}

void Reporter::warn(Error warning, std::string_view call) {
    const std::lock_guard lock(mutex_);
    if (on_warning_) return call_back(on_warning_, std::move(warning), fmt::format("{}: ", call));
    std::fputs(fmt::format("planish: {}: warning: {}: {}\n", call, to_string(warning.code), warning.message).c_str(),
               stderr);
}

void Reporter::report(Error error, std::string_view call) {
    // A fault in a render loop repeats every frame.
    constexpr uint8_t most_printed = 8;

    const std::string prefix = call.empty() ? "" : fmt::format("{}: ", call);
    const std::lock_guard lock(mutex_);
    ++count_;
    if (on_error_) {
        call_back(on_error_, std::move(error), prefix);
    } else if (uint8_t& printed = printed_[static_cast<size_t>(error.code)]; printed < most_printed) {
        const char* last = ++printed == most_printed ? " (no more of these will be printed)" : "";
        std::fputs(fmt::format("planish: {}{}: {}{}\n", prefix, to_string(error.code), error.message, last).c_str(),
                   stderr);
    }
}

}  // namespace planish::device
