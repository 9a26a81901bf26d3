#include "present/refresh_clock.h"

#include <gtest/gtest.h>

namespace planish::present {
namespace {

Clock::time_point at_ms(int milliseconds) {
    return Clock::time_point(std::chrono::seconds(1000) + std::chrono::milliseconds(milliseconds));
}

/// Over 100 intervals between frames, on a display that refreshes every 20 ms.
uint64_t repeats_at(int interval_ms, int jitter_ms = 0) {
    RefreshClock clock(50);
    for (int frame = 0; frame <= 100; ++frame) clock.frame_shown(at_ms(frame * interval_ms + frame % 2 * jitter_ms));
    return clock.repeats();
}

TEST(RefreshClock, CountsTheRefreshesThatHadNoNewFrame) {
    EXPECT_EQ(repeats_at(7), 0);
    EXPECT_EQ(repeats_at(20), 0);
    EXPECT_EQ(repeats_at(20, 15), 0);
    EXPECT_EQ(repeats_at(25), 25);
    EXPECT_EQ(repeats_at(40), 100);
    EXPECT_EQ(repeats_at(50), 150);
}

TEST(RefreshClock, CountsNothingAcrossAPause) {
    RefreshClock clock(50);
    clock.frame_shown(at_ms(0));
    clock.pause();
    clock.frame_shown(at_ms(5000));
    EXPECT_EQ(clock.repeats(), 0);
}

TEST(RefreshClock, TicksWithoutDriftAndDoesNotCatchUp) {
    RefreshClock clock(50);
    EXPECT_EQ(clock.next_tick(at_ms(0)), at_ms(0));
    EXPECT_EQ(clock.next_tick(at_ms(3)), at_ms(20));
    EXPECT_EQ(clock.next_tick(at_ms(31)), at_ms(40));
    EXPECT_EQ(clock.next_tick(at_ms(500)), at_ms(500));
    EXPECT_EQ(clock.next_tick(at_ms(501)), at_ms(520));
}

}  // namespace
}  // namespace planish::present
