#pragma once

#include "spirv/module.h"

namespace planish::spirv {

/// For code that is run again only to learn its outputs: it stores nothing in any buffer or texture, and its atomic
/// operations only read.
Module drop_writes(const Module& module);

}  // namespace planish::spirv
