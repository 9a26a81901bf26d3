#pragma once

#include "context/passes.h"

namespace planish::context {

inline backend::BufferRegion packed_at(const Slice& slice, const Packing& packing) {
    return {slice.buffer, slice.offset, packing.row_bytes, static_cast<uint32_t>(packing.slice_bytes())};
}

/// Where a box lies in the linear memory of a subresource.
backend::BufferRegion place_in(const BufferRecord& linear, const Box& box);
/// The same from the start of a mip, with no buffer.
backend::BufferRegion place_in(const TextureDesc& desc, uint32_t mip, const Box& box);

/// Moves data: into new resources (arrivals.cpp), between resources (copies.cpp), and to and from the CPU (maps.cpp).
/// Each transfer goes ahead of the open pass unless it conflicts with it.
class Uploads {
public:
    Uploads(ContextState& state, Validator& check, Batches& batches, Passes& passes)
        : state_(state), check_(check), batches_(batches), passes_(passes) {}

    /// Initialises new resources. It is safe in the middle of a call.
    void receive_arrivals();
    BufferRecord* counter_of(BufferRecord& buffer);

    /// Begins a call that writes a resource on the GPU, and refuses one that only the CPU writes.
    template <typename Resource>
    bool begin_write(const Resource& resource);
    void copy_bytes(BufferRecord& to, uint32_t to_offset, BufferRecord& from, uint32_t from_offset, uint32_t size);
    void copy_into_dynamic(Buffer to, const BufferRecord& target, uint32_t to_offset, BufferRecord& from,
                           uint32_t from_offset, uint32_t size);
    bool copy_texels(TextureRecord& to, const Subresource& to_part, const Origin& at, TextureRecord& from,
                     const Subresource& from_part, const Box& box);
    /// Copies or resolves the first subresource over a texture of the same size and format, releases that to another
    /// device, and submits. Returns the fence at which it is done, or zero.
    uint64_t hand_over(Texture source, const backend::Texture& frame);

    // buffer_texels.cpp. All has been checked, and a back end can copy the texels as they lie.
    void copy_to_texture(TextureRecord& to, const Subresource& part, const Box& box, BufferRecord& from,
                         const BufferTexels& texels);
    void copy_to_buffer(BufferRecord& to, const BufferTexels& texels, TextureRecord& from, const Subresource& part,
                        const Box& box);

    /// The memory through which a subresource is mapped.
    BufferRecord* linear_of(const Subresource& subresource);
    std::byte* map_for_reading(BufferRecord& storage, Map mode);
    std::byte* map_for_writing(BufferRecord& storage, Map mode);
    void close_map(BufferRecord& storage);
    void update(Buffer buffer, Bytes data, uint32_t offset);
    void update(const Subresource& subresource, const TextureData& data, const Box& box);
    void copy_on_cpu(std::byte* to, Bytes from) { copier_.copy(to, from.data(), from.size()); }

    // detours.cpp
    /// Some bytes of a buffer that the open scope reads, and then zeros up to `size`, for that scope alone.
    Slice padded_copy(BufferRecord& buffer, uint32_t offset, uint32_t bytes, uint32_t size);
    /// Ends the pass, and waits for the contents of a Memory::gpu buffer, which BufferRecord::on_cpu then gives.
    bool fill_shadow(BufferRecord& buffer);

private:
    void initialise(BufferRecord& buffer, const BufferRecord* staging);
    void initialise(TextureRecord& texture, const Arrival& arrival);
    void download(BufferRecord& to, const backend::BufferRegion& place, TextureRecord& from, uint32_t mip,
                  uint32_t layer, const Box& box);
    BufferRecord* mirror_of(BufferRecord& storage);
    /// Gives a dynamic buffer memory that the GPU is not using.
    bool make_writable(BufferRecord& buffer, bool keep_contents);
    /// Writes a range of a Memory::gpu buffer from the ring.
    void upload(BufferRecord& buffer, uint32_t offset, const Slice& from, uint32_t size);
    void upload(TextureRecord& texture, uint32_t mip, uint32_t layer, const Box& box,
                const backend::BufferRegion& from);

    // converted_textures.cpp
    /// Stages texels of the CPU's in the texture's stored format. After a failure there is no buffer.
    backend::BufferRegion convert_upload(TextureRecord& texture, uint32_t mip, uint32_t layer, const Box& box,
                                         const backend::BufferRegion& from);
    std::byte* convert_back(BufferRecord& linear, const std::byte* stored);
    /// Copies by way of the CPU, which waits if only the GPU has the source.
    bool copy_converted(TextureRecord& to, const Subresource& to_part, const Box& place, const Subresource& from,
                        const Box& box);

    ContextState& state_;
    Validator& check_;
    Batches& batches_;
    Passes& passes_;
    BulkCopier copier_;
    std::vector<Arrival> arrivals_;
};

}  // namespace planish::context
