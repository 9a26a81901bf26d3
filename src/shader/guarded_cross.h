#pragma once

#include <functional>

#include "planish/shader.h"

namespace planish {

/// Runs `work`, which gives `module` to SPIRV-Cross, and turns each way in which that can end badly into an Error.
///
/// SPIRV-Cross throws, recurses once for each block of a function, and walks a function again for every path of calls
/// that reaches it. So a large module gets a stack of its own, and one whose calls multiply without end is refused.
Result<void> run_spirv_cross(const spirv::Module& module, const std::function<void()>& work);

}  // namespace planish
