// The interpreter as a rung: on a real back end, while the only compile thread is held up.
#include <fmt/core.h>

#include <future>

#include "context/interpreted/both_ways.h"

namespace planish::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class InterpreterRung : public BothWays {
protected:
    InterpreterRung() {
        desc_.stalls = StallPolicy::ladder;
        desc_.interpreter = Interpreter::always;
        desc_.compile_threads = 1;
    }

    /// Has the interpreter's pipelines made for a target, and then lets no compile begin until release().
    void start_with(Texture picture, Texture depth = {}) {
        gpu().set_target(picture_ = picture, depth);
        draw_tint({});
        gpu().set_shaders(cover(), {});
        gpu().draw(3);
        gpu().finish();
        device().wait_for_compiles();
        interpret(false);
        interpreting()->takes_times = false;
        gate_ =
            std::make_shared<Task<bool>>([released = release_.get_future().share()] { return released.wait(), true; });
        inside().state.device.pipelines.compiler().post(Priority::waiting, gate_);
        stalls_ = device().stall_report().count;
        draws_ = gpu().statistics().interpreted_draws;
    }
    void release() {
        if (std::exchange(gate_, nullptr)) release_.set_value();
    }
    void TearDown() override {
        release();
        BothWays::TearDown();
    }

    uint64_t interpreted() { return gpu().statistics().interpreted_draws - draws_; }

    /// The causes of the stalls since start_with(), and of the waits that this batch has yet to make.
    std::vector<StallCause> causes() {
        std::vector<StallCause> all;
        const StallReport report = device().stall_report();
        for (const Stall& stall : std::span(report.stalls).subspan(stalls_)) all.push_back(stall.cause);
        for (const auto& promised : inside().batches.promises()) all.push_back(promised.promise.stall.cause);
        return all;
    }

    /// Makes the model take this long for a step, in place of the real speed.
    void set_speed(std::chrono::nanoseconds step) {
        for (int i = 0; i < 8; ++i) interpreting()->model.correct({.vertex_steps = 1e9}, 1e9 * step);
    }

    /// Each instance is a triangle of this size over the first pixel. Its pixel shader is new.
    void draw_triangles(float size, uint32_t instances) {
        const Shader vertex = shader(Stage::vertex, R"(
            float size;
            float4 main(uint id : SV_VertexID) : SV_Position {
                return float4(-1 + (id == 1) * size, 1 - (id == 2) * size, 0, 1);
            })");
        const std::string pixel =
            fmt::format("float4 main(float4 p : SV_Position) : SV_Target {{ return p * {}; }}", ++pixels_);
        gpu().set_shaders(vertex, shader(Stage::pixel, pixel));
        gpu().set_uniform(vertex, "size", size);
        gpu().draw_instanced(3, instances);
    }

    Texture picture_;

private:
    std::promise<void> release_;
    std::shared_ptr<Job> gate_;
    uint64_t stalls_ = 0, draws_ = 0;
    int pixels_ = 1;
};

TEST_F(InterpreterRung, DrawsANewShaderAtOnceAndGivesWayToItsPipeline) {
    start_with(target(2, 1));
    const Shader pixel = use_pixel_shader("float4 c; float4 main() : SV_Target { return c.wzyx * 0.2; }");
    gpu().set_uniform(pixel, "c", Float4{1, 2, 3, 4});
    gpu().draw(3);
    EXPECT_THAT(read<Rgba>(picture_), testing::Each(Rgba{204, 153, 102, 51}));
    EXPECT_THAT(causes(), IsEmpty());

    // The two halves are drawn in one pass, with no state set between them but the viewport.
    gpu().set_uniform(pixel, "c", Float4{5, 0, 0, 1});
    gpu().set_viewport({0, 0, 1, 1});
    gpu().draw(3);
    release();
    device().wait_for_compiles();
    gpu().set_viewport({1, 0, 1, 1});
    gpu().draw(3);
    EXPECT_THAT(read<Rgba>(picture_), testing::Each(Rgba{51, 0, 0, 255}));
    EXPECT_EQ(interpreted(), 2);
}

TEST_F(InterpreterRung, HasItsCommonPipelinesBeforeAnyDraw) {
    desc_.compile_threads = 4;  // They are then asked for while their parts still compile.
    device().wait_for_compiles();
    const Statistics made = gpu().statistics();
    EXPECT_GE(made.linked_pipelines + made.compiled_pipelines, 2);
}

TEST_F(InterpreterRung, WhatItCannotRunWaitsAndSaysWhy) {
    start_with(target());
    use_pixel_shader("float4 main(float4 p : SV_Position) : SV_Target { while (p.x < 9) p.x *= 2; return p.x / 16; }");
    gpu().draw(3);
    // The same pipeline is sought again.
    gpu().set_topology(Topology::lines);
    gpu().set_topology(Topology::triangles);
    gpu().draw(3);
    use_pixel_shader("float4 main() : SV_Target { return 0.4; }");
    gpu().draw_indirect(buffer({.data = std::array{3, 1, 0, 0}}));
    EXPECT_THAT(causes(), ElementsAre(StallCause::unbounded_loop, StallCause::link, StallCause::unsupported));
    release();
    EXPECT_THAT(read<Rgba>(picture_), ElementsAre(Rgba{102, 102, 102, 102}));
    EXPECT_EQ(interpreted(), 0);
}

