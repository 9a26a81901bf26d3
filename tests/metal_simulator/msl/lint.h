/// What Apple's compiler refuses and clang would accept. entry_point.h checks the attributes of entry points.
#pragma once

#include "metal_simulator/msl/outline.h"

namespace planish::air {

/// Throws the first Fault.
void lint(Tokens tokens, const Outline& outline, uint32_t language_version);

}  // namespace planish::air
