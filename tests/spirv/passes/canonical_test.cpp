#include "spirv/passes/canonical.h"

#include "compiler/hlsl/source.h"
#include "planish/glsl.h"
#include "planish/msl.h"
#include "shader/disguises.h"
#include "shader/foreign.h"
#include "shader/prepare.h"
#include "shader/serial/shader_code.h"

namespace planish {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Also checks what must hold of every canonical form.
Canonical checked_form(const Result<ShaderCode>& code) {
    EXPECT_TRUE(code) << code.error().message;
    Canonical form = canonicalise(code.value());
    const Result<> valid = serial::validate(form.code);
    EXPECT_TRUE(valid) << valid.error().message;
    EXPECT_NE(form.code.spirv, code->spirv) << "it was left as it was";
    const Canonical again = canonicalise(form.code);
    EXPECT_EQ(again.code.spirv, form.code.spirv);
    EXPECT_EQ(again.digest, form.digest);
    return form;
}

Result<ShaderCode> compile_disguised(bool glsl, test::DisguisedShader shader) {
    if (glsl) {
        const auto program = GlslProgram::link({{shader.text(), Stage::pixel}});
        return program ? Result<ShaderCode>(program->shaders[0]) : program.error();
    }
    const auto source = ShaderSource::parse(shader.text(), "a.hlsl", {.uniforms_by_name = true});
    return source ? source->compile(shader.entry_point(), Stage::pixel) : source.error();
}

class CanonicalProperty : public ::testing::TestWithParam<bool> {};

TEST_P(CanonicalProperty, NamesOrderAndDeadCodeChangeNothing) {
    for (uint32_t meaning = 0; meaning < 24 && !HasFailure(); ++meaning) {
        const test::DisguisedShader plain(GetParam(), meaning, 0);
        const Canonical expected = checked_form(compile_disguised(GetParam(), plain));
        for (uint32_t disguise = 1; disguise <= 4; ++disguise) {
            const test::DisguisedShader other(GetParam(), meaning, meaning * 4 + disguise);
            const Canonical form = canonicalise(compile_disguised(GetParam(), other).value());
            ASSERT_EQ(form.digest, expected.digest) << plain.text() << "\n\n" << other.text();
            if (disguise > 1 || meaning % 4) continue;
            EXPECT_EQ(to_msl(form.code).value().text, to_msl(expected.code).value().text);
        }
    }
}

TEST_P(CanonicalProperty, AnyChangeToLiveCodeCounts) {
    for (uint32_t meaning = 0; meaning < 3; ++meaning) {
        const test::DisguisedShader original(GetParam(), meaning, 1);
        const std::string digest = shader_digest(compile_disguised(GetParam(), original).value());
        for (int mutation = 0; mutation < original.choices(); ++mutation) {
            const test::DisguisedShader mutant(GetParam(), meaning, 1, mutation);
            ASSERT_NE(shader_digest(compile_disguised(GetParam(), mutant).value()), digest) << mutant.text();
        }
    }
}

INSTANTIATE_TEST_SUITE_P(, CanonicalProperty, ::testing::Bool(), [](auto of) { return of.param ? "glsl" : "hlsl"; });

struct SourcePair {
    const char* why;
    std::string one, other;
};

const std::string shared_globals = R"(
    Texture2D map; SamplerState linear_sampler; RWTexture2D<uint> counts : register(u1); static float kept;
    void keep(float x) { kept = x; }
    void count() { InterlockedAdd(counts[uint2(0, 0)], 1); }
    void halve(inout float4 v) { v /= 2; })";

Digest digest_of_hlsl(const std::string& text) {
    const bool whole = text.find(" main(") != std::string::npos;
    return checked_form(test::compile_hlsl(whole ? text : test::pixel_shader(text, shared_globals))).digest;
}

