/// What Context::set_uniform, Effect::set and Program::set have in common.
#include <functional>

#include "planish/effect.h"
#include "planish/program.h"
#include "support/device.h"

namespace planish::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Each shader gives two elements of the top row of `wide`, and then of `square`.
class SettingUniforms : public DeviceTest {
protected:
    static constexpr std::array<float, 6> wide_rows{1, 2, 3, 4, 5, 6}, wide_columns{1, 4, 2, 5, 3, 6};
    static constexpr std::array<float, 16> square_rows{0, 7, 0, 8},
        square_columns{0, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0, 8};

    static std::string hlsl(const std::string& majority) {
        return majority + " float2x3 wide; " + majority + R"( float4x4 square;
            float4 main() : SV_Target { return float4(wide._12, wide._13, square._12, square._14); })";
    }

    Program glsl() {
        const GlslSource vertex{R"(#version 330
            void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); })",
                                Stage::vertex};
        const GlslSource pixel{R"(#version 330
            uniform mat3x2 wide; uniform mat4 square; uniform sampler2D image; out vec4 color;
            void main() { color = vec4(wide[1][0], wide[2][0], square[1][0], square[3][0]) + texture(image, vec2(0)).r; })",
                               Stage::pixel};
        return Program::link(device(), {vertex, pixel}).value();
    }

    /// `plain_is_rows` is the order of the language.
    void expect_every_order(bool plain_is_rows, const std::function<void(const char*, const Numbers&)>& set) {
        const Texture picture = target(1, 1, Format::rgba32_float);
        gpu().set_target(picture);
        for (const MatrixOrder order : {MatrixOrder::constructor, MatrixOrder::rows, MatrixOrder::columns}) {
            set("wide", std::array<float, 6>{});
            set("square", std::array<float, 16>{});
            const bool rows = order == MatrixOrder::constructor ? plain_is_rows : order == MatrixOrder::rows;
            set("wide", {rows ? wide_rows : wide_columns, order});
            set("square", {rows ? square_rows : square_columns, order});
            gpu().draw(3);
            EXPECT_THAT(read<float>(picture), ElementsAre(2, 3, 7, 8)) << static_cast<int>(order);
        }
    }
};

TEST_F(SettingUniforms, AShaderTakesMatricesInEitherOrderHoweverItStoresThem) {
    for (const char* majority : {"row_major", "column_major"}) {
        const Shader pixel = use_pixel_shader(hlsl(majority));
        expect_every_order(true,
                           [&](const char* name, const Numbers& values) { gpu().set_uniform(pixel, name, values); });
    }
}

TEST_F(SettingUniforms, AnEffectKeepsTheOrderUntilAPassIsUsed) {
    const std::string text = hlsl("") + "technique11 Draw { pass { SetPixelShader(CompileShader(ps_5_0, main())); } }";
    Effect effect = Effect::create(device(), ShaderSource::parse(text).value()).value();
    effect.set("wide", by_columns(wide_columns)).value();
    effect.set("square", by_rows(square_rows)).value();
    const Texture picture = target(1, 1, Format::rgba32_float);
    gpu().set_target(picture);
    gpu().set_shader(Stage::vertex, cover());
    effect.use(effect.pass().value()).value();
    gpu().draw(3);
    EXPECT_THAT(read<float>(picture), ElementsAre(2, 3, 7, 8));
    expect_every_order(true, [&](const char* name, const Numbers& values) { effect.set(name, values).value(); });
}

TEST_F(SettingUniforms, AProgramTakesMatricesInEitherOrder) {
    Program program = glsl();
    program.use();
    expect_every_order(false, [&](const char* name, const Numbers& values) { EXPECT_TRUE(program.set(name, values)); });
}

TEST_F(SettingUniforms, AProgramWarnsOfANearMissAndOfNoOtherName) {
    Program program = glsl();
    EXPECT_FALSE(program.set("fog_density", 1));
    EXPECT_FALSE(program.set("wide[9]", 1));
    EXPECT_TRUE(take_warnings().empty());
    EXPECT_FALSE(program.set_texture("imgae", {}));
    expect_warning(ErrorCode::unknown_uniform, "did you mean 'image'?");

    EXPECT_TRUE(program.find_uniform("square"));
    const Error error = program.find_uniform("sqare").error();
    EXPECT_EQ(error.code, ErrorCode::unknown_uniform);
    EXPECT_THAT(error.message, HasSubstr("did you mean 'square'?"));
}

}  // namespace
}  // namespace planish::test
