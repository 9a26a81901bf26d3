#pragma once

#include "spirv/module.h"

namespace planish::spirv {

/// Makes a pixel shader run for each sample, and interpolate its inputs there.
Module shade_samples(const Module& module);

}  // namespace planish::spirv
