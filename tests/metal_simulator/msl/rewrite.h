/// Turns MSL into C++ for OpenCL that means the same, given the stand-in metal_stdlib. Every line keeps its number.
#pragma once

#include "metal_simulator/msl/outline.h"

namespace planish::air {

std::string rewrite(Tokens tokens, const Outline& outline);

}  // namespace planish::air
