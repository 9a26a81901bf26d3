#include "planish/msl.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "shader/foreign.h"
#include "shader/msl/reserved_names.h"

namespace planish::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

Result<Msl> msl_of_glsl(const std::string& stage, const std::string& body, const MslDesc& desc = {}) {
    return to_msl(import_spirv(glslang(stage, body)).value(), desc);
}

TEST(ReservedNames, KnowsFamiliesAndLeavesNeighboursAlone) {
    for (const char* name :
         {"thread", "new", "half3x4", "packed_float3", "uchar2", "M_PI", "M_PI_2_F", "FLT_MAX", "METAL_FUNC"}) {
        EXPECT_TRUE(msl::is_keyword(name)) << name;
    }
    for (const char* name :
         {"float5", "half_size", "int2x", "M_TAU", "HALF_PI", "matrix_world", "output", "texture", "E"}) {
        EXPECT_FALSE(msl::is_keyword(name) || msl::is_library_name(name)) << name;
    }
}

TEST(Msl, RenamesOnlyWhatCollides) {
    const Msl msl = msl_of_glsl("frag", R"(
        layout(constant_id = 2) const float M_PI = 3.0;
        struct array { float level, constant; };
        struct Light { float power; };
        layout(location = 0) out vec4 colour;
        float select(array given) { return given.level + given.constant; }
        float brightness(Light light) {
            float thread = light.power, rint = 0.1, kept = M_PI;
            return thread + rint + kept;
        }
        void main() { colour = vec4(select(array(1.0, 2.0)), brightness(Light(1.0)), 1e-7, 1e20); })")
                        .value();
    EXPECT_EQ(msl.entry_point, "main0");
    for (const char* text : {"struct array_\n", "float level;", "float constant_;", "struct Light\n", "float select_(",
                             "float brightness(", "float thread_ =", "float rint_ = 0.1;", "float kept = M_PI_;",
                             "[[function_constant(2)]]", "1e-07, 1e+20", " main0("}) {
        EXPECT_THAT(msl.text, HasSubstr(text));
    }
}

TEST(Msl, KeepsNanRules) {
    const Msl msl = msl_of_glsl("frag", R"(
        layout(location = 0) in vec4 v;
        layout(location = 0) out vec4 c;
        void main() { c = min(v, v.yxzw) + max(v, 0) + clamp(v, 0, 1) + normalize(v) + sinh(v) + cosh(v); })")
                        .value();
    EXPECT_THAT(msl.text, AllOf(HasSubstr("precise::min("), HasSubstr("precise::max("), HasSubstr("precise::clamp(")));
    EXPECT_THAT(msl.text, Not(HasSubstr("fast::")));
}

TEST(Msl, SaysWhereEachResourceWent) {
    const ShaderCode code = import_spirv(glslang_hlsl("comp", R"(
        cbuffer frame : register(b3) { float scale; };
        Texture2D maps[2] : register(t5);
        Buffer<float> table : register(t9);
        SamplerState smooth : register(s4);
        RWStructuredBuffer<float> results : register(u1);
        [numthreads(1, 1, 1)] void main() {
            uint count, stride;
            results.GetDimensions(count, stride);
            results[results.IncrementCounter()] = maps[1].SampleLevel(smooth, scale, 0).x + table[count];
        })",
                                                      "--auto-map-bindings"))
                                .value();
    const Msl msl = to_msl(code).value();
    ASSERT_EQ(msl.bindings.size(), 5U);
    for (size_t i = 0; i < msl.bindings.size(); ++i) {
        const std::string& name = code.reflection.resources[i].name;
        const char* table = name == "smooth" ? "sampler" : name == "maps" || name == "table" ? "texture" : "buffer";
        EXPECT_THAT(msl.text,
                    ContainsRegex(fmt::format(R"({}[^,]* \[\[{}\({}\))", name, table, msl.bindings[i].index)));
        if (name != "results") continue;
        EXPECT_THAT(msl.text, HasSubstr(fmt::format("results_count [[buffer({})]]", msl.bindings[i].counter_index)));
        EXPECT_THAT(msl.text, HasSubstr(fmt::format("spvBufferSizeConstants[{}]", msl.bindings[i].index)));
    }
    EXPECT_THAT(msl.text, HasSubstr("spvBufferSizeConstants [[buffer(3)]]"));
    EXPECT_EQ(msl.sizes_index, 3U);
    EXPECT_EQ(msl.buffer_count, 4U);
    EXPECT_EQ(to_msl(code)->text, msl.text);
}

