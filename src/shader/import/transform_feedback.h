#pragma once

#include "planish/reflection.h"
#include "spirv/module.h"

namespace planish::spirv {

/// Reads what a valid module with one entry point says about transform feedback, and removes that from it.
StreamOutput take_transform_feedback(Module& module);

}  // namespace planish::spirv
