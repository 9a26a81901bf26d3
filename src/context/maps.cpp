/// The CPU's way in and out: maps, updates and reads, and the renaming that keeps a write from waiting.
#include <cstring>

#include "context/immediate_context.h"

namespace planish {
namespace context {
namespace {

/// Up to this size, copying the rest of a buffer to rename it is cheaper than splitting a pass.
constexpr uint32_t largest_partial_rename = 64 << 10;

bool reads(Map mode) {
    return mode == Map::read || mode == Map::read_if_ready;
}

template <typename Resource>
Result<std::vector<std::byte>> read_all(ImmediateContext& self, const Resource& resource) {
    std::optional<Error> error;
    self.captured_error = &error;
    const Mapping mapping = self.map(resource, Map::read);
    self.captured_error = nullptr;
    if (error) return *error;
    return std::vector<std::byte>(mapping.data(), mapping.data() + mapping.size());
}

}  // namespace

void ImmediateContext::move_to(BufferRecord& buffer, const Slice& slice) {
    if (buffer.at.page) {
        ring.unpin(buffer.at);
    } else {
        buffer.home_last_use = buffer.last_use;
        buffer.tenant_index = tenants.size();
        tenants.push_back(&buffer);
    }
    if (slice.page) {
        UploadRing::pin(slice);
    } else {
        tenants.back()->tenant_index = buffer.tenant_index;
        tenants[buffer.tenant_index] = tenants.back();
        tenants.pop_back();
    }
    buffer.at = slice;
    buffer.last_use = 0;
    dirty |= buffer.bound_as;
}

bool ImmediateContext::make_writable(BufferRecord& buffer, bool keep_contents) {
    const uint64_t completed = device.timeline.completed();
    if (buffer.last_use <= completed) return true;
    const bool home_is_free = buffer.at.page && buffer.home_last_use <= completed;
    const Slice fresh = home_is_free ? Slice::of(*buffer.home) : allocate(buffer.desc.size);
    if (!fresh.buffer) return false;
    if (keep_contents) std::memcpy(fresh.data, buffer.at.data, buffer.desc.size);
    move_to(buffer, fresh);
    return true;
}

/// A dynamic buffer that is no longer being rewritten goes home, so that its few bytes do not hold a whole page.
void ImmediateContext::evict_tenants() {
    if (evicted_at_turn == ring.turn()) return;
    evicted_at_turn = ring.turn();
    for (size_t i = tenants.size(); i-- > 0;) {
        BufferRecord& buffer = *tenants[i];
        if (buffer.maps || !ring.is_left_behind(buffer.at) || buffer.home_last_use > device.timeline.completed())
            continue;
        std::memcpy(buffer.home->mapped, buffer.at.data, buffer.desc.size);
        move_to(buffer, Slice::of(*buffer.home));
    }
}

bool ImmediateContext::can_displace(const BufferRecord& buffer, uint32_t size) const {
    return buffer.usage.scope_read == hazards.scope() && !pass.sealed &&
           (size == buffer.desc.size || buffer.desc.size <= largest_partial_rename);
}

/// Renames a Memory::gpu buffer that the open pass has read. The slice already holds the bytes of one range.
void ImmediateContext::displace(BufferRecord& buffer, const Slice& slice, uint32_t offset, uint32_t size) {
    if (size < buffer.desc.size) {
        hazards.order(backend::transfer_work, {}, UsageRange::of(buffer.usage), batch->commands);
        for (const auto& [begin, end] : {std::pair(0U, offset), std::pair(offset + size, buffer.desc.size)}) {
            if (begin == end) continue;
            batch->commands.push(backend::CopyBuffer{slice.buffer, buffer.at.buffer, slice.offset + begin,
                                                     buffer.at.offset + begin, end - begin});
        }
    }
    if (!buffer.at.page) displaced.push_back(&buffer);
    buffer.at = slice;
    buffer.shadow_is_current = false;
    dirty |= buffer.bound_as;
}

void ImmediateContext::return_displaced() {
    for (BufferRecord* buffer : displaced) {
        const Slice from = std::exchange(buffer->at, Slice::of(*buffer->home));
        transfer(backend::CopyBuffer{buffer->at.buffer, from.buffer, 0, from.offset, buffer->desc.size}, {},
                 UsageRange::of(buffer->usage));
    }
    displaced.clear();
}

void ImmediateContext::upload(BufferRecord& buffer, uint32_t offset, const Slice& from, uint32_t size) {
    if (size == buffer.desc.size && can_displace(buffer, size)) return displace(buffer, from, 0, size);
    transfer(backend::CopyBuffer{buffer.home.get(), from.buffer, offset, from.offset, size}, {},
             settle(buffer, Access::write));
}

void ImmediateContext::upload(TextureRecord& texture, uint32_t mip, uint32_t layer, const Box& box,
                              const backend::BufferRegion& from) {
    transfer(backend::CopyToTexture{{texture.texture.get(), mip, layer, box}, from}, {},
             settle(texture, texture.range(mip, layer), Access::write));
}

BufferRecord* ImmediateContext::linear_of(const Subresource& subresource) {
    TextureRecord* texture = device.textures.find(subresource.texture);
    if (!texture) return fail_stale("texture"), nullptr;
    if (!check_subresource(*texture, subresource) || !check_single_sample(*texture)) return nullptr;
    texture->linear.resize(texture->subresource_count());
    auto& linear = texture->linear[texture->index_of(subresource.mip, subresource.layer)];
    if (!linear) {
        linear = std::make_unique<BufferRecord>();
        linear->desc.size = Packing(texture->desc.format, mip_box(texture->desc, subresource.mip)).bytes();
        linear->texture = texture;
        linear->mip = subresource.mip;
        linear->layer = subresource.layer;
    }
    if (linear->maps) return fail_mapped(*linear), nullptr;
    return linear.get();
}

bool ImmediateContext::check_single_sample(const TextureRecord& texture) {
    return texture.desc.samples == 1 ||
           fail(ErrorCode::wrong_usage, "{} is multisampled, so the CPU cannot reach it; resolve it first",
                name_of(texture));
}

BufferRecord* ImmediateContext::mirror_of(BufferRecord& storage) {
    TextureRecord* texture = storage.texture;
    if (texture && !check_readable(*texture)) return nullptr;
    const UsageRange source = texture ? settle(*texture, texture->range(storage.mip, storage.layer), Access::read)
                                      : settle(storage, Access::read);
    if (storage.mirror && storage.mirrored_write == source.first->written) return storage.mirror.get();
    if (!storage.mirror) {
        auto made = make_buffer(*device.backend, storage.desc.size, Memory::readback);
        if (!made) return fail(made.error()), nullptr;
        storage.mirror = std::move(*made);
    }
    storage.mirrored_write = source.first->written;
    BufferRecord& mirror = *storage.mirror;
    if (texture) {
        const Box box = mip_box(texture->desc, storage.mip);
        copy_to_linear(mirror, packed_at(mirror.at, {texture->desc.format, box}), *texture,
                       {texture->texture.get(), storage.mip, storage.layer, box});
    } else {
        copy_bytes(mirror, 0, storage, 0, storage.desc.size);
    }
    return &mirror;
}

std::byte* ImmediateContext::map_for_reading(BufferRecord& storage, Map mode) {
    const BufferRecord* source = storage.desc.memory == Memory::gpu ? mirror_of(storage) : &storage;
    if (!source) return nullptr;
    if (source->last_write == batch->fence) submit();
    if (mode == Map::read_if_ready && device.timeline.poll() < source->last_write) return nullptr;
    wait_for(source->last_write);
    if (device.timeline.lost())
        return fail(ErrorCode::device_lost, "the GPU was lost, and its results with it"), nullptr;
    return source->at.data;
}

std::byte* ImmediateContext::map_for_writing(BufferRecord& storage, Map mode) {
    if (storage.desc.memory == Memory::dynamic) [[likely]] {
        return mode == Map::no_overwrite || make_writable(storage, mode == Map::write) ? storage.at.data : nullptr;
    }
    if (storage.desc.memory == Memory::readback || mode != Map::discard) {
        fail(ErrorCode::wrong_usage, "{} cannot be written through this kind of map; create it with Memory::dynamic",
             name_of(storage));
        return nullptr;
    }
    storage.staging = allocate(storage.desc.size);
    if (storage.staging.buffer) UploadRing::pin(storage.staging);
    return storage.staging.data;
}

inline Mapping ImmediateContext::hand_out(BufferRecord& storage, Map mode, std::byte* data) {
    storage.map_mode = mode;
    ++storage.maps;
    ++device.open_maps;
    // A draw that comes before the unmap must look at the resource again, to find it mapped.
    dirty |= storage.bound_as;
    return {this, &storage, data, storage.desc.size, !reads(mode)};
}

[[gnu::noinline]] Mapping ImmediateContext::map_buffer(Buffer handle, Map mode) {
    BufferRecord* buffer = enter("map").find(handle);
    return buffer ? open_map(*buffer, mode) : Mapping();
}

Mapping ImmediateContext::open_map(BufferRecord& storage, Map mode) {
    std::byte* data = reads(mode) ? map_for_reading(storage, mode) : map_for_writing(storage, mode);
    Mapping mapping = data ? hand_out(storage, mode, data) : Mapping();
    if (!data) return mapping;
    if (TextureRecord* texture = storage.texture) {
        const backend::BufferRegion layout = place_in(storage, {});
        mapping.row_pitch_ = layout.row_pitch;
        mapping.slice_pitch_ = layout.slice_pitch;
        ++texture->maps;
        texture->sampled.scope = 0;
        dirty |= dirty_in(Stage::vertex, dirty_views) | dirty_in(Stage::pixel, dirty_views);
        if (hazards.conflicts_with_scope(texture->everything(), Access::read)) end_pass();
    }
    return mapping;
}

[[gnu::noinline]] void ImmediateContext::close_map(BufferRecord& storage) {
    TextureRecord* texture = storage.texture;
    // Until its count of maps drops, a resource that has been destroyed is still there.
    enter("unmap");
    const bool commits = !reads(storage.map_mode) && !(texture ? texture->destroyed : storage.destroyed);
    if (commits) submit_if_due();
    const bool staged = storage.staging.buffer != nullptr;
    if (commits && texture) {
        const Box box = mip_box(texture->desc, storage.mip);
        storage.last_use = batch->fence;
        upload(*texture, storage.mip, storage.layer, box,
               packed_at(staged ? storage.staging : storage.at, {texture->desc.format, box}));
    } else if (commits) {
        upload(storage, 0, storage.staging, storage.desc.size);
    }
    if (staged) ring.unpin(std::exchange(storage.staging, {}));
    if (reads(storage.map_mode)) storage.mirror.reset();
    --storage.maps;
    if (texture) --texture->maps;
}

}  // namespace context

Mapping& Mapping::operator=(Mapping&& other) noexcept {
    if (this == &other) return *this;
    unmap();
    context_ = std::exchange(other.context_, nullptr);
    storage_ = other.storage_;
    data_ = std::exchange(other.data_, nullptr);
    size_ = std::exchange(other.size_, 0);
    writable_ = std::exchange(other.writable_, 0);
    row_pitch_ = other.row_pitch_;
    slice_pitch_ = other.slice_pitch_;
    return *this;
}

void Mapping::write_large(Bytes bytes, size_t offset) const {
    context_->copier.copy(data_ + offset, bytes.data(), bytes.size());
}

void Mapping::refuse_write(size_t bytes, size_t offset) const {
    if (!context_ || bytes == 0) return;
    context_->call = "write";
    if (writable_) {
        context_->fail(ErrorCode::out_of_bounds, "{} bytes at offset {} do not fit the {} that are mapped", bytes,
                       offset, size_);
    } else {
        context_->fail(ErrorCode::wrong_usage, "{} is mapped for reading; map it for writing",
                       name_of(*static_cast<device::BufferRecord*>(storage_)));
    }
}

void Mapping::unmap() {
    context::ImmediateContext* context = std::exchange(context_, nullptr);
    if (!context) return;
    data_ = nullptr;
    size_ = writable_ = 0;
    auto& storage = *static_cast<device::BufferRecord*>(storage_);
    Device::State& device = context->device;
    if ((storage.texture || storage.desc.memory == Memory::gpu) && !device.orphaned && !device.inherited()) {
        context->close_map(storage);
    } else {
        --storage.maps;
    }
    if (--device.open_maps == 0 && device.orphaned) [[unlikely]]
        device.close();
}

Mapping Context::map(Buffer buffer, Map mode) {
    auto& self = context::ImmediateContext::of(*this);
    // A discard for each draw usually moves a buffer along the page that it is already in.
    context::BufferRecord* record = self.device.buffers.find(buffer);
    if (record && mode == Map::discard && !self.is_behind() && !record->maps &&
        record->desc.memory == Memory::dynamic && self.ring.renew(record->at, record->desc.size)) [[likely]] {
        record->last_use = 0;
        return self.hand_out(*record, mode, record->at.data);
    }
    return self.map_buffer(buffer, mode);
}

Mapping Context::map(const Subresource& subresource, Map mode) {
    auto& self = context::ImmediateContext::of(*this).enter("map");
    context::BufferRecord* linear = self.linear_of(subresource);
    return linear ? self.open_map(*linear, mode) : Mapping();
}

void Context::update(Buffer buffer, Bytes data, uint32_t offset) {
    auto& self = context::ImmediateContext::of(*this).enter("update");
    context::BufferRecord* record = self.find(buffer);
    if (!record || data.empty() || !self.check_range(*record, offset, data.size())) return;
    const uint32_t size = data.size();
    const bool shadowed = record->shadow_is_current || size == record->shadow.size();
    if (record->desc.memory == Memory::readback) {
        self.fail(ErrorCode::wrong_usage, "{} is Memory::readback, which only the GPU writes", name_of(*record));
    } else if (record->desc.memory == Memory::dynamic) {
        if (self.make_writable(*record, size < record->desc.size))
            std::memcpy(record->at.data + offset, data.data(), size);
    } else if (self.can_displace(*record, size)) {
        const context::Slice slice = self.allocate(record->desc.size);
        if (!slice.buffer) return;
        std::memcpy(slice.data + offset, data.data(), size);
        self.displace(*record, slice, offset, size);
    } else {
        self.submit_if_due();
        const context::Slice slice = self.allocate(size);
        if (!slice.buffer) return;
        std::memcpy(slice.data, data.data(), size);
        self.upload(*record, offset, slice, size);
    }
    if ((record->shadow_is_current = shadowed)) std::memcpy(record->shadow.data() + offset, data.data(), size);
}

void Context::update(const Subresource& subresource, const TextureData& data, const Box& box) {
    auto& self = context::ImmediateContext::of(*this).enter("update");
    context::TextureRecord* texture = self.find(subresource.texture);
    if (!texture || box.empty() || !self.check_subresource(*texture, subresource) ||
        !self.check_single_sample(*texture))
        return;
    const std::optional<Box> place = self.check_box(*texture, subresource.mip, box);
    if (!place) return;
    const Packing packing(texture->desc.format, *place);
    const auto rows = context::complete(data, packing);
    if (!rows) return void(self.fail(rows.error()));
    if (!texture->texture)
        return void(
            self.fail(ErrorCode::wrong_usage, "{} is Memory::readback, which only the GPU writes", name_of(*texture)));

    self.submit_if_due();
    backend::BufferRegion staged;
    if (texture->desc.memory == Memory::dynamic) {
        context::BufferRecord& linear = *texture->linear[texture->index_of(subresource.mip, subresource.layer)];
        if (!self.make_writable(linear, packing.bytes() < linear.desc.size)) return;
        linear.last_use = self.batch->fence;
        staged = context::place_in(linear, *place);
    } else {
        staged = context::packed_at(self.allocate(packing.bytes()), packing);
        if (!staged.buffer) return;
    }
    context::copy_rows(staged.buffer->mapped + staged.offset, staged.row_pitch, staged.slice_pitch, *rows, packing,
                       self.copier);
    self.upload(*texture, subresource.mip, subresource.layer, *place, staged);
}

Result<std::vector<std::byte>> Context::read(Buffer buffer) {
    return context::read_all(context::ImmediateContext::of(*this), buffer);
}

Result<std::vector<std::byte>> Context::read(const Subresource& subresource) {
    return context::read_all(context::ImmediateContext::of(*this), subresource);
}

}  // namespace planish
