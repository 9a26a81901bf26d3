#include <gtest/gtest.h>

#include <set>

#include "support/scratch.h"

namespace planish::test {
namespace {

class Port : public ::testing::TestWithParam<const char*>, public planish::test::Scratch {};

TEST_P(Port, MatchesOpenGlWithinOneStep) {
    const auto original = run("LIBGL_ALWAYS_SOFTWARE=1 '" EXAMPLE_PORT_OPENGL "' opengl.ppm");
    const auto port = run(std::string("'" EXAMPLE_PORT "' port.ppm ") + GetParam());
    ASSERT_EQ(original.status, 0) << original.err;
    ASSERT_EQ(port.status, 0) << port.err;
    const std::string expected = read("opengl.ppm"), actual = read("port.ppm");
    ASSERT_EQ(actual.size(), expected.size());
    EXPECT_GT(std::set(expected.begin(), expected.end()).size(), 100U) << "the picture is blank";
    size_t wrong = 0;
    for (size_t i = 0; i < actual.size(); ++i) wrong += std::abs(uint8_t(actual[i]) - uint8_t(expected[i])) > 1;
    EXPECT_EQ(wrong, 0U);
}

INSTANTIATE_TEST_SUITE_P(, Port, ::testing::Values("vulkan", "metal3", "metal4"),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace planish::test
