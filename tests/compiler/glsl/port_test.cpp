#include <gtest/gtest.h>

#include <set>

#include "support/scratch.h"

namespace planish::test {
namespace {

class Port : public ::testing::TestWithParam<const char*>, public planish::test::Scratch {
protected:
    /// The command writes actual.ppm.
    void expect_mesas_picture_within_one_step(const std::string& command) {
        const auto original = run("LIBGL_ALWAYS_SOFTWARE=1 '" EXAMPLE_PORT_OPENGL "' mesa.ppm");
        const auto tested = run(command);
        ASSERT_EQ(original.status, 0) << original.err;
        ASSERT_EQ(tested.status, 0) << tested.err;
        const std::string expected = read("mesa.ppm"), actual = read("actual.ppm");
        ASSERT_EQ(actual.size(), expected.size());
        EXPECT_GT(std::set(expected.begin(), expected.end()).size(), 100U) << "the picture is blank";
        size_t wrong = 0;
        for (size_t i = 0; i < actual.size(); ++i) wrong += std::abs(uint8_t(actual[i]) - uint8_t(expected[i])) > 1;
        EXPECT_EQ(wrong, 0U);
    }
};

TEST_P(Port, MatchesOpenGlWithinOneStep) {
    expect_mesas_picture_within_one_step(std::string("'" EXAMPLE_PORT "' actual.ppm ") + GetParam());
}

#ifdef PLANISH_COMMAND
TEST_P(Port, TheOriginalRunsUnchangedOnPlanish) {
    // Only Planish prints a report, so Mesa cannot pass in its place.
    expect_mesas_picture_within_one_step(std::string("LD_PRELOAD='" PLANISH_SIMULATOR_LIBRARY
                                                     "' ASAN_OPTIONS=verify_asan_link_order=0 '" PLANISH_COMMAND
                                                     "' launch --report --backend ") +
                                         GetParam() + " '" EXAMPLE_PORT_OPENGL "' actual.ppm 2>report.txt");
    EXPECT_NE(read("report.txt").find("stall"), std::string::npos) << read("report.txt");
}
#endif

INSTANTIATE_TEST_SUITE_P(, Port, ::testing::Values("vulkan", "metal3", "metal4"),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace planish::test
