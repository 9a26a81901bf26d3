#pragma once

#include "backend/metal/compile/shader.h"
#include "planish/metal_shader.h"

namespace planish::backend::metal {

/// A native shader's bindings, from what Metal says of a pipeline that has it. Each array holds the MTLBindings of one
/// of its functions, and may be nil.
///
/// An index is a slot. A buffer that is only read is a b register, a texture that is only read is a t register, and
/// whatever is written is a u register.
Result<Layout> reflect(const MetalCode& code, std::initializer_list<NSArray*> functions);

}  // namespace planish::backend::metal
