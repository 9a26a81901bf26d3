#include "metal_simulator/gpu/output.h"

#include <algorithm>
#include <cmath>

namespace planish::simulator {
namespace {

uint32_t apply_stencil_op(StencilOp op, uint32_t value, uint32_t reference) {
    switch (op) {
    case StencilOp::keep: return value;
    case StencilOp::zero: return 0;
    case StencilOp::replace: return reference;
    case StencilOp::increment_clamp: return std::min(value + 1, 255U);
    case StencilOp::decrement_clamp: return std::max(value, 1U) - 1;
    case StencilOp::invert: return ~value;
    case StencilOp::increment: return value + 1;
    default: return value - 1;
    }
}

struct Operands {
    Float4 source, destination, constant, second;

    float factor(BlendFactor which, size_t channel) const {
        const auto value = static_cast<size_t>(which);
        if (which <= BlendFactor::one) return value;
        if (which == BlendFactor::source_alpha_saturated)
            return channel == 3 ? 1 : std::min(source[3], 1 - destination[3]);
        // The rest come in fours: the colour, one minus it, its alpha, and one minus that.
        const size_t index = value - (which < BlendFactor::constant ? 2 : 3);
        const Float4* colors[] = {&source, &destination, &constant, &second};
        const float plain = (*colors[index / 4])[index & 2 ? 3 : channel];
        return index & 1 ? 1 - plain : plain;
    }

    float solve(const Equation& equation, size_t channel) const {
        const auto term = [&](const Float4& color, BlendFactor which) {
            return which == BlendFactor::zero ? 0 : color[channel] * factor(which, channel);
        };
        const float from = term(source, equation.source), to = term(destination, equation.destination);
        switch (equation.op) {
        case BlendOp::add: return from + to;
        case BlendOp::subtract: return from - to;
        case BlendOp::reverse_subtract: return to - from;
        case BlendOp::min: return std::fmin(source[channel], destination[channel]);
        default: return std::fmax(source[channel], destination[channel]);
        }
    }
};

}  // namespace

bool DepthStencilTests::run(const Format* format, std::byte* depth_texel, float z, std::byte* stencil, bool is_front,
                            uint32_t reference) const {
    const StencilState& face = is_front ? front : back;
    const auto stored = stencil ? static_cast<uint32_t>(*stencil) : 0;
    const bool stencil_passed =
        !stencil || holds(face.compare, reference & face.read_mask & 255, stored & face.read_mask);
    bool depth_passed = true;
    if (depth_texel && stencil_passed) {
        if (format->encoding == Encoding::unorm) z = std::lrint(saturate(z) * 65535) / 65535.0F;
        depth_passed = holds(depth, z, floats_of(format->decode(depth_texel))[0]);
        if (depth_passed && depth_write) format->encode(value_of({z}), depth_texel);
    }
    if (stencil) {
        const StencilOp op = !stencil_passed ? face.fail : depth_passed ? face.pass : face.depth_fail;
        const uint32_t changed = apply_stencil_op(op, stored, reference);
        *stencil = static_cast<std::byte>((changed & face.write_mask) | (stored & ~face.write_mask));
    }
    return stencil_passed && depth_passed;
}

void Blend::write(const Format& format, std::byte* texel, const Texel& color, const Texel& second,
                  const Float4& constant) const {
    const uint32_t mask = (write_mask >> 3 & 1) | (write_mask >> 1 & 2) | (write_mask << 1 & 4) | (write_mask << 3 & 8);
    if (!enabled) return format.encode(color, texel, mask);
    Operands operands{floats_of(color), floats_of(format.decode(texel)), constant, floats_of(second)};
    if (format.encoding <= Encoding::snorm) {
        for (Float4* values : {&operands.source, &operands.constant, &operands.second}) {
            for (float& value : *values)
                value = format.encoding == Encoding::snorm ? std::clamp(value, -1.0F, 1.0F) : saturate(value);
        }
    }
    Float4 blended;
    for (size_t i = 0; i < 4; ++i) blended[i] = operands.solve(i < 3 ? rgb : alpha, i);
    format.encode(value_of(blended), texel, mask);
}

}  // namespace planish::simulator
