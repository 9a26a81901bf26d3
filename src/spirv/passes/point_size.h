#pragma once

#include "spirv/module.h"

namespace planish::spirv {

/// Makes a vertex shader begin by setting the point size to one, unless it has a variable for that alone. Direct3D's
/// points are one pixel wide; in Vulkan their size is undefined unless it is written.
Module write_point_size(const Module& module);

}  // namespace planish::spirv
