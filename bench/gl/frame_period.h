#pragma once

namespace planish::bench {

inline constexpr double frame_period_ms = 1000.0 / 60;

}  // namespace planish::bench
