/// Makes a shader's arithmetic round in one way, whoever runs it.
///
/// A driver may fuse, split and reorder floating-point operations, and does so differently from one shader to the next.
/// Two passes over one mesh then disagree in the last bit of a position, which shows as cracks and z-fighting, and a
/// colour that comes from a hash or a threshold changes when one rung of the ladder takes over from another. Vulkan and
/// Metal promise invariance only between equal expressions, which a shader and its stand-ins are not.
#pragma once

#include "spirv/module.h"

namespace planish::spirv {

enum class Runner : uint8_t {
    driver,
    /// It merges nothing, so it needs no fences. OpDot stays, as a product and fused multiply-adds from x to w.
    interpreter,
};

/// Spells out dot products, matrix products and the functions for which each driver has a formula of its own, as
/// multiplies, adds and fused multiply-adds in a fixed order, fuses each product with the sum or difference around it
/// unless it is `precise` or as in `a * b - floor(c)`, forbids any other contraction, and marks the position invariant.
Module fix_rounding(const Module& module, Runner runner);

}  // namespace planish::spirv
