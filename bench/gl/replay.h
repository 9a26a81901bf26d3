/// Replays a trace that apitrace recorded.
#pragma once

#include <cstdint>

#include "driver.h"

namespace planish::bench {

/// Apart from `first_ms`, which runs from the start of the process, these leave the first frame out.
struct FrameSummary {
    std::string renderer;
    double first_ms = 0, median_ms = 0, worst_ms = 0;
    double late_frames = 0;
    double lost_ms = 0;  ///< What the late frames took beyond their time.
    double peak_mb = 0;
};

/// Its caches are in `folder`, so the first replay there is cold and the next warm.
FrameSummary time_replay(const Driver& driver, const std::string& trace, const std::filesystem::path& folder);

/// Gives the file that holds the picture of one frame in every so many.
std::filesystem::path take_pictures(const Driver& driver, const std::string& trace, uint32_t interval,
                                    const std::filesystem::path& folder);

/// The peak signal-to-noise ratio of the two frames that agree least, in decibels, and 99 at most.
double least_agreement(const std::filesystem::path& pictures, const std::filesystem::path& reference);

}  // namespace planish::bench
