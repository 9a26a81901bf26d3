#pragma once

#include <span>

#include "compiler/syntax/token.h"

namespace planish::compiler {

/// The value of an `#if` expression whose macros are expanded. `directive` is where a missing one is reported.
bool evaluate_condition(std::span<const Token> tokens, Location directive);

}  // namespace planish::compiler
