#pragma once

#include <map>

#include "spirv/index.h"

namespace planish::spirv {

using BindingMap = std::map<Place, Place>;

/// Moves the resources whose places are mapped.
Module move_bindings(Module module, const BindingMap& bindings);

}  // namespace planish::spirv
