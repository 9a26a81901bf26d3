#pragma once

#include <string_view>

#include "hlsl/type.h"
#include "planish/reflection.h"

namespace planish::hlsl {

/// Refuses a state that fxc would not put in an effect for `model` (40, 41 or 50). `owner` is the type of the variable
/// whose block holds it.
void check_state(const State& state, bool indexed, const Type* owner, uint32_t model, Location location);

}  // namespace planish::hlsl
