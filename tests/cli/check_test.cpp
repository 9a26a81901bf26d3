#include "cli/command.h"

namespace planish::testing {
namespace {

using Check = Command;

TEST_F(Check, WalksFoldersAndExcusesIncludedFiles) {
    write("fx/tint.effect", tint_effect);
    write("fx/deep/Part.HLSL", "float4 shade() { return COLOUR; }");
    write("fx/deep/whole.hlsl",
          "#define COLOUR 1\n#include \"Part.HLSL\"\nfloat4 main() : SV_Target { return shade(); }");
    write("fx/notes.txt", "not a shader");
    write("fx/.git/old.hlsl", "not a shader");
    EXPECT_EQ(succeeds("check fx fx/tint.effect"), "3 passed, 0 failed (shaders: 4, include-only files: 1)\n");
    fails("check fx/deep/Part.HLSL", 1, "Part.HLSL:1:25: error");
}

TEST_F(Check, ReportsEveryFaultAsJson) {
    write("a \"quoted\".hlsl", "float4 main() : SV_Target { return mix(0, 1, 0.5); }");
    write("b.effect", tint_effect);
    write("c.spv", "text");
    write("d.fx", "SamplerState s { Filtre = ANISOTROPIC; }; technique T { pass P { AlphaTestEnable = true; } }");
    const Outcome outcome = planish("check . --json");
    EXPECT_EQ(outcome.status, 1);
    const auto json = nlohmann::json::parse(outcome.out);
    EXPECT_EQ(json.at("passed"), 1);
    EXPECT_EQ(json.at("failed"), 3);
    const auto& fault = json.at("files").at(0).at("diagnostics").at(0);
    EXPECT_EQ(fault.at("file"), "./a \"quoted\".hlsl");
    EXPECT_EQ(fault.at("column"), 36);
    EXPECT_EQ(json.at("files").at(1).at("ok"), true);
    EXPECT_EQ(json.at("files").at(3).at("diagnostics").at(1).at("severity"), "warning");
}

TEST_F(Check, FindsWhatOnlyMetalRefuses) {
    write("wide.hlsl", "float4 main(float4 a[32] : A) : SV_Position { return a[31]; }");
    fails("check wide.hlsl", 1, "Metal allows 31 vertex attributes");
}

TEST_F(Check, WrongUsageExitsWithTwo) {
    fails("check", 2, "paths is required");
    fails("check gone", 2, "cannot read 'gone'");
    fails("check .", 2, "found no .effect");
    fails("chekc .", 2, "not expected");
    fails("", 2, "Usage");
}

}  // namespace
}  // namespace planish::testing
