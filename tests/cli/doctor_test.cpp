#include "cli/command.h"

#ifdef PLANISH_SIMULATOR_LIBRARY
#include "present/x_server.h"
#endif

namespace planish::test {
namespace {

using Doctor = Command;

TEST_F(Doctor, GivesAVerdict) {
    const std::string report = succeeds("doctor --validate");
    EXPECT_THAT(report, ::testing::ContainsRegex("draw a triangle +ok\n"));
    for (const char* check : {"interpret as the compiler does", "in parallel", "from the cache", "with gradients"})
        EXPECT_THAT(report, ::testing::ContainsRegex(check + std::string(" +ok\n")));
    EXPECT_THAT(report, HasSubstr("Planish works here"));
    EXPECT_THAT(report, Not(HasSubstr("FAILED")));
}

TEST_F(Doctor, RefusesACheckThatItLacks) {
    fails("doctor --only tessellation", 2, "no check has 'tessellation' in its name");
}

#ifdef PLANISH_SIMULATOR_LIBRARY
constexpr const char* with_simulator =
    "LD_PRELOAD='" PLANISH_SIMULATOR_LIBRARY "' ASAN_OPTIONS=verify_asan_link_order=0 ";

TEST_F(Doctor, ShowsAWindowWhereThereIsADisplay) {
    const std::string arguments = "doctor --backend vulkan --adapter llvmpipe --only window";
    EXPECT_THAT(planish(arguments, "env -u DISPLAY -u WAYLAND_DISPLAY").out,
                HasSubstr("not tried: there is no display"));
    const XServer server;
    const Outcome outcome = planish(arguments, "env -u WAYLAND_DISPLAY " + server.variable());
    EXPECT_THAT(outcome.out, ::testing::ContainsRegex("show a window +ok\n +frames shown +[1-9][0-9]* of 30"));
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST_F(Doctor, FindsNoMetalOnLinux) {
    const Outcome outcome = planish("doctor", no_driver);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, HasSubstr("metal4: not available: this system has no Metal"));
    EXPECT_THAT(outcome.out, HasSubstr("No back end is available"));
}

TEST_F(Doctor, ChecksTheBindingAndBothVersionsOfMetal) {
    // It writes what simulator::metallib_of does.
    write("tools/xcrun", R"(#!/usr/bin/env python3
import struct, sys
if "--version" not in sys.argv:
    text = open("shader.metal", "rb").read()
    open("shader.metallib", "wb").write(struct.pack("<4s12xQ48xQQ", b"MTLB", 88 + len(text), 88, len(text)) + text)
)");
    std::filesystem::permissions(path("tools/xcrun"), std::filesystem::perms::owner_all);
    const Outcome outcome =
        planish("doctor --report report.json", std::string(with_simulator) + "PATH=\"$PWD/tools:$PATH\" " + no_driver);
    for (const char* step : {"metallib", "binary function", "mesh", "tile shader", "validation", "from the cache"})
        EXPECT_THAT(outcome.out, ::testing::ContainsRegex(step + std::string(" +ok\n")));
    auto report = nlohmann::json::parse(read("report.json"));
    for (const char* backend : {"metal3", "metal4"}) {
        for (const auto& check : report[backend].items()) {
            if (check.key() == "show a window") continue;
            EXPECT_EQ(check.value()["verdict"], "ok") << backend << ": " << check.key() << check.value();
        }
        EXPECT_GT(report[backend]["time Metal's compiler"]["notes"]["a library, ms"], 0);
        EXPECT_GT(report[backend]["time the interpreter"]["notes"]["its own compile and a first draw, ms"], 0);
    }
    EXPECT_GT(report["metal4"]["time Metal's compiler"]["notes"]["a specialization, ms"], 0);
    EXPECT_NE(report["metal3"]["start warm, from the cache"]["notes"]["found in archives"], "0");
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr("methods agree with the Objective-C runtime"));
    EXPECT_THAT(outcome.out, HasSubstr("Planish works here, on metal3, metal4."));
}

TEST_F(Doctor, ACrashLosesOneCheck) {
    write("tools/xcrun", R"(#!/usr/bin/env python3
import os, signal
pid = os.getppid()
while open(f"/proc/{pid}/comm").read() != "planish\n":
    pid = int(open(f"/proc/{pid}/stat").read().split()[3])
os.kill(pid, signal.SIGKILL)
)");
    std::filesystem::permissions(path("tools/xcrun"), std::filesystem::perms::owner_all);
    const Outcome outcome = planish("doctor --backend metal4 --only 'draw with a'",
                                    std::string(with_simulator) + "PATH=\"$PWD/tools:$PATH\"");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, ::testing::ContainsRegex("metallib +FAILED: it crashed: Killed\n.*binary function +ok\n"));
}

TEST_F(Doctor, TheReportHoldsNoPathOfTheUsers) {
    write("tools/xcrun", "#!/bin/sh\necho \"in $HOME/Library and $PWD\"\ntest \"$4\" = --version");
    write("tmp-of-jane/.keep", "");
    std::filesystem::permissions(path("tools/xcrun"), std::filesystem::perms::owner_all);
    planish("doctor --backend metal4 --only metallib --report report.json",
            std::string(with_simulator) + "PATH=\"$PWD/tools:$PATH\" HOME=/home/jane TMPDIR=\"$PWD/tmp-of-jane\"");
    EXPECT_THAT(read("report.json"), HasSubstr("in ~/Library and $TMPDIR/"));
    EXPECT_THAT(read("report.json"), Not(HasSubstr("jane")));
}

TEST_F(Doctor, SaysWhatAnOlderMacCannotTry) {
    const Outcome outcome =
        planish("doctor --backend metal3 --only 'a '", std::string(with_simulator) + "PLANISH_SIMULATOR_GPU=mac2");
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out, ::testing::ContainsRegex("run a tile shader +not tried: this device lacks it"));
    EXPECT_THAT(outcome.out, ::testing::ContainsRegex("draw a mesh +ok"));
}

TEST_F(Doctor, AGpuThatCannotDoTheWorkFails) {
    const Outcome outcome = planish("doctor --backend metal3 --only upload",
                                    std::string(with_simulator) + "PLANISH_SIMULATOR_DEVICE_LOST=1");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, ::testing::ContainsRegex("upload and read back +FAILED: .*device-lost"));
    EXPECT_THAT(outcome.out, HasSubstr("Some checks failed"));
}
#endif

}  // namespace
}  // namespace planish::test
