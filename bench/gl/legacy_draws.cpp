// bench-gl-legacy: the cost of drawing as old programs do, on whichever OpenGL is selected. bench-gl runs it on each.
// Its rows have drawoverhead's form. The triangles have no area, so the time is the driver's and not the rasteriser's.
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include "report.h"

namespace planish::bench {
namespace {

void open_context() {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_RED_SIZE, 8,
                             EGL_NONE};
    const EGLint size[] = {EGL_WIDTH, 64, EGL_HEIGHT, 64, EGL_NONE};
    EGLConfig config = nullptr;
    EGLint configs = 0;
    if (!eglInitialize(display, nullptr, nullptr) || !eglBindAPI(EGL_OPENGL_API) ||
        !eglChooseConfig(display, wanted, &config, 1, &configs) || configs == 0) {
        throw std::runtime_error("EGL has no desktop OpenGL without a display");
    }
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    if (!eglMakeCurrent(display, surface, surface, eglCreateContext(display, config, EGL_NO_CONTEXT, nullptr))) {
        throw std::runtime_error("EGL made no context");
    }
}

void primitive(GLenum mode, int vertices) {
    glBegin(mode);
    for (int i = 0; i < vertices; ++i) {
        const auto along = static_cast<float>(i) / static_cast<float>(vertices);
        glColor4f(along, 1, 1, 1);
        glTexCoord2f(along, 0);
        glVertex3f(along, 0, 0);
    }
    glEnd();
}

GLuint list_of(int strips, int vertices) {
    const GLuint list = glGenLists(1);
    glNewList(list, GL_COMPILE);
    for (int i = 0; i < strips; ++i) primitive(GL_QUAD_STRIP, vertices);
    glEndList();
    return list;
}

std::array<GLuint, 2> two_textures() {
    std::array<GLuint, 2> names{};
    glGenTextures(2, names.data());
    for (const GLuint name : names) {
        glBindTexture(GL_TEXTURE_2D, name);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, &name);
    }
    return names;
}

/// The best of several rounds, each of which ends when the GPU has finished.
double draws_a_second(const std::function<void(int)>& draw) {
    const auto time_of = [&](int draws) {
        return seconds([&] {
            for (int i = 0; i < draws; ++i) draw(i);
            glFinish();
        });
    };
    time_of(2);  // Compiles the shaders.
    int draws = 64;
    while (time_of(draws) < 0.05) draws *= 2;
    return draws / std::min({time_of(draws), time_of(draws), time_of(draws)});
}

}  // namespace

int run(int /*argc*/, char** /*argv*/) {
    open_context();
    const std::array<GLuint, 2> textures = two_textures();
    glEnable(GL_TEXTURE_2D);
    const GLuint glyph = list_of(1, 4);
    const GLuint model = list_of(16, 32);
    const std::vector<float> vertices(24 * 5);
    const std::array<GLushort, 36> indices{0, 23};
    glInterleavedArrays(GL_T2F_V3F, 0, vertices.data());

    const auto moved = [](int i, GLuint list) {
        glPushMatrix();
        glTranslatef(0, static_cast<float>(i % 16) / 16, 0);
        glCallList(list);
        glPopMatrix();
    };
    const std::pair<const char*, std::function<void(int)>> cases[] = {
        {"immediate quad", [](int) { primitive(GL_QUADS, 4); }},
        {"immediate strip of 32", [](int) { primitive(GL_TRIANGLE_STRIP, 32); }},
        {"immediate 100 triangles", [](int) { primitive(GL_TRIANGLES, 300); }},
        {"immediate quad with a new texture",
         [&](int i) {
             glBindTexture(GL_TEXTURE_2D, textures[i % 2]);
             primitive(GL_QUADS, 4);
         }},
        {"list of one quad with a new matrix", [&](int i) { moved(i, glyph); }},
        {"list of 16 strips with a new matrix", [&](int i) { moved(i, model); }},
        {"client arrays of 12 triangles",
         [&](int) { glDrawElements(GL_TRIANGLES, 36, GL_UNSIGNED_SHORT, indices.data()); }},
    };
    int row = 0;
    for (const auto& [name, draw] : cases) fmt::print("{}, {}, {:.3f}\n", ++row, name, draws_a_second(draw) / 1000);
    if (glGetError() != GL_NO_ERROR) throw std::runtime_error("a call was refused");
    return 0;
}

}  // namespace planish::bench
