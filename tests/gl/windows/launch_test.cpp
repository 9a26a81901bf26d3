// planish launch, and the library that it selects.
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "gl/windows/frames.h"

namespace planish::test {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> all_lines(ChildProcess& process) {
    std::vector<std::string> lines;
    for (std::string line; !(line = process.read_line()).empty();) lines.push_back(line);
    return lines;
}

TEST(Launch, TheArgumentsOutputAndStatusAreTheProgramsOwn) {
    ChildProcess shell({PLANISH_COMMAND, "launch", "--backend", "vulkan", "sh", "-c",
                        R"(printf '%s\n' "$@" $PLANISH_BACKEND; exit 7)", "sh", "--report", "[a, b]"});
    EXPECT_THAT(all_lines(shell), ElementsAre("--report", "[a, b]", "vulkan"));
    EXPECT_EQ(shell.wait(), W_EXITCODE(7, 0));
}

TEST(Launch, AMissingProgramEndsAsInAShell) {
    ChildProcess missing({PLANISH_COMMAND, "launch", "--", "no-such-program"});
    EXPECT_THAT(all_lines(missing), Contains(HasSubstr("cannot run 'no-such-program'")));
    EXPECT_EQ(missing.wait(), W_EXITCODE(127, 0));
}

TEST(Launch, GlxgearsDrawsAndIsReportedOnWhenItIsInterrupted) {
    const XServer server({300, 300});
    ChildProcess gears({PLANISH_COMMAND, "launch", "--report", "sh", "-c", "echo $$; exec glxgears"},
                       {server.variable(), FOREIGN_PRELOAD, FOREIGN_OPTIONS});
    const pid_t pid = std::stoi(gears.read_line());
    const auto has_three_gears = [](const Screenshot& shot) {
        const auto has_gear = [&](int channel) {
            const auto is_its_color = [&](Rgb pixel) { return pixel[channel] > pixel[(channel + 1) % 3] + 100; };
            return std::ranges::count_if(shot.pixels, is_its_color) > 1000;
        };
        return has_gear(0) && has_gear(1) && has_gear(2);
    };
    EXPECT_TRUE(has_three_gears(server.await_screenshot({300, 300}, has_three_gears)));
    kill(pid, SIGTERM);
    const std::vector<std::string> lines = all_lines(gears);
    EXPECT_THAT(lines, Contains(ContainsRegex("^planish: [1-9][0-9]* frames?, [0-9]+ late")));
    EXPECT_THAT(lines, Contains(ContainsRegex("^planish: [0-9]+ stalls?")));
    EXPECT_THAT(lines, testing::Not(Contains(HasSubstr("would help: linking")))) << "glxgears links no program";
    EXPECT_EQ(gears.wait(), SIGTERM);
}

TEST(Launch, AProgramThatOnlyLinksOpenGlOpensNoDevice) {
    // glxinfo loads the vendor, prints its usage and exits. Godot would fork at that point, to try each GPU.
    ChildProcess usage({PLANISH_COMMAND, "launch", "glxinfo", "-h"},
                       {"LD_DEBUG=files", FOREIGN_PRELOAD, FOREIGN_OPTIONS});
    const std::vector<std::string> lines = all_lines(usage);
    EXPECT_THAT(lines, Contains(HasSubstr("libGLX_planish")));
    EXPECT_THAT(lines, testing::Not(Contains(HasSubstr("libvulkan"))));
}

TEST(Launch, TheLibraryExportsOnlyWhatLibglvndLooksFor) {
    ChildProcess symbols({"nm", "--dynamic", "--defined-only", "--just-symbols", PLANISH_OPENGL});
    EXPECT_THAT(all_lines(symbols), ElementsAre("__egl_Main", "__glx_Main"));
}

}  // namespace
}  // namespace planish::test
