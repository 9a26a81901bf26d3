// What a context says that it is.
#include "gl_test.h"

namespace planish::test {
namespace {

std::string_view string_of(GLenum name) {
    return reinterpret_cast<const char*>(glGetString(name));
}

TEST_F(CompatibilityTest, NamesItsVersionAndProfile) {
    EXPECT_THAT(string_of(GL_VERSION), testing::StartsWith("3.3 "));
    EXPECT_EQ(get_integer(GL_CONTEXT_PROFILE_MASK), GL_CONTEXT_COMPATIBILITY_PROFILE_BIT);
}

TEST_F(CoreTest, NamesItsVersionAndProfile) {
    EXPECT_THAT(string_of(GL_VERSION), testing::StartsWith("3.3 "));
    EXPECT_EQ(get_integer(GL_CONTEXT_PROFILE_MASK), GL_CONTEXT_CORE_PROFILE_BIT);
}

TEST_F(EsTest, NamesItsVersionAndLanguage) {
    EXPECT_THAT(string_of(GL_VERSION), testing::StartsWith("OpenGL ES 3.1 "));
    EXPECT_THAT(string_of(GL_SHADING_LANGUAGE_VERSION), testing::StartsWith("OpenGL ES GLSL ES 3.10"));
}

TEST_F(EsTest, LacksWhatItDoesNotAdvertise) {
    get_integer(GL_CONTEXT_FLAGS);
    EXPECT_GL_ERROR(GL_INVALID_ENUM);
    glBindRenderbuffer(GL_RENDERBUFFER, 1);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT32, 1, 1);
    EXPECT_GL_ERROR(GL_INVALID_ENUM);
}

TEST_F(CoreTest, DrawsWithItsLanguage) {
    use_program("#version 330\nlayout(location = 0) in vec4 corner; void main() { gl_Position = corner; }",
                "#version 330\nout vec4 color; void main() { color = vec4(0, 0.2, 1, 1); }");
    draw_cover();
    EXPECT_THAT(read_pixel(3, 3), near({0, 51, 255}));
}

}  // namespace
}  // namespace planish::test