TEST(Canonical, TheseShareACompile) {
    const SourcePair pairs[] = {
        {"an overwritten store", "float4 a = p; return a;", "float4 a = p * 3; a = p; return a;"},
        {"a static that nothing reads", "return p;", "keep(p.x); return p;"},
        {"an output parameter that nothing reads", "return p;", "float4 a = p; halve(a); return p;"},
        {"a capability of dead code", "return p;", "float4 a = ddx_fine(p); a = a * 2; return p;"},
        {"registers", "Texture2D t : register(t0); float4 main() : SV_Target { return t[uint2(0, 0)]; }",
         "Texture2D t : register(t9); float4 main() : SV_Target { return t[uint2(0, 0)]; }"},
        {"unread members", "cbuffer C { float4 x, a; }; float4 main() : SV_Target { return a; }",
         "cbuffer C { int2 y, z; float4 a; float4x4 m; }; float4 main() : SV_Target { return a; }"},
        {"a parameter", "float4 f(float4 a) { return a * a; } float4 main(float4 a : A) : SV_Target { return f(a); }",
         "float4 g(float4 a, float b, out float c) { c = b; return a * a; }"
         "float4 main(float4 a : A, float b : B) : SV_Target { float c; return g(a, sin(b), c); }"},
        {"a parameter that is only passed on",
         "float4 f() { return 1; } float4 g() { return f(); } float4 main() : SV_Target { return g(); }",
         "float4 k; float4 f(float4 a) { return 1; } float4 g(float4 a) { return f(a * 2); } float4 main() : SV_Target "
         "{ return g(k); }"},
        {"members of an input", "struct V { float4 a : A; }; float4 main(V v) : SV_Position { return v.a; }",
         "struct V { float2 b : B; float4 a : A; uint c : SV_VertexID; }; float4 main(V v) : SV_Position { return v.a; "
         "}"},
        {"a system value", "float4 main() : SV_Target { return 1; }",
         "float4 main(uint id : SV_PrimitiveID) : SV_Target { return 1; }"},
        {"members that are only written",
         "struct S { float4 a; }; struct T { S s[2]; }; int i;"
         "float4 main() : SV_Target { T t = (T)0; t.s[i].a.y = 1; return t.s[1].a; }",
         "struct S { float3 b; float4 a; }; struct T { S u, s[2]; }; int i; float k;"
         "float4 main() : SV_Target { T t = (T)0; t.u.a = k; t.s[i].a.y = 1; t.s[0].b.x = k; return t.s[1].a; }"},
        {"the order of attributes", "float4 main(float4 a : A, float b : B) : SV_Position { return a * b; }",
         "float4 main(float3 c : C, float b : B, float4 a : A) : SV_Position { return a * b; }"},
    };
    for (const SourcePair& pair : pairs) EXPECT_EQ(digest_of_hlsl(pair.one), digest_of_hlsl(pair.other)) << pair.why;
}

TEST(Canonical, TheseDoNot) {
    const SourcePair pairs[] = {
        {"an atomic whose result is unused", "return p;", "count(); return p;"},
        {"a discard", "return p;", "if (p.x > 1) discard; return p;"},
        {"a static that is read", "return kept;", "keep(p.x); return kept;"},
        {"an output parameter", "float4 a = p; return a;", "float4 a = p; halve(a); return a;"},
        {"a load before a store", "float4 a = p, b = a; a *= 2; return a - b;",
         "float4 a = p; a *= 2; float4 b = a; return a - b;"},
        {"a load before a call", "float a = kept; keep(2); return a + kept;",
         "keep(2); float a = kept; return a + kept;"},
        {"effects around a discard", "count(); clip(p.x); return p;", "clip(p.x); count(); return p;"},
        {"a break", "for (int i = 0; i < 4; ++i) { p += 1; } return p;",
         "for (int i = 0; i < 4; ++i) { p += 1; if (p.x > 2) break; } return p;"},
        {"a flag that is sometimes set", "return p * 2;",
         "bool b = false; if (p.x > 1) b = true; if (b) return p * 2; return p;"},
        {"the sign of zero", "return p + 0.0;", "return p + -0.0;"},
        {"interpolation", "float4 main(float4 a : A) : SV_Target { return a; }",
         "float4 main(nointerpolation float4 a : A) : SV_Target { return a; }"},
        {"an unread input that shades samples", "float4 main() : SV_Target { return 1; }",
         "float4 main(uint s : SV_SampleIndex) : SV_Target { return 1; }"},
        {"an unread member that shades samples",
         "struct V { float a : A, b : B; }; float4 main(V v) : SV_Target { return v.a; }",
         "struct V { float a : A; sample float b : B; }; float4 main(V v) : SV_Target { return v.a; }"},
        {"the member that is read", "struct V { float a : A, b : B; }; float4 main(V v) : SV_Target { return v.a; }",
         "struct V { float a : A, b : B; }; float4 main(V v) : SV_Target { return v.b; }"},
        {"the target", "float4 main() : SV_Target0 { return 1; }", "float4 main() : SV_Target1 { return 1; }"},
        {"offsets that a bound buffer would have", "float4 a, b; float4 main() : SV_Target { return a - b; }",
         "float4 b, a; float4 main() : SV_Target { return a - b; }"},
        {"the group", "[numthreads(1, 1, 1)] void main() {}", "[numthreads(2, 1, 1)] void main() {}"},
    };
    for (const SourcePair& pair : pairs) EXPECT_NE(digest_of_hlsl(pair.one), digest_of_hlsl(pair.other)) << pair.why;
}

