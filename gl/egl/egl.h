/// What all of EGL's functions share. They are defined under Khronos's own names and prototypes.
#pragma once

#define EGL_EGLEXT_PROTOTYPES 1
#define EGL_NO_X11 1
#define EGLAPI __attribute__((visibility("default")))
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <cstddef>
#include <type_traits>
#include <utility>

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

/// A program's list of EGLint or of EGLAttrib, which may be null. Nothing past a name that is refused is read.
class Attributes {
public:
    Attributes() = default;
    explicit Attributes(const EGLint* list) : narrow_(list) {}
    explicit Attributes(const EGLAttrib* list) : wide_(list) {}

    struct End {};
    struct Iterator {
        const Attributes* list;
        size_t index = 0;

        std::pair<EGLAttrib, EGLAttrib> operator*() const { return {list->at(index), list->at(index + 1)}; }
        void operator++() { index += 2; }
        bool operator==(End) const { return list->at(index) == EGL_NONE; }
    };

    Iterator begin() const { return {this}; }
    End end() const { return {}; }
    bool empty() const { return begin() == end(); }

private:
    EGLAttrib at(size_t index) const { return narrow_ ? narrow_[index] : wide_ ? wide_[index] : EGL_NONE; }

    const EGLint* narrow_ = nullptr;
    const EGLAttrib* wide_ = nullptr;
};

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
