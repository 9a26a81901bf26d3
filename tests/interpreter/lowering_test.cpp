// What the lowering accepts, refuses and leaves to the CPU. No GPU takes part.
#include <fmt/core.h>

#include <random>

#include "interpreter/bytecode/bytecode.h"
#include "interpreter/bytecode/instructions.h"
#include "planish/interpreter.h"
#include "random_program.h"
#include "support/device.h"

namespace planish::interpreter {
namespace {

using testing::HasSubstr;

ShaderCode pixel_body(std::string_view body, std::string_view declarations = "float4 k;") {
    return test::compile(fmt::format("{} float4 main(float4 v : V) : SV_Target {{ {} }}", declarations, body),
                         Stage::pixel);
}

Survey survey_of(const ShaderCode& code) {
    return Bytecode(code, {}).survey();
}

const Program& program_for(Bytecode& bytecode, const test::Float4& k) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(k));
    return bytecode.program({&bytes, 1});
}

TEST(Lowering, AVectorOperationIsOneInstruction) {
    const std::pair<const char*, uint32_t> rows[] = {
        {"return v.wzyx;", 0},
        {"return v.yxwz * k + v;", 1},
        {"precise float4 r = v * k + v; return r;", 2},
        {"precise float4 r; for (int i = 0; i < 64; ++i) r = v * k; return r;", 1},
        {"return v * (k + 1) + floor(k);", 1},
        {"return dot(v, k) + dot(v.xy, v.zw);", 3},
        {"return k - v * v;", 1},
        {"float4 unused = sin(v); return v + 1;", 1},
        {"return float4(v.x * 2, v.y + 3, v.z - k.x, -v.w);", 1},
        {"return int4(v);", 2},
        {"return saturate(v);", 1},
        {"float4 r = v; if (v.x > 0) r = v * 2; return r;", 3},
    };
    for (const auto& [body, instructions] : rows)
        EXPECT_EQ(survey_of(pixel_body(body)).program.instructions, instructions) << body;
}

TEST(Lowering, LeavesToTheGpuWhatItMayRoundItsOwnWay) {
    for (const Stage stage : {Stage::vertex, Stage::pixel}) {
        const auto instructions = [&](std::string_view result) {
            const std::string source = fmt::format("float4 k; float4 main(float4 v : V) : {} {{ return {}; }}",
                                                   stage == Stage::vertex ? "SV_Position" : "SV_Target", result);
            return survey_of(test::compile(source, stage)).program.instructions;
        };
        EXPECT_EQ(instructions("v * (k * k)"), 1U);
        EXPECT_EQ(instructions("v + 1 / k"), 2U);
        EXPECT_EQ(instructions("v * (k * k + 1)"), 2U);
    }
}

TEST(Lowering, AFunctionOfConstantsIsFoldedOnlyIfEveryCompilerWouldAgree) {
    const auto lowered = [](std::string_view result) {
        return survey_of(pixel_body(fmt::format("float two = 2, unread = atan(two); return {};", result))).program;
    };
    EXPECT_EQ(lowered("v * pow(two, 3) * exp2(-two) * cos(two - 2) * sqrt(two) / two").instructions, 4U);
    const std::pair<const char*, const char*> refused[] = {
        {"v * atan(two)", "atan"}, {"exp(two)", "exp"}, {"v * pow(3, two + 0.1)", "pow"}, {"rsqrt(two)", "rsqrt"}};
    for (const auto& [result, function] : refused)
        EXPECT_THAT(lowered(result).refusal, HasSubstr(fmt::format("'{}' of a constant", function))) << result;
}

TEST(Lowering, TheCpuDecidesNoBranchByABitThatTheGpuMayRoundOtherwise) {
    for (const char* test : {"k.x / k.y", "sqrt(k.x)", "k.x * k.y + k.z"}) {
        const ShaderCode code = pixel_body(fmt::format("if ({} < 1) v = sin(v); return v;", test));
        Bytecode bytecode(code, {});
        EXPECT_THAT(program_for(bytecode, {3, 3}).preshader.guards, testing::IsEmpty()) << test;
    }
}

TEST(Lowering, TheCpuTakesDenormalsForZero) {
    const ShaderCode code = pixel_body("return k.x * k.y > 0 ? sin(v) : v;");
    Bytecode bytecode(code, {});
    EXPECT_EQ(program_for(bytecode, {1e-10F, 1e-10F}).instructions, 1U);
    EXPECT_EQ(program_for(bytecode, {1e-20F, 1e-20F}).instructions, 0U);
    EXPECT_EQ(program_for(bytecode, {1e-40F, 1e20F}).instructions, 0U);
}

