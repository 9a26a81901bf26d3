/// Behind a geometry shader, a pixel shader's primitive id is what that one gave. A vertex shader can pass it on only
/// as a varying.
#pragma once

#include "spirv/module.h"

namespace planish::spirv {

bool reads_primitive_id(const Module& pixel);

/// Makes it a flat input at a location, of unsigned integers or of signed ones, which `is_signed` tells.
Module read_primitive_id_at(const Module& pixel, uint32_t location, bool& is_signed);

}  // namespace planish::spirv
