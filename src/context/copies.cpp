/// Transfers from one resource to another. Each goes ahead of the open pass unless it conflicts with it.
#include "context/immediate_context.h"

namespace planish {
namespace context {
namespace {

backend::TextureRegion region_of(const TextureRecord& texture, const Subresource& part, const Box& box) {
    return {texture.texture.get(), part.mip, part.layer, box};
}

bool overlap(uint64_t a, uint64_t b, uint64_t size) {
    return a < b + size && b < a + size;
}

bool can_copy(Format to, Format from) {
    if (has_depth(to) || has_depth(from)) return to == from;
    return info(to).block_bytes == info(from).block_bytes && info(to).block_edge == info(from).block_edge;
}

}  // namespace

backend::BufferRegion place_in(const BufferRecord& linear, const Box& box) {
    const TextureDesc& desc = linear.texture->desc;
    const FormatInfo& block = info(desc.format);
    backend::BufferRegion place = packed_at(linear.at, {desc.format, mip_box(desc, linear.mip)});
    place.offset += box.z * place.slice_pitch + box.y / block.block_edge * place.row_pitch +
                    box.x / block.block_edge * block.block_bytes;
    return place;
}

UsageRange ImmediateContext::settle(BufferRecord& buffer, Access access) {
    buffer.last_use = batch->fence;
    if (buffer.desc.memory == Memory::dynamic) return {};
    if (access == Access::write) buffer.shadow_is_current = false;
    const UsageRange range = UsageRange::of(buffer.usage);
    const bool read_back = buffer.desc.memory == Memory::readback && access == Access::write;
    if (read_back || buffer.at.page || hazards.conflicts_with_scope(range, access)) end_pass();
    if (read_back) {
        buffer.last_write = batch->fence;
        readback_recorded = true;
    }
    return range;
}

UsageRange ImmediateContext::settle(TextureRecord& texture, const UsageRange& range, Access access) {
    if (hazards.conflicts_with_scope(range, access)) end_pass();
    if (texture.pending_clears) run_clears(&texture);
    return range;
}

template <typename Resource>
bool ImmediateContext::begin_write(const Resource& resource) {
    // Readbacks that come together share a batch.
    if (resource.desc.memory != Memory::readback || !readback_recorded) submit_if_due();
    return resource.desc.memory != Memory::dynamic ||
           fail(ErrorCode::wrong_usage, "{} is Memory::dynamic, which only the CPU writes; create it with Memory::gpu",
                name_of(resource));
}

void ImmediateContext::copy_bytes(BufferRecord& to, uint32_t to_offset, BufferRecord& from, uint32_t from_offset,
                                  uint32_t size) {
    const UsageRange read = settle(from, Access::read), written = settle(to, Access::write);
    transfer(backend::CopyBuffer{to.at.buffer, from.at.buffer, to_offset, from.at.offset + from_offset, size}, read,
             written);
}

void ImmediateContext::copy_to_linear(BufferRecord& to, const backend::BufferRegion& place, TextureRecord& from,
                                      const backend::TextureRegion& region) {
    const UsageRange read = settle(from, from.range(region.mip, region.layer), Access::read);
    transfer(backend::CopyFromTexture{place, region}, read, settle(to, Access::write));
}

std::optional<Box> ImmediateContext::check_box(const TextureRecord& texture, uint32_t mip, Box box) {
    const Box whole = mip_box(texture.desc, mip);
    const uint32_t edge = info(texture.desc.format).block_edge;
    const auto fits = [](uint32_t origin, uint32_t& size, uint32_t end, uint32_t block) {
        if (origin >= end) return false;
        // Direct3D counts the whole of a last block that the mip only partly covers.
        if (size == to_end || size == round_up(end, block) - origin) size = end - origin;
        return size <= end - origin;
    };
    if (!fits(box.x, box.width, whole.width, edge) || !fits(box.y, box.height, whole.height, edge) ||
        !fits(box.z, box.depth, whole.depth, 1)) {
        fail(ErrorCode::out_of_bounds, "mip {} of {} is {}x{}x{}, so a box of {}x{}x{} at ({}, {}, {}) lies outside it",
             mip, name_of(texture), whole.width, whole.height, whole.depth, box.width, box.height, box.depth, box.x,
             box.y, box.z);
        return {};
    }
    if (texture.desc.format == Format::d16_unorm && texture.desc.memory != Memory::gpu &&
        (box.y * whole.width + box.x) % 2) {
        fail(ErrorCode::misaligned, "depth is copied in words, so a box of {} must start at an even texel",
             name_of(texture));
        return {};
    }
    const auto on_blocks = [&](uint32_t origin, uint32_t size, uint32_t end) {
        return origin % edge == 0 && (size % edge == 0 || origin + size == end);
    };
    if (on_blocks(box.x, box.width, whole.width) && on_blocks(box.y, box.height, whole.height)) return box;
    fail(ErrorCode::misaligned, "{} is compressed, so a box must cover whole blocks of 4x4", name_of(texture));
    return {};
}

bool ImmediateContext::copy_texels(TextureRecord& to, const Subresource& to_part, const Origin& at, TextureRecord& from,
                                   const Subresource& from_part, const Box& box) {
    if (!check_subresource(to, to_part) || !check_subresource(from, from_part)) return false;
    if (!can_copy(to.desc.format, from.desc.format) || to.desc.samples != from.desc.samples ||
        (to.desc.type == TextureType::texture_1d) != (from.desc.type == TextureType::texture_1d)) {
        return fail(ErrorCode::format_mismatch,
                    "{} and {} differ in texel size, sample count or type; draw or resolve instead", name_of(from),
                    name_of(to));
    }
    if (!to.texture && !from.texture)
        return fail(ErrorCode::wrong_usage, "both textures are Memory::readback; map them instead");
    const std::optional<Box> source = check_box(from, from_part.mip, box);
    const std::optional<Box> place =
        source ? check_box(to, to_part.mip, {at.x, at.y, at.z, source->width, source->height, source->depth}) : source;
    if (!place) return false;
    if (place->width != source->width || place->height != source->height) {
        return fail(ErrorCode::misaligned, "the box covers a whole block of {}, but only part of one of {}; use update",
                    name_of(from), name_of(to));
    }
    if (&to == &from && to_part.mip == from_part.mip && to_part.layer == from_part.layer &&
        overlap(place->x, source->x, place->width) && overlap(place->y, source->y, place->height) &&
        overlap(place->z, source->z, place->depth)) {
        return fail(ErrorCode::input_is_target, "the two boxes of {} overlap; copy through another texture",
                    name_of(to));
    }

    if (!check_readable(from)) return false;
    if (!to.texture) {
        BufferRecord& linear = *to.linear[to.index_of(to_part.mip, to_part.layer)];
        copy_to_linear(linear, place_in(linear, *place), from, region_of(from, from_part, *source));
        return true;
    }
    const UsageRange written = settle(to, to.range(to_part.mip, to_part.layer), Access::write);
    if (from.texture) {
        transfer(backend::CopyTexture{region_of(to, to_part, *place), region_of(from, from_part, *source)},
                 settle(from, from.range(from_part.mip, from_part.layer), Access::read), written);
    } else {
        BufferRecord& linear = *from.linear[from.index_of(from_part.mip, from_part.layer)];
        transfer(backend::CopyToTexture{region_of(to, to_part, *place), place_in(linear, *source)},
                 settle(linear, Access::read), written);
    }
    return true;
}

uint64_t ImmediateContext::hand_over(Texture source, const backend::Texture& frame) {
    TextureRecord* texture = enter("present").find(source);
    if (!texture) return 0;
    if (!texture->texture)
        return fail(ErrorCode::wrong_usage, "{} is Memory::readback, which cannot be shown", name_of(*texture)), 0;
    const backend::TextureRegion from = region_of(*texture, source, mip_box(texture->desc, 0)),
                                 to{&frame, 0, 0, from.box};
    const UsageRange read = settle(*texture, texture->range(0, 0), Access::read);
    batch->commands.push(backend::Activate{&frame});
    if (texture->desc.samples > 1) {
        transfer(backend::Resolve{to, from}, read, {});
    } else {
        transfer(backend::CopyTexture{to, from}, read, {});
    }
    batch->commands.push(backend::HandOver{&frame, backend::Passage::to_device});
    return submit();
}

}  // namespace context

using context::Access;

void Context::copy(Buffer to, const BufferView& from, uint32_t to_offset) {
    auto& self = context::ImmediateContext::of(*this).enter("copy");
    context::BufferRecord* source = self.find(from.buffer);
    context::BufferRecord* target = source ? self.find(to) : nullptr;
    const uint32_t size = target ? self.check_view(*source, from).value_or(0) : 0;
    if (!size || !self.check_range(*target, to_offset, size) || !self.begin_write(*target)) return;
    if (source == target && context::overlap(to_offset, from.offset, size)) {
        self.fail(ErrorCode::input_is_target, "the two ranges of {} overlap; copy through another buffer",
                  name_of(*source));
        return;
    }
    self.copy_bytes(*target, to_offset, *source, from.offset, size);
}

void Context::copy(Texture to, Texture from) {
    auto& self = context::ImmediateContext::of(*this).enter("copy");
    context::TextureRecord* source = self.find(from);
    context::TextureRecord* target = source ? self.find(to) : nullptr;
    if (!target || !self.begin_write(*target)) return;
    const TextureDesc &a = source->desc, &b = target->desc;
    if (a.width != b.width || a.height != b.height || a.depth != b.depth || a.mips != b.mips || a.layers != b.layers) {
        self.fail(ErrorCode::out_of_bounds, "{} and {} differ in size, mips or layers; use copy_region",
                  name_of(*source), name_of(*target));
        return;
    }
    for (uint32_t i = 0; i < source->subresource_count(); ++i) {
        const uint32_t mip = i % a.mips, layer = i / a.mips;
        if (!self.copy_texels(*target, {to, mip, layer}, {}, *source, {from, mip, layer}, {})) return;
    }
}

void Context::copy_region(const Subresource& to, const Origin& at, const Subresource& from, const Box& box) {
    auto& self = context::ImmediateContext::of(*this).enter("copy_region");
    context::TextureRecord* source = self.find(from.texture);
    context::TextureRecord* target = source ? self.find(to.texture) : nullptr;
    if (target && !box.empty() && self.begin_write(*target)) self.copy_texels(*target, to, at, *source, from, box);
}

void Context::resolve(const Subresource& to, const Subresource& from) {
    auto& self = context::ImmediateContext::of(*this).enter("resolve");
    context::TextureRecord* source = self.find(from.texture);
    context::TextureRecord* target = source ? self.find(to.texture) : nullptr;
    if (!target || !self.check_subresource(*source, from) || !self.check_subresource(*target, to) ||
        !self.begin_write(*target))
        return;
    const Box box = mip_box(source->desc, 0), room = mip_box(target->desc, to.mip);
    const bool flat = target->desc.type == TextureType::texture_2d || target->desc.type == TextureType::cube;
    if (source->desc.samples == 1 || target->desc.samples > 1 || !target->texture || !flat) {
        self.fail(ErrorCode::wrong_usage,
                  "a resolve goes from a multisampled texture to a 2D Memory::gpu one with one sample");
    } else if (source->desc.format != target->desc.format || has_depth(source->desc.format)) {
        self.fail(ErrorCode::format_mismatch, "{} and {} must have the same colour format", name_of(*source),
                  name_of(*target));
    } else if (box.width != room.width || box.height != room.height) {
        self.fail(ErrorCode::out_of_bounds, "{} and {} must have the same size", name_of(*source), name_of(*target));
    } else if (self.check_readable(*source)) {
        const context::UsageRange read = self.settle(*source, source->range(0, from.layer), Access::read);
        self.transfer(backend::Resolve{context::region_of(*target, to, box), context::region_of(*source, from, box)},
                      read, self.settle(*target, target->range(to.mip, to.layer), Access::write));
    }
}

void Context::generate_mips(Texture texture) {
    auto& self = context::ImmediateContext::of(*this).enter("generate_mips");
    context::TextureRecord* record = self.find(texture);
    if (!record || record->desc.mips == 1) return;
    const FormatSupport support = self.device.backend->support(record->desc.format);
    if (!record->texture || !support.filter || !support.target || has_depth(record->desc.format)) {
        self.fail(ErrorCode::wrong_usage, "{} must be on the GPU, in a colour format that can be filtered and drawn to",
                  name_of(*record));
        return;
    }
    self.submit_if_due();
    self.transfer(backend::GenerateMips{record->texture.get()}, {},
                  self.settle(*record, record->everything(), Access::write));
}

void Context::fill(const BufferView& view, uint32_t word) {
    auto& self = context::ImmediateContext::of(*this).enter("fill");
    context::BufferRecord* buffer = self.find(view.buffer);
    const uint32_t size = buffer ? self.check_view(*buffer, view).value_or(0) : 0;
    if (!size || !self.begin_write(*buffer)) return;
    if (view.offset % 4 || size % 4) {
        self.fail(ErrorCode::misaligned, "the offset and size must be multiples of 4, not {} and {}", view.offset,
                  size);
        return;
    }
    self.transfer(backend::FillBuffer{buffer->home.get(), view.offset, size, word}, {},
                  self.settle(*buffer, Access::write));
}

void Context::set_counter(Buffer buffer, uint32_t value) {
    auto& self = context::ImmediateContext::of(*this).enter("set_counter");
    context::BufferRecord* record = self.find(buffer);
    if (context::BufferRecord* counter = record ? self.counter_of(*record) : nullptr) {
        self.transfer(backend::FillBuffer{counter->home.get(), 0, sizeof value, value}, {},
                      self.settle(*counter, Access::write));
    }
}

void Context::copy_counter(Buffer to, uint32_t to_offset, Buffer from) {
    auto& self = context::ImmediateContext::of(*this).enter("copy_counter");
    context::BufferRecord* source = self.find(from);
    context::BufferRecord* target = source ? self.find(to) : nullptr;
    if (!target || !self.check_range(*target, to_offset, sizeof(uint32_t)) || !self.begin_write(*target)) return;
    if (context::BufferRecord* counter = self.counter_of(*source))
        self.copy_bytes(*target, to_offset, *counter, 0, sizeof(uint32_t));
}

}  // namespace planish
