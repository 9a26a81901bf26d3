/// A transient texture has no memory on a tile-based GPU. Where its contents must outlast a pass after all, an ordinary
/// texture takes its place in the passes on both sides.
#include "context/pass_log.h"

namespace planish::context {
namespace {

/// A spill that so many frames have done without is freed.
constexpr uint64_t idle_spill_frames = 120;

bool needs_memory(const backend::Attachment& attachment, const Surface& surface) {
    const auto keeps = [](backend::Load load, backend::Store store) {
        return load == backend::Load::keep || store == backend::Store::keep;
    };
    return keeps(attachment.load, attachment.store) || surface.format != surface.texture->stored ||
           (has_stencil(surface.format) && keeps(attachment.stencil_load, attachment.stencil_store));
}

}  // namespace

void PassLog::discard_transients() {
    for (const Entry& entry : entries_) {
        if (entry.surface.texture->desc.transient) discard(*entry.surface.texture, entry.surface.usages, both_aspects);
    }
}

TextureRecord* PassLog::memory_of(TextureRecord& texture) {
    if (!texture.texture->memoryless) return &texture;
    texture.spilled_in = state_.totals.frames;
    if (texture.spill) return texture.spill.get();

    auto spill = std::make_unique<TextureRecord>();
    spill->desc = texture.desc;
    spill->desc.format = spill->stored = texture.stored;
    spill->desc.transient = false;
    spill->usages.resize(spill->subresource_count());
    auto created = state_.device.backend->create_texture(spill->desc, {});
    if (!created) return check_.fail(created.error());
    spill->texture = std::move(*created);
    const backend::Activate activate{spill->texture.get()};
    const auto first = std::find_if(entries_.begin(), entries_.end(),
                                    [&](const Entry& entry) { return entry.surface.texture == &texture; });
    if (first == entries_.end()) {
        batches_.commands().push(activate);
    } else {
        batches_.commands().at<backend::Activate>(first->activation) = activate;
    }
    texture.spill = std::move(spill);
    return texture.spill.get();
}

void PassLog::spill(const Entry& entry) {
    const Surface& surface = entry.surface;
    const auto layer = static_cast<uint32_t>(surface.usages.first - surface.texture->usages.data());
    const TextureView view = TextureView().layer(layer, surface.layers).as(surface.format);
    TextureRecord* memory = memory_of(*surface.texture);
    const ViewRecord* found =
        memory ? check_.find_view(*memory, view, backend::ViewUse::target, TextureShape::none) : nullptr;
    if (found) {
        attachment_of(entry).view = found->view.get();
    } else {
        batches_.commands().drop(entry.pass);
    }
}

void PassLog::end_batch() {
    if (std::exchange(has_memoryless_, false)) {
        for (const Entry& entry : entries_) {
            const bool memoryless = entry.surface.texture->texture->memoryless && !entry.dropped;
            if (memoryless && needs_memory(attachment_of(entry), entry.surface)) spill(entry);
        }
        for (const Entry& entry : entries_) {
            TextureRecord& texture = *entry.surface.texture;
            if (texture.spill && state_.totals.frames > texture.spilled_in + idle_spill_frames)
                batches_.retire(std::move(texture.spill));
        }
    }
    // An empty batch is not sent and keeps its fence, yet native work may follow it.
    for (TextureRecord* texture : discarded_) texture->discarded_in = 0;
    discarded_.clear();
    first_number_ += entries_.size();
    entries_.clear();
}

}  // namespace planish::context
