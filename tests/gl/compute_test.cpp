/// Compute shaders, storage blocks, images, atomic counters and the built-in functions of GLSL ES 3.10.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "gl_test.h"

namespace planish::test {
namespace {

using testing::ElementsAre;
using Words = std::vector<uint32_t>;

GLuint use_compute(std::string_view text) {
    return use_program({{GL_COMPUTE_SHADER, fmt::format("#version 310 es\n{}", text)}});
}

GLuint bind_words(GLenum target, GLuint binding, const Words& words) {
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBufferBase(target, binding, buffer);
    glBufferData(target, static_cast<GLsizeiptr>(4 * words.size()), words.data(), GL_DYNAMIC_COPY);
    return buffer;
}

Words read_words(GLuint buffer, size_t count) {
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    glBindBuffer(GL_COPY_READ_BUFFER, buffer);
    const auto* first = static_cast<const uint32_t*>(
        glMapBufferRange(GL_COPY_READ_BUFFER, 0, static_cast<GLsizeiptr>(4 * count), GL_MAP_READ_BIT));
    Words words = first ? Words(first, first + count) : Words();
    glUnmapBuffer(GL_COPY_READ_BUFFER);
    return words;
}

GLint resource_property(GLuint program, GLenum interface, const char* name, GLenum property) {
    GLint value = -2;
    glGetProgramResourceiv(program, interface, glGetProgramResourceIndex(program, interface, name), 1, &property, 1,
                           nullptr, &value);
    return value;
}

using Compute = EsTest;

TEST_F(Compute, GroupsShareMemoryAcrossABarrier) {
    use_compute(R"(layout(local_size_x = 2, local_size_y = 2) in;
        layout(binding = 3) buffer Sums { uint sums[]; };
        shared uint parts[4];
        void main() {
            parts[gl_LocalInvocationIndex] = gl_GlobalInvocationID.x + 10u * gl_GlobalInvocationID.y;
            memoryBarrierShared();
            barrier();
            if (gl_LocalInvocationIndex != 3u) return;
            sums[gl_WorkGroupID.x] = parts[0] + parts[1] + parts[2] + parts[3] + 100u * gl_NumWorkGroups.x;
        })");
    const GLuint sums = bind_words(GL_SHADER_STORAGE_BUFFER, 3, Words(3));
    glDispatchCompute(2, 1, 1);
    EXPECT_THAT(read_words(sums, 3), ElementsAre(222, 230, 0));

    glBindBuffer(GL_DISPATCH_INDIRECT_BUFFER, bind_words(GL_SHADER_STORAGE_BUFFER, 0, {9, 3, 1, 1}));
    glDispatchComputeIndirect(4);
    EXPECT_THAT(read_words(sums, 3), ElementsAre(322, 330, 338));
}

TEST_F(Compute, NeedsAComputeProgram) {
    glDispatchCompute(1, 1, 1);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
}

TEST_F(Compute, AnOpenArrayIsAsLongAsItsRange) {
    const GLuint program = use_compute(R"(layout(local_size_x = 1) in;
        struct Item { vec2 at; float weights[3]; };
        layout(std430, binding = 0) buffer Items { int count; Item items[]; };
        void main() { count = items.length(); items[1].weights[2] = 1.0; })");
    EXPECT_EQ(resource_property(program, GL_BUFFER_VARIABLE, "items[0].weights", GL_OFFSET), 16);
    EXPECT_EQ(resource_property(program, GL_BUFFER_VARIABLE, "items[0].at", GL_TOP_LEVEL_ARRAY_STRIDE), 24);
    const GLuint buffer = bind_words(GL_SHADER_STORAGE_BUFFER, 0, Words(64));
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, buffer, 0, 8 + 3 * 24 + 20);
    glDispatchCompute(1, 1, 1);
    const Words words = read_words(buffer, 13);
    EXPECT_EQ(words.at(0), 3U);
    EXPECT_EQ(words.at(12), std::bit_cast<uint32_t>(1.0F));
}

TEST_F(Compute, CountersAreBoundAtAnyWord) {
    use_compute(R"(layout(local_size_x = 5) in;
        layout(binding = 2, offset = 4) uniform atomic_uint counters[2];
        void count(atomic_uint counter) { atomicCounterIncrement(counter); }
        void main() { count(counters[gl_LocalInvocationIndex % 2u]); })");
    const GLuint buffer = bind_words(GL_ATOMIC_COUNTER_BUFFER, 2, Words(8));
    glDispatchCompute(1, 1, 1);
    glBindBufferRange(GL_ATOMIC_COUNTER_BUFFER, 2, buffer, 20, 12);
    glDispatchCompute(2, 1, 1);
    EXPECT_THAT(read_words(buffer, 8), ElementsAre(0, 3, 2, 0, 0, 0, 6, 4));
}

TEST_F(Compute, ImagesOfFloatsAreExchangedAtomically) {
    use_compute(R"(#extension GL_OES_shader_image_atomic : require
        layout(local_size_x = 1) in;
        layout(r32f, binding = 1) coherent uniform highp image2D image;
        layout(std430, binding = 0) buffer Results { vec4 loaded; float before; };
        void main() {
            imageStore(image, ivec2(1, 0), vec4(2.5));
            before = imageAtomicExchange(image, ivec2(0), float(imageSize(image).x));
            loaded = imageLoad(image, ivec2(0)) + imageLoad(image, ivec2(1, 0));
        })");
    GLuint texture = 0;
    const float texels[] = {0.5F, 0};
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_R32F, 2, 1);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 2, 1, GL_RED, GL_FLOAT, texels);
    glBindImageTexture(1, texture, 0, GL_FALSE, 0, GL_READ_WRITE, GL_R32F);
    const GLuint results = bind_words(GL_SHADER_STORAGE_BUFFER, 0, Words(8));
    glDispatchCompute(1, 1, 1);
    const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
    EXPECT_THAT(read_words(results, 5), ElementsAre(bits(4.5F), 0, 0, bits(2), bits(0.5F)));
}

