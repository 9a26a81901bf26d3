/// Clears under a scissor and write masks. One that nothing restricts becomes a load action, and any other a draw.
#include <fmt/core.h>

#include <bit>

#include "context/own_draws.h"

namespace planish {
namespace context {
namespace {

/// A clear of the bound targets, without the values that would change nothing.
struct MaskedClear {
    ClearValues values;
    std::array<Format, max_targets> formats{};
    BlendState masks{.independent = true};
    uint32_t width = UINT32_MAX, height = UINT32_MAX, layers = UINT32_MAX;
    bool is_masked = false;
    bool spares_a_target = false;

    void fit(const Surface& surface) {
        width = std::min(width, surface.width);
        height = std::min(height, surface.height);
        layers = std::min(layers, surface.layers);
    }
    bool has_colors() const { return values.colors != ClearValues().colors; }
};

std::optional<MaskedClear> describe_clear(ImmediateContext& self, const ClearValues& given) {
    const BoundState& bound = self.state.bound;
    MaskedClear clear;
    for (uint32_t index = 0; index < max_targets; ++index) {
        clear.masks.targets[index].write_mask = 0;
        if (bound.targets.colors[index].empty()) continue;
        const std::optional<Surface> surface = self.passes.find_surface(bound.targets.colors[index], false);
        if (!surface) return {};
        clear.fit(*surface);
        const uint32_t channels = (1U << info(surface->format).channels) - 1;
        const uint32_t mask = bound.blend->targets[bound.blend->independent ? index : 0].write_mask & channels;
        if (!given.colors[index] || !mask) {
            clear.spares_a_target = true;
            continue;
        }
        clear.values.colors[index] = given.colors[index];
        clear.formats[index] = surface->format;
        clear.masks.targets[index].write_mask = mask == channels ? 0xF : mask;
        clear.is_masked |= mask != channels;
    }
    if (bound.targets.depth.empty()) return clear;

    const std::optional<Surface> surface = self.passes.find_surface(bound.targets.depth, true);
    if (!surface) return {};
    clear.fit(*surface);
    const DepthStencilState& tests = bound.fixed.depth_stencil;
    if (!bound.targets.read_only_depth) {
        if (tests.depth_write) clear.values.depth = given.depth;
        if (tests.stencil_write_mask && has_stencil(surface->format)) clear.values.stencil = given.stencil;
    }
    clear.is_masked |= clear.values.stencil && tests.stencil_write_mask != 0xFF;
    clear.spares_a_target |= !clear.values.depth || (has_stencil(surface->format) && !clear.values.stencil);
    return clear;
}

uint32_t clear_bits(Format format, double value) {
    if (scalar_of(format) == ScalarType::float32) return std::bit_cast<uint32_t>(static_cast<float>(value));
    return static_cast<uint32_t>(static_cast<int64_t>(value));
}

/// The pixel shader that writes the colours, with its uniforms set.
Shader prepare_clear_shader(ImmediateContext& self, const MaskedClear& clear) {
    std::string outputs, body;
    std::array<uint32_t, 4 * max_targets> bits{};
    for (uint32_t index = 0; index < max_targets; ++index) {
        const Format format = clear.formats[index];
        if (format == Format::none) continue;
        outputs +=
            fmt::format("{0}out {1} color{2} : SV_Target{2}", body.empty() ? "" : ", ", hlsl_vector_of(format), index);
        body += fmt::format("color{0} = {1}(bits[{0}]);", index,
                            scalar_of(format) == ScalarType::float32 ? "asfloat" : hlsl_vector_of(format));
        const Color color = representable(format, *clear.values.colors[index]);
        for (uint32_t channel = 0; channel < 4; ++channel)
            bits[4 * index + channel] = clear_bits(format, color[channel]);
    }
    const std::string hlsl = fmt::format("uint4 bits[{}]; void main({}) {{ {} }}", max_targets, outputs, body);
    const Shader shader = self.own_shaders.find(Stage::pixel, hlsl, "clear");
    if (shader) self.set_uniform(shader, "bits", bits);
    return shader;
}

void draw_clear(ImmediateContext& self, const MaskedClear& clear, const Rect& area) {
    const Targets targets = self.state.bound.targets;
    const uint8_t stencil_mask = self.state.bound.fixed.depth_stencil.stencil_write_mask;
    const ClearValues& values = clear.values;
    OwnDraws own(self);
    const Shader pixel = clear.has_colors() ? prepare_clear_shader(self, clear) : Shader();
    if (clear.has_colors() && !pixel) return;

    const auto depth = static_cast<float>(representable(Format::d32_float, {values.depth.value_or(0)})[0]);
    const StencilFace face = values.stencil ? OwnDraws::replace_stencil : StencilFace{};
    self.set_targets(targets);
    own.confine(area, depth);
    self.set_blend(clear.masks);
    self.set_depth_stencil({.depth = values.depth ? Compare::always : Compare::none,
                            .front = face,
                            .back = face,
                            .stencil_write_mask = stencil_mask});
    self.set_stencil_reference(values.stencil.value_or(0));
    own.cover(pixel, clear.layers);
}

}  // namespace
}  // namespace context

void Context::clear_targets(const ClearValues& values) {
    auto& self = context::ImmediateContext::of(*this).enter("clear_targets");
    const context::BoundState& bound = self.state.bound;
    const std::optional<context::MaskedClear> wanted = context::describe_clear(self, values);
    if (!wanted) return;
    const ClearValues& left = wanted->values;
    if (!wanted->has_colors() && !left.depth && !left.stencil) return;
    const Rect whole{0, 0, wanted->width, wanted->height};
    const bool is_scissored = bound.scissor_count && bound.fixed.raster.scissor;
    const Rect area = is_scissored ? context::clipped(bound.scissors[0], whole.width, whole.height) : whole;

    // A load action would end the open pass, and so store and load the targets that are spared.
    const bool splits_pass = wanted->spares_a_target && self.passes.is_open_on(bound.targets);
    if (area != whole || wanted->is_masked || splits_pass) return context::draw_clear(self, *wanted, area);
    for (uint32_t index = 0; index < max_targets; ++index) {
        if (const std::optional<Color>& color = left.colors[index]) clear(bound.targets.colors[index], *color);
    }
    if (left.depth || left.stencil) clear_depth_stencil(bound.targets.depth, left.depth, left.stencil);
}

}  // namespace planish
