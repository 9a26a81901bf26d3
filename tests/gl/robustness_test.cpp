// The calls that are told how much room their answer has.
#include "gl/gl_test.h"

namespace planish::test {
namespace {

using Robustness = CompatibilityTest;

TEST_F(Robustness, AMapIsReadOnlyIntoEnoughRoom) {
    EXPECT_THAT(reinterpret_cast<const char*>(glGetString(GL_EXTENSIONS)), testing::HasSubstr("GL_ARB_robustness "));
    const auto get_map = reinterpret_cast<PFNGLGETNMAPFVARBPROC>(eglGetProcAddress("glGetnMapfvARB"));
    const std::array<float, 6> points{1, 2, 3, 4, 5, 6};
    glMap1f(GL_MAP1_VERTEX_3, 0, 1, 3, 2, points.data());
    std::array<float, 6> read{};
    get_map(GL_MAP1_VERTEX_3, GL_COEFF, sizeof read - 1, read.data());
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    get_map(GL_MAP1_VERTEX_3, GL_DOMAIN, sizeof(float), read.data());
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    EXPECT_THAT(read, testing::Each(0));
    get_map(GL_MAP1_VERTEX_3, GL_COEFF, sizeof read, read.data());
    EXPECT_EQ(read, points);
}

}  // namespace
}  // namespace planish::test
