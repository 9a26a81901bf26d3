/// Passes with geometry shaders and stream output, from text and from a bundle.
#include <fmt/core.h>

#include <cmath>

#include "planish/bundle.h"
#include "planish/effect.h"
#include "support/device.h"

namespace planish::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string particles_fx = R"(
    struct Particle { float3 at : POSITION; float age : AGE; };
    struct Corner { float4 position : SV_Position; float shade : SHADE; };
    float pace = 1;
    Particle place(uint id : SV_VertexID, uniform float age) { Particle p = {id, 5, 6, age}; return p; }
    Corner corner_at(uint i, float shade) { Corner c = {i == 1 ? 3 : -1, i == 2 ? -3 : 1, 0, 1, shade}; return c; }
    Corner plain(uint id : SV_VertexID) { return corner_at(id, 100); }
    [maxvertexcount(2)] void split(point Particle p[1], inout PointStream<Particle> s) {
        s.Append(p[0]);
        p[0].age += pace;
        s.Append(p[0]);
    }
    [maxvertexcount(3)] void grow(point Particle p[1], inout TriangleStream<Corner> s, uniform float scale) {
        for (uint i = 0; i < 3; ++i) s.Append(corner_at(i, p[0].age * scale + pace));
    }
    float4 paint(Corner c) : SV_Target { return c.shade; }
    VertexShader young = CompileShader(vs_4_0, place(2));
    VertexShader old = CompileShader(vs_4_0, place(3));
)";

const std::string particle_passes = R"(
    GeometryShader ages = ConstructGSWithSO(young, "AGE");
    technique11 Split { pass {
        SetVertexShader(young);
        SetGeometryShader(ConstructGSWithSO(CompileShader(gs_5_0, split()), "POSITION.yz; $SKIP.x; 1:age.r;",
                                            NULL, NULL, NULL, -1));
        SetPixelShader(NULL); } }
    technique10 Places { pass { SetVertexShader(young); SetGeometryShader(ConstructGSWithSO(young, "POSITION")); } }
    technique10 Ages { pass { SetVertexShader(young); SetGeometryShader(ages); } pass { SetVertexShader(old); SetGeometryShader(ages); } }
    technique10 Draw {
        pass { VertexShader = young; GeometryShader = compile gs_4_0 grow(10); PixelShader = compile ps_4_0 paint(); }
        pass { SetVertexShader(old); }
        pass { SetVertexShader(CompileShader(vs_4_0, plain())); SetGeometryShader(NULL); } })";

/// The parameter says whether the effect goes through a bundle.
class EffectGeometry : public DeviceTest, public testing::WithParamInterface<bool> {
protected:
    Effect load() {
        const ShaderSource source = ShaderSource::parse(particles_fx + particle_passes).value();
        if (!GetParam()) return Effect::create(device(), source).value();
        return Effect::create(device(), Bundle::parse(Bundle::build(source).value().bytes()).value()).value();
    }

    /// The start of the first two buffers, after two points.
    std::array<std::vector<float>, 2> stream(Effect& effect, std::string_view technique, uint32_t pass = 0) {
        const Buffer first = buffer({.size = 48}), second = buffer({.size = 16});
        effect.use(effect.pass(technique, pass).value()).value();
        gpu().set_topology(Topology::points);
        gpu().set_stream_output(std::array{StreamTarget{first}, StreamTarget{second}});
        gpu().draw(2);
        return {read<float>(first), read<float>(second)};
    }
};

INSTANTIATE_TEST_SUITE_P(Bundled, EffectGeometry, testing::Bool());

TEST_P(EffectGeometry, StreamsWhatTheDeclarationSays) {
    Effect effect = load();
    effect.set("pace", 4).value();
    const auto split = stream(effect, "Split");
    EXPECT_THAT(split[0], ElementsAre(5, 6, 0, 5, 6, 0, 5, 6, 0, 5, 6, 0));
    EXPECT_THAT(split[1], ElementsAre(2, 6, 2, 6));
    EXPECT_THAT(stream(effect, "Places")[0], ElementsAre(0, 5, 6, 1, 5, 6, 0, 0, 0, 0, 0, 0));
    EXPECT_EQ(stream(effect, "Ages", 0)[0][1], 2);
    EXPECT_EQ(stream(effect, "Ages", 1)[0][1], 3) << "the vertex shader that is bound runs";
}

TEST_P(EffectGeometry, AShaderStaysUntilAPassReplacesIt) {
    Effect effect = load();
    const Texture picture = target(1, 1, Format::r32_float);
    gpu().set_target(picture);
    std::vector<float> shades(3);
    for (uint32_t i = 0; i < shades.size(); ++i) {
        const EffectPass pass = effect.pass("Draw", i).value();
        effect.use(pass).value();
        effect.set("pace", i + 5).value();
        gpu().set_topology(pass.geometry ? Topology::points : Topology::triangles);
        gpu().draw(3);
        shades[i] = std::round(read<float>(picture)[0]);
    }
    EXPECT_THAT(shades, ElementsAre(25, 36, 100));
}

TEST(EffectStreams, AFaultyDeclarationIsNamedWithItsLine) {
    const char* rows[][2] = {
        {R"(young, "AEG")", "no output AEG0"},
        {R"(young, "POSITION.xz")", "'POSITION.xz' is not of the form"},
        {R"(young, "x:AGE")", "is not of the form"},
        {R"(young, "7:AGE")", "no buffer 7"},
        {R"(young, NULL)", "a string that names an output"},
        {R"(young, "AGE", NULL, NULL, NULL, 4)", "from 0 to 3"},
        {R"(pace, "AGE")", "a compiled shader first"},
    };
    for (const auto& [arguments, expected] : rows) {
        const std::string text = fmt::format(
            "{}\n#line 90\ntechnique11 T {{ pass {{ SetVertexShader(young); SetGeometryShader(ConstructGSWithSO({})); "
            "}} }}",
            particles_fx, arguments);
        const ShaderSource source = ShaderSource::parse(text).value();
        const Error error = source.compile(source.declarations().techniques.at(0).passes.at(0).shaders.at(0)).error();
        EXPECT_THAT(error.message, HasSubstr(expected));
        EXPECT_EQ(error.diagnostics.at(0).line, 90U) << arguments;
    }
}

}  // namespace
}  // namespace planish::test
