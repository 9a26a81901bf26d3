#pragma once

#include <span>

#include "compiler/syntax/token.h"

namespace planish::compiler {

/// What a name that is no macro means, where its value matters. Only HLSL's preprocessor knows `true`.
enum class UndefinedNames : uint8_t { zero, zero_unless_true, refused };

/// The value of an `#if` expression whose macros are expanded. `directive` is where a missing one is reported.
bool evaluate_condition(std::span<const Token> tokens, Location directive, UndefinedNames names);

/// Takes one such expression from the front of the tokens.
uint32_t take_integer(std::span<const Token>& tokens, Location directive);

}  // namespace planish::compiler
