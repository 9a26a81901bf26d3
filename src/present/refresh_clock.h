#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

namespace planish::present {

using Clock = std::chrono::steady_clock;

/// Stands in for a display's refreshes, which Vulkan does not report.
class RefreshClock {
public:
    explicit RefreshClock(float rate)
        : period_(std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(1.0 / rate))) {}

    Clock::duration period() const { return period_; }

    /// When a loop that has got to `now` may go on, if it is to go round once in each period. A late loop goes on at
    /// once, and does not catch up.
    Clock::time_point next_tick(Clock::time_point now) { return tick_ = std::max(tick_ + period_, now); }

    /// A new frame went up. Lateness adds up from frame to frame, so that 40 frames a second at 60 Hz repeat 20 while
    /// jitter repeats none.
    void frame_shown(Clock::time_point now) {
        if (last_frame_) lateness_ = std::max(lateness_ + (now - *last_frame_) - period_, Clock::duration::zero());
        repeats_ += uint64_t(lateness_ / period_);
        lateness_ %= period_;
        last_frame_ = now;
    }

    /// Nothing is on display until the next frame, so nothing is repeated.
    void pause() { last_frame_.reset(); }

    uint64_t repeats() const { return repeats_; }

private:
    Clock::duration period_;
    Clock::time_point tick_;
    std::optional<Clock::time_point> last_frame_;
    Clock::duration lateness_{};
    uint64_t repeats_ = 0;
};

}  // namespace planish::present
