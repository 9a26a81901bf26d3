/// Copies between a box of a texture and a buffer, and the calls that are made of such copies.
#include <algorithm>

#include "context/own_draws.h"

namespace planish {
namespace context {
namespace {

/// Metal's limit on a row in a buffer.
constexpr uint32_t most_blocks_in_a_pitch = 32767;

/// A box that has passed its checks.
struct CheckedBox {
    TextureRecord* texture;
    Box box;
    Packing packing;

    /// Whether the GPU holds the texels in the texture's own format.
    bool is_on_gpu() const { return texture->texture && !texture->is_converted(); }
};

std::optional<CheckedBox> check_box(Validator& check, const Subresource& part, const Box& box) {
    TextureRecord* texture = check.find(part.texture);
    if (!texture || box.empty() || !check.subresource(*texture, part) || !check.single_sample(*texture) ||
        !check.lasting(*texture))
        return {};
    const std::optional<Box> place = check.box(*texture, part.mip, box);
    if (!place) return {};
    return CheckedBox{texture, *place, {texture->desc.format, *place}};
}

/// Fills in the pitches, and checks that the texels lie in the buffer.
BufferRecord* check_texels(Validator& check, BufferTexels& texels, const Packing& packing) {
    BufferRecord* buffer = check.find(texels.buffer);
    if (!buffer) return nullptr;
    const uint32_t room = buffer->desc.size - std::min(texels.offset, buffer->desc.size);
    // Only the size of the bytes is looked at.
    const Result<TextureData> rows = complete({Bytes(nullptr, room), texels.row_pitch, texels.slice_pitch}, packing);
    if (!rows) return check.fail(rows.error());
    texels.row_pitch = packing.rows > 1 ? rows->row_pitch : packing.row_bytes;
    texels.slice_pitch = packing.slices > 1 ? rows->slice_pitch : texels.row_pitch * packing.rows;
    return buffer;
}

/// Whether every back end can copy them as they lie. Depth may be converted on its way, which takes tight rows.
bool lies_well(const BufferTexels& texels, const CheckedBox& checked) {
    const Format format = checked.texture->desc.format;
    const uint32_t block = info(format).block_bytes;
    if (has_depth(format) && (texels.offset % 4 || texels.row_pitch != checked.packing.row_bytes)) return false;
    return texels.offset % block == 0 && texels.row_pitch % block == 0 &&
           texels.row_pitch / block <= most_blocks_in_a_pitch && texels.slice_pitch >= texels.row_pitch &&
           texels.slice_pitch % texels.row_pitch == 0;
}

/// Calls `visit(offset in the buffer, offset when tightly packed, bytes)` for each stretch without a gap.
template <typename Visit>
void for_each_run(const BufferTexels& texels, const Packing& packing, Visit visit) {
    const uint32_t rows_in_run = texels.row_pitch == packing.row_bytes ? packing.rows : 1;
    for (uint32_t row = 0; row < packing.rows * packing.slices; row += rows_in_run) {
        visit(texels.offset + row / packing.rows * texels.slice_pitch + row % packing.rows * texels.row_pitch,
              row * packing.row_bytes, rows_in_run * packing.row_bytes);
    }
}

/// Tightly packed texels, for one call.
class ScratchTexels {
public:
    ScratchTexels(ImmediateContext& self, const Packing& packing) : device_(self.state.device.borrow()) {
        const Result<Buffer> made = device_.create_buffer({.size = static_cast<uint32_t>(packing.bytes())});
        if (made) {
            buffer = *made;
        } else {
            self.check.reject(made.error());
        }
    }
    ScratchTexels(const ScratchTexels&) = delete;
    ~ScratchTexels() { device_.destroy(buffer); }

