#include "present/x_server.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <bit>
#include <stdexcept>
#include <thread>

// Last, for their macros.
#include <X11/Xlib-xcb.h>
#include <X11/Xutil.h>

/// Mesa 22.3's software path says that every image is 24 bits deep, so a 30-bit screen drops them all. The driver finds
/// this before libxcb's own.
extern "C" __attribute__((visibility("default"))) xcb_void_cookie_t xcb_put_image(
    xcb_connection_t* connection, uint8_t format, xcb_drawable_t drawable, xcb_gcontext_t gc, uint16_t width,
    uint16_t height, int16_t x, int16_t y, uint8_t left_pad, uint8_t depth, uint32_t size, const uint8_t* data) {
    if (xcb_setup_roots_iterator(xcb_get_setup(connection)).data->root_depth == 30) depth = 30;
    const auto own = reinterpret_cast<decltype(&xcb_put_image)>(dlsym(RTLD_NEXT, "xcb_put_image"));
    return own(connection, format, drawable, gc, width, height, x, y, left_pad, depth, size, data);
}

namespace planish::test {
namespace {

Display* xlib(void* display) {
    return static_cast<Display*>(display);
}

}  // namespace

XServer::XServer(WindowSize screen, int depth, Extensions extensions)
    : process_({"Xvfb", "-displayfd", "1", "-nolisten", "tcp", extensions == with_glx ? "+extension" : "-extension",
                "GLX", "-noreset", "-screen", "0", fmt::format("{}x{}x{}", screen.width, screen.height, depth)}) {
    // Among its remarks, it prints the number of the free display that it took.
    std::string line, remarks;
    while ((line = process_.read_line()).find_first_not_of("0123456789") != std::string::npos) remarks += line + '\n';
    variable_ = "DISPLAY=:" + line;
    XInitThreads();
    if (!line.empty()) display_ = XOpenDisplay((":" + line).c_str());
    if (!display_) throw std::runtime_error("Xvfb did not start\n" + remarks);
}

XServer::~XServer() {
    process_.thaw();
    XCloseDisplay(xlib(display_));
}

XlibWindow XServer::open_window(int x, WindowSize size) const {
    Display* display = xlib(display_);
    const XlibWindow window{
        display, XCreateSimpleWindow(display, DefaultRootWindow(display), x, 0, size.width, size.height, 0, 0, 0)};
    set_mapped(window, true);
    return window;
}

XcbWindow XServer::as_xcb(const XlibWindow& window) const {
    return {XGetXCBConnection(xlib(display_)), uint32_t(window.window)};
}

void XServer::resize(const XlibWindow& window, WindowSize size) const {
    XResizeWindow(xlib(display_), window.window, size.width, size.height);
    XSync(xlib(display_), False);
}

void XServer::set_mapped(const XlibWindow& window, bool mapped) const {
    (mapped ? XMapWindow : XUnmapWindow)(xlib(display_), window.window);
    XSync(xlib(display_), False);
}

void XServer::destroy(const XlibWindow& window) const {
    XDestroyWindow(xlib(display_), window.window);
    XSync(xlib(display_), False);
}

Screenshot XServer::screenshot(int x, WindowSize size) const {
    Display* display = xlib(display_);
    XImage* image = XGetImage(display, DefaultRootWindow(display), x, 0, size.width, size.height, AllPlanes, ZPixmap);
    Screenshot shot{size};
    for (uint32_t i = 0; i < size.width * size.height; ++i) {
        const unsigned long pixel = XGetPixel(image, i % size.width, i / size.width);
        const auto channel = [&](unsigned long mask) { return int((pixel & mask) >> std::countr_zero(mask)); };
        shot.pixels.push_back({channel(image->red_mask), channel(image->green_mask), channel(image->blue_mask)});
    }
    XDestroyImage(image);
    return shot;
}

Screenshot XServer::await_screenshot(WindowSize size, const std::function<bool(const Screenshot&)>& passes) const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (true) {
        Screenshot shot = screenshot(0, size);
        if (passes(shot) || std::chrono::steady_clock::now() > deadline) return shot;
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
    }
}

}  // namespace planish::test
