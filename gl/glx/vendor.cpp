// How libglvnd's libGLX loads Planish. glvnd/libglxabi.h is the contract.
#include <algorithm>
#include <string_view>

#include "glx/glx.h"

// This one needs our settings for GLX's headers.
#include <glvnd/libglxabi.h>

namespace planish::gl::glx {
namespace {

// clang-format off
#define PLANISH_GLX_EXTENSION_FUNCTIONS(X) \
    X(glXGetSwapIntervalMESA) X(glXQueryCurrentRendererIntegerMESA) X(glXQueryCurrentRendererStringMESA) \
    X(glXQueryRendererIntegerMESA) X(glXQueryRendererStringMESA) X(glXSwapIntervalEXT) X(glXSwapIntervalMESA) \
    X(glXSwapIntervalSGI)
#define PLANISH_GLX_FUNCTIONS(X) \
    X(glXChooseFBConfig) X(glXChooseVisual) X(glXCopyContext) X(glXCreateContext) X(glXCreateContextAttribsARB) \
    X(glXCreateGLXPixmap) X(glXCreateNewContext) X(glXCreatePbuffer) X(glXCreatePixmap) X(glXCreateWindow) \
    X(glXDestroyContext) X(glXDestroyGLXPixmap) X(glXDestroyPbuffer) X(glXDestroyPixmap) X(glXDestroyWindow) \
    X(glXGetClientString) X(glXGetConfig) X(glXGetFBConfigAttrib) X(glXGetFBConfigs) X(glXGetSelectedEvent) \
    X(glXGetVisualFromFBConfig) X(glXIsDirect) X(glXMakeContextCurrent) X(glXMakeCurrent) X(glXQueryContext) \
    X(glXQueryDrawable) X(glXQueryExtensionsString) X(glXQueryServerString) X(glXSelectEvent) X(glXSwapBuffers) \
    X(glXUseXFont) X(glXWaitGL) X(glXWaitX) PLANISH_GLX_EXTENSION_FUNCTIONS(X)
// clang-format on

#define PLANISH_ROW(name) {#name, reinterpret_cast<Procedure>(&::name)},
const EntryPoint glx_functions[] = {PLANISH_GLX_FUNCTIONS(PLANISH_ROW)};
#undef PLANISH_ROW

Procedure find_function(std::string_view name) {
    if (!name.starts_with("glX")) return find_entry_point(name);
    const auto* found = std::ranges::find(glx_functions, name, &EntryPoint::name);
    return found == std::end(glx_functions) ? nullptr : found->address;
}

const __GLXapiExports* glvnd = nullptr;

__GLXvendorInfo* owner_of(Display* display, int screen, auto...) {
    return glvnd->getDynDispatch(display, screen);
}
__GLXvendorInfo* owner_of(Display* display, GLXDrawable drawable, auto...) {
    return glvnd->vendorFromDrawable(display, drawable);
}
__GLXvendorInfo* owner_of(auto...) {
    return glvnd->getCurrentDynDispatch();
}

template <auto function, typename Type = decltype(function)>
struct Dispatch;

template <auto function, typename R, typename... Arguments>
struct Dispatch<function, R (*)(Arguments...)> {
    static inline int index = -1;

    static R call(Arguments... arguments) {
        __GLXvendorInfo* vendor = owner_of(arguments...);
        // What has no owner is wrong, and our own function says how.
        if (!vendor) return function(arguments...);
        const auto target = reinterpret_cast<decltype(function)>(glvnd->fetchDispatchEntry(vendor, index));
        return target ? target(arguments...) : R();
    }
};

const DispatchRow dispatch_rows[] = {PLANISH_GLX_EXTENSION_FUNCTIONS(PLANISH_DISPATCH_ROW)};

const char* text_of(const GLubyte* name) {
    return reinterpret_cast<const char*>(name);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] Bool __glx_Main(  // NOLINT(bugprone-reserved-identifier)
    uint32_t version, const __GLXapiExports* exports, __GLXvendorInfo*, __GLXapiImports* imports) {
    if (GLX_VENDOR_ABI_GET_MAJOR_VERSION(version) != GLX_VENDOR_ABI_MAJOR_VERSION) return False;
    glvnd = exports;
    imports->isScreenSupported = [](Display*, int) -> Bool { return True; };
    imports->getProcAddress = [](const GLubyte* name) { return reinterpret_cast<void*>(find_function(text_of(name))); };
    imports->getDispatchAddress = [](const GLubyte* name) { return find_stub(dispatch_rows, text_of(name)); };
    imports->setDispatchIndex = [](const GLubyte* name, int index) {
        set_dispatch_index(dispatch_rows, text_of(name), index);
    };
    // The device is not opened yet: libGLX loads its vendor before main, even in a program that never draws.
    return True;
}

}  // namespace planish::gl::glx
