/// glClearTexImage and glInvalidateTexImage.
#include "api/entry_point.h"
#include "api/rows.h"
#include "formats/client_image.h"
#include "formats/stored_texels.h"
#include "planish/context.h"
#include "textures/storage.h"
#include "textures/sub_image.h"

namespace planish::gl {
namespace {

Texel checked_clear_value(const Context& gl, const InternalFormat& own, GLenum format, GLenum type, const void* data) {
    require(!own.is_compressed(), GL_INVALID_OPERATION, "a compressed image cannot be cleared");
    const PixelLayout layout = checked_pixel_layout(gl, format, type);
    const bool suits = own.is_color() ? layout.is_color() && layout.integer == own.is_integer() : format == own.base;
    require(suits && type != GL_BITMAP && format != GL_COLOR_INDEX, GL_INVALID_OPERATION,
            "an image of format {:#06x} cannot be cleared with a pixel of format {:#06x}", own.name, format);
    Texel texel{};
    if (data) decode_pixels(layout, static_cast<const std::byte*>(data), {&texel, 1});
    return texel;
}

ClearValues clear_values(const InternalFormat& format, Texel texel) {
    ClearValues values;
    if (format.has_depth()) values.depth = static_cast<float>(saturate(texel[0]));
    if (format.has_stencil())
        values.stencil = static_cast<uint8_t>(static_cast<int64_t>(saturate(texel[1], 0, 0x1p32)));
    if (!format.is_color()) return values;
    // Through the format and back, so that the value is in its range.
    std::array<std::byte, 16> bytes{};
    encode_pixels(format.layout, bytes.data(), {&texel, 1});
    decode_pixels(format.layout, bytes.data(), {&texel, 1});
    Color& color = values.colors[0].emplace();
    const std::array<Component, 4> components = stored_components(format);
    for (size_t i = 0; i < 4; ++i) color[i] = components[i] == Component::unused ? 1 : texel[slot_of(components[i])];
    return values;
}

void clear_slice(Context& gl, const TexelRegion& region, const Extent& size, bool is_whole, const Texel& texel) {
    const InternalFormat& format = *region.format;
    if (!format.support.target) {
        std::vector<std::byte> bytes;
        ClientImage rows = image_in(bytes, format.layout, {size.width});
        encode_pixels(format.layout, bytes.data(), std::vector<Texel>(size.width, texel));
        rows.size.height = size.height;
        rows.row_pitch = 0;
        return upload_rows(gl, slice_of(gl, region, size), rows);
    }
    const ClearValues values = clear_values(format, texel);
    const TextureView view = linear_view(region);
    if (is_whole && format.is_color()) return gl.gpu.clear(view, *values.colors[0]);
    if (is_whole) return gl.gpu.clear_depth_stencil(view, values.depth, values.stencil);
    gl.gpu.push_state();
    gl.gpu.reset_state();
    gl.gpu.set_targets(format.is_color() ? Targets{.colors = {view}} : Targets{.depth = view});
    gl.gpu.set_scissor(
        {region.at.x, region.at.y, static_cast<uint32_t>(size.width), static_cast<uint32_t>(size.height)});
    gl.gpu.clear_targets(values);
    gl.gpu.pop_state();
}

bool covers_slice(const SubImage& box, const Extent& size) {
    const Extent& room = box.image().size;
    return size.width == room.width && (size.height == room.height || info(box.texture.target).axes == 1);
}

MeantTexture texture_to_clear(Context& gl, GLuint name) {
    return meant_texture(gl, By::name, name, targets::all & ~set_of(TextureTarget::buffer));
}

void clear_tex_sub_image(Context& gl, GLuint name, GLint level, GLint x, GLint y, GLint z, GLsizei width,
                         GLsizei height, GLsizei depth, GLenum format, GLenum type, const void* data) {
    const SubImage box = checked_sub_image(gl, texture_to_clear(gl, name), level, {x, y, z}, {width, height, depth},
                                           GL_INVALID_OPERATION);
    const Texel texel = checked_clear_value(gl, box.format(), format, type, data);
    for_each_slice(gl, box, [&](const TexelRegion& region, const Offset&, const Extent& size) {
        clear_slice(gl, region, size, covers_slice(box, size), texel);
    });
}

void clear_tex_image(Context& gl, GLuint name, GLint level, GLenum format, GLenum type, const void* data) {
    const SubImage all = whole_image(texture_to_clear(gl, name), level);
    clear_tex_sub_image(gl, name, level, all.at.x, all.at.y, all.at.z, all.size.width, all.size.height, all.size.depth,
                        format, type, data);
}

TextureObject& texture_to_invalidate(Context& gl, GLuint name, GLint level) {
    TextureObject& texture = named_texture(gl, name, GL_INVALID_VALUE);
    check_level(gl, texture.target, level);
    return texture;
}

void invalidate_tex_image(Context& gl, GLuint name, GLint level) {
    const TextureObject& texture = texture_to_invalidate(gl, name, level);
    for (uint32_t face = 0; face < texture.face_count(); ++face) {
        const TextureImage& image = texture.image(level, face);
        if (!image.storage || !image.storage->desc.target) continue;
        const uint32_t layers = info(texture.target).is_array() ? texture.layer_count(level) : 1;
        gl.gpu.discard(TextureView(image.storage->handle).mip(image.mip).layer(image.first_layer, layers));
    }
}

/// Giving up a part saves nothing, so this only checks it.
void invalidate_tex_sub_image(Context& gl, GLuint name, GLint level, GLint x, GLint y, GLint z, GLsizei width,
                              GLsizei height, GLsizei depth) {
    TextureObject& texture = texture_to_invalidate(gl, name, level);
    check_extent({width, height, depth});
    if (texture.is_level_complete(level)) checked_sub_image(gl, {texture}, level, {x, y, z}, {width, height, depth});
}

}  // namespace

const Table<EntryPoint> clear_image_calls = {
    GL_ENTRY(glClearTexImage, clear_tex_image),
    GL_ENTRY(glClearTexSubImage, clear_tex_sub_image),
    GL_ENTRY(glInvalidateTexImage, invalidate_tex_image),
    GL_ENTRY(glInvalidateTexSubImage, invalidate_tex_sub_image),
};

const Table<Extension> clear_image_extensions = {
    {"GL_ARB_clear_texture", Api::desktop},
    {"GL_EXT_clear_texture", Api::es},
};

}  // namespace planish::gl
