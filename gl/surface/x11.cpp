#include "surface/x11.h"

#include <algorithm>
#include <utility>

#include "surface/handles.h"

// Xlib's macros would break the headers above.
#include <X11/Xlib-xcb.h>
#include <X11/Xlibint.h>
#undef min
#undef max

namespace planish::gl {
namespace {

using CloseHandler = std::function<void()>;

/// By the codes that Xlib gives back to an extension.
Handles<CloseHandler>& close_handlers() {
    static auto& handlers = *new Handles<CloseHandler>;
    return handlers;
}

}  // namespace

const xcb_screen_t* find_screen(xcb_connection_t* connection, int number) {
    if (number < 0 || xcb_connection_has_error(connection)) return nullptr;
    auto screens = xcb_setup_roots_iterator(xcb_get_setup(connection));
    for (; screens.rem > 0 && number > 0; --number) xcb_screen_next(&screens);
    return screens.rem > 0 ? screens.data : nullptr;
}

std::vector<xcb_visualid_t> true_color_visuals(const xcb_screen_t& screen, uint8_t depth) {
    std::vector<xcb_visualid_t> found;
    for (auto depths = xcb_screen_allowed_depths_iterator(&screen); depths.rem > 0; xcb_depth_next(&depths)) {
        if (depths.data->depth != depth) continue;
        for (auto each = xcb_depth_visuals_iterator(depths.data); each.rem > 0; xcb_visualtype_next(&each)) {
            if (each.data->_class == XCB_VISUAL_CLASS_TRUE_COLOR) found.push_back(each.data->visual_id);
        }
    }
    std::stable_partition(found.begin(), found.end(), [&](xcb_visualid_t id) { return id == screen.root_visual; });
    return found;
}

xcb_connection_t* connection_of(void* display) {
    return XGetXCBConnection(static_cast<Display*>(display));
}

int default_screen_of(void* display) {
    return XDefaultScreen(static_cast<Display*>(display));
}

void raise_x_error(void* display, int code, unsigned long resource, int major_opcode, int minor_opcode) {
    auto* xlib = static_cast<Display*>(display);
    LockDisplay(xlib);
    xError error{.type = X_Error,
                 .errorCode = static_cast<BYTE>(code),
                 .sequenceNumber = static_cast<CARD16>(xlib->request),
                 .resourceID = static_cast<CARD32>(resource),
                 .minorCode = static_cast<CARD16>(minor_opcode),
                 .majorCode = static_cast<CARD8>(major_opcode)};
    _XError(xlib, &error);
    UnlockDisplay(xlib);
}

void on_close_display(void* display, std::function<void()> closing) {
    const XExtCodes* codes = XAddExtension(static_cast<Display*>(display));
    if (!codes) return;
    close_handlers().add(codes, std::make_shared<CloseHandler>(std::move(closing)));
    XESetCloseDisplay(static_cast<Display*>(display), codes->extension, [](Display*, XExtCodes* own) {
        if (const auto handler = close_handlers().remove(own)) (*handler)();
        return 0;
    });
}

}  // namespace planish::gl