TEST(Lowering, OptionsAreFolded) {
    const ShaderCode code =
        pixel_body("for (int i = 0; i < taps; ++i) v = sin(v); return v;", "[option] const int taps = 2;");
    const backend::Constant five{code.reflection.options.at(0).id, 5};
    EXPECT_EQ(survey_of(code).program.instructions, 2U);
    EXPECT_EQ(Bytecode(code, {&five, 1}).survey().program.instructions, 5U);
}

TEST(Lowering, AUniformCountBoundsEachDrawByItself) {
    const ShaderCode code = pixel_body("for (float i = 0; i < k.x; i += k.y) v = sin(v); return v;");
    Bytecode bytecode(code, {});
    EXPECT_FALSE(bytecode.survey().bounded);
    EXPECT_EQ(bytecode.survey().program.refusal, "");
    const Program* three = &program_for(bytecode, {3, 1});
    EXPECT_EQ(three->instructions, 3U);
    EXPECT_EQ(program_for(bytecode, {7, 1}).instructions, 7U);
    EXPECT_EQ(&program_for(bytecode, {5.5, 2}), three);
    for (const test::Float4& endless : {test::Float4{1, 0}, test::Float4{1e9, 1}}) {
        EXPECT_NE(program_for(bytecode, endless).refusal, "");
        EXPECT_EQ(program_for(bytecode, endless).cause, StallCause::too_heavy);
    }
    for (uint32_t count = 0; count < 40; ++count)
        EXPECT_EQ(program_for(bytecode, {static_cast<float>(count), 1}).instructions, count);
}

TEST(Lowering, AShaderThatDecidesInManyWaysSettlesOnOneProgram) {
    const ShaderCode code = pixel_body("for (int i = 0; i < 8; ++i) if (int(k.x) >> i & 1) v = sin(v + i); return v;");
    Bytecode bytecode(code, {});
    EXPECT_EQ(program_for(bytecode, {0}).instructions, 0U);
    for (int bits = 1; bits < 100; ++bits) program_for(bytecode, {static_cast<float>(bits)});
    const Program* general = &program_for(bytecode, {200});
    EXPECT_EQ(&program_for(bytecode, {255}), general);
    EXPECT_THAT(general->preshader.guards, testing::IsEmpty());
}

TEST(Lowering, AVaryingCountNeedsALimit) {
    for (const char* count : {"< min(int(v.x), 4)", "<= min(int(v.x), 4)", "< min(v.x, 4)", "<= int(clamp(v.x, 0, 4))",
                              "< (int(v.x) & 7)", "< 9 && v.x > 0"}) {
        const Survey survey =
            survey_of(pixel_body(fmt::format("for (int i = 0; i {}; ++i) v = sin(v); return v;", count)));
        EXPECT_EQ(survey.program.refusal, "") << count;
        EXPECT_TRUE(survey.bounded) << count;
    }
    const Program open = survey_of(pixel_body("while (v.x < 100) v *= 2; return v;")).program;
    EXPECT_EQ(open.cause, StallCause::unbounded_loop);
    EXPECT_THAT(open.refusal, HasSubstr("no bound"));
}

TEST(Lowering, RefusalsSayWhy) {
    const std::array<const char*, 3> rows[] = {
        {"RWBuffer<uint> u;", "u[0] = 1; return v;", "writes"},
        {"", "return EvaluateAttributeAtSample(v, 1);", "evaluates an input"},
        {"", "for (int i = 0; i < 3000; ++i) v.x = sin(v.x); return v;", "2048 instructions"},
        {"", "for (uint i = 0; i < 4000000000u; ++i) v = sin(v); return v;", "unroll"},
        {"", "for (;;) {} return v;", "unrolling"},
        {"", "float4 a[80]; a[v.x] = v; a[v.y] = v * 2; return a[v.z];", "256 registers"},
        {"", "float4 a[4000]; a[v.x] = v; return a[v.z];", "8192 scalars"},
        {"float4 k[4096];", "return k[v.x];", "64 KiB"},
    };
    for (const auto& [declarations, body, reason] : rows)
        EXPECT_THAT(survey_of(pixel_body(body, declarations)).program.refusal, HasSubstr(reason)) << body;
}

