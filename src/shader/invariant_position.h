/// Makes a vertex shader's arithmetic round in one way, whoever runs it.
///
/// A driver may fuse, split and reorder floating-point operations, and does so differently from one shader to the next.
/// Two passes over one mesh then disagree in the last bit of a position, which shows as cracks and z-fighting. Vulkan
/// and Metal promise invariance only between equal expressions, which a shader and its interpreter are not.
#pragma once

#include <cstdint>
#include <vector>

namespace planish::spirv {

/// Spells out dot products, matrix products and the geometric functions as multiplies, adds and fused multiply-adds in
/// a fixed order, fuses each `a * b + c` that is not `precise`, forbids any other contraction, and marks the position
/// invariant. Words that are no module are left for the back end to refuse.
void make_position_invariant(std::vector<uint32_t>& spirv);

}  // namespace planish::spirv