TEST(Canonical, KeepsItsEntryPointWhenTheRoundsRunOut) {
    // Each flag is found constant a round after the one before it.
    std::string flags = "bool b0 = false;";
    for (int count = 1; count <= 36; ++count) {
        flags += "bool b" + std::to_string(count) + " = false; if (b" + std::to_string(count - 1) + ") b" +
                 std::to_string(count) + " = true;";
        if (count < 28) continue;
        const std::string body = flags + "if (b" + std::to_string(count) + ") halve(p); return p;";
        const Result<> valid =
            serial::validate(canonical_form(test::compile_hlsl(test::pixel_shader(body, shared_globals)).value()));
        EXPECT_TRUE(valid) << count << ": " << valid.error().message;
    }
}

TEST(Canonical, SaysWhereResourcesOptionsAndLooseUniformsWent) {
    auto code = test::compile_hlsl(R"(
        float unread[2], gain; float2 shift; float weights[2], bias; int first, second;
        Texture2D dead, late, early;
        float4 main() : SV_Target {
            float4 unused = dead[uint2(first, unread[0])]; unused *= 2;
            return (early[shift] * gain * weights[second] - late[uint2(0, 0)]) * gain;
        })",
                                   {.options = {{"first", ScalarType::int32}, {"second", ScalarType::int32}},
                                    .uniforms_by_name = true})
                    .value();
    const Canonical form = checked_form(code);
    std::vector<std::string> names;
    for (const uint32_t index : form.resources) names.push_back(code.reflection.resources[index].name);
    EXPECT_THAT(names, ::testing::UnorderedElementsAre("$Globals", "early", "late"));
    for (size_t i = 0; i < names.size(); ++i) EXPECT_EQ(form.code.reflection.resources[i].name, names[i]);
    ASSERT_EQ(form.options.size(), 1);
    EXPECT_EQ(code.reflection.options[form.options[0]].name, "second");
    EXPECT_EQ(form.code.reflection.options[0].id, 0);
    // By std140: the array, the vector and the scalar. The two that nothing reads come after those three registers.
    EXPECT_THAT(form.loose_offsets, ElementsAre(48, 40, 32, 0, 80));
    EXPECT_EQ(form.code.reflection.resources[0].size, 48);
}

TEST(Canonical, FollowsOptimisedCodeWithPhis) {
    const auto optimised = [](const std::string& body) {
        const std::string plain = test::glslang("frag",
                                                "layout(location = 0) in vec4 v; layout(location = 0) out vec4 o;"
                                                "void main() { vec4 sum = v;" +
                                                    body + "o = sum; }");
        return checked_form(test::import_spirv(test::convert("spirv-opt --ssa-rewrite in -o out", plain))).digest;
    };
    const std::string loop = "for (int i = 0; i < 4; ++i) { if (sum.x > 1) continue; sum *= v; }";
    EXPECT_EQ(optimised(loop), optimised("if (false) sum = v * v;" + loop));
    EXPECT_EQ(optimised(loop), optimised("vec4 d = v; while (d.x < 9) d += v;" + loop));
    EXPECT_NE(optimised(loop), optimised("if (v.y > 0) sum = vec4(1);" + loop));
}

TEST(Canonical, MergesRepeatedNumbersAndKeepsAnImpliedCapability) {
    const auto digest = [](const std::string& capability, const std::string& second) {
        return checked_form(test::import_spirv(test::assemble("OpCapability " + capability + R"(
            OpMemoryModel Logical GLSL450 OpEntryPoint Fragment %main "shade" %out OpExecutionMode %main OriginUpperLeft
            OpDecorate %out Location 0
            %void = OpTypeVoid %function = OpTypeFunction %void %float = OpTypeFloat 32
            %pointer = OpTypePointer Output %float %out = OpVariable %pointer Output
            %one = OpConstant %float 1 %again = OpConstant %float 1
            %main = OpFunction %void None %function %start = OpLabel
            %sum = OpFAdd %float %one )" + second + " OpStore %out %sum OpReturn OpFunctionEnd")))
            .digest;
    };
    EXPECT_EQ(digest("Shader", "%one"), digest("ImageQuery", "%again"));
}

TEST(Canonical, LeavesWhatItCannotReadAsItIs) {
    const ShaderCode whole =
        test::compile_hlsl(test::pixel_shader("if (p.x > 0) keep(p.y); return kept;", shared_globals)).value();
    ShaderCode cut = whole;
    cut.spirv.pop_back();
    EXPECT_EQ(canonicalise(cut).code.spirv, cut.spirv);
    EXPECT_NE(canonicalise(cut).digest, canonicalise(whole).digest);
    EXPECT_TRUE(canonicalise({}).code.spirv.empty());
}

}  // namespace
}  // namespace planish
