#pragma once

#include <span>

#include "planish/state.h"
#include "spirv/index.h"
#include "spirv/input_conversion.h"

namespace planish::spirv {

/// Floats and sRGB have none.
inline bool has_logic_ops(const Channels& target) {
    return target.encoding != Encoding::float32 && target.encoding <= Encoding::snorm;
}

/// Whether the result depends on what the target holds.
bool reads_target(LogicOp op);

/// Where a pixel shader finds what its targets hold.
enum class TargetSource : uint8_t {
    copy,               ///< In a 2D texture.
    multisampled_copy,  ///< Likewise. The shader comes to run for each sample.
    attachment,         ///< In the subpass input that has the target's number.
};

/// One output whose bits are to be combined with those of its target.
struct LogicTarget {
    uint32_t location = 0;
    Channels channels;
    Place copy;  ///< Where its source is bound.
};

/// Makes a pixel shader apply a logic operation to what it writes.
Module apply_logic_op(const Module& module, LogicOp op, std::span<const LogicTarget> targets, TargetSource source);

}  // namespace planish::spirv
