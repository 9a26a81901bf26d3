#include "formats/pixel_transfer.h"

#include <algorithm>

#include "api/errors.h"
#include "formats/block_encoder.h"
#include "formats/client_image.h"
#include "formats/row_converter.h"
#include "formats/scratch_texture.h"
#include "formats/stored_texels.h"
#include "planish/device.h"

namespace planish::gl {
namespace {

/// Converted texels wait here. It is kept, since fresh pages would cost a video frame more than its conversion does.
class Staging {
public:
    Staging() = default;
    Staging(const Staging&) = delete;
    ~Staging() {
        if (bytes().size() > kept_bytes) bytes() = std::vector<std::byte>();
    }

    ClientImage image(const PixelLayout& layout, const Extent& size) {
        ClientImage image{layout, size};
        image.row_pitch = size.width * layout.bytes();
        if (bytes().size() < image.byte_count()) bytes().resize(image.byte_count());
        image.address = reinterpret_cast<uintptr_t>(bytes().data());
        return image;
    }

private:
    static constexpr size_t kept_bytes = 36 << 20;

    static std::vector<std::byte>& bytes() {
        static auto& kept = *new std::vector<std::byte>;
        return kept;
    }
};

/// A texture for one transfer, in which the GPU converts texels.
class ScratchImage {
public:
    ScratchImage(Context& gl, const Extent& size, GLenum format)
        : region_{.format = &internal_format(format)}, scratch_(gl, region_.format->stored, size, true) {
        region_.view = scratch_.texture;
    }

