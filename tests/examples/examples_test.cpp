#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "present/x_server.h"

namespace planish::test {
namespace {

constexpr WindowSize example_size{960, 540};

/// Life on an unbounded grid, from the acorn.
size_t living_after(int generations) {
    using Cell = std::pair<int, int>;
    std::set<Cell> cells{{1, 0}, {3, 1}, {0, 2}, {1, 2}, {4, 2}, {5, 2}, {6, 2}};
    while (generations-- > 0) {
        std::map<Cell, int> neighbours;
        for (const auto& [x, y] : cells) {
            for (int i = 0; i < 9; ++i) neighbours[{x + i % 3 - 1, y + i / 3 - 1}] += i != 4;
        }
        std::set<Cell> next;
        for (const auto& [cell, count] : neighbours) {
            if (count == 3 || (count == 2 && cells.contains(cell))) next.insert(cell);
        }
        cells = next;
    }
    return cells.size();
}

TEST(Examples, LifeAgreesWithTheCpu) {
    const XServer server(example_size);
    ChildProcess life({EXAMPLE_LIFE, "--frames", "20", "--adapter", "llvmpipe", "--validate"}, {server.variable()});
    EXPECT_THAT(life.read_line(), testing::StartsWith("20 frames: "));
    EXPECT_EQ(life.read_line(), fmt::format("{} cells are alive", living_after(20)));
    EXPECT_EQ(life.read_line(), "");
    EXPECT_EQ(life.wait(), 0);
}

TEST(Examples, SceneRunsWithoutAMessage) {
    const XServer server(example_size);
    ChildProcess scene({EXAMPLE_SCENE, "--frames", "3", "--adapter", "llvmpipe", "--validate"}, {server.variable()});
    EXPECT_THAT(scene.read_line(), testing::StartsWith("3 frames: "));
    EXPECT_EQ(scene.read_line(), "");
    EXPECT_EQ(scene.wait(), 0);
}

TEST(Examples, SceneShowsAGlowingCubeUnderADarkSky) {
    const XServer server(example_size);
    const ChildProcess scene({EXAMPLE_SCENE, "--adapter", "llvmpipe"}, {server.variable()});
    const auto glows = [](const Screenshot& shot) {
        const Rgb centre = shot.at(example_size.width / 2, example_size.height / 2);
        return centre[0] > 200 && centre[0] > centre[2] + 40;
    };
    const Screenshot shot = server.await_screenshot(example_size, glows);
    EXPECT_TRUE(glows(shot));
    // The sky's colour through the glow's four mips, the vignette, the tone curve and the sRGB curve.
    EXPECT_THAT(shot.at(0, 0), testing::Pointwise(testing::DoubleNear(2), {24, 30, 46}));
}

TEST(Examples, ImGuiShowsAWindowOverItsBackground) {
    const XServer server(example_size);
    const ChildProcess demo({EXAMPLE_IMGUI, "--adapter", "llvmpipe"}, {server.variable()});
    // ImGui's windows are 94% opaque and nearly black. This is in the margin of the one at (20, 20).
    const auto shown = [](const Screenshot& shot) {
        return shot.at(5, 5) == Rgb{51, 102, 153} && shot.at(23, 60)[2] < 30;
    };
    EXPECT_TRUE(shown(server.await_screenshot(example_size, shown)));
}

}  // namespace
}  // namespace planish::test
