/// A timeline for Perfetto, kept when the environment variable PLANISH_TRACE names a file. Any thread may add to it.
#pragma once

#include <chrono>
#include <string_view>

#include "planish/result.h"

namespace planish::trace {

using Clock = std::chrono::steady_clock;

/// Adds a slice of this thread's time that ends now, and returns its length. `category` must be a literal. The trace
/// is held in memory, and keeps the latest million slices.
std::chrono::nanoseconds slice(const char* category, std::string_view name, Clock::time_point start);

/// Labels this thread's track, which is otherwise "Program". `name` must be a literal.
void name_thread(const char* name);

/// Writes all of the process's slices so far, in the Trace Event format. It also happens when the process exits.
Result<> save();

}  // namespace planish::trace
