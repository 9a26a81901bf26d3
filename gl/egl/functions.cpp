// EGL's functions by name, and those that concern only the calling thread.
#include <algorithm>
#include <string_view>

#include "egl/display.h"

namespace planish::gl::egl {
namespace {

// clang-format off
#define PLANISH_EGL_FUNCTIONS(X) \
    X(eglBindAPI) X(eglBindTexImage) X(eglChooseConfig) X(eglClientWaitSync) X(eglCopyBuffers) X(eglCreateContext) \
    X(eglCreateImage) X(eglCreatePbufferFromClientBuffer) X(eglCreatePbufferSurface) X(eglCreatePixmapSurface) \
    X(eglCreatePlatformPixmapSurface) X(eglCreatePlatformWindowSurface) X(eglCreateSync) X(eglCreateWindowSurface) \
    X(eglDestroyContext) X(eglDestroyImage) X(eglDestroySurface) X(eglDestroySync) X(eglGetConfigAttrib) \
    X(eglGetConfigs) X(eglGetCurrentContext) X(eglGetCurrentDisplay) X(eglGetCurrentSurface) X(eglGetDisplay) \
    X(eglGetError) X(eglGetPlatformDisplay) X(eglGetPlatformDisplayEXT) X(eglGetProcAddress) X(eglGetSyncAttrib) \
    X(eglInitialize) X(eglMakeCurrent) X(eglQueryAPI) X(eglQueryContext) X(eglQueryDevicesEXT) \
    X(eglQueryDisplayAttribEXT) X(eglQueryString) X(eglQuerySurface) X(eglReleaseTexImage) X(eglReleaseThread) \
    X(eglSurfaceAttrib) X(eglSwapBuffers) X(eglSwapInterval) X(eglTerminate) X(eglWaitClient) X(eglWaitGL) \
    X(eglWaitNative) X(eglWaitSync) PLANISH_EGL_EXTENSION_FUNCTIONS(X)
// clang-format on

#define PLANISH_ROW(name) {#name, reinterpret_cast<Procedure>(&::name)},
const EntryPoint egl_functions[] = {PLANISH_EGL_FUNCTIONS(PLANISH_ROW)};
#undef PLANISH_ROW

}  // namespace

ThreadState& thread_state() {
    thread_local ThreadState state;
    return state;
}

Procedure find_function(const char* name) {
    const std::string_view wanted = name ? name : "";
    if (!wanted.starts_with("egl")) return find_entry_point(wanted);
    const auto* found = std::ranges::find(egl_functions, wanted, &EntryPoint::name);
    return found == std::end(egl_functions) ? nullptr : found->address;
}

extern "C" {

__eglMustCastToProperFunctionPointerType eglGetProcAddress(const char* name) {
    return guarded([&] { return find_function(name); });
}

EGLint eglGetError() {
    return std::exchange(thread_state().error, EGL_SUCCESS);
}

EGLBoolean eglBindAPI(EGLenum api) {
    return guarded([&] {
        check(api == EGL_OPENGL_API || api == EGL_OPENGL_ES_API, EGL_BAD_PARAMETER);
        thread_state().api = api;
    });
}

EGLenum eglQueryAPI() {
    return guarded([] { return thread_state().api; });
}

EGLBoolean eglReleaseThread() {
    return guarded([] {
        if (current_egl_context()) bind_to_thread({});
        thread_state() = {};
    });
}

}  // extern "C"

}  // namespace planish::gl::egl
