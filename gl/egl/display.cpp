// Displays, and the one device behind them all.
#include "egl/display.h"

#include <mutex>
#include <string>

#include "device.h"

namespace planish::gl::egl {
namespace {

constexpr const char* client_extensions =
    "EGL_EXT_client_extensions EGL_EXT_device_base EGL_EXT_device_enumeration EGL_EXT_device_query "
    "EGL_EXT_platform_base EGL_KHR_client_get_all_proc_addresses ";

constexpr const char* display_extensions =
    "EGL_EXT_create_context_robustness EGL_EXT_swap_buffers_with_damage EGL_KHR_create_context "
    "EGL_KHR_create_context_no_error EGL_KHR_fence_sync EGL_KHR_get_all_proc_addresses EGL_KHR_gl_colorspace "
    "EGL_KHR_gl_renderbuffer_image EGL_KHR_gl_texture_2D_image "
    "EGL_KHR_gl_texture_cubemap_image EGL_KHR_image_base EGL_KHR_no_config_context EGL_KHR_surfaceless_context "
    "EGL_KHR_swap_buffers_with_damage EGL_KHR_wait_sync EGL_MESA_configless_context";

Handles<Display>& displays() {
    static auto& all = *new Handles<Display>;
    return all;
}

/// Any address of our own will do.
EGLDeviceEXT device_handle() {
    return &displays();
}

DisplayKey display_key(EGLenum platform, void* native, const Attributes& attributes) {
    DisplayKey key{platform, native};
    for (const auto& [name, value] : attributes) {
        const bool is_screen = (platform == EGL_PLATFORM_X11_KHR && name == EGL_PLATFORM_X11_SCREEN_KHR) ||
                               (platform == EGL_PLATFORM_XCB_EXT && name == EGL_PLATFORM_XCB_SCREEN_EXT);
        // A toolkit tells ANGLE which of its back ends to take.
        check((is_screen && value >= 0) || platform == platform_angle, EGL_BAD_ATTRIBUTE);
        if (is_screen) key.screen = static_cast<int>(value);
    }
    return key;
}

std::unique_ptr<Platform> platform_for(Display& display) {
    switch (display.key.platform) {
    case EGL_PLATFORM_SURFACELESS_MESA: return display.key.native ? nullptr : std::make_unique<Platform>();
    case EGL_PLATFORM_DEVICE_EXT: return display.key.native == device_handle() ? std::make_unique<Platform>() : nullptr;
    default: return make_platform(display);
    }
}

}  // namespace

void Display::terminate(bool native_goes) {
    if (native_goes) {
        const DeviceLock lock;
        for (const auto& each : std::exchange(native_surfaces, {})) {
            if (const auto surface = each.lock()) surface->lose_drawable();
        }
    }
    if (!initialized.exchange(false)) return;
    const DeviceLock lock;
    images.remove_all();
    syncs.remove_all();
    contexts.remove_all();
    surfaces.remove_all();
}

std::shared_ptr<EglSurface> Display::surface(EGLSurface handle) const {
    auto found = surfaces.find(handle);
    check(found != nullptr, EGL_BAD_SURFACE);
    return found;
}

std::shared_ptr<EglContext> Display::context(EGLContext handle) const {
    auto found = contexts.find(handle);
    check(found != nullptr, EGL_BAD_CONTEXT);
    return found;
}

EGLDisplay get_display(EGLenum platform, void* native, const Attributes& attributes) {
    // The driver is looking for its own EGL, which libglvnd asks next.
    check(!is_opening_device(), EGL_BAD_PARAMETER);
    const DisplayKey key = display_key(platform, native, attributes);
    static std::mutex creating;
    const std::lock_guard lock(creating);
    if (const auto known = displays().find_if([&](const Display& each) { return each.key == key; })) return known.get();
    auto display = std::make_shared<Display>(key);
    display->platform = platform_for(*display);
    check(display->platform != nullptr, EGL_BAD_PARAMETER);
    start_opening_device();
    return displays().add(std::move(display));
}

Display& valid_display(EGLDisplay handle) {
    Display* display = displays().find(handle).get();
    check(display != nullptr, EGL_BAD_DISPLAY);
    return *display;
}

Display& initialized_display(EGLDisplay handle) {
    Display& display = valid_display(handle);
    check(display.initialized, EGL_NOT_INITIALIZED);
    return display;
}

extern "C" {

EGLDisplay eglGetDisplay(EGLNativeDisplayType native) {
    // Only a Mac calls this one, and has only the default. libglvnd works out the platform itself.
    return guarded([&] { return native == EGL_DEFAULT_DISPLAY ? get_display(EGL_NONE, nullptr, {}) : EGL_NO_DISPLAY; });
}

EGLDisplay eglGetPlatformDisplay(EGLenum platform, void* native, const EGLAttrib* list) {
    return guarded([&] { return get_display(platform, native, Attributes(list)); });
}

EGLDisplay eglGetPlatformDisplayEXT(EGLenum platform, void* native, const EGLint* list) {
    return guarded([&] { return get_display(platform, native, Attributes(list)); });
}

EGLBoolean eglInitialize(EGLDisplay handle, EGLint* major, EGLint* minor) {
    return guarded([&] {
        Display& display = valid_display(handle);
        check(static_cast<bool>(open_device()), EGL_NOT_INITIALIZED);
        const DeviceLock lock;
        check(display.initialized || display.platform->connect(), EGL_NOT_INITIALIZED);
        display.initialized = true;
        if (major) *major = 1;
        if (minor) *minor = 5;
    });
}

EGLBoolean eglTerminate(EGLDisplay handle) {
    return guarded([&] { valid_display(handle).terminate(false); });
}

const char* eglQueryString(EGLDisplay handle, EGLint name) {
    return guarded([&]() -> const char* {
        if (handle == EGL_NO_DISPLAY && name == EGL_EXTENSIONS) {
            static const auto& all = *new std::string(std::string(client_extensions) + platform_extensions());
            return all.c_str();
        }
        if (handle != EGL_NO_DISPLAY || name != EGL_VERSION) initialized_display(handle);
        switch (name) {
        case EGL_VENDOR: return "Planish";
        case EGL_VERSION: return "1.5 Planish";
        case EGL_CLIENT_APIS: return "OpenGL OpenGL_ES";
        case EGL_EXTENSIONS: return display_extensions;
        default: throw Failure{EGL_BAD_PARAMETER};
        }
    });
}

EGLBoolean eglQueryDevicesEXT(EGLint capacity, EGLDeviceEXT* devices, EGLint* count) {
    return guarded([&] {
        check(count && (!devices || capacity > 0), EGL_BAD_PARAMETER);
        *count = is_opening_device() ? 0 : 1;
        if (devices && *count > 0) devices[0] = device_handle();
    });
}

const char* eglQueryDeviceStringEXT(EGLDeviceEXT device, EGLint name) {
    return guarded([&]() -> const char* {
        check(device == device_handle(), EGL_BAD_DEVICE_EXT);
        check(name == EGL_EXTENSIONS, EGL_BAD_PARAMETER);
        return "";
    });
}

EGLBoolean eglQueryDeviceAttribEXT(EGLDeviceEXT device, EGLint, EGLAttrib*) {
    return guarded([&] { check(false, device == device_handle() ? EGL_BAD_ATTRIBUTE : EGL_BAD_DEVICE_EXT); });
}

EGLBoolean eglQueryDisplayAttribEXT(EGLDisplay handle, EGLint attribute, EGLAttrib* value) {
    return guarded([&] {
        initialized_display(handle);
        check(attribute == EGL_DEVICE_EXT, EGL_BAD_ATTRIBUTE);
        check(value != nullptr, EGL_BAD_PARAMETER);
        *value = reinterpret_cast<EGLAttrib>(device_handle());
    });
}

}  // extern "C"

}  // namespace planish::gl::egl
