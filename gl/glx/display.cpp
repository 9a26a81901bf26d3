// What GLX tells of a display and its renderer, and what becomes of them when it is closed.
#include <algorithm>

#include "glx/glx.h"

namespace planish::gl::glx {
namespace {

constexpr const char* glx_extensions =
    "GLX_ARB_create_context GLX_ARB_create_context_no_error GLX_ARB_create_context_profile "
    "GLX_ARB_create_context_robustness GLX_ARB_framebuffer_sRGB GLX_ARB_get_proc_address GLX_ARB_multisample "
    "GLX_EXT_create_context_es2_profile GLX_EXT_create_context_es_profile GLX_EXT_framebuffer_sRGB "
    "GLX_EXT_no_config_context GLX_EXT_swap_control GLX_EXT_visual_info GLX_EXT_visual_rating "
    "GLX_MESA_query_renderer GLX_MESA_swap_control GLX_SGI_swap_control ";

const char* glx_string(int name) {
    switch (name) {
    case GLX_VENDOR: return "Planish";
    case GLX_VERSION: return "1.4";
    case GLX_EXTENSIONS: return glx_extensions;
    default: return nullptr;
    }
}

/// Empty if there is no such attribute.
std::vector<unsigned> renderer_values(int attribute) {
    const DeviceInfo& info = the_device().info();
    const auto numbers = [](Version version) {
        return std::vector{static_cast<unsigned>(version.major), static_cast<unsigned>(version.minor)};
    };
    switch (attribute) {
    case GLX_RENDERER_VENDOR_ID_MESA:
    case GLX_RENDERER_DEVICE_ID_MESA: return {~0U};  // Planish is no PCI device.
    case GLX_RENDERER_VERSION_MESA: return {PLANISH_VERSION_NUMBERS};
    case GLX_RENDERER_ACCELERATED_MESA: return {!info.software};
    case GLX_RENDERER_VIDEO_MEMORY_MESA:
        return {static_cast<unsigned>((info.dedicated_memory ? info.dedicated_memory : info.shared_memory) >> 20)};
    case GLX_RENDERER_UNIFIED_MEMORY_ARCHITECTURE_MESA: return {info.dedicated_memory == 0};
    case GLX_RENDERER_PREFERRED_PROFILE_MESA: return {GLX_CONTEXT_CORE_PROFILE_BIT_ARB};
    case GLX_RENDERER_OPENGL_CORE_PROFILE_VERSION_MESA: return numbers(version_of(Api::core));
    case GLX_RENDERER_OPENGL_COMPATIBILITY_PROFILE_VERSION_MESA: return numbers(version_of(Api::compatibility));
    case GLX_RENDERER_OPENGL_ES_PROFILE_VERSION_MESA: return numbers({});
    case GLX_RENDERER_OPENGL_ES2_PROFILE_VERSION_MESA: return numbers(version_of(Api::es));
    default: return {};
    }
}

bool is_renderer(Display* display, int screen, int renderer) {
    return display && screen >= 0 && screen < ScreenCount(display) && renderer == 0 && open_device();
}

}  // namespace

void report(Display* display, int request, const Failure& failure) {
    int opcode = 0, first_event = 0, first_error = 0;
    if (!display || !XQueryExtension(display, GLX_EXTENSION_NAME, &opcode, &first_event, &first_error)) return;
    raise_x_error(display, failure.code + (failure.is_glx ? first_error : 0), failure.resource, opcode, request);
}

void watch_display(Display* display) {
    static auto& watched = *new Handles<bool>;
    static std::mutex adding;
    const std::lock_guard lock(adding);
    if (watched.find(display)) return;
    watched.add(display, std::make_shared<bool>());
    on_close_display(display, [display] {
        destroy_contexts_of(display);
        destroy_drawables_of(display);
        watched.remove(display);
    });
}

extern "C" {

const char* glXGetClientString(Display*, int name) {
    return glx_string(name);
}

const char* glXQueryServerString(Display*, int, int name) {
    return glx_string(name);
}

const char* glXQueryExtensionsString(Display*, int) {
    return glx_extensions;
}

Bool glXQueryRendererIntegerMESA(Display* display, int screen, int renderer, int attribute, unsigned* values) {
    return guarded(display, X_GLXVendorPrivate, [&]() -> Bool {
        if (!values || !is_renderer(display, screen, renderer)) return False;
        const std::vector<unsigned> found = renderer_values(attribute);
        std::copy(found.begin(), found.end(), values);
        return !found.empty();
    });
}

const char* glXQueryRendererStringMESA(Display* display, int screen, int renderer, int attribute) {
    return guarded(display, X_GLXVendorPrivate, [&]() -> const char* {
        if (!is_renderer(display, screen, renderer)) return nullptr;
        if (attribute == GLX_RENDERER_VENDOR_ID_MESA) return glx_string(GLX_VENDOR);
        return attribute == GLX_RENDERER_DEVICE_ID_MESA ? the_device().info().name.c_str() : nullptr;
    });
}

Bool glXQueryCurrentRendererIntegerMESA(int attribute, unsigned* values) {
    const GlxContext* context = current_glx_context();
    return context && glXQueryRendererIntegerMESA(context->current_display, context->screen, 0, attribute, values);
}

const char* glXQueryCurrentRendererStringMESA(int attribute) {
    const GlxContext* context = current_glx_context();
    return context ? glXQueryRendererStringMESA(context->current_display, context->screen, 0, attribute) : nullptr;
}

}  // extern "C"

}  // namespace planish::gl::glx
