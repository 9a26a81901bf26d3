#pragma once

#include <span>

#include "spirv/index.h"
#include "spirv/input_conversion.h"

namespace planish::spirv {

/// One output whose bits are to be combined with those of its target.
struct LogicTarget {
    uint32_t location = 0;
    Channels channels;  ///< Of the target, which is normalised or holds integers.
    Place copy;         ///< Where a 2D texture with the target's texels is to be bound.
};

/// Makes a pixel shader apply a logic operation to what it writes. Bit `2 * source + target` of `truth` is the result
/// for those two bits. With `multisampled`, it comes to run for each sample.
Module apply_logic_op(const Module& module, uint32_t truth, std::span<const LogicTarget> targets, bool multisampled);

}  // namespace planish::spirv
