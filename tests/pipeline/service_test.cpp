#include <fmt/core.h>

#include <latch>

#include "pipeline/gate.h"

namespace planish::test {
namespace {

using Pipelines = GatedCompiles;

TEST_F(Pipelines, ShadersCompileElsewhereFromTheMomentTheyAreCreated) {
    std::promise<std::thread::id> compiler;
    null().on_compile = [&](std::string_view) { compiler.set_value(std::this_thread::get_id()); };
    shader(Stage::pixel, tint_hlsl);
    EXPECT_NE(compiler.get_future().get(), std::this_thread::get_id());
}

TEST_F(Pipelines, ADrawLinksAndTheOptimisedPipelineFollowsWithoutAWait) {
    hold("whole");
    gpu().set_target(target());
    use_pixel_shader(tint_hlsl);
    EXPECT_EQ(draw_once(), "l");
    gpu().set_blend({.targets = {{{.write_mask = 1}}}});
    EXPECT_EQ(draw_once(), "l");
    const uint64_t stalls = device().stall_report().count;

    release();
    device().wait_for_compiles();
    EXPECT_EQ(draw_once(), "w");
    EXPECT_EQ(gpu().statistics().linked_pipelines, 2);
    EXPECT_EQ(gpu().statistics().compiled_shaders, 2);
    EXPECT_EQ(device().stall_report().count, stalls);
}

TEST_F(Pipelines, ADrawDoesNotQueueBehindOtherCompiles) {
    hold("compute");
    for (unsigned i = 1; i <= 3 * std::thread::hardware_concurrency(); ++i)
        shader(Stage::compute, fmt::format("[numthreads({}, 1, 1)] void main() {{}}", i));
    gpu().set_target(target());
    use_pixel_shader(tint_hlsl);
    EXPECT_EQ(draw_once(), "l");
}

TEST_F(Pipelines, TheNewPipelinesOfABatchCompileAtOnce) {
    desc_.linking = Linking::whole;
    desc_.compile_threads = 4;
    std::latch all_running(3);
    null().on_compile = [&](std::string_view) { all_running.arrive_and_wait(); };
    gpu().set_target(target());
    for (int i = 0; i < 2; ++i) {
        use_pixel_shader(numbered(i));
        gpu().draw(3);
    }
    use_pixel_shader(numbered(2));
    EXPECT_EQ(draw_once(), "www");
}

TEST_F(Pipelines, EqualShadersAndLayoutsCompileOnceEvenAfterTheyAreDestroyed) {
    gpu().set_target(target());
    const Shader vertex = shader(Stage::vertex, "float4 main(float4 at : POSITION) : SV_Position { return at; }");
    for (const char* semantic : {"POSITION", "position", "Position"}) {
        const Shader pixel = shader(Stage::pixel, tint_hlsl);
        gpu().set_shaders(vertex, pixel);
        gpu().set_input_layout(layout({{semantic}}));
        draw_once();
        device().wait_for_compiles();
        device().destroy(pixel);
        gpu().finish();
    }
    EXPECT_EQ(gpu().statistics().compiled_shaders, 2);
    EXPECT_EQ(gpu().statistics().linked_pipelines, 1);
    EXPECT_EQ(gpu().statistics().compiled_pipelines, 1);
}

TEST_F(Pipelines, WhatDestroyedShadersLeaveIsBounded) {
    desc_.linking = Linking::fast;
    gpu().set_target(target());
    std::vector<int64_t> objects;
    for (int i = 0; i < 600; ++i) {
        const Shader pixel = use_pixel_shader(numbered(i));
        draw_once();
        device().destroy(pixel);
        gpu().finish();
        if (i % 300 == 299) objects.push_back(null().live_objects);
    }
    EXPECT_LE(objects[1], objects[0] + 3);  // A worker may not have let go of the last yet.
}

TEST_F(Pipelines, DestroyingAShaderCancelsItsCompile) {
    desc_.compile_threads = 1;
    hold("compute");
    shader(Stage::compute, "[numthreads(1, 1, 1)] void main() {}");
    device().destroy(shader(Stage::pixel, tint_hlsl));
    gpu().finish();
    release();
    device().wait_for_compiles();
    EXPECT_EQ(gpu().statistics().compiled_shaders, 0);
    EXPECT_TRUE(device().compile_progress().finished());
}

TEST_F(Pipelines, APipelineThatFailsDropsItsOwnWorkAndNoOther) {
    gpu().set_target(target());
    const Shader good = use_pixel_shader(tint_hlsl);
    draw_once();
    device().wait_for_compiles();

    null().refuses_pipelines = true;
    hold("part");
    use_pixel_shader(numbered(1));
    gpu().draw(3);
    gpu().draw(3);
    gpu().set_shader(Stage::pixel, good);
    gpu().draw(3);
    gpu().set_shader(Stage::compute, shader(Stage::compute, "[numthreads(1, 1, 1)] void main() {}"));
    gpu().dispatch(1);
    release();
    EXPECT_EQ(draw_once(), "ww");
    const auto refused = ::testing::Field(&Error::code, ErrorCode::unsupported_feature);
    EXPECT_THAT(take_errors(), ::testing::ElementsAre(refused, refused));
}

TEST_F(Pipelines, ACompileThatRanOutOfMemoryIsReportedAndThenTriedAgain) {
    null().refuses_pipelines = true;
    null().refuses_with = ErrorCode::out_of_memory;
    const DrawSetup setup{.vertex = cover(), .colors = {Format::rgba8_unorm}};
    if (!gpu().prepare(setup)) {
        device().wait_for_compiles();
        EXPECT_TRUE(gpu().prepare(setup));
    }
    gpu().set_shader(Stage::compute, shader(Stage::compute, "[numthreads(1, 1, 1)] void main() {}"));
    gpu().dispatch(1);
    gpu().flush();
    const auto ran_out = ::testing::Field(&Error::code, ErrorCode::out_of_memory);
    EXPECT_THAT(take_errors(), ::testing::ElementsAre(ran_out, ran_out));

    null().refuses_pipelines = false;
    gpu().dispatch(1);
    gpu().set_target(target());
    gpu().set_shaders(cover(), {});
    EXPECT_EQ(draw_once().size(), 1);
}

}  // namespace
}  // namespace planish::test
