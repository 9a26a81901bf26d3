// Copies, fills and mipmaps, with the alignments that macOS asks for.
#include "metal_simulator/metal/encoder.h"

namespace planish::simulator {
namespace {

/// A box of texels or blocks in memory.
struct Region {
    std::byte* first;
    Extent count;
    size_t element_bytes;
    Extent pitch;

    std::span<std::byte> bytes() const {
        return {first,
                (count[0] - 1) * pitch[0] + (count[1] - 1) * pitch[1] + (count[2] - 1) * pitch[2] + element_bytes};
    }
};

void copy_region(const Region& to, const Region& from) {
    const size_t bytes = from.element_bytes;
    const size_t run = to.pitch[0] == bytes && from.pitch[0] == bytes ? from.count[0] : 1;
    for (size_t z = 0; z < from.count[2]; ++z) {
        for (size_t y = 0; y < from.count[1]; ++y) {
            for (size_t x = 0; x < from.count[0]; x += run) {
                const auto at = [&](const Region& region) {
                    return region.first + x * region.pitch[0] + y * region.pitch[1] + z * region.pitch[2];
                };
                std::memcpy(at(to), at(from), run * bytes);
            }
        }
    }
}

void record_copy(Encoder& encoder, Resource& to, const Region& to_region, Resource& from, const Region& from_region) {
    encoder.note(from, from_region.bytes(), Stage::blit, false);
    encoder.note(to, to_region.bytes(), Stage::blit, true);
    encoder.add_step([=] { copy_region(to_region, from_region); });
}

Region buffer_range(Buffer& buffer, Range range) {
    require(range.length && range.fits(buffer.length), Rule::copy_range, "{} bytes at {} of {}", range.length,
            range.location, buffer.length);
    require(range.location % 4 == 0 && range.length % 4 == 0, Rule::copy_alignment, "{} bytes at {}", range.length,
            range.location);
    return {buffer.memory.get() + range.location, {range.length, 1, 1}, 1, {1}};
}

Region texture_region(const Texture& texture, UInteger slice, UInteger level, const Extent& origin,
                      const Extent& size) {
    const Image& image = texture.image;
    require(slice < image.slices && level < image.levels.size(), Rule::copy_range, "slice {}, level {}", slice, level);
    const Level& mip = image.levels[level];
    const size_t bytes = image.format->bytes * image.samples;
    Region region{mip.memory + slice * mip.slice_bytes, {}, bytes, {bytes, mip.row_bytes, mip.plane_bytes}};
    for (size_t i = 0; i < 3; ++i) {
        const UInteger edge = image.format->edge(i);
        require(size[i] && Range{origin[i], size[i]}.fits(mip.size[i]), Rule::copy_range, "{} texels at {} of {}",
                size[i], origin[i], mip.size[i]);
        require(origin[i] % edge == 0 && (size[i] % edge == 0 || origin[i] + size[i] == mip.size[i]),
                Rule::copy_alignment, "{} texels at {} are not whole blocks", size[i], origin[i]);
        region.first += origin[i] / edge * region.pitch[i];
        region.count[i] = (size[i] + edge - 1) / edge;
    }
    return region;
}

/// The part of each texel that an MTLBlitOption picks.
Region aspect_of(const Texture& texture, Region region, UInteger option) {
    const Format& format = *texture.image.format;
    require(texture.image.samples == 1, Rule::copy_format, "a buffer cannot hold samples");
    require(format.is(has_stencil) ? option == 1 || option == 2 : option == 0, Rule::copy_format, "option {} for {}",
            option, format.name);
    if (option) region.element_bytes = option == 1 ? 4 : 1;
    if (option == 2) region.first += stencil_offset;
    return region;
}

Region linear_region(Buffer& buffer, UInteger offset, UInteger row_bytes, UInteger image_bytes, const Region& texels) {
    const size_t element = texels.element_bytes;
    const auto [columns, rows, planes] = texels.count;
    require(offset % element == 0 && row_bytes % element == 0 && image_bytes % element == 0, Rule::copy_alignment,
            "offset {} and pitches {} and {} for texels of {} bytes", offset, row_bytes, image_bytes, element);
    require(row_bytes >= columns * element && row_bytes <= 32767 * element &&
                (image_bytes >= rows * row_bytes || (planes == 1 && !image_bytes)),
            Rule::copy_range, "pitches {} and {} for {} by {}", row_bytes, image_bytes, columns, rows);
    // Apple's validation counts whole rows and images, even the last (Dawn's ComputeTextureBufferCopySplit).
    const UInteger needed = std::max(image_bytes, rows * row_bytes) * planes;
    require(Range{offset, needed}.fits(buffer.length), Rule::copy_range, "{} bytes at {} of {}", needed, offset,
            buffer.length);
    return {buffer.memory.get() + offset, texels.count, element, {element, row_bytes, image_bytes}};
}

void copy_buffer(Encoder& self, Buffer& from, UInteger from_offset, Buffer& to, UInteger to_offset, UInteger size) {
    require(&from != &to || from_offset + size <= to_offset || to_offset + size <= from_offset, Rule::copy_range,
            "they overlap");
    record_copy(self, to, buffer_range(to, {to_offset, size}), from, buffer_range(from, {from_offset, size}));
}

void copy_to_texture(Encoder& self, Buffer& from, UInteger offset, UInteger row_bytes, UInteger image_bytes,
                     Extent size, Texture& to, UInteger slice, UInteger level, Extent origin, UInteger option) {
    require(is_apple_gpu() || to.image.format->name != "RG11B10Float", Rule::packed_upload, "{}", to);
    require(!is_intel_gpu() || !to.image.format->is(has_depth), Rule::intel_depth_copy, "from a buffer");
    const Region texels = aspect_of(to, texture_region(to, slice, level, origin, size), option);
    record_copy(self, to, texels, from, linear_region(from, offset, row_bytes, image_bytes, texels));
}

void copy_from_texture(Encoder& self, Texture& from, UInteger slice, UInteger level, Extent origin, Extent size,
                       Buffer& to, UInteger offset, UInteger row_bytes, UInteger image_bytes, UInteger option) {
    const Region texels = aspect_of(from, texture_region(from, slice, level, origin, size), option);
    record_copy(self, to, linear_region(to, offset, row_bytes, image_bytes, texels), from, texels);
}

void copy_texture(Encoder& self, Texture& from, UInteger from_slice, UInteger from_level, Extent from_origin,
                  Extent size, Texture& to, UInteger to_slice, UInteger to_level, Extent to_origin) {
    require(from.image.format == to.image.format && from.image.samples == to.image.samples, Rule::copy_format,
            "{} to {}", from.image.format->name, to.image.format->name);
    const Region source = texture_region(from, from_slice, from_level, from_origin, size);
    const Region destination = texture_region(to, to_slice, to_level, to_origin, size);
    bool overlap = from.bytes(from_level, from_slice, 1).data() == to.bytes(to_level, to_slice, 1).data();
    for (size_t i = 0; i < 3; ++i)
        overlap &= from_origin[i] < to_origin[i] + size[i] && to_origin[i] < from_origin[i] + size[i];
    require(!overlap, Rule::copy_range, "they overlap");
    if (!is_intel_gpu() || !to.image.format->is(has_depth) || (to_level == 0 && to_slice == 0))
        return record_copy(self, to, destination, from, source);
    // Only the stencil arrives, which is reason enough for the copy.
    require(to.image.format->is(has_stencil), Rule::intel_depth_copy, "to level {}, slice {}", to_level, to_slice);
    record_copy(self, to, aspect_of(to, destination, 2), from, aspect_of(from, source, 2));
}

void fill_buffer(Encoder& self, Buffer& buffer, Range range, uint8_t value) {
    const std::span<std::byte> bytes = buffer_range(buffer, range).bytes();
    self.note(buffer, bytes, Stage::blit, true);
    self.add_step([=] { std::memset(bytes.data(), value, bytes.size()); });
}

void record_mipmaps(Encoder& self, Texture& texture) {
    const Image* image = &texture.image;
    checked_format(image->format->value, can_render);
    checked_format(image->format->value, can_filter);
    require(image->levels.size() > 1, Rule::copy_range, "the texture has one level");
    for (uint32_t level = 0; level < image->levels.size(); ++level)
        self.note(texture, texture.bytes(level, 0, image->slices), Stage::blit, level > 0);
    self.add_step([image] { generate_mipmaps(*image); });
}

}  // namespace

void define_blits() {
    define_protocol<Encoder>("MTLBlitCommandEncoder", "MTLCommandEncoder");
    Methods<Encoder>{"MTLBlitCommandEncoder", "MTL4ComputeCommandEncoder"}
        .method<fill_buffer>("fillBuffer:range:value:")
        .method<record_mipmaps>("generateMipmapsForTexture:")
        .method<copy_buffer>("copyFromBuffer:sourceOffset:toBuffer:destinationOffset:size:")
        .method<copy_to_texture>(
            "copyFromBuffer:sourceOffset:sourceBytesPerRow:sourceBytesPerImage:sourceSize:"
            "toTexture:destinationSlice:destinationLevel:destinationOrigin:options:")
        .method<copy_from_texture>(
            "copyFromTexture:sourceSlice:sourceLevel:sourceOrigin:sourceSize:"
            "toBuffer:destinationOffset:destinationBytesPerRow:destinationBytesPerImage:options:")
        .method<copy_texture>(
            "copyFromTexture:sourceSlice:sourceLevel:sourceOrigin:sourceSize:"
            "toTexture:destinationSlice:destinationLevel:destinationOrigin:");
}

}  // namespace planish::simulator
