#include "surface/surface.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "api/errors.h"
#include "device.h"
#include "formats/internal_format.h"
#include "legacy/fixed_function.h"
#include "legacy/immediate.h"
#include "surface/frame_report.h"
#include "surface/overlay.h"

namespace planish::gl {
namespace {

/// The program's, unless PLANISH_SWAP_INTERVAL overrides it.
int effective_interval(int asked) {
    static const std::optional<uint32_t> forced = number_in("PLANISH_SWAP_INTERVAL");
    return forced ? static_cast<int>(std::min<uint32_t>(*forced, INT_MAX)) : asked;
}

}  // namespace

bool fit_to_device(WindowSize& size) {
    const uint32_t limit = the_device().info().max_texture_size;
    const WindowSize asked = size;
    size = {std::min(size.width, limit), std::min(size.height, limit)};
    return size == asked;
}

Surface::Surface(const SurfaceDesc& desc, std::shared_ptr<NativeDrawable> drawable)
    : desc_(desc), drawable_(std::move(drawable)), is_native_(drawable_ != nullptr), size_(desc.size) {}

Surface::~Surface() {
    destroy_buffers();
}

void Surface::destroy_buffers() {
    for (Texture* texture : {&back_, &front_, &depth_, &resolved_color_, &resolved_depth_})
        the_device().destroy(std::exchange(*texture, {}));
}

WindowSize Surface::native_size() const {
    WindowSize size = drawable_ ? drawable_->size() : WindowSize();
    fit_to_device(size);
    return size.empty() ? size_ : size;
}

bool Surface::follow_window() {
    if (!std::exchange(size_is_stale_, false)) return false;
    const WindowSize size = native_size();
    if (size == size_) return false;
    size_ = size;
    destroy_buffers();
    return true;
}

Texture Surface::buffer(Texture& slot, const InternalFormat& format, uint32_t samples) const {
    if (slot) return slot;
    slot = created(the_device().create_texture({.format = format.stored,
                                                .width = std::max(size_.width, 1U),
                                                .height = std::max(size_.height, 1U),
                                                .samples = std::max(samples, 1U),
                                                .target = true,
                                                .label = "default framebuffer"}));
    return slot;
}

Texture Surface::color_buffer(Side side) {
    const InternalFormat& format = internal_format(desc_.config.color_format);
    if (!back_) {
        buffer(back_, format, desc_.config.samples);
        fetch_native();
    }
    if (side == Side::back || !has_own_front()) return back_;
    // Few programs use the front. Until one does, the back stands for the last frame.
    if (!front_) the_device().context().copy(buffer(front_, format, desc_.config.samples), back_);
    return front_;
}

const InternalFormat& Surface::color_format(Api api) const {
    const bool srgb =
        desc_.encoding == ColorEncoding::srgb || (desc_.encoding == ColorEncoding::srgb_on_desktop && api != Api::es);
    const Config& config = desc_.config;
    return internal_format(srgb && config.srgb_format != GL_NONE ? config.srgb_format : config.color_format);
}

AttachedImage Surface::image_of(Texture texture, const InternalFormat& format) const {
    const auto samples = static_cast<uint32_t>(desc_.config.samples);
    return {TextureView(texture).as(format.stored), &format, size_.width, size_.height, samples};
}

AttachedImage Surface::color(Side side, Api api) {
    return image_of(color_buffer(side), color_format(api));
}

AttachedImage Surface::depth_stencil() {
    if (desc_.config.depth_format == GL_NONE) return {};
    const InternalFormat& format = internal_format(desc_.config.depth_format);
    return image_of(buffer(depth_, format, desc_.config.samples), format);
}

void Surface::mark_drawn(Side side) {
    if (side == Side::front || !desc_.double_buffered) front_is_drawn_ = true;
}

bool Surface::flush_front() {
    if (!std::exchange(front_is_drawn_, false)) return false;
    if (drawable_) show(color_buffer(Side::front));
    return true;
}

void Surface::fetch_native() {
    if (drawable_ && back_ && desc_.config.samples == 0) drawable_->fetch(back_);
}

Texture Surface::resolved(Texture samples, bool is_color) {
    if (desc_.config.samples == 0) return samples;
    const InternalFormat& format = internal_format(is_color ? desc_.config.color_format : desc_.config.depth_format);
    const Texture single = buffer(is_color ? resolved_color_ : resolved_depth_, format, 0);
    the_device().context().resolve(single, samples);
    return single;
}

AttachedImage Surface::single_sampled(AttachedImage image) {
    image.view.texture = resolved(image.view.texture, image.format->is_color());
    image.samples = 0;
    return image;
}

void Surface::copy_to(NativeDrawable& pixmap) {
    pixmap.show(resolved(color_buffer(Side::back)));
}

void Surface::show(Texture frame) {
    Texture shown = resolved(frame);
    if (overlay_) {
        // The program may read its buffer again, so the overlay goes on a copy.
        if (shown == frame) {
            shown = buffer(resolved_color_, internal_format(desc_.config.color_format), 0);
            the_device().context().copy(shown, frame);
        }
        overlay_->draw_on(shown);
    }
    drawable_->show(shown);
    size_is_stale_ = true;
}

void Surface::record_frame(std::chrono::steady_clock::time_point end, int interval) {
    const auto start = std::exchange(frame_start_, std::chrono::steady_clock::now());
    // The first frame has no start, and is never late.
    const bool is_first = start == std::chrono::steady_clock::time_point();
    const std::chrono::nanoseconds taken = is_first ? std::chrono::nanoseconds() : end - start;
    const bool late = is_late(taken, interval);
    count_frame(taken, late);
    if (is_first && drawable_ && is_switched_on("PLANISH_HUD")) overlay_ = std::make_unique<Overlay>();
    if (overlay_) overlay_->add_frame(taken, late);
}

void Surface::swap_buffers() {
    Gpu& gpu = the_device().context();
    std::shared_ptr<NativeDrawable> drawable;
    int interval = 0;
    {
        const DeviceLock lock;
        take_gpu(current_context);
        if (current_context) finish_waiting_vertices(*current_context);
        if (desc_.double_buffered) drawable = drawable_;
        if (drawable) interval = effective_interval(swap_interval);
        // The GPU works on this frame while the last one waits for the display.
        if (interval > 0) gpu.flush();
    }
    const auto frame_end = std::chrono::steady_clock::now();
    if (drawable) drawable->wait_for_turn(interval);

    const DeviceLock lock;
    take_gpu(current_context);
    if (current_context) end_fixed_frame(*current_context);
    record_frame(frame_end, interval);
    if (drawable_ && desc_.double_buffered) {
        follow_window();
        front_is_drawn_ = false;
        if (front_) gpu.copy(front_, back_);
        show(color_buffer(Side::back));
    }
    flush_front();
    gpu.end_frame();
    if (current_context && is_native_) current_context->dirty |= dirty::framebuffer;
}

}  // namespace planish::gl
