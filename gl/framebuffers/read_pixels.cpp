// Reading the read framebuffer.
#include <algorithm>

#include "api/entry_point.h"
#include "api/rows.h"
#include "framebuffers/framebuffer_object.h"
#include "surface/surface.h"

namespace planish::gl {
namespace {

/// OpenGL ES takes one pair for each kind of buffer, and the one that the buffer itself names.
bool is_es_read_format(const InternalFormat& buffer, GLenum format, GLenum type) {
    if (natural_pixel_format(buffer) == std::pair(format, type)) return true;
    const uint8_t bits = buffer.bits_of(Component::red);
    switch (buffer.component_type) {
    case GL_INT:
    case GL_UNSIGNED_INT: return format == GL_RGBA_INTEGER && type == buffer.component_type;
    case GL_FLOAT: return format == GL_RGBA && type == GL_FLOAT;
    case GL_SIGNED_NORMALIZED: return format == GL_RGBA && type == (bits == 16 ? GL_SHORT : GL_BYTE);
    default:
        if (type == GL_UNSIGNED_BYTE) return format == GL_RGBA || format == GL_BGRA;
        return format == GL_RGBA &&
               ((bits == 10 && type == GL_UNSIGNED_INT_2_10_10_10_REV) || (bits == 16 && type == GL_UNSIGNED_SHORT));
    }
}

AttachedImage image_for_pixels(Context& gl, const PixelLayout& layout, GLenum format, GLenum type) {
    require(!layout.has(Component::index), GL_INVALID_OPERATION, "the framebuffer has no colour indices");
    if (!layout.is_color()) {
        require(gl.is(Api::desktop), GL_INVALID_OPERATION, "OpenGL ES reads only colour");
        const bool has_depth = layout.has(Component::depth);
        if (has_depth && layout.has(Component::stencil)) read_image(gl, Aspect::stencil);
        return read_image(gl, has_depth ? Aspect::depth : Aspect::stencil);
    }
    const AttachedImage image = read_image(gl, Aspect::color);
    require(layout.integer == image.format->is_integer(), GL_INVALID_OPERATION,
            "an _INTEGER format reads a buffer of integers, and no other does");
    require(gl.is(Api::desktop) || is_es_read_format(*image.format, format, type), GL_INVALID_OPERATION,
            "this buffer cannot be read so; ask for GL_IMPLEMENTATION_COLOR_READ_FORMAT and _TYPE");
    return image;
}

bool clamps_read_color(const Context& gl, const InternalFormat& format) {
    if (gl.is(Api::es) || format.is_integer()) return false;
    const GLenum setting = gl.framebuffers.clamp_read_color;
    return setting == GL_FIXED_ONLY ? format.component_type != GL_FLOAT : setting == GL_TRUE;
}

void read_bounded_pixels(Context& gl, GLint x, GLint y, GLsizei width, GLsizei height, GLenum format, GLenum type,
                         GLsizei limit, void* pixels) {
    require(width >= 0 && height >= 0, GL_INVALID_VALUE, "the size {} x {} is negative", width, height);
    const PixelLayout layout = checked_pixel_layout(gl, format, type);
    const AttachedImage image = image_for_pixels(gl, layout, format, type);
    const ClientImage whole = packed_image(gl, layout, {width, height}, pixels, false, limit);

    // What lies outside the buffer is left as it was.
    const int64_t left = std::max(x, 0), right = std::min<int64_t>(int64_t{x} + width, image.width);
    const int64_t bottom = std::max(y, 0), top = std::min<int64_t>(int64_t{y} + height, image.height);
    if (left >= right || bottom >= top || !whole.has_pixels()) return;
    const Offset corner{static_cast<GLint>(left), static_cast<GLint>(bottom)};
    const Extent size{static_cast<GLsizei>(right - left), static_cast<GLsizei>(top - bottom)};
    download(gl, whole.part({corner.x - x, corner.y - y}, size), {image.view, image.format, corner},
             {.pixel_operations = true, .sum_luminance = true, .clamp_color = clamps_read_color(gl, *image.format)});
}

void read_pixels(Context& gl, GLint x, GLint y, GLsizei width, GLsizei height, GLenum format, GLenum type,
                 void* pixels) {
    read_bounded_pixels(gl, x, y, width, height, format, type, no_size_limit, pixels);
}

}  // namespace

AttachedImage read_image(Context& gl, Aspect aspect) {
    const FramebufferObject& framebuffer = *gl.framebuffers.read;
    const Completeness shape = require_complete(gl, framebuffer);
    require(shape.samples == 0 || framebuffer.is_default(), GL_INVALID_OPERATION,
            "the read framebuffer is multisampled; resolve it with glBlitFramebuffer first");
    const GLenum buffers[] = {framebuffer.read_buffer, GL_DEPTH_ATTACHMENT, GL_STENCIL_ATTACHMENT};
    constexpr const char* names[] = {"read", "depth", "stencil"};
    const auto index = static_cast<size_t>(aspect);
    AttachedImage image = image_of(gl, framebuffer, buffers[index]);
    require(static_cast<bool>(image), GL_INVALID_OPERATION, "the read framebuffer has no {} buffer", names[index]);
    image.view = image.view.layer(image.view.first_layer);
    return framebuffer.is_default() ? framebuffer.surface->single_sampled(image) : image;
}

const Table<EntryPoint> read_pixel_calls = {
    GL_ENTRY(glReadPixels, read_pixels),
    GL_ENTRY(glReadnPixels, read_bounded_pixels),
};

const Table<Extension> read_pixel_extensions = {
    {"GL_EXT_read_format_bgra", Api::es},
    {"GL_OES_read_format", Api::compatibility},
};

}  // namespace planish::gl
