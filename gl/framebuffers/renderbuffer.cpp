#include "framebuffers/renderbuffer.h"

#include <algorithm>
#include <bit>

#include "api/entry_point.h"
#include "api/rows.h"
#include "framebuffers/framebuffer_object.h"
#include "objects/name_calls.h"
#include "planish/device.h"
#include "textures/storage.h"

namespace planish::gl {
namespace {

Names<RenderbufferObject>& renderbuffer_names(Context& gl) {
    return gl.shared.renderbuffers;
}

void create_renderbuffers(Context& gl, GLsizei count, GLuint* names) {
    gl.shared.renderbuffers.generate_objects(count, names, gl);
}

void delete_renderbuffers(Context& gl, GLsizei count, const GLuint* names) {
    for (const GLuint name : name_list(count, names)) {
        if (const RenderbufferObject* renderbuffer = gl.shared.renderbuffers.find(name)) {
            if (gl.framebuffers.renderbuffer.get() == renderbuffer) gl.framebuffers.renderbuffer = nullptr;
            detach_from_bound(gl, *renderbuffer);
        }
        gl.shared.renderbuffers.erase(name);
    }
}

void bind_renderbuffer(Context& gl, GLenum target, GLuint name) {
    if (target != GL_RENDERBUFFER) fail_enum(target, "renderbuffer target");
    RenderbufferObject* renderbuffer = gl.shared.renderbuffers.find(name);
    if (name != 0 && !renderbuffer) {
        require(gl.is(Api::not_core) || gl.shared.renderbuffers.in_use(name), GL_INVALID_OPERATION,
                "{} is not a name from glGenRenderbuffers", name);
        renderbuffer = &gl.shared.renderbuffers.create(name, gl);
    }
    gl.framebuffers.renderbuffer = renderbuffer;
}

const InternalFormat& renderbuffer_format(const Context& gl, GLenum name) {
    const InternalFormat* format = find_internal_format(gl, name);
    if (!format || !format->is_renderable(gl.api)) fail_enum(name, "renderable internal format");
    const bool is_base = name == format->base || name == GL_SRGB || name == GL_SRGB_ALPHA ||
                         format->component_type == GL_SIGNED_NORMALIZED;
    if (format->name != name && !(is_base && gl.is(Api::desktop))) fail_enum(name, "sized internal format");
    return format->drawable ? *format->drawable : *format;
}

void allocate_renderbuffer(Context& gl, RenderbufferObject& renderbuffer, GLsizei samples, GLenum name, GLsizei width,
                           GLsizei height) {
    const InternalFormat& format = renderbuffer_format(gl, name);
    const GLsizei limit = largest_target(gl);
    require(width >= 0 && height >= 0 && width <= limit && height <= limit, GL_INVALID_VALUE,
            "the size {} x {} is not from 0 to {}", width, height, limit);
    require(samples >= 0, GL_INVALID_VALUE, "the sample count {} is negative", samples);
    const uint32_t actual_samples = samples == 0 ? 0 : format.samples_for(samples);
    require(samples <= 1 || actual_samples != 0, GL_INVALID_OPERATION,
            "the format has fewer than {} samples; glGetInternalformativ lists its counts", samples);

    const TextureImage image{.format = &format, .requested = name, .size = {width, height}, .samples = actual_samples};
    const TextureImage& old = renderbuffer.image();
    // Programs often do this at every frame, in case the window's size has changed.
    const bool is_same = old.requested == name && old.size == image.size && old.samples == image.samples;
    if (is_same && old.storage.use_count() == 1) return;
    require(fits_in_memory(gl, TextureTarget::texture_2d, image), GL_OUT_OF_MEMORY, "it is too large for the device");
    define_renderbuffer(gl, renderbuffer, image);
}

void allocate_single_sampled(Context& gl, RenderbufferObject& renderbuffer, GLenum format, GLsizei width,
                             GLsizei height) {
    allocate_renderbuffer(gl, renderbuffer, 0, format, width, height);
}

StateValue renderbuffer_parameter(const Context& gl, const TextureImage& image, GLenum name) {
    if (name >= GL_RENDERBUFFER_RED_SIZE && name <= GL_RENDERBUFFER_STENCIL_SIZE) {
        return image.format ? image.format->bits[name - GL_RENDERBUFFER_RED_SIZE] : 0;
    }
    switch (name) {
    case GL_RENDERBUFFER_WIDTH: return image.size.width;
    case GL_RENDERBUFFER_HEIGHT: return image.size.height;
    case GL_RENDERBUFFER_SAMPLES: return image.samples;
    case GL_RENDERBUFFER_INTERNAL_FORMAT: return image.format ? image.requested : gl.is(Api::es) ? GL_RGBA4 : GL_RGBA;
    default: fail_enum(name, "renderbuffer parameter");
    }
}

void get_renderbuffer_parameter(Context& gl, const RenderbufferObject& renderbuffer, GLenum name, GLint* value) {
    renderbuffer_parameter(gl, renderbuffer.image(), name).store(value);
}

}  // namespace

RenderbufferObject::RenderbufferObject(const Context& gl)
    : texture(make_ref<TextureObject>(gl, TextureTarget::texture_2d)) {}

RenderbufferObject& named_renderbuffer(Context& gl, GLuint name) {
    RenderbufferObject* renderbuffer = gl.shared.renderbuffers.find(name);
    require(renderbuffer, GL_INVALID_OPERATION, "{} is not a renderbuffer; bind a name once to make it one", name);
    return *renderbuffer;
}

RenderbufferObject& bound_renderbuffer(Context& gl, GLenum target) {
    if (target != GL_RENDERBUFFER) fail_enum(target, "renderbuffer target");
    require(static_cast<bool>(gl.framebuffers.renderbuffer), GL_INVALID_OPERATION, "no renderbuffer is bound");
    return *gl.framebuffers.renderbuffer;
}

void define_renderbuffer(Context& gl, RenderbufferObject& renderbuffer, const TextureImage& image) {
    const auto texture =
        make_ref<TextureObject>(gl, image.samples ? TextureTarget::multisample : TextureTarget::texture_2d);
    texture->label = renderbuffer.label;
    if (image.has_texels()) {
        make_immutable(gl, *texture, image, 1);
    } else {
        define_image(gl, *texture, 0, 0, image);
    }
    renderbuffer.texture = texture;
    gl.dirty |= dirty::framebuffer;
}

GLsizei largest_target(const Context& gl) {
    return largest_extent(gl, TextureTarget::texture_2d).width;
}

const Table<EntryPoint> renderbuffer_calls = {
    GL_ENTRY(glGenRenderbuffers, generate_names<renderbuffer_names>),
    GL_ENTRY(glCreateRenderbuffers, create_renderbuffers),
    GL_ENTRY(glDeleteRenderbuffers, delete_renderbuffers),
    GL_ENTRY(glIsRenderbuffer, is_object<renderbuffer_names>),
    GL_ENTRY(glBindRenderbuffer, bind_renderbuffer),
    GL_ENTRY(glRenderbufferStorage, on_object<bound_renderbuffer, allocate_single_sampled>),
    GL_ENTRY(glRenderbufferStorageMultisample, on_object<bound_renderbuffer, allocate_renderbuffer>),
    GL_ENTRY(glNamedRenderbufferStorage, on_object<named_renderbuffer, allocate_single_sampled>),
    GL_ENTRY(glNamedRenderbufferStorageMultisample, on_object<named_renderbuffer, allocate_renderbuffer>),
    GL_ENTRY(glGetRenderbufferParameteriv, on_object<bound_renderbuffer, get_renderbuffer_parameter>),
    GL_ENTRY(glGetNamedRenderbufferParameteriv, on_object<named_renderbuffer, get_renderbuffer_parameter>),
};

const Table<StateQuery> renderbuffer_queries = {
    GL_STATE(GL_RENDERBUFFER_BINDING, any, gl.framebuffers.renderbuffer.name()),
    GL_STATE(GL_MAX_RENDERBUFFER_SIZE, any, largest_target(gl)),
};

const Table<LabelledKind> renderbuffer_labels = {{GL_RENDERBUFFER, find_object<renderbuffer_names>}};

}  // namespace planish::gl
