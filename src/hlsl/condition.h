#pragma once

#include <span>

#include "hlsl/token.h"

namespace planish::hlsl {

/// The value of an `#if` expression whose macros are expanded. `directive` is where a missing one is reported.
bool evaluate_condition(std::span<const Token> tokens, Location directive);

}  // namespace planish::hlsl
