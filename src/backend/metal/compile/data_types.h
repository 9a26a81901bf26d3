/// The scalars and vectors of MTLDataType.
#pragma once

#include <span>
#include <string>

#include "backend/metal/gpu.h"

namespace planish::backend::metal {

/// As MSL spells it.
std::string name_of(MTLDataType type);

/// What a texture of this element gives a shader.
ScalarType scalar_of_texel(MTLDataType type);

/// Lays out a value for each component. False if there are more or fewer, or if an integer does not fit.
bool pack(std::span<const double> values, MTLDataType type, std::span<std::byte, 16> bytes);

}  // namespace planish::backend::metal
