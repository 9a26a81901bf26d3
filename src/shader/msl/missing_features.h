#pragma once

#include <string>

#include "spirv/index.h"

namespace planish::msl {

/// Why no MSL can do what a module does, or nothing. Its interface has been flattened.
std::string what_metal_lacks(const spirv::Module& module, const spirv::Index& index);

}  // namespace planish::msl
