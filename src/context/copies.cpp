/// Transfers from one resource to another.
#include "context/immediate_context.h"

namespace planish {
namespace context {
namespace {

bool overlap(uint64_t a, uint64_t b, uint64_t size) {
    return a < b + size && b < a + size;
}

bool can_copy(Format to, Format from) {
    if (has_depth(to) || has_depth(from)) return to == from;
    return info(to).block_bytes == info(from).block_bytes && info(to).block_edge == info(from).block_edge &&
           info(to).block_height == info(from).block_height;
}

bool is_block_for_texel(Format to, Format from) {
    return is_compressed(to) != is_compressed(from) && info(to).block_bytes == info(from).block_bytes;
}

}  // namespace

backend::BufferRegion place_in(const BufferRecord& linear, const Box& box) {
    const backend::BufferRegion place = place_in(linear.texture->desc, linear.mip, box);
    return {linear.at.buffer, linear.at.offset + place.offset, place.row_pitch, place.slice_pitch};
}

backend::BufferRegion place_in(const TextureDesc& desc, uint32_t mip, const Box& box) {
    const FormatInfo& block = info(desc.format);
    backend::BufferRegion place = packed_at({}, {desc.format, mip_box(desc, mip)});
    place.offset += box.z * place.slice_pitch + box.y / block.block_height * place.row_pitch +
                    box.x / block.block_edge * block.block_bytes;
    return place;
}

template <typename Resource>
bool Uploads::begin_write(const Resource& resource) {
    // Readbacks that come together share a batch.
    if (resource.desc.memory != Memory::readback || !batches_.has_readback()) passes_.submit_if_due();
    return resource.desc.memory != Memory::dynamic ||
           check_.fail(ErrorCode::wrong_usage,
                       "{} is Memory::dynamic, which only the CPU writes; create it with Memory::gpu",
                       name_of(resource));
}

void Uploads::copy_bytes(BufferRecord& to, uint32_t to_offset, BufferRecord& from, uint32_t from_offset,
                         uint32_t size) {
    const UsageRange read = passes_.settle(from, Access::read), written = passes_.settle(to, Access::write);
    batches_.transfer(backend::CopyBuffer{to.at.buffer, from.at.buffer, to_offset, from.at.offset + from_offset, size},
                      read, written);
}

void Uploads::copy_into_dynamic(Buffer to, const BufferRecord& target, uint32_t to_offset, BufferRecord& from,
                                uint32_t from_offset, uint32_t size) {
    check_.tolerate(Habit::copy_to_dynamic, ErrorCode::wrong_usage,
                    "{} is Memory::dynamic, so the CPU makes the copy, and may wait; create it with Memory::gpu",
                    target);
    const std::byte* bytes = from.on_cpu().empty() ? map_for_reading(from, Map::read) : from.on_cpu().data();
    if (bytes) update(to, std::vector<std::byte>(bytes + from_offset, bytes + from_offset + size), to_offset);
}

void Uploads::download(BufferRecord& to, const backend::BufferRegion& place, TextureRecord& from, uint32_t mip,
                       uint32_t layer, const Box& box) {
    const UsageRange read = passes_.settle(from, from.range(mip, layer), Access::read);
    batches_.transfer(backend::CopyFromTexture{place, from.region(mip, layer, box)}, read,
                      passes_.settle(to, Access::write));
}

bool Uploads::copy_texels(TextureRecord& to, const Subresource& to_part, const Origin& at, TextureRecord& from,
                          const Subresource& from_part, const Box& box) {
    if (!check_.subresource(to, to_part) || !check_.subresource(from, from_part)) return false;
    if (!can_copy(to.desc.format, from.desc.format) || to.desc.samples != from.desc.samples ||
        (to.desc.type == TextureType::texture_1d) != (from.desc.type == TextureType::texture_1d)) {
        return check_.fail(ErrorCode::format_mismatch,
                           "{} and {} differ in texel size, sample count or type; draw or resolve instead",
                           name_of(from), name_of(to));
    }
    if (!to.texture && !from.texture)
        return check_.fail(ErrorCode::wrong_usage, "both textures are Memory::readback; map them instead");
    const std::optional<Box> source = check_.box(from, from_part.mip, box);
    const std::optional<Box> place =
        source ? check_.box(to, to_part.mip, {at.x, at.y, at.z, source->width, source->height, source->depth}) : source;
    if (!place) return false;
    if (place->width != source->width || place->height != source->height) {
        return check_.fail(ErrorCode::misaligned,
                           "the box covers a whole block of {}, but only part of one of {}; use update", name_of(from),
                           name_of(to));
    }
    if (&to == &from && to_part.mip == from_part.mip && to_part.layer == from_part.layer &&
        overlap(place->x, source->x, place->width) && overlap(place->y, source->y, place->height) &&
        overlap(place->z, source->z, place->depth)) {
        return check_.fail(ErrorCode::input_is_target, "the two boxes of {} overlap; copy through another texture",
                           name_of(to));
    }

    if (!check_.readable(from) || !check_.lasting(from) || !check_.lasting(to)) return false;
    const bool stored_alike = to.texture && from.texture && to.desc.format == from.desc.format && to.originals.empty();
    if ((to.is_converted() || from.is_converted()) && !stored_alike) [[unlikely]]
        return copy_converted(to, to_part, *place, from_part, *source);
    if (!to.texture) {
        BufferRecord& linear = *to.linear[to.index_of(to_part.mip, to_part.layer)];
        download(linear, place_in(linear, *place), from, from_part.mip, from_part.layer, *source);
        return true;
    }
    passes_.overwrite(to, to_part.mip, to_part.layer, *place);
    const UsageRange written = passes_.settle(to, to.range(to_part.mip, to_part.layer), Access::write);
    const backend::TextureRegion region = to.region(to_part.mip, to_part.layer, *place);
    if (from.texture) {
        batches_.transfer(backend::CopyTexture{region, from.region(from_part.mip, from_part.layer, *source)},
                          passes_.settle(from, from.range(from_part.mip, from_part.layer), Access::read), written);
    } else {
        BufferRecord& linear = *from.linear[from.index_of(from_part.mip, from_part.layer)];
        batches_.transfer(backend::CopyToTexture{region, place_in(linear, *source)},
                          passes_.settle(linear, Access::read), written);
    }
    return true;
}

uint64_t Uploads::hand_over(Texture source, const backend::Texture& frame) {
    TextureRecord* texture = check_.find(source);
    if (!texture || !check_.lasting(*texture)) return 0;
    if (!texture->texture) {
        check_.fail(ErrorCode::wrong_usage, "{} is Memory::readback, which cannot be shown", name_of(*texture));
        return 0;
    }
    const backend::TextureRegion from = texture->region(0, 0, mip_box(texture->desc, 0)), to{&frame, 0, 0, from.box};
    const UsageRange read = passes_.settle(*texture, texture->range(0, 0), Access::read);
    batches_.commands().push(backend::Activate{&frame});
    if (texture->desc.samples > 1) {
        batches_.transfer(backend::Resolve{to, from}, read, {});
    } else {
        batches_.transfer(backend::CopyTexture{to, from}, read, {});
    }
    batches_.commands().push(backend::HandOver{&frame, backend::Passage::to_device});
    passes_.discard_transients();
    return passes_.submit();
}

}  // namespace context

using context::Access;

void Context::copy(Buffer to, const BufferView& from, uint32_t to_offset) {
    auto& self = context::ImmediateContext::of(*this).enter("copy");
    context::BufferRecord* source = self.check.find(from.buffer);
    context::BufferRecord* target = source ? self.check.find(to) : nullptr;
    const uint32_t size = target ? self.check.view_size(*source, from).value_or(0) : 0;
    if (!size || !self.check.range(*target, to_offset, size)) return;
    if (source == target && context::overlap(to_offset, from.offset, size))
        return self.check.reject(ErrorCode::input_is_target,
                                 "the two ranges of {} overlap; copy through another buffer", name_of(*source));
    if (target->desc.memory == Memory::dynamic)
        return self.uploads.copy_into_dynamic(to, *target, to_offset, *source, from.offset, size);
    if (self.uploads.begin_write(*target)) self.uploads.copy_bytes(*target, to_offset, *source, from.offset, size);
}

void Context::copy(Texture to, Texture from) {
    auto& self = context::ImmediateContext::of(*this).enter("copy");
    context::TextureRecord* source = self.check.find(from);
    context::TextureRecord* target = source ? self.check.find(to) : nullptr;
    if (!target || !self.uploads.begin_write(*target)) return;
    const TextureDesc &a = source->desc, &b = target->desc;
    if (a.width != b.width || a.height != b.height || a.depth != b.depth || a.mips != b.mips || a.layers != b.layers)
        return self.check.reject(ErrorCode::out_of_bounds, "{} and {} differ in size, mips or layers; use copy_region",
                                 name_of(*source), name_of(*target));
    for (uint32_t i = 0; i < source->subresource_count(); ++i) {
        const uint32_t mip = i % a.mips, layer = i / a.mips;
        if (!self.uploads.copy_texels(*target, {to, mip, layer}, {}, *source, {from, mip, layer}, {})) return;
    }
}

void Context::copy_region(const Subresource& to, const Origin& at, const Subresource& from, const Box& box) {
    auto& self = context::ImmediateContext::of(*this).enter("copy_region");
    context::TextureRecord* source = self.check.find(from.texture);
    context::TextureRecord* target = source ? self.check.find(to.texture) : nullptr;
    if (!target || box.empty() || !self.uploads.begin_write(*target)) return;
    if (context::is_block_for_texel(target->desc.format, source->desc.format))
        return self.copy_blocks(to, at, from, box);
    self.uploads.copy_texels(*target, to, at, *source, from, box);
}

void Context::resolve(const Subresource& to, const Subresource& from) {
    auto& self = context::ImmediateContext::of(*this).enter("resolve");
    context::TextureRecord* source = self.check.find(from.texture);
    context::TextureRecord* target = source ? self.check.find(to.texture) : nullptr;
    if (!target || !self.check.subresource(*source, from) || !self.check.subresource(*target, to) ||
        !self.uploads.begin_write(*target))
        return;
    const Box box = mip_box(source->desc, 0), room = mip_box(target->desc, to.mip);
    const bool flat = target->desc.type == TextureType::texture_2d || target->desc.type == TextureType::cube;
    if (source->desc.samples == 1 || target->desc.samples > 1 || !target->texture || !flat) {
        self.check.fail(ErrorCode::wrong_usage,
                        "a resolve goes from a multisampled texture to a 2D Memory::gpu one with one sample");
    } else if (source->desc.format != target->desc.format) {
        self.check.fail(ErrorCode::format_mismatch, "{} and {} must have the same format", name_of(*source),
                        name_of(*target));
    } else if (box.width != room.width || box.height != room.height) {
        self.check.fail(ErrorCode::out_of_bounds, "{} and {} must have the same size", name_of(*source),
                        name_of(*target));
    } else if (has_depth(source->desc.format) && source->desc.transient) {
        self.check.fail(ErrorCode::wrong_usage,
                        "{} is transient, and only such a colour texture can be resolved; create it without that",
                        name_of(*source));
    } else if (has_depth(source->desc.format)) {
        blit({.to = TextureView(to.texture).mip(to.mip).layer(to.layer),
              .from = TextureView(from.texture).layer(from.layer)});
    } else if (self.check.readable(*source) && self.check.lasting(*target) &&
               !self.passes.fold_resolve(*target, to, *source, from.layer)) {
        const context::UsageRange read = self.passes.settle(*source, source->range(0, from.layer), Access::read);
        const context::TextureRecord* samples = self.passes.memory_of(*source);
        if (!samples) return;
        self.batches.transfer(
            backend::Resolve{target->region(to.mip, to.layer, box), samples->region(0, from.layer, box)}, read,
            self.passes.settle(*target, target->range(to.mip, to.layer), Access::write));
    }
}

void Context::fill(const BufferView& view, uint32_t word) {
    auto& self = context::ImmediateContext::of(*this).enter("fill");
    context::BufferRecord* buffer = self.check.find(view.buffer);
    const uint32_t size = buffer ? self.check.view_size(*buffer, view).value_or(0) : 0;
    if (!size || !self.uploads.begin_write(*buffer)) return;
    if (view.offset % 4 || size % 4)
        return self.check.reject(ErrorCode::misaligned, "the offset and size must be multiples of 4, not {} and {}",
                                 view.offset, size);
    self.batches.transfer(backend::FillBuffer{buffer->home.get(), view.offset, size, word}, {},
                          self.passes.settle(*buffer, Access::write));
}

void Context::set_counter(Buffer buffer, uint32_t value) {
    auto& self = context::ImmediateContext::of(*this).enter("set_counter");
    context::BufferRecord* record = self.check.find(buffer);
    if (context::BufferRecord* counter = record ? self.uploads.counter_of(*record) : nullptr) {
        self.batches.transfer(backend::FillBuffer{counter->home.get(), 0, sizeof value, value}, {},
                              self.passes.settle(*counter, Access::write));
    }
}

void Context::copy_counter(Buffer to, uint32_t to_offset, Buffer from) {
    auto& self = context::ImmediateContext::of(*this).enter("copy_counter");
    context::BufferRecord* source = self.check.find(from);
    context::BufferRecord* target = source ? self.check.find(to) : nullptr;
    if (!target || !self.check.range(*target, to_offset, sizeof(uint32_t)) || !self.uploads.begin_write(*target))
        return;
    if (context::BufferRecord* counter = self.uploads.counter_of(*source))
        self.uploads.copy_bytes(*target, to_offset, *counter, 0, sizeof(uint32_t));
}

}  // namespace planish
