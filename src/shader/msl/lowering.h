#pragma once

#include <memory>

#include "planish/msl.h"
#include "spirv/module.h"

namespace planish::msl {

/// The code's SPIR-V, in the form for which SPIRV-Cross writes MSL that compiles. The error says what Metal lacks.
Result<std::shared_ptr<const spirv::Module>> lower_for_metal(const ShaderCode& code, const MslDesc& desc);

}  // namespace planish::msl
