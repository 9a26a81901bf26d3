#include "gl_test.h"

#include <cstdlib>
#include <string>

namespace planish::test {
namespace {

/// Does what `planish launch` does. The library is linked, so libglvnd finds it loaded.
[[maybe_unused]] const int planish_is_selected = [] {
    if (const char* backend = std::getenv("PLANISH_TEST_BACKEND")) setenv("PLANISH_BACKEND", backend, 1);
    setenv("PLANISH_VALIDATE", "abort", 0);
    return setenv("__EGL_VENDOR_LIBRARY_FILENAMES", PLANISH_EGL_VENDOR, 0);
}();

std::string info_log(GLuint object, void (*get)(GLuint, GLsizei, GLsizei*, GLchar*)) {
    char log[4096] = "";
    get(object, sizeof log, nullptr, log);
    return log;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Rgba& color) {
    return stream << '(' << color.red << ", " << color.green << ", " << color.blue << ", " << color.alpha << ')';
}

testing::Matcher<Rgba> near(Rgba expected, int tolerance) {
    const auto channel = [&](const char* name, int Rgba::*member) {
        const int value = expected.*member;
        return testing::Field(name, member,
                              testing::AllOf(testing::Ge(value - tolerance), testing::Le(value + tolerance)));
    };
    return testing::AllOf(channel("red", &Rgba::red), channel("green", &Rgba::green), channel("blue", &Rgba::blue),
                          channel("alpha", &Rgba::alpha));
}

EGLDisplay gl_display() {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    EXPECT_TRUE(eglInitialize(display, nullptr, nullptr));
    return display;
}

EGLConfig gl_config() {
    // clang-format off
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
                             EGL_ALPHA_SIZE, 8, EGL_DEPTH_SIZE, 24, EGL_STENCIL_SIZE, 8, EGL_NONE};
    // clang-format on
    EGLConfig config = nullptr;
    EGLint found = 0;
    eglChooseConfig(gl_display(), wanted, &config, 1, &found);
    return config;
}

EGLContext create_gl_context(GlProfile profile, EGLContext shared) {
    const EGLint minor = profile == GlProfile::es ? 1 : 3;
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, minor, EGL_NONE};
    EGLConfig config = gl_config();
    eglBindAPI(profile == GlProfile::es ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    return eglCreateContext(gl_display(), config, shared, profile == GlProfile::compatibility ? nullptr : version);
}

Rgba read_pixel(int x, int y) {
    uint8_t bytes[4] = {};
    glReadPixels(x, y, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, bytes);
    return {bytes[0], bytes[1], bytes[2], bytes[3]};
}

GLuint use_program(std::initializer_list<StageSource> stages) {
    const GLuint program = glCreateProgram();
    std::string logs;
    for (const StageSource& source : stages) {
        const GLuint shader = glCreateShader(source.stage);
        const char* text = source.text.data();
        const auto length = static_cast<GLint>(source.text.size());
        glShaderSource(shader, 1, &text, &length);
        glCompileShader(shader);
        logs += info_log(shader, glGetShaderInfoLog);
        glAttachShader(program, shader);
        glDeleteShader(shader);
    }
    glLinkProgram(program);
    GLint linked = GL_FALSE;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    EXPECT_TRUE(linked) << logs << info_log(program, glGetProgramInfoLog);
    glUseProgram(program);
    return program;
}

GLuint use_program(std::string_view vertex, std::string_view fragment) {
    return use_program({{GL_VERTEX_SHADER, vertex}, {GL_FRAGMENT_SHADER, fragment}});
}

void draw_cover() {
    const float corners[] = {-1, -1, 1, -1, -1, 1, 1, 1};
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof corners, corners, GL_STATIC_DRAW);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, nullptr);
    glEnableVertexAttribArray(0);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    glDisableVertexAttribArray(0);
    glDeleteBuffers(1, &buffer);
}

GLint get_integer(GLenum name) {
    GLint values[16] = {};
    glGetIntegerv(name, values);
    return values[0];
}

GlTest::GlTest(GlProfile profile) : context(create_gl_context(profile)) {
    const EGLint extent[] = {EGL_WIDTH, size, EGL_HEIGHT, size, EGL_NONE};
    surface = eglCreatePbufferSurface(gl_display(), gl_config(), extent);
    EXPECT_TRUE(eglMakeCurrent(gl_display(), surface, surface, context));
    EXPECT_THAT(reinterpret_cast<const char*>(glGetString(GL_RENDERER)), testing::StartsWith("Planish"));
    if (profile != GlProfile::core) return;
    GLuint vertex_array = 0;
    glGenVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);
}

GlTest::~GlTest() {
    EXPECT_GL_ERROR(GL_NO_ERROR);
    eglMakeCurrent(gl_display(), EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(gl_display(), context);
    eglDestroySurface(gl_display(), surface);
}

}  // namespace planish::test
