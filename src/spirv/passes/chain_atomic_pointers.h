#pragma once

#include "spirv/index.h"

namespace planish::spirv {

/// Has each atomic operation on a whole variable go through an access chain with no subscripts. SPIRV-Cross 1.3.239
/// passes a function the globals that it loads, stores or chains, and no others.
///
/// Gives nothing if there is nothing to change.
std::optional<Module> chain_atomic_pointers(const Module& source, const Index& index);

}  // namespace planish::spirv
