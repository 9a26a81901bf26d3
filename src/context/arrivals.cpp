#include "context/uploads.h"

namespace planish::context {

void Uploads::receive_arrivals() {
    state_.device.inbox.collect(arrivals_);
    for (Arrival& arrival : arrivals_) {
        if (!arrival.needs_contents) continue;
        if (arrival.resource->kind == Record::Kind::buffer) {
            initialise(static_cast<BufferRecord&>(*arrival.resource), arrival.staging.get());
        } else {
            initialise(static_cast<TextureRecord&>(*arrival.resource), arrival);
        }
        if (arrival.staging) batches_.retire(std::move(arrival.staging), true);
    }
    arrivals_.clear();
}

void Uploads::initialise(BufferRecord& buffer, const BufferRecord* staging) {
    // The two ranges are apart, so they need no barrier between them.
    const uint32_t staged = staging ? staging->padded_size() : 0;
    batches_.hazards.order(backend::transfer_work, {}, UsageRange::of(buffer.usage), batches_.commands());
    if (staging) batches_.commands().push(backend::CopyBuffer{buffer.home.get(), staging->home.get(), 0, 0, staged});
    if (staged < buffer.padded_size())
        batches_.commands().push(backend::FillBuffer{buffer.home.get(), staged, buffer.padded_size() - staged, 0});
}

void Uploads::initialise(TextureRecord& texture, const Arrival& arrival) {
    const TextureDesc& desc = texture.desc;
    batches_.commands().push(backend::Activate{texture.texture.get()});
    if (desc.transient) return;
    if (arrival.staged_subresources < texture.subresource_count() || has_stencil(desc.format))
        batches_.transfer(backend::ClearTexture{texture.texture.get(), 0, desc.mips, 0, desc.layers, {}}, {},
                          texture.everything());
    uint32_t offset = 0;
    for (uint32_t i = 0; i < arrival.staged_subresources; ++i) {
        const Packing packing(texture.stored, mip_box(desc, i % desc.mips));
        const uint32_t mip = i % desc.mips, layer = i / desc.mips;
        const backend::BufferRegion from =
            packed_at({.buffer = arrival.staging->home.get(), .offset = offset}, packing);
        batches_.transfer(backend::CopyToTexture{texture.region(mip, layer, mip_box(desc, mip)), from}, {},
                          texture.range(mip, layer));
        offset += round_up(packing.bytes(), staging_alignment);
    }
}

BufferRecord* Uploads::counter_of(BufferRecord& buffer) {
    if (!buffer.counter) {
        auto made = make_buffer(*state_.device.backend, sizeof(uint32_t), Memory::gpu);
        if (!made) return check_.fail(made.error());
        buffer.counter = std::move(*made);
        initialise(*buffer.counter, nullptr);
    }
    return buffer.counter.get();
}

}  // namespace planish::context
