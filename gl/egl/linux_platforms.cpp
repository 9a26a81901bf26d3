// EGL's platforms on Linux: X11 through Xlib or XCB, and Wayland.
#include "device.h"
#include "egl/display.h"
#include "surface/x11.h"

namespace planish::gl::egl {
namespace {

class X11Platform final : public Platform {
public:
    explicit X11Platform(Display& display) : display_(display) {}

    bool connect() override {
        if (!connection_) find_connection();
        const xcb_screen_t* screen = find_screen(connection_, display_.key.screen >= 0 ? display_.key.screen : screen_);
        const auto visuals = screen ? true_color_visuals(*screen, screen->root_depth) : std::vector<xcb_visualid_t>();
        visual_ = visuals.empty() ? 0 : visuals[0];
        // A connection of our own is tried again next time.
        if (!screen && !display_.key.native) xcb_disconnect(std::exchange(connection_, nullptr));
        return screen != nullptr;
    }

    EGLint surface_types() const override { return visual_ ? EGL_WINDOW_BIT | EGL_PIXMAP_BIT : 0; }
    EGLint visual_id() const override { return static_cast<EGLint>(visual_); }
    EGLint visual_type() const override { return visual_ ? XCB_VISUAL_CLASS_TRUE_COLOR : EGL_NONE; }

    uintptr_t native_handle(void* pointer) const override {
        if (!pointer) return 0;
        return is_xcb() ? *static_cast<const xcb_drawable_t*>(pointer) : *static_cast<const unsigned long*>(pointer);
    }

    Result<std::unique_ptr<NativeDrawable>> open(uintptr_t native, EGLint type) override {
        const X11Kind kind = type == EGL_WINDOW_BIT ? X11Kind::window : X11Kind::pixmap;
        return open_x11_drawable(connection_, static_cast<xcb_drawable_t>(native), kind);
    }

private:
    bool is_xcb() const { return display_.key.platform == EGL_PLATFORM_XCB_EXT; }

    void find_connection() {
        void* const native = display_.key.native;
        if (!native) {
            connection_ = xcb_connect(nullptr, &screen_);
        } else if (is_xcb()) {
            connection_ = static_cast<xcb_connection_t*>(native);
        } else {
            connection_ = connection_of(native);
            screen_ = default_screen_of(native);
            // The program's next Display may have the same address, and so this EGLDisplay.
            on_close_display(native, [this] {
                display_.terminate(true);
                connection_ = nullptr;
            });
        }
    }

    Display& display_;
    xcb_connection_t* connection_ = nullptr;
    int screen_ = 0;
    xcb_visualid_t visual_ = 0;
};

class WaylandPlatform final : public Platform {
public:
    explicit WaylandPlatform(void* display) : display_(display) {}

    /// A connection of our own could have no windows of the program's, so the default display has none.
    EGLint surface_types() const override { return display_ ? EGL_WINDOW_BIT : 0; }

    Result<std::unique_ptr<NativeDrawable>> open(uintptr_t native, EGLint) override {
        return open_wayland_window(display_, reinterpret_cast<void*>(native));  // NOLINT(performance-no-int-to-ptr)
    }

private:
    void* display_;
};

}  // namespace

std::unique_ptr<Platform> make_platform(Display& display) {
    switch (display.key.platform) {
    case EGL_NONE:
        if (variable("DISPLAY").empty()) return std::make_unique<Platform>();
        return std::make_unique<X11Platform>(display);
    case EGL_PLATFORM_X11_KHR:
    case EGL_PLATFORM_XCB_EXT: return std::make_unique<X11Platform>(display);
    case EGL_PLATFORM_WAYLAND_KHR: return std::make_unique<WaylandPlatform>(display.key.native);
    default: return nullptr;
    }
}

const char* platform_extensions() {
    return "EGL_EXT_platform_device EGL_EXT_platform_wayland EGL_EXT_platform_x11 EGL_EXT_platform_xcb "
           "EGL_KHR_platform_wayland EGL_KHR_platform_x11 EGL_MESA_platform_surfaceless";
}

}  // namespace planish::gl::egl
