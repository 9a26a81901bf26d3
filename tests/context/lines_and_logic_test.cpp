/// Wide lines and logic operations, which change the program's shaders where the device lacks them.
#include "device/state.h"
#include "planish/program.h"
#include "support/device.h"

namespace planish::test {
namespace {

class WideLines : public DeviceTest {
protected:
    /// From (1.25, 3.5) to (5.25, 3.5), and from (9.5, 1.25) to (9.5, 6.25), in a target of 12 by 8.
    void SetUp() override {
        vertex_ = shader(Stage::vertex, R"(
            float2 ends[4];
            float4 main(uint id : SV_VertexID) : SV_Position {
                return float4(ends[id] / float2(6, -4) + float2(-1, 1), 0.5, 1) * (1 + id);
            })");
        gpu().set_uniform(vertex_, "ends", std::array{1.25F, 3.5F, 5.25F, 3.5F, 9.5F, 1.25F, 9.5F, 6.25F});
        gpu().set_topology(Topology::lines);
    }

    /// A thin line's pixels, repeated along its minor axis.
    static std::vector<float> widened(const std::vector<float>& thin, int reach) {
        std::vector<float> wide(thin.size());
        for (int at = 0; at < 96; ++at) {
            for (int shift = -reach; shift <= reach && thin[at] != 0; ++shift)
                wide[at + shift * (at % 12 < 8 ? 12 : 1)] += thin[at];
        }
        return wide;
    }

