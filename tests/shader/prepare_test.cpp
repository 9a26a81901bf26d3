#include "shader/prepare.h"

#include <random>

#include "spirv/modules.h"
#include "support/device.h"

namespace planish::test {
namespace {

/// It has an option and so a generic variant, and its input lies elsewhere than the output that feeds it.
ShaderCode with_every_pass() {
    return compile(R"(
        float gain;
        float4 main(float4 unread : COLOR, nointerpolation float2 uv : TEXCOORD) : SV_Target { return gain + uv.x * 0; })",
                   Stage::pixel, {.options = {{"gain", ScalarType::float32}}});
}

TEST(PrepareShader, GivesEachResultTheModuleOfItsWords) {
    const uint64_t reads = spirv::read_count;
    const PreparedShader prepared = prepare_shader(with_every_pass(), {.opengl = true});
    const ShaderCode generic = prepare_generic(prepared.canonical.code).value();
    EXPECT_TRUE(prepare_for_interpreter(prepared.canonical.code));
    EXPECT_EQ(spirv::read_count, reads + 1);
    for (const ShaderCode* code : {&prepared.canonical.code, &prepared.code, &generic})
        EXPECT_EQ(spirv::write(*code->parsed), code->spirv);
    EXPECT_FALSE(canonical_form(with_every_pass()).parsed) << "A caller may change the words.";
}

TEST(PrepareShader, FixesTheRoundingOfOpenGlsConventions) {
    const ShaderCode code = compile("float4 main(float4 p : POSITION) : SV_Position { return p; }", Stage::vertex);
    const PreparedShader plain = prepare_shader(code), turned = prepare_shader(code, {.opengl = true});
    EXPECT_NE(plain.canonical.digest, turned.canonical.digest);
    EXPECT_EQ(occurrences(checked_text(*plain.code.parsed), "NoContraction"), 0U);
    EXPECT_EQ(occurrences(checked_text(*turned.code.parsed), "NoContraction"), 2U);
}

TEST(PrepareShader, MakesAModuleOrNothingOfDamagedWords) {
    const ShaderCode whole = with_every_pass();
    std::mt19937 random(1);
    uint32_t modules = 0;
    constexpr uint32_t trials = 1000;
    for (uint32_t trial = 0; trial < trials; ++trial) {
        ShaderCode code = whole;
        uint32_t& word = code.spirv[5 + random() % (code.spirv.size() - 5)];
        word = trial % 2 ? random() % whole.spirv[3] : word ^ 1U << random() % 32;
        const PreparedShader prepared = prepare_shader(code, {.opengl = trial % 3 == 0});
        ASSERT_EQ(spirv::read(prepared.code.spirv).has_value(), prepared.code.parsed != nullptr) << trial;
        modules += prepare_generic(prepared.canonical.code) && prepare_for_interpreter(code);
    }
    EXPECT_GT(modules, 0U);
    EXPECT_LT(modules, trials);
}

using DamagedShader = DeviceTest;

TEST_F(DamagedShader, GivesAnErrorAndNoExceptionUnderOpenGlsConventions) {
    desc_.conventions = Conventions::opengl;
    ShaderCode code = with_every_pass();
    spirv::Module module = spirv::read(code.spirv).value();
    module.annotations.add({.op = spv::OpDecorate, .operands = {module.bound, spv::DecorationFlat}});
    code.spirv = spirv::write(module);
    const Result<Shader> pixel = device().create_shader(code);
    if (pixel) gpu().prepare({.vertex = cover(), .pixel = *pixel, .colors = {Format::rgba8_unorm}});
    EXPECT_EQ(pixel ? take_errors().at(0).code : pixel.error().code, ErrorCode::invalid_shader);
}

struct ReadOnce : DeviceTest, testing::WithParamInterface<Conventions> {};

TEST_P(ReadOnce, OnTheWayToVulkan) {
    desc_.backend = Backend::vulkan;
    desc_.conventions = GetParam();
    desc_.interpreter = Interpreter::never;
    desc_.force = Force::generic;
    const Texture picture = target();
    gpu().set_targets({.colors = {picture}});
    const uint64_t reads = spirv::read_count;
    const OptionValue gain[] = {{"gain", 1}};
    gpu().set_shaders(cover(), device().create_shader(with_every_pass(), {.options = gain}).value());
    gpu().draw(3);
    EXPECT_THAT(read<Rgba>(picture), testing::Each(Rgba{255, 255, 255, 255}));
    device().wait_for_compiles();
    EXPECT_EQ(spirv::read_count, reads + 2);
}

INSTANTIATE_TEST_SUITE_P(Each, ReadOnce, testing::Values(Conventions::direct3d, Conventions::opengl));

}  // namespace
}  // namespace planish::test
