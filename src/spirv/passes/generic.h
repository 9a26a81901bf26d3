/// One shader for every value of a family's options.
#pragma once

#include "planish/reflection.h"
#include "planish/result.h"
#include "spirv/module.h"

namespace planish::spirv {

/// The same shader with its options read from one more constant buffer, the last of its resources. That holds a
/// 32-bit word for each of the given code's options, in their order and four to a register: a value's bits, or 0 or 1
/// for a boolean. The sample_count_option has a word too, which is not read: it stays an option, with its id.
///
/// The other resources, the inputs and the outputs keep their places, and `reflection` becomes the result's. Fails with
/// `unsupported_feature` if an option must be a constant, or if there is none.
Result<Module> make_generic(const Module& canonical, Reflection& reflection);

}  // namespace planish::spirv