    Buffer buffer;

private:
    Device device_;
};

/// For a texture that is not is_on_gpu(). Empty after a fault.
std::vector<std::byte> read_through_map(ImmediateContext& self, const Subresource& part, const CheckedBox& checked) {
    const backend::BufferRegion place = place_in(checked.texture->desc, part.mip, checked.box);
    const Mapping whole = self.map(part, Map::read);
    std::vector<std::byte> packed(whole ? checked.packing.bytes() : 0);
    if (!whole) return packed;
    for_each_run({{}, place.offset, place.row_pitch, place.slice_pitch}, checked.packing,
                 [&](uint32_t at, uint32_t packed_at, uint32_t bytes) {
                     std::copy_n(whole.data() + at, bytes, packed.data() + packed_at);
                 });
    return packed;
}

}  // namespace

void Uploads::copy_to_texture(TextureRecord& to, const Subresource& part, const Box& box, BufferRecord& from,
                              const BufferTexels& texels) {
    passes_.submit_if_due();
    passes_.overwrite(to, part.mip, part.layer, box);
    const UsageRange written = passes_.settle(to, to.range(part.mip, part.layer), Access::write);
    const UsageRange read = passes_.settle(from, Access::read);
    const backend::BufferRegion place{from.at.buffer, from.at.offset + texels.offset, texels.row_pitch,
                                      texels.slice_pitch};
    batches_.transfer(backend::CopyToTexture{to.region(part.mip, part.layer, box), place}, read, written);
}

void Uploads::copy_to_buffer(BufferRecord& to, const BufferTexels& texels, TextureRecord& from, const Subresource& part,
                             const Box& box) {
    if (to.desc.memory != Memory::readback) passes_.submit_if_due();
    // A buffer that the pass has renamed is at home again by the time that this is written.
    download(to, {to.home.get(), texels.offset, texels.row_pitch, texels.slice_pitch}, from, part.mip, part.layer, box);
}

Mapping ImmediateContext::map_texels(const Subresource& part, const Box& box) {
    const std::optional<CheckedBox> checked = check_box(check, part, box);
    if (!checked || !check.readable(*checked->texture)) return {};
    const Device device = state.device.borrow();
    const auto size = static_cast<uint32_t>(checked->packing.bytes());
    Mapping mapping;
    if (checked->is_on_gpu()) {
        const BufferRecord* last = check.peek(box_readback_);
        if (!last || last->maps || last->desc.size < size) {
            device.destroy(std::exchange(box_readback_, {}));
            const Result<Buffer> made = device.create_buffer({.size = size, .memory = Memory::readback});
            if (!made) check.reject(made.error());
            if (!made) return {};
            box_readback_ = *made;
        }
        copy_to_buffer({box_readback_}, part, box);
        mapping = map(box_readback_, Map::read);
    } else if (const std::vector<std::byte> packed = read_through_map(*this, part, *checked); !packed.empty()) {
        const Result<Buffer> made = device.create_buffer({.memory = Memory::dynamic, .data = packed});
        if (!made) check.reject(made.error());
        if (!made) return {};
        mapping = map(*made, Map::read);
        device.destroy(*made);
    }
    if (!mapping) return {};
    mapping.size_ = size;
    mapping.row_pitch_ = checked->packing.row_bytes;
    mapping.slice_pitch_ = static_cast<uint32_t>(checked->packing.slice_bytes());
    return mapping;
}

void ImmediateContext::copy_blocks(const Subresource& to, const Origin& at, const Subresource& from, const Box& box) {
    const std::optional<CheckedBox> source = check_box(check, from, box);
    if (!source) return;
    const FormatInfo& block = info(check.find(to.texture)->desc.format);
    const Packing& packing = source->packing;
    const Box place{at.x,
                    at.y,
                    at.z,
                    packing.row_bytes / block.block_bytes * block.block_edge,
                    packing.rows * block.block_height,
                    packing.slices};
    if (!check_box(check, to, place) || !check.readable(*source->texture)) return;
    const ScratchTexels scratch(*this, packing);
    if (!scratch.buffer) return;
    copy_to_buffer({scratch.buffer}, from, box);
    copy_to_texture(to, {scratch.buffer}, place);
}

}  // namespace context

void Context::copy_to_texture(const Subresource& to, const BufferTexels& from, const Box& box) {
    auto& self = context::ImmediateContext::of(*this).enter("copy_to_texture");
    const std::optional<context::CheckedBox> checked = context::check_box(self.check, to, box);
    BufferTexels texels = from;
    context::BufferRecord* buffer = checked ? context::check_texels(self.check, texels, checked->packing) : nullptr;
    if (!buffer) return;
    const bool is_direct = checked->is_on_gpu() && checked->texture->desc.memory == Memory::gpu;
    if (is_direct && context::lies_well(texels, *checked))
        return self.uploads.copy_to_texture(*checked->texture, to, checked->box, *buffer, texels);
    if (!is_direct || buffer->desc.memory == Memory::dynamic) {
        const Mapping bytes = map(texels.buffer, Map::read);
        if (!bytes) return;
        const Bytes rest(bytes.data() + texels.offset, bytes.size() - texels.offset);
        return update(to, {rest, texels.row_pitch, texels.slice_pitch}, box);
    }
    const context::ScratchTexels scratch(self, checked->packing);
    if (!scratch.buffer) return;
    context::for_each_run(texels, checked->packing, [&](uint32_t at, uint32_t packed_at, uint32_t bytes) {
        copy(scratch.buffer, {texels.buffer, at, bytes}, packed_at);
    });
    copy_to_texture(to, {scratch.buffer}, box);
}

void Context::copy_to_buffer(const BufferTexels& to, const Subresource& from, const Box& box) {
    auto& self = context::ImmediateContext::of(*this).enter("copy_to_buffer");
    const std::optional<context::CheckedBox> checked = context::check_box(self.check, from, box);
    BufferTexels texels = to;
    context::BufferRecord* buffer = checked ? context::check_texels(self.check, texels, checked->packing) : nullptr;
    if (!buffer || !self.check.readable(*checked->texture)) return;
    if (buffer->desc.memory == Memory::dynamic) {
        return self.check.reject(ErrorCode::wrong_usage,
                                 "{} is Memory::dynamic, which only the CPU writes; create it with Memory::gpu",
                                 name_of(*buffer));
    }
    if (checked->is_on_gpu() && context::lies_well(texels, *checked))
        return self.uploads.copy_to_buffer(*buffer, texels, *checked->texture, from, checked->box);
    const bool is_on_gpu = checked->is_on_gpu();
    const std::vector<std::byte> packed =
        is_on_gpu ? std::vector<std::byte>() : context::read_through_map(self, from, *checked);
    if (!is_on_gpu && packed.empty()) return;
    const context::ScratchTexels scratch(self, checked->packing);
    if (!scratch.buffer) return;
    if (is_on_gpu) {
        copy_to_buffer({scratch.buffer}, from, box);
    } else {
        update(scratch.buffer, packed);
    }
    context::for_each_run(texels, checked->packing, [&](uint32_t at, uint32_t packed_at, uint32_t bytes) {
        copy(texels.buffer, {scratch.buffer, packed_at, bytes}, at);
    });
}

Mapping Context::map_box(const Subresource& subresource, const Box& box) {
    return context::ImmediateContext::of(*this).enter("map_box").map_texels(subresource, box);
}

}  // namespace planish
