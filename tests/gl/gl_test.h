/// The fixture of the OpenGL tests, which reach Planish as a program does: through libglvnd's EGL.
#pragma once

#include <EGL/egl.h>
#include <EGL/eglext.h>
#define GL_GLEXT_PROTOTYPES 1
#include <GL/gl.h>
#include <GL/glext.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <string_view>

namespace planish::test {

struct Rgba {
    int red = 0, green = 0, blue = 0, alpha = 255;

    bool operator==(const Rgba&) const = default;
};
std::ostream& operator<<(std::ostream& stream, const Rgba& color);

/// Matches a colour whose every channel is within `tolerance` of this one's.
testing::Matcher<Rgba> near(Rgba expected, int tolerance = 1);

enum class GlProfile { compatibility, core, es };

/// The surfaceless display, initialised.
EGLDisplay gl_display();
/// RGBA8 with 24 bits of depth and 8 of stencil.
EGLConfig gl_config();
EGLContext create_gl_context(GlProfile profile, EGLContext shared = EGL_NO_CONTEXT);

/// From the read framebuffer.
Rgba read_pixel(int x, int y);

struct StageSource {
    GLenum stage = GL_NONE;
    std::string_view text;
};
/// Compiles and links, or fails the test with the log. The program is then in use.
GLuint use_program(std::initializer_list<StageSource> stages);
GLuint use_program(std::string_view vertex, std::string_view fragment);

/// Covers the viewport with a strip of two triangles, whose corners are generic attribute 0.
void draw_cover();

GLint get_integer(GLenum name);

/// A new context is current, on a square pbuffer. A test fails if it leaves an OpenGL error unread.
class GlTest : public testing::Test {
public:
    static constexpr int size = 16;

protected:
    explicit GlTest(GlProfile profile);
    ~GlTest() override;

    EGLSurface surface = EGL_NO_SURFACE;
    EGLContext context = EGL_NO_CONTEXT;
};

/// A suite takes its name with an alias: `using Lighting = CompatibilityTest;`.
template <GlProfile profile>
struct ProfileTest : GlTest {
    ProfileTest() : GlTest(profile) {}
};
using CompatibilityTest = ProfileTest<GlProfile::compatibility>;
using CoreTest = ProfileTest<GlProfile::core>;  ///< A vertex array object is bound.
using EsTest = ProfileTest<GlProfile::es>;

}  // namespace planish::test

#define EXPECT_GL_ERROR(code) EXPECT_EQ(glGetError(), static_cast<GLenum>(code))
