#pragma once

#include <vector>

#include "planish/device.h"
#include "report.h"

namespace planish::bench {

inline constexpr const char* writes_case = "writes";

/// Times frames of 2,000 small draws that write a buffer, with overlap allowed. The peer is the same draws without the
/// write. Throws if the buffer is wrong.
std::vector<Figure> time_writing_draws(Submission submission, double duration);

}  // namespace planish::bench
