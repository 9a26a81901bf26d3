#pragma once

#include "spirv/input_conversion.h"
#include "spirv/module.h"

namespace planish::spirv {

/// Declares an input as what it is given, and makes from that, as the shader starts, the value that its code reads.
/// Throws Malformed unless the input is a scalar or vector of 32 bits that is only ever loaded.
Module convert_input(const Module& module, const InputConversion& conversion);

}  // namespace planish::spirv
