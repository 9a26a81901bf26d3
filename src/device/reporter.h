#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <mutex>

#include "planish/result.h"

namespace planish::device {

/// Delivers errors from any thread, one at a time, to the program's callback or to standard error.
class Reporter {
public:
    explicit Reporter(std::function<void(const Error&)> callback) : callback_(std::move(callback)) {}

    /// `call`, if not empty, names the call that was dropped: "draw 212".
    void report(Error error, std::string_view call = {});

    uint64_t count() const { return count_; }
    /// The callback may refer to things that are gone, so nothing more is delivered.
    void mute();
    /// Whether this thread is inside any device's callback.
    static bool is_calling_back();

private:
    std::function<void(const Error&)> callback_;
    std::recursive_mutex mutex_;  ///< A callback may call the device, which may report again.
    std::atomic<uint64_t> count_ = 0;
    std::array<uint8_t, 256> printed_{};  ///< By ErrorCode.
};

}  // namespace planish::device
