/// Uploads, reads and copies of a texture that is stored in another format than its own.
#include "context/uploads.h"
#include "device/converted_formats.h"

namespace planish::context {
namespace {

TextureData texels_at(const std::byte* first, const backend::BufferRegion& place) {
    return {Bytes(first + place.offset, 0), place.row_pitch, place.slice_pitch};
}

}  // namespace

backend::BufferRegion Uploads::convert_upload(TextureRecord& texture, uint32_t mip, uint32_t layer, const Box& box,
                                              const backend::BufferRegion& from) {
    const Packing packing(texture.desc.format, box), stored(texture.stored, box);
    const TextureData given = texels_at(from.buffer->mapped, from);
    std::vector<std::byte> packed(packing.bytes());
    copy_rows(packed.data(), packing.row_bytes, packing.slice_bytes(), given, packing, copier_);
    const Slice slice = batches_.allocate(stored.bytes());
    if (!slice.buffer) return {};
    if (auto done = convert_texels(texture.stored, slice.data, texture.desc.format, packed.data(), box); !done) {
        check_.fail(done.error());
        return {};
    }
    if (!texture.originals.empty()) {
        const backend::BufferRegion place = place_in(texture.desc, mip, box);
        copy_rows(texture.originals[texture.index_of(mip, layer)].data() + place.offset, place.row_pitch,
                  place.slice_pitch, given, packing, copier_);
    }
    return packed_at(slice, stored);
}

std::byte* Uploads::convert_back(BufferRecord& linear, const std::byte* stored) {
    const TextureRecord& texture = *linear.texture;
    linear.shadow.resize(linear.desc.size);
    const Box box = mip_box(texture.desc, linear.mip);
    const Result<> done = convert_texels(texture.desc.format, linear.shadow.data(), texture.stored, stored, box);
    if (!done) return check_.fail(done.error());
    return linear.shadow.data();
}

bool Uploads::copy_converted(TextureRecord& to, const Subresource& to_part, const Box& place, const Subresource& from,
                             const Box& box) {
    BufferRecord* source = linear_of(from);
    const std::byte* texels = source ? map_for_reading(*source, Map::read) : nullptr;
    const Packing packing(to.desc.format, box);
    const Slice slice = texels ? batches_.allocate(packing.bytes()) : Slice();
    if (!slice.buffer) return false;
    copy_rows(slice.data, packing.row_bytes, packing.slice_bytes(),
              texels_at(texels, place_in(source->texture->desc, from.mip, box)), packing, copier_);
    if (to.texture) {
        upload(to, to_part.mip, to_part.layer, place, packed_at(slice, packing));
        return true;
    }

    BufferRecord& linear = *to.linear[to.index_of(to_part.mip, to_part.layer)];
    const backend::BufferRegion region = place_in(linear, place);
    const uint32_t rows_in_run = region.row_pitch == packing.row_bytes ? packing.rows : 1;
    for (uint32_t row = 0; row < packing.rows * packing.slices; row += rows_in_run) {
        const uint32_t offset =
            region.offset + row / packing.rows * region.slice_pitch + row % packing.rows * region.row_pitch;
        batches_.transfer(backend::CopyBuffer{region.buffer, slice.buffer, offset,
                                              slice.offset + row * packing.row_bytes, rows_in_run * packing.row_bytes},
                          {}, passes_.settle(linear, Access::write));
    }
    return true;
}

}  // namespace planish::context
