#include <algorithm>
#include <cstdint>

#include "device.h"
#include "surface/native_drawable.h"

namespace planish::gl {
namespace {

/// struct wl_egl_window, as version 3 of wayland-egl-backend.h lays it out. Later versions only add to it.
struct WaylandEglWindow {
    intptr_t version;
    int width, height;
    int dx, dy;
    int attached_width, attached_height;
    void* driver_private;
    void (*resize_callback)(WaylandEglWindow*, void*);
    void (*destroy_window_callback)(void*);
    void* surface;
};

class WaylandDrawable final : public NativeDrawable {
public:
    explicit WaylandDrawable(WaylandEglWindow& window) : window_(&window) {
        window.driver_private = this;
        window.destroy_window_callback = [](void* self) { static_cast<WaylandDrawable*>(self)->let_go(); };
    }
    ~WaylandDrawable() override { let_go(); }

    Result<> open(void* display) { return open_swap_chain(WaylandWindow{display, window_->surface}); }

    WindowSize size() override {
        if (!window_) return {};
        return {static_cast<uint32_t>(std::max(window_->width, 0)),
                static_cast<uint32_t>(std::max(window_->height, 0))};
    }

    void show(Texture frame) override {
        if (!window_) return;
        swap_chain_->present(frame);
        const TextureDesc& desc = *the_device().describe(frame);
        const auto width = static_cast<int>(desc.width), height = static_cast<int>(desc.height);
        if (width == window_->attached_width && height == window_->attached_height) return;
        window_->attached_width = width;
        window_->attached_height = height;
        // The program's next requests assume that a buffer of the new size has been committed.
        swap_chain_->wait_until_shown(std::chrono::seconds(1));
    }

private:
    /// The wl_surface may go straight after its wl_egl_window.
    void let_go() {
        if (!window_) return;
        swap_chain_.reset();
        window_->driver_private = nullptr;
        window_->destroy_window_callback = nullptr;
        window_ = nullptr;
    }

    WaylandEglWindow* window_;
};

}  // namespace

Result<std::unique_ptr<NativeDrawable>> open_wayland_window(void* display, void* window) {
    auto& native = *static_cast<WaylandEglWindow*>(window);
    // Before version 3 the first member was a pointer.
    if (native.version < 3 || native.version > 1000) {
        return Error{ErrorCode::unsupported_feature, "the program's libwayland-egl is older than 1.15"};
    }
    auto drawable = std::make_unique<WaylandDrawable>(native);
    if (auto opened = drawable->open(display); !opened) return opened.error();
    return {std::move(drawable)};
}

}  // namespace planish::gl
