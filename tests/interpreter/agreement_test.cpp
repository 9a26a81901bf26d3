// Interpreted shaders give what the driver's compiler makes of them.
#include <fmt/core.h>

#include <cmath>
#include <set>
#include <spirv-tools/optimizer.hpp>

#include "context/interpreted/both_ways.h"
#include "planish/glsl.h"
#include "random_program.h"

namespace planish::test {
namespace {

using Texel = std::array<uint32_t, 4>;
constexpr uint32_t side = random_program_side;

/// As an optimising compiler would give it: with phis, and with values that outlive their loops.
ShaderCode in_ssa_form(ShaderCode code) {
    spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_3);
    EXPECT_TRUE(optimizer.RegisterPassesFromFlags({"--merge-return", "--inline-entry-points-exhaustive",
                                                   "--eliminate-dead-functions", "--private-to-local",
                                                   "--scalar-replacement", "--ssa-rewrite", "--merge-blocks"}));
    EXPECT_TRUE(optimizer.Run(code.spirv.data(), code.spirv.size(), &code.spirv));
    return code;
}

/// Expressions of the vectors `x`, `y` and `z`, which vary along a row, `p`, which is the pixel, and the uniform `k`.
ShaderCode evaluating(std::span<const char* const> rows, bool glsl, Stage stage) {
    std::string body =
        "vec4 x = p.x * vec4(0.37, -0.23, 0.11, 0.53) - 1.3, y = x.wzyx * 0.7 + 0.4, z = x * y * 0.1, r = x;";
    for (size_t row = 0; row < rows.size(); ++row)
        body += fmt::format("r = int(p.y) == {} ? {} : r;\n", row, rows[row]);
    const std::string place =
        "vec2 p = vec2(id & 15, id >> 4) + 0.5; position = vec4(p.x / 8.0 - 1.0, 1.0 - p.y / 8.0, 0, 1);";
    const bool vertex = stage == Stage::vertex;
    if (!glsl) {
        return compile("typedef float2 vec2; typedef float4 vec4; vec4 k; void main(out uint4 bits : " +
                           (vertex ? "TEXCOORD, out vec4 position : SV_Position, uint id : SV_VertexID) {" + place
                                   : "SV_Target, vec4 p : SV_Position) {") +
                           body + "bits = asuint(r); }",
                       stage);
    }
    const std::string text =
        "#version 450\n#define position gl_Position\nlayout(binding = 0) uniform K { vec4 k; }; layout(location = 0) " +
        (vertex ? "flat out uvec4 bits; void main() { int id = gl_VertexID;" + place
                : "out uvec4 bits; void main() { vec4 p = gl_FragCoord;") +
        body + "bits = floatBitsToUint(r); }";
    return GlslProgram::link({{text, stage}}).value().shaders.at(0);
}

class Agreement : public BothWays {
protected:
    /// Binds all that a random program reads.
    void SetUp() override {
        std::vector<float> texels(size_t{4} * (64 + 16 + 4 + 1));
        for (size_t i = 0; i < texels.size(); ++i) texels[i] = static_cast<float>(i * 37 % 101) / 16 - 3;
        const Texture image =
            texture({.format = Format::rgba32_float, .width = 8, .height = 8, .mips = 4, .data = texels});
        uniforms_ = buffer({.size = 1024, .memory = Memory::dynamic});
        for (const Stage stage : {Stage::vertex, Stage::pixel}) {
            gpu().set_texture(stage, 0, image);
            gpu().set_sampler(stage, 0, sampler({.min = Filter::point, .mag = Filter::point, .mip = Filter::point}));
            gpu().set_buffer(stage, 1, buffer({.data = std::span(texels).first(64)}));
        }
        gpu().set_target(picture_ = target(side, side, Format::rgba32_uint));
        pass_on_ =
            shader(Stage::pixel, "uint4 main(float4 p : SV_Position, uint4 r : TEXCOORD) : SV_Target { return r; }");
    }

