#pragma once

#include "spirv/index.h"

namespace planish::spirv {

/// The location of the first cull distance, which is beyond any that a shader may use.
inline constexpr uint32_t cull_distance_location = 64;

/// Gives a stage the inputs and outputs that Metal has: a scalar or a vector at each location. Any other variable
/// becomes private, and a new entry point copies it in or out around the old one.
///
/// Metal has no cull distances, so each becomes a further clip distance, and a varying for the pixel shader to read.
///
/// Gives nothing if there is nothing to change.
std::optional<Module> flatten_interface(const Module& source, const Index& index);

}  // namespace planish::spirv
