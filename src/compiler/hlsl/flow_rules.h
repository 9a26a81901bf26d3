#pragma once

#include "compiler/tree/program.h"

namespace planish::compiler::hlsl {

/// Throws what fxc refuses only once it has inlined a shader's calls and followed its values:
///
/// - X4000: a result is computed from a variable that no path has assigned to.
/// - X3508: a called function leaves part of an `out` parameter unassigned on every path.
/// - X3511: an `[unroll]` loop does not end.
///
/// Only a certain fault counts. What fxc warns of passes, as does a shader that is too large to follow.
void check_flow(const ShaderCall& call);

}  // namespace planish::compiler::hlsl