    std::vector<Texel> draw(bool interpreted, Shader tested, Stage stage) {
        const bool points = stage == Stage::vertex;
        interpret(interpreted);
        gpu().clear(picture_);
        gpu().set_constant_buffer(Stage::vertex, 0, {});  // Or the covering triangle would take its depth from it.
        gpu().set_constant_buffer(stage, 0, uniforms_);
        gpu().set_shaders(points ? tested : cover(), points ? pass_on_ : tested);
        gpu().set_topology(points ? Topology::points : Topology::triangles);
        gpu().draw(points ? side * side : 3);
        return read<Texel>(picture_);
    }

    Shader create(const ShaderCode& code) { return device().create_shader(code).value(); }

    /// Each expression gets one row of the target. It must give the very same bits.
    void expect_alike(std::span<const char* const> expressions, bool glsl, Stage stage) {
        gpu().map(uniforms_, Map::discard).write(random_uniforms(0));
        while (!expressions.empty()) {
            const auto rows = expressions.first(std::min<size_t>(side, expressions.size()));
            expressions = expressions.subspan(rows.size());
            const Shader tested = create(evaluating(rows, glsl, stage));
            const std::vector<Texel> got = draw(true, tested, stage), wanted = draw(false, tested, stage);
            EXPECT_THAT(refusals(), testing::IsEmpty());
            for (size_t row = 0; row < rows.size(); ++row) {
                double worst = 0;
                for (size_t at = 4 * side * row; at < 4 * side * (row + 1); ++at) {
                    const double value = std::bit_cast<float>(wanted[at / 4][at % 4]);
                    const double error =
                        std::abs(std::bit_cast<float>(got[at / 4][at % 4]) - value) / std::max(1.0, std::abs(value));
                    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
                }
                EXPECT_EQ(worst, 0) << rows[row];
                EXPECT_NE(wanted[side * row + side - 1], Texel{}) << rows[row];
            }
        }
    }

