#pragma once

#include <string_view>

#include "compiler/tree/type.h"
#include "planish/reflection.h"

namespace planish::compiler::hlsl {

/// Refuses a state that fxc would not put in an effect for `model` (40, 41 or 50). `owner` is the type of the variable
/// whose block holds it.
void check_state(const State& state, bool indexed, const Type* owner, uint32_t model, Location location);

}  // namespace planish::compiler::hlsl
