// Windows, pixmaps and pbuffers.
#include <algorithm>
#include <optional>

#include "glx/glx.h"

namespace planish::gl::glx {
namespace {

/// The device's lock guards it.
std::vector<std::shared_ptr<GlxDrawable>>& drawables() {
    static auto& all = *new std::vector<std::shared_ptr<GlxDrawable>>;
    return all;
}

/// A window that has a GLXWindow may still be named by its own ID.
std::shared_ptr<GlxDrawable> find_drawable(Display* display, XID id) {
    for (const auto& each : drawables()) {
        const bool is_named = each->id == id || (each->type == GLX_WINDOW_BIT && each->native == id);
        if (is_named && each->server == DisplayString(display)) return each;
    }
    return nullptr;
}

void make_surface(GlxDrawable& drawable, const FbConfig& config, WindowSize size = {}) {
    const SurfaceDesc desc{*config.format, config.double_buffered && drawable.type != GLX_PIXMAP_BIT,
                           ColorEncoding::srgb_on_desktop, size};
    const int interval = drawable.surface ? drawable.surface->swap_interval : 1;
    drawable.config = &config;
    drawable.surface = std::make_shared<Surface>(desc, drawable.output);
    drawable.surface->swap_interval = interval;
}

/// Nothing tells GLX that a window which the program used as it is has been destroyed.
void forget_vanished_windows() {
    std::erase_if(drawables(),
                  [](const auto& each) { return each->id == each->native && each->output->size().empty(); });
}

std::shared_ptr<GlxDrawable> add_drawable(Display* display, int type, XID native, const FbConfig& config,
                                          WindowSize size = {}) {
    auto drawable = std::make_shared<GlxDrawable>();
    drawable->display = display;
    drawable->server = DisplayString(display);
    drawable->id = xcb_generate_id(connection_of(display));
    drawable->native = native;
    drawable->type = type;
    if (type != GLX_PBUFFER_BIT) {
        const X11Kind kind = type == GLX_WINDOW_BIT ? X11Kind::window : X11Kind::pixmap;
        auto output = open_x11_drawable(connection_of(display), static_cast<xcb_drawable_t>(native), kind);
        check(output || output.error().code == ErrorCode::invalid_argument, BadMatch, native);
        check(static_cast<bool>(output), type == GLX_WINDOW_BIT ? BadWindow : BadPixmap, native);
        drawable->output = std::move(*output);
    }
    make_surface(*drawable, config, size);
    watch_display(display);
    forget_vanished_windows();
    drawables().push_back(drawable);
    return drawable;
}

/// GLX 1.2 draws to a window with no GLXWindow, and most programs still do. Null if the ID is no window either.
std::shared_ptr<GlxDrawable> find_or_adopt(Display* display, GLXDrawable id) {
    if (auto known = find_drawable(display, id)) return known;
    xcb_connection_t* connection = connection_of(display);
    const auto cookie = xcb_get_window_attributes(connection, static_cast<xcb_window_t>(id));
    const auto window = wait_for_reply(xcb_get_window_attributes_reply, connection, cookie);
    if (!window) return nullptr;
    for (int screen = 0; screen < ScreenCount(display); ++screen) {
        const FbConfig* config = config_of_visual(display, screen, window->visual);
        if (!config) continue;
        auto adopted = add_drawable(display, GLX_WINDOW_BIT, id, *config);
        adopted->id = id;
        return adopted;
    }
    throw Failure{BadMatch, false, id};
}

std::shared_ptr<GlxDrawable> checked_drawable(Display* display, GLXDrawable id) {
    auto drawable = find_or_adopt(display, id);
    check_glx(drawable != nullptr, GLXBadDrawable, id);
    return drawable;
}

/// One that is current lasts until it is not.
void destroy_drawable(Display* display, int request, XID id, int type, int error) {
    guarded(display, request, [&] {
        const DeviceLock lock;
        const auto drawable = find_drawable(display, id);
        check_glx(drawable && drawable->type == type && drawable->native != id, error, id);
        // The window itself is likely to go next.
        if (type == GLX_WINDOW_BIT) drawable->surface->lose_drawable();
        std::erase(drawables(), drawable);
    });
}

std::optional<unsigned> drawable_attribute(const GlxDrawable& drawable, int attribute) {
    switch (attribute) {
    case GLX_WIDTH: return drawable.surface->native_size().width;
    case GLX_HEIGHT: return drawable.surface->native_size().height;
    case GLX_FBCONFIG_ID: return drawable.config->id;
    case GLX_SCREEN: return drawable.config->screen;
    case GLX_PRESERVED_CONTENTS: return True;
    case GLX_LARGEST_PBUFFER: return drawable.largest_pbuffer;
    case GLX_EVENT_MASK: return static_cast<unsigned>(drawable.event_mask);
    case GLX_SWAP_INTERVAL_EXT: return drawable.surface->swap_interval;
    case GLX_MAX_SWAP_INTERVAL_EXT: return max_swap_interval;
    default: return std::nullopt;
    }
}

int set_current_interval(unsigned interval) {
    if (!current_glx_context() || !current_binding().draw) return GLX_BAD_CONTEXT;
    const DeviceLock lock;
    current_binding().draw->swap_interval = static_cast<int>(std::min<unsigned>(interval, max_swap_interval));
    return Success;
}

}  // namespace

std::shared_ptr<Surface> surface_to_bind(Display* display, GLXDrawable id, const FbConfig* config) {
    const DeviceLock lock;
    const auto drawable = checked_drawable(display, id);
    // A visual may stand for several configs, and a program may give its window the default one. So a window that has
    // no GLXWindow takes the config of its first context.
    const bool is_undecided = drawable->id == drawable->native && !drawable->has_been_current;
    if (is_undecided && config && config != drawable->config) make_surface(*drawable, *config);
    drawable->has_been_current = true;
    return drawable->surface;
}

void destroy_drawables_of(Display* display) {
    const DeviceLock lock;
    for (const auto& each : drawables()) {
        if (each->display == display) each->surface->lose_drawable();
    }
    std::erase_if(drawables(), [&](const auto& each) { return each->display == display; });
}

extern "C" {

GLXWindow glXCreateWindow(Display* display, GLXFBConfig handle, ::Window window, const int*) {
    return guarded(display, X_GLXCreateWindow, [&] {
        const FbConfig& config = checked_config(handle);
        const DeviceLock lock;
        if (const auto earlier = find_drawable(display, window)) {
            check(earlier->id == earlier->native, BadAlloc, window);
            // A window takes only one swap chain.
            earlier->surface->lose_drawable();
            std::erase(drawables(), earlier);
        }
        return add_drawable(display, GLX_WINDOW_BIT, window, config)->id;
    });
}

GLXPixmap glXCreatePixmap(Display* display, GLXFBConfig config, Pixmap pixmap, const int*) {
    return guarded(display, X_GLXCreatePixmap, [&] {
        const DeviceLock lock;
        return add_drawable(display, GLX_PIXMAP_BIT, pixmap, checked_config(config))->id;
    });
}

GLXPixmap glXCreateGLXPixmap(Display* display, XVisualInfo* visual, Pixmap pixmap) {
    return guarded(display, X_GLXCreateGLXPixmap, [&] {
        const FbConfig* config = config_of_visual(display, visual->screen, visual->visualid);
        if (!config) throw Failure{BadValue, false, visual->visualid};
        const DeviceLock lock;
        return add_drawable(display, GLX_PIXMAP_BIT, pixmap, *config)->id;
    });
}

GLXPbuffer glXCreatePbuffer(Display* display, GLXFBConfig handle, const int* list) {
    return guarded(display, X_GLXCreatePbuffer, [&] {
        const FbConfig& config = checked_config(handle);
        WindowSize size;
        bool largest = false;
        for (; list && list[0] != None; list += 2) {
            if (list[0] == GLX_PBUFFER_WIDTH) size.width = static_cast<uint32_t>(list[1]);
            if (list[0] == GLX_PBUFFER_HEIGHT) size.height = static_cast<uint32_t>(list[1]);
            if (list[0] == GLX_LARGEST_PBUFFER) largest = list[1] != False;
        }
        check(fit_to_device(size) || largest, BadAlloc);
        const DeviceLock lock;
        const auto pbuffer = add_drawable(display, GLX_PBUFFER_BIT, None, config, size);
        pbuffer->largest_pbuffer = largest;
        return pbuffer->id;
    });
}

void glXDestroyWindow(Display* display, GLXWindow window) {
    destroy_drawable(display, X_GLXDestroyWindow, window, GLX_WINDOW_BIT, GLXBadWindow);
}

void glXDestroyPixmap(Display* display, GLXPixmap pixmap) {
    destroy_drawable(display, X_GLXDestroyPixmap, pixmap, GLX_PIXMAP_BIT, GLXBadPixmap);
}

void glXDestroyGLXPixmap(Display* display, GLXPixmap pixmap) {
    destroy_drawable(display, X_GLXDestroyGLXPixmap, pixmap, GLX_PIXMAP_BIT, GLXBadPixmap);
}

void glXDestroyPbuffer(Display* display, GLXPbuffer pbuffer) {
    destroy_drawable(display, X_GLXDestroyPbuffer, pbuffer, GLX_PBUFFER_BIT, GLXBadPbuffer);
}

void glXQueryDrawable(Display* display, GLXDrawable id, int attribute, unsigned* value) {
    guarded(display, X_GLXGetDrawableAttributes, [&] {
        const DeviceLock lock;
        const std::optional<unsigned> answer = drawable_attribute(*checked_drawable(display, id), attribute);
        if (answer && value) *value = *answer;
    });
}

/// The one event tells of lost contents, which no drawable of ours ever has.
void glXSelectEvent(Display* display, GLXDrawable id, unsigned long mask) {
    guarded(display, X_GLXChangeDrawableAttributes, [&] {
        const DeviceLock lock;
        checked_drawable(display, id)->event_mask = mask;
    });
}

void glXGetSelectedEvent(Display* display, GLXDrawable id, unsigned long* mask) {
    unsigned selected = 0;
    glXQueryDrawable(display, id, GLX_EVENT_MASK, &selected);
    if (mask) *mask = selected;
}

void glXSwapBuffers(Display* display, GLXDrawable id) {
    guarded(display, X_GLXSwapBuffers, [&] {
        const std::shared_ptr<Surface> surface = [&] {
            const DeviceLock lock;
            return checked_drawable(display, id)->surface;
        }();
        surface->swap_buffers();
    });
}

void glXSwapIntervalEXT(Display* display, GLXDrawable id, int interval) {
    guarded(display, X_GLXVendorPrivate, [&] {
        check(interval >= 0, BadValue, interval);
        const DeviceLock lock;
        const auto drawable = find_or_adopt(display, id);
        if (!drawable) throw Failure{BadWindow, false, id};
        drawable->surface->swap_interval = std::min(interval, max_swap_interval);
    });
}

int glXSwapIntervalSGI(int interval) {
    return interval > 0 ? set_current_interval(interval) : GLX_BAD_VALUE;
}

int glXSwapIntervalMESA(unsigned interval) {
    return static_cast<int>(interval) >= 0 ? set_current_interval(interval) : GLX_BAD_VALUE;
}

int glXGetSwapIntervalMESA() {
    const DeviceLock lock;
    return current_glx_context() && current_binding().draw ? current_binding().draw->swap_interval : 0;
}

}  // extern "C"

}  // namespace planish::gl::glx
