/// The buffers of a default framebuffer: a window's, a pixmap's or a pbuffer's.
#pragma once

#include <chrono>
#include <memory>

#include "framebuffers/framebuffer.h"
#include "surface/config.h"
#include "surface/native_drawable.h"

namespace planish::gl {

class Overlay;

enum class ColorEncoding : uint8_t {
    linear,
    srgb,
    /// As a GLX drawable, which is never asked. OpenGL ES would encode all that it draws, so it gets `linear`.
    srgb_on_desktop,
};

inline constexpr int max_swap_interval = 4;

enum class Side : uint8_t { front, back };

struct SurfaceDesc {
    Config config;
    /// Otherwise its one colour buffer is the front. A pbuffer's two sides are the same buffer.
    bool double_buffered = true;
    ColorEncoding encoding = ColorEncoding::linear;
    WindowSize size;  ///< A pbuffer's.
};

/// Cuts a size to the device's limit. False if it was beyond it.
bool fit_to_device(WindowSize& size);

/// Every function but the constructor, the destructor and swap_buffers needs the device's lock.
class Surface {
public:
    /// Without a drawable it is a pbuffer.
    Surface(const SurfaceDesc& desc, std::shared_ptr<NativeDrawable> drawable);
    Surface(const Surface&) = delete;
    virtual ~Surface();

    const SurfaceDesc& desc() const { return desc_; }
    bool has_own_front() const { return desc_.double_buffered && is_native_; }
    /// What the buffers will have for the next frame.
    WindowSize native_size() const;
    /// Takes the window's size, if it has not done so since the last frame. True if that replaced the buffers.
    bool follow_window();
    /// The window may have been resized, though no frame has been shown since.
    void doubt_size() { size_is_stale_ = true; }
    WindowSize size() const { return size_; }

    /// Each buffer is made at its first use, so these may throw GL_OUT_OF_MEMORY.
    AttachedImage color(Side side, Api api);
    AttachedImage depth_stencil();
    /// One of those, with its samples resolved if it has several.
    AttachedImage single_sampled(AttachedImage image);
    const InternalFormat& color_format(Api api) const;

    /// Something is about to draw to a side.
    void mark_drawn(Side side);
    /// Shows the front buffer if it has been drawn to. True if it had.
    bool flush_front();
    /// Takes in what the window system has drawn to a pixmap.
    void fetch_native();
    /// As eglCopyBuffers.
    void copy_to(NativeDrawable& pixmap);
    /// Ends a frame and shows it. The back buffer keeps its contents.
    void swap_buffers();
    /// The window or its display is about to go. The surface becomes a pbuffer.
    void lose_drawable() { drawable_.reset(); }

    int swap_interval = 1;
    int bindings = 0;  ///< How many times over it is current, on all threads.

private:
    Texture buffer(Texture& slot, const InternalFormat& format, uint32_t samples) const;
    Texture color_buffer(Side side);
    AttachedImage image_of(Texture texture, const InternalFormat& format) const;
    Texture resolved(Texture samples, bool is_color = true);
    void show(Texture frame);
    void destroy_buffers();
    void record_frame(std::chrono::steady_clock::time_point end, int interval);

    const SurfaceDesc desc_;
    std::shared_ptr<NativeDrawable> drawable_;
    const bool is_native_;
    WindowSize size_;
    bool size_is_stale_ = true;
    bool front_is_drawn_ = false;
    Texture back_, front_, depth_;
    Texture resolved_color_, resolved_depth_;
    std::chrono::steady_clock::time_point frame_start_;
    std::unique_ptr<Overlay> overlay_;  ///< With PLANISH_HUD, from a window's first swap.
};

}  // namespace planish::gl
