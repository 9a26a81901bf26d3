// Each known fault of Apple's is planted in MSL, and then met by a shader that Planish translates.
#include <fmt/core.h>

#include "metal_simulator/msl/tests/source.h"
#include "planish/glsl.h"
#include "planish/msl.h"

namespace planish::air {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Msl msl_from_glsl(Stage stage, const std::string& body, const MslDesc& desc = {}) {
    return to_msl(GlslProgram::link({{"#version 450\n" + body, stage}}).value().shaders.at(0), desc).value();
}

Program program_from_glsl(Stage stage, const std::string& body, const MslDesc& desc = {}) {
    const Msl msl = msl_from_glsl(stage, body, desc);
    return Library::compile(msl.text, {msl.language_version}).value().specialize(msl.entry_point).value();
}

/// The words of its first buffer, after it has run once.
std::array<uint32_t, 4> words_after(const std::string& body, std::array<uint32_t, 4> words) {
    program_from_glsl(Stage::compute, "layout(local_size_x = 1) in; layout(std430) buffer B { uint b[4]; };" + body)
        .run(with_buffer(words), Threadgroup{});
    return words;
}

void expect_broken(const char* rule, const char* text) {
    const Result<Library> library = Library::compile(with_header(text));
    ASSERT_FALSE(library) << text;
    EXPECT_THAT(library.error().message, HasSubstr(rule));
}

TEST(DriverFaults, UninitialisedArray) {
    expect_broken("uninitialised_array", "void f() { float3 a[4]; }");
    expect_broken("uninitialised_array", "void f() { array<float, 4> a; }");
    expect_broken("uninitialised_array", "struct S { int a[2]; }; struct T { S s; }; void f() { T t; }");
    EXPECT_THAT(words_after("struct S { uint a[2]; }; uint g[3];"
                            "void main() { uint a[4]; S s; a[b[0]] = 5u; s.a[b[0]] = 6u; g[b[0]] = 7u;"
                            "    b[0] = a[1] + s.a[1] + g[1]; b[1] = a[2]; b[2] = s.a[0]; b[3] = g[2]; }",
                            {1, 9, 9, 9}),
                ElementsAre(18, 0, 0, 0));
    EXPECT_THAT(words_after("layout(constant_id = 0) const int n = 3;"
                            "void main() { uint a[n]; a[b[0]] = 5u; b[0] = a[1]; b[1] = a[2]; }",
                            {1, 9, 9, 9}),
                ElementsAre(5, 0, 9, 9));
}

TEST(DriverFaults, EndlessLoop) {
    expect_broken("endless_loop", "void f(bool stop) { for (;;) { if (stop) break; } }");
    expect_broken("endless_loop", "void f(bool stop) { while (true) { if (stop) break; } }");
    expect_broken("endless_loop", "void f(bool stop) { do { if (stop) break; } while (true); }");
    EXPECT_THAT(words_after("bool is_small(inout uint n) { n *= 2u; return n < 50u; }"
                            "void main() { uint n = b[0];"
                            "    for (;;) { n *= 2u; if (n > 5u) break; } b[0] = n;"
                            "    while (true) { n *= 2u; if (n < 20u) continue; break; } b[1] = n; n = 1u;"
                            "    while (is_small(n)) {} b[2] = n;"
                            "    do { n *= 2u; if (n > 200u) break; } while (true); b[3] = n; }",
                            {1}),
                ElementsAre(8, 32, 64, 256));
    EXPECT_THAT(
        words_after("void main() { uint n = 1u; for (; n < 9u; b[0] > 0u && (n *= 3u) > 0u) {} b[0] = n; }", {1}),
        ElementsAre(9, 0, 0, 0));
}

TEST(DriverFaults, StaleBuffer) {
    expect_broken("stale_buffer",
                  "struct B { uint n; }; void f(device B& b) { for (int i = 0; i < 2; ++i) { b.n = b.n * 3; } }");
    EXPECT_THAT(words_after("void main() { for (uint i = 0u; i < b[1]; ++i) b[0] = b[0] * 3u; }", {1, 2}),
                ElementsAre(9, 2, 0, 0));
    const auto text_of = [](const char* body) {
        return msl_from_glsl(Stage::compute, std::string("layout(local_size_x = 1) in; buffer B { int n; };") + body)
            .text;
    };
    EXPECT_THAT(text_of("void twice() { n *= 2; } void main() { for (int i = 0; i < 3; ++i) twice(); }"),
                HasSubstr("volatile device"));
    EXPECT_THAT(text_of("void main() { int m = n; for (int i = 0; i < 3; ++i) m *= 2; n = m; }"),
                ::testing::Not(HasSubstr("volatile")));
}

TEST(DriverFaults, EarlyDiscard) {
    expect_broken("early_discard", "fragment void f(device uint* n [[buffer(0)]]) { *n = 1; discard_fragment(); }");
    std::array<uint32_t, 2> words{};
    Quad quad = quad_at(0, 0);
    program_from_glsl(Stage::pixel, "buffer B { uint before, after; }; void main() { before = 1u; discard; }")
        .run(with_buffer(words), quad);
    EXPECT_THAT(words, ElementsAre(1, 0));
    EXPECT_TRUE(quad[0].is_helper);
}

TEST(DriverFaults, IgnoredMask) {
    expect_broken("ignored_mask",
                  "struct O { float d [[depth(any)]]; uint m [[sample_mask]]; }; fragment O f() { return {}; }");
    for (const bool is_fixed : {false, true}) {
        Quad quad = quad_at(0, 0);
        quad[0].sample_count = 2;
        program_from_glsl(
            Stage::pixel,
            fmt::format("void main() {{ gl_FragDepth = 0.5; {} }}", is_fixed ? "" : "gl_SampleMask[0] = 2;"),
            {.sample_mask = is_fixed ? 2 : ~0U})
            .run({}, quad);
        EXPECT_FALSE(quad[0].is_helper);
        EXPECT_EQ(quad[0].sample_mask, 2U);
        EXPECT_TRUE(quad[1].is_helper);
    }
}

TEST(DriverFaults, Unpack2x16) {
    expect_broken("unpack_2x16", "float2 f(uint word) { return unpack_snorm2x16_to_float(word); }");
    const auto words = words_after(
        "void main() { vec4 v = vec4(unpackUnorm2x16(b[0]), unpackSnorm2x16(b[1]));"
        "    for (int i = 0; i < 4; ++i) b[i] = floatBitsToUint(v[i]); }",
        {0xffff3333, 0x7fff8000});
    EXPECT_THAT(floats_of(words), ElementsAre(0.2F, 1, -1, 1));
}

TEST(DriverFaults, BooleanStore) {
    expect_broken("boolean_store", "void f(int i) { bool3 v = bool3(false); v[i] = true; }");
    expect_broken("boolean_store", "void f(thread bool2& v, int i) { v[i + 1] = true; }");
    EXPECT_THAT(
        words_after("struct S { bvec2 v[2]; }; bvec4 g = bvec4(false); shared bvec2 both;"
                    "uint bits(bvec4 v) { return uint(dot(vec4(v), vec4(1, 2, 4, 8))); }"
                    "void set(inout bvec3 v, uint i) { v[i] = !v[i]; }"
                    "void main() { uint i = b[0]; bvec3 v = bvec3(true); S s; bool a[2];"
                    "    set(v, i); v[uint(v.y)] = false; b[0] = bits(bvec4(v, false));"
                    "    for (uint j = 0u; j < 3u; ++j, g[j] = j != 2u) {} b[1] = bits(g);"
                    "    s.v[i][i] = true; b[2] = bits(bvec4(s.v[0], s.v[1]));"
                    "    both = bvec2(false); both[i] = true; a[i] = true; b[3] = bits(bvec4(both, a[0], a[1])); }",
                    {1}),
        ElementsAre(4, 10, 8, 10));
}

/// How far a step moves the point where a direction meets its face. The level of detail follows from that.
std::array<float, 3> step_on_face(const std::array<float, 3>& at, std::array<float, 3> step, size_t major) {
    const float along = step[major] / at[major];
    for (size_t i = 0; i < 3; ++i) step[i] -= at[i] * along;
    return step;
}

TEST(DriverFaults, CubeGradients) {
    const Program planted = program_of(R"(
        kernel void f(texturecube<float> t [[texture(0)]], sampler s [[sampler(0)]], constant float4* v [[buffer(0)]]) {
            t.sample(s, v[0].xyz, gradientcube(v[1].xyz, v[2].xyz)); })");
    const char* source =
        "layout(local_size_x = 1) in; uniform samplerCube t; layout(std430) buffer B { vec4 v[4]; };"
        "void main() { v[3] = textureGrad(t, v[0].xyz, v[1].xyz, v[2].xyz); }";
    for (const bool apple_gpu : {true, false}) {
        const Program translated = program_from_glsl(Stage::compute, source, {.apple_gpu = apple_gpu});
        for (size_t face = 0; face < 6; ++face) {
            alignas(16) std::array<Float4, 4> v{{{0.5, -0.25, 1}, {1, 2, 4}, {-3, 0.5, 8}}};
            v[0][face / 2] = face % 2 ? -2 : 2;
            SpyTexture texture;
            Bindings bindings = with_buffer(v);
            bindings.textures[0] = &texture;
            bindings.apple_gpu = apple_gpu;
            planted.run(bindings, Threadgroup{});
            translated.run(bindings, Threadgroup{});
            const auto on_face = [&](const std::array<float, 3>& step) {
                return step_on_face(texture.lookups.at(0).at, step, face / 2);
            };
            EXPECT_EQ(on_face(texture.lookups.at(0).dx) == on_face({1, 2, 4}), !apple_gpu) << face;
            EXPECT_EQ(on_face(texture.lookups.at(1).dx), on_face({1, 2, 4})) << face;
            EXPECT_EQ(on_face(texture.lookups.at(1).dy), on_face({-3, 0.5, 8})) << face;
        }
    }
}

TEST(DriverFaults, ComparedGradients) {
    // The level that a GPU other than Apple's is asked for, on a texture of 64 by 32.
    const auto level_of = [](const char* sampler, const char* arguments, const MslDesc& desc) {
        const Msl msl = msl_from_glsl(
            Stage::pixel,
            fmt::format("uniform {} t; out float o; void main() {{ o = textureGrad(t, {}); }}", sampler, arguments),
            desc);
        SpyTexture texture;
        alignas(16) std::array<MslSamplerSettings, 1> settings{};
        Bindings bindings{.textures = {&texture}, .apple_gpu = false};
        if (desc.emulate) bindings.buffers.at(msl.sampler_settings_index) = std::as_writable_bytes(std::span(settings));
        Quad quad = quad_at(0, 0);
        Library::compile(msl.text).value().specialize(msl.entry_point).value().run(bindings, quad);
        return texture.lookups.at(0).level;
    };
    const char* flat = "vec3(0.5), vec2(0.0625, 0), vec2(0, 0.25)";
    EXPECT_EQ(level_of("sampler2DShadow", flat, {.apple_gpu = true}), 0);
    EXPECT_EQ(level_of("sampler2DShadow", flat, {.apple_gpu = false}), 3);
    const MslDesc desc{.emulate = true, .apple_gpu = false};
    EXPECT_EQ(level_of("sampler2DShadow", flat, desc), 3);
    EXPECT_EQ(level_of("sampler1DShadow", "vec3(0.5), 0.25, 0.125", desc), 4);
    EXPECT_EQ(level_of("samplerCubeShadow", "vec4(1, -2, 0, 0.5), vec3(0, 0, 0.125), vec3(0, 0.5, 0)", desc), 2);
    EXPECT_THAT(msl_from_glsl(Stage::pixel,
                              "uniform sampler2DArrayShadow t; out float o;"
                              "void main() { o = textureGrad(t, vec4(0.5), vec2(0), vec2(0)); }",
                              {.emulate = true})
                    .text,
                ::testing::Not(HasSubstr("gradient")));
}

TEST(DriverFaults, TexelOutOfRange) {
    const char* source =
        "layout(local_size_x = 1) in; uniform usampler2D t; layout(std430) buffer B { uint b[4]; };"
        "void main() { b[0] = texelFetch(t, ivec2(31, 15), 1).x; b[1] = texelFetch(t, ivec2(32, 0), 1).x;"
        "    b[2] = texelFetchOffset(t, ivec2(0), 0, ivec2(0, -1)).x; b[3] = texelFetch(t, ivec2(0), 7).x; }";
    const auto run = [&](bool emulate, bool apple_gpu) {
        const Msl msl = msl_from_glsl(Stage::compute, source, {.emulate = emulate});
        std::array<uint32_t, 4> words{}, sizes{16};
        SpyTexture texture;
        texture.texel = {5};
        Bindings bindings = with_buffer(words);
        if (emulate) bindings.buffers.at(msl.sizes_index) = std::as_writable_bytes(std::span(sizes));
        alignas(16) std::array<MslSamplerSettings, 1> settings{};
        if (msl.sampler_settings_index != no_binding)
            bindings.buffers.at(msl.sampler_settings_index) = std::as_writable_bytes(std::span(settings));
        bindings.textures[0] = &texture;
        bindings.apple_gpu = apple_gpu;
        Library::compile(msl.text).value().specialize(msl.entry_point).value().run(bindings, Threadgroup{});
        return words;
    };
    EXPECT_THAT(run(false, false), ElementsAre(5, undefined_value[0], undefined_value[0], undefined_value[0]));
    EXPECT_EQ(run(false, true)[3], 5U);
    EXPECT_THAT(run(true, false), ElementsAre(5, 0, 0, 0));
    EXPECT_THAT(run(true, true), ElementsAre(5, 0, 0, 0));
}

}  // namespace
}  // namespace planish::air
