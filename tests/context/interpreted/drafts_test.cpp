// Draws with shaders that no worker has prepared yet, because the only one is held up.
#include <future>

#include "device/state.h"
#include "spirv/module.h"
#include "support/device.h"

namespace planish::test {
namespace {

class Drafts : public DeviceTest {
protected:
    Drafts() {
        desc_.interpreter = Interpreter::always;
        desc_.compile_threads = 1;
    }

    void SetUp() override {
        cover();
        device().wait_for_compiles();
        gpu().set_target(picture_ = target(2, 2));
        gate_ = make_job([released = release_.get_future().share()] { released.wait(); });
        state().pipelines.compiler().post(Priority::waiting, gate_);
    }
    void release() {
        if (std::exchange(gate_, nullptr)) release_.set_value();
    }
    void TearDown() override {
        release();
        DeviceTest::TearDown();
    }

    Device::State& state() { return Device::State::of(device()); }
    bool is_draft(Shader handle) { return state().shaders.find(handle)->draft; }
    Texture texel(Rgba color) { return texture({.width = 1, .height = 1, .data = color}); }

    Texture picture_;

private:
    std::promise<void> release_;
    std::shared_ptr<Job> gate_;
};

TEST_F(Drafts, AFirstDrawWaitsForNoPassAndTheCodeIsReadOnce) {
    const uint64_t reads = spirv::read_count;
    const Shader pixel = use_pixel_shader(tint_hlsl);
    gpu().set_uniform(pixel, "tint", Float4{1, 0.2F, 0.4F, 0.6F});
    gpu().draw(3);
    EXPECT_THAT(read<Rgba>(picture_), testing::Each(Rgba{255, 51, 102, 153}));
    EXPECT_TRUE(is_draft(pixel));
    EXPECT_FALSE(device().ready(pixel));

    // Its pipeline is built without another draw.
    release();
    device().wait_for_compiles();
    EXPECT_TRUE(gpu().prepare({.vertex = cover(), .pixel = pixel, .colors = {Format::rgba8_unorm}}));
    EXPECT_EQ(spirv::read_count, reads + 1);
}

// The canonical form drops a buffer, a texture and an input here, and reverses the others.
TEST_F(Drafts, UniformsAndBytecodeOutliveTheRenumbering) {
    const Shader vertex = shader(Stage::vertex, R"(
        float4 main(float4 unread : UNREAD, float4 tint : TINT, float2 at : AT, out float4 v : V) : SV_Position {
            float4 position = float4(at, 0, 1);
            v = tint * position.w;
            return position;
        })");
    const Shader pixel = shader(Stage::pixel, R"(
        cbuffer Dead { float4 lost; }; cbuffer A { float4 a; }; cbuffer B { float4 b; };
        Texture2D dead, first, second; SamplerState s;
        float4 main(float4 v : V) : SV_Target {
            float4 color = dead.Sample(s, 0) * lost;
            color = float4(second.Sample(s, 0).x * b.x, first.Sample(s, 0).y * a.y, v.zw);
            return color;
        })");
    gpu().set_shaders(vertex, pixel);
    gpu().set_uniform(pixel, "a", Float4{0, 0.5F});
    gpu().set_uniform(pixel, "b", Float4{0.25F});
    gpu().set_texture(Stage::pixel, 1, texel({0, 200, 0, 0}));
    gpu().set_texture(Stage::pixel, 2, texel({240, 0, 0, 0}));
    gpu().set_input_layout(
        layout({{"UNREAD", 0, Format::r32_float}, {"TINT", 0, Format::rgba8_unorm}, {"AT", 0, Format::rg32_float}}));
    const auto tint = std::bit_cast<float>(Rgba{1, 2, 30, 40});
    gpu().set_vertex_buffer(0, buffer({.data = std::array<float, 12>{0, tint, -1, 1, 0, tint, 3, 1, 0, tint, -1, -3}}),
                            16);
    const auto expect_drawn = [&](bool as_draft, uint64_t interpreted) {
        gpu().clear(picture_);
        gpu().draw(3);
        EXPECT_THAT(read<Rgba>(picture_), testing::Each(Rgba{60, 100, 30, 40}));
        EXPECT_EQ(is_draft(pixel), as_draft);
        EXPECT_EQ(gpu().statistics().interpreted_draws, interpreted);
    };
    expect_drawn(true, 1);
    for (const Shader each : {vertex, pixel}) state().pipelines.prepare(state().shaders.find(each)->shader);
    expect_drawn(false, 2);
    release();
    device().wait_for_compiles();
    expect_drawn(false, 2);
}

TEST_F(Drafts, AFaultInDeadCodeIsNoneAndOneInLiveCodeIsReportedOnce) {
    gpu().set_constant_buffer(Stage::pixel, 0, buffer({.size = 16}));
    gpu().set_shaders(cover(), shader(Stage::pixel, R"(
        cbuffer Large { float4 k[9]; };
        float4 main(float4 never_written : MISSING) : SV_Target { float4 unused = k[8] * never_written; return 0.2; })"));
    gpu().draw(3);
    use_pixel_shader("cbuffer Large { float4 k[9]; }; float4 main() : SV_Target { float4 unused = k[8]; return 0.4; }");
    gpu().draw(3);
    EXPECT_THAT(read<Rgba>(picture_), testing::Each(Rgba{102, 102, 102, 102}));
    EXPECT_EQ(gpu().statistics().interpreted_draws, 2);
    EXPECT_THAT(take_errors(), testing::IsEmpty());

    gpu().set_shader(Stage::vertex,
                     shader(Stage::vertex, "float4 main(float4 at : UNFED) : SV_Position { return at; }"));
    gpu().draw(3);
    EXPECT_THAT(take_errors(), testing::ElementsAre(testing::Field(&Error::code, ErrorCode::input_layout_mismatch)));
}

TEST_F(Drafts, AShortVertexBufferThatOnlyDeadCodeReadsIsNoFault) {
    gpu().set_vertex_buffer(0, buffer({.data = std::array<float, 6>{-1, 1, 3, 1, -1, -3}}), 8);
    gpu().set_vertex_buffer(1, buffer({.size = 4}), 4);
    for (const uint32_t instance_step : {0U, 1U}) {
        const std::string depth = instance_step ? "0.5" : "0.25";
        const Shader vertex = shader(Stage::vertex,
                                     "float4 main(float2 at : AT, float unread : UNREAD) : SV_Position {"
                                     "return float4(at, " +
                                         depth + ", 1); }");
        gpu().set_shaders(vertex, shader(Stage::pixel, "float4 main() : SV_Target { return " + depth + " * 0.8; }"));
        gpu().set_input_layout(
            layout({{"AT", 0, Format::rg32_float}, {"UNREAD", 0, Format::r32_float, 1, 0, instance_step}}));
        gpu().draw_instanced(3, 2);
        const uint8_t gray = instance_step ? 102 : 51;
        EXPECT_THAT(read<Rgba>(picture_), testing::Each(Rgba{gray, gray, gray, gray}));
    }
    EXPECT_THAT(take_errors(), testing::IsEmpty());
}

TEST_F(Drafts, AfterAShaderThatWasKnownADrawLooksForTheCompiledOne) {
    const Shader known = shader(Stage::vertex, cover_hlsl), twin = shader(Stage::vertex, cover_hlsl);
    state().pipelines.prepare(state().shaders.find(known)->shader);
    gpu().set_shaders(twin, {});
    gpu().draw(3);
    EXPECT_FALSE(is_draft(twin));
    EXPECT_EQ(gpu().statistics().interpreted_draws, 0);
}

}  // namespace
}  // namespace planish::test
