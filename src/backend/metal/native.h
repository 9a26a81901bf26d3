/// What the context asks of the Metal back end beyond backend.h. It does not need the binding.
#pragma once

#include "backend/backend.h"
#include "planish/metal.h"

namespace planish::backend::metal {

/// All false for another back end.
MetalFeatures features_of(const backend::Device& device);

/// What Metal's reflection says that a native shader binds, in the order of its Bind commands. Null until a pipeline
/// with the shader has been compiled. A buffer's `size` is the least that must be bound, and zero if it is never used.
const std::vector<Resource>* resources_of(const backend::Shader& native);

}  // namespace planish::backend::metal
