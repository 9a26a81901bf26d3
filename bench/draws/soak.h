#pragma once

#include <cstdint>

namespace planish::bench {

/// Runs Planish for many short frames of every kind, and prints its memory after each tenth of them.
/// Returns whether memory stayed flat after the first tenth.
bool soak(uint32_t frames);

}  // namespace planish::bench
