#pragma once

#include <cstdint>
#include <set>
#include <utility>

#include "planish/shader.h"

namespace planish::spirv {

/// Each texture that the code may read through a sampler's filter, with that sampler, as indices of its resources.
/// Loads, gathers and comparisons are left out, since they work on a format that cannot be filtered.
std::set<std::pair<uint32_t, uint32_t>> filtered_pairs(const ShaderCode& code);

}  // namespace planish::spirv
