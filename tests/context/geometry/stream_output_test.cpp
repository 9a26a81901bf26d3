/// Stream output from a vertex shader, and the queries of primitives.
#include "support/device.h"

namespace planish::test {
namespace {

using testing::ElementsAre;

class StreamOutputs : public DeviceTest {
protected:
    Shader streaming(std::string_view hlsl, const StreamOutputDesc& desc = {{{"VALUE"}}}) {
        return device().create_shader(with_stream_output(compile(hlsl, Stage::vertex), desc).value()).value();
    }

    void use(Shader vertex) {
        gpu().set_shader(Stage::vertex, vertex);
        gpu().set_topology(Topology::points);
        gpu().set_raster({.rasterizer_discard = true});
    }

    void stream_to(const StreamTarget& target) { gpu().set_stream_output({&target, 1}); }

    void expect_error(ErrorCode code) {
        const std::vector<Error> errors = take_errors();
        ASSERT_EQ(errors.size(), 1U);
        EXPECT_EQ(to_string(errors[0].code), to_string(code)) << errors[0].message;
    }

    static constexpr std::string_view count_hlsl =
        "uint start; uint main(uint id : SV_VertexID) : VALUE { return start + id; }";
};

TEST_F(StreamOutputs, FeedBackWithOneDispatchForEachStep) {
    use(streaming("float2 main(float2 value : VALUE) : VALUE { return float2(value.x + value.y, value.y); }"));
    gpu().set_input_layout(layout({{"VALUE", 0, Format::rg32_float}}));
    std::array buffers{buffer({.size = 24, .data = std::array{0.0F, 1.0F, 5.0F, 2.0F}}), buffer({.size = 24})};
    const Statistics before = gpu().statistics();
    for (uint32_t step = 0; step < 4; ++step) {
        gpu().set_vertex_buffer(0, buffers[step % 2], 8);
        stream_to({buffers[1 - step % 2]});
        step == 0 ? gpu().draw(2) : gpu().draw_streamed({buffers[step % 2]}, 8);
    }
    EXPECT_EQ(gpu().statistics().gpu_waits, before.gpu_waits);
    EXPECT_EQ(gpu().statistics().dispatches, 4U);
    EXPECT_EQ(gpu().statistics().draws, 4U);
    EXPECT_THAT(read<float>(buffers[0]), ElementsAre(4, 1, 13, 2, 0, 0));
}

TEST_F(StreamOutputs, DrawWhatOnlyTheGpuCounted) {
    use(streaming(count_hlsl));
    const Buffer arguments = buffer({.size = 16}), first = buffer({.size = 64}), second = buffer({.size = 28});
    gpu().fill(arguments, 0);
    gpu().fill({arguments, 0, 4}, 3);
    gpu().fill({arguments, 4, 4}, 1);
    stream_to({first});
    gpu().draw_indirect(arguments);
    stream_to({second});
    gpu().draw_streamed({first}, 4, 2);
    EXPECT_EQ(gpu().statistics().gpu_waits, 0U);
    EXPECT_THAT(read<uint32_t>(second), ElementsAre(0, 1, 2, 0, 1, 2, 0));
}

TEST_F(StreamOutputs, SetsThatShareABufferKeepTheirOwnPlaces) {
    const Shader vertex = streaming(count_hlsl);
    use(vertex);
    const Buffer shared = buffer({.size = 32});
    std::array<StreamTarget, 2> sets{{{{shared, 0, 16}, buffer({.size = 4})}, {{shared, 16}, buffer({.size = 4})}}};
    for (uint32_t turn = 0; turn < 4; ++turn) {
        stream_to(sets[turn % 2]);
        sets[turn % 2].append = true;
        gpu().set_uniform(vertex, "start", 10 * turn + 10);
        gpu().draw(turn == 1 ? 1 : 2);
    }
    EXPECT_THAT(read<uint32_t>(shared), ElementsAre(10, 11, 30, 31, 20, 40, 41, 0));
}

TEST_F(StreamOutputs, FetchAnyFormatAtAnyAddress) {
    use(streaming("struct V { float4 a : A; float4 b : B; int2 c : C; }; V main(V v) { return v; }",
                  {{{"A"}, {"B"}, {"C"}}}));
    gpu().set_input_layout(
        layout({{"A", 0, Format::bgra8_unorm}, {"B", 0, Format::rg16_float}, {"C", 0, Format::rg8_sint}}));
    // The last vertex ends with the buffer, in the middle of a word.
    const std::vector<uint8_t> bytes{9, 255, 0, 0, 255, 0x00, 0x3C, 0x00, 0xC0, 0xFD, 7};
    const Buffer written = buffer({.size = 80});
    gpu().set_vertex_buffer(0, buffer({.data = bytes}), 10, 1);
    stream_to({written});
    gpu().draw(2);
    const std::vector<float> reals = read<float>(written);
    EXPECT_THAT(std::span(reals).first(8), ElementsAre(0, 0, 1, 1, 1, -2, 0, 1));
    const std::vector<int32_t> integers = read<int32_t>(written);
    EXPECT_THAT(std::span(integers).subspan(8, 3), ElementsAre(-3, 7, 0));
    EXPECT_THAT(std::span(integers).last(2), ElementsAre(0, 0)) << "it lies past the end";
}

TEST_F(StreamOutputs, DiscardStillRunsTheVertexShader) {
    use(shader(Stage::vertex,
               "RWByteAddressBuffer log; void main(uint id : SV_VertexID) { log.Store(4 * id, id + 1); }"));
    const Buffer log = buffer({.size = 12});
    gpu().set_rw_buffer(Stage::vertex, 0, log);
    gpu().draw(2);
    EXPECT_THAT(read<uint32_t>(log), ElementsAre(1, 2, 0));
}

TEST_F(StreamOutputs, OrdinaryDrawsAreCountedAndClearsAreNot) {
    const Query outer = device().create_query(QueryType::primitives_generated).value();
    const Query inner = device().create_query(QueryType::primitives_generated).value();
    const Texture picture = target(2, 1);
    gpu().set_target(picture);
    gpu().begin_query(outer);
    draw_tint({1, 0, 0, 1});
    gpu().set_scissor({0, 0, 1, 1});
    gpu().clear_targets({.colors = {Color{0, 1, 0, 1}}});
    gpu().set_scissor({});
    gpu().begin_query(inner);
    gpu().set_topology(Topology::triangle_strip);
    gpu().draw_instanced(5, 2);
    gpu().end_query(inner);
    gpu().end_query(outer);
    EXPECT_EQ(gpu().query_result(outer, true), 7U);
    EXPECT_EQ(gpu().query_result(inner, true), 6U);
    EXPECT_EQ(gpu().statistics().dispatches, 0U);
    EXPECT_THAT(read<Rgba>(picture), ElementsAre(Rgba{0, 255, 0, 255}, Rgba{255, 0, 0, 255}));
}

TEST_F(StreamOutputs, FaultsHaveNames) {
    const Buffer good = buffer({.size = 16});
    stream_to({buffer({.size = 16, .memory = Memory::dynamic})});
    expect_error(ErrorCode::wrong_usage);
    stream_to({{good, 2}});
    expect_error(ErrorCode::misaligned);
    stream_to({good, buffer({.size = 2})});
    expect_error(ErrorCode::wrong_usage);
    gpu().set_stream_output(std::vector<StreamTarget>(5, {good}));
    expect_error(ErrorCode::out_of_bounds);
    gpu().draw_streamed({good}, 0);
    expect_error(ErrorCode::invalid_argument);
    const Query query = device().create_query(QueryType::primitives_written).value();
    gpu().begin_query(query, 4);
    expect_error(ErrorCode::out_of_bounds);
    gpu().end_query(query);
    expect_error(ErrorCode::query_misuse);

    ShaderCode code = with_stream_output(compile(count_hlsl, Stage::vertex), {{{"VALUE"}}}).value();
    code.reflection.stream_output.elements[0].buffer = 9;
    EXPECT_EQ(device().create_shader(code).error().code, ErrorCode::invalid_shader);
}

TEST_F(StreamOutputs, ALinkThatFailsIsReportedAtEachDrawUntilItsCauseIsMended) {
    use(streaming("float main(float value : VALUE) : VALUE { return 2 * value; }"));
    const Buffer doubled = buffer({.size = 4});
    for (int draw = 0; draw < 2; ++draw) {
        stream_to({doubled});
        gpu().draw(1);
        expect_error(ErrorCode::input_layout_mismatch);
    }
    gpu().set_input_layout(layout({{"VALUE", 0, Format::r32_float}}));
    gpu().set_vertex_buffer(0, buffer({.size = 4, .data = std::array{3.0F}}), 4);
    stream_to({doubled});
    gpu().draw(1);
    EXPECT_THAT(read<float>(doubled), ElementsAre(6));
}

TEST_F(StreamOutputs, WhatIsDestroyedMeanwhileDoesNoHarm) {
    use(streaming(count_hlsl));
    const Buffer written = buffer({.size = 16});
    const Query query = device().create_query(QueryType::primitives_written).value();
    stream_to({written});
    gpu().begin_query(query);
    gpu().draw(1);
    device().destroy(written, query);
    gpu().draw(1);
    expect_warning(ErrorCode::stale_handle, "destroyed while bound");
    gpu().set_stream_output({});
    gpu().finish();
}

}  // namespace
}  // namespace planish::test
