/// Windows and pixmaps of the X Window System, for both EGL and GLX.
#pragma once

#include <xcb/xcb.h>

#include <cstdlib>
#include <functional>
#include <memory>
#include <vector>

#include "surface/native_drawable.h"

namespace planish::gl {

struct FreeReply {
    void operator()(void* reply) const { std::free(reply); }
};
template <typename T>
using XcbReply = std::unique_ptr<T, FreeReply>;

/// Null after an error, which never reaches the program's handler.
template <typename T, typename Cookie>
XcbReply<T> wait_for_reply(T* (*receive)(xcb_connection_t*, Cookie, xcb_generic_error_t**),
                           xcb_connection_t* connection, Cookie cookie) {
    xcb_generic_error_t* error = nullptr;
    XcbReply<T> reply(receive(connection, cookie, &error));
    std::free(error);
    return reply;
}

/// Null if there is no such screen.
const xcb_screen_t* find_screen(xcb_connection_t* connection, int number);

/// The screen's TrueColor visuals of one depth. The default visual comes first, if it is among them.
std::vector<xcb_visualid_t> true_color_visuals(const xcb_screen_t& screen, uint8_t depth);

enum class X11Kind : uint8_t { window, pixmap };

/// It fails if the server has no such drawable, or its pixels are not plain colours.
Result<std::unique_ptr<NativeDrawable>> open_x11_drawable(xcb_connection_t* connection, xcb_drawable_t id,
                                                          X11Kind kind);

/// Of an Xlib Display*.
xcb_connection_t* connection_of(void* display);
int default_screen_of(void* display);
/// Calls the program's error handler, as if the server had refused its last request.
void raise_x_error(void* display, int code, unsigned long resource, int major_opcode, int minor_opcode);
/// Calls a function as the program closes the Display, while its connection still works.
void on_close_display(void* display, std::function<void()> closing);

}  // namespace planish::gl
