#pragma once

#include "spirv/index.h"

namespace planish::spirv {

/// Of specialization constants with one id, all but the first become expressions of that one. Metal wants each function
/// constant to have an index of its own. Throws unless they are all integers or all booleans.
///
/// Gives nothing if there is nothing to change.
std::optional<Module> merge_spec_ids(const Module& source, const Index& index);

}  // namespace planish::spirv
