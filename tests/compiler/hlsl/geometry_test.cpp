/// Geometry shaders and stream output in HLSL: what is reflected, what is refused, and what is written.
#include <fmt/core.h>

#include "compiler/hlsl/source.h"
#include "support/device.h"

namespace planish::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string one_value_hlsl = "struct V { uint value : VALUE; };\n";

TEST(HlslGeometry, ReflectsEachPrimitiveAndStream) {
    const char* inputs[] = {"point", "line", "triangle", "lineadj", "triangleadj"};
    const char* outputs[] = {"PointStream", "LineStream", "TriangleStream"};
    for (size_t i = 0; i < std::size(inputs); ++i) {
        const auto input = static_cast<PrimitiveKind>(i), output = static_cast<PrimitiveKind>(i % 3);
        const std::string main = fmt::format(
            "static const int n = 3; [maxvertexcount(2 * n)] [instance(n)]"
            "void main({} V v[{}], inout {}<V> s) {{ s.Append(v[0]); s.RestartStrip(); }}",
            inputs[i], vertices_of(input), outputs[i % 3]);
        const Reflection shader = compile_hlsl(one_value_hlsl + main).value().reflection;
        EXPECT_EQ(shader.stage, Stage::geometry);
        EXPECT_EQ(shader.geometry.input, input);
        EXPECT_EQ(shader.geometry.output, output);
        EXPECT_EQ(shader.geometry.max_vertices, 6U);
        EXPECT_EQ(shader.geometry.invocations, 3U);
        EXPECT_EQ(shader.inputs.size(), 1U);
    }
}

TEST(HlslGeometry, AFunctionThatIsGivenAStreamIsNoEntryPoint) {
    const ShaderSource source = ShaderSource::parse(R"(
        struct V { float4 position : SV_Position; };
        void give(V v, inout PointStream<V> s) { s.Append(v); }
        [maxvertexcount(1)] void grow(point V v[1], inout PointStream<V> s) { give(v[0], s); })")
                                    .value();
    ASSERT_EQ(source.declarations().entry_points.size(), 1U);
    EXPECT_EQ(source.declarations().entry_points[0].name, "grow");
    EXPECT_THAT(source.compile("grow", Stage::vertex).error().message, HasSubstr("needs a geometry shader"));
}

TEST(HlslGeometry, NamesEachMistake) {
    const char* rows[][2] = {
        {"void main(point V v[1]) {}", "needs [maxvertexcount(n)]"},
        {"[maxvertexcount(1025)] void main(point V v[1]) {}", "from 1 to 1024"},
        {"uint n; [maxvertexcount(n)] void main(point V v[1]) {}", "takes a constant"},
        {"[maxvertexcount(1)] [instance(33)] void main(point V v[1]) {}", "from 1 to 32"},
        {"[maxvertexcount(1)] void main(triangle V v[2]) {}", "a 'triangle' input is an array of 3"},
        {"[maxvertexcount(1)] void main(V v[3]) {}", "needs 'point', 'line'"},
        {"[maxvertexcount(1)] void main() {}", "needs an input"},
        {"[maxvertexcount(1)] void main(point V v[1], line float w[2] : W) {}", "another kind of primitive"},
        {"[maxvertexcount(1)] void main(InputPatch<V, 16> v) {}", "tessellation"},
        {"[maxvertexcount(1)] V main(point V v[1]) { return v[0]; }", "returns void"},
        {"[maxvertexcount(1)] void main(point V v[1], out PointStream<V> s) {}", "must be 'inout'"},
        {"[maxvertexcount(1)] void main(point V v[1], inout PointStream<V> s) { s.Apend(v[0]); }", "'Append'?"},
        {"[maxvertexcount(1)] void main(point V v[1], inout PointStream<V> s) { s.Append(); }", "takes 1 argument"},
        {"[maxvertexcount(1)] void main(point V v[1]) { PointStream<V> s; s.Append(v[0]); }", "shader's streams"},
        {"[maxvertexcount(1)] void main(point V v[1], inout PointStream<V> a, inout LineStream<V> b) {"
         " a.Append(v[0]); b.Append(v[0]); }",
         "each must be a PointStream"},
        {"PointStream<V> s;", "cannot be global"},
    };
    for (const auto& [text, expected] : rows) {
        const Result<ShaderCode> code = compile_hlsl(one_value_hlsl + text, {}, Stage::geometry);
        EXPECT_THAT(code ? "compiles" : code.error().message, HasSubstr(expected)) << text;
    }
}

TEST(HlslGeometry, OnlyAStrictSourceHasDirect3DsLimitOnComponents) {
    const std::string text = R"(
        struct V { float2 value : VALUE; };
        [maxvertexcount(513)] void main(point V v[1], inout PointStream<V> s) { s.Append(v[0]); })";
    EXPECT_EQ(complaint(text), "compiles");
    EXPECT_THAT(complaint(text, {.strictness = Strictness::shader}), HasSubstr("513 vertices of 2 components"));
}

