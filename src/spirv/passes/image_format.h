#pragma once

#include "planish/format.h"
#include "spirv/index.h"

namespace planish::spirv {

/// Gives the storage image at a place a format, if it has none and SPIR-V can name this one. The images of an array
/// all get it. One that is passed to a function is left alone.
Module set_image_format(const Module& module, Place place, Format format);

}  // namespace planish::spirv
