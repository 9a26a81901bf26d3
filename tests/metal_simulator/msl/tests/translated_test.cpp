// The MSL that Planish writes, put to the stand-in compiler and the lint.
#include <filesystem>
#include <map>

#include "metal_simulator/msl/tests/source.h"
#include "planish/glsl.h"
#include "planish/msl.h"
#include "shader/foreign.h"

namespace planish::air {
namespace {

using ::testing::ElementsAre;

/// As the Metal back end asks for it, which is the plain text and more.
const MslDesc emulating{.emulate = true};

TEST(TranslatedMsl, OfEveryStockObsEffectCompiles) {
    std::map<std::string, std::string> origins;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(PLANISH_OBS_DATA)) {
        if (entry.path().extension() != ".effect") continue;
        const ShaderSource source = ShaderSource::load(entry.path()).value();
        for (const EntryPoint& entry_point : source.declarations().entry_points) {
            origins.emplace(to_msl(source.compile(entry_point).value(), emulating).value().text, entry.path());
        }
    }
    EXPECT_GE(origins.size(), 200);
    std::vector<std::string> texts;
    texts.reserve(origins.size());
    for (const auto& [text, origin] : origins) texts.push_back(text);
    const std::vector<Result<void>> results = check(texts);
    for (size_t i = 0; i < texts.size(); ++i) {
        EXPECT_TRUE(results[i]) << origins.at(texts[i]) << ":\n" << results[i].error().message << texts[i];
    }
}

Program pixel_program(std::string_view hlsl) {
    const Msl msl = to_msl(ShaderSource::parse(hlsl).value().compile("main", Stage::pixel).value()).value();
    return Library::compile(msl.text).value().specialize(msl.entry_point).value();
}

TEST(TranslatedMsl, KeepsA1dTexturesGradientsOnOneAxis) {
    SpyTexture texture;
    Quad quad = quad_at(0, 0);
    pixel_program(R"(
        Texture1D t; SamplerState s;
        float4 main(float4 at : SV_Position) : SV_Target {
            return float4(t.SampleGrad(s, 0, 3, 4).xy, t.CalculateLevelOfDetail(s, at.x + at.y),
                          t.CalculateLevelOfDetailUnclamped(s, at.x + at.y));
        })")
        .run({.textures = {&texture}}, quad);
    EXPECT_THAT(texture.lookups.at(0).dx, ElementsAre(3, 0, 0));
    EXPECT_THAT(texture.lookups[0].dy, ElementsAre(4, 0, 0));
    EXPECT_THAT(floats_of(quad[0].outputs[0]), ElementsAre(0, 0, 1, 0));
}

TEST(TranslatedMsl, ReadsAComparedTextureAsRedAlone) {
    SpyTexture texture;
    texture.texel = value_of({0.25});
    Quad quad = quad_at(0, 0);
    pixel_program(R"(
        Texture2D t; SamplerState s; SamplerComparisonState c;
        float4 main() : SV_Target { return t.Sample(s, 0) + t.Load(0) * t.SampleCmp(c, 0, 0); })")
        .run({.textures = {&texture}}, quad);
    EXPECT_THAT(floats_of(quad[0].outputs[0]), ElementsAre(0.3125, 0, 0, 1.25));
}

TEST(TranslatedMsl, TakesALevelFromAnArrayOfUniforms) {
    const GlslProgram program = GlslProgram::link({{R"(#version 330
        uniform sampler2D map; uniform float levels[2]; out vec4 colour;
        void main() { colour = textureLod(map, vec2(0), levels[1]) + texture(map, vec2(0), levels[0]); })"}})
                                    .value();
    const Result<Library> library = Library::compile(to_msl(program.shaders.at(0)).value().text);
    EXPECT_TRUE(library) << library.error().message;
}

TEST(TranslatedMsl, KeepsPowForANegativeBase) {
    const GlslProgram program = GlslProgram::link({{R"(#version 330
        out vec4 colour;
        void main() { colour = vec4(pow(gl_FragCoord.x, gl_FragCoord.y)); })"}})
                                    .value();
    EXPECT_THAT(to_msl(program.shaders.at(0)).value().text, ::testing::Not(::testing::HasSubstr("powr")));
}

TEST(TranslatedMsl, KeepsTheScopesOfALongFunction) {
    std::string source = "float4 main(float4 at : SV_Position) : SV_Target { int sum = 0, n = at.x;";
    for (int i = 0; i < 60; ++i) {
        source += R"({
            int kept = 0;
            for (int i = 0; i < n; ++i) {
                if (i == 1) continue;
                for (int j = 0; j <= i; ++j) { int step = j; kept += step; if (j > 5) break; }
            }
            switch (n) { case 3: { int more = 1; kept += more; break; } default: return -1; }
            do { sum += kept; } while (sum < 0);
        })";
    }
    Quad quad = quad_at(3, 0);
    pixel_program(source + "return sum; }").run({}, quad);
    EXPECT_EQ(floats_of(quad[0].outputs[0])[0], 60 * 4);
    EXPECT_EQ(floats_of(quad[1].outputs[0])[0], -1);
}

TEST(TranslatedMsl, KeepsAnEvaluatedInputFlat) {
    const Program program =
        pixel_program("float4 main(nointerpolation float4 a : A) : SV_Target { return EvaluateAttributeCentroid(a); }");
    EXPECT_EQ(program.function().inputs.at(0).interpolation, Interpolation::flat);
}

/// Runs a compute shader from glslang. Its buffer `i` holds the words from `i` on.
std::array<uint32_t, 4> words_after_imported(const std::string& glsl, std::array<uint32_t, 4> words,
                                             const std::string& flags = "") {
    const std::string spirv = test::glslang("comp", glsl, "--target-env vulkan1.1 " + flags);
    const Msl msl = to_msl(test::import_spirv(spirv).value()).value();
    std::array<uint32_t, 3> sizes{16, 12, 8};
    Bindings bindings;
    for (size_t i = 0; i < sizes.size(); ++i) bindings.buffers[i] = std::as_writable_bytes(std::span(words).subspan(i));
    if (msl.sizes_index != no_binding) bindings.buffers.at(msl.sizes_index) = std::as_writable_bytes(std::span(sizes));
    Library::compile(msl.text).value().specialize(msl.entry_point).value().run(bindings, Threadgroup{});
    return words;
}

TEST(TranslatedMsl, GivesTheLengthOfABufferThatAMemberPicks) {
    EXPECT_THAT(words_after_imported("layout(binding = 0) buffer B { uint n[]; } b[3];"
                                     "void main() { b[0].n[0] = b[b[0].n[1]].n.length(); }",
                                     {0, 2}),
                ElementsAre(2, 2, 0, 0));
}

TEST(TranslatedMsl, KeepsTheStrideInsideAnArrayOfOneArray) {
    const std::string spirv = test::glslang("comp", R"(
        layout(std140, binding = 0) buffer B { uint n[1][2]; };
        void main() { n[0][0] = n[0][1]; })");
    const Msl msl = to_msl(test::import_spirv(spirv).value()).value();
    alignas(16) std::array<uint32_t, 8> words{0, 1, 2, 3, 4};
    Library::compile(msl.text).value().specialize(msl.entry_point).value().run(with_buffer(words), Threadgroup{});
    EXPECT_EQ(words[0], 4U);
}

TEST(TranslatedMsl, ReducesBooleansOverASimdGroup) {
    EXPECT_THAT(words_after_imported("#extension GL_KHR_shader_subgroup_arithmetic : require\n"
                                     "layout(binding = 0) buffer B { uvec4 n; };"
                                     "void main() { bvec4 b = bvec4(n);"
                                     "    n = uvec4(subgroupAnd(b.xy), subgroupOr(b.z), subgroupXor(b.w)); }",
                                     {0, 2, 3, 0}),
                ElementsAre(0, 1, 1, 0));
}

TEST(TranslatedMsl, ExtractsAndInsertsTheBooleansOfAStruct) {
    // Optimised, the struct is a value that never lies in a variable.
    const char* glsl = R"(
        layout(binding = 0) buffer B { uvec4 n; };
        struct S { bvec2 v; bool a[2][2]; };
        void main() {
            S list[2];
            list[n.x] = S(bvec2(n.xy), bool[2][2](bool[2](true, false), bool[2](n.z > 0, false)));
            S s = list[n.w];
            bool row[2] = s.a[1];
            s.v = not(s.v);
            s.a[0] = row;
            list[n.y] = s;
            n = uvec4(list[n.y].v, list[n.y].a[n.x][n.w], row[n.y]);
        })";
    for (const char* flags : {"", "-Os"})
        EXPECT_THAT(words_after_imported(glsl, {0, 1, 1, 0}, flags), ElementsAre(1, 0, 1, 0));
}

TEST(TranslatedMsl, HasAtomicsOnAnArrayOfImages) {
    const std::string spirv = test::glslang("comp", R"(
        layout(binding = 0, r32i) uniform iimage2D images[2];
        void main() { imageAtomicAdd(images[1], ivec2(0), 1); })");
    const Msl msl = to_msl(test::import_spirv(spirv).value()).value();
    const Result<Library> library = Library::compile(msl.text, {msl.language_version});
    EXPECT_TRUE(library) << library.error().message;
}

TEST(TranslatedMsl, InterpolatesAnInputBesideClipDistances) {
    const std::string spirv = test::glslang("frag", R"(
        layout(location = 0) in vec4 a; layout(location = 0) out vec4 colour;
        void main() { colour = interpolateAtCentroid(a) * gl_ClipDistance[1]; })");
    const Result<Library> library = Library::compile(to_msl(test::import_spirv(spirv).value()).value().text);
    EXPECT_TRUE(library) << library.error().message;
}

}  // namespace
}  // namespace planish::air