TEST(Msl, RefusesMoreBuffersThanMetalHas) {
    const auto with_buffers = [](int count) {
        return msl_of_glsl("vert", fmt::format("layout(binding = 0) readonly buffer B {{ vec4 v; }} b[{}];"
                                               "layout(location = 0) in vec4 p;"
                                               "void main() {{ gl_Position = p + b[0].v; }}",
                                               count));
    };
    EXPECT_TRUE(with_buffers(30));
    EXPECT_THAT(with_buffers(31).error().message, HasSubstr("needs 32 buffers and Metal allows 31"));
}

TEST(Msl, WritesPointSizeOnlyForPoints) {
    const std::string source = "void main() { gl_Position = vec4(0); gl_PointSize = 1; }";
    EXPECT_THAT(msl_of_glsl("vert", source)->text, Not(HasSubstr("[[point_size]]")));
    EXPECT_THAT(msl_of_glsl("vert", source, {.points = true})->text, HasSubstr("[[point_size]]"));
}

TEST(Msl, UsesMetalsOwnTextureAtomics) {
    const Msl msl = msl_of_glsl("comp", R"(
        layout(binding = 0, r32ui) uniform uimage2DArray counts;
        layout(binding = 1, r32i) uniform iimage3D volume;
        void main() {
            uint old = imageAtomicAdd(counts, ivec3(gl_GlobalInvocationID), 2u);
            imageAtomicCompSwap(volume, ivec3(1), int(old), imageLoad(volume, ivec3(0)).x);
        })")
                        .value();
    EXPECT_EQ(msl.language_version, 310U);
    EXPECT_THAT(msl.text, HasSubstr("texture2d_array<uint, access::read_write> counts"));
    EXPECT_THAT(msl.text, ContainsRegex(R"(counts.atomic_fetch_add\(uint2\(.*\.xy\), uint\(.*\.z\), uint4\(2u\)\).x)"));
    EXPECT_THAT(msl.text, HasSubstr("volume.atomic_compare_exchange_weak(uint3("));
    EXPECT_THAT(msl.text, HasSubstr("spvImageFence(volume);"));
    EXPECT_THAT(msl.text, Not(HasSubstr("[[buffer(")));
}

Msl msl_of_hlsl(const std::string& text) {
    return to_msl(ShaderSource::parse(text)->compile("main").value()).value();
}

TEST(Msl, LeavesOurOwnPointSizeOut) {
    EXPECT_THAT(msl_of_hlsl("float4 main() : SV_Position { return 0; }").text, Not(HasSubstr("PointSize")));
}

TEST(Msl, KeepsBooleanMembersBoolean) {
    const std::string text = msl_of_hlsl(R"(
        struct Flags { bool2 pair; bool3 list[2]; };
        float4 main(float4 v : V) : SV_Target {
            Flags a = (Flags)v.x, b = a;
            a.pair = v.zw > 0;
            b.list = a.list;
            return any(a.pair) + b.list[1].x;
        })")
                                 .text;
    EXPECT_THAT(text, AllOf(HasSubstr("    bool2 pair;"), Not(HasSubstr("short")), Not(HasSubstr("2>(a.list)"))));
}

TEST(Msl, CopiesThreadgroupArraysByElement) {
    const std::string text = msl_of_hlsl(R"(
        groupshared float grid[2][3];
        groupshared bool3 flags;
        RWBuffer<float> result;
        float pick(float values[2][3], uint i) { return values[1][i]; }
        [numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) { result[0] = pick(grid, i); flags.y = i; })")
                                 .text;
    EXPECT_THAT(text, HasSubstr("flags.y = short("));
    EXPECT_THAT(text, ContainsRegex(R"(< 2u;.* < 3u;.* = grid\[_[0-9]+\]\[_[0-9]+\];)"));
}

TEST(Msl, RenamesAMemberThatWouldHideAType) {
    const std::string text = msl_of_hlsl(R"(
        struct Light { float power; };
        struct Scene { Light Light; Light other; };
        float4 main(float v : V) : SV_Target { Scene scene = (Scene)v; return scene.other.power; })")
                                 .text;
    EXPECT_THAT(text, HasSubstr("    Light Light_;\n    Light other;"));
}

TEST(Msl, RoundsLayersToEven) {
    EXPECT_THAT(
        msl_of_hlsl(
            "Texture2DArray t; SamplerState s; float4 main(float3 at : A) : SV_Target { return t.Sample(s, at); }")
            .text,
        HasSubstr("uint(rint(at.z))"));
}

