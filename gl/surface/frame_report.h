/// What `planish launch --report` prints when the program exits.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "planish/device_desc.h"

namespace planish::gl {

struct FrameTimes {
    uint64_t frames = 0;
    uint64_t late = 0;
    std::chrono::nanoseconds worst{};
};

/// A few lines for a person: the frames, the late ones, what stalled and what would help.
std::string describe_run(const FrameTimes& times, const StallReport& stalls, const Statistics& statistics);

/// With PLANISH_REPORT, has the report printed at exit. These two need the device's lock.
void prepare_report();
/// A surface's first frame has no start, and is never late.
void count_frame(std::chrono::steady_clock::time_point start, std::chrono::steady_clock::time_point end, int interval);

}  // namespace planish::gl