    const TexelRegion& region() const { return region_; }

private:
    TexelRegion region_;
    ScratchTexture scratch_;
};

PixelLayout stencil_layout() {
    return pixel_layout(GL_STENCIL_INDEX, GL_UNSIGNED_BYTE);
}

PixelLayout as_bytes(PixelLayout layout) {
    layout.type = find_pixel_type(GL_UNSIGNED_BYTE);
    return layout;
}

/// A bitmap becomes bytes, which `bits` keeps. Any other image stays as it is.
ClientImage without_bitmap(Context& gl, const ClientImage& image, std::vector<uint8_t>& bits) {
    if (image.layout.type->encoding != Encoding::bitmap) return image;
    bits = read_bits(gl, image);
    const size_t width = image.size.width;
    return {as_bytes(image.layout),   image.size, nullptr, reinterpret_cast<uintptr_t>(bits.data()), width,
            width * image.size.height};
}

ClientImage mapped_image(const Mapping& texels, const PixelLayout& layout, const Extent& size) {
    return {layout, size, nullptr, reinterpret_cast<uintptr_t>(texels.data()), texels.row_pitch()};
}

void convert_image(Context& gl, const RowConverter& converter, const ClientImage& to, const ClientImage& from) {
    const OpenImage source(gl, from, Access::read), target(gl, to, Access::replace);
    for (GLint z = 0; z < to.size.depth; ++z) {
        for (GLint y = 0; y < to.size.height; ++y) converter.convert(target.row(y, z), source.row(y, z), to.size.width);
    }
}

void upload_blocks(Context& gl, const Slice& to, const InternalFormat& format, const ClientImage& from,
                   const ConversionRules& rules) {
    const RowConverter converter(pixel_layout(GL_RGBA, GL_FLOAT), from.layout, rules);
    const size_t width = from.size.width, block_bytes = info(format.stored).block_bytes;
    const ClientImage shape = as_stored_rows({}, format.stored, from.size);
    Staging staging;
    const ClientImage blocks = staging.image(shape.layout, shape.size);
    const OpenImage source(gl, from, Access::read), target(gl, blocks, Access::replace);
    std::vector<Texel> rows(4 * width);
    for (GLint band = 0; band < blocks.size.height; ++band) {
        // A block that reaches past the edge repeats the last row or column.
        for (GLint y = 0; y < 4; ++y)
            converter.decode(source.row(std::min(4 * band + y, from.size.height - 1)), {&rows[y * width], width});
        for (size_t x = 0; x < width; x += 4) {
            std::array<Texel, 16> texels;
            for (size_t i = 0; i < texels.size(); ++i) {
                texels[i] = rows[i / 4 * width + std::min(x + i % 4, width - 1)];
                if (!format.has_alpha()) texels[i][3] = 1;
            }
            encode_block(format.stored, texels, target.row(band) + x / 4 * block_bytes);
        }
    }
    upload_rows(gl, to, blocks);
}

/// Video comes as BGRA in a pixel buffer, whose memory is slow for the CPU to read.
bool is_for_gpu_to_reorder(const RowConverter& converter, const InternalFormat& format, const ClientImage& from) {
    if (!from.buffer || !converter.reorders_four_bytes() || converter.read().count != 4) return false;
    constexpr int64_t worth_a_pass = 128 * 128;
    const bool is_large = int64_t{from.size.width} * from.size.height >= worth_a_pass;
    return format.support.target && (is_large || !from.buffer->is_on_cpu());
}

void upload_reordered(Context& gl, const TexelRegion& to, const ClientImage& from, const PixelLayout& bytes) {
    const ScratchImage given(gl, from.size, GL_RGBA8);
    upload_rows(gl, slice_of(gl, given.region(), from.size), from);
    const std::array<Component, 4> wanted = stored_components(*to.format);
    const auto channel = [&](size_t i) {
        const auto found = std::find(bytes.components.begin(), bytes.components.end(), wanted[i]);
        return found == bytes.components.end() ? Channel::one : static_cast<Channel>(found - bytes.components.begin());
    };
    blit_region(gl, to, given.region(), from.size, {channel(0), channel(1), channel(2), channel(3)});
}

bool is_whole_subresource(const Context& gl, const Slice& slice) {
    const TextureDesc& desc = *gl.device.describe(slice.part.texture);
    const auto side = [&](uint32_t first) { return std::max(first >> slice.part.mip, 1U); };
    return slice.box.width == side(desc.width) && slice.box.height == side(desc.height) && side(desc.depth) == 1;
}

void upload_converted(Context& gl, const Slice& to, const PixelLayout& layout, const ClientImage& from,
                      const RowConverter& converter) {
    if (is_whole_subresource(gl, to)) {
        const Mapping texels = gl.gpu.map(to.part, Map::discard);
        if (texels) convert_image(gl, converter, mapped_image(texels, layout, from.size), from);
        return;
    }
    Staging staging;
    const ClientImage rows = staging.image(layout, from.size);
    convert_image(gl, converter, rows, from);
    upload_rows(gl, to, rows);
}

void upload_slice(Context& gl, const TexelRegion& region, const ClientImage& from, const ConversionRules& rules) {
    const InternalFormat& format = *region.format;
    const Slice to = slice_of(gl, region, from.size);
    if (format.is_compressed()) return upload_blocks(gl, to, format, from, rules);
    if (format.is_color() || (format.has_depth() && from.layout.has(Component::depth))) {
        const RowConverter converter(format.layout, from.layout, rules);
        if (converter.is_copy()) {
            upload_rows(gl, to, from);
        } else if (is_for_gpu_to_reorder(converter, format, from)) {
            upload_reordered(gl, region, from, converter.read());
        } else {
            upload_converted(gl, to, format.layout, from, converter);
        }
    }
    if (format.has_stencil() && from.layout.has(Component::stencil))
        gl.gpu.update_stencil(to.part, {unpack_as(gl, from, stencil_layout())}, to.box);
}

void download_depth_and_stencil(Context& gl, const ClientImage& to, const Slice& from, const InternalFormat& format,
                                const ConversionRules& rules) {
    const bool wants_depth = to.layout.has(Component::depth), wants_stencil = to.layout.has(Component::stencil);
    const Result<std::vector<std::byte>> stencil =
        wants_stencil ? gl.gpu.read_stencil(from.part) : std::vector<std::byte>();
    const Mapping depth = wants_depth ? gl.gpu.map_box(from.part, from.box) : Mapping();
    if (!stencil || (wants_depth && !depth)) return;
    const size_t stencil_pitch = std::max(gl.device.describe(from.part.texture)->width >> from.part.mip, 1U);
    const OpenImage target(gl, to, Access::replace);
    std::vector<Texel> texels(to.size.width);
    for (GLint y = 0; y < to.size.height; ++y) {
        if (wants_depth) decode_pixels(format.layout, depth.data() + y * size_t{depth.row_pitch()}, texels);
        for (size_t x = 0; wants_stencil && x < texels.size(); ++x)
            texels[x][1] = static_cast<uint8_t>((*stencil)[(from.box.y + y) * stencil_pitch + from.box.x + x]);
        if (rules.operations && rules.operations->affect(to.layout)) {
            rules.operations->apply(to.layout, texels);
            for (Texel& texel : texels) texel[0] = saturate(texel[0]);
        }
        encode_pixels(to.layout, target.row(y), texels);
    }
}

void download_slice(Context& gl, const ClientImage& to, const TexelRegion& from, const ConversionRules& rules) {
    const InternalFormat& format = *from.format;
    if (format.is_compressed()) {
        const bool has_eight_bits = info(format.stored).channels > 2 && format.component_type != GL_FLOAT;
        const ScratchImage decoded(gl, to.size, has_eight_bits ? GL_RGBA8 : GL_RGBA32F);
        blit_region(gl, decoded.region(), from, to.size, format.swizzle);
        return download_slice(gl, to, decoded.region(), rules);
    }
    const Slice slice = slice_of(gl, from, to.size);
    if (!format.is_color()) return download_depth_and_stencil(gl, to, slice, format, rules);

    const RowConverter converter(to.layout, format.layout, rules);
    if (converter.is_copy()) return download_rows(gl, to, slice);
    // Screen capture reads BGRA, or RGBA from a window without alpha, into a pixel buffer so as not to wait.
    if (to.buffer && converter.reorders_four_bytes() && (format.base == GL_RGB || format.base == GL_RGBA)) {
        const ScratchImage reordered(gl, to.size, GL_RGBA8);
        blit_region(gl, reordered.region(), from, to.size, swizzle_showing(converter.written(), format));
        return download_rows(gl, to, slice_of(gl, reordered.region(), to.size));
    }
    const Mapping texels = gl.gpu.map_box(slice.part, slice.box);
    if (texels) convert_image(gl, converter, to, mapped_image(texels, format.layout, to.size));
}

void upload_slices(Context& gl, const TexelRegion& to, const ClientImage& from, const ConversionRules& rules) {
    if (!from.has_pixels()) return;
    std::vector<uint8_t> bits;
    const ClientImage source = without_bitmap(gl, from, bits);
    const Extent flat{from.size.width, from.size.height};
    TexelRegion slice = to;
    for (GLint z = 0; z < from.size.depth; ++z, ++slice.at.z)
        upload_slice(gl, slice, source.part({0, 0, z}, flat), rules);
}

}  // namespace

void upload(Context& gl, const TexelRegion& to, const ClientImage& from) {
    upload_slices(gl, to, from, {&gl.pixel_store.operations});
}

void upload_unchanged(Context& gl, const TexelRegion& to, const ClientImage& from) {
    upload_slices(gl, to, from, {});
}

void download(Context& gl, const ClientImage& to, const TexelRegion& from, const ReadRules& rules) {
    if (!to.has_pixels()) return;
    if (to.layout.type->encoding == Encoding::bitmap) {
        std::vector<std::byte> bytes;
        download(gl, image_in(bytes, as_bytes(to.layout), to.size), from, rules);
        return write_bits(gl, to, {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
    }
    const ConversionRules conversion{rules.pixel_operations ? &gl.pixel_store.operations : nullptr, rules.clamp_color,
                                     rules.sum_luminance};
    TexelRegion slice = from;
    for (GLint z = 0; z < to.size.depth; ++z, ++slice.at.z)
        download_slice(gl, to.part({0, 0, z}, {to.size.width, to.size.height}), slice, conversion);
}

std::vector<std::byte> unpack_as(Context& gl, const ClientImage& from, const PixelLayout& layout) {
    std::vector<std::byte> bytes;
    const ClientImage to = image_in(bytes, layout, from.size);
    if (!from.has_pixels()) return bytes;
    std::vector<uint8_t> bits;
    const ClientImage source = without_bitmap(gl, from, bits);
    convert_image(gl, RowConverter(layout, source.layout, {&gl.pixel_store.operations}), to, source);
    return bytes;
}

}  // namespace planish::gl
