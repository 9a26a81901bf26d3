/// The calls that let a pass load or store less: discards, whole overwrites and resolves.
#include "context/immediate_context.h"

namespace planish {
namespace context {
namespace {

/// For two ranges of one texture.
bool encloses(const UsageRange& outer, const UsageRange& inner) {
    if (inner.first < outer.first) return false;
    const auto offset = static_cast<uint32_t>(inner.first - outer.first);
    return offset % outer.layer_stride + inner.mips <= outer.mips &&
           offset / outer.layer_stride + inner.layers <= outer.layers;
}

}  // namespace

void Passes::discard(TextureRecord& texture, const UsageRange& range, uint8_t aspects) {
    if (batches_.hazards.conflicts_with_scope(range, Access::write)) end();
    if (texture.pending_clears && aspects == both_aspects && texture.desc.type != TextureType::texture_3d) {
        texture.pending_clears -= std::erase_if(clears_, [&](const PendingClear& clear) {
            return clear.surface.texture == &texture && encloses(range, clear.surface.usages);
        });
    }
    log_.discard(texture, range, aspects);
}

void Passes::overwrite(TextureRecord& texture, uint32_t mip, uint32_t layer, const Box& box) {
    // A copy may reach only the depth of a depth-stencil texture, and Metal may refuse one of samples.
    if (!texture.desc.target || has_stencil(texture.desc.format) || texture.desc.samples > 1) return;
    const Box whole = mip_box(texture.desc, mip);
    if (box.width == whole.width && box.height == whole.height)
        discard(texture, texture.range(mip, layer), both_aspects);
}

bool Passes::fold_resolve(TextureRecord& target, const Subresource& to, TextureRecord& source, uint32_t layer) {
    // Some of Apple's drivers resolve only to the first mip and layer, lavapipe 22.3 only from the first
    // layer, and Metal resolves no integers.
    const Format format = target.desc.format;
    if (!target.desc.target || to.mip || to.layer || layer || has_depth(format) ||
        scalar_of(format) != ScalarType::float32 || source.pending_clears ||
        batches_.hazards.conflicts_with_scope(target.range(0, 0), Access::write))
        return false;
    const std::optional<Surface> result = find_surface(TextureView(to.texture).mip(0).layer(0), false);
    if (!result) return false;
    discard(target, result->usages, both_aspects);
    if (target.pending_clears) run_clears(&target);

    const UsageRange samples = source.range(0, layer);
    if (!batches_.hazards.conflicts_with_scope(samples, Access::read)) return log_.add_resolve(*samples.first, *result);
    for (uint32_t i = 0; i < pass_.command.color_count; ++i) {
        if (pass_.surfaces[i].usages.first != samples.first ||
            !PassLog::can_resolve(pass_.command, pass_.attachments[i], pass_.surfaces[i], *result))
            continue;
        pass_.attachments[i].resolve = result->view;
        batches_.hazards.use(result->usages, Access::write, backend::fragment_work);
        // The pass stays open for the resolves of its other targets.
        sealed_ = true;
        state_.dirty |= dirty_targets;
        return true;
    }
    return false;
}

bool Passes::copy_transient(TextureRecord& to, uint32_t to_layer, TextureRecord& from, uint32_t layer) {
    const UsageRange read = settle(from, from.range(0, layer), Access::read);
    const TextureRecord* memory = memory_of(from);
    if (!memory) return false;
    const Box box = mip_box(from.desc, 0);
    batches_.transfer(backend::CopyTexture{to.region(0, to_layer, box), memory->region(0, layer, box)}, read,
                      settle(to, to.range(0, to_layer), Access::write));
    return true;
}

void Passes::discard_transients() {
    end();
    std::erase_if(clears_, [](const PendingClear& clear) {
        TextureRecord& texture = *clear.surface.texture;
        texture.pending_clears -= texture.desc.transient;
        return texture.desc.transient;
    });
    log_.discard_transients();
}

}  // namespace context

void Context::discard(const TextureView& view, bool color_or_depth, bool stencil) {
    auto& self = context::ImmediateContext::of(*this).enter("discard");
    context::TextureRecord* texture = self.check.find(view.texture);
    if (!texture || view.empty()) return;
    const TextureDesc& desc = texture->desc;
    const bool all_layers = view.layer_count == UINT16_MAX;
    const uint32_t last_mip = view.first_mip + (view.mip_count == UINT8_MAX ? 0 : view.mip_count - 1);
    const uint32_t last_layer = view.first_layer + (all_layers ? 0 : view.layer_count - 1);
    const bool volume = desc.type == TextureType::texture_3d;
    if (!self.check.subresource(*texture, {view.texture, last_mip, volume ? 0 : last_layer})) return;
    const uint8_t aspects = (color_or_depth ? context::color_or_depth_aspect : 0) |
                            ((has_stencil(desc.format) ? stencil : color_or_depth) ? context::stencil_aspect : 0);
    if (desc.target && !volume && aspects) self.passes.discard(*texture, context::range_of(*texture, view), aspects);
}

}  // namespace planish
