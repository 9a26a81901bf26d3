/// Makes mips. A back end makes all those of a texture, so a part of one goes through a texture of its own.
#include "context/own_draws.h"
#include "device/converted_formats.h"

namespace planish {
namespace context {
namespace {

void generate_through_copy(ImmediateContext& self, const TextureView& view, const TextureDesc& part) {
    const ScratchTexture copy(self, part);
    if (!copy.handle) return;
    for (uint32_t layer = 0; layer < part.layers; ++layer)
        self.copy_region({copy.handle, 0, layer}, {}, {view.texture, view.first_mip, view.first_layer + layer});
    self.generate_mips(copy.handle);
    for (uint32_t layer = 0; layer < part.layers; ++layer) {
        for (uint32_t mip = 1; mip < part.mips; ++mip)
            self.copy_region({view.texture, view.first_mip + mip, view.first_layer + layer}, {},
                             {copy.handle, mip, layer});
    }
}

/// A texture like what the view shows.
std::optional<TextureDesc> describe_part(Validator& check, const TextureRecord& texture, const TextureView& view) {
    const TextureDesc& whole = texture.desc;
    if (!check.subresource(texture, {view.texture, view.first_mip, view.first_layer})) return {};
    const Box first = mip_box(whole, view.first_mip);
    const TextureDesc part{
        .type = whole.type == TextureType::cube ? TextureType::texture_2d : whole.type,
        .format = view.format == Format::none ? whole.format : view.format,
        .width = first.width,
        .height = first.height,
        .depth = first.depth,
        .layers = view.layer_count == UINT16_MAX ? whole.layers - view.first_layer : view.layer_count,
        .mips = view.mip_count == UINT8_MAX ? whole.mips - view.first_mip : view.mip_count};
    if (!check.subresource(texture, {view.texture, view.first_mip + part.mips - 1, view.first_layer + part.layers - 1}))
        return {};
    if (info(part.format).block_bytes == info(whole.format).block_bytes) return part;
    return check.fail(ErrorCode::format_mismatch, "{} cannot be viewed as {}", name_of(texture),
                      info(part.format).name);
}

}  // namespace
}  // namespace context

void Context::generate_mips(const TextureView& view) {
    auto& self = context::ImmediateContext::of(*this).enter("generate_mips");
    context::TextureRecord* record = self.check.find(view.texture);
    if (!record || view.empty()) return;
    const std::optional<TextureDesc> part = context::describe_part(self.check, *record, view);
    if (!part || part->mips == 1) return;
    const TextureDesc& whole = record->desc;
    const FormatSupport support = device::support_of(*self.state.device.backend, part->format);
    if (!record->texture || !support.filter || !support.target || has_depth(part->format)) {
        return self.check.reject(ErrorCode::wrong_usage,
                                 "{} must be on the GPU, in a colour format that can be filtered and drawn to",
                                 name_of(*record));
    }
    if (part->format != whole.format || part->mips != whole.mips || part->layers != whole.layers)
        return context::generate_through_copy(self, view, *part);
    self.passes.submit_if_due();
    self.batches.transfer(backend::GenerateMips{record->texture.get()}, {},
                          self.passes.settle(*record, record->everything(), context::Access::write));
}

}  // namespace planish
