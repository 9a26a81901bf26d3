/// The depth bias of a D24S8 target that the GPU holds as floats.
#pragma once

#include <algorithm>

#include "planish/state.h"

namespace planish::backend {

/// A GPU counts a constant bias in steps of the float that is the primitive's greatest depth. They equal D24's steps
/// from 0.5 up, and halve each time that the depth does.
struct FloatDepthBias {
    float constant = 0;
    float clamp = 0;
    float lift = 0;  ///< For lifted(). It applies to triangles alone, as bias does.
};

/// An end of a viewport's depth range, which must stay within 0 to 1.
inline float lifted(float depth, float lift) {
    return depth + lift * (1 - depth);
}

/// A constant alone is made far too large, and clamped to its right value. Beside a slope the clamp is not free, so
/// the viewport adds what a positive constant lacks near zero, for a sum of one to two times the right value.
inline FloatDepthBias bias_of_24_bits(const RasterState& raster) {
    float wanted = raster.depth_bias / 0xFFFFFF;
    if (raster.depth_bias_clamp > 0) wanted = std::min(wanted, raster.depth_bias_clamp);
    if (raster.depth_bias_clamp < 0) wanted = std::max(wanted, raster.depth_bias_clamp);
    if (raster.slope_scaled_depth_bias == 0) return {raster.depth_bias * 0x1p32F, wanted};
    return {raster.depth_bias, raster.depth_bias_clamp, wanted > 0 ? std::min(wanted, 1.0F) : 0};
}

}  // namespace planish::backend