/// Each is true by the definitions of chapter 8. `$` is zero: a constant one, and then one that only the GPU knows.
constexpr std::string_view identities[] = {
    "bitfieldExtract(0x0f0 + $, 4, 4) == -1 && bitfieldExtract(uint(0x0f0 + $), 4, 4) == 15u",
    "bitfieldExtract(ivec2(-5, 5) + $, $, 32) == ivec2(-5, 5) && bitfieldExtract(-1, 32, $) == 0",
    "bitfieldInsert(uvec2(0xffffu, 0), uvec2(0, 0xfff), 4 + $, 8) == uvec2(0xf00fu, 0xff0)",
    "bitfieldInsert(1, -2, $, 32) == -2 && bitfieldInsert(1, -2, 32, $) == 1",
    "bitfieldReverse(1 + $) == int(0x80000000u) && bitfieldReverse(uint(6 + $)) == 0x60000000u",
    "bitCount(ivec3(-1, 0, 7) + $) == ivec3(32, 0, 3)",
    "findLSB(ivec3(0, 8, -2) + $) == ivec3(-1, 3, 1)",
    "findMSB(ivec4(0, -1, 8, -9) + $) == ivec4(-1, -1, 3, 3) && findMSB(uint(-1 + $)) == 31",
    "ldexp(vec2(3, -1), ivec2(4, -2) + $) == vec2(48, -0.25)",
    "packUnorm4x8(vec4(0, 1, 2, 0.2) + float($)) == 0x33ffff00u",
    "unpackSnorm4x8(uint(0x807f0081 + $)) == vec4(-1, 0, 1, -1)",
    "packHalf2x16(vec2(1, -2) + float($)) == 0xc0003c00u && unpackHalf2x16(uint(0x3800c400 + $)) == vec2(-4, 0.5)",
    "packSnorm2x16(vec2(-1, 1) + float($)) == 0x7fff8001u && unpackUnorm2x16(uint(0xffff + $)) == vec2(1, 0)",
    "floatBitsToUint(float(1 + $)) == 0x3f800000u && intBitsToFloat(0x40000000 + $) == 2.0",
    "mix(ivec2(1, 2), ivec2(3, 4), bvec2($, 1)) == ivec2(1, 4) && mix(true, false, $ == 0) == false",
    "roundEven(vec3(0.5, 1.5, -2.5) + float($)) == vec3(0, 2, -2) && trunc(-1.5 + float($)) == -1.0",
    "mod(vec2(-1, 7), float(4 + $)) == vec2(3) && fract(-0.25 + float($)) == 0.75",
    "sign(ivec2(-3, $)) == ivec2(-1, 0) && abs(-3 + $) == 3 && clamp(uvec2(1, 9), uint(2 + $), 5u) == uvec2(2, 5)",
    "step(float($), vec2(-1, 0)) == vec2(0, 1) && smoothstep(float($), 2.0, vec3(-1, 1, 3)) == vec3(0, 0.5, 1)",
    "!isnan(float($)) && isinf(uintBitsToFloat(uint(0x7f800000 + $))) && isnan(intBitsToFloat(-1 + $))",
    "determinant(mat2(1, 2, 3, 4 + $)) == -2.0 && inverse(mat2(2, $, 0, 4)) == mat2(0.5, 0, 0, 0.25)",
    "transpose(outerProduct(vec2(1, 2 + $), vec3(3, 4, 5))) == mat2x3(3, 4, 5, 6, 8, 10)",
    "matrixCompMult(mat2(1, 2, 3, $), mat2(2)) == mat2(2, 0, 0, 0)",
    "cross(vec3(1, 0, $), vec3(0, 1, 0)) == vec3(0, 0, 1) && faceforward(1.0, 1.0, float(1 + $)) == -1.0",
    "reflect(vec2(1, -1), vec2($, 1)) == vec2(1) && refract(vec2(1, 0), vec2($, 1), 2.0) == vec2(0)",
    "abs(length(normalize(vec2(3, 4 + $))) - distance(2.0, 1.0)) < 1e-5",
    "abs(asinh(sinh(float(1 + $))) + acosh(cosh(float(1 + $))) + atanh(tanh(float(1 + $))) - 3.0) < 1e-2",
    "abs(degrees(atan(float(1 + $), -1.0) + asin(float($)) + acos(float($))) - 225.0) < 0.1",
    "abs(exp2(log2(float(3 + $))) + exp(log(float(2 + $))) + pow(float(2 + $), 0.5) * inversesqrt(2.0) - 6.0) < 1e-3",
    "any(not(equal(bvec2($, 1), bvec2(1)))) && all(lessThanEqual(uvec2($, 1), uvec2(1)))",
};

