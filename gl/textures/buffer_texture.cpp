#include "textures/buffer_texture.h"

#include <algorithm>

#include "api/entry_point.h"
#include "api/rows.h"
#include "objects/buffer.h"
#include "planish/device.h"
#include "textures/storage.h"
#include "textures/targets.h"

namespace planish::gl {
namespace {

bool has_three_word_texels(const Device& device) {
    return device.support(Format::rgb32_float).typed_buffer;
}

uint32_t max_buffer_texels(const Context& gl) {
    return std::min(gl.device.info().max_typed_buffer_elements, 1U << 27);
}

const InternalFormat& checked_buffer_format(const Context& gl, GLenum name) {
    const InternalFormat* format = find_sized_format(gl, name);
    if (!format) fail_enum(name, "sized internal format");
    if (format->traits & trait::buffer || (format->in_buffer() != format->stored && has_three_word_texels(gl.device)))
        return *format;
    if (format->traits & trait::legacy) say_left_out("buffer textures of luminance, alpha or intensity");
    fail_enum(name, "format that a buffer texture can have");
}

void attach_buffer(Context& gl, By by, GLuint which, GLenum format_name, GLuint name, GLintptr offset,
                   std::optional<GLsizeiptr> size) {
    TextureObject& texture = meant_texture(gl, by, which, set_of(TextureTarget::buffer)).texture;
    const InternalFormat& format = checked_buffer_format(gl, format_name);
    BufferObject* buffer = name ? &named_buffer(gl, name) : nullptr;
    if (buffer && size) {
        require(offset >= 0 && *size > 0 && *size <= buffer->size() - offset, GL_INVALID_VALUE,
                "{} bytes from {} on are not a part of the buffer's {}", *size, offset, buffer->size());
        const uint32_t alignment = gl.device.info().buffer_alignment;
        require(offset % alignment == 0, GL_INVALID_VALUE, "the offset {} must be a multiple of {}", offset, alignment);
    }
    texture.images[0] = {.format = &format, .requested = format_name};
    texture.buffer = buffer;
    texture.buffer_offset = buffer ? offset : 0;
    texture.buffer_size = buffer ? size.value_or(0) : 0;
    touch(gl, texture);
}

template <By by>
void tex_buffer(Context& gl, GLuint which, GLenum format, GLuint buffer) {
    attach_buffer(gl, by, which, format, buffer, 0, {});
}

template <By by>
void tex_buffer_range(Context& gl, GLuint which, GLenum format, GLuint buffer, GLintptr offset, GLsizeiptr size) {
    attach_buffer(gl, by, which, format, buffer, offset, size);
}

const TextureObject& bound_buffer_texture(const Context& gl) {
    return gl.textures.units[gl.textures.active].texture(TextureTarget::buffer);
}

}  // namespace

GLsizeiptr buffer_texture_size(const TextureObject& texture) {
    return !texture.buffer ? 0 : texture.buffer_size ? texture.buffer_size : texture.buffer->size();
}

GLsizei buffer_texture_width(const Context& gl, const TextureObject& texture) {
    if (!texture.buffer) return 0;
    const GLsizeiptr left = std::max<GLsizeiptr>(texture.buffer->size() - texture.buffer_offset, 0);
    const GLsizeiptr bytes = std::min(buffer_texture_size(texture), left);
    const GLsizeiptr texels = bytes / info(texture.images[0].format->in_buffer()).block_bytes;
    return static_cast<GLsizei>(std::min<GLsizeiptr>(texels, max_buffer_texels(gl)));
}

BufferView buffer_texels(Context& gl, const TextureObject& texture, const InternalFormat& format, bool written) {
    if (!texture.buffer) return {};
    texture.buffer->require_unlocked();
    const Format element = format.in_buffer();
    const uint64_t bytes = uint64_t{info(element).block_bytes} * buffer_texture_width(gl, texture);
    return written ? texture.buffer->writable_view(gl, texture.buffer_offset, bytes, element)
                   : texture.buffer->view(gl, texture.buffer_offset, bytes, element);
}

const Table<EntryPoint> buffer_texture_calls = {
    GL_ENTRY(glTexBuffer, tex_buffer<By::target>),
    GL_ENTRY(glTextureBuffer, tex_buffer<By::name>),
    GL_ENTRY(glTexBufferRange, tex_buffer_range<By::target>),
    GL_ENTRY(glTextureBufferRange, tex_buffer_range<By::name>),
};

const Table<StateQuery> buffer_texture_queries = {
    GL_STATE(GL_MAX_TEXTURE_BUFFER_SIZE, any, max_buffer_texels(gl)),
    GL_STATE(GL_TEXTURE_BUFFER_OFFSET_ALIGNMENT, any, gl.device.info().buffer_alignment),
    GL_STATE(GL_TEXTURE_BUFFER_DATA_STORE_BINDING, desktop, bound_buffer_texture(gl).buffer.name()),
    GL_STATE(GL_TEXTURE_BUFFER_FORMAT_ARB, desktop, bound_buffer_texture(gl).images[0].requested),
};

const Table<Extension> buffer_texture_extensions = {
    {"GL_ARB_texture_buffer_object", Api::desktop},
    {"GL_ARB_texture_buffer_object_rgb32", Api::desktop, has_three_word_texels},
    {"GL_ARB_texture_buffer_range", Api::desktop},
    {"GL_EXT_texture_buffer", Api::es, has_three_word_texels},
    {"GL_OES_texture_buffer", Api::es, has_three_word_texels},
};

}  // namespace planish::gl
