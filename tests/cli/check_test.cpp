#include <fcntl.h>
#include <unistd.h>

#include "cli/command.h"

namespace planish::test {
namespace {

using Check = Command;

TEST_F(Check, WalksFoldersAndExcusesIncludedFiles) {
    write("fx/tint.effect", tint_effect);
    write("fx/deep/Part.HLSL", "float4 shade() { return COLOUR; }");
    write("fx/deep/whole.hlsl",
          "#define COLOUR 1\n#include \"Part.HLSL\"\nfloat4 main() : SV_Target { return shade(); }");
    write("fx/notes.txt", "not a shader");
    write("fx/.git/old.hlsl", "not a shader");
    EXPECT_THAT(
        succeeds("check fx fx/tint.effect"),
        ::testing::EndsWith("Nothing blocks Metal.\n\n3 passed, 0 failed (shaders: 4, include-only files: 1)\n"));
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

TEST_F(Check, ReportsWhatAPortWillTake) {
    write("a.hlsl",
          "float4 tint; float4 red() : SV_Target { return tint; }\n"
          "float4 place(float4 at : POSITION) : SV_Position { return at; }");
    write("b.ps", "float4 other; float4 unused() { return 0; } float4 main() : SV_Target { return other; }");
    write("c.comp", "#version 430\nlayout(local_size_x = 1) in; buffer B { int n; }; void main() { atomicAdd(n, 1); }");
    write("d.vert", "#version 400\nuniform double d;\nvoid main() { gl_Position = vec4(d); }");
    write("e.tesc", "void main() {}");
    write("f.tesc", "void main() {}");
    write("g.effect", "oops");
    write("manual.ps", "%!PS");

    const auto json = nlohmann::json::parse(planish("check . --json").out);
    EXPECT_EQ(json.at("languages").at("hlsl"),
              (nlohmann::json{{"files", 2}, {"failed", 0}, {"vertex", 1}, {"pixel", 2}, {"compute", 0}}));
    EXPECT_EQ(json.at("languages").at("effect").at("failed"), 1);
    EXPECT_EQ(json.at("translated"), 4);
    EXPECT_EQ(json.at("distinct"), 3);
    EXPECT_EQ(json.at("files").at(0).at("translated").at(0).at("digest"),
              json.at("files").at(1).at("translated").at(0).at("digest"));
    EXPECT_EQ(json.at("interpreted"), 2);
    EXPECT_EQ(json.at("not_interpreted").at(0).at("places").at(0).at("file"), "./c.comp");
    ASSERT_EQ(json.at("blockers").size(), 2);
    EXPECT_EQ(json.at("blockers").at(1).at("places"),
              nlohmann::json::parse(R"([{"file": "./d.vert", "line": 2, "column": 9}])"));

    const Outcome outcome = planish("check .");
    for (const char* part :
         {"HLSL           2       0       1       2        0\n", "GLSL           4       3       0       0        1\n",
          "Distinct shaders: 3 of 4.", "The interpreter covers 2 of those 3.", "./c.comp (main)\n",
          "What blocks Metal:\n    2  tessellation", "  ./d.vert:2:9\n"})
        EXPECT_THAT(outcome.out, HasSubstr(part));
    EXPECT_THAT(outcome.err, HasSubstr("./d.vert:2:9: error: doubles"));
    EXPECT_THAT(outcome.err, Not(HasSubstr("\r")));
}

TEST_F(Check, PrintsARepeatedErrorOnceWithACount) {
    write("common.hlsli", "float4 shade() { return TINT; }");
    for (const char* name : {"a.hlsl", "b.hlsl", "c.hlsl"})
        write(name, "#include \"common.hlsli\"\nfloat4 main() : SV_Target { return shade(); }");
    write("d.hlsl", "float4 main() : SV_Target { return TINT; }");
    write("e.hlsl", "float4 main() : SV_Target { return other; }");
    fails("check .", 1, "error: no variable 'TINT'");
    const Outcome outcome = planish("check .");
    EXPECT_THAT(outcome.err, HasSubstr("note: this error comes 4 times\nnote: also at ./d.hlsl:1:36\n./e.hlsl:1:36"));
    EXPECT_THAT(outcome.out, HasSubstr("0 passed, 5 failed"));
    EXPECT_EQ(nlohmann::json::parse(planish("check . --json").out).at("files").at(2).at("diagnostics").size(), 1);
}

TEST_F(Check, KnowsTheGeometryStage) {
    write("a.fx", R"(
        struct V { float4 position : SV_Position; };
        V place(V v) { return v; }
        [maxvertexcount(2)] void twice(point V v[1], inout PointStream<V> s) { s.Append(v[0]); s.Append(v[0]); }
        technique10 T { pass { SetVertexShader(CompileShader(vs_4_0, place()));
            SetGeometryShader(ConstructGSWithSO(CompileShader(gs_4_0, twice()), "SV_Position.yz")); } })");
    write("b.vert", "#version 150\nvoid main() { gl_Position = vec4(1); }");
    write("b.geom",
          "#version 150\nlayout(lines) in; layout(points, max_vertices = 1) out;\n"
          "void main() { gl_Position = gl_in[1].gl_Position; EmitVertex(); }");
    write("b.frag", "#version 150\nout vec4 color; void main() { color = vec4(1); }");
    const std::string report = succeeds("check . --validate");
    EXPECT_THAT(report, HasSubstr("GLSL           3       0       1       1        0         1\n"));
    EXPECT_THAT(report, HasSubstr("it is a geometry shader"));

    const auto json = nlohmann::json::parse(succeeds("compile a.fx --to json --technique T --stage geometry"));
    EXPECT_EQ(json.at("shaders").at(0).at("geometry").at("max_vertices"), 2);
    EXPECT_EQ(json.at("shaders").at(0).at("stream_output").at("elements").at(0).at("first_component"), 1);
    EXPECT_THAT(succeeds("compile a.fx --to msl -e twice"), HasSubstr("kernel void"));

    succeeds("compile b.vert --link b.geom --link b.frag --to bundle -o b.planish");
    EXPECT_EQ(nlohmann::json::parse(succeeds("compile b.planish --to json")).at("shaders").size(), 3);
}

TEST_F(Check, ShowsProgressOnATerminal) {
    write("a.effect", tint_effect);
    write("b.effect", tint_effect);
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    // What was written lasts only while the other end is open.
    const int other_end = open(ptsname(terminal), O_RDWR | O_NOCTTY);
    succeeds(std::string("check . 2>") + ptsname(terminal));
    ASSERT_EQ(::write(other_end, "$", 1), 1);
    std::string shown;
    for (char c = 0; ::read(terminal, &c, 1) == 1 && c != '$';) shown += c;
    close(other_end);
    close(terminal);
    EXPECT_THAT(shown, ::testing::AllOf(HasSubstr("  ] 0/2 files"), HasSubstr("##] 2/2 files\r  "),
                                        ::testing::EndsWith("  \r")));
}

TEST_F(Check, FindsWhatOnlyMetalRefuses) {
    write("wide.hlsl", "float4 main(float4 a[32] : A) : SV_Position { return a[31]; }");
    fails("check wide.hlsl", 1, "128 components and Metal allows 124");
}

TEST_F(Check, WrongUsageExitsWithTwo) {
    fails("check", 2, "paths is required");
    fails("check gone", 2, "cannot read 'gone'");
    fails("check .", 2, "found no .effect");
    fails("chekc .", 2, "not expected");
    fails("", 2, "Usage");
}

}  // namespace
}  // namespace planish::test
