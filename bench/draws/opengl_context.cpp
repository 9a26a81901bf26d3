#include "opengl_context.h"

#include <EGL/eglext.h>
#include <fmt/core.h>

#include <array>
#include <cstring>
#include <span>
#include <stdexcept>

namespace planish::bench {
namespace {

EGLDisplay open_egl_display(bool software) {
    const auto query_devices = reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
    const auto query_string =
        reinterpret_cast<PFNEGLQUERYDEVICESTRINGEXTPROC>(eglGetProcAddress("eglQueryDeviceStringEXT"));
    std::array<EGLDeviceEXT, 16> devices{};
    EGLint count = 0;
    if (query_devices) query_devices(devices.size(), devices.data(), &count);
    for (EGLDeviceEXT device : std::span(devices).first(count)) {
        const char* extensions = query_string(device, EGL_EXTENSIONS);
        if (software != (extensions && std::strstr(extensions, "EGL_MESA_device_software"))) continue;
        EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
        if (eglInitialize(display, nullptr, nullptr)) return display;
    }
    throw std::runtime_error(fmt::format("EGL has no {} device", software ? "software" : "GPU"));
}

}  // namespace

OpenGlContext::OpenGlContext(bool software) : display_(open_egl_display(software)) {
    const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE};
    eglBindAPI(EGL_OPENGL_API);
    context_ = eglCreateContext(display_, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
    if (!context_ || !eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_))
        throw std::runtime_error("EGL cannot make an OpenGL 4.5 context");
}

// The display stays open, since Mesa leaks when its driver is unloaded.
OpenGlContext::~OpenGlContext() {
    eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(display_, context_);
}

}  // namespace planish::bench
