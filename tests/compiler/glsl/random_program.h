#pragma once

#include <cstdint>
#include <string>

namespace planish::test {

inline constexpr uint32_t random_program_inputs = 16, random_program_results = 1024;

/// A valid compute shader of Vulkan's GLSL 4.50, for one thread, that does nothing undefined. It reads the integers of
/// the block `Inputs`. It writes those of `Exact`, which any compiler must give, and the floats of `Rounded`.
std::string random_program(uint32_t seed);

}  // namespace planish::test
