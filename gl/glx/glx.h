/// What all of GLX's functions share. They are defined under Khronos's own names and prototypes.
///
/// Planish draws in the program's process and shows the frames itself, so the X server never hears of a context, a
/// config or a GLX drawable, and their errors are made here.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "api/entry_point.h"
#include "device.h"
#include "legacy/attribute_stacks.h"
#include "legacy/pixels/accumulation.h"
#include "surface/client_context.h"
#include "surface/dispatch_row.h"
#include "surface/handles.h"
#include "surface/x11.h"

// Xlib's macros would break the headers above, so this folder's files include none of Planish's but this.
#define GLX_GLXEXT_PROTOTYPES 1
#include <GL/glx.h>
#include <X11/Xproto.h>
// This one needs the one before it.
#include <GL/glxproto.h>

namespace planish::gl::glx {

/// A wrong call is abandoned by throwing this.
struct Failure {
    int code = BadValue;
    bool is_glx = false;  ///< The code counts from the extension's first, as GLXBadContext does.
    XID resource = 0;
};

inline void check(bool condition, int code, XID resource = 0) {
    if (!condition) throw Failure{code, false, resource};
}

inline void check_glx(bool condition, int code, XID resource = 0) {
    if (!condition) throw Failure{code, true, resource};
}

/// Calls the program's error handler, as if the server had refused a request of GLX's.
void report(Display* display, int request, const Failure& failure);

/// Runs the body of a function. One that fails gives zero, which is False, None and null.
template <typename Body>
auto guarded(Display* display, int request, Body body) noexcept {
    try {
        return body();
    } catch (const Failure& failure) {
        report(display, request, failure);
    } catch (...) {
        report(display, request, {BadAlloc});
    }
    return decltype(body())();
}

/// A GLXFBConfig is the address of one of these. It lasts as long as the process, and suits any connection.
struct FbConfig {
    const Config* format = nullptr;
    bool double_buffered = true;
    bool translucent = false;  ///< Its visual has depth 32, so a compositor blends the window by its alpha.
    int screen = 0;
    int id = 0;
    size_t visual_slot = 0;  ///< Its place among those that are as translucent.
};

const FbConfig& checked_config(GLXFBConfig handle);
/// Null if it is no visual of OpenGL's.
const FbConfig* config_of_visual(Display* display, int screen, VisualID visual);

/// A window, a GLXWindow, a GLXPixmap or a GLXPbuffer. The device's lock guards it.
struct GlxDrawable {
    Display* display = nullptr;  ///< The one that made it. Others of the same server may use it too.
    std::string server;
    XID id = 0;
    XID native = 0;  ///< The window or pixmap. It is `id` for a window that the program uses as it is.
    int type = GLX_WINDOW_BIT;
    const FbConfig* config = nullptr;
    std::shared_ptr<NativeDrawable> output;
    std::shared_ptr<Surface> surface;
    bool has_been_current = false;
    bool largest_pbuffer = false;
    unsigned long event_mask = 0;
};

/// The surface for glXMakeCurrent. `config` is the context's, or null if it has none.
std::shared_ptr<Surface> surface_to_bind(Display* display, GLXDrawable id, const FbConfig* config);

struct GlxContext : ClientContext {
    using ClientContext::ClientContext;

    Display* display = nullptr;
    Display* current_display = nullptr;  ///< As last given to glXMakeCurrent.
    const FbConfig* config = nullptr;    ///< Null with GLX_EXT_no_config_context.
    int screen = 0;
};

/// The calling thread's, or null, as it is when EGL's is current.
GlxContext* current_glx_context();

/// Has a display's contexts and drawables destroyed when the program closes it.
void watch_display(Display* display);
void destroy_contexts_of(Display* display);
void destroy_drawables_of(Display* display);

}  // namespace planish::gl::glx
