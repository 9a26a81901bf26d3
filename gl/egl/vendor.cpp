// How libglvnd's libEGL loads Planish. glvnd/libeglabi.h is the contract.
#include "device.h"
#include "egl/display.h"
#include "surface/dispatch_row.h"

// This one needs our settings for EGL's headers.
#include <glvnd/libeglabi.h>

namespace planish::gl::egl {
namespace {

const __EGLapiExports* glvnd = nullptr;

/// Passes a call of an extension to whichever vendor owns its first argument.
template <auto function, typename Type = decltype(function)>
struct Dispatch;

template <auto function, typename R, typename... Rest>
struct Dispatch<function, R (*)(void*, Rest...)> {
    static inline int index = -1;

    static R call(void* owner, Rest... rest) {
        glvnd->threadInit();
        __EGLvendorInfo* vendor =
            takes_device() ? glvnd->getVendorFromDevice(owner) : glvnd->getVendorFromDisplay(owner);
        const auto target = vendor ? glvnd->fetchDispatchEntry(vendor, index) : nullptr;
        if (!target) {
            glvnd->setEGLError(takes_device() ? EGL_BAD_DEVICE_EXT : EGL_BAD_DISPLAY);
            return R();
        }
        glvnd->setLastVendor(vendor);
        return reinterpret_cast<decltype(function)>(target)(owner, rest...);
    }

    static bool takes_device() {
        const auto address = reinterpret_cast<Procedure>(function);
        return address == reinterpret_cast<Procedure>(&eglQueryDeviceAttribEXT) ||
               address == reinterpret_cast<Procedure>(&eglQueryDeviceStringEXT);
    }
};

const DispatchRow dispatch_rows[] = {PLANISH_EGL_EXTENSION_FUNCTIONS(PLANISH_DISPATCH_ROW)};

}  // namespace

extern "C" [[gnu::visibility("default")]] EGLBoolean __egl_Main(  // NOLINT(bugprone-reserved-identifier)
    uint32_t version, const __EGLapiExports* exports, __EGLvendorInfo*, __EGLapiImports* imports) {
    if (EGL_VENDOR_ABI_GET_MAJOR_VERSION(version) != EGL_VENDOR_ABI_MAJOR_VERSION) return EGL_FALSE;
    glvnd = exports;
    imports->getPlatformDisplay = eglGetPlatformDisplay;
    imports->getSupportsAPI = [](EGLenum api) -> EGLBoolean {
        return api == EGL_OPENGL_API || api == EGL_OPENGL_ES_API;
    };
    imports->getVendorString = [](int name) {
        return name == __EGL_VENDOR_STRING_PLATFORM_EXTENSIONS ? platform_extensions() : nullptr;
    };
    imports->getProcAddress = [](const char* name) { return reinterpret_cast<void*>(find_function(name)); };
    imports->getDispatchAddress = [](const char* name) { return find_stub(dispatch_rows, name); };
    imports->setDispatchIndex = [](const char* name, int index) { set_dispatch_index(dispatch_rows, name, index); };
    // libglvnd loads the other vendors next, which takes about as long.
    start_opening_device();
    return EGL_TRUE;
}

}  // namespace planish::gl::egl