TEST(Msl, WritesVeryLongFunctionsInOrder) {
    constexpr int statements = 6000;  // Enough blocks to overflow a small stack.
    std::string source = "float4 main(float a0 : A, uint n : N) : SV_Target { bool odd = n & 1;";
    for (int i = 1; i <= statements; ++i) {
        source += fmt::format("float a{0} = a{1} * {0};", i, i - 1);
        if (i > statements / 2) source += fmt::format("if (odd) a{} += 1;", i);
    }
    const std::string text = msl_of_hlsl(source + fmt::format("return a{}; }}", statements)).text;
    size_t at = 0;
    for (int i = 2; i <= statements; ++i) {
        at = text.find(fmt::format("\n    float a{0} = a{1} * {0}.0;", i, i - 1), at);
        ASSERT_NE(at, std::string::npos) << i;
    }
}

TEST(Msl, KeepsManyLocalsOfOneNameApart) {
    std::string source = "float4 main(float a : A) : SV_Target { float v_7 = a;";
    for (int i = 0; i < 300; ++i) source += "{ float v = a; v *= v_7; a += v; }";
    const std::string text = msl_of_hlsl(source + "return a; }").text;
    std::set<std::string> names;
    for (size_t at = 0; (at = text.find("float v", at + 1)) != std::string::npos;)
        names.insert(text.substr(at, text.find(" =", at) - at));
    EXPECT_EQ(names.size(), 301U);
}

TEST(Msl, RefusesCallsThatMultiplyWithoutEnd) {
    std::string source = "layout(location = 0) out float c; void f0() { c += 1; }";
    for (int i = 1; i <= 40; ++i) source += fmt::format("void f{0}() {{ f{1}(); f{1}(); }}", i, i - 1);
    EXPECT_THAT(import_spirv(glslang("frag", source + "void main() { f40(); }")).error().message, HasSubstr("inlined"));
}

TEST(Msl, ReturnsSpirvCrossFailures) {
    EXPECT_EQ(to_msl({}).error().code, ErrorCode::unsupported_feature);
    const char* cube =
        "layout(binding = 0, r32ui) uniform uimageCube c; void main() { imageAtomicAdd(c, ivec3(0), 1u); }";
    EXPECT_THAT(msl_of_glsl("frag", cube).error().message, HasSubstr("view it as a 2D array"));
}

TEST(Msl, NamesWhatMetalLacks) {
    const struct {
        const char *stage, *body, *cause;
    } rows[] = {
        {"frag",
         "#extension GL_AMD_gcn_shader : require\nlayout(location = 0) out float c;"
         "void main() { c = cubeFaceIndexAMD(gl_FragCoord.xyz); }",
         "SPV_AMD_gcn_shader"},
        {"comp",
         "#extension GL_ARB_shader_group_vote : require\nshared bool b;"
         "void main() { b = anyInvocationARB(b); }",
         "SPV_KHR_subgroup_vote; use GL_KHR_shader_subgroup"},
        {"frag",
         "#extension GL_EXT_fragment_shading_rate : require\nlayout(location = 0) out int c;"
         "void main() { c = gl_ShadingRateEXT; }",
         "SPV_KHR_fragment_shading_rate"},
        {"vert", "void main() { gl_Position = vec4(gl_DrawID); }", "no gl_DrawID"},
        {"comp", "layout(binding = 0, r32f) uniform image2DMS i; void main() { imageStore(i, ivec2(0), 0, vec4(0)); }",
         "multisampled"},
        {"comp", "shared vec3 big[2049]; void main() { big[0] = vec3(0); }", "32784 bytes of shared memory"},
        {"comp", "layout(local_size_x_id = 0) in; shared int a[gl_WorkGroupSize.x]; void main() { a[0] = 1; }",
         "an array's length"},
        {"frag", "layout(location = 0) in vec4 v[32]; layout(location = 0) out vec4 c; void main() { c = v[31]; }",
         "128 components"},
    };
    for (const auto& row : rows) {
        const Result<Msl> msl = msl_of_glsl(row.stage, row.body);
        ASSERT_FALSE(msl) << row.body;
        EXPECT_EQ(msl.error().code, ErrorCode::unsupported_feature);
        EXPECT_THAT(msl.error().message, HasSubstr(row.cause));
    }
}

TEST(Msl, ACullDistanceInABlockBecomesAClipDistance) {
    const char* source = "out float gl_CullDistance[1]; void main() { gl_CullDistance[0] = 1; }";
    EXPECT_THAT(msl_of_glsl("vert", source).value().text,
                ::testing::AllOf(HasSubstr("[[clip_distance]] [1]"), HasSubstr("[[user(locn64)]]"),
                                 ::testing::Not(HasSubstr("RESERVED"))));
}

}  // namespace
}  // namespace planish::test
