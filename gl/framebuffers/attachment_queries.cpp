// What a program can ask about a framebuffer's images.
#include <algorithm>

#include "api/entry_point.h"
#include "api/rows.h"
#include "framebuffers/framebuffer_object.h"
#include "surface/surface.h"

namespace planish::gl {
namespace {

/// What a query is about.
struct QueriedImage {
    GLenum type = GL_NONE;
    const InternalFormat* format = nullptr;
    const Attachment* attachment = nullptr;  ///< Null in a default framebuffer.
    bool is_stencil = false;
};

QueriedImage queried_window_image(const Context& gl, const FramebufferObject& framebuffer, GLenum point) {
    const bool is_color = point == GL_BACK || (gl.is(Api::desktop) && point >= GL_FRONT_LEFT && point <= GL_FRONT);
    if (!is_color && point != GL_DEPTH && point != GL_STENCIL) {
        fail(gl.is(Api::es) ? GL_INVALID_OPERATION : GL_INVALID_ENUM,
             "{:#06x} is not a buffer of the default framebuffer", point);
    }
    const bool lacks_back =
        point == GL_BACK_LEFT && framebuffer.surface && !framebuffer.surface->desc().double_buffered;
    if (point == GL_FRONT_RIGHT || point == GL_BACK_RIGHT || lacks_back) return {};
    const GLenum buffer = is_color ? GL_BACK : point == GL_DEPTH ? GL_DEPTH_ATTACHMENT : GL_STENCIL_ATTACHMENT;
    const InternalFormat* format = format_of(gl, framebuffer, buffer);
    return format ? QueriedImage{GL_FRAMEBUFFER_DEFAULT, format, nullptr, point == GL_STENCIL} : QueriedImage();
}

QueriedImage queried_image(const Context& gl, FramebufferObject& framebuffer, GLenum point) {
    if (framebuffer.is_default()) return queried_window_image(gl, framebuffer, point);
    const std::span<const Attachment> points = attachments_at(framebuffer, point);
    const Attachment& attachment = points.front();
    require(attachment.object() == points.back().object(), GL_INVALID_OPERATION, "depth and stencil have two objects");
    if (!attachment.object()) return {};
    const GLenum type = attachment.texture ? GL_TEXTURE : GL_RENDERBUFFER;
    return {type, attachment.image().format, &attachment, point == GL_STENCIL_ATTACHMENT};
}

StateValue texture_attachment_parameter(const Context& gl, const Attachment& attachment, GLenum name) {
    const bool is_face = attachment.texture->face_count() > 1 && !attachment.layered;
    switch (name) {
    case GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL: return attachment.level;
    case GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER: return is_face ? 0 : attachment.layer;
    case GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_CUBE_MAP_FACE:
        return is_face ? GL_TEXTURE_CUBE_MAP_POSITIVE_X + attachment.layer : 0;
    default:
        if (name != GL_FRAMEBUFFER_ATTACHMENT_LAYERED || gl.is(Api::es)) fail_enum(name, "attachment parameter");
        return attachment.layered;
    }
}

bool is_attachment_parameter(GLenum name) {
    return (name >= GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING && name <= GL_FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE) ||
           (name >= GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE && name <= GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER) ||
           name == GL_FRAMEBUFFER_ATTACHMENT_LAYERED;
}

StateValue attachment_parameter(const Context& gl, FramebufferObject& framebuffer, GLenum point, GLenum name) {
    const QueriedImage image = queried_image(gl, framebuffer, point);
    if (!is_attachment_parameter(name)) fail_enum(name, "attachment parameter");
    if (name == GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) return image.type;
    if (name == GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME && image.type != GL_FRAMEBUFFER_DEFAULT) {
        return image.attachment ? image.attachment->object()->name : 0;
    }
    require(image.type != GL_NONE, GL_INVALID_OPERATION, "nothing is attached there");
    const InternalFormat* format = image.format;
    if (name >= GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE && name <= GL_FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE) {
        return format ? format->bits[name - GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE] : 0;
    }
    if (name == GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING) return format && format->is_srgb() ? GL_SRGB : GL_LINEAR;
    if (name == GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE) {
        require(point != GL_DEPTH_STENCIL_ATTACHMENT, GL_INVALID_OPERATION, "depth and stencil have two types");
        if (!format) return GL_NONE;
        return !image.is_stencil ? format->component_type : gl.is(Api::compatibility) ? GL_INDEX : GL_UNSIGNED_INT;
    }
    if (image.type != GL_TEXTURE) fail_enum(name, "parameter of an attachment that is no texture");
    return texture_attachment_parameter(gl, *image.attachment, name);
}

void get_attachment_parameter(Context& gl, FramebufferObject& framebuffer, GLenum point, GLenum name, GLint* value) {
    attachment_parameter(gl, framebuffer, point, name).store(value);
}

/// The first colour buffer that is drawn to or, failing that, that exists.
const InternalFormat* main_color_format(const Context& gl) {
    const FramebufferObject& framebuffer = *gl.framebuffers.draw;
    for (const GLenum buffer : framebuffer.draw_buffers) {
        if (const InternalFormat* format = format_of(gl, framebuffer, buffer)) return format;
    }
    return format_of(gl, framebuffer, framebuffer.is_default() ? GL_BACK : GL_COLOR_ATTACHMENT0);
}

GLint bits_drawn(const Context& gl, Component component) {
    const FramebufferObject& framebuffer = *gl.framebuffers.draw;
    const InternalFormat* format = component == Component::depth     ? format_of(gl, framebuffer, GL_DEPTH_ATTACHMENT)
                                   : component == Component::stencil ? format_of(gl, framebuffer, GL_STENCIL_ATTACHMENT)
                                                                     : main_color_format(gl);
    return format ? format->bits_of(component) : 0;
}

/// The standard patterns of Vulkan and Direct3D, which are Metal's too, in sixteenths of a pixel. That of `n` samples
/// begins at `n - 1`.
constexpr uint8_t sample_positions[][2] = {
    {8, 8},  {12, 12}, {4, 4},   {6, 2},  {14, 6}, {2, 10}, {10, 14}, {9, 5},   {7, 11}, {13, 9},  {5, 3},
    {3, 13}, {1, 7},   {11, 15}, {15, 1}, {9, 9},  {7, 5},  {5, 10},  {12, 7},  {3, 6},  {10, 13}, {13, 11},
    {11, 3}, {6, 14},  {8, 1},   {4, 2},  {2, 12}, {0, 8},  {15, 4},  {14, 15}, {1, 0},
};

void get_multisample(Context& gl, GLenum name, GLuint index, GLfloat* position) {
    if (name != GL_SAMPLE_POSITION) fail_enum(name, "multisample parameter");
    const uint32_t samples = check_completeness(gl, *gl.framebuffers.draw).samples;
    require(index < samples, GL_INVALID_VALUE, "the framebuffer has {} samples, so none is {}", samples, index);
    const auto [x, y] = sample_positions[std::min(samples, 16U) - 1 + index % 16];
    StateValue::of(x / 16.0, y / 16.0).store(position);
}

std::array<bool, 4> signed_components(Context& gl) {
    const InternalFormat* format = describe_draw_framebuffer(gl).formats[0];
    if (!format || format->name == GL_R11F_G11F_B10F || format->name == GL_RGB9_E5) return {};
    if (format->component_type == GL_UNSIGNED_NORMALIZED || format->component_type == GL_UNSIGNED_INT) return {};
    const auto has = [&](Component color) { return format->bits_of(color) != 0 || format->luminance_bits != 0; };
    return {has(Component::red), has(Component::green), has(Component::blue), format->has_alpha()};
}

}  // namespace

GLint framebuffer_property(Context& gl, const FramebufferObject& framebuffer, GLenum name) {
    switch (name) {
    case GL_DOUBLEBUFFER: return framebuffer.surface && framebuffer.surface->desc().double_buffered;
    case GL_STEREO: return GL_FALSE;
    case GL_SAMPLES: return static_cast<GLint>(check_completeness(gl, framebuffer).samples);
    case GL_SAMPLE_BUFFERS: return check_completeness(gl, framebuffer).samples != 0;
    case GL_IMPLEMENTATION_COLOR_READ_FORMAT:
    case GL_IMPLEMENTATION_COLOR_READ_TYPE: {
        const InternalFormat* format = format_of(gl, framebuffer, framebuffer.read_buffer);
        require(format && check_completeness(gl, framebuffer), GL_INVALID_OPERATION,
                "the framebuffer is incomplete or has no read buffer");
        const auto [pixel_format, type] = natural_pixel_format(*format);
        return static_cast<GLint>(name == GL_IMPLEMENTATION_COLOR_READ_FORMAT ? pixel_format : type);
    }
    default: fail_enum(name, "framebuffer parameter");
    }
}

const Table<EntryPoint> attachment_query_calls = {
    GL_ENTRY(glGetFramebufferAttachmentParameteriv, on_bound_framebuffer<get_attachment_parameter>),
    GL_ENTRY(glGetNamedFramebufferAttachmentParameteriv, on_named_framebuffer<get_attachment_parameter>),
    GL_ENTRY(glGetMultisamplefv, get_multisample),
};

#define GL_PROPERTY(name, apis, bound) GL_STATE(name, apis, framebuffer_property(gl, *gl.framebuffers.bound, name))
const Table<StateQuery> attachment_queries = {
    GL_PROPERTY(GL_DOUBLEBUFFER, desktop, draw),
    GL_PROPERTY(GL_STEREO, desktop, draw),
    GL_PROPERTY(GL_SAMPLES, any, draw),
    GL_PROPERTY(GL_SAMPLE_BUFFERS, any, draw),
    GL_PROPERTY(GL_IMPLEMENTATION_COLOR_READ_FORMAT, any, read),
    GL_PROPERTY(GL_IMPLEMENTATION_COLOR_READ_TYPE, any, read),
    GL_STATE(GL_RED_BITS, not_core, bits_drawn(gl, Component::red)),
    GL_STATE(GL_GREEN_BITS, not_core, bits_drawn(gl, Component::green)),
    GL_STATE(GL_BLUE_BITS, not_core, bits_drawn(gl, Component::blue)),
    GL_STATE(GL_ALPHA_BITS, not_core, bits_drawn(gl, Component::alpha)),
    GL_STATE(GL_DEPTH_BITS, not_core, bits_drawn(gl, Component::depth)),
    GL_STATE(GL_STENCIL_BITS, not_core, bits_drawn(gl, Component::stencil)),
    GL_STATE(GL_INDEX_BITS, compatibility, 0),
    GL_STATE(GL_RGBA_SIGNED_COMPONENTS_EXT, desktop, signed_components(gl)),
    GL_STATE(GL_AUX_BUFFERS, compatibility, 0),
    GL_STATE(GL_RGBA_MODE, compatibility, true),
    GL_STATE(GL_INDEX_MODE, compatibility, false),
    GL_STATE(GL_RGBA_FLOAT_MODE_ARB, desktop, describe_draw_framebuffer(gl).floating != 0),
    GL_STATE(GL_RGBA_INTEGER_MODE_EXT, desktop, describe_draw_framebuffer(gl).integer != 0),
    GL_STATE(GL_FRAMEBUFFER_SRGB_CAPABLE_EXT, desktop, main_color_format(gl) && main_color_format(gl)->is_srgb()),
};
#undef GL_PROPERTY

}  // namespace planish::gl
