/// The CPU's way in and out: maps, updates and reads, and the renaming that keeps a write from waiting.
#include <cstring>

#include "context/immediate_context.h"

namespace planish {
namespace context {
namespace {

constexpr std::string_view only_gpu_writes = "{} is Memory::readback, which only the GPU writes";

bool reads(Map mode) {
    return mode == Map::read || mode == Map::read_if_ready;
}

void let_go(Device::State& device) {
    if (--device.holders == 0) device.close();
}

[[gnu::noinline]] void close_staged_map(ImmediateContext& self, BufferRecord& storage) {
    // Until its count of maps drops, a resource that has been destroyed is still there.
    if (!self.state.device.inherited()) self.enter("unmap").uploads.close_map(storage);
    let_go(self.state.device);
}

template <typename Resource>
Result<std::vector<std::byte>> read_all(ImmediateContext& self, const Resource& resource) {
    Mapping mapping;
    if (const auto error = self.check.capture([&] { mapping = self.map(resource, Map::read); })) return *error;
    return std::vector<std::byte>(mapping.data(), mapping.data() + mapping.size());
}

}  // namespace

bool Uploads::make_writable(BufferRecord& buffer, bool keep_contents) {
    const uint64_t completed = state_.device.timeline.completed();
    if (buffer.last_use <= completed) return true;
    const bool home_is_free = buffer.at.page && buffer.home_last_use <= completed;
    const Slice fresh = home_is_free ? Slice::of(*buffer.home) : batches_.allocate(buffer.desc.size);
    if (!fresh.buffer) return false;
    if (keep_contents) std::memcpy(fresh.data, buffer.at.data, buffer.desc.size);
    batches_.ring.move(buffer, fresh);
    state_.dirty |= buffer.bound_as;
    return true;
}

void Uploads::upload(BufferRecord& buffer, uint32_t offset, const Slice& from, uint32_t size) {
    if (size == buffer.desc.size && passes_.can_rename(buffer, size)) return passes_.rename(buffer, from, 0, size);
    batches_.transfer(backend::CopyBuffer{buffer.home.get(), from.buffer, offset, from.offset, size}, {},
                      passes_.settle(buffer, Access::write));
}

void Uploads::upload(TextureRecord& texture, uint32_t mip, uint32_t layer, const Box& box,
                     const backend::BufferRegion& given) {
    const backend::BufferRegion from = texture.is_converted() ? convert_upload(texture, mip, layer, box, given) : given;
    if (!from.buffer) return;
    passes_.overwrite(texture, mip, layer, box);
    batches_.transfer(backend::CopyToTexture{texture.region(mip, layer, box), from}, {},
                      passes_.settle(texture, texture.range(mip, layer), Access::write));
}

BufferRecord* Uploads::linear_of(const Subresource& subresource) {
    TextureRecord* texture = state_.device.textures.find(subresource.texture);
    if (!texture) return check_.fail_stale("texture");
    if (!check_.subresource(*texture, subresource) || !check_.single_sample(*texture) || !check_.lasting(*texture))
        return nullptr;
    texture->linear.resize(texture->subresource_count());
    auto& linear = texture->linear[texture->index_of(subresource.mip, subresource.layer)];
    if (!linear) {
        linear = std::make_unique<BufferRecord>();
        linear->desc.size = Packing(texture->desc.format, mip_box(texture->desc, subresource.mip)).bytes();
        linear->texture = texture;
        linear->mip = subresource.mip;
        linear->layer = subresource.layer;
    }
    if (linear->maps) return check_.fail_mapped(*linear);
    return linear.get();
}

BufferRecord* Uploads::mirror_of(BufferRecord& storage) {
    TextureRecord* texture = storage.texture;
    if (texture && !check_.readable(*texture)) return nullptr;
    const UsageRange source = texture
                                  ? passes_.settle(*texture, texture->range(storage.mip, storage.layer), Access::read)
                                  : passes_.settle(storage, Access::read);
    if (storage.mirror && storage.mirrored_write == source.first->written) return storage.mirror.get();
    if (!storage.mirror) {
        const uint32_t size =
            texture ? Packing(texture->stored, mip_box(texture->desc, storage.mip)).bytes() : storage.desc.size;
        auto made = make_buffer(*state_.device.backend, size, Memory::readback);
        if (!made) return check_.fail(made.error());
        storage.mirror = std::move(*made);
    }
    storage.mirrored_write = source.first->written;
    BufferRecord& mirror = *storage.mirror;
    if (texture) {
        const Box box = mip_box(texture->desc, storage.mip);
        download(mirror, packed_at(mirror.at, {texture->stored, box}), *texture, storage.mip, storage.layer, box);
    } else {
        copy_bytes(mirror, 0, storage, 0, storage.desc.size);
    }
    return &mirror;
}

std::byte* Uploads::map_for_reading(BufferRecord& storage, Map mode) {
    TextureRecord* texture = storage.texture;
    if (texture && !texture->originals.empty())
        return texture->originals[texture->index_of(storage.mip, storage.layer)].data();
    // The count of stream output may be in the shadow alone.
    if (storage.shadow_is_current && storage.desc.size == sizeof(uint32_t)) return storage.shadow.data();
    // Nothing counts the writes through a persistent map, so no earlier mirror can be trusted.
    if (storage.desc.persistent && mode == Map::read) storage.mirrored_write = UINT64_MAX;
    const BufferRecord* source = storage.desc.memory == Memory::gpu ? mirror_of(storage) : &storage;
    if (!source) return nullptr;
    if (source->last_write == batches_.fence()) passes_.submit();
    if (mode == Map::read_if_ready && state_.device.timeline.poll() < source->last_write) return nullptr;
    batches_.wait_for(source->last_write);
    if (state_.device.timeline.lost())
        return check_.fail(ErrorCode::device_lost, "the GPU was lost, and its results with it");
    return source != &storage && texture && texture->is_converted() ? convert_back(storage, source->at.data)
                                                                    : source->at.data;
}

std::byte* Uploads::map_for_writing(BufferRecord& storage, Map mode) {
    if (storage.desc.memory == Memory::dynamic) [[likely]] {
        return mode == Map::no_overwrite || make_writable(storage, mode == Map::write) ? storage.at.data : nullptr;
    }
    if (storage.desc.memory == Memory::readback || mode != Map::discard)
        return check_.fail(ErrorCode::wrong_usage,
                           "{} cannot be written through this kind of map; create it with Memory::dynamic",
                           name_of(storage));
    storage.staging = batches_.allocate(storage.desc.size);
    if (storage.staging.buffer) UploadRing::pin(storage.staging);
    return storage.staging.data;
}

void Uploads::close_map(BufferRecord& storage) {
    TextureRecord* texture = storage.texture;
    const bool commits = !reads(storage.map_mode) && !(texture ? texture->destroyed : storage.destroyed);
    if (commits) passes_.submit_if_due();
    const bool staged = storage.staging.buffer != nullptr;
    if (commits && texture) {
        const Box box = mip_box(texture->desc, storage.mip);
        storage.last_use = batches_.fence();
        upload(*texture, storage.mip, storage.layer, box,
               packed_at(staged ? storage.staging : storage.at, {texture->desc.format, box}));
    } else if (commits) {
        upload(storage, 0, storage.staging, storage.desc.size);
    }
    if (staged) batches_.ring.unpin(std::exchange(storage.staging, {}));
    if (reads(storage.map_mode)) storage.mirror.reset();
    --storage.maps;
    if (texture) --texture->maps;
}

void Uploads::update(Buffer buffer, Bytes data, uint32_t offset) {
    BufferRecord* record = check_.find(buffer);
    if (!record || data.empty() || !check_.range(*record, offset, data.size())) return;
    const uint32_t size = data.size();
    const bool shadowed = !record->desc.persistent && (record->shadow_is_current || size == record->shadow.size());
    if (record->desc.memory == Memory::readback) {
        check_.fail(ErrorCode::wrong_usage, only_gpu_writes, name_of(*record));
    } else if (record->desc.memory == Memory::dynamic) {
        ++record->cpu_writes;
        if (make_writable(*record, size < record->desc.size)) std::memcpy(record->at.data + offset, data.data(), size);
    } else if (passes_.can_rename(*record, size)) {
        const Slice slice = batches_.allocate(record->desc.size);
        if (!slice.buffer) return;
        std::memcpy(slice.data + offset, data.data(), size);
        passes_.rename(*record, slice, offset, size);
    } else {
        passes_.submit_if_due();
        const Slice slice = batches_.allocate(size);
        if (!slice.buffer) return;
        std::memcpy(slice.data, data.data(), size);
        upload(*record, offset, slice, size);
    }
    record->shadow_is_current = shadowed;
    if (shadowed) std::memcpy(record->shadow.data() + offset, data.data(), size);
}

void Uploads::update(const Subresource& subresource, const TextureData& data, const Box& box) {
    TextureRecord* texture = check_.find(subresource.texture);
    if (!texture || box.empty() || !check_.subresource(*texture, subresource) || !check_.single_sample(*texture) ||
        !check_.lasting(*texture))
        return;
    const std::optional<Box> place = check_.box(*texture, subresource.mip, box);
    if (!place) return;
    const Packing packing(texture->desc.format, *place);
    const auto rows = complete(data, packing);
    if (!rows) return check_.reject(rows.error());
    if (!texture->texture) return check_.reject(ErrorCode::wrong_usage, only_gpu_writes, name_of(*texture));

    passes_.submit_if_due();
    backend::BufferRegion staged;
    if (texture->desc.memory == Memory::dynamic) {
        BufferRecord& linear = *texture->linear[texture->index_of(subresource.mip, subresource.layer)];
        if (!make_writable(linear, packing.bytes() < linear.desc.size)) return;
        linear.last_use = batches_.fence();
        staged = place_in(linear, *place);
    } else {
        staged = packed_at(batches_.allocate(packing.bytes()), packing);
        if (!staged.buffer) return;
    }
    copy_rows(staged.buffer->mapped + staged.offset, staged.row_pitch, staged.slice_pitch, *rows, packing, copier_);
    upload(*texture, subresource.mip, subresource.layer, *place, staged);
}

inline Mapping ImmediateContext::hand_out(BufferRecord& storage, Map mode, std::byte* data) {
    storage.map_mode = mode;
    storage.cpu_writes += !reads(mode);
    ++storage.maps;
    ++state.device.holders;
    // A draw that comes before the unmap must look at the resource again, to find it mapped.
    const bool is_only_fetched = !(storage.bound_as & ~(dirty_vertex_data | dirty_index_buffer));
    if (mode == Map::no_overwrite && is_only_fetched && !storage.texture && !state.appended) {
        state.appended = &storage;
        state.dirty |= dirty_appended;
    } else {
        state.dirty |= storage.bound_as;
    }
    return {this, &storage, data, storage.desc.size, !reads(mode)};
}

[[gnu::noinline]] Mapping ImmediateContext::map_buffer(Buffer handle, Map mode) {
    return open_map(enter("map").check.find(handle), mode);
}

Mapping ImmediateContext::map_persistently(BufferRecord& buffer) {
    if (!buffer.desc.persistent) {
        check.reject(ErrorCode::wrong_usage, "{} cannot stay mapped; only a buffer with .persistent = true can",
                     name_of(buffer));
        return {};
    }
    ++buffer.persistent_maps;
    ++state.device.holders;
    return {this, &buffer, buffer.home->mapped, buffer.desc.size, true};
}

Mapping ImmediateContext::open_map(BufferRecord* found, Map mode) {
    if (!found) return {};
    BufferRecord& storage = *found;
    if (mode == Map::persistent) return map_persistently(storage);
    std::byte* data = reads(mode) ? uploads.map_for_reading(storage, mode) : uploads.map_for_writing(storage, mode);
    if (!data) return {};
    Mapping mapping = hand_out(storage, mode, data);
    if (TextureRecord* texture = storage.texture) {
        const backend::BufferRegion layout = place_in(storage, {});
        mapping.row_pitch_ = layout.row_pitch;
        mapping.slice_pitch_ = layout.slice_pitch;
        ++texture->maps;
        texture->sampled.scope = 0;
        for (const Stage stage : graphics_stages) state.dirty |= dirty_in(stage, dirty_views);
        if (batches.hazards.conflicts_with_scope(texture->everything(), Access::read)) passes.end();
    }
    return mapping;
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
    context_->uploads.copy_on_cpu(data_ + offset, bytes);
}

void Mapping::refuse_write(size_t bytes, size_t offset) const {
    if (!context_ || bytes == 0) return;
    context::Validator& check = context_->check.in("write");
    if (writable_)
        return check.reject(ErrorCode::out_of_bounds, "{} bytes at offset {} do not fit the {} that are mapped", bytes,
                            offset, size_);
    check.fail(ErrorCode::wrong_usage, "{} is mapped for reading; map it for writing",
               name_of(*static_cast<device::BufferRecord*>(storage_)));
}

void Mapping::unmap() {
    context::ImmediateContext* context = std::exchange(context_, nullptr);
    if (!context) return;
    const std::byte* data = std::exchange(data_, nullptr);
    size_ = writable_ = 0;
    auto& storage = *static_cast<device::BufferRecord*>(storage_);
    if (storage.desc.persistent && data == storage.home->mapped) [[unlikely]] {
        --storage.persistent_maps;
    } else if (storage.texture || storage.desc.memory == Memory::gpu) {
        return context::close_staged_map(*context, storage);
    } else {
        --storage.maps;
    }
    if (context::ContextState& state = context->state; state.appended == &storage) {
        state.appended = nullptr;
        state.dirty &= ~context::dirty_appended;
    }
    context::let_go(context->state.device);
}

Mapping Context::map(Buffer buffer, Map mode) {
    auto& self = context::ImmediateContext::of(*this);
    context::BufferRecord* record = self.state.device.buffers.find(buffer);
    if (!record || self.is_behind() || record->maps || record->desc.memory != Memory::dynamic) [[unlikely]]
        return self.map_buffer(buffer, mode);
    // A discard for each draw usually moves a buffer along the page that it is already in.
    if (mode == Map::discard && self.batches.ring.renew(record->at, record->desc.size)) [[likely]] {
        record->last_use = 0;
        return self.hand_out(*record, Map::discard, record->at.data);
    }
    return mode == Map::no_overwrite ? self.hand_out(*record, mode, record->at.data) : self.map_buffer(buffer, mode);
}

Mapping Context::map(const Subresource& subresource, Map mode) {
    auto& self = context::ImmediateContext::of(*this).enter("map");
    return self.open_map(self.uploads.linear_of(subresource), mode);
}

void Context::update(Buffer buffer, Bytes data, uint32_t offset) {
    context::ImmediateContext::of(*this).enter("update").uploads.update(buffer, data, offset);
}

void Context::update(const Subresource& subresource, const TextureData& data, const Box& box) {
    context::ImmediateContext::of(*this).enter("update").uploads.update(subresource, data, box);
}

Result<std::vector<std::byte>> Context::read(Buffer buffer) {
    return context::read_all(context::ImmediateContext::of(*this), buffer);
}

Result<std::vector<std::byte>> Context::read(const Subresource& subresource) {
    return context::read_all(context::ImmediateContext::of(*this), subresource);
}

}  // namespace planish
