/// A texture object's levels, and its life: creating, binding and deleting.
#include "textures/texture.h"

#include <algorithm>

#include "api/entry_point.h"
#include "api/rows.h"
#include "framebuffers/framebuffer.h"
#include "objects/multi_bind.h"
#include "objects/name_calls.h"
#include "programs/unit_bits.h"
#include "textures/sampler_cache.h"
#include "textures/storage.h"
#include "textures/targets.h"

namespace planish::gl {
namespace {

bool are_alike(const TextureImage& image, const TextureImage& model, const Extent& size) {
    return image.format == model.format && image.border == model.border && image.size == size;
}

void bind_at(Context& gl, TextureUnit& unit, TextureObject& texture) {
    Ref<TextureObject>& slot = unit.bound[static_cast<size_t>(texture.target)];
    if (slot.get() == &texture) return;
    slot = &texture;
    gl.dirty |= dirty::TextureUnitBits::of(&unit - gl.textures.units.data());
}

TextureObject& default_texture(Context& gl, TextureTarget target) {
    return *gl.textures.defaults[static_cast<size_t>(target)];
}

TextureTarget checked_target(const Context& gl, GLenum name) {
    const std::optional<TextureTarget> target = find_texture_target(gl, name);
    if (!target) fail_enum(name, "texture target");
    return *target;
}

Names<TextureObject>& texture_names(Context& gl) {
    return gl.shared.textures;
}

void create_textures(Context& gl, GLenum target_name, GLsizei count, GLuint* names) {
    gl.shared.textures.generate_objects(count, names, gl, checked_target(gl, target_name));
}

void delete_textures(Context& gl, GLsizei count, const GLuint* names) {
    for (const GLuint name : name_list(count, names)) {
        if (const TextureObject* texture = gl.shared.textures.find(name)) {
            for (TextureUnit& unit : gl.textures.units) {
                if (&unit.texture(texture->target) == texture) bind_at(gl, unit, default_texture(gl, texture->target));
            }
            for (ImageUnit& unit : gl.textures.images) {
                if (unit.texture.get() != texture) continue;
                unit.texture = nullptr;
                gl.dirty |= dirty::images;
            }
            detach_from_bound(gl, *texture);
        }
        gl.shared.textures.erase(name);
    }
}

void bind_texture(Context& gl, GLenum target_name, GLuint name) {
    const TextureTarget target = checked_target(gl, target_name);
    TextureObject* texture = name ? gl.shared.textures.find(name) : &default_texture(gl, target);
    if (!texture) [[unlikely]] {
        require(gl.is(Api::not_core) || gl.shared.textures.in_use(name), GL_INVALID_OPERATION,
                "{} is not a name from glGenTextures", name);
        texture = &gl.shared.textures.create(name, gl, target);
    }
    require(texture->target == target, GL_INVALID_OPERATION, "texture {} was first bound to another target", name);
    bind_at(gl, gl.textures.units[gl.textures.active], *texture);
}

void bind_texture_unit(Context& gl, GLuint index, GLuint name) {
    require(index < max_texture_units, GL_INVALID_VALUE, "there are {} texture units, so none is {}", max_texture_units,
            index);
    TextureUnit& unit = gl.textures.units[index];
    if (name) return bind_at(gl, unit, named_texture(gl, name));
    for (const Ref<TextureObject>& texture : gl.textures.defaults) bind_at(gl, unit, *texture);
}

void bind_textures(Context& gl, GLuint first, GLsizei count, const GLuint* names) {
    bind_names(gl, first, count, names, max_texture_units, bind_texture_unit);
}

/// Every texture is resident.
GLboolean are_textures_resident(Context& gl, GLsizei count, const GLuint* names, GLboolean*) {
    for (const GLuint name : name_list(count, names)) named_texture(gl, name, GL_INVALID_VALUE);
    return GL_TRUE;
}

void prioritize_textures(Context& gl, GLsizei count, const GLuint* names, const GLfloat* priorities) {
    for (const GLuint name : name_list(priorities ? count : std::min(count, 0), names)) {
        const double priority = saturate(*priorities++);
        if (TextureObject* texture = gl.shared.textures.find(name))
            texture->parameters.priority = static_cast<float>(priority);
    }
}

Command record_priorities(Context&, GLsizei count, const GLuint* names, const GLfloat* priorities) {
    const size_t size = names && priorities ? std::max(count, 0) : 0;
    return [count, names = std::vector(names, names + size), priorities = std::vector(priorities, priorities + size)](
               Context& gl) { prioritize_textures(gl, count, names.data(), priorities.data()); };
}

}  // namespace

TextureObject::TextureObject(const Context& gl, TextureTarget of) : target(of) {
    if (gl.is(Api::compatibility)) parameters.depth_mode = GL_LUMINANCE;
    if (target == TextureTarget::rectangle) {
        sampler.min_filter = GL_LINEAR;
        sampler.wrap.fill(GL_CLAMP_TO_EDGE);
        sampler.stamp = next_sampler_stamp();
    }
    if (target == TextureTarget::buffer) {
        const GLenum format = gl.is(Api::compatibility) ? GL_LUMINANCE8 : GL_R8;
        images.push_back({.format = &internal_format(format), .requested = format});
    }
}

TextureObject::~TextureObject() {
    if (immutable && images[0].storage) std::erase(images[0].storage->users, this);
}

const TextureImage& TextureObject::image(GLint level, uint32_t face) const {
    static const TextureImage undefined;
    const int64_t index = int64_t{level} * face_count() + face;
    return level >= 0 && index < static_cast<int64_t>(images.size()) ? images[index] : undefined;
}

uint32_t TextureObject::layer_count(GLint level) const {
    const Extent& size = image(level).size;
    return target == TextureTarget::cube ? 6 : target == TextureTarget::array_1d ? size.height : size.depth;
}

LevelRange TextureObject::levels() const {
    GLint base = std::min(parameters.base_level, max_texture_levels), limit = parameters.max_level;
    if (immutable) {
        base = std::min(base, view_levels - 1);
        limit = std::clamp(limit, base, view_levels - 1);
    }
    return {base, std::min(limit, base + std::max(chain_length(target, image(base).size), 1) - 1)};
}

bool TextureObject::is_level_complete(GLint level) const {
    const TextureImage& first = image(level);
    for (uint32_t face = 1; face < face_count(); ++face) {
        if (!are_alike(image(level, face), first, first.size)) return false;
    }
    return first.has_texels();
}

bool TextureObject::is_mipmap_complete() const {
    const auto [base, last] = levels();
    for (GLint level = base; level <= last; ++level) {
        const Extent size = level_extent(target, image(base).size, level - base);
        if (!are_alike(image(level), image(base), size) || !is_level_complete(level)) return false;
    }
    return base <= last;
}

bool TextureObject::has_levels_for(const SamplerState& state) const {
    return info(target).has_mips && state.uses_mips() ? is_mipmap_complete() : is_level_complete(levels().first);
}

const Table<EntryPoint> texture_calls = {
    GL_ENTRY(glGenTextures, generate_names<texture_names>),
    GL_ENTRY(glCreateTextures, create_textures),
    GL_ENTRY(glDeleteTextures, delete_textures),
    GL_ENTRY(glIsTexture, is_object<texture_names>),
    GL_ENTRY(glBindTexture, bind_texture, kind::listed),
    GL_ENTRY(glBindTextureUnit, bind_texture_unit, kind::listed),
    GL_ENTRY(glBindTextures, bind_textures),
    GL_ENTRY(glAreTexturesResident, are_textures_resident, kind::legacy),
    GL_ENTRY(glPrioritizeTextures, prioritize_textures, kind::legacy | kind::listed, record_priorities),
};

const Table<LabelledKind> texture_labels = {{GL_TEXTURE, find_object<texture_names>}};

}  // namespace planish::gl
