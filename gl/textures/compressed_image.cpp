/// glCompressedTexImage, glCompressedTexSubImage and glGetCompressedTexImage.
#include "api/entry_point.h"
#include "formats/client_image.h"
#include "formats/stored_texels.h"
#include "textures/definition.h"
#include "textures/storage.h"
#include "textures/sub_image.h"

namespace planish::gl {
namespace {

struct Blocks {
    GLenum format;
    GLsizei bytes;
    const void* data;
};

const InternalFormat& checked_compressed_format(const Context& gl, GLenum name) {
    const InternalFormat* format = find_internal_format(gl, name);
    if (!format || !format->is_compressed()) fail_enum(name, "specific compressed format");
    return *format;
}

ClientImage source_of_blocks(Context& gl, const InternalFormat& format, const Extent& size, const Blocks& blocks) {
    const uint64_t bytes = stored_size(format.stored, size);
    require(blocks.bytes >= 0 && bytes == static_cast<uint64_t>(blocks.bytes), GL_INVALID_VALUE,
            "{}x{}x{} texels take {} bytes in this format, not {}", size.width, size.height, size.depth, bytes,
            blocks.bytes);
    return as_stored_rows(unpacked_bytes(gl, blocks.data, blocks.bytes), format.stored, size);
}

ClientImage slice_of_rows(const ClientImage& rows, GLint z) {
    return rows.part({0, 0, z}, {rows.size.width, rows.size.height});
}

void write_blocks(Context& gl, const SubImage& box, const ClientImage& rows) {
    if (!rows.has_pixels()) return;
    for_each_slice(gl, box, [&](const TexelRegion& region, const Offset& within, const Extent& size) {
        upload_rows(gl, slice_of(gl, region, size), slice_of_rows(rows, within.z));
    });
    follow_base_level(gl, box);
}

void compressed_image(Context& gl, int dimensions, GLenum target, GLint level, const Extent& size, GLint border,
                      const Blocks& blocks) {
    const MeantTexture meant = meant_texture(gl, By::target, target, targets::of_images(dimensions) | targets::proxies);
    const InternalFormat& format = checked_compressed_format(gl, blocks.format);
    const TextureImage image = checked_image(gl, meant, level, format, blocks.format, size, border);
    if (!make_way_for(gl, meant, level, image)) return;
    const ClientImage rows = source_of_blocks(gl, format, size, blocks);
    define_image(gl, meant.texture, level, meant.face.value_or(0), image);
    write_blocks(gl, whole_image(meant, level), rows);
}

void compressed_sub_image(Context& gl, int dimensions, By by, GLuint which, GLint level, const Offset& at,
                          const Extent& size, const Blocks& blocks) {
    const TargetSet allowed = targets::of_images(dimensions) & ~set_of(TextureTarget::rectangle);
    const MeantTexture meant = meant_texture(gl, by, which, dimensions == 3 ? with_cube_if(by, allowed) : allowed);
    const InternalFormat& format = checked_compressed_format(gl, blocks.format);
    const SubImage box = checked_sub_image(gl, meant, level, at, size);
    require(box.image().requested == blocks.format, GL_INVALID_OPERATION, "the image has format {:#06x}, not {:#06x}",
            box.image().requested, blocks.format);
    require(format.name != GL_ETC1_RGB8_OES, GL_INVALID_OPERATION, "an ETC1 image can only be replaced whole");
    check_on_blocks(box);
    write_blocks(gl, box, source_of_blocks(gl, format, size, blocks));
}

/// Makes a call, or records it.
template <typename Result, typename Function>
Result with_blocks(Context& gl, GLenum target, const Blocks& blocks, Function function) {
    if constexpr (std::is_void_v<Result>) {
        function(gl, blocks);
    } else {
        if (is_proxy_target(target)) return {};
        return record_bytes(gl, blocks.data, blocks.bytes, [=](Context& gl, const void* copy) {
            function(gl, Blocks{blocks.format, blocks.bytes, copy});
        });
    }
}

template <int dimensions, typename Result>
Result compressed_image_call(Context& gl, GLenum target, GLint level, const Extent& size, GLint border,
                             const Blocks& blocks) {
    return with_blocks<Result>(gl, target, blocks, [=](Context& gl, const Blocks& given) {
        compressed_image(gl, dimensions, target, level, size, border, given);
    });
}

template <int dimensions, By by, typename Result>
Result compressed_sub_image_call(Context& gl, GLuint which, GLint level, const Offset& at, const Extent& size,
                                 const Blocks& blocks) {
    return with_blocks<Result>(gl, GL_NONE, blocks, [=](Context& gl, const Blocks& given) {
        compressed_sub_image(gl, dimensions, by, which, level, at, size, given);
    });
}

template <typename Result = void>
Result compressed_1d(Context& gl, GLenum target, GLint level, GLenum format, GLsizei width, GLint border, GLsizei bytes,
                     const void* data) {
    return compressed_image_call<1, Result>(gl, target, level, {width}, border, {format, bytes, data});
}

template <typename Result = void>
Result compressed_2d(Context& gl, GLenum target, GLint level, GLenum format, GLsizei width, GLsizei height,
                     GLint border, GLsizei bytes, const void* data) {
    return compressed_image_call<2, Result>(gl, target, level, {width, height}, border, {format, bytes, data});
}

template <typename Result = void>
Result compressed_3d(Context& gl, GLenum target, GLint level, GLenum format, GLsizei width, GLsizei height,
                     GLsizei depth, GLint border, GLsizei bytes, const void* data) {
    return compressed_image_call<3, Result>(gl, target, level, {width, height, depth}, border, {format, bytes, data});
}

template <By by, typename Result = void>
Result compressed_sub_1d(Context& gl, GLuint which, GLint level, GLint x, GLsizei width, GLenum format, GLsizei bytes,
                         const void* data) {
    return compressed_sub_image_call<1, by, Result>(gl, which, level, {x}, {width}, {format, bytes, data});
}

template <By by, typename Result = void>
Result compressed_sub_2d(Context& gl, GLuint which, GLint level, GLint x, GLint y, GLsizei width, GLsizei height,
                         GLenum format, GLsizei bytes, const void* data) {
    return compressed_sub_image_call<2, by, Result>(gl, which, level, {x, y}, {width, height}, {format, bytes, data});
}

template <By by, typename Result = void>
Result compressed_sub_3d(Context& gl, GLuint which, GLint level, GLint x, GLint y, GLint z, GLsizei width,
                         GLsizei height, GLsizei depth, GLenum format, GLsizei bytes, const void* data) {
    return compressed_sub_image_call<3, by, Result>(gl, which, level, {x, y, z}, {width, height, depth},
                                                    {format, bytes, data});
}

void read_blocks(Context& gl, const SubImage& box, GLsizei limit, void* data) {
    require(box.format().is_compressed(), GL_INVALID_OPERATION, "the image is not compressed; use glGetTexImage");
    check_on_blocks(box, GL_INVALID_VALUE);
    const uint64_t bytes = stored_size(box.format().stored, box.size);
    require(bytes <= INT32_MAX, GL_OUT_OF_MEMORY, "{} bytes are too many to read at once", bytes);
    const ClientImage rows =
        as_stored_rows(packed_bytes(gl, data, static_cast<GLsizei>(bytes), limit), box.format().stored, box.size);
    if (!rows.has_pixels()) return;
    for_each_slice(gl, box, [&](const TexelRegion& region, const Offset& within, const Extent& size) {
        download_rows(gl, slice_of_rows(rows, within.z), slice_of(gl, region, size));
    });
}

template <By by>
void get_compressed_within(Context& gl, GLuint which, GLint level, GLsizei limit, void* data) {
    const MeantTexture meant = meant_texture(gl, by, which, with_cube_if(by, targets::with_images));
    check_level(gl, meant.texture.target, level);
    const SubImage whole = whole_image(meant, level);
    read_blocks(gl, checked_sub_image(gl, meant, level, whole.at, whole.size), limit, data);
}

void get_compressed(Context& gl, GLenum target, GLint level, void* data) {
    get_compressed_within<By::target>(gl, target, level, no_size_limit, data);
}

void get_compressed_part(Context& gl, GLuint name, GLint level, GLint x, GLint y, GLint z, GLsizei width,
                         GLsizei height, GLsizei depth, GLsizei limit, void* data) {
    named_texture(gl, name, GL_INVALID_VALUE);
    const MeantTexture meant = meant_texture(gl, By::name, name, with_cube_if(By::name, targets::with_images));
    read_blocks(gl, checked_sub_image(gl, meant, level, {x, y, z}, {width, height, depth}), limit, data);
}

}  // namespace

const Table<EntryPoint> compressed_image_calls = {
    GL_ENTRY(glCompressedTexImage1D, compressed_1d<>, kind::listed, compressed_1d<Command>),
    GL_ENTRY(glCompressedTexImage2D, compressed_2d<>, kind::listed, compressed_2d<Command>),
    GL_ENTRY(glCompressedTexImage3D, compressed_3d<>, kind::listed, compressed_3d<Command>),
    GL_ENTRY(glCompressedTexSubImage1D, compressed_sub_1d<By::target>, kind::listed,
             compressed_sub_1d<By::target, Command>),
    GL_ENTRY(glCompressedTexSubImage2D, compressed_sub_2d<By::target>, kind::listed,
             compressed_sub_2d<By::target, Command>),
    GL_ENTRY(glCompressedTexSubImage3D, compressed_sub_3d<By::target>, kind::listed,
             compressed_sub_3d<By::target, Command>),
    GL_ENTRY(glCompressedTextureSubImage1D, compressed_sub_1d<By::name>),
    GL_ENTRY(glCompressedTextureSubImage2D, compressed_sub_2d<By::name>),
    GL_ENTRY(glCompressedTextureSubImage3D, compressed_sub_3d<By::name>),
    GL_ENTRY(glGetCompressedTexImage, get_compressed),
    GL_ENTRY(glGetnCompressedTexImage, get_compressed_within<By::target>),
    GL_ENTRY(glGetCompressedTextureImage, get_compressed_within<By::name>),
    GL_ENTRY(glGetCompressedTextureSubImage, get_compressed_part),
};

}  // namespace planish::gl
