/// glTexStorage, multisampled textures and views.
#include <algorithm>

#include "api/entry_point.h"
#include "api/rows.h"
#include "textures/definition.h"
#include "textures/storage.h"

namespace planish::gl {
namespace {

const InternalFormat& checked_sized_format(const Context& gl, GLenum name) {
    const InternalFormat* format = find_sized_format(gl, name);
    if (!format) fail_enum(name, "sized internal format");
    return *format;
}

void check_can_be_immutable(const MeantTexture& meant, const Extent& size) {
    require(size.width > 0 && size.height > 0 && size.depth > 0, GL_INVALID_VALUE,
            "each side is at least 1, which {}x{}x{} is not", size.width, size.height, size.depth);
    require(meant.is_proxy || meant.texture.name, GL_INVALID_OPERATION,
            "the default texture cannot be immutable; bind one from glGenTextures");
}

void tex_storage(Context& gl, int dimensions, By by, GLuint which, GLsizei levels, GLenum requested,
                 const Extent& size) {
    const TargetSet cube = dimensions == 2 ? set_of(TextureTarget::cube) : 0;
    const TargetSet allowed = (targets::of_images(dimensions) & ~targets::faces) | cube | targets::proxies;
    const MeantTexture meant = meant_texture(gl, by, which, allowed);
    TextureObject& texture = meant.texture;
    const InternalFormat& format = checked_sized_format(gl, requested);
    require(levels > 0, GL_INVALID_VALUE, "a texture has at least one level, not {}", levels);
    check_can_be_immutable(meant, size);
    const TextureImage image = checked_image(gl, meant, 0, format, requested, size);
    require(levels <= chain_length(texture.target, size), GL_INVALID_OPERATION,
            "a texture of this size has at most {} levels, not {}", chain_length(texture.target, size), levels);
    if (meant.is_proxy) texture.images.clear();
    if (make_way_for(gl, meant, 0, image)) return make_immutable(gl, texture, image, levels);
    for (GLint level = 1; level < levels && texture.image(0).format; ++level) {
        const Extent smaller = level_extent(texture.target, size, level);
        define_image(gl, texture, level, 0, {.format = &format, .requested = requested, .size = smaller});
    }
}

template <By by>
void tex_storage_1d(Context& gl, GLuint which, GLsizei levels, GLenum format, GLsizei width) {
    tex_storage(gl, 1, by, which, levels, format, {width});
}

template <By by>
void tex_storage_2d(Context& gl, GLuint which, GLsizei levels, GLenum format, GLsizei width, GLsizei height) {
    tex_storage(gl, 2, by, which, levels, format, {width, height});
}

template <By by>
void tex_storage_3d(Context& gl, GLuint which, GLsizei levels, GLenum format, GLsizei width, GLsizei height,
                    GLsizei depth) {
    tex_storage(gl, 3, by, which, levels, format, {width, height, depth});
}

void define_multisampled(Context& gl, TextureTarget target, By by, bool immutable, GLuint which, GLsizei samples,
                         GLenum requested, const Extent& size, GLboolean fixed_locations) {
    const MeantTexture meant = meant_texture(gl, by, which, set_of(target) | targets::proxies);
    require(samples > 0, GL_INVALID_VALUE, "a multisampled texture has at least one sample, not {}", samples);
    const InternalFormat* format =
        immutable ? &checked_sized_format(gl, requested) : find_internal_format(gl, requested);
    if (!format || !format->is_renderable(gl.api)) fail_enum(requested, "format that can be drawn to");
    if (immutable) check_can_be_immutable(meant, size);
    TextureImage image = checked_image(gl, meant, 0, *format, requested, size);
    image.samples = format->samples_for(samples);
    image.fixed_sample_locations = fixed_locations != GL_FALSE;
    if (meant.is_proxy && !image.samples) return define_image(gl, meant.texture, 0, 0, {});
    require(image.samples, GL_INVALID_OPERATION,
            "format {:#06x} cannot have {} samples; glGetInternalformativ tells how many it can", requested, samples);
    if (!make_way_for(gl, meant, 0, image)) return;
    if (immutable) return make_immutable(gl, meant.texture, image, 1);
    define_image(gl, meant.texture, 0, 0, image);
}

template <By by, bool immutable>
void multisample_2d(Context& gl, GLuint which, GLsizei samples, GLenum format, GLsizei width, GLsizei height,
                    GLboolean fixed_locations) {
    define_multisampled(gl, TextureTarget::multisample, by, immutable, which, samples, format, {width, height},
                        fixed_locations);
}

template <By by, bool immutable>
void multisample_3d(Context& gl, GLuint which, GLsizei samples, GLenum format, GLsizei width, GLsizei height,
                    GLsizei depth, GLboolean fixed_locations) {
    define_multisampled(gl, TextureTarget::multisample_array, by, immutable, which, samples, format,
                        {width, height, depth}, fixed_locations);
}

/// OpenGL 4.6, table 8.21.
TargetSet view_targets_of(TextureTarget original) {
    using enum TextureTarget;
    switch (original) {
    case texture_1d:
    case array_1d: return set_of(texture_1d, array_1d);
    case texture_2d: return set_of(texture_2d, array_2d);
    case cube:
    case array_2d:
    case cube_array: return set_of(texture_2d, array_2d, cube, cube_array);
    case multisample:
    case multisample_array: return targets::multisampled;
    default: return set_of(original);
    }
}

const InternalFormat& checked_view_format(const Context& gl, const InternalFormat& original, GLenum requested) {
    const InternalFormat* format = find_internal_format(gl, requested);
    const bool is_of_class = format && original.view_class != GL_NONE && format->view_class == original.view_class;
    require((format == &original || is_of_class) && format->name == requested, GL_INVALID_OPERATION,
            "a texture of format {:#06x} cannot be viewed as {:#06x}", original.name, requested);
    if (!format->is_compressed() || to_linear(format->stored) == to_linear(original.stored)) return *format;
    say_left_out("views that change the sign of an RGTC or BPTC texture");
    return original;
}

Extent view_extent(TextureTarget target, Extent size, GLsizei layers) {
    const TargetInfo& facts = info(target);
    if (target == TextureTarget::cube_array) {
        require(layers % 6 == 0, GL_INVALID_VALUE, "a cube array has six layers for each cube, so not {}", layers);
    } else if (!facts.is_array()) {
        const GLsizei needed = target == TextureTarget::cube ? 6 : 1;
        require(layers == needed, GL_INVALID_VALUE, "such a view takes {} layers, not {}", needed, layers);
        layers = 1;
    }
    require(facts.type != TextureType::cube || size.width == size.height, GL_INVALID_OPERATION,
            "the faces of a cube are square, not {}x{}", size.width, size.height);
    if (facts.axes == 1) size.height = layers;
    if (facts.axes == 2) size.depth = layers;
    return size;
}

void texture_view(Context& gl, GLuint name, GLenum target_name, GLuint original_name, GLenum requested,
                  GLuint first_level, GLuint levels, GLuint first_layer, GLuint layers) {
    require(name != 0, GL_INVALID_VALUE, "the default texture cannot be a view");
    const TextureObject& original = named_texture(gl, original_name, GL_INVALID_VALUE);
    require(gl.shared.textures.in_use(name) && !gl.shared.textures.find(name), GL_INVALID_OPERATION,
            "{} must be a name from glGenTextures that has never been bound", name);
    require(original.immutable, GL_INVALID_OPERATION, "texture {} is not immutable; define it with glTexStorage",
            original_name);
    const std::optional<TextureTarget> target = find_texture_target(gl, target_name);
    require(target && (view_targets_of(original.target) & set_of(*target)), GL_INVALID_OPERATION,
            "texture {} cannot be viewed with target {:#06x}", original_name, target_name);
    const GLuint all_levels = original.view_levels, all_layers = original.view_layers;
    require(first_level < all_levels && first_layer < all_layers && levels > 0 && layers > 0, GL_INVALID_VALUE,
            "the view takes none of the original's {} levels or {} layers", all_levels, all_layers);
    TextureImage image = original.image(static_cast<GLint>(first_level));
    image.format = &checked_view_format(gl, *image.format, requested);
    image.requested = requested;
    image.size = view_extent(*target, image.size, static_cast<GLsizei>(std::min(layers, all_layers - first_layer)));
    image.first_layer += first_layer;

    TextureObject& view = gl.shared.textures.create(name, gl, *target);
    make_immutable(gl, view, image, static_cast<GLint>(std::min(levels, all_levels - first_level)));
    view.immutable_levels = original.immutable_levels;
    view.view_first_level = original.view_first_level + static_cast<GLint>(first_level);
    view.view_first_layer = original.view_first_layer + static_cast<GLint>(first_layer);
    try {
        suit_storage(gl, view);
    } catch (const CallError&) {
        gl.shared.textures.erase(name);
        throw;
    }
}

}  // namespace

const Table<EntryPoint> immutable_calls = {
    GL_ENTRY(glTexStorage1D, tex_storage_1d<By::target>),
    GL_ENTRY(glTexStorage2D, tex_storage_2d<By::target>),
    GL_ENTRY(glTexStorage3D, tex_storage_3d<By::target>),
    GL_ENTRY(glTextureStorage1D, tex_storage_1d<By::name>),
    GL_ENTRY(glTextureStorage2D, tex_storage_2d<By::name>),
    GL_ENTRY(glTextureStorage3D, tex_storage_3d<By::name>),
    GL_ENTRY(glTexImage2DMultisample, multisample_2d<By::target, false>),
    GL_ENTRY(glTexImage3DMultisample, multisample_3d<By::target, false>),
    GL_ENTRY(glTexStorage2DMultisample, multisample_2d<By::target, true>),
    GL_ENTRY(glTexStorage3DMultisample, multisample_3d<By::target, true>),
    GL_ENTRY(glTextureStorage2DMultisample, multisample_2d<By::name, true>),
    GL_ENTRY(glTextureStorage3DMultisample, multisample_3d<By::name, true>),
    GL_ENTRY(glTextureView, texture_view),
};

const Table<Extension> immutable_extensions = {
    {"GL_ARB_texture_storage", Api::desktop}, {"GL_ARB_texture_storage_multisample", Api::desktop},
    {"GL_ARB_texture_view", Api::desktop},    {"GL_EXT_texture_storage", Api::es},
    {"GL_EXT_texture_view", Api::es},         {"GL_OES_texture_storage_multisample_2d_array", Api::es},
    {"GL_OES_texture_view", Api::es},
};

}  // namespace planish::gl
