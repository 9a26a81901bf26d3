// SPDX-License-Identifier: GPL-2.0-or-later
/// An OpenGL context for linux-pipewire, which calls OpenGL behind the renderer's back. Nothing is drawn with it.
///
/// From OBS 30.1 the plugin loads OpenGL's functions as it starts, and crashes if no context is current. For RGBx
/// frames it then binds the name that gs_texture_get_obj gives, and swaps red and blue with glTexParameteri. That name
/// is of an empty texture, whose swizzle goes to the real one when the plugin lets go of libobs's lock.
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <dlfcn.h>
#include <obs-nix-platform.h>
#include <obs.h>

#include <algorithm>
#include <string_view>

#include "textures.h"

namespace planish::obs {
namespace {

/// By Channel.
constexpr GLint gl_channels[] = {GL_RED, GL_GREEN, GL_BLUE, GL_ALPHA, GL_ZERO, GL_ONE};

/// In the order of GL_TEXTURE_SWIZZLE_RGBA.
constexpr Channel Swizzle::*swizzle_members[] = {&Swizzle::red, &Swizzle::green, &Swizzle::blue, &Swizzle::alpha};

template <typename Function>
Function gl_function(const char* name) {
    return reinterpret_cast<Function>(eglGetProcAddress(name));
}

/// libobs starts each plugin as soon as it has opened it, and lists the newest first.
bool pipewire_is_starting() {
    obs_module_t* newest = nullptr;
    obs_enum_modules(
        [](void* found, obs_module_t* module) {
            auto& first = *static_cast<obs_module_t**>(found);
            if (!first) first = module;
        },
        &newest);
    return newest && std::string_view(obs_get_module_file_name(newest)) == "linux-pipewire.so";
}

/// In OBS 29 the plugin calls through the pointers of a shared library, and leaves it to the renderer to fill them.
void load_shared_glad() {
    void* glad = dlopen("libobsglad.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!glad) return;
    if (void* load = dlsym(glad, "gladLoadGL")) reinterpret_cast<int (*)()>(load)();
    dlclose(glad);
}

}  // namespace

class GlContext {
public:
    /// Asks of EGL no more than libobs-opengl does. The display is never terminated, since OBS's toolkit shares it.
    GlContext() {
        const bool x11 = obs_get_nix_platform() == OBS_NIX_PLATFORM_X11_EGL;
        display_ = eglGetPlatformDisplay(x11 ? EGL_PLATFORM_X11_KHR : EGL_PLATFORM_WAYLAND_KHR,
                                         obs_get_nix_platform_display(), nullptr);
        constexpr EGLint wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_NONE};
        EGLConfig config = nullptr;
        EGLint count = 0;
        if (eglInitialize(display_, nullptr, nullptr) && eglBindAPI(EGL_OPENGL_API) &&
            eglChooseConfig(display_, wanted, &config, 1, &count) && count > 0)
            context_ = eglCreateContext(display_, config, EGL_NO_CONTEXT, nullptr);
        if (!enter()) {
            refuse("eglMakeCurrent", "there is no OpenGL context, and the PipeWire plugin needs one");
            return;
        }
        gl_function<PFNGLGENTEXTURESPROC>("glGenTextures")(1, &name_);
        load_shared_glad();
    }
    GlContext(const GlContext&) = delete;
    GlContext& operator=(const GlContext&) = delete;
    ~GlContext() {
        leave();
        if (context_) eglDestroyContext(display_, context_);
    }

    bool enter() {
        if (!current_ && context_)
            current_ = eglBindAPI(EGL_OPENGL_API) && eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_);
        return current_;
    }

    void leave() {
        if (std::exchange(current_, false)) eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    }

    GLuint* name_with(const Swizzle& swizzle) {
        if (!enter()) return &name_;
        GLint values[4];
        for (size_t i = 0; i < 4; ++i) values[i] = gl_channels[static_cast<size_t>(swizzle.*swizzle_members[i])];
        bind_texture_(GL_TEXTURE_2D, name_);
        set_parameter_(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_RGBA, values);
        return &name_;
    }

    void read_into(Swizzle& swizzle) const {
        if (!current_) return;
        GLint values[4] = {GL_RED, GL_GREEN, GL_BLUE, GL_ALPHA};
        bind_texture_(GL_TEXTURE_2D, name_);
        get_parameter_(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_RGBA, values);
        for (size_t i = 0; i < 4; ++i) {
            const GLint* row = std::find(std::begin(gl_channels), std::end(gl_channels), values[i]);
            swizzle.*swizzle_members[i] = static_cast<Channel>(row - gl_channels);
        }
    }

private:
    EGLDisplay display_ = EGL_NO_DISPLAY;
    EGLContext context_ = EGL_NO_CONTEXT;
    bool current_ = false;
    GLuint name_ = 0;
    PFNGLBINDTEXTUREPROC bind_texture_ = gl_function<PFNGLBINDTEXTUREPROC>("glBindTexture");
    PFNGLTEXPARAMETERIVPROC set_parameter_ = gl_function<PFNGLTEXPARAMETERIVPROC>("glTexParameteriv");
    PFNGLGETTEXPARAMETERIVPROC get_parameter_ = gl_function<PFNGLGETTEXPARAMETERIVPROC>("glGetTexParameteriv");
};

namespace {

GlContext& gl_context_of(gs_device& device) {
    if (!device.gl_context) device.gl_context = std::make_shared<GlContext>();
    return *device.gl_context;
}

void take_back_texture(gs_device& device) {
    if (gs_texture* texture = std::exchange(device.lent_to_gl, nullptr)) device.gl_context->read_into(texture->swizzle);
}

}  // namespace
}  // namespace planish::obs

using namespace planish::obs;

/// Only the thread that set up video loads plugins, and so only it may read their list.
PLANISH_OBS_EXPORT void device_enter_context(gs_device_t* device) {
    if (std::this_thread::get_id() == device->opening_thread && pipewire_is_starting()) gl_context_of(*device).enter();
}

PLANISH_OBS_EXPORT void device_leave_context(gs_device_t* device) {
    take_back_texture(*device);
    if (device->gl_context) device->gl_context->leave();
}

PLANISH_OBS_EXPORT void* gs_texture_get_obj(gs_texture_t* texture) {
    gs_device& device = texture->device;
    if (!std::exchange(device.warned_of_gl, true)) {
        blog(LOG_WARNING,
             "gs_texture_get_obj (Planish): a plugin is calling OpenGL itself. PipeWire capture does, and works. Any "
             "other plugin will read an empty texture, and what it draws will not show; start OBS without Planish to "
             "use it");
    }
    take_back_texture(device);
    device.lent_to_gl = texture;
    return gl_context_of(device).name_with(texture->swizzle);
}
