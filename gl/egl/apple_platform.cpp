// EGL's one platform on a Mac. As for ANGLE, a window is a CALayer, and the display is the default one.
#include "egl/display.h"

namespace planish::gl::egl {
namespace {

class LayerPlatform final : public Platform {
public:
    EGLint surface_types() const override { return EGL_WINDOW_BIT; }

    Result<std::unique_ptr<NativeDrawable>> open(uintptr_t native, EGLint) override {
        return open_layer(reinterpret_cast<void*>(native));
    }
};

}  // namespace

std::unique_ptr<Platform> make_platform(Display& display) {
    if (display.key.platform != EGL_NONE && display.key.platform != platform_angle) return nullptr;
    return std::make_unique<LayerPlatform>();
}

const char* platform_extensions() {
    return "EGL_ANGLE_platform_angle EGL_ANGLE_platform_angle_metal EGL_EXT_platform_device "
           "EGL_MESA_platform_surfaceless";
}

}  // namespace planish::gl::egl
