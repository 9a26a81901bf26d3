#pragma once

#include "spirv/index.h"

namespace planish::spirv {

/// Gives each member of a block of built-in values that is used, and the position, a variable of its own, and drops the
/// block. A block that is loaded or stored whole stays.
///
/// Gives nothing if there is nothing to change.
std::optional<Module> split_built_in_blocks(const Module& source, const Index& index);

}  // namespace planish::spirv