TEST(HlslGeometry, AFaultyDeclarationOfStreamOutputIsNamed) {
    const ShaderCode code = compile("float2 main() : VALUE { return 0; }", Stage::vertex);
    const std::pair<StreamOutputDesc, const char*> rows[] = {
        {{{{"VALEU"}}}, "did you mean 'VALUE'?"},
        {{{{"VALUE", 1}}}, "no output VALUE1"},
        {{{{"SV_Position"}}}, "no output SV_POSITION0"},
        {{{{"VALUE", 0, 1, 2}}}, "only 2 component"},
        {{{{.semantic = "VALUE", .buffer = 4}}}, "no buffer 4"},
        {{{{.semantic = "VALUE", .stream = 1}}}, "no stream 1"},
        {{{{.components = ~0U}}}, "over 2048 bytes"},
        {{{{"VALUE"}}, {4}}, "from 8 to 2048, not 4"},
        {{{{"VALUE"}}, {}, 4}, "no stream 4 to rasterize"},
    };
    for (const auto& [desc, expected] : rows) {
        const Error error = with_stream_output(code, desc).error();
        EXPECT_EQ(error.code, ErrorCode::invalid_argument);
        EXPECT_THAT(error.message, HasSubstr(expected));
    }
    EXPECT_THAT(with_stream_output(compile(tint_hlsl, Stage::pixel), {}).error().message, HasSubstr("a pixel shader"));
}

class HlslStreams : public DeviceTest {
protected:
    void use(std::string_view vertex, std::string_view geometry, const StreamOutputDesc& desc, Topology topology) {
        const ShaderCode code = compile_hlsl(std::string(geometry)).value();
        gpu().set_shader(Stage::vertex, shader(Stage::vertex, vertex));
        gpu().set_shader(Stage::geometry, device().create_shader(with_stream_output(code, desc).value()).value());
        gpu().set_topology(topology);
    }
};

TEST_F(HlslStreams, ReadEveryVertexWithItsMatricesAndSystemValues) {
    const std::string vertex = R"(
        struct V { float4 position : SV_Position; float2x2 turn : TURN; float2 clip : SV_ClipDistance1;
                   float near : SV_ClipDistance0; };)";
    use(vertex + "V main(uint id : SV_VertexID) { V v = {id, 0, 0, 1, 0, 10 * id, 0, 0, 1, 2 + id, 3}; return v; }",
        vertex + R"(
        struct W { V v; uint2 ids : IDS; };
        [maxvertexcount(1)] [instance(2)]
        void main(uint copy : SV_GSInstanceID, line V v[2], inout PointStream<W> s, uint id : SV_PrimitiveID) {
            W w = {v[copy], id, copy};
            w.v.position.y = v[copy].turn._12;
            s.Append(w);
        })",
        {{{"SV_Position", 0, 0, 2}, {"SV_ClipDistance", 1, 1}, {"", 0, 0, 1}, {.semantic = "ids", .buffer = 1}},
         {},
         no_stream},
        Topology::lines);
    const Buffer reals = buffer({.size = 64}), ids = buffer({.size = 32});
    gpu().set_stream_output(std::array{StreamTarget{reals}, StreamTarget{ids}});
    gpu().draw(4);
    EXPECT_THAT(read<float>(reals), ElementsAre(0, 0, 2, 0, 1, 10, 3, 0, 2, 20, 4, 0, 3, 30, 5, 0));
    EXPECT_THAT(read<uint32_t>(ids), ElementsAre(0, 0, 0, 1, 1, 0, 1, 1));
}

TEST_F(HlslStreams, ReadWhatALenientVertexShaderMadeBuiltIn) {
    const std::string vertex = "struct V { float3 at : POSITION; uint layer : SV_RenderTargetArrayIndex; };";
    use(vertex + "V main(uint id : SV_VertexID) { V v = {1, 2, id, 7}; return v; }", vertex + R"(
        [maxvertexcount(1)] void main(point V v[1], inout PointStream<float4> s : VALUE) {
            s.Append(float4(v[0].at, v[0].layer));
        })",
        {{{"VALUE"}}}, Topology::points);
    const Buffer written = buffer({.size = 32});
    gpu().set_stream_output(std::array{StreamTarget{written}});
    gpu().draw(2);
    EXPECT_THAT(read<float>(written), ElementsAre(1, 2, 0, 7, 1, 2, 1, 7));
}

TEST_F(HlslStreams, ShareSemanticsAndDrawTheOneThatIsChosen) {
    use("uint main(uint id : SV_VertexID) : ID { return id; }", R"(
        struct V { float4 position : SV_Position; uint value : VALUE; };
        void give(inout PointStream<V> s, uint value) { V v = {0, 0, 0, 1, value}; s.Append(v); }
        [maxvertexcount(2)] void main(point uint id[1] : ID, inout PointStream<V> a, inout PointStream<V> b) {
            give(b, 20 + id[0]);
            if (id[0] != 1) give(a, 10 + id[0]);
        })",
        {{{"VALUE"}, {.semantic = "VALUE", .buffer = 1, .stream = 1}}, {}, 1}, Topology::points);
    gpu().set_shader(Stage::pixel, shader(Stage::pixel, "uint main(uint value : VALUE) : SV_Target { return value; }"));
    const Buffer first = buffer({.size = 12}), second = buffer({.size = 12});
    const Texture picture = target(1, 1, Format::r32_uint);
    gpu().set_target(picture);
    gpu().set_stream_output(std::array{StreamTarget{first}, StreamTarget{second}});
    gpu().draw(3);
    EXPECT_THAT(read<uint32_t>(first), ElementsAre(10, 12, 0));
    EXPECT_THAT(read<uint32_t>(second), ElementsAre(20, 21, 22));
    EXPECT_THAT(read<uint32_t>(picture), ElementsAre(22));
}

}  // namespace
}  // namespace planish::test
