#pragma once

#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <GL/glcorearb.h>

namespace planish::bench {

/// OpenGL 4.5 through EGL's device platform. It is current for as long as it lasts.
class OpenGlContext {
public:
    /// Takes a software rasteriser, or else the first GPU. Throws std::runtime_error if there is none.
    explicit OpenGlContext(bool software);
    OpenGlContext(const OpenGlContext&) = delete;
    ~OpenGlContext();

private:
    EGLDisplay display_;
    EGLContext context_ = EGL_NO_CONTEXT;
};

}  // namespace planish::bench
