// An ordinary OpenGL 3.3 program that knows nothing of Planish. As a game does, it meets a new material every ten
// frames and links its shader on the spot. It needs no display, and saves its last frame.
//   c++ -std=c++20 materials.cpp -lEGL -lOpenGL -lpng -o materials && planish launch --report ./materials OUT.png
#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <png.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <iterator>
#include <thread>
#include <vector>

namespace {

constexpr int cell = 200, columns = 3, rows = 2;
constexpr int width = columns * cell, height = rows * cell;
constexpr int frames_per_material = 10;

constexpr const char* vertex_source = R"(#version 330 core
out vec2 place;
void main() {
    place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.4 - 1.2;
    gl_Position = vec4(place / 1.2, 0, 1);
})";

constexpr const char* fragment_source = R"(#version 330 core
in vec2 place;
out vec4 color;
vec3 albedo(vec3 p);
void main() {
    vec3 normal = vec3(place, sqrt(max(1 - dot(place, place), 0)));
    vec3 light = normalize(vec3(-0.5, 0.6, 0.7));
    float glint = pow(max(reflect(-light, normal).z, 0), 40);
    vec3 lit = albedo(normal) * (0.06 + max(dot(normal, light), 0)) + 0.6 * glint;
    color = vec4(mix(sqrt(lit), vec3(0.1), smoothstep(0.985, 1, length(place))), 1);
})";

constexpr const char* materials[] = {
    "vec3 albedo(vec3 p) { return vec3(0.8, 0.05, 0.03); }",
    "vec3 albedo(vec3 p) { return mix(vec3(0.9), vec3(0, 0.2, 0.7), smoothstep(-0.2, 0.2, sin(14 * p.y))); }",
    "vec3 albedo(vec3 p) { return vec3(0.5, 0.22, 0.06) * (0.5 + 0.5 * fract(7 * length(p.xz + 0.3 * p.y))); }",
    "vec3 albedo(vec3 p) { return vec3(0.85) * sqrt(abs(sin(5 * p.x + 2 * sin(7 * p.y) + sin(11 * p.z)))); }",
    "vec3 albedo(vec3 p) { return 0.45 + 0.4 * cos(6 * p.z + vec3(0, 2, 4)); }",
    "vec3 albedo(vec3 p) { return length(fract(3.5 * p) - 0.5) < 0.4 ? vec3(0.9, 0.7, 0.1) : vec3(0.02, 0.3, 0.1); }",
};

bool make_context() {
    // clang-format off
    const EGLint format[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
                             EGL_RED_SIZE, 8, EGL_NONE};
    // clang-format on
    const EGLint size[] = {EGL_WIDTH, width, EGL_HEIGHT, height, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    EGLConfig config = nullptr;
    EGLint found = 0;
    if (!eglInitialize(display, nullptr, nullptr) || !eglChooseConfig(display, format, &config, 1, &found))
        return false;
    eglBindAPI(EGL_OPENGL_API);
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    return surface && eglMakeCurrent(display, surface, surface, eglCreateContext(display, config, nullptr, version));
}

void attach(GLuint program, GLenum stage, const std::vector<const char*>& sources) {
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, static_cast<GLsizei>(sources.size()), sources.data(), nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

GLuint link_material(const char* material) {
    const GLuint program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER, {vertex_source});
    attach(program, GL_FRAGMENT_SHADER, {fragment_source, material});
    glLinkProgram(program);
    return program;
}

void draw_frame(const std::vector<GLuint>& programs) {
    glClearColor(0.1F, 0.1F, 0.1F, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    for (int i = 0; i < std::ssize(programs); ++i) {
        glViewport(i % columns * cell, (rows - 1 - i / columns) * cell, cell, cell);
        glUseProgram(programs[i]);
        glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    }
}

bool save_frame(const char* path) {
    std::vector<uint32_t> pixels(size_t{width} * height);
    glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = width;
    image.height = height;
    image.format = PNG_FORMAT_RGBA;
    constexpr int bottom_row_first = -4 * width;
    return glGetError() == GL_NO_ERROR &&
           png_image_write_to_file(&image, path, 0, pixels.data(), bottom_row_first, nullptr);
}

int fail(const char* message) {
    std::fprintf(stderr, "%s\n", message);
    return 1;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) return fail("usage: materials OUT.png");
    if (!make_context()) return fail("EGL gives no OpenGL 3.3 context");
    std::printf("OpenGL is %s\n", reinterpret_cast<const char*>(glGetString(GL_RENDERER)));
    std::fflush(stdout);
    GLuint vertex_array = 0;
    glGenVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);

    std::vector<GLuint> programs;
    programs.reserve(std::size(materials));
    for (const char* material : materials) {
        programs.push_back(link_material(material));
        for (int frame = 0; frame < frames_per_material; ++frame) {
            const auto next_refresh = std::chrono::steady_clock::now() + std::chrono::microseconds(16'667);
            draw_frame(programs);
            glFinish();
            std::this_thread::sleep_until(next_refresh);
            eglSwapBuffers(eglGetCurrentDisplay(), eglGetCurrentSurface(EGL_DRAW));
        }
    }
    return save_frame(argv[1]) ? 0 : fail("the picture could not be saved");
}
