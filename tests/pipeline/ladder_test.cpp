

#include "pipeline/gate.h"

namespace planish::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;

class Ladder : public GatedCompiles {
protected:
    /// Draws while the pixel shader compiles, and lets it end only once the submitting thread has it to wait for.
    void draw_with_a_late_shader() {
        gpu().set_shaders(cover(), {});
        device().wait_for_compiles();
        hold("part");
        gpu().set_shader(Stage::pixel,
                         device().create_shader(compile(tint_hlsl, Stage::pixel), {.label = "late"}).value());
        gpu().draw(3);
    }
    void flush_and_release_later() {
        const std::jthread later([this] { std::this_thread::sleep_for(std::chrono::milliseconds(200)), release(); });
        gpu().flush();
    }
    Texture back_buffer(Format format = Format::rgba8_unorm) {
        return texture({.format = format, .present_only = true});
    }
};

TEST_F(Ladder, AStallIsReportedWithItsFrameShaderAndCause) {
    desc_.stalls = StallPolicy::wait;
    gpu().set_target(target());
    gpu().end_frame();
    draw_with_a_late_shader();
    EXPECT_EQ(device().stall_report().count, 0) << "the draw itself returns at once";
    flush_and_release_later();

    const StallReport report = device().stall_report();
    ASSERT_THAT(report.stalls, ElementsAre(AllOf(Field(&Stall::frame, 1), Field(&Stall::shader, "late"),
                                                 Field(&Stall::cause, StallCause::policy))));
    EXPECT_GT(report.stalls[0].ns, 0);
    EXPECT_EQ(report.total_ns, report.stalls[0].ns);
    EXPECT_EQ(report.longest_ns, report.stalls[0].ns);
    EXPECT_THAT(to_string(report), AllOf(HasSubstr("1 stall, "), HasSubstr(" ms for 'late': policy\n")));
    EXPECT_EQ(null().drawn_with, "l");
}

TEST_F(Ladder, AShaderThatIsReadyByTheFlushCostsNoStall) {
    gpu().set_target(target());
    draw_with_a_late_shader();
    release();
    device().wait_for_compiles();
    gpu().flush();
    EXPECT_EQ(device().stall_report().count, 0);
    EXPECT_EQ(null().drawn_with, "l");
}

TEST_F(Ladder, SkippingLeavesOutOnlyWhatNothingCanRead) {
    desc_.stalls = StallPolicy::skip;
    const Texture shown = back_buffer();
    gpu().set_target(shown, back_buffer(Format::d32_float));
    draw_with_a_late_shader();
    EXPECT_EQ(gpu().statistics().skipped_draws, 1);

    const Query query = device().create_query(QueryType::occlusion).value();
    gpu().begin_query(query);
    gpu().draw(3);
    gpu().end_query(query);
    gpu().set_target(shown, target(1, 1, Format::d32_float));
    gpu().draw(3);
    gpu().set_target(target());
    gpu().draw(3);
    release();
    gpu().flush();
    EXPECT_EQ(gpu().statistics().skipped_draws, 1);
    EXPECT_EQ(null().drawn_with, "lll");
}

TEST_F(Ladder, NothingIsSkippedUnlessThePolicySaysSo) {
    gpu().set_target(back_buffer());
    draw_with_a_late_shader();
    release();
    gpu().flush();
    EXPECT_EQ(null().drawn_with, "l");
}

TEST_F(Ladder, APresentOnlyTextureCannotBeReadInAnyWay) {
    const Texture shown = back_buffer(), other = target();
    EXPECT_EQ(gpu().read(shown).error().code, ErrorCode::wrong_usage);
    gpu().copy(other, shown);
    gpu().resolve(other, texture({.samples = 4, .present_only = true}));
    gpu().set_target(other);
    use_pixel_shader(sample_hlsl);
    gpu().set_texture(Stage::pixel, 0, shown);
    gpu().draw(3);
    gpu().set_target(other, back_buffer(Format::d32_float));
    gpu().draw(3);
    const std::vector<Error> errors = take_errors();
    EXPECT_EQ(errors.size(), 4);
    EXPECT_THAT(errors, ::testing::Each(Field(&Error::message, HasSubstr("present_only"))));
}

TEST_F(Ladder, APreparedPipelineIsTheOneThatItsDrawTakes) {
    desc_.linking = Linking::whole;
    hold("whole");
    const DrawSetup setup{.vertex = cover(),
                          .pixel = shader(Stage::pixel, tint_hlsl),
                          .colors = {Format::rgba16_float},
                          .topology = Topology::triangle_fan,
                          .blend = {.targets = {{{.write_mask = 3}}}}};
    EXPECT_FALSE(gpu().prepare(setup));
    EXPECT_FALSE(device().compile_progress().finished());
    release();
    device().wait_for_compiles();
    EXPECT_TRUE(gpu().prepare(setup));
    EXPECT_TRUE(device().compile_progress().finished());

    gpu().set_target(target(1, 1, Format::rgba16_float));
    gpu().set_shaders(setup.vertex, setup.pixel);
    gpu().set_topology(setup.topology);
    gpu().set_blend(setup.blend);
    draw_once();
    EXPECT_EQ(gpu().statistics().compiled_pipelines, 1);
    EXPECT_EQ(device().stall_report().count, 0);
}

TEST_F(Ladder, PreparingWhatCannotBeDrawnNamesTheFaultAndEnds) {
    const Shader pixel = shader(Stage::pixel, "float4 main(float4 c : COLOR) : SV_Target { return c; }");
    const std::pair<DrawSetup, ErrorCode> rows[] = {
        {{}, ErrorCode::missing_shader},
        {{.vertex = pixel}, ErrorCode::stage_mismatch},
        {{.vertex = cover(), .colors = {Format::d32_float}}, ErrorCode::format_mismatch},
        {{.vertex = cover(), .samples = 3}, ErrorCode::invalid_argument},
        {{.vertex = cover(), .colors = {Format::rgba8_unorm}, .samples = 2}, ErrorCode::unsupported_feature},
    };
    for (const auto& [setup, code] : rows) {
        EXPECT_TRUE(gpu().prepare(setup));
        EXPECT_THAT(take_errors(), ElementsAre(Field(&Error::code, code)));
    }
}

TEST_F(Ladder, AShaderIsReadyOnceItHasCompiled) {
    hold("part");
    EXPECT_FALSE(device().ready(cover()));
    release();
    device().wait_for_compiles();
    EXPECT_TRUE(device().ready(cover()));
}

}  // namespace
}  // namespace planish::test
