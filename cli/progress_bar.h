#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>

namespace planish::cli {

/// A line on standard error, if that is a terminal. It is wiped at the end.
class ProgressBar {
public:
    explicit ProgressBar(size_t total);
    ~ProgressBar();

    /// Any thread may call it.
    void advance();

private:
    void draw();

    const size_t total_;
    const bool shown_;
    std::mutex mutex_;
    size_t done_ = 0;
    std::chrono::steady_clock::time_point drawn_;
};

}  // namespace planish::cli
