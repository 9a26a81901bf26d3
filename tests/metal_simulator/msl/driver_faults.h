#pragma once

#include "metal_simulator/msl/outline.h"

namespace planish::air {

/// Throws Fault for valid MSL that some release of Apple's compiler or drivers is known to get wrong.
void lint_driver_faults(const Outline& outline);

}  // namespace planish::air
