#include "compiler/hlsl/source.h"

namespace planish::test {

using ::testing::HasSubstr;

TEST(Diagnostics, PointAtTheWordAndNameItsHlslSpelling) {
    EXPECT_EQ(complaint(pixel_shader("\t/* é */ return mix(p, p, 1);")),
              "a.hlsl:3:17: error: no function 'mix' is declared\n"
              "\t/* é */ return mix(p, p, 1);\n"
              "\t               ^~~\n"
              "note: this is GLSL's name; HLSL calls it 'lerp'");
}

TEST(Diagnostics, ReportEachMistakeOnceAndNoneThatFollowsFromOne) {
    const Error error =
        compile_hlsl(pixel_shader("vec3 a = 1;\nfloat b = a.x + nothing;\nif (p) { b = 1; } else b = 2;\n"
                                  "for (int i = 0; i < 1 +; ++i) b += i;\nfloat c = p.q\nreturn b;",
                                  "struct S { flaot x; float y; };"))
            .error();
    std::vector<uint32_t> lines;
    for (const Diagnostic& diagnostic : error.diagnostics) lines.push_back(diagnostic.line);
    EXPECT_THAT(lines, ::testing::ElementsAre(1, 3, 5, 6, 7)) << error.message;
}

TEST(Diagnostics, GiveTheChainOfIncludes) {
    const SourceDesc desc{.read_include = [](const std::string& path) -> std::string {
        return path == "outer.h" ? "\n#include \"inner.h\"" : "float x = ;";
    }};
    const Diagnostic diagnostic = compile_hlsl("#include \"outer.h\"", desc).error().diagnostics.at(0);
    EXPECT_EQ(diagnostic.file, "inner.h");
    EXPECT_THAT(diagnostic.notes, ::testing::ElementsAre("included from outer.h:2", "included from a.hlsl:1"));
}

TEST(Diagnostics, Teach) {
    const char* globals =
        "float radius; struct S { float3 normal; } s; Texture2D t, u; SamplerState m; float f(float2 v) { return 1; }";
    const std::pair<const char*, const char*> rows[] = {
        {"return raduis;", "did you mean 'radius'?"},
        {"return s.normla.x;", "did you mean 'normal'?"},
        {"return saturte(1);", "did you mean 'saturate'?"},
        {"return t.SampleLevl(m, 0, 0);", "did you mean 'SampleLevel'?"},
        {"flaot4 x; return 0;", "did you mean 'float4'?"},
        {"return mod(1, 2);", "x - y * floor(x / y)"},
        {"return atan(1, 2);", "'atan2'"},
        {"return texture(t, p.xy);", "Texture2D::Sample"},
        {"return p.stpq;", "GLSL's letters"},
        {"return float4(1);", "cast: (float4)x"},
        {"return f(s);", "it is declared as f(float2)"},
        {"return (float3x3)0 * p;", "mul() is the matrix product"},
        {"float x = 1\nreturn x;", "3:11: error: expected ';' after '1'"},
        {"return\xC2\xA0p;", "not ASCII"},
        {"float a[2]; return a[2];", "index 2 is out of bounds for 'float[2]'"},
        {"return 1 / 0;", "division by zero"},
        {"return select(p > 0, p, 1);", "HLSL 2021"},
        {"return main(p);", "calls itself"},
        {"Texture2D v = t; switch (radius) { case 1: v = u; break; } return v[p.xy];", "depends on a branch"},
        {"GroupMemoryBarrierWithGroupSync(); return 0;", "needs a compute shader"},
    };
    for (const auto& [body, expected] : rows) EXPECT_THAT(complaint(pixel_shader(body, globals)), HasSubstr(expected));
}

TEST(Diagnostics, NameWhatMetalLacksAndTheWayRound) {
    const char* rows[][3] = {
        {"struct V { float4 p : P; }; [domain(\"tri\")] float4 main(const OutputPatch<V, 3> v) : SV_Position { return "
         "v[0].p; }",
         "tessellation", "compute shader"},
        {"double d; float4 main() : SV_Target { return d; }", "doubles", "use float"},
        {"float f; float4 main() : SV_Target { double d = f; return d * d; }", "doubles", "use float"},
        {"float4 main() : SV_Target { return WaveGetLaneCount(); }", "shader model 6", "DXC"},
        {"uint64_t n;", "shader model 6", "DXC"},
        {"struct S { float x; }; ConstantBuffer<S> b[2];", "arrays of ConstantBuffer", "DXC"},
        {"Texture2D t : register(t0, space1);", "register spaces", "DXC"},
    };
    for (const auto& [text, feature, way_round] : rows) {
        const Error error = compile_hlsl(text).error();
        EXPECT_EQ(error.code, ErrorCode::unsupported_feature) << text;
        EXPECT_THAT(error.message, ::testing::AllOf(HasSubstr(feature), HasSubstr(way_round)));
    }
}

TEST(Diagnostics, WarnOfTruncation) {
    const ShaderSource source = ShaderSource::parse(pixel_shader("float2 v = p; return v.x;")).value();
    ASSERT_EQ(source.warnings().size(), 1U);
    EXPECT_EQ(source.warnings()[0].message, "'float4' is truncated to 'float2'");
}

TEST(Strictness, OnlyAStrictSourceIsHeldToShaderModel5) {
    for (const std::string& text :
         {pixel_shader("u = 1; return u;", "float u;"), pixel_shader("return h;", "half h;"),
          pixel_shader("return t[i][p.xy];", "Texture2D t[2]; int i;"),
          pixel_shader("return t.GatherBlue(s, 0);", "Texture2D<float2> t; sampler s;"),
          pixel_shader("return 0;", "sampler s { Filter = nothing(); };"),
          pixel_shader("return 0;", "struct { sampler a, b; } s { Filter = Point; };"),
          pixel_shader("return b;", "float a = 1, b = 2 * a;"), std::string("float4 main() : COLOR { return 0; }")}) {
        EXPECT_EQ(complaint(text), "compiles");
        EXPECT_THAT(complaint(text, {.strictness = Strictness::shader}), HasSubstr("error")) << text;
    }
}

TEST(Strictness, ReservesOnlyTheNamesThatFxcDoes) {
    const auto verdict = [](const std::string& name) {
        return complaint(pixel_shader("return " + name + "[p.xy];", "Texture2D " + name + ";"),
                         {.strictness = Strictness::shader});
    };
    for (const char* name : {"Texture", "texture2d", "ConstantBuffer"}) EXPECT_EQ(verdict(name), "compiles");
    for (const char* name : {"texture", "texture2D", "Buffer"}) EXPECT_THAT(verdict(name), HasSubstr("is reserved"));
}

TEST(EntryPoints, OnlyAComputeShaderMindsNumthreads) {
    EXPECT_EQ(complaint("[numthreads(0)] float4 main() : SV_Target { return 0; }"), "compiles");
    EXPECT_THAT(complaint("[numthreads(0, 1, 1)] void main() {}"), HasSubstr("from 1 to 1024"));
}

TEST(EntryPoints, AMissingOneIsNamed) {
    const ShaderSource source =
        ShaderSource::parse("float4 PSMain() : SV_Target { return 0; } float half_of(float x) { return x / 2; }")
            .value();
    EXPECT_EQ(source.compile("PSMian").error().code, ErrorCode::unknown_entry_point);
    EXPECT_THAT(source.compile("PSMian").error().message, HasSubstr("did you mean 'PSMain'?"));
    EXPECT_THAT(source.compile("half_of").error().message, HasSubstr("do not tell its stage"));
    EXPECT_EQ(source.compile(EntryPoint{"PSMain", Stage::pixel, 9}).error().code, ErrorCode::unknown_entry_point);
}

}  // namespace planish::test