    Texture picture_;
    Buffer uniforms_;
    Shader pass_on_;
};

/// PLANISH_TEST_SEEDS asks for a longer run.
TEST_F(Agreement, RandomPrograms) {
    const char* given = std::getenv("PLANISH_TEST_SEEDS");
    const bool simulated = backend_under_test() == Backend::metal3 || backend_under_test() == Backend::metal4;
    const uint32_t seeds = given ? std::stoul(given) : simulated ? 3 : 18;
    uint32_t varied = 0;
    for (uint32_t seed = 0; seed < seeds; ++seed) {
        const Stage stage = seed % 3 ? Stage::pixel : Stage::vertex;
        const std::string source = random_program(seed, stage);
        const ShaderCode code = compile(source, stage);
        const Shader reference = create(code);
        for (const Shader tested : {reference, create(in_ssa_form(code))}) {
            for (uint32_t values = 0; values < 3; ++values) {
                gpu().map(uniforms_, Map::discard).write(random_uniforms(3 * seed + values));
                const std::vector<Texel> got = draw(true, tested, stage);
                const std::vector<Texel> wanted = draw(false, reference, stage);
                varied += std::set(wanted.begin(), wanted.end()).size() > side;
                const size_t at = std::mismatch(got.begin(), got.end(), wanted.begin()).first - got.begin();
                if (at == got.size()) continue;
                ASSERT_EQ(got[at], wanted[at]) << "seed " << seed << ", pixel " << at << source;
            }
        }
    }
    // A few programs are too large, and a few discard nearly everything.
    EXPECT_GE(varied, 6 * seeds * 2 / 3);
    EXPECT_GE(gpu().statistics().interpreted_draws, 6 * seeds * 9 / 10);
}

TEST_F(Agreement, HlslIntrinsics) {
    std::vector<const char*> expressions = {
        "sin(x) + cos(y)",
        "tan(z * 0.2)",
        "atan(x) + atan2(x, y)",
        "sinh(z) + cosh(z) + tanh(x)",
        "asin(frac(x)) - acos(frac(y))",
        "exp(z) + exp2(x)",
        "log(abs(x)) + log2(abs(y))",
        "pow(abs(x), z)",
        "sqrt(abs(x)) + rsqrt(abs(y))",
        "fmod(x, 0.777)",
        "x / y",
        "smoothstep(-1, 2, x)",
        "normalize(x) * length(y) + distance(x, z)",
        "reflect(x, y) + refract(x, y, 0.5)",
        "x / 3",
        "x / 0.777 + x / 1920",
        "x / k",
        "x * (1 / (k * k + 0.1))",
        "x * 0.3 * 0.7 + 0.1 + 0.2",
        "sin(k * 7) * x + exp(k)",
        "x * (k * 0.3 + 0.1)",
        "lerp(x, y, 0.3) - x * y",
        "pow(abs(x), 2.2) + pow(2.5, z)",
        "x / sqrt(abs(y)) + 1 / sqrt(abs(z))",
        "sin(x * 0.3)",
        "exp(x * 0.3)",
        "log(abs(x)) * 0.3",
        "f16tof32(f32tof16(x))",
        "firstbithigh(int4(x * 99)) + firstbitlow(uint4(y * 99))",
        "reversebits(uint4(x * 99)) >> 24",
        "int4(x * 50) % int4(y * 9) + int4(x * 50) / 7",
        "sign(x) + isnan(x / y) + isinf(exp2(y * 99))",
        "(int4(x * 1e9) >> 20) + int4(uint4(x * 1e9) >> 20)",
        "mul(transpose(float2x4(x, y)), z.xy)",
        "determinant(float4x4(x, y * y, z, abs(x))) + determinant(float2x2(y))",
    };
    expect_alike(expressions, false, Stage::vertex);
    expressions.insert(expressions.end(),
                       {"ddx(x * y) + ddx_coarse(z) + fwidth(y)", "ddy(p.y * x) + ddy_coarse(p.y * y)"});
    expect_alike(expressions, false, Stage::pixel);
}

/// A driver would merge some of these pairs into one operation.
TEST_F(Agreement, OneFunctionOfAnother) {
    std::vector<std::string> pairs;
    for (const char* outer : {"y / {}", "sqrt({})", "rsqrt({})", "{} / 3"}) {
        for (const char* inner : {"sqrt(abs(x))", "rsqrt(abs(x))", "(1 / abs(x))", "exp(z)", "exp2(z)",
                                  "pow(abs(x), 2.2)", "(abs(x) / 7)", "length(x)"})
            pairs.push_back(fmt::format(fmt::runtime(outer), inner));
    }
    std::vector<const char*> expressions(pairs.size());
    std::transform(pairs.begin(), pairs.end(), expressions.begin(),
                   [](const std::string& pair) { return pair.c_str(); });
    for (const Stage stage : {Stage::vertex, Stage::pixel}) expect_alike(expressions, false, stage);
    // Here the constant is not an operand of the division itself.
    expect_alike(std::array{"sqrt(1.0 / abs(x))", "y / (1.0 / x)", "x / 7.0 / 3.0"}, true, Stage::vertex);
}

TEST_F(Agreement, QuotientsAndRootsKeepTheirSignsAndInfinities) {
    constexpr uint32_t minus_zero = 0x80000000, infinity = 0x7F800000, largest = infinity - 1;
    constexpr std::pair<const char*, uint32_t> rows[] = {
        {"k.xxxx / 2.0", minus_zero},  {"k.xxxx / k.wwww", minus_zero},
        {"1.0 / -k.yyyy", minus_zero}, {"sqrt(k.xxxx)", minus_zero},
        {"-k.xxxx / 2.0", 0},          {"1.0 / (k.xxxx / 2.0)", minus_zero | infinity},
        {"k.yyyy / 2.0", infinity},    {"sqrt(k.yyyy)", infinity},
        {"k.zzzz / k.wwww", largest},
    };
    gpu().map(uniforms_, Map::discard).write(Texel{minus_zero, infinity, largest, std::bit_cast<uint32_t>(1.0F)});
    std::vector<const char*> expressions;
    for (const auto& row : rows) expressions.push_back(row.first);
    for (const bool glsl : {false, true}) {
        const Shader tested = create(evaluating(expressions, glsl, Stage::pixel));
        for (const bool interpreted : {false, true}) {
            const std::vector<Texel> got = draw(interpreted, tested, Stage::pixel);
            for (size_t row = 0; row < std::size(rows); ++row)
                EXPECT_THAT(got[side * row], testing::Each(rows[row].second)) << rows[row].first << interpreted;
        }
    }
}

/// The float nearest 0.7 is below it, so 10 times that is 7 only once it is rounded.
TEST_F(Agreement, AProductIsRoundedBeforeItIsSplit) {
    gpu().map(uniforms_, Map::discard).write(Float4{0.7F, 10});
    const std::pair<const char*, float> rows[] = {
        {"modf(k.xxxx * k.y, r)", 0},
        {"k.x * k.y - floor(k.x * k.y)", 0},
        {"ceil(k.x * k.y) - k.x * k.y", 0},
        {"k.x * k.y - k.x * k.y % 8", 0},
    };
    std::vector<const char*> expressions;
    for (const auto& row : rows) expressions.push_back(row.first);
    const Shader tested = create(evaluating(expressions, false, Stage::pixel));
    for (const bool interpreted : {false, true}) {
        const std::vector<Texel> got = draw(interpreted, tested, Stage::pixel);
        for (size_t row = 0; row < std::size(rows); ++row)
            EXPECT_EQ(std::bit_cast<float>(got[side * row][0]), rows[row].second) << rows[row].first << interpreted;
    }
}

TEST_F(Agreement, GlslFunctions) {
    std::vector<const char*> expressions = {
        "mod(x, 0.777)",
        "mix(x, y, z) + step(x, y) + sign(x)",
        "radians(x) + degrees(z)",
        "reflect(x, y) + faceforward(x, y, z)",
        "fma(x, y, z) + modf(x, r)",
        "ldexp(x, ivec4(y * 3.0))",
        "unpackHalf2x16(uint(p.x) * 0x01110123u + 0x3000b000u).xyxy",
        "vec4(bitfieldExtract(ivec4(x * 99.0), 2, 5))",
        "vec4(bitfieldExtract(uvec4(abs(x) * 99.0), 1, int(p.x)))",
        "vec4(bitfieldInsert(ivec4(x * 9.0), ivec4(y * 9.0), 3, 4))",
        "vec4(findLSB(ivec4(x * 9.0)) + findMSB(ivec4(y * 9.0)))",
        "vec4(ivec4(abs(x) * 99.0) % 7 + clamp(ivec4(x), -1, 2) + sign(ivec4(y)))",
        "vec4(notEqual(floor(x), floor(y))) + vec4(isinf(x))",
        "vec4(clamp(uvec4(abs(x)), 1u, 3u))",
        "smoothstep(-1.0, 2.0, x)",
        "asin(fract(x) - 0.5) + acos(fract(y) - 0.5)",
        "asinh(x) + acosh(abs(y) + 1.1) + atanh(fract(z) * 0.9)",
        "refract(normalize(x), normalize(y), 0.9)",
        "inverse(outerProduct(z, fract(y)) + mat4(9))[1]",
        "(inverse(outerProduct(z.xyz, y.xyz) + mat3(9)) * 2.0)[2].xyzz",
        "unpackUnorm4x8(packUnorm4x8(z)) + unpackSnorm4x8(packSnorm4x8(z))",
        "vec4(unpackUnorm2x16(packUnorm2x16(z.xy)), unpackSnorm2x16(packSnorm2x16(z.zw)))",
    };
    for (const Stage stage : {Stage::vertex, Stage::pixel}) expect_alike(expressions, true, stage);
}

TEST_F(Agreement, SpeltOutFunctionsHaveTheirMathematicalValues) {
    gpu().map(uniforms_, Map::discard).write(Float4{0.6F, -0.8F, 2, INFINITY});
    const std::pair<const char*, Float4> rows[] = {
        {"vec4(asin(k.xy), acos(k.xy))", {std::asin(0.6F), std::asin(-0.8F), std::acos(0.6F), std::acos(-0.8F)}},
        {"vec4(asinh(k.yz), acosh(k.z), atanh(k.y))",
         {std::asinh(-0.8F), std::asinh(2.0F), std::acosh(2.0F), std::atanh(-0.8F)}},
        {"vec4(refract(k.xy, vec2(0, 1), 4.0 / 3.0), refract(k.xy, vec2(0, 1), k.z))", {0.8F, -0.6F, 0, 0}},
        {"vec4(determinant(mat3(k.z, 1, 0, 3, 5, 1, 4, 0, 7)), determinant(mat2(k.z, 1, 3, 5)), 0, 0)", {53, 7, 0, 0}},
        {"inverse(mat4(k.z, 1, 0, 3, 0, 5, 1, 2, 4, 0, 7, 1, 1, 1, 2, 9)) * vec4(18, 15, 31, 46)", {1, 2, 3, 4}},
        {"unpackUnorm4x8(0xFF330000u + uint(k.z))", {2 / 255.0F, 0, 0.2F, 1}},
        {"unpackSnorm4x8(0x807FFF00u + uint(k.z))", {2 / 127.0F, -1 / 127.0F, 1, -1}},
        {"vec4(unpackUnorm2x16(0xFFFF3331u + uint(k.z)), unpackSnorm2x16(0x80007FFDu + uint(k.z)))", {0.2F, 1, 1, -1}},
        {"vec4(isinf(mix(k.wwzz, k.zzww, vec4(0, 0.5, 0.5, 1))))", {1, 1, 1, 1}},
    };
    std::vector<const char*> expressions;
    for (const auto& row : rows) expressions.push_back(row.first);
    const std::vector<Texel> got = draw(false, create(evaluating(expressions, true, Stage::pixel)), Stage::pixel);
    for (size_t row = 0; row < std::size(rows); ++row) {
        EXPECT_THAT(std::bit_cast<Float4>(got[side * row]),
                    testing::Pointwise(testing::FloatNear(1e-4F), rows[row].second))
            << rows[row].first;
    }
}

/// A driver works these out as it compiles. Whichever the interpreter accepts must have the same bits.
TEST_F(Agreement, OperationsOnConstants) {
    uint32_t accepted = 0;
    for (const char* expression : {"a % b", "fmod(-a, b)", "a / b", "a * b + a", "sqrt(a)", "rsqrt(a)", "frac(a * 99)",
                                   "atan2(a, b)", "pow(a, b)", "tanh(a)", "smoothstep(b, 3, a)"}) {
        const Shader tested = shader(Stage::pixel, fmt::format(R"(uint4 main() : SV_Target {{
            float4 a = float4(0.15, 0.7, 2.3, 5.9), b = float4(0.05, 0.1, 0.37, 1.3);
            return asuint({}); }})",
                                                               expression));
        const size_t refused = device().stall_report().count;
        const Texel got = draw(true, tested, Stage::pixel)[0];
        const StallReport report = device().stall_report();
        accepted += std::all_of(report.stalls.begin() + static_cast<ptrdiff_t>(refused), report.stalls.end(),
                                [](const Stall& stall) { return stall.ns != 0; });
        EXPECT_EQ(got, draw(false, tested, Stage::pixel)[0]) << expression;
    }
    EXPECT_EQ(accepted, 7U);
}

}  // namespace
}  // namespace planish::test