    Shader vertex_;
};

TEST_F(WideLines, RepeatTheThinLineAlongItsMinorAxis) {
    const Shader pixel = shader(Stage::pixel, tint_hlsl);
    const Texture picture = target(12, 8, Format::r32_float);
    gpu().set_target(picture);
    gpu().set_shaders(vertex_, pixel);
    gpu().set_blend({.targets = {TargetBlend{.color = {BlendFactor::one, BlendFactor::one}}}});
    for (const float width : {3.0F, 4.6F}) {
        gpu().set_uniform(pixel, "tint", width);
        gpu().set_raster({});
        gpu().clear(picture);
        gpu().draw(4);
        const std::vector<float> thin = read<float>(picture);
        EXPECT_EQ(std::count(thin.begin(), thin.end(), width), 9);
        gpu().set_raster({.line_width = width});
        gpu().clear(picture);
        gpu().draw(4);
        EXPECT_EQ(read<float>(picture), widened(thin, width == 3 ? 1 : 2));
    }
}

TEST_F(WideLines, WriteDepthWithoutAPixelShader) {
    const Texture depth = target(12, 8, Format::d32_float);
    gpu().set_target({}, depth);
    gpu().set_shaders(vertex_, {});
    gpu().set_depth_stencil({.depth = Compare::always});
    gpu().draw(4);
    const std::vector<float> thin = read<float>(depth);
    gpu().set_raster({.line_width = 3});
    gpu().draw(4);
    EXPECT_THAT(read<float>(depth), testing::Pointwise(testing::FloatEq(), widened(thin, 1)));
}

TEST_F(WideLines, SeeTheEndOfALongArrayThatWasZeroAtTheLastDraw) {
    const Shader vertex = shader(Stage::vertex, R"(
        uint first;
        float4 ends[256];
        float4 main(uint id : SV_VertexID) : SV_Position { return ends[first + id]; })");
    const Texture depth = target(4, 4, Format::d32_float);
    gpu().set_target({}, depth);
    gpu().set_shaders(vertex, {});
    gpu().set_depth_stencil({.depth = Compare::always});
    gpu().set_raster({.line_width = 3});
    std::vector<Float4> ends;
    for (const auto& [first, z] : {std::pair(0U, 0.25F), std::pair(254U, 0.75F)}) {
        ends.resize(first);
        ends.insert(ends.end(), {Float4{-1, 0.25F, z, 1}, Float4{1, 0.25F, z, 1}});
        gpu().set_uniform(vertex, "first", first);
        gpu().set_uniform_bytes(device().find_uniform(vertex, "ends").value(), ends);
        gpu().draw(2);
        EXPECT_FLOAT_EQ(read<float>(depth)[5], z);
    }
}

/// The parameter takes logic operations away from a device that has them.
class Logic : public DeviceTest, public testing::WithParamInterface<bool> {
protected:
    void SetUp() override { Device::State::of(device()).backend->quirks.lacks_logic_ops |= GetParam(); }
};

INSTANTIATE_TEST_SUITE_P(Each, Logic, testing::Bool());

TEST_P(Logic, EveryOperationFollowsOpenGlsTable) {
    constexpr int s = 0b1100'0101, d = 0b1010'0011;
    constexpr int results[] = {s,     0,        ~0,    ~s,       d,      ~d,     s & d,  ~(s & d),
                               s | d, ~(s | d), s ^ d, ~(s ^ d), s & ~d, ~s & d, s | ~d, ~s | d};
    const Texture color = target(), numbers = target(1, 1, Format::r8_sint), real = target(1, 1, Format::r32_float);
    const Shader pixel = use_pixel_shader(R"(
        int bits;
        void main(out float4 color : SV_Target0, out int number : SV_Target1, out float real : SV_Target2) {
            color = bits / 255.0;
            number = bits - 256;
            real = bits;
        })");
    gpu().set_uniform(pixel, "bits", s);
    gpu().set_targets({.colors = {color, numbers, real}});
    for (uint8_t op = 1; op < 16; ++op) {
        SCOPED_TRACE(int{op});
        gpu().clear(color, {d / 255.0, d / 255.0, 0, 0});
        gpu().clear(numbers, {d - 256});
        gpu().set_blend({.targets = {TargetBlend{.color = {BlendFactor::one, BlendFactor::one},
                                                 .write_mask = 0b0001,
                                                 .logic = static_cast<LogicOp>(op)}}});
        gpu().draw(3);
        const auto result = static_cast<uint8_t>(results[op]);
        EXPECT_THAT(read<Rgba>(color), testing::ElementsAre(Rgba{result, d, 0, 0}));
        EXPECT_THAT(read<uint8_t>(numbers), testing::ElementsAre(result));
        EXPECT_THAT(read<float>(real), testing::ElementsAre(s));
    }
}

TEST_P(Logic, EachPrimitiveSeesThoseBeforeItInEverySample) {
    const Shader vertex = shader(Stage::vertex, R"(
        float4 main(uint id : SV_VertexID, out nointerpolation float bits : BITS) : SV_Position {
            bits = (3 << id / 3) / 255.0;
            return float4(id % 3 == 1 ? 3 : -1, id % 3 == 2 ? 3 : -1, 0, 1);
        })");
    gpu().set_shaders(
        vertex, shader(Stage::pixel, "float4 main(nointerpolation float bits : BITS) : SV_Target { return bits; }"));
    gpu().set_blend({.targets = {TargetBlend{.logic = LogicOp::xor_}}});
    const Texture single = target(), samples = texture({.samples = 4});
    gpu().set_target(single);
    gpu().draw(9);
    EXPECT_THAT(read<uint8_t>(single), testing::Each(3 ^ 6 ^ 12));
    EXPECT_EQ(gpu().statistics().render_passes == 1, !Device::State::of(device()).backend->quirks.lacks_logic_ops);
    gpu().set_target(samples);
    gpu().draw_indirect(buffer({.size = 5000, .data = std::array{6, 1, 0, 0}}));
    gpu().resolve(single, samples);
    EXPECT_THAT(read<uint8_t>(single), testing::Each(3 ^ 6));
}

TEST_P(Logic, AGlslProgramKeepsItsUniformsTexturesAndFlatInputsInWideLines) {
    close();
    desc_.conventions = Conventions::opengl;
    SetUp();
    const std::string vertex = R"(#version 330
        uniform float unused, y;
        flat out int ids[2];
        void main() {
            ids = int[](0, gl_VertexID + 1);
            gl_Position = vec4(gl_VertexID * 2 - 1, y, 0, 1);
        })";
    const std::string fragment = R"(#version 330
        uniform int scale;
        uniform isampler2D image;
        flat in int ids[2];
        out int colour;
        void main() { colour = ids[1] * scale + texelFetch(image, ivec2(gl_FragCoord.x, 0), 0).r; })";
    Program program = Program::link(device(), {{vertex, Stage::vertex}, {fragment, Stage::pixel}}).value();
    program.use();
    program.set_texture("image", texture({.format = Format::r32_sint, .width = 2, .data = std::array{0, 1}}));
    const Texture picture = target(2, 4, Format::r32_sint);
    gpu().set_target(picture);
    gpu().set_topology(Topology::lines);
    gpu().set_raster({.line_width = 2});
    gpu().set_blend({.targets = {TargetBlend{.logic = LogicOp::or_}}});
    for (const auto& [y, scale] : {std::pair(-0.5F, 2), std::pair(0.0F, 8)}) {
        program.set("y", y);
        program.set("scale", scale);
        gpu().draw(2);
    }
    const std::vector<int> pixels = read<int>(picture);
    EXPECT_THAT((std::array{pixels[0], pixels[2], pixels[4], pixels[6]}), testing::ElementsAre(4, 4 | 16, 16, 0));
}

class InterpretedFeatures : public WideLines {
protected:
    InterpretedFeatures() { desc_.force = Force::interpreter; }
};

TEST_F(InterpretedFeatures, AClearABlitWideLinesAndALogicOperationNeedNoCompiledShader) {
    const Texture first = target(12, 8, Format::r8_uint), second = target(12, 8, Format::r8_uint);
    gpu().set_target(first);
    gpu().set_scissor({0, 0, 12, 4});
    gpu().clear_targets({.colors = {Color{6}}});
    gpu().blit({second, first, Corners{0, 8, 12, 0}});
    gpu().set_target(second);
    gpu().set_scissor({3, 0, 1, 8});
    gpu().set_shaders(vertex_, shader(Stage::pixel, "uint main() : SV_Target { return 3; }"));
    gpu().set_raster({.line_width = 3});
    gpu().set_blend({.targets = {TargetBlend{.logic = LogicOp::xor_}}});
    gpu().draw(2);

    const std::vector<uint8_t> pixels = read<uint8_t>(second);
    std::vector<uint8_t> column;
    for (size_t row = 0; row < 8; ++row) column.push_back(pixels[12 * row + 3]);
    EXPECT_THAT(column, testing::ElementsAre(0, 0, 3, 3, 3 ^ 6, 6, 6, 6));
    EXPECT_EQ(gpu().statistics().interpreted_draws, 8);
}

}  // namespace
}  // namespace planish::test