std::string with_zero(std::string_view identity, std::string_view zero) {
    std::string text;
    for (const char& letter : identity) text += letter == '$' ? zero : std::string_view(&letter, 1);
    return text;
}

TEST_F(Compute, BuiltInFunctionsGiveTheSameWhenFolded) {
    std::string body;
    for (size_t i = 0; i < std::size(identities); ++i) {
        body += fmt::format("{{ const bool folded = {}; holds[{}] = uvec2(folded, {}); }}\n",
                            with_zero(identities[i], "0"), i, with_zero(identities[i], "zero"));
    }
    use_compute(fmt::format(R"(layout(local_size_x = 1) in;
        uniform int zero;
        layout(std430, binding = 0) buffer Results {{ uvec2 holds[]; }};
        void main() {{ {} }})",
                            body));
    ASSERT_FALSE(HasFailure());
    const GLuint results = bind_words(GL_SHADER_STORAGE_BUFFER, 0, Words(2 * std::size(identities)));
    glDispatchCompute(1, 1, 1);
    const Words holds = read_words(results, 2 * std::size(identities));
    for (size_t i = 0; i < holds.size(); ++i)
        EXPECT_EQ(holds[i], 1U) << (i % 2 ? "run: " : "folded: ") << identities[i / 2];
}

TEST_F(Compute, BuiltInFunctionsWriteTheirOutputs) {
    use_compute(R"(layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Values { uint u[6]; int i[3]; float f[3]; };
        void main() {
            u[0] = uaddCarry(u[0], 3u, u[1]);
            u[2] = usubBorrow(u[2], 3u, u[3]);
            umulExtended(u[4], u[4], u[4], u[5]);
            imulExtended(i[0], 1 << 30, i[0], i[1]);
            f[0] = frexp(f[0], i[2]);
            f[1] = modf(f[1], f[2]);
        })");
    const auto bits = [](auto value) { return std::bit_cast<uint32_t>(value); };
    const GLuint values =
        bind_words(GL_SHADER_STORAGE_BUFFER, 0, {~0U, 0, 1, 0, ~0U, 0, bits(-5), 0, 0, bits(-12.0F), bits(-2.25F), 0});
    glDispatchCompute(1, 1, 1);
    EXPECT_EQ(read_words(values, 12),
              (Words{2, 1, ~1U, 1, ~1U, 1, bits(-2), 0xC0000000, 4, bits(-0.75F), bits(-0.25F), bits(-2.0F)}));
}

TEST_F(Compute, FeedsADrawThatWritesToo) {
    use_compute(R"(layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Shared { vec4 color; uint pixels; };
        void main() { color = vec4(0, 1, 0, 1); })");
    const GLuint buffer = bind_words(GL_SHADER_STORAGE_BUFFER, 0, Words(8));
    glDispatchCompute(1, 1, 1);
    glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
    use_program("#version 310 es\nlayout(location = 0) in vec4 p; void main() { gl_Position = p; }", R"(#version 310 es
        precision highp float;
        layout(std430, binding = 0) buffer Shared { vec4 color; highp uint pixels; };
        out vec4 c; void main() { atomicAdd(pixels, 1u); c = color; })");
    draw_cover();
    EXPECT_EQ(read_pixel(2, 2), (Rgba{0, 255, 0}));
    EXPECT_EQ(read_words(buffer, 5).at(4), uint32_t{size} * size);
}

}  // namespace
}  // namespace planish::test
