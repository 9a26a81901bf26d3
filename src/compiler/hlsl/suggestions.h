#pragma once

#include "compiler/syntax/token.h"

namespace planish::compiler::hlsl {

enum class Wanted : uint8_t { value, function, type };

/// The error for a name that is not declared. It gives HLSL's word for one of GLSL's, or else the nearest name in
/// scope.
Failure undeclared(const Token& token, Wanted wanted, const NameTable& names);

}  // namespace planish::compiler::hlsl
