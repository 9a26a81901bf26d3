/// Work that a draw finds it needs when it is half recorded, and that may end its pass.
#include "context/immediate_context.h"

namespace planish::context {

bool ImmediateContext::redo_draw(const backend::DrawIndexed& draw, DrawCall::Kind kind, bool indexed) {
    Detour& detour = state.detour;
    if (!std::exchange(detour.wanted, false)) return false;
    bool prepared = true;
    for (const Texture target : detour.snapshots) prepared = prepared && take_snapshot(target);
    BufferRecord* fetched = check.peek(std::exchange(detour.to_read, {}));
    if (fetched) prepared = prepared && uploads.fill_shadow(*fetched);
    if (prepared) {
        detour.taken = true;
        --state.totals.draws;
        state.dirty |= dirty_pipeline;
        prepared = prepare_draw_again(draw, kind, indexed);
    }
    if (fetched && fetched->desc.persistent) fetched->shadow_is_current = false;
    detour.taken = false;
    detour.snapshots.clear();
    // Vertices that were copied for this draw do not serve the next.
    state.dirty |= dirty_vertex_buffers;
    return prepared;
}

bool ImmediateContext::take_snapshot(Texture handle) {
    TextureRecord* target = check.find(handle);
    if (!target) return false;
    if (!target->snapshot) {
        TextureDesc desc = target->desc;
        desc.transient = false;
        const Result<Texture> made = state.device.create_texture(desc, {});
        if (!made) return check.fail(made.error());
        uploads.receive_arrivals();
        target->snapshot = *made;
    }
    passes.end();
    TextureRecord& snapshot = *check.peek(target->snapshot);
    for (uint32_t i = 0; i < target->subresource_count(); ++i) {
        const uint32_t mip = i % target->desc.mips, layer = i / target->desc.mips;
        const bool copied = target->desc.transient ? passes.copy_transient(snapshot, layer, *target, layer)
                                                   : uploads.copy_texels(snapshot, {target->snapshot, mip, layer}, {},
                                                                         *target, {handle, mip, layer}, {});
        if (!copied) return false;
    }
    return true;
}

Slice Uploads::padded_copy(BufferRecord& buffer, uint32_t offset, uint32_t bytes, uint32_t size) {
    const Slice slice = batches_.allocate(size);
    if (!slice.buffer) return slice;
    std::fill(slice.data + bytes, slice.data + size, std::byte{});
    buffer.last_use = batches_.fence();
    if (bytes == 0) return slice;
    if (const std::span<const std::byte> known = buffer.on_cpu(); !known.empty()) {
        std::copy_n(known.data() + offset, bytes, slice.data);
        return slice;
    }
    batches_.transfer(
        backend::CopyBuffer{slice.buffer, buffer.at.buffer, slice.offset, buffer.at.offset + offset, bytes},
        UsageRange::of(buffer.usage), batches_.ring_write());
    batches_.note_ring_read();
    return slice;
}

bool Uploads::fill_shadow(BufferRecord& buffer) {
    passes_.end();
    const std::byte* bytes = map_for_reading(buffer, Map::read);
    if (!bytes) return false;
    buffer.shadow.assign(bytes, bytes + buffer.desc.size);
    buffer.shadow_is_current = true;
    return true;
}

}  // namespace planish::context
