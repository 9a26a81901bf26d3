/// What happens to a fragment: the depth and stencil tests, and blending.
#pragma once

#include "metal_simulator/gpu/sampling.h"

namespace planish::simulator {

// Metal's enumerations, with its values.
enum class StencilOp : uint64_t { keep, zero, replace, increment_clamp, decrement_clamp, invert, increment, decrement };
enum class BlendOp : uint64_t { add, subtract, reverse_subtract, min, max, unspecialized };
enum class BlendFactor : uint64_t {
    zero,
    one,
    source,
    one_minus_source,
    source_alpha,
    one_minus_source_alpha,
    destination,
    one_minus_destination,
    destination_alpha,
    one_minus_destination_alpha,
    source_alpha_saturated,
    constant,
    one_minus_constant,
    constant_alpha,
    one_minus_constant_alpha,
    source1,
    one_minus_source1,
    source1_alpha,
    one_minus_source1_alpha,
    unspecialized,
};

struct StencilState {
    Compare compare = Compare::always;
    StencilOp fail = StencilOp::keep, depth_fail = StencilOp::keep, pass = StencilOp::keep;
    uint32_t read_mask = ~0U, write_mask = ~0U;

    bool writes() const {
        return write_mask && (fail != StencilOp::keep || depth_fail != StencilOp::keep || pass != StencilOp::keep);
    }
};

struct DepthStencilTests {
    Compare depth = Compare::always;
    bool depth_write = false;
    StencilState front, back;

    /// Tests one sample and updates it. `depth_texel` and `stencil` are null where the pass lacks them.
    bool run(const Format* format, std::byte* depth_texel, float z, std::byte* stencil, bool is_front,
             uint32_t reference) const;
};

struct Equation {
    BlendFactor source = BlendFactor::one, destination = BlendFactor::zero;
    BlendOp op = BlendOp::add;

    bool operator==(const Equation&) const = default;
};

struct Blend {
    bool enabled = false;
    Equation rgb, alpha;
    uint64_t write_mask = 15;  ///< MTLColorWriteMask, where red is 8.

    /// Blends a fragment's colour, and its second one, into a sample.
    void write(const Format& format, std::byte* texel, const Texel& color, const Texel& second,
               const Float4& constant) const;
};

}  // namespace planish::simulator
