/// Image units: the levels of textures that shaders load from and store to.
#include "api/entry_point.h"
#include "api/rows.h"
#include "objects/multi_bind.h"
#include "programs/unit_bits.h"
#include "textures/buffer_texture.h"
#include "textures/lent_slices.h"
#include "textures/storage.h"
#include "textures/targets.h"

namespace planish::gl {
namespace {

bool is_image_format(const Context& gl, GLenum name) {
    const InternalFormat* format = find_sized_format(gl, name);
    return format && (format->traits & (gl.is(Api::es) ? trait::es_image : trait::image));
}

/// A shader that exchanges floats atomically sees them as integers.
bool is_viewed_as_another(const InternalFormat* own, GLenum image_format) {
    return !own || own->name != image_format || image_format == GL_R32F;
}

void set_image_unit(Context& gl, GLuint index, const ImageUnit& unit) {
    if (TextureObject* texture = unit.texture.get()) {
        const InternalFormat* own = texture->image(unit.level).format;
        const bool reinterprets = is_viewed_as_another(own, unit.format);
        if (!texture->as_image || (reinterprets && !texture->reinterpreted)) {
            texture->as_image = true;
            texture->reinterpreted |= reinterprets;
            suit_storage(gl, *texture);
        }
    }
    gl.textures.images[index] = unit;
    gl.dirty |= dirty::ImageUnitBits::of(index);
}

void bind_image_texture(Context& gl, GLuint index, GLuint name, GLint level, GLboolean layered, GLint layer,
                        GLenum access, GLenum format) {
    require(index < max_image_units, GL_INVALID_VALUE, "there are {} image units, so none is {}", max_image_units,
            index);
    require(level >= 0 && layer >= 0, GL_INVALID_VALUE, "level {} or layer {} is negative", level, layer);
    require(access == GL_READ_ONLY || access == GL_WRITE_ONLY || access == GL_READ_WRITE, GL_INVALID_VALUE,
            "{:#06x} is not GL_READ_ONLY, GL_WRITE_ONLY or GL_READ_WRITE", access);
    require(is_image_format(gl, format), GL_INVALID_VALUE, "{:#06x} is not a format that an image can have", format);
    TextureObject* texture = name ? &named_texture(gl, name, GL_INVALID_VALUE) : nullptr;
    require(!texture || !gl.is(Api::es) || texture->immutable || texture->target == TextureTarget::buffer,
            GL_INVALID_OPERATION, "texture {} is not immutable; define it with glTexStorage", name);
    set_image_unit(gl, index, {texture, level, layered != GL_FALSE, layer, access, format});
}

void bind_whole_image(Context& gl, GLuint index, GLuint name) {
    if (!name) return set_image_unit(gl, index, {});
    TextureObject& texture = named_texture(gl, name);
    const TextureImage& image = texture.image(0);
    require(image.has_texels() || texture.target == TextureTarget::buffer, GL_INVALID_OPERATION,
            "texture {} has no level 0", name);
    require(is_image_format(gl, image.requested), GL_INVALID_OPERATION,
            "texture {} has format {:#06x}, which an image cannot", name, image.requested);
    set_image_unit(gl, index, {&texture, 0, info(texture.target).has_layers(), 0, GL_READ_WRITE, image.requested});
}

void bind_image_textures(Context& gl, GLuint first, GLsizei count, const GLuint* names) {
    bind_names(gl, first, count, names, max_image_units, bind_whole_image);
}

}  // namespace

/// OpenGL 4.6, section 8.26, lists what makes an access invalid.
BoundImage bound_image(Context& gl, GLuint index) {
    const ImageUnit& unit = gl.textures.images[index];
    if (!unit.texture) return {};
    TextureObject& texture = *unit.texture;
    const bool is_buffer = texture.target == TextureTarget::buffer;
    const TextureImage& image = texture.image(is_buffer ? 0 : unit.level);
    const InternalFormat& format = internal_format(unit.format);
    if (!image.format || !(image.format->traits & trait::image) || image.format->view_class != format.view_class)
        return {};
    if (is_buffer) return {.buffer = buffer_texels(gl, texture, format, true)};

    const auto [base, last] = texture.levels();
    // Programs seldom set a filter on a texture that is only an image, and drivers do not ask for one.
    const bool is_usable = unit.level == base ? texture.is_level_complete(base)
                                              : unit.level > base && unit.level <= last && texture.is_mipmap_complete();
    if (!is_usable || image.border || image.samples || !format.support.storage) return {};
    const bool takes_one_layer = !unit.layered && info(texture.target).has_layers();
    if (takes_one_layer && static_cast<uint32_t>(unit.layer) >= texture.layer_count(unit.level)) return {};
    // The texture may have been defined again, in another format, since it was bound.
    if (is_viewed_as_another(image.format, unit.format) && !std::exchange(texture.reinterpreted, true))
        suit_storage(gl, texture);
    const TextureView view = gathered_view(gl, texture, {unit.level, unit.level}).as(format.stored);
    if (takes_one_layer && texture.target == TextureTarget::texture_3d) {
        const Texture slice = lend_slice(gl, image.storage, image.mip, unit.layer, unit.access != GL_READ_ONLY);
        return {TextureView(slice).as(format.stored)};
    }
    return {takes_one_layer ? view.layer(view.first_layer + unit.layer) : view};
}

const Table<EntryPoint> image_unit_calls = {
    GL_ENTRY(glBindImageTexture, bind_image_texture),
    GL_ENTRY(glBindImageTextures, bind_image_textures),
};

const Table<StateQuery> image_unit_limits = {
    GL_STATE(GL_MAX_IMAGE_UNITS, any, max_image_units),
    GL_STATE(GL_MAX_IMAGE_SAMPLES, desktop, 0),
};

const Table<IndexedQuery> image_unit_queries = {
    GL_INDEXED_STATE(GL_IMAGE_BINDING_NAME, any, max_image_units, gl.textures.images[index].texture.name()),
    GL_INDEXED_STATE(GL_IMAGE_BINDING_LEVEL, any, max_image_units, gl.textures.images[index].level),
    GL_INDEXED_STATE(GL_IMAGE_BINDING_LAYERED, any, max_image_units, gl.textures.images[index].layered),
    GL_INDEXED_STATE(GL_IMAGE_BINDING_LAYER, any, max_image_units, gl.textures.images[index].layer),
    GL_INDEXED_STATE(GL_IMAGE_BINDING_ACCESS, any, max_image_units, gl.textures.images[index].access),
    GL_INDEXED_STATE(GL_IMAGE_BINDING_FORMAT, any, max_image_units, gl.textures.images[index].format),
};

}  // namespace planish::gl
