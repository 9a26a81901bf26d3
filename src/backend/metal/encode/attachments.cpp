#include "backend/metal/encode/attachments.h"

#include <algorithm>
#include <cmath>

#include "backend/texels.h"

namespace planish::backend::metal {
namespace {

void place(MTLRenderPassAttachmentDescriptor* attachment, const Plane& plane, Load load, Store store) {
    attachment->setTexture(plane.texture);
    attachment->setLevel(plane.mip);
    if (plane.volume) {
        attachment->setDepthPlane(plane.layer);
    } else {
        attachment->setSlice(plane.layer);
    }
    attachment->setLoadAction(load == Load::clear  ? MTLLoadActionClear
                              : load == Load::keep ? MTLLoadActionLoad
                                                   : MTLLoadActionDontCare);
    attachment->setStoreAction(store == Store::keep ? MTLStoreActionStore : MTLStoreActionDontCare);
}

Box box_of(const Plane& plane) {
    const auto size = [&](NSUInteger whole) { return std::max(static_cast<uint32_t>(whole) >> plane.mip, 1U); };
    return {0, 0, 0, size(plane.texture->width()), size(plane.texture->height()), 1};
}

/// The largest integer that a channel of a unorm or snorm colour holds. Zero for other formats.
double normalized_steps(Format format, size_t channel) {
    if (format == Format::rgb10a2_unorm) return channel < 3 ? 1023 : 3;
    const FormatInfo& texel = info(format);
    const bool is_signed = texel.name.ends_with("_snorm");
    if (has_depth(format) || !(is_signed || texel.name.ends_with("_unorm"))) return 0;
    return (1 << (8 * texel.block_bytes / texel.channels - is_signed)) - 1;
}

/// Moves each channel to a quarter of a step above its nearest value, where either way of rounding finds that.
Color safe_to_round_down(Format format, Color color) {
    for (size_t channel = 0; channel < color.size(); ++channel) {
        const double steps = normalized_steps(format, channel);
        if (steps == 0) break;
        const double nearest = std::round(static_cast<float>(color[channel]) * steps);
        const bool is_exact = nearest == 0 || std::abs(nearest) >= steps;
        color[channel] = (is_exact ? nearest : nearest + 0.25) / steps;
    }
    return color;
}

bool has_large_integer(Format format, const Color& color) {
    const FormatInfo& texel = info(format);
    if (scalar_of(format) == ScalarType::float32 || texel.block_bytes < 4 * texel.channels) return false;
    return std::any_of(color.begin(), color.begin() + texel.channels,
                       [](double value) { return std::abs(value) > 1 << 24; });
}

}  // namespace

void set_area(RenderPassDescriptor* pass, uint32_t width, uint32_t height, uint32_t layers, uint32_t samples) {
    pass->setRenderTargetWidth(width);
    pass->setRenderTargetHeight(height);
    if (layers > 1) pass->setRenderTargetArrayLength(layers);
    pass->setDefaultRasterSampleCount(samples);
}

void attach(RenderPassDescriptor* pass, uint32_t index, const Target& target) {
    const auto& [plane, format, loads] = target;
    const Color clear = representable(format, loads.clear);
    if (!has_depth(format)) {
        MTLRenderPassColorAttachmentDescriptor* color = pass->colorAttachments()->at(index);
        place(color, plane, loads.load, loads.store);
        if (loads.load == Load::clear) color->setClearColor(MTLClearColor{clear[0], clear[1], clear[2], clear[3]});
        if (!loads.resolve) return;
        color->setResolveTexture(static_cast<const View*>(loads.resolve)->plane.texture);
        color->setStoreAction(loads.store == Store::keep ? MTLStoreActionStoreAndMultisampleResolve
                                                         : MTLStoreActionMultisampleResolve);
        return;
    }
    place(pass->depthAttachment(), plane, loads.load, loads.store);
    pass->depthAttachment()->setClearDepth(clear[0]);
    if (!has_stencil(format)) return;
    place(pass->stencilAttachment(), plane, loads.stencil_load, loads.stencil_store);
    pass->stencilAttachment()->setClearStencil(static_cast<uint32_t>(clear[1]));
}

Target TargetWorkarounds::before_pass(Target target, uint32_t layers, uint32_t samples) {
    const Workarounds& needs = recorder_.gpu.workarounds;
    Attachment& loads = target.loads;
    if (needs.clears_round_down && loads.load == Load::clear)
        loads.clear = safe_to_round_down(target.format, loads.clear);
    if (needs.draw_large_integer_clears && loads.load == Load::clear && has_large_integer(target.format, loads.clear)) {
        draw_clear(target, layers, samples);
        loads.load = Load::keep;
    }
    const bool is_narrow = target.format == Format::r8_unorm || target.format == Format::rg8_unorm;
    if (needs.stage_small_mips && is_narrow && target.plane.mip >= 2) target.plane = stand_in_for(target, layers);
    return target;
}

void TargetWorkarounds::after_pass() {
    for (const StandIn& each : stand_ins_) copy_layers(each.real, each.temporary, each.layers);
    stand_ins_.clear();
}

void TargetWorkarounds::draw_clear(const Target& target, uint32_t layers, uint32_t samples) {
    const Color color = representable(target.format, target.loads.clear);
    std::array<uint32_t, 4> words{};
    for (size_t i = 0; i < words.size(); ++i) words[i] = static_cast<uint32_t>(static_cast<int64_t>(color[i]));
    const BufferAt value = recorder_.upload(words);
    const auto fragment = scalar_of(target.format) == ScalarType::int32 ? BuiltinShaders::Fragment::clear_int
                                                                        : BuiltinShaders::Fragment::clear_uint;
    Plane plane = target.plane;
    for (; plane.layer < target.plane.layer + layers; ++plane.layer)
        shaders_.draw(fragment, {value}, plane, target.format, samples, box_of(plane));
}

Plane TargetWorkarounds::stand_in_for(const Target& target, uint32_t layers) {
    const Plane& real = target.plane;
    const Box box = box_of(real);
    const Texture& texture =
        recorder_.scratch_texture({.type = real.volume ? TextureType::texture_3d : TextureType::texture_2d,
                                   .format = target.format,
                                   .width = box.width,
                                   .height = box.height,
                                   .depth = real.volume ? layers : 1,
                                   .layers = real.volume ? 1 : layers});
    const Plane temporary{texture.object, 0, 0, real.volume};
    if (target.loads.load == Load::keep) copy_layers(temporary, real, layers);
    stand_ins_.push_back({real, temporary, layers});
    return temporary;
}

// Only GPUs with Metal 3 alone come here, and that orders the copies with the pass.
void TargetWorkarounds::copy_layers(const Plane& to, const Plane& from, uint32_t layers) {
    const Box box = box_of(from);
    for (uint32_t i = 0; i < layers; ++i) {
        const auto slice = [&](const Plane& plane) { return plane.volume ? 0 : plane.layer + i; };
        const auto origin = [&](const Plane& plane) { return MTLOrigin{0, 0, plane.volume ? plane.layer + i : 0}; };
        recorder_.blit()->copyTexture(from.texture, slice(from), from.mip, origin(from),
                                      MTLSize{box.width, box.height, 1}, to.texture, slice(to), to.mip, origin(to));
    }
}

}  // namespace planish::backend::metal
