// GLXContexts, and what is current.
#include <optional>

#include "glx/glx.h"

namespace planish::gl::glx {
namespace {

Handles<GlxContext>& contexts() {
    static auto& all = *new Handles<GlxContext>;
    return all;
}

std::shared_ptr<GlxContext> checked_context(GLXContext handle) {
    auto context = contexts().find(handle);
    check_glx(context != nullptr, GLXBadContext);
    return context;
}

void check_render_type(int type) {
    check(type != GLX_COLOR_INDEX_TYPE, BadMatch);
    check(type == GLX_RGBA_TYPE, BadValue, type);
}

Api read_profile(int mask) {
    if (mask == GLX_CONTEXT_ES_PROFILE_BIT_EXT) return Api::es;
    if (mask == GLX_CONTEXT_CORE_PROFILE_BIT_ARB) return Api::core;
    check_glx(mask == GLX_CONTEXT_COMPATIBILITY_PROFILE_BIT_ARB, GLXBadProfileARB);
    return Api::compatibility;
}

/// The list may also name the screen of a context that has no config.
ContextRequest read_request(const int* list, int& screen) {
    constexpr int all_flags =
        GLX_CONTEXT_DEBUG_BIT_ARB | GLX_CONTEXT_FORWARD_COMPATIBLE_BIT_ARB | GLX_CONTEXT_ROBUST_ACCESS_BIT_ARB;
    ContextRequest request;
    ContextDesc& desc = request.desc;
    int profile = GLX_CONTEXT_CORE_PROFILE_BIT_ARB;
    for (; list && list[0] != None; list += 2) {
        const int value = list[1];
        switch (list[0]) {
        case GLX_CONTEXT_MAJOR_VERSION_ARB: request.version.major = value; break;
        case GLX_CONTEXT_MINOR_VERSION_ARB: request.version.minor = value; break;
        case GLX_CONTEXT_PROFILE_MASK_ARB: profile = value; break;
        case GLX_CONTEXT_OPENGL_NO_ERROR_ARB: desc.no_error = value != False; break;
        case GLX_RENDER_TYPE: check_render_type(value); break;
        case GLX_SCREEN: screen = value; break;
        case GLX_CONTEXT_FLAGS_ARB:
            check((value & ~all_flags) == 0, BadValue, value);
            desc.debug = (value & GLX_CONTEXT_DEBUG_BIT_ARB) != 0;
            desc.forward_compatible = (value & GLX_CONTEXT_FORWARD_COMPATIBLE_BIT_ARB) != 0;
            desc.robust_access = (value & GLX_CONTEXT_ROBUST_ACCESS_BIT_ARB) != 0;
            break;
        case GLX_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB:
            check(value == GLX_NO_RESET_NOTIFICATION_ARB || value == GLX_LOSE_CONTEXT_ON_RESET_ARB, BadValue, value);
            desc.lose_on_reset = value == GLX_LOSE_CONTEXT_ON_RESET_ARB;
            break;
        default: throw Failure{BadValue, false, static_cast<XID>(list[0])};
        }
    }
    request.profile = read_profile(profile);
    check_glx(request.profile != Api::es || ContextRequest{Api::es, request.version}.is_defined(), GLXBadProfileARB);
    check(request.is_defined(), BadMatch);
    return request;
}

GLXContext create_context(Display* display, const FbConfig* config, GLXContext share, const int* list) {
    int screen = config ? config->screen : -1;
    const ContextRequest request = read_request(list, screen);
    check(screen >= 0 && screen < ScreenCount(display), BadValue, screen);
    check(!config || config->screen == screen, BadMatch);
    check(static_cast<bool>(open_device()), BadAlloc);
    std::optional<ContextDesc> desc = request.settle();
    if (!desc) throw Failure{GLXBadFBConfig, true};
    if (share) check(checked_context(share)->share_with(*desc), BadMatch);
    watch_display(display);
    auto context = std::make_shared<GlxContext>(*desc);
    context->display = display;
    context->config = config;
    context->screen = screen;
    return reinterpret_cast<GLXContext>(contexts().add(std::move(context)));
}

void bind(Display* display, GLXDrawable draw, GLXDrawable read, GLXContext handle) {
    if (!handle) {
        if (current_glx_context()) bind_to_thread({});
        return;
    }
    // A context that is current outlives its destruction, and may be given other drawables meanwhile.
    const bool is_current = static_cast<const void*>(current_glx_context()) == handle;
    const auto context =
        is_current ? std::static_pointer_cast<GlxContext>(current_binding().context) : checked_context(handle);
    check((draw == None) == (read == None), BadMatch);
    const auto drawn = draw == None ? nullptr : surface_to_bind(display, draw, context->config);
    const auto source = read == None ? nullptr : surface_to_bind(display, read, context->config);
    watch_display(display);
    check(bind_to_thread({context, drawn, source}), BadAccess);
    context->current_display = display;
}

}  // namespace

GlxContext* current_glx_context() {
    return dynamic_cast<GlxContext*>(current_binding().context.get());
}

void destroy_contexts_of(Display* display) {
    if (current_glx_context() && current_glx_context()->current_display == display) bind_to_thread({});
    while (const auto context = contexts().find_if([&](const GlxContext& each) { return each.display == display; })) {
        contexts().remove(context.get());
    }
}

extern "C" {

// Every context is direct, whatever the program asks for.

GLXContext glXCreateContext(Display* display, XVisualInfo* visual, GLXContext share, Bool) {
    return guarded(display, X_GLXCreateContext, [&] {
        const FbConfig* config = config_of_visual(display, visual->screen, visual->visualid);
        check(config != nullptr, BadValue, visual->visualid);
        return create_context(display, config, share, nullptr);
    });
}

GLXContext glXCreateNewContext(Display* display, GLXFBConfig config, int render_type, GLXContext share, Bool) {
    return guarded(display, X_GLXCreateNewContext, [&] {
        check_render_type(render_type);
        return create_context(display, &checked_config(config), share, nullptr);
    });
}

GLXContext glXCreateContextAttribsARB(Display* display, GLXFBConfig config, GLXContext share, Bool, const int* list) {
    return guarded(display, X_GLXCreateContextAttribsARB,
                   [&] { return create_context(display, config ? &checked_config(config) : nullptr, share, list); });
}

Bool glXIsDirect(Display*, GLXContext) {
    return True;
}

void glXDestroyContext(Display* display, GLXContext context) {
    guarded(display, X_GLXDestroyContext, [&] {
        const bool is_current = static_cast<const void*>(current_glx_context()) == context;
        check_glx(contexts().remove(context) != nullptr || is_current, GLXBadContext);
    });
}

Bool glXMakeCurrent(Display* display, GLXDrawable drawable, GLXContext context) {
    return guarded(display, X_GLXMakeCurrent, [&] {
        bind(display, drawable, drawable, context);
        return True;
    });
}

Bool glXMakeContextCurrent(Display* display, GLXDrawable draw, GLXDrawable read, GLXContext context) {
    return guarded(display, X_GLXMakeContextCurrent, [&] {
        bind(display, draw, read, context);
        return True;
    });
}

int glXQueryContext(Display*, GLXContext handle, int attribute, int* value) {
    const auto context = contexts().find(handle);
    if (!context) return GLX_BAD_CONTEXT;
    if (!value) return GLX_BAD_VALUE;
    switch (attribute) {
    case GLX_FBCONFIG_ID: *value = context->config ? context->config->id : 0; break;
    case GLX_RENDER_TYPE: *value = context->config ? GLX_RGBA_TYPE : dont_care; break;
    case GLX_SCREEN: *value = context->screen; break;
    default: return GLX_BAD_ATTRIBUTE;
    }
    return Success;
}

void glXCopyContext(Display* display, GLXContext from, GLXContext to, unsigned long groups) {
    guarded(display, X_GLXCopyContext, [&] {
        const auto source = checked_context(from), destination = checked_context(to);
        check(source->screen == destination->screen && source->gl().api == destination->gl().api, BadMatch);
        const DeviceLock lock;
        check(!destination->is_current, BadAccess);
        flush_current();
        restore_attributes(destination->gl(), save_attributes(source->gl(), static_cast<GLbitfield>(groups)));
    });
}

void glXWaitGL() {
    guarded(nullptr, X_GLXWaitGL, [] { the_device().wait(flush_current()); });
}

void glXWaitX() {
    guarded(nullptr, X_GLXWaitX, [] {
        if (const GlxContext* context = current_glx_context()) XSync(context->current_display, False);
        wait_for_native();
    });
}

}  // extern "C"

}  // namespace planish::gl::glx
