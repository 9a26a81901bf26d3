// An OpenGL 2.1 program that draws two lit cubes to a texture, and that to the screen. planish.cpp is its port.
//   example-port-opengl OUT.ppm
#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>

#include <iostream>
#include <sstream>

#include "model.h"

namespace {

bool make_context() {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    return eglInitialize(display, nullptr, nullptr) && eglBindAPI(EGL_OPENGL_API) &&
           eglMakeCurrent(display, nullptr, nullptr, eglCreateContext(display, nullptr, nullptr, nullptr));
}

GLuint load_program(const char* path) {
    std::ostringstream file;
    file << std::ifstream(path).rdbuf();
    const GLuint program = glCreateProgram();
    for (const GLenum stage : {GL_VERTEX_SHADER, GL_FRAGMENT_SHADER}) {
        std::string text = file.str();
        if (stage == GL_VERTEX_SHADER) text.insert(text.find("#ifdef"), "#define VERTEX\n");
        const char* characters = text.c_str();
        const GLuint shader = glCreateShader(stage);
        glShaderSource(shader, 1, &characters, nullptr);
        glCompileShader(shader);
        glAttachShader(program, shader);
    }
    glBindAttribLocation(program, 0, "corner");
    glLinkProgram(program);
    return program;
}

/// Makes a texture, and a framebuffer that draws to it and is left bound.
GLuint draw_to_new_texture() {
    GLuint texture = 0, depth = 0, framebuffer = 0;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, size, size, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    glGenRenderbuffers(1, &depth);
    glBindRenderbuffer(GL_RENDERBUFFER, depth);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT32F, size, size);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, depth);
    return texture;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) return std::cerr << "usage: example-port-opengl OUT.ppm\n", 2;
    if (!make_context()) return std::cerr << "EGL gives no OpenGL context\n", 1;
    const GLuint scene = load_program(EXAMPLES_DIR "/port/scene.glsl");
    const GLuint screen = load_program(EXAMPLES_DIR "/port/screen.glsl");
    const std::vector<Vertex> vertices = cube();

    // The cubes, to a texture.
    const GLuint offscreen = draw_to_new_texture();
    glClearColor(0, 0, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glViewport(0, 16, size, size - 16);
    glEnable(GL_DEPTH_TEST);
    glEnable(GL_CULL_FACE);
    glUseProgram(scene);
    glLightfv(GL_LIGHT0, GL_POSITION, light_position.data());
    for (const GLenum array : {GL_VERTEX_ARRAY, GL_NORMAL_ARRAY, GL_COLOR_ARRAY}) glEnableClientState(array);
    glVertexPointer(3, GL_FLOAT, sizeof(Vertex), &vertices[0].position);
    glNormalPointer(GL_FLOAT, sizeof(Vertex), &vertices[0].normal);
    glColorPointer(3, GL_FLOAT, sizeof(Vertex), &vertices[0].color);
    glMatrixMode(GL_PROJECTION);
    glLoadMatrixf(projection.data());
    glMatrixMode(GL_MODELVIEW);
    for (const Matrix& model_view : model_views) {
        glLoadMatrixf(model_view.data());
        for (int face = 0; face < faces_drawn; ++face) glDrawArrays(GL_TRIANGLE_FAN, 4 * face, 4);
    }

    // The texture, to the screen.
    draw_to_new_texture();
    glClear(GL_COLOR_BUFFER_BIT);
    glViewport(0, 0, size, size);
    glDisable(GL_DEPTH_TEST);
    glEnable(GL_SCISSOR_TEST);
    glScissor(4, 12, size - 8, size - 16);
    glUseProgram(screen);
    glBindTexture(GL_TEXTURE_2D, offscreen);
    glUniform3fv(glGetUniformLocation(screen, "sky"), 1, sky.data());
    glEnableVertexAttribArray(0);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, screen_corners.data());
    glDrawElements(GL_TRIANGLE_FAN, 4, GL_UNSIGNED_BYTE, screen_indices.data());

    std::vector<uint32_t> pixels(size_t{size} * size);
    glReadPixels(0, 0, size, size, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
    return glGetError() == GL_NO_ERROR && write_picture(argv[1], pixels.data()) ? 0 : 1;
}
