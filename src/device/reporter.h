#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <mutex>

#include "planish/result.h"

namespace planish::device {

/// Delivers errors and warnings from any thread, one at a time, to the program's callbacks or to standard error.
class Reporter {
public:
    using Callback = std::function<void(const Error&)>;

    explicit Reporter(Callback on_error, Callback on_warning = {})
        : on_error_(std::move(on_error)), on_warning_(std::move(on_warning)) {}

    /// `call`, if not empty, names the call that was dropped: "draw 212".
    void report(Error error, std::string_view call = {});
    /// For a call that was not dropped. It does not count as an error.
    void warn(Error warning, std::string_view call);

    uint64_t count() const { return count_; }
    /// The callback may refer to things that are gone, so nothing more is delivered.
    void mute();
    /// Whether this thread is inside any device's callback.
    static bool is_calling_back();

private:
    Callback on_error_, on_warning_;
    std::recursive_mutex mutex_;  ///< A callback may call the device, which may report again.
    std::atomic<uint64_t> count_ = 0;
    std::array<uint8_t, 256> printed_{};  ///< By ErrorCode.
};

}  // namespace planish::device