TEST_F(InterpreterRung, TheProcessorFindsWhatASpriteCovers) {
    start_with(target(512, 512));
    set_speed(std::chrono::nanoseconds(500));
    gpu().set_shaders(shader(Stage::vertex, R"(
        float2x2 turn;
        float4 main(float2 at : AT, float4 tint : TINT, out float4 v : V) : SV_Position {
            v = tint;
            return float4(mul(turn, at), 0, 1) * 2;
        })"),
                      shader(Stage::pixel, "float4 main(float4 v : V) : SV_Target { return v; }"));
    gpu().set_input_layout(layout({{"TINT", 0, Format::rgba8_unorm}, {"AT", 0, Format::rg32_float}}));
    gpu().set_vertex_buffer(0, buffer({.data = std::array<float, 12>{1, 0, 0, 1, 1, 0, 1, 0, 1, 1, 1, 1}}), 12);
    gpu().set_index_buffer(buffer({.data = std::array<uint16_t, 6>{0, 1, 2, 2, 1, 3}}), IndexType::uint16);
    for (const float size : {0.05F, 1.0F}) {
        gpu().set_uniform(inside().state.bound.of(Stage::vertex).shader, "turn", Float4{size, 0, 0, size});
        gpu().draw_indexed(6);
        EXPECT_EQ(interpreted(), 1);
    }
    EXPECT_THAT(causes(), ElementsAre(testing::AnyOf(StallCause::too_heavy, StallCause::over_budget)));
}

TEST_F(InterpreterRung, ADrawThatMightCoverTooMuchIsCountedFirst) {
    start_with(target(64, 64));
    set_speed(std::chrono::nanoseconds(10));
    const Query query = device().create_query(QueryType::occlusion).value();
    gpu().begin_query(query);
    draw_triangles(0.04F, 2000);
    gpu().end_query(query);
    EXPECT_THAT(causes(), ElementsAre(StallCause::round_trip));
    EXPECT_EQ(gpu().query_result(query, true), 2000);
    EXPECT_EQ(inside().state.draw.pixels, 2000);
    EXPECT_THAT(read<Rgba>(picture_)[1], Rgba{});
}

TEST_F(InterpreterRung, ADrawThatWouldTripATimeoutWaits) {
    start_with(target(128, 128));
    set_speed(std::chrono::nanoseconds(50));
    draw_triangles(4, 200);
    EXPECT_THAT(causes(), ElementsAre(StallCause::round_trip, StallCause::too_heavy));
    EXPECT_EQ(interpreted(), 0);
}

TEST_F(InterpreterRung, AMeshIsChargedForAllTheLayersThatItIsKnownToHave) {
    start_with(target(256, 256), target(256, 256, Format::d32_float));
    set_speed(std::chrono::nanoseconds(1));
    gpu().set_depth_stencil({.depth = Compare::less_equal});
    gpu().set_input_layout(layout({{"AT", 0, Format::rg32_float}}));
    std::vector<float> corners;
    for (int i = 0; i < 160; ++i) corners.insert(corners.end(), {-1, 1, 3, 1, -1, -3});
    gpu().set_vertex_buffer(0, buffer({.data = corners}), 8);
    gpu().set_shaders(shader(Stage::vertex, "float4 main(float4 at : AT) : SV_Position { return at; }"),
                      shader(Stage::pixel, "float4 main(float4 p : SV_Position) : SV_Target { return p * p; }"));
    gpu().draw(480);
    EXPECT_THAT(causes(), ElementsAre(testing::AnyOf(StallCause::too_heavy, StallCause::over_budget)));
}

TEST_F(InterpreterRung, TheProcessorsTimeComesOutOfTheBudget) {
    start_with(target());
    interpreting()->takes_times = true;
    use_pixel_shader("float4 main() : SV_Target { return 0.6; }");
    for (int i = 0; i < 1'000'000 && inside().batches.promises().empty(); ++i) gpu().draw(0);
    EXPECT_THAT(causes(), ElementsAre(StallCause::over_budget));
}

TEST_F(InterpreterRung, TimestampsCorrectTheModel) {
    start_with(target(256, 256));
    interpreting()->takes_times = true;
    set_speed(std::chrono::nanoseconds(1));
    const interpreter::Workload screen{.pixel_steps = 1, .primitives = 9, .area = 1e6, .most_pixels = 9e6};
    const auto before = interpreting()->model.expected(screen);
    draw_triangles(4, 1);
    gpu().finish();
    gpu().draw(0);
    EXPECT_NE(interpreting()->model.expected(screen), before);
}

TEST_F(InterpreterRung, ASoftwareRasteriserHasNoneUnlessAsked) {
    desc_ = {.backend = backend_under_test()};
    EXPECT_EQ(interpreting() == nullptr, device().info().software);
}

}  // namespace
}  // namespace planish::test
