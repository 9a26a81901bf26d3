#include "context/pass_log.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace planish::context {

using backend::Load;
using backend::Store;

namespace {

uint8_t undefined_throughout(const UsageRange& range) {
    uint8_t aspects = both_aspects;
    range.for_each([&](const Usage& usage) { aspects &= usage.undefined; });
    return aspects;
}

/// Comparing them one by one would take longer than the rest of a merge.
bool same_formats(const backend::TargetFormats& a, const backend::TargetFormats& b) {
    static_assert(std::has_unique_object_representations_v<backend::TargetFormats>);
    return std::memcmp(&a, &b, sizeof a) == 0;
}

}  // namespace

UsageRange range_of(TextureRecord& texture, const TextureView& view) {
    const TextureDesc& desc = texture.desc;
    const bool volume = desc.type == TextureType::texture_3d;
    const uint32_t layer = volume ? 0 : view.first_layer;
    if (view.empty() || view.first_mip >= desc.mips || layer >= desc.layers) return {};
    return texture.range(view.first_mip, std::min<uint32_t>(view.mip_count, desc.mips - view.first_mip), layer,
                         std::min<uint32_t>(view.layer_count, desc.layers - layer));
}

void PassLog::skip_loads(const Surface& surface, backend::Attachment& attachment) const {
    const uint8_t undefined = undefined_throughout(surface.usages);
    if (!undefined || (surface.texture->exposed && surface.texture->discarded_in != batches_.fence())) return;
    if (undefined & color_or_depth_aspect && attachment.load == Load::keep) attachment.load = Load::discard;
    if (undefined & stencil_aspect && attachment.stencil_load == Load::keep) attachment.stencil_load = Load::discard;
}

PassLog::Entry* PassLog::last_use_of(const Usage& usage) {
    return usage.attached >= first_number_ ? &entries_[usage.attached - first_number_] : nullptr;
}

bool PassLog::is_last_use(const Entry& entry) const {
    const uint64_t number = first_number_ + (&entry - entries_.data());
    return !entry.surface.usages.any([&](const Usage& usage) { return usage.attached != number; });
}

std::span<PassLog::Entry> PassLog::find_interrupted(const Pass& pass) {
    const auto surfaces = std::span(pass.surfaces).first(pass.count);
    const auto bound = std::ranges::find_if(surfaces, &Surface::texture);
    Entry* const first = bound == surfaces.end() ? nullptr : last_use_of(*bound->usages.first);
    if (!first || !first->movable || first->marks != pass.marks) return {};
    const backend::RenderPass& earlier = command_of(*first);
    if (!same_formats(earlier.formats, pass.command.formats) || earlier.read_only_depth != pass.command.read_only_depth)
        return {};

    // Equal formats mean that the same targets are bound in both.
    Entry* entry = first;
    for (uint32_t index = 0; index < pass.count; ++index) {
        if (!surfaces[index].texture) continue;
        const backend::Attachment& next = pass.attachments[index];
        if (entry->index != index || entry->surface.view != surfaces[index].view || !is_last_use(*entry) ||
            attachment_of(*entry).resolve || next.load == Load::clear || next.stencil_load == Load::clear)
            return {};
        ++entry;
    }
    return {first, entry};
}

void PassLog::take_over(Pass& pass, std::span<Entry> earlier) {
    for (Entry& entry : earlier) {
        const backend::Attachment& first = attachment_of(entry);
        backend::Attachment& attachment = pass.attachments[entry.index];
        attachment.load = first.load;
        attachment.stencil_load = first.stencil_load;
        attachment.clear = first.clear;
        entry.dropped = true;
    }
    const Entry& any = earlier.front();
    batches_.draws().skip(any.gap, pass.command.begin);
    pass.command.begin = command_of(any).begin;
    pass.command.tile_work |= command_of(any).tile_work;
    batches_.commands().drop(any.pass);
    --state_.totals.render_passes;
}

[[gnu::flatten]] void PassLog::close(Pass& pass) {
    const size_t gap = batches_.draws().size();
    batches_.draws().push_gap();
    pass.command.end = batches_.draws().size();
    const std::span<Entry> earlier = find_interrupted(pass);
    batches_.hazards.close_scope(backend::render_work, batches_.commands());
    const bool merges = !earlier.empty() && batches_.hazards.postpone_reads(earlier.front().epoch);
    if (merges) take_over(pass, earlier);
    add(pass, gap, merges ? earlier.front().epoch : batches_.hazards.epoch());
}

void PassLog::add(const Pass& pass, size_t gap, uint64_t epoch) {
    backend::CommandList& commands = batches_.commands();
    const size_t first = entries_.size();
    for (uint32_t index = 0; index < pass.count; ++index) {
        const Surface& surface = pass.surfaces[index];
        if (!surface.texture) continue;
        const uint64_t number = first_number_ + entries_.size();
        surface.usages.for_each([&](Usage& usage) { usage.attached = number; });
        entries_.push_back({surface, index, 0, commands.size(), gap, epoch, pass.marks, pass.movable});
        if (!surface.texture->texture->memoryless) continue;
        has_memoryless_ = true;
        if (!surface.texture->spill) commands.push(backend::Activate{});
    }
    for (Entry& entry : std::span(entries_).subspan(first)) entry.pass = commands.size();
    std::copy_n(pass.attachments.begin(), pass.count, commands.push<backend::Attachment>(pass.command, pass.count));
    ++state_.totals.render_passes;
}

void PassLog::discard(TextureRecord& texture, const UsageRange& range, uint8_t aspects) {
    // The slices of a 3D texture are not tracked apart.
    if (texture.desc.type == TextureType::texture_3d) return;
    if (!has_stencil(texture.desc.format)) aspects = aspects & color_or_depth_aspect ? both_aspects : 0;
    if (std::exchange(texture.discarded_in, batches_.fence()) != batches_.fence()) {
        discarded_.push_back(&texture);
        if (texture.exposed) texture.everything().for_each([](Usage& usage) { usage.undefined = 0; });
    }
    range.for_each([&](Usage& usage) { usage.undefined |= aspects; });

    const Entry* seen = nullptr;
    range.for_each([&](const Usage& usage) {
        const Entry* entry = last_use_of(usage);
        if (!entry || std::exchange(seen, entry) == entry) return;
        if (command_of(*entry).breakable || !is_last_use(*entry)) return;
        const uint8_t undefined = undefined_throughout(entry->surface.usages);
        if (undefined & color_or_depth_aspect) attachment_of(*entry).store = Store::discard;
        if (undefined & stencil_aspect) attachment_of(*entry).stencil_store = Store::discard;
    });
}

bool PassLog::can_resolve(const backend::RenderPass& pass, const backend::Attachment& attachment, const Surface& from,
                          const Surface& to) {
    return !attachment.resolve && from.layers == 1 && from.format == to.format && pass.width == to.width &&
           pass.height == to.height;
}

bool PassLog::add_resolve(const Usage& samples, const Surface& to) {
    const Entry* entry = last_use_of(samples);
    if (!entry || samples.undefined || !batches_.hazards.is_idle(to.usages) ||
        !can_resolve(command_of(*entry), attachment_of(*entry), entry->surface, to))
        return false;
    attachment_of(*entry).resolve = to.view;
    batches_.hazards.order(backend::fragment_work, {}, to.usages, batches_.commands());
    return true;
}

}  // namespace planish::context
