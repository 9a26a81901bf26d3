// EGL's windows, as the screen of an X server shows them.
#include <wayland-egl.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "gl/windows/frames.h"
#include "present/weston.h"

namespace planish::test {
namespace {

/// A context that is current on a window.
class EglWindow {
public:
    EglWindow(EGLenum platform, void* native_display, void* window, EGLint samples = 0)
        : display_(eglGetPlatformDisplay(platform, native_display, nullptr)) {
        const EGLint wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES2_BIT, EGL_SAMPLES, samples, EGL_NONE};
        const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE};
        EGLConfig config = nullptr;
        EGLint found = 0;
        EXPECT_TRUE(eglInitialize(display_, nullptr, nullptr) && eglChooseConfig(display_, wanted, &config, 1, &found));
        eglBindAPI(EGL_OPENGL_ES_API);
        surface_ = eglCreatePlatformWindowSurface(display_, config, window, nullptr);
        EXPECT_NE(surface_, EGL_NO_SURFACE);
        EXPECT_TRUE(eglMakeCurrent(display_, surface_, surface_, eglCreateContext(display_, config, nullptr, version)));
    }
    EglWindow(const EglWindow&) = delete;
    ~EglWindow() {
        EXPECT_GL_ERROR(GL_NO_ERROR);
        eglReleaseThread();
        eglTerminate(display_);
    }

    void show_marked_frame() const {
        draw_marked_frame();
        EXPECT_TRUE(eglSwapBuffers(display_, surface_));
    }

private:
    EGLDisplay display_;
    EGLSurface surface_ = EGL_NO_SURFACE;
};

class ScopedVariable {
public:
    ScopedVariable(const char* name, const char* value) : name_(name) { setenv(name, value, 1); }
    ScopedVariable(const ScopedVariable&) = delete;
    ~ScopedVariable() { unsetenv(name_); }

private:
    const char* name_;
};

// This comes first, since the process's device takes Wayland only if a compositor is there when it opens.
TEST(EglOnWayland, FramesFollowTheWindowsSize) {
    constexpr WindowSize screen{160, 128};
    const XServer server(screen);
    Weston weston(server, screen);
    const WaylandWindow surface = weston.open_window();
    wl_egl_window* native = wl_egl_window_create(static_cast<wl_surface*>(surface.surface), 32, 32);
    const EglWindow window(EGL_PLATFORM_WAYLAND_KHR, surface.display, native);
    window.show_marked_frame();
    const auto is_centred = [](const Screenshot& shot) {
        return shot.at(64, 79) == orange && shot.at(95, 48) == blue && shot.at(96, 48) == black;
    };
    EXPECT_TRUE(is_centred(server.await_screenshot(screen, is_centred)));

    wl_egl_window_resize(native, screen.width, screen.height, 0, 0);
    window.show_marked_frame();
    EXPECT_TRUE(comes_to_show_marked_frame(server, screen));

    // Toolkits destroy these two in either order.
    wl_egl_window_destroy(native);
    window.show_marked_frame();
}

TEST(EglOnX11, FramesFollowTheWindowsSizeWhetherCopiedOrPresented) {
    const XServer server;
    for (const char* way : {"copy", "swap-chain"}) {
        SCOPED_TRACE(way);
        const ScopedVariable present("PLANISH_PRESENT", way);
        XlibWindow native = server.open_window(0, {33, 21});
        const EglWindow window(EGL_PLATFORM_X11_KHR, native.display, &native.window);
        window.show_marked_frame();
        EXPECT_TRUE(comes_to_show_marked_frame(server, {33, 21}));

        server.resize(native, {70, 50});
        window.show_marked_frame();
        EXPECT_TRUE(comes_to_show_marked_frame(server, {70, 50}));

        // A frame for a window that has gone is dropped.
        server.destroy(native);
        window.show_marked_frame();
    }
}

TEST(EglOnX11, SamplesAreResolvedForAnXcbWindow) {
    const XServer server;
    XcbWindow native = server.as_xcb(server.open_window(0, {40, 30}));
    const EglWindow window(EGL_PLATFORM_XCB_EXT, native.connection, &native.window, 4);
    EXPECT_EQ(get_integer(GL_SAMPLES), 4);
    window.show_marked_frame();
    EXPECT_TRUE(comes_to_show_marked_frame(server, {40, 30}));
}

TEST(EglOnX11, TheSwapIntervalHoldsFramesBack) {
    const XServer server;
    XlibWindow native = server.open_window(0, {16, 16});
    const EglWindow window(EGL_PLATFORM_X11_KHR, native.display, &native.window);
    ASSERT_TRUE(eglSwapInterval(eglGetCurrentDisplay(), 3));
    const auto start = std::chrono::steady_clock::now();
    for (int frame = 0; frame < 5; ++frame) window.show_marked_frame();
    // Four gaps of three refreshes at 60 Hz.
    EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(199));
}

TEST(EglOnX11, TheOverlayIsOnTheScreenButNotInTheProgramsBuffer) {
    const XServer server;
    const ScopedVariable hud("PLANISH_HUD", "1");
    XlibWindow native = server.open_window(0, {100, 200});
    const EglWindow window(EGL_PLATFORM_X11_KHR, native.display, &native.window);
    window.show_marked_frame();
    const Screenshot shot = server.screenshot(0, {100, 200});
    EXPECT_NE(shot.at(0, 0), blue);
    EXPECT_GT(std::ranges::count(shot.pixels, Rgb{255, 255, 255}), 100) << "the frame's time is written in white";
    EXPECT_EQ(shot.at(0, 100), blue);
    EXPECT_EQ(shot.at(0, 199), orange);
    EXPECT_EQ(read_pixel(0, 199), (Rgba{0, 0, 255}));
}

}  // namespace
}  // namespace planish::test