TEST(Lowering, ThePublicQueryCoversTheEntryPointsToo) {
    const InterpreterCoverage looping =
        interpreter_coverage(pixel_body("for (int i = 0; i < k.x; ++i) v *= v; return v;"));
    EXPECT_TRUE(looping);
    EXPECT_FALSE(looping.bounded);
    EXPECT_EQ(interpreter_coverage(pixel_body("return sin(v) * k;")).cost, 2U);
    const ShaderCode many =
        pixel_body("[unroll] for (int i = 0; i < 20; ++i) v += t[i][v.xy]; return v;", "Texture2D t[20];");
    EXPECT_THAT(interpreter_coverage(many).refusal, HasSubstr("textures"));
    const auto kernel_refusal = [](const std::string& body) {
        const std::string head = "RWStructuredBuffer<uint> u; [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex)";
        return interpreter_coverage(test::compile(head + "{" + body + "}", Stage::compute)).refusal;
    };
    EXPECT_EQ(kernel_refusal("u[i] += 1;"), "");
    EXPECT_THAT(kernel_refusal("u[i] = 1; u[2] = u[1];"), HasSubstr("what it has written"));
    EXPECT_THAT(kernel_refusal("InterlockedAdd(u[0], i);"), HasSubstr("atomic"));
    EXPECT_THAT(kernel_refusal("u[i] = 1; AllMemoryBarrierWithGroupSync();"), HasSubstr("wait for each other"));
}

TEST(Lowering, OnlyLiveInputsAndTexturesAreListed) {
    const ShaderCode code = test::compile(R"(
        Texture2D unread, read; SamplerState s;
        float4 main(float2 a : A, nointerpolation float2 b : B) : SV_Target {
            float4 lost = unread.Sample(s, a);
            clip(b.y);
            return read.SampleLevel(s, b.yy, 0, int2(1, 0));
        })",
                                          Stage::pixel);
    const Program program = survey_of(code).program;
    ASSERT_EQ(program.inputs.size(), 1U);
    EXPECT_EQ(program.inputs[0].location, 1U);
    EXPECT_TRUE(program.inputs[0].flat);
    EXPECT_EQ(program.inputs[0].registers & ~0xFF00U, 0U);
    ASSERT_EQ(program.textures.size(), 1U);
    EXPECT_EQ(code.reflection.resources[program.textures[0].texture.resource].name, "read");
    EXPECT_EQ(program.textures[0].offset_ops, 1U << static_cast<uint32_t>(TextureOp::level));
    EXPECT_TRUE(program.discards);
}

TEST(Lowering, TheCpuFindsAPositionFromWhatItKnows) {
    const ShaderCode code = test::compile(R"(
        float4 k[2]; Texture2D t;
        float4 main(float3 v : V) : SV_Position { return float4(k[v.x].yx * v.y + 1, dot(v, v), t[v.xy].x); })",
                                          Stage::vertex);
    const float k[8] = {0, 0, 0, 0, 5, 7};
    const std::span<const std::byte> bytes = std::as_bytes(std::span(k));
    Bytecode bytecode(code, {});
    const Program& program = bytecode.program({&bytes, 1});
    std::vector<uint32_t> block(program.size() / 4);
    program.write({&bytes, 1}, reinterpret_cast<std::byte*>(block.data()));
    const auto bits = [](float value) { return std::optional(std::bit_cast<uint32_t>(value)); };
    KnownRegisters registers;
    for (uint32_t i = 0; i < 3; ++i) registers[program.inputs.at(0).registers >> 8 * i & 0xFF] = bits(i + 1);
    execute_on_cpu(block, registers);
    const std::optional<uint32_t> wanted[] = {bits(15), bits(11), bits(14), {}};
    for (uint32_t i = 0; i < 4; ++i) EXPECT_EQ(registers[program.outputs.at(0).registers >> 8 * i & 0xFF], wanted[i]);
}

TEST(Lowering, DamagedSpirvGivesARefusalOrAProgramWithinTheLimits) {
    std::mt19937 random(1);
    uint32_t accepted = 0, refused = 0;
    for (uint32_t seed = 0; seed < 10; ++seed) {
        const Stage stage = seed % 2 ? Stage::pixel : Stage::vertex;
        const ShaderCode whole = test::compile(test::random_program(seed, stage), stage);
        for (int trial = 0; trial < 40; ++trial) {
            ShaderCode code = whole;
            uint32_t& word = code.spirv[random() % code.spirv.size()];
            word = trial % 4 ? random() % code.spirv[3] : word ^ 1U << random() % 32;
            Bytecode bytecode(code, {});
            const Program& program = bytecode.program({});
            ++(program.refusal.empty() ? accepted : refused);
            ASSERT_LE(program.size(), 16 * limits::rows);
            std::vector<std::byte> block(program.size());
            program.write({}, block.data());
        }
    }
    EXPECT_GT(accepted, 0U);
    EXPECT_GT(refused, 0U);
}

}  // namespace
}  // namespace planish::interpreter
