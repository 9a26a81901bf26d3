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

/// Whether a frame that was to last so many refreshes took too long.
bool is_late(std::chrono::nanoseconds taken, int interval);

/// With PLANISH_REPORT, has the report printed when the program ends. These two need the device's lock.
void prepare_report();
void count_frame(std::chrono::nanoseconds taken, bool late);

}  // namespace planish::gl
