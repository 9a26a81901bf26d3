#include "textures/storage.h"

#include <algorithm>

#include "api/errors.h"
#include "device.h"
#include "formats/client_image.h"
#include "textures/lent_slices.h"
#include "textures/targets.h"

namespace planish::gl {
namespace {

TextureImage& image_at(TextureObject& texture, GLint level, uint32_t face) {
    return texture.images[level * texture.face_count() + face];
}

void note_new_layout(Context& gl, TextureObject& texture) {
    touch(gl, texture);
    gl.dirty |= dirty::framebuffer;
}

/// Those of one image. The slices of a 3D texture are one layer.
uint32_t layers_in(TextureTarget target, const Extent& size) {
    const TargetInfo& facts = info(target);
    return !facts.is_array() ? 1 : facts.axes == 1 ? size.height : size.depth;
}

/// Adds what a texture needs of its storage in order to show it in one of its formats.
void allow_uses(const Context& gl, TextureDesc& desc, const TextureObject& texture, const InternalFormat& format) {
    desc.target |= format.support.target;
    const bool is_image = texture.as_image && (format.traits & trait::image) && desc.samples == 1;
    desc.storage |= is_image && format.support.storage;
    desc.typeless |= to_linear(desc.format) != to_linear(format.stored) ||
                     (texture.reinterpreted && (is_image || format.is_integer()));
    const FormatSupport own = gl.device.support(desc.format);
    if ((desc.target && !own.target) || (desc.storage && !own.storage)) desc.format = format.stored;
    if (info(texture.target).type == TextureType::cube) {
        desc.type = TextureType::cube;
        desc.layers = (desc.layers + 5) / 6 * 6;
    }
}

std::shared_ptr<TextureStorage> make_storage(const Context& gl, const TextureObject& texture, const TextureImage& like,
                                             GLint level, const Extent& size, GLint mips) {
    const TargetInfo& facts = info(texture.target);
    TextureDesc desc{.type = facts.type,
                     .format = like.format->stored,
                     .width = static_cast<uint32_t>(size.width),
                     .height = static_cast<uint32_t>(facts.axes > 1 ? size.height : 1),
                     .depth = static_cast<uint32_t>(facts.axes > 2 ? size.depth : 1),
                     .layers = layers_in(texture.target, size),
                     .mips = static_cast<uint32_t>(mips),
                     .samples = std::max(like.samples, 1U),
                     .label = texture.label};
    allow_uses(gl, desc, texture, *like.format);
    return std::make_shared<TextureStorage>(desc, level, size);
}

bool has_room(const TextureStorage& storage, TextureTarget target, const TextureImage& image, GLint level) {
    const GLint mip = level - storage.first_level;
    return image.has_texels() && mip >= 0 && mip < static_cast<GLint>(storage.desc.mips) &&
           storage.desc.format == image.format->stored && storage.desc.samples == std::max(image.samples, 1U) &&
           level_extent(target, storage.first_size, mip) == image.size;
}

/// A storage of the texture's that has room for the first and last of some levels, and so for those between.
std::shared_ptr<TextureStorage> find_storage(const TextureObject& texture, LevelRange levels, uint32_t face) {
    for (const TextureImage& other : texture.images) {
        const auto holds = [&](GLint level) {
            return has_room(*other.storage, texture.target, texture.image(level, face), level);
        };
        if (other.storage && holds(levels.first) && holds(levels.last)) return other.storage;
    }
    return nullptr;
}

/// The size that the base level probably has, if a later level tells.
std::optional<Extent> guess_base_size(const Context& gl, const TextureObject& texture, GLint level, uint32_t face) {
    const TextureImage &image = texture.image(level, face), &base = texture.image(texture.parameters.base_level, face);
    const GLint steps = level - texture.parameters.base_level;
    Extent size = base.size;
    if (base.format != image.format || !base.has_texels() || level_extent(texture.target, size, steps) != image.size) {
        size = image.size;
        GLsizei* const sides[] = {&size.width, &size.height, &size.depth};
        for (uint8_t axis = 0; axis < info(texture.target).axes; ++axis) *sides[axis] <<= *sides[axis] > 1 ? steps : 0;
    }
    const bool fits = fits_in_memory(gl, texture.target, {.format = image.format, .size = size});
    return fits && steps < chain_length(texture.target, size) ? std::optional(size) : std::nullopt;
}

std::shared_ptr<TextureStorage> guess_storage(const Context& gl, const TextureObject& texture, GLint level,
                                              uint32_t face) {
    const TextureImage& image = texture.image(level, face);
    const TextureParameters& parameters = texture.parameters;
    if (level > parameters.base_level) {
        const std::optional<Extent> base = guess_base_size(gl, texture, level, face);
        if (base)
            return make_storage(gl, texture, image, parameters.base_level, *base, chain_length(texture.target, *base));
    }
    const bool wants_mips = (texture.sampler.uses_mips() || parameters.generate_mipmap) && parameters.max_level > level;
    const bool has_chain = wants_mips || texture.image(level + 1, face).has_texels();
    return make_storage(gl, texture, image, level, image.size,
                        has_chain ? chain_length(texture.target, image.size) : 1);
}

void move_image(Context& gl, TextureObject& texture, GLint level, uint32_t face,
                const std::shared_ptr<TextureStorage>& storage) {
    TextureImage& image = image_at(texture, level, face);
    if (image.storage == storage) return;
    const uint32_t mip = level - storage->first_level;
    if (image.storage) {
        return_lent_slices(gl);
        for (uint32_t layer = 0; layer < layers_in(texture.target, image.size); ++layer) {
            gl.gpu.copy_region({storage->handle, mip, face + layer}, {},
                               {image.storage->handle, image.mip, image.first_layer + layer});
        }
        note_new_layout(gl, texture);
    }
    image.storage = storage;
    image.mip = mip;
    image.first_layer = face;
}

/// EGL_KHR_image_base: defining any image of a texture parts it from the EGLImage, whose other users keep the texels.
void leave_siblings(Context& gl, TextureObject& texture) {
    for (uint32_t i = 0; i < texture.images.size(); ++i) {
        const TextureImage& image = texture.images[i];
        if (!image.storage || !image.storage->has_siblings) continue;
        const auto level = static_cast<GLint>(i / texture.face_count());
        move_image(gl, texture, level, i % texture.face_count(),
                   make_storage(gl, texture, image, level, image.size, 1));
    }
}

/// Storage for the whole chain that a level is part of.
std::shared_ptr<TextureStorage> make_chain(const Context& gl, const TextureObject& texture, LevelRange levels) {
    const auto follows = [&](GLint level) {
        const TextureImage &before = texture.image(level - 1), &image = texture.image(level);
        return before.format == image.format && before.has_texels() && before.size != image.size &&
               level_extent(texture.target, before.size, 1) == image.size;
    };
    while (follows(levels.first)) --levels.first;
    const TextureImage& first = texture.image(levels.first);
    const GLint mips = levels.first == levels.last ? 1 : chain_length(texture.target, first.size);
    return make_storage(gl, texture, first, levels.first, first.size, mips);
}

void remake(Context& gl, TextureStorage& storage, const TextureDesc& desc) {
    const Texture handle = created(gl.device.create_texture(desc));
    for (uint32_t layer = 0; layer < storage.desc.layers; ++layer) {
        for (uint32_t mip = 0; mip < desc.mips; ++mip)
            gl.gpu.copy_region({handle, mip, layer}, {}, {storage.handle, mip, layer});
    }
    gl.device.destroy(std::exchange(storage.handle, handle));
    storage.desc = desc;
    for (TextureObject* user : storage.users) note_new_layout(gl, *user);
}

TextureView view_of(const TextureImage& image) {
    return TextureView(image.storage->handle).mip(image.mip).as(image.format->stored);
}

TextureImage as_kept_by(const TextureObject& texture, TextureImage image) {
    if (texture.attached && image.format && image.format->drawable && !image.storage)
        image.format = image.format->drawable;
    return image;
}

TextureImage without_storage(TextureImage image) {
    image.storage = nullptr;
    image.mip = image.first_layer = 0;
    return image;
}

void convert_texels(Context& gl, TextureTarget target, const TextureImage& to, const TextureImage& from) {
    const uint32_t slices = target == TextureTarget::texture_3d ? from.size.depth : layers_in(target, from.size);
    for (uint32_t slice = 0; slice < slices; ++slice) {
        gl.gpu.blit({.to = view_of(to).layer(to.first_layer + slice),
                     .from = view_of(from).layer(from.first_layer + slice).swizzled(from.format->swizzle)});
    }
}

}  // namespace

TextureStorage::TextureStorage(const TextureDesc& described, GLint level, const Extent& size)
    : desc(described), handle(created(the_device().create_texture(desc))), first_level(level), first_size(size) {
    desc.label = {};
}

TextureStorage::~TextureStorage() {
    the_device().destroy(handle);
}

void define_image(Context& gl, TextureObject& texture, GLint level, uint32_t face, const TextureImage& given) {
    const TextureImage image = as_kept_by(texture, given);
    if (!image.storage) leave_siblings(gl, texture);
    texture.images.resize(std::max<size_t>(texture.images.size(), size_t{texture.face_count()} * (level + 1)));
    TextureImage& old = image_at(texture, level, face);
    // Video and text are often streamed by defining one image again and again.
    if (old.format == image.format && old.requested == image.requested && old.size == image.size &&
        old.border == image.border && old.samples == image.samples &&
        old.fixed_sample_locations == image.fixed_sample_locations && !image.storage)
        return;
    old = image;
    note_new_layout(gl, texture);
}

const TextureImage& placed_image(Context& gl, TextureObject& texture, GLint level, uint32_t face) {
    const TextureImage& image = texture.image(level, face);
    if (image.storage) return image;
    const std::shared_ptr<TextureStorage> storage = find_storage(texture, {level, level}, face);
    move_image(gl, texture, level, face, storage ? storage : guess_storage(gl, texture, level, face));
    return image;
}

TextureView gathered_view(Context& gl, TextureObject& texture, LevelRange levels) {
    if (!texture.immutable) {
        std::shared_ptr<TextureStorage> storage = levels.first == levels.last
                                                      ? placed_image(gl, texture, levels.first).storage
                                                      : find_storage(texture, levels, 0);
        if (!storage) storage = make_chain(gl, texture, levels);
        for (GLint level = levels.first; level <= levels.last; ++level) {
            for (uint32_t face = 0; face < texture.face_count(); ++face) move_image(gl, texture, level, face, storage);
        }
    }
    const TextureImage& first = texture.image(levels.first);
    return view_of(first)
        .mip(first.mip, levels.last - levels.first + 1)
        .layer(first.first_layer, texture.face_count() * layers_in(texture.target, first.size));
}

TextureView attachment_view(Context& gl, TextureObject& texture, GLint level, std::optional<uint32_t> layer) {
    if (texture.target == TextureTarget::texture_3d) return_lent_slices(gl);
    if (!layer) {
        const TextureView view = gathered_view(gl, texture, {level, level});
        return view.layer(view.first_layer, texture.layer_count(level));
    }
    const bool is_face = texture.target == TextureTarget::cube;
    const TextureImage& image = placed_image(gl, texture, level, is_face ? *layer : 0);
    return view_of(image).layer(image.first_layer + (is_face ? 0 : *layer));
}

void make_immutable(Context& gl, TextureObject& texture, const TextureImage& first, GLint levels) {
    TextureImage image = as_kept_by(texture, first);
    if (!image.storage) image.storage = make_storage(gl, texture, image, 0, first.size, levels);
    texture.images.clear();
    for (GLint level = 0; level < levels; ++level) {
        image.size = level_extent(texture.target, first.size, level);
        image.mip = first.mip + level;
        for (uint32_t face = 0; face < texture.face_count(); ++face) {
            image.first_layer = first.first_layer + face;
            define_image(gl, texture, level, face, image);
        }
    }
    image.storage->users.push_back(&texture);
    texture.immutable = true;
    texture.immutable_levels = texture.view_levels = levels;
    texture.view_layers = static_cast<GLint>(texture.face_count() * layers_in(texture.target, first.size));
}

void allow_drawing(Context& gl, TextureObject& texture) {
    if (std::exchange(texture.attached, true)) return;
    touch(gl, texture);
    const auto is_narrow = [](const TextureImage& image) { return image.format && image.format->drawable; };
    if (std::ranges::none_of(texture.images, is_narrow)) return;
    const std::vector<TextureImage> old = texture.images;
    if (texture.immutable) {
        // Views would no longer share their texels.
        if (old[0].storage->users.size() > 1) return;
        make_immutable(gl, texture, without_storage(old[0]), texture.view_levels);
        old[0].storage->users.clear();
    }
    for (uint32_t index = 0; index < old.size(); ++index) {
        if (!is_narrow(old[index])) continue;
        const auto level = static_cast<GLint>(index / texture.face_count());
        const uint32_t face = index % texture.face_count();
        if (!texture.immutable) define_image(gl, texture, level, face, without_storage(old[index]));
        if (old[index].storage) convert_texels(gl, texture.target, placed_image(gl, texture, level, face), old[index]);
    }
}

void suit_storage(Context& gl, TextureObject& texture) {
    for (const TextureImage& image : texture.images) {
        if (!image.storage) continue;
        const TextureDesc& old = image.storage->desc;
        TextureDesc desc = old;
        allow_uses(gl, desc, texture, *image.format);
        if (desc.type == old.type && desc.target == old.target && desc.storage == old.storage &&
            desc.typeless == old.typeless)
            continue;
        remake(gl, *image.storage, desc);
        note_new_layout(gl, texture);
    }
}

bool fits_in_memory(const Context& gl, TextureTarget target, const TextureImage& image) {
    const Extent largest = largest_extent(gl, target), &size = image.size;
    if (size.width > largest.width || size.height > largest.height || size.depth > largest.depth) return false;
    constexpr uint64_t gibibyte = 1 << 30;
    const uint64_t bytes = stored_size(image.format->stored, size) * std::max(image.samples, 1U);
    const uint64_t faces = target == TextureTarget::cube ? 6 : 1;
    // A driver that draws on the CPU would take all of it from the system at once.
    const uint64_t budget = gl.device.info().software ? gibibyte : 16 * gibibyte;
    return bytes * faces <= budget && bytes / std::max(layers_in(target, size), 1U) < 2 * gibibyte;
}

}  // namespace planish::gl
