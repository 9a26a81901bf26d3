/// The framebuffers that a context draws to and reads from, as the rest of the library sees them.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "context.h"
#include "planish/state.h"

namespace planish::gl {

struct FramebufferObject;
struct InternalFormat;
class Surface;

/// The storage behind an attachment. The default is no image.
struct AttachedImage {
    TextureView view;  ///< One mip, and one layer or slice unless the attachment is layered.
    const InternalFormat* format = nullptr;
    uint32_t width = 0, height = 0;
    uint32_t samples = 0;  ///< Zero unless it is multisampled.

    explicit operator bool() const { return format != nullptr; }
};

/// What render state and shaders need to know of the draw framebuffer. Bit `i` of a mask is draw buffer `i`.
struct DrawTarget {
    uint32_t width = 0, height = 0;
    uint32_t samples = 0;                                      ///< Zero unless it is multisampled.
    std::array<const InternalFormat*, max_targets> formats{};  ///< Null where nothing is drawn.
    uint8_t colors = 0;                                        ///< Those that have an image.
    uint8_t without_alpha = 0;  ///< Their alpha must count as one, whatever their storage holds.
    uint8_t integer = 0;
    uint8_t floating = 0;
    /// Zero where the framebuffer lacks the buffer, though the Gpu's target may have it: the test must then be off.
    uint8_t depth_bits = 0, stencil_bits = 0;

    bool operator==(const DrawTarget&) const = default;
};

struct Framebuffers {
    explicit Framebuffers(const Context& gl);

    Names<FramebufferObject> names;
    /// The default framebuffers, which are those of the current draw and read surfaces.
    Ref<FramebufferObject> default_draw, default_read;
    Ref<FramebufferObject> draw, read;  ///< Never null.
    Ref<RenderbufferObject> renderbuffer;
    DrawTarget target;  ///< As of the last bind_draw_framebuffer.
    bool has_had_surface = false;

    bool srgb_writes = false;  ///< GL_FRAMEBUFFER_SRGB
    GLenum clamp_read_color = GL_FIXED_ONLY;
    Color clear_color{};
    float clear_index = 0;
    double clear_depth = 1;
    GLint clear_stencil = 0;
};

/// For a draw that finds dirty::framebuffer set: sets the Gpu's targets and `target`, and clears that bit. If `target`
/// changes, it sets the bits of all render state, dirty::shader_state and dirty::fixed_function, so call it first.
/// Throws GL_INVALID_FRAMEBUFFER_OPERATION if the framebuffer is incomplete.
void bind_draw_framebuffer(Context& gl);

/// The same facts for a query. It changes no state, and gives the default if the framebuffer is incomplete.
DrawTarget describe_draw_framebuffer(Context& gl);

enum class Aspect : uint8_t { color, depth, stencil };

/// The read buffer, or the read framebuffer's depth or stencil, for glCopyTex* and glCopyPixels. The view has the
/// storage's own format and one sample: a multisampled default framebuffer is resolved first.
/// Throws if the framebuffer is incomplete, is a multisampled object, or lacks that buffer.
AttachedImage read_image(Context& gl, Aspect aspect);

/// Takes a texture or renderbuffer that is being deleted out of the bound framebuffers.
void detach_from_bound(Context& gl, const Object& object);

/// For glFlush and glFinish, before they flush: shows what has been drawn to a window's front buffer.
void flush_front_buffer(Context& gl);

/// For the window systems: gives the default framebuffers their surfaces, or with null takes them away.
void set_surfaces(Context& gl, const std::shared_ptr<Surface>& draw, const std::shared_ptr<Surface>& read);
/// The one that it draws to, or null.
Surface* draw_surface(const Context& gl);

}  // namespace planish::gl
