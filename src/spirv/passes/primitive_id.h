/// A pixel shader's primitive id, where the primitives that are drawn are not those of the program.
#pragma once

#include "spirv/module.h"

namespace planish::spirv {

bool reads_primitive_id(const Module& pixel);

/// Behind a geometry shader it is what that one gave, which a vertex shader can pass on only as a varying. This makes
/// it a flat input at a location, of unsigned integers or of signed ones, which `is_signed` tells.
Module read_primitive_id_at(const Module& pixel, uint32_t location, bool& is_signed);

/// Drops its lowest bits, for primitives that are each drawn as several triangles.
Module shift_primitive_id(const Module& pixel, uint32_t bits);

}  // namespace planish::spirv
