/// Framebuffer objects. A default framebuffer is one too, whose images are a surface's.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "framebuffers/framebuffer.h"
#include "framebuffers/renderbuffer.h"
#include "objects/on_object.h"

namespace planish::gl {

struct Attachment {
    Ref<RenderbufferObject> renderbuffer;
    Ref<TextureObject> texture;
    GLint level = 0;
    uint32_t layer = 0;  ///< A slice, a layer or a cube's face.
    bool layered = false;

    /// The texture or the renderbuffer, or null.
    const Object* object() const {
        return renderbuffer ? static_cast<const Object*>(renderbuffer.get()) : texture.get();
    }
    /// These two need an object.
    TextureObject& storage() const { return renderbuffer ? *renderbuffer->texture : *texture; }
    const TextureImage& image() const { return storage().image(level, storage().face_count() > 1 ? layer : 0); }

    bool operator==(const Attachment&) const = default;
};

/// What a framebuffer is like while it has no attachments.
struct FramebufferDefaults {
    GLint width = 0, height = 0, layers = 0, samples = 0;
    GLint fixed_sample_locations = GL_FALSE;
};

struct FramebufferObject : Object {
    static constexpr size_t depth_point = max_targets, stencil_point = max_targets + 1;

    bool is_default() const { return name == 0; }

    std::array<Attachment, max_targets + 2> attachments;  ///< The colours, then depth and stencil.
    std::array<GLenum, max_targets> draw_buffers{GL_COLOR_ATTACHMENT0};
    GLenum read_buffer = GL_COLOR_ATTACHMENT0;
    FramebufferDefaults defaults;
    std::shared_ptr<Surface> surface;  ///< A default framebuffer without one is undefined.
};

/// Fails for a wrong target.
FramebufferObject& bound_framebuffer(Context& gl, GLenum target);
/// GL_INVALID_OPERATION if there is none. Zero is the default framebuffer for drawing or, in the second, for reading.
FramebufferObject& named_framebuffer(Context& gl, GLuint name);
FramebufferObject& named_read_framebuffer(Context& gl, GLuint name);

/// A call whose first argument is a framebuffer's target, and its twin that takes a name.
template <auto function>
inline constexpr auto on_bound_framebuffer = on_object<bound_framebuffer, function>;
template <auto function>
inline constexpr auto on_named_framebuffer = on_object<named_framebuffer, function>;

/// Whether it is GL_COLOR_ATTACHMENT0 or one of the 31 after it, of which only max_targets exist.
inline bool is_color_attachment(GLenum name) {
    return name >= GL_COLOR_ATTACHMENT0 && name <= GL_COLOR_ATTACHMENT31;
}

/// One attachment of an object, or two for GL_DEPTH_STENCIL_ATTACHMENT. Fails for a wrong name.
std::span<Attachment> attachments_at(FramebufferObject& framebuffer, GLenum point);

/// Whether a framebuffer is complete and, if it is, where its attachments meet.
struct Completeness {
    GLenum status = GL_FRAMEBUFFER_COMPLETE;
    const char* fault = "";
    uint32_t width = 0, height = 0;
    uint32_t layers = 0;   ///< Zero unless it is layered.
    uint32_t samples = 0;  ///< Zero unless it is multisampled.

    explicit operator bool() const { return status == GL_FRAMEBUFFER_COMPLETE; }
};

/// A default framebuffer first takes its window's size.
Completeness check_completeness(Context& gl, const FramebufferObject& framebuffer);
/// GL_INVALID_FRAMEBUFFER_OPERATION unless it is complete.
Completeness require_complete(Context& gl, const FramebufferObject& framebuffer);

// A `buffer` is what glDrawBuffer or glReadBuffer takes, or GL_DEPTH_ATTACHMENT or GL_STENCIL_ATTACHMENT.

/// Of an object, for a buffer other than GL_NONE.
const Attachment& attachment_of(const FramebufferObject& framebuffer, GLenum buffer);
/// Null if it has no image. This allocates nothing.
const InternalFormat* format_of(const Context& gl, const FramebufferObject& framebuffer, GLenum buffer);
/// The framebuffer must be complete.
AttachedImage image_of(Context& gl, const FramebufferObject& framebuffer, GLenum buffer);
/// As image_of, for a buffer that is about to be drawn to. Its view encodes sRGB only under GL_FRAMEBUFFER_SRGB.
AttachedImage image_to_draw(Context& gl, const FramebufferObject& framebuffer, GLenum buffer);

/// The buffer of each of the Gpu's targets. GL_FRONT_AND_BACK takes two.
std::array<GLenum, max_targets> target_buffers(const FramebufferObject& framebuffer);

/// As bind_draw_framebuffer, for any framebuffer. It leaves dirty::framebuffer set unless that is the bound one.
void bind_targets(Context& gl, const FramebufferObject& framebuffer);

/// What GL_SAMPLES, GL_DOUBLEBUFFER and their kin give for a framebuffer. Fails for another name.
GLint framebuffer_property(Context& gl, const FramebufferObject& framebuffer, GLenum name);

}  // namespace planish::gl
