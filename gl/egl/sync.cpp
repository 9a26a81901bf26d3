// EGLSyncs. Each is a fence on the one device.
#include <chrono>
#include <thread>

#include "device.h"
#include "egl/display.h"

namespace planish::gl::egl {
namespace {

Fence fence_of(EGLDisplay display, EGLSync sync) {
    const auto fence = initialized_display(display).syncs.find(sync);
    check(fence != nullptr, EGL_BAD_PARAMETER);
    return *fence;
}

void check_context_is_current(EGLDisplay display) {
    check(current_egl_context() && current_egl_context()->display == display, EGL_BAD_MATCH);
}

EGLSync create_sync(EGLDisplay handle, EGLenum type, const Attributes& attributes, EGLint bad_type) {
    Display& display = initialized_display(handle);
    check(type == EGL_SYNC_FENCE, bad_type);
    check(attributes.empty(), EGL_BAD_ATTRIBUTE);
    check_context_is_current(handle);
    return display.syncs.add(std::make_shared<Fence>(flush_current()));
}

template <typename Value>
EGLBoolean get_sync_attribute(EGLDisplay display, EGLSync sync, EGLint attribute, Value* value) {
    return guarded([&] {
        const Fence fence = fence_of(display, sync);
        check(value != nullptr, EGL_BAD_PARAMETER);
        switch (attribute) {
        case EGL_SYNC_TYPE: *value = EGL_SYNC_FENCE; break;
        case EGL_SYNC_STATUS: *value = the_device().passed(fence) ? EGL_SIGNALED : EGL_UNSIGNALED; break;
        case EGL_SYNC_CONDITION: *value = EGL_SYNC_PRIOR_COMMANDS_COMPLETE; break;
        default: throw Failure{EGL_BAD_ATTRIBUTE};
        }
    });
}

}  // namespace

extern "C" {

EGLSync eglCreateSync(EGLDisplay display, EGLenum type, const EGLAttrib* list) {
    return guarded([&] { return create_sync(display, type, Attributes(list), EGL_BAD_PARAMETER); });
}

EGLSyncKHR eglCreateSyncKHR(EGLDisplay display, EGLenum type, const EGLint* list) {
    return guarded([&] { return create_sync(display, type, Attributes(list), EGL_BAD_ATTRIBUTE); });
}

EGLBoolean eglDestroySync(EGLDisplay display, EGLSync sync) {
    return guarded([&] { check(initialized_display(display).syncs.remove(sync) != nullptr, EGL_BAD_PARAMETER); });
}

EGLBoolean eglDestroySyncKHR(EGLDisplay display, EGLSyncKHR sync) {
    return eglDestroySync(display, sync);
}

EGLint eglClientWaitSync(EGLDisplay display, EGLSync sync, EGLint, EGLTime timeout) {
    return guarded([&]() -> EGLint {
        const Fence fence = fence_of(display, sync);
        if (timeout == EGL_FOREVER) the_device().wait(fence);
        const auto start = std::chrono::steady_clock::now();
        while (!the_device().passed(fence)) {
            const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
            if (static_cast<EGLTime>(waited.count()) >= timeout) return EGL_TIMEOUT_EXPIRED;
            std::this_thread::sleep_for(std::chrono::microseconds(50));
        }
        return EGL_CONDITION_SATISFIED;
    });
}

EGLint eglClientWaitSyncKHR(EGLDisplay display, EGLSyncKHR sync, EGLint flags, EGLTimeKHR timeout) {
    return eglClientWaitSync(display, sync, flags, timeout);
}

/// All contexts have one queue, so later work already follows the fence.
EGLBoolean eglWaitSync(EGLDisplay display, EGLSync sync, EGLint flags) {
    return guarded([&] {
        fence_of(display, sync);
        check_context_is_current(display);
        check(flags == 0, EGL_BAD_PARAMETER);
    });
}

EGLint eglWaitSyncKHR(EGLDisplay display, EGLSyncKHR sync, EGLint flags) {
    return static_cast<EGLint>(eglWaitSync(display, sync, flags));
}

EGLBoolean eglGetSyncAttrib(EGLDisplay display, EGLSync sync, EGLint attribute, EGLAttrib* value) {
    return get_sync_attribute(display, sync, attribute, value);
}

EGLBoolean eglGetSyncAttribKHR(EGLDisplay display, EGLSyncKHR sync, EGLint attribute, EGLint* value) {
    return get_sync_attribute(display, sync, attribute, value);
}

}  // extern "C"

}  // namespace planish::gl::egl
