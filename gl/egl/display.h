/// An EGLDisplay, and the objects that it owns.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "egl/egl.h"
#include "surface/client_context.h"
#include "surface/handles.h"

namespace planish::gl::egl {

/// A window system as EGL sees it. This one has no windows: it is the surfaceless platform, and the device's.
class Platform {
public:
    Platform() = default;
    Platform(const Platform&) = delete;
    virtual ~Platform() = default;

    /// False if its server cannot be reached.
    virtual bool connect() { return true; }
    /// EGL_WINDOW_BIT and EGL_PIXMAP_BIT.
    virtual EGLint surface_types() const { return 0; }
    virtual EGLint visual_id() const { return 0; }
    virtual EGLint visual_type() const { return EGL_NONE; }
    /// What eglCreateWindowSurface would be given, from what eglCreatePlatformWindowSurface is.
    virtual uintptr_t native_handle(void* pointer) const { return reinterpret_cast<uintptr_t>(pointer); }
    /// The type is one of surface_types.
    virtual Result<std::unique_ptr<NativeDrawable>> open(uintptr_t, EGLint) {
        return Error{ErrorCode::invalid_argument};
    }
};

/// EGL_PLATFORM_ANGLE_ANGLE, which Khronos's headers lack.
inline constexpr EGLenum platform_angle = 0x3202;

struct DisplayKey {
    EGLenum platform = EGL_NONE;  ///< None for the system's default.
    void* native = nullptr;
    int screen = -1;  ///< -1 for the connection's default.

    bool operator==(const DisplayKey&) const = default;
};

struct Display;

/// Null if this system has no such platform. Each system has its own definition of these two.
std::unique_ptr<Platform> make_platform(Display& display);
const char* platform_extensions();

struct EglSurface : Surface {
    using Surface::Surface;

    const Config* config = nullptr;
    EGLint type = EGL_PBUFFER_BIT;
    uintptr_t native = 0;
    bool largest_pbuffer = false;
    EGLint mipmap_level = 0;
    EGLint swap_behavior = EGL_BUFFER_DESTROYED;
};

struct EglContext : ClientContext {
    using ClientContext::ClientContext;

    Display* display = nullptr;
    const Config* config = nullptr;  ///< Null for EGL_NO_CONFIG_KHR.
    int major_version = 0;
};

struct SharedImage;

/// It lasts as long as the process, as EGL requires.
struct Display {
    explicit Display(const DisplayKey& of) : key(of) {}

    /// As eglTerminate. With `native_goes`, the program is closing its connection, so current surfaces lose theirs too.
    void terminate(bool native_goes);

    /// These throw EGL's error for a wrong handle.
    std::shared_ptr<EglSurface> surface(EGLSurface handle) const;
    std::shared_ptr<EglContext> context(EGLContext handle) const;

    const DisplayKey key;
    std::unique_ptr<Platform> platform;
    std::atomic<bool> initialized = false;
    Handles<EglSurface> surfaces;
    Handles<EglContext> contexts;
    Handles<Fence> syncs;
    Handles<SharedImage> images;
    /// All that have a native drawable, with those that are destroyed but current. The device's lock guards it.
    std::vector<std::weak_ptr<EglSurface>> native_surfaces;
};

EGLDisplay get_display(EGLenum platform, void* native, const Attributes& attributes);

Display& valid_display(EGLDisplay handle);
Display& initialized_display(EGLDisplay handle);
const Config& checked_config(EGLConfig handle);
EGLint config_attribute(const Display& display, const Config& config, EGLint attribute);

/// The calling thread's, or null, as it is when GLX's is current.
EglContext* current_egl_context();

}  // namespace planish::gl::egl
