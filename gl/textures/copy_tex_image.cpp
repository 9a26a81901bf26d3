/// glCopyTexImage and glCopyTexSubImage: from the read framebuffer to a texture.
#include <algorithm>

#include "api/entry_point.h"
#include "api/rows.h"
#include "formats/client_image.h"
#include "formats/row_converter.h"
#include "formats/stored_texels.h"
#include "framebuffers/framebuffer.h"
#include "planish/device.h"
#include "textures/definition.h"
#include "textures/storage.h"
#include "textures/sub_image.h"

namespace planish::gl {
namespace {

/// OpenGL ES 3.1, section 8.6: a copy may drop components, and may not add any or change their kind.
void check_es_copy(const InternalFormat& to, const InternalFormat& from) {
    bool suits = to.is_color() && to.is_srgb() == from.is_srgb() && to.component_type == from.component_type &&
                 !to.is_compressed() && to.name != GL_RGB9_E5;
    for (size_t i = 0; i < 4; ++i) suits &= to.bits[i] == 0 || from.bits[i] != 0;
    require(suits, GL_INVALID_OPERATION, "a read buffer of format {:#06x} cannot be copied to one of {:#06x}",
            from.name, to.name);
}

AttachedImage checked_source(Context& gl, const InternalFormat& to) {
    if (to.has_stencil()) read_image(gl, Aspect::stencil);
    const AttachedImage from = read_image(gl, to.is_color()    ? Aspect::color
                                              : to.has_depth() ? Aspect::depth
                                                               : Aspect::stencil);
    require(to.is_integer() == from.format->is_integer(), GL_INVALID_OPERATION,
            "either both the read buffer and the texture hold integers, or neither does");
    if (gl.is(Api::es)) check_es_copy(to, *from.format);
    return from;
}

/// In OpenGL ES an unsized format takes after the read buffer, and a sized one must have its sizes.
const InternalFormat& es_format_of_copy(Context& gl, const InternalFormat& named, GLenum requested) {
    const InternalFormat& from = *read_image(gl, Aspect::color).format;
    if (named.name != requested) {
        require(from.name != GL_RGB10_A2, GL_INVALID_OPERATION, "a copy from GL_RGB10_A2 needs a sized format");
        return from.base == requested && !from.is_integer() && from.name != GL_BGRA8_EXT && !from.is_srgb() ? from
                                                                                                            : named;
    }
    for (size_t i = 0; i < 4; ++i) {
        require(named.bits[i] == 0 || named.bits[i] == from.bits[i], GL_INVALID_OPERATION,
                "the components of format {:#06x} must have the sizes of the read buffer's", requested);
    }
    return named;
}

/// One that holds any texel of the format.
PixelLayout widest_layout(const InternalFormat& format) {
    if (format.is_integer()) return pixel_layout(GL_RGBA_INTEGER, format.component_type);
    if (format.is_color()) return pixel_layout(GL_RGBA, GL_FLOAT);
    const auto [components, type] = natural_pixel_format(format);
    return pixel_layout(components, type);
}

/// Of the `whole` region that was asked for, so many texels have a source, after some that are skipped.
void copy_slice(Context& gl, TexelRegion to, const Extent& whole, const Offset& skipped, const TexelRegion& from,
                const Extent& size) {
    const InternalFormat &target = *to.format, &source = *from.format;
    const PixelLayout layout = widest_layout(source);
    const bool changes_sign = target.is_integer() && target.component_type != source.component_type;
    if (!target.support.target || changes_sign || gl.pixel_store.operations.affect(layout)) {
        std::vector<std::byte> bytes;
        const ClientImage pixels = image_in(bytes, layout, whole);
        download(gl, pixels.part(skipped, size), from);
        return upload(gl, to, pixels);
    }
    to.at.x += skipped.x;
    to.at.y += skipped.y;
    const bool has_same_bits =
        to_linear(target.stored) == to_linear(source.stored) && RowConverter(target.layout, source.layout).is_copy();
    const auto is_1d = [&](const TexelRegion& region) {
        return gl.device.describe(region.view.texture)->type == TextureType::texture_1d;
    };
    const Slice place = slice_of(gl, to, size), origin = slice_of(gl, from, size);
    if (has_same_bits && !place.overlaps(origin) && is_1d(to) == is_1d(from))
        return gl.gpu.copy_region(place.part, {place.box.x, place.box.y, place.box.z}, origin.part, origin.box);
    blit_region(gl, to, from, size, target.is_color() ? swizzle_showing(stored_components(target), source) : Swizzle());
}

/// Texels whose source lies outside the read buffer are undefined.
void copy_from(Context& gl, const AttachedImage& source, GLint x, GLint y, const SubImage& box) {
    for_each_slice(gl, box, [&](const TexelRegion& to, const Offset& within, const Extent& size) {
        const int64_t left = int64_t{x} + within.x, bottom = int64_t{y} + within.y;
        const auto cut = [](int64_t value, uint32_t side) {
            return static_cast<GLint>(std::clamp<int64_t>(value, 0, side));
        };
        const Offset first{cut(left, source.width), cut(bottom, source.height)};
        const Extent inside{cut(left + size.width, source.width) - first.x,
                            cut(bottom + size.height, source.height) - first.y};
        if (inside.empty()) return;
        const Offset skipped{static_cast<GLint>(first.x - left), static_cast<GLint>(first.y - bottom)};
        copy_slice(gl, to, size, skipped, {source.view, source.format, first}, inside);
    });
    follow_base_level(gl, box);
}

void copy_image_from_buffer(Context& gl, int dimensions, GLenum target, GLint level, GLenum requested, GLint x, GLint y,
                            const Extent& size, GLint border) {
    const MeantTexture meant = meant_texture(gl, By::target, target, targets::of_images(dimensions));
    const InternalFormat* format = requested > 4 ? find_internal_format(gl, requested) : nullptr;
    if (!format) fail_enum(requested, "internal format that a copy can have");
    if (gl.is(Api::es)) format = &es_format_of_copy(gl, *format, requested);
    const TextureImage image = checked_image(gl, meant, level, *format, requested, size, border);
    check_encodable(*format);
    const AttachedImage source = checked_source(gl, *format);
    make_way_for(gl, meant, level, image);
    // The source may be the very image that this replaces.
    const TextureImage replaced = meant.texture.image(level, meant.face.value_or(0));
    define_image(gl, meant.texture, level, meant.face.value_or(0), image);
    copy_from(gl, source, x, y, whole_image(meant, level));
}

void copy_part_from_buffer(Context& gl, int dimensions, By by, GLuint which, GLint level, const Offset& at, GLint x,
                           GLint y, const Extent& size) {
    const TargetSet allowed = targets::of_images(dimensions);
    const MeantTexture meant = meant_texture(gl, by, which, dimensions == 3 ? with_cube_if(by, allowed) : allowed);
    const SubImage box = checked_sub_image(gl, meant, level, at, size);
    check_encodable(box.format());
    check_on_blocks(box);
    copy_from(gl, checked_source(gl, box.format()), x, y, box);
}

void copy_tex_image_1d(Context& gl, GLenum target, GLint level, GLenum format, GLint x, GLint y, GLsizei width,
                       GLint border) {
    copy_image_from_buffer(gl, 1, target, level, format, x, y, {width}, border);
}

void copy_tex_image_2d(Context& gl, GLenum target, GLint level, GLenum format, GLint x, GLint y, GLsizei width,
                       GLsizei height, GLint border) {
    copy_image_from_buffer(gl, 2, target, level, format, x, y, {width, height}, border);
}

template <By by>
void copy_tex_sub_image_1d(Context& gl, GLuint which, GLint level, GLint to_x, GLint x, GLint y, GLsizei width) {
    copy_part_from_buffer(gl, 1, by, which, level, {to_x}, x, y, {width});
}

template <By by>
void copy_tex_sub_image_2d(Context& gl, GLuint which, GLint level, GLint to_x, GLint to_y, GLint x, GLint y,
                           GLsizei width, GLsizei height) {
    copy_part_from_buffer(gl, 2, by, which, level, {to_x, to_y}, x, y, {width, height});
}

template <By by>
void copy_tex_sub_image_3d(Context& gl, GLuint which, GLint level, GLint to_x, GLint to_y, GLint to_z, GLint x, GLint y,
                           GLsizei width, GLsizei height) {
    copy_part_from_buffer(gl, 3, by, which, level, {to_x, to_y, to_z}, x, y, {width, height});
}

}  // namespace

const Table<EntryPoint> copy_tex_image_calls = {
    GL_ENTRY(glCopyTexImage1D, copy_tex_image_1d, kind::listed),
    GL_ENTRY(glCopyTexImage2D, copy_tex_image_2d, kind::listed),
    GL_ENTRY(glCopyTexSubImage1D, copy_tex_sub_image_1d<By::target>, kind::listed),
    GL_ENTRY(glCopyTexSubImage2D, copy_tex_sub_image_2d<By::target>, kind::listed),
    GL_ENTRY(glCopyTexSubImage3D, copy_tex_sub_image_3d<By::target>, kind::listed),
    GL_ENTRY(glCopyTextureSubImage1D, copy_tex_sub_image_1d<By::name>),
    GL_ENTRY(glCopyTextureSubImage2D, copy_tex_sub_image_2d<By::name>),
    GL_ENTRY(glCopyTextureSubImage3D, copy_tex_sub_image_3d<By::name>),
};

const Table<Extension> copy_tex_image_extensions = {{"GL_EXT_copy_texture", Api::compatibility}};

}  // namespace planish::gl
