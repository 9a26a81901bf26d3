// Render passes that Metal must split, or change pipelines in.
#include "backend/metal/metal_test.h"

namespace planish::test {
namespace {

using ::testing::Each;

class MetalPasses : public MetalTest {
protected:
    Query query(QueryType type) { return device().create_query(type).value(); }
};
PLANISH_ON_EACH_METAL(MetalPasses);

TEST_P(MetalPasses, APassGoesOnAfterATimestampWithAllItsState) {
    const Texture color = target(2, 1, Format::rgba32_float);
    const Query samples = query(QueryType::occlusion), first = query(QueryType::timestamp),
                second = query(QueryType::timestamp);
    gpu().clear(color, {0, 0, 0, 1});
    gpu().set_target(color);
    gpu().set_scissor({1, 0, 1, 1});
    gpu().set_blend({.targets = {{{.color = {BlendFactor::constant, BlendFactor::one}}}}});
    gpu().set_blend_constant({0.5, 0.5, 0.5, 0.5});
    gpu().set_shaders(shader(Stage::vertex, "float4 main(float4 p : POSITION) : SV_Position { return p; }"),
                      shader(Stage::pixel, "float4 tint = {1, 2, 3, 4}; float4 main() : SV_Target { return tint; }"));
    gpu().set_input_layout(layout({{"POSITION", 0, Format::rg32_float}}));
    gpu().set_vertex_buffer(0, buffer({.data = std::array<float, 6>{-1, 1, 3, 1, -1, -3}}), 8);
    gpu().begin_query(samples);
    gpu().push_label("across encoders");
    gpu().draw(3);
    gpu().end_query(first);
    gpu().draw(3);
    gpu().end_query(second);
    gpu().pop_label();
    gpu().end_query(samples);
    EXPECT_EQ(read<Float4>(color), (std::vector<Float4>{{0, 0, 0, 1}, {1, 2, 3, 4}}));
    EXPECT_EQ(gpu().query_result(samples, true), 2U);
    EXPECT_LT(gpu().query_result(first, true), gpu().query_result(second, true));
}

TEST_P(MetalPasses, APassGoesOnBetweenAShaderAndItsBindings) {
    desc_.stalls = StallPolicy::wait;
    const Texture color = target(), unreadable = texture({.memory = Memory::readback});
    gpu().set_target(color);
    use_pixel_shader("ByteAddressBuffer unbound; float4 main() : SV_Target { return unbound.Load(0); }");
    gpu().draw(3);
    // This draw is dropped after its pipeline has been recorded, so the last binding is still the null buffer.
    use_pixel_shader(sample_hlsl);
    gpu().set_texture(Stage::pixel, 0, unreadable);
    gpu().draw(3);
    gpu().end_query(query(QueryType::timestamp));
    gpu().set_texture(Stage::pixel, 0, texture({.data = Rgba{1, 2, 3, 4}}));
    gpu().draw(3);
    EXPECT_EQ(read<Rgba>(color)[0], (Rgba{1, 2, 3, 4}));
    EXPECT_THAT(take_errors(), ::testing::ElementsAre(::testing::Field(&Error::code, ErrorCode::wrong_usage)));
}

TEST_P(MetalPasses, AStrideMayTurnToZeroAndBackWithinAPass) {
    const Texture row = target(3, 1, Format::r32_float);
    const Buffer values = buffer({.data = Float4{1, 2, 3, 4}});
    gpu().set_target(row);
    gpu().set_topology(Topology::points);
    gpu().set_shaders(shader(Stage::vertex, R"(
        void main(inout float value : VALUE, out float4 p : SV_Position) { p = float4(0, 0, 0, 1); })"),
                      shader(Stage::pixel, "float main(float value : VALUE) : SV_Target { return value; }"));
    gpu().set_input_layout(layout({{"VALUE", 0, Format::r32_float, 5}}));
    float x = 0;
    for (const uint32_t stride : {4, 0, 8}) {
        gpu().set_viewport({x++, 0, 1, 1});
        gpu().set_vertex_buffer(5, values, stride, 4);
        gpu().draw(1, 1);
    }
    EXPECT_EQ(read<float>(row), (std::vector<float>{3, 2, 4}));
}

TEST_P(MetalPasses, APassHoldsMoreQueriesThanAVisibilityBuffer) {
    std::vector<Query> queries(1100);
    gpu().set_target(target());
    for (Query& each : queries) {
        gpu().begin_query(each = query(QueryType::occlusion));
        draw_tint({});
        gpu().end_query(each);
    }
    std::vector<uint64_t> counts;
    counts.reserve(queries.size());
    for (const Query each : queries) counts.push_back(gpu().query_result(each, true).value());
    EXPECT_THAT(counts, Each(1U));
}

}  // namespace
}  // namespace planish::test
