/// glTexImage, glTexSubImage and glGetTexImage.
#include "api/entry_point.h"
#include "api/rows.h"
#include "formats/combinations.h"
#include "textures/definition.h"
#include "textures/storage.h"
#include "textures/sub_image.h"

namespace planish::gl {
namespace {

struct Pixels {
    GLenum format;
    GLenum type;
    const void* data;
};

void write_pixels(Context& gl, const SubImage& box, const ClientImage& source) {
    if (source.has_pixels()) {
        for_each_slice(gl, box, [&](const TexelRegion& region, const Offset& within, const Extent& size) {
            upload(gl, region, source.part(within, size));
        });
    }
    follow_base_level(gl, box);
}

ClientImage source_of(Context& gl, int dimensions, const Extent& size, const Pixels& pixels) {
    const PixelLayout layout = checked_pixel_layout(gl, pixels.format, pixels.type);
    return unpacked_image(gl, layout, size, pixels.data, dimensions == 3);
}

void tex_image(Context& gl, int dimensions, GLenum target, GLint level, GLenum requested, const Extent& size,
               GLint border, const Pixels& pixels) {
    const MeantTexture meant = meant_texture(gl, By::target, target, targets::of_images(dimensions) | targets::proxies);
    const InternalFormat& format = checked_image_format(gl, requested, pixels.format, pixels.type);
    const TextureImage image = checked_image(gl, meant, level, format, requested, size, border);
    check_encodable(format);
    if (!make_way_for(gl, meant, level, image)) return;
    const ClientImage source = source_of(gl, dimensions, size, pixels);
    define_image(gl, meant.texture, level, meant.face.value_or(0), image);
    write_pixels(gl, whole_image(meant, level), source);
}

void tex_sub_image(Context& gl, int dimensions, By by, GLuint which, GLint level, const Offset& at, const Extent& size,
                   const Pixels& pixels) {
    const TargetSet allowed = targets::of_images(dimensions);
    const MeantTexture meant = meant_texture(gl, by, which, dimensions == 3 ? with_cube_if(by, allowed) : allowed);
    checked_pixel_layout(gl, pixels.format, pixels.type);
    const SubImage box = checked_sub_image(gl, meant, level, at, size);
    check_image_accepts(gl, box.format(), box.image().requested, pixels.format, pixels.type);
    check_encodable(box.format());
    check_on_blocks(box);
    write_pixels(gl, box, source_of(gl, dimensions, size, pixels));
}

/// A call with the arguments of glTexImage, which either makes it or records it.
template <int dimensions, typename Result>
Result image_call(Context& gl, GLenum target, GLint level, GLint requested, const Extent& size, GLint border,
                  const Pixels& pixels) {
    const auto call = [=](Context& gl, const void* data) {
        tex_image(gl, dimensions, target, level, requested, size, border, {pixels.format, pixels.type, data});
    };
    if constexpr (std::is_void_v<Result>) {
        call(gl, pixels.data);
    } else {
        if (is_proxy_target(target)) return {};
        return record_image(gl, size, pixels.format, pixels.type, pixels.data, call, dimensions == 3);
    }
}

template <int dimensions, By by, typename Result>
Result sub_image_call(Context& gl, GLuint which, GLint level, const Offset& at, const Extent& size,
                      const Pixels& pixels) {
    const auto call = [=](Context& gl, const void* data) {
        tex_sub_image(gl, dimensions, by, which, level, at, size, {pixels.format, pixels.type, data});
    };
    if constexpr (std::is_void_v<Result>) {
        call(gl, pixels.data);
    } else {
        return record_image(gl, size, pixels.format, pixels.type, pixels.data, call, dimensions == 3);
    }
}

template <typename Result = void>
Result tex_image_1d(Context& gl, GLenum target, GLint level, GLint requested, GLsizei width, GLint border,
                    GLenum format, GLenum type, const void* data) {
    return image_call<1, Result>(gl, target, level, requested, {width}, border, {format, type, data});
}

template <typename Result = void>
Result tex_image_2d(Context& gl, GLenum target, GLint level, GLint requested, GLsizei width, GLsizei height,
                    GLint border, GLenum format, GLenum type, const void* data) {
    return image_call<2, Result>(gl, target, level, requested, {width, height}, border, {format, type, data});
}

template <typename Result = void>
Result tex_image_3d(Context& gl, GLenum target, GLint level, GLint requested, GLsizei width, GLsizei height,
                    GLsizei depth, GLint border, GLenum format, GLenum type, const void* data) {
    return image_call<3, Result>(gl, target, level, requested, {width, height, depth}, border, {format, type, data});
}

template <By by, typename Result = void>
Result tex_sub_image_1d(Context& gl, GLuint which, GLint level, GLint x, GLsizei width, GLenum format, GLenum type,
                        const void* data) {
    return sub_image_call<1, by, Result>(gl, which, level, {x}, {width}, {format, type, data});
}

template <By by, typename Result = void>
Result tex_sub_image_2d(Context& gl, GLuint which, GLint level, GLint x, GLint y, GLsizei width, GLsizei height,
                        GLenum format, GLenum type, const void* data) {
    return sub_image_call<2, by, Result>(gl, which, level, {x, y}, {width, height}, {format, type, data});
}

template <By by, typename Result = void>
Result tex_sub_image_3d(Context& gl, GLuint which, GLint level, GLint x, GLint y, GLint z, GLsizei width,
                        GLsizei height, GLsizei depth, GLenum format, GLenum type, const void* data) {
    return sub_image_call<3, by, Result>(gl, which, level, {x, y, z}, {width, height, depth}, {format, type, data});
}

void read_texels(Context& gl, const MeantTexture& meant, const SubImage& box, const PixelLayout& layout, GLsizei limit,
                 void* data) {
    const InternalFormat& own = box.format();
    const bool has_all = layout.is_color() ? own.is_color() && own.is_integer() == layout.integer
                                           : (own.has_depth() || !layout.has(Component::depth)) &&
                                                 (own.has_stencil() || !layout.has(Component::stencil));
    require(has_all, GL_INVALID_OPERATION, "an image of format {:#06x} cannot be read as such pixels", own.name);
    const bool is_volume = info(box.texture.target).dimensions == 3 || (box.texture.face_count() == 6 && !meant.face);
    const ClientImage destination = packed_image(gl, layout, box.size, data, is_volume, limit);
    if (!destination.has_pixels()) return;
    for_each_slice(gl, box, [&](const TexelRegion& region, const Offset& within, const Extent& size) {
        download(gl, destination.part(within, size), region);
    });
}

PixelLayout readable_layout(const Context& gl, GLenum format, GLenum type) {
    if (format == GL_COLOR_INDEX) fail_enum(format, "format that a texture can be read in");
    return checked_pixel_layout(gl, format, type);
}

template <By by>
void get_tex_image_within(Context& gl, GLuint which, GLint level, GLenum format, GLenum type, GLsizei limit,
                          void* data) {
    const MeantTexture meant = meant_texture(gl, by, which, with_cube_if(by, targets::with_images));
    check_level(gl, meant.texture.target, level);
    const PixelLayout layout = readable_layout(gl, format, type);
    const SubImage whole = whole_image(meant, level);
    if (!whole.image().format && (meant.face || meant.texture.face_count() == 1)) return;
    const SubImage box = meant.face ? whole : checked_sub_image(gl, meant, level, whole.at, whole.size);
    read_texels(gl, meant, box, layout, limit, data);
}

void get_tex_image(Context& gl, GLenum target, GLint level, GLenum format, GLenum type, void* data) {
    get_tex_image_within<By::target>(gl, target, level, format, type, no_size_limit, data);
}

void get_texture_sub_image(Context& gl, GLuint name, GLint level, GLint x, GLint y, GLint z, GLsizei width,
                           GLsizei height, GLsizei depth, GLenum format, GLenum type, GLsizei limit, void* data) {
    named_texture(gl, name, GL_INVALID_VALUE);
    const MeantTexture meant = meant_texture(gl, By::name, name, with_cube_if(By::name, targets::with_images));
    const PixelLayout layout = readable_layout(gl, format, type);
    read_texels(gl, meant, checked_sub_image(gl, meant, level, {x, y, z}, {width, height, depth}), layout, limit, data);
}

}  // namespace

const Table<EntryPoint> tex_image_calls = {
    GL_ENTRY(glTexImage1D, tex_image_1d<>, kind::listed, tex_image_1d<Command>),
    GL_ENTRY(glTexImage2D, tex_image_2d<>, kind::listed, tex_image_2d<Command>),
    GL_ENTRY(glTexImage3D, tex_image_3d<>, kind::listed, tex_image_3d<Command>),
    GL_ENTRY(glTexSubImage1D, tex_sub_image_1d<By::target>, kind::listed, tex_sub_image_1d<By::target, Command>),
    GL_ENTRY(glTexSubImage2D, tex_sub_image_2d<By::target>, kind::listed, tex_sub_image_2d<By::target, Command>),
    GL_ENTRY(glTexSubImage3D, tex_sub_image_3d<By::target>, kind::listed, tex_sub_image_3d<By::target, Command>),
    GL_ENTRY(glTextureSubImage1D, tex_sub_image_1d<By::name>),
    GL_ENTRY(glTextureSubImage2D, tex_sub_image_2d<By::name>),
    GL_ENTRY(glTextureSubImage3D, tex_sub_image_3d<By::name>),
    GL_ENTRY(glGetTexImage, get_tex_image),
    GL_ENTRY(glGetnTexImage, get_tex_image_within<By::target>),
    GL_ENTRY(glGetTextureImage, get_tex_image_within<By::name>),
    GL_ENTRY(glGetTextureSubImage, get_texture_sub_image),
};

const Table<Extension> tex_image_extensions = {
    {"GL_ARB_get_texture_sub_image", Api::desktop},
    {"GL_EXT_subtexture", Api::compatibility},
};

}  // namespace planish::gl
