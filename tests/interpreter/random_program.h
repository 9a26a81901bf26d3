/// Seeded HLSL programs that are full of control flow, and whose every float is exact. So any two correct ways of
/// running one give the same bits, however they fuse or round.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "planish/reflection.h"

namespace planish::test {

inline constexpr uint32_t random_program_side = 16;

/// `main` for a square target of uint4, which a vertex shader fills with one point for each pixel. It has a constant
/// buffer in b0, a texture of four mips in t0 with a point sampler in s0, and a raw buffer of 64 words in t1.
std::string random_program(uint32_t seed, Stage stage);

/// The contents of that constant buffer.
std::vector<uint32_t> random_uniforms(uint32_t seed);

}  // namespace planish::test
