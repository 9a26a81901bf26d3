/// What all of EGL's functions share. They are defined under Khronos's own names and prototypes.
#pragma once

#define EGL_EGLEXT_PROTOTYPES 1
#define EGL_NO_X11 1
#define EGLAPI __attribute__((visibility("default")))
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <type_traits>
#include <utility>
#include <vector>

#include "api/entry_point.h"

namespace planish::gl::egl {

/// A wrong call is abandoned by throwing this.
struct Failure {
    EGLint code;
};

inline void check(bool condition, EGLint code) {
    if (!condition) throw Failure{code};
}

struct ThreadState {
    EGLint error = EGL_SUCCESS;
    EGLenum api = EGL_OPENGL_ES_API;
};

ThreadState& thread_state();

/// Runs the body of a function and sets the thread's error. A body that returns nothing stands for EGL_TRUE, and one
/// that fails gives zero, which is EGL_FALSE and every EGL_NO_*.
template <typename Body>
auto guarded(Body body) noexcept {
    constexpr bool returns_nothing = std::is_void_v<decltype(body())>;
    using Value = std::conditional_t<returns_nothing, EGLBoolean, decltype(body())>;
    try {
        thread_state().error = EGL_SUCCESS;
        if constexpr (returns_nothing) {
            body();
            return Value{EGL_TRUE};
        } else {
            return body();
        }
    } catch (const Failure& failure) {
        thread_state().error = failure.code;
    } catch (...) {
        thread_state().error = EGL_BAD_ALLOC;
    }
    return Value{};
}

using Attributes = std::vector<std::pair<EGLAttrib, EGLAttrib>>;

/// From a list of EGLint or of EGLAttrib, which may be null.
template <typename T>
Attributes read_attributes(const T* list) {
    Attributes attributes;
    for (; list && list[0] != EGL_NONE; list += 2) attributes.emplace_back(list[0], list[1]);
    return attributes;
}

inline bool checked_boolean(EGLAttrib value) {
    check(value == EGL_TRUE || value == EGL_FALSE, EGL_BAD_ATTRIBUTE);
    return value == EGL_TRUE;
}

/// One of EGL's functions or of OpenGL's, or null.
Procedure find_function(const char* name);

}  // namespace planish::gl::egl

// The functions of extensions that take a display or a device first, which libglvnd leaves its vendors to dispatch.
// clang-format off
#define PLANISH_EGL_EXTENSION_FUNCTIONS(X) \
    X(eglClientWaitSyncKHR) X(eglCreateImageKHR) X(eglCreatePlatformPixmapSurfaceEXT) \
    X(eglCreatePlatformWindowSurfaceEXT) X(eglCreateSyncKHR) X(eglDestroyImageKHR) X(eglDestroySyncKHR) \
    X(eglGetSyncAttribKHR) X(eglQueryDeviceAttribEXT) X(eglQueryDeviceStringEXT) X(eglSwapBuffersWithDamageEXT) \
    X(eglSwapBuffersWithDamageKHR) X(eglWaitSyncKHR)
// clang-format on
