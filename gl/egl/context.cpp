// EGLContexts, and what is current.
#include "device.h"
#include "egl/display.h"

namespace planish::gl::egl {
namespace {

bool loses_on_reset(EGLAttrib strategy) {
    check(strategy == EGL_NO_RESET_NOTIFICATION || strategy == EGL_LOSE_CONTEXT_ON_RESET, EGL_BAD_ATTRIBUTE);
    return strategy == EGL_LOSE_CONTEXT_ON_RESET;
}

ContextRequest read_request(const EGLint* list) {
    ContextRequest request;
    ContextDesc& desc = request.desc;
    const bool is_es = thread_state().api == EGL_OPENGL_ES_API;
    EGLAttrib profile = EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT;
    for (const auto& [name, value] : Attributes(list)) {
        switch (name) {
        case EGL_CONTEXT_MAJOR_VERSION: request.version.major = static_cast<int>(value); break;
        case EGL_CONTEXT_MINOR_VERSION: request.version.minor = static_cast<int>(value); break;
        case EGL_CONTEXT_OPENGL_PROFILE_MASK:
            check(!is_es, EGL_BAD_ATTRIBUTE);
            profile = value;
            break;
        case EGL_CONTEXT_FLAGS_KHR:
            check((value & ~EGLAttrib{7}) == 0, EGL_BAD_ATTRIBUTE);
            desc.debug |= (value & EGL_CONTEXT_OPENGL_DEBUG_BIT_KHR) != 0;
            desc.forward_compatible |= (value & EGL_CONTEXT_OPENGL_FORWARD_COMPATIBLE_BIT_KHR) != 0;
            desc.robust_access |= (value & EGL_CONTEXT_OPENGL_ROBUST_ACCESS_BIT_KHR) != 0;
            break;
        case EGL_CONTEXT_OPENGL_DEBUG: desc.debug = checked_boolean(value); break;
        case EGL_CONTEXT_OPENGL_FORWARD_COMPATIBLE: desc.forward_compatible = checked_boolean(value); break;
        case EGL_CONTEXT_OPENGL_ROBUST_ACCESS:
        case EGL_CONTEXT_OPENGL_ROBUST_ACCESS_EXT: desc.robust_access = checked_boolean(value); break;
        case EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY:
        case EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT: desc.lose_on_reset = loses_on_reset(value); break;
        case EGL_CONTEXT_OPENGL_NO_ERROR_KHR: desc.no_error = checked_boolean(value); break;
        default: throw Failure{EGL_BAD_ATTRIBUTE};
        }
    }
    check(!is_es || !desc.forward_compatible, EGL_BAD_ATTRIBUTE);
    const bool is_core = profile == EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT;
    const bool is_compatibility = profile == EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT;
    check(is_core || is_compatibility || request.version < Version{3, 2}, EGL_BAD_MATCH);
    request.profile = is_es ? Api::es : is_core ? Api::core : Api::compatibility;
    return request;
}

void check_bindable(const EglContext& context, const EglSurface& surface) {
    check(!context.config || context.config == surface.config, EGL_BAD_MATCH);
    const Binding& own = current_binding();
    const int own_bindings = (own.draw.get() == &surface) + (own.read.get() == &surface);
    check(surface.bindings == own_bindings, EGL_BAD_ACCESS);
}

EGLint render_buffer(const EglContext& context) {
    const DeviceLock lock;
    const Surface* surface = draw_surface(context.gl());
    if (!surface) return EGL_NONE;
    return surface->desc().double_buffered ? EGL_BACK_BUFFER : EGL_SINGLE_BUFFER;
}

}  // namespace

EglContext* current_egl_context() {
    return dynamic_cast<EglContext*>(current_binding().context.get());
}

extern "C" {

EGLContext eglCreateContext(EGLDisplay handle, EGLConfig config, EGLContext share, const EGLint* list) {
    return guarded([&]() -> EGLContext {
        Display& display = initialized_display(handle);
        const Config* chosen = config == EGL_NO_CONFIG_KHR ? nullptr : &checked_config(config);
        const auto sharer = share == EGL_NO_CONTEXT ? nullptr : display.context(share);
        const ContextRequest request = read_request(list);
        // No config has OpenGL ES 1.
        check(!chosen || request.profile != Api::es || request.version.major != 1, EGL_BAD_CONFIG);
        std::optional<ContextDesc> desc = request.is_defined() ? request.settle() : std::nullopt;
        if (!desc) throw Failure{EGL_BAD_MATCH};
        check(!sharer || sharer->share_with(*desc), EGL_BAD_MATCH);
        auto context = std::make_shared<EglContext>(*desc);
        context->display = &display;
        context->config = chosen;
        context->major_version = request.version.major;
        return display.contexts.add(std::move(context));
    });
}

EGLBoolean eglDestroyContext(EGLDisplay handle, EGLContext context) {
    return guarded([&] { check(initialized_display(handle).contexts.remove(context) != nullptr, EGL_BAD_CONTEXT); });
}

EGLBoolean eglMakeCurrent(EGLDisplay handle, EGLSurface draw, EGLSurface read, EGLContext context_handle) {
    return guarded([&] {
        if (context_handle == EGL_NO_CONTEXT && draw == EGL_NO_SURFACE && read == EGL_NO_SURFACE) {
            valid_display(handle);
            if (current_egl_context()) bind_to_thread({});
            return;
        }
        const Display& display = initialized_display(handle);
        const auto context = context_handle == EGL_NO_CONTEXT ? nullptr : display.context(context_handle);
        const auto drawn = draw == EGL_NO_SURFACE ? nullptr : display.surface(draw);
        const auto source = read == EGL_NO_SURFACE ? nullptr : display.surface(read);
        check(context && !drawn == !source, EGL_BAD_MATCH);
        const DeviceLock lock;
        if (drawn) check_bindable(*context, *drawn);
        if (source) check_bindable(*context, *source);
        check(bind_to_thread({context, drawn, source}), EGL_BAD_ACCESS);
    });
}

EGLContext eglGetCurrentContext() {
    return guarded([]() -> EGLContext { return current_egl_context(); });
}

EGLDisplay eglGetCurrentDisplay() {
    return guarded([]() -> EGLDisplay { return current_egl_context() ? current_egl_context()->display : nullptr; });
}

EGLSurface eglGetCurrentSurface(EGLint which) {
    return guarded([&]() -> EGLSurface {
        check(which == EGL_DRAW || which == EGL_READ, EGL_BAD_PARAMETER);
        return dynamic_cast<EglSurface*>((which == EGL_DRAW ? current_binding().draw : current_binding().read).get());
    });
}

EGLBoolean eglQueryContext(EGLDisplay handle, EGLContext context_handle, EGLint attribute, EGLint* value) {
    return guarded([&] {
        const Display& display = initialized_display(handle);
        const auto context = display.context(context_handle);
        check(value != nullptr, EGL_BAD_PARAMETER);
        switch (attribute) {
        case EGL_CONFIG_ID:
            *value = context->config ? config_attribute(display, *context->config, attribute) : 0;
            break;
        case EGL_CONTEXT_CLIENT_TYPE: *value = context->gl().is(Api::es) ? EGL_OPENGL_ES_API : EGL_OPENGL_API; break;
        case EGL_CONTEXT_CLIENT_VERSION: *value = context->major_version; break;
        case EGL_RENDER_BUFFER: *value = render_buffer(*context); break;
        default: throw Failure{EGL_BAD_ATTRIBUTE};
        }
    });
}

EGLBoolean eglWaitClient() {
    return guarded([] {
        if (current_egl_context()) the_device().wait(flush_current());
    });
}

EGLBoolean eglWaitGL() {
    return eglWaitClient();
}

EGLBoolean eglWaitNative(EGLint engine) {
    return guarded([&] {
        check(engine == EGL_CORE_NATIVE_ENGINE, EGL_BAD_PARAMETER);
        if (current_egl_context()) wait_for_native();
    });
}

}  // extern "C"

}  // namespace planish::gl::egl
