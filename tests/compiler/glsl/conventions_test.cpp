#include "planish/program.h"
#include "support/device.h"

namespace planish::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

class OpenGlDevice : public DeviceTest {
protected:
    OpenGlDevice() { desc_.conventions = Conventions::opengl; }

    Program use(const std::string& vertex, const std::string& fragment, const GlslDesc& desc = {}) {
        const GlslProgram code =
            GlslProgram::link({{"#version 330\n" + vertex, Stage::vertex}, {"#version 330\n" + fragment, Stage::pixel}},
                              desc)
                .value();
        Program program = Program::create(device(), code).value();
        program.use();
        return program;
    }

    /// Vertices 0 to 3 are the corners, counter-clockwise from the bottom left. Each pixel gets its provoking vertex
    /// + 1.
    Program use_corners(const std::string& scale = "1") {
        return use(
            "flat out int id; void main() { int i = gl_VertexID % 4; id = gl_VertexID + 1;"
            "gl_Position = vec4(vec2(i == 1 || i == 2 ? 1 : -1, i >= 2 ? 1 : -1) * " +
                scale + ", 0, 1); }",
            "flat in int id; out int colour; void main() { colour = id; }");
    }

    /// The middles of the bottom, right, top and left edges of a 5x5 target after `draw`.
    template <typename Draw>
    std::vector<int> edges_after(Topology topology, const Draw& draw) {
        const Texture picture = target(5, 5, Format::r32_sint);
        gpu().set_target(picture);
        gpu().set_topology(topology);
        draw();
        const std::vector<int> pixels = read<int>(picture);
        return {pixels[2], pixels[14], pixels[22], pixels[10]};
    }
};

TEST_F(OpenGlDevice, AFanIsShadedFromEachLastVertex) {
    const Program program = use_corners();
    gpu().set_raster({.cull = Cull::back});
    EXPECT_THAT(edges_after(Topology::triangle_fan, [&] { gpu().draw(4, 4); }), ElementsAre(7, 7, 8, 8));
    gpu().set_raster({.cull = Cull::back, .front_clockwise = true});
    EXPECT_THAT(edges_after(Topology::triangle_fan, [&] { gpu().draw(4); }), Each(0));
}

TEST_F(OpenGlDevice, APlaneClipsThePositionOfItsOwnProgram) {
    const std::string vertex =
        "uniform int given, unread; uniform float scale, shift; flat out int id; void main() { id = given;"
        "gl_Position = vec4(vec2(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1) * scale + shift, 0, 1); }";
    const std::string fragment = "flat in int id; out int colour; void main() { colour = id; }";
    Program other = use(vertex, fragment), clipped = use(vertex, fragment);
    for (Program* program : {&other, &clipped}) {
        program->set("given", 7);
        program->set("scale", 2.0F);
        program->set("shift", 0.5F);
    }
    const auto edges = [&] { return edges_after(Topology::triangles, [&] { gpu().draw(3); }); };
    EXPECT_TRUE(clipped.set("gl_ClipPlane[0]", std::array{1.0F, 0.0F, 0.0F, 0.5F}));
    EXPECT_THAT(edges(), ElementsAre(7, 7, 7, 0));
    EXPECT_TRUE(clipped.set("gl_ClipPlane[7]", std::array{0.0F, 1.0F, 0.0F, 0.5F}));
    clipped.set("given", 9);
    EXPECT_THAT(edges(), ElementsAre(0, 9, 9, 0));
    EXPECT_FALSE(clipped.uniform("gl_ClipPlane[8]"));

    other.use();
    EXPECT_THAT(edges(), Each(7));
    clipped.use();
    clipped.set("gl_ClipPlane", std::array<float, 32>{});
    EXPECT_THAT(edges(), Each(9));
}

TEST_F(OpenGlDevice, ALoopCloses) {
    const Program program = use_corners("0.8");
    EXPECT_THAT(edges_after(Topology::line_loop, [&] { gpu().draw(4); }), ElementsAre(2, 3, 4, 1));
    EXPECT_THAT(edges_after(Topology::line_strip, [&] { gpu().draw(4); }), ElementsAre(2, 3, 4, 0));
}

TEST_F(OpenGlDevice, ByteIndicesRestartAndFollowUpdates) {
    const Program program = use_corners();
    gpu().set_raster({.cull = Cull::back});
    const Buffer indices = buffer({.data = std::array<uint8_t, 12>{9, 9, 1, 2, 0, 255, 2, 3, 0, 0, 0, 0}});
    gpu().set_index_buffer(indices, IndexType::uint8, 1);
    const auto draw = [&] { gpu().draw_indexed(7, 1, 4); };
    EXPECT_THAT(edges_after(Topology::triangle_fan, draw), Each(5));
    gpu().update(indices, std::array<uint8_t, 8>{9, 9, 0, 1, 3, 2, 255, 0});
    EXPECT_THAT(edges_after(Topology::triangle_strip, draw), ElementsAre(8, 7, 7, 8));

    const Buffer arguments = buffer({.data = std::array<uint32_t, 5>{3, 1, 1, 0, 0}});
    EXPECT_THAT(edges_after(Topology::triangles, [&] { gpu().draw_indexed_indirect(arguments); }),
                ElementsAre(4, 0, 0, 4));
    gpu().draw_indexed(11, 1);
    expect_warning(ErrorCode::out_of_bounds);
}

TEST_F(OpenGlDevice, HlslIsClippedFromMinusOneAndDrawnFromTheBottom) {
    const Texture picture = target(1, 2, Format::rg32_float);
    gpu().set_target(picture);
    use_pixel_shader(
        "float2 main(float4 at : SV_Position, float2 uv : TEXCOORD) : SV_Target { return float2(uv.y, at.z); }");
    gpu().set_uniform(cover(), "z", -0.5F);
    gpu().draw(3);
    EXPECT_THAT(read<float>(picture), ::testing::Pointwise(::testing::FloatNear(1e-5F), {0.75F, 0.25F, 0.25F, 0.25F}));
}

TEST_F(OpenGlDevice, PointCoordinatesStartAtTheTop) {
    const Program program =
        use("void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 2; }",
            "out vec2 colour; void main() { vec2 at = gl_PointCoord; colour = vec2(at.x + at.y, gl_PointCoord.y); }");
    const Texture picture = target(2, 2, Format::rg32_float);
    gpu().set_target(picture);
    gpu().set_topology(Topology::points);
    gpu().draw(1);
    EXPECT_THAT(read<float>(picture), ::testing::Pointwise(::testing::FloatNear(1e-3F),
                                                           {1.0F, 0.75F, 1.5F, 0.75F, 0.5F, 0.25F, 1.0F, 0.25F}));
}

TEST_F(OpenGlDevice, ChoosesBetweenUniformStructs) {
    Program program = use("void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 1; }", R"(
        struct Pair { float first; float rest[2]; };
        uniform Pair a = Pair(1, float[](2, 3)), b = Pair(4, float[](5, 6));
        uniform bool second = true;
        out vec2 colour;
        void main() { Pair chosen = second ? b : a; colour = vec2(chosen.first, chosen.rest[1]); })");
    const Texture picture = target(1, 1, Format::rg32_float);
    gpu().set_target(picture);
    gpu().set_topology(Topology::points);
    gpu().draw(1);
    EXPECT_THAT(read<float>(picture), ElementsAre(4, 6));
}

// An older reading must not turn these into floats, which lack the bits.
TEST_F(OpenGlDevice, NewVersionsMixAndConvertIntegersExactly) {
    const GlslSource vertex{"void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 1.0; }"};
    const GlslSource fragment{R"(#version 450
        uniform int big = 16777217;
        out vec2 colour;
        void main() { colour = vec2(mix(0, big, true) - 16777216, max(uint(big), 1) - 16777216); })"};
    Program program = Program::create(device(), GlslProgram::link({vertex, fragment}).value()).value();
    program.use();
    const Texture picture = target(1, 1, Format::rg32_float);
    gpu().set_target(picture);
    gpu().set_topology(Topology::points);
    gpu().draw(1);
    EXPECT_THAT(read<float>(picture), ElementsAre(1, 1));
}

TEST_F(OpenGlDevice, AProgramKeepsItsBlocksAndWritesEveryDrawBuffer) {
    const std::string block = "uniform Frame { vec4 tint; } frame;";
    Program program =
        use(block + "out float red; void main() { red = frame.tint.r; gl_Position = vec4(0, 0, 0, 1); }",
            block + "in float red; void main() { gl_FragColor = vec4(red, frame.tint.gba); }", {.draw_buffers = 2});
    EXPECT_TRUE(program.set_buffer("Frame", buffer({.data = Float4{1, 0, 0.2F, 1}})));
    EXPECT_FALSE(program.set_buffer("Frame[1]", {}));
    EXPECT_FALSE(program.set("absent", 1));
    gpu().reset_state();
    program.use();
    const Texture first = target(), second = target();
    gpu().set_targets({.colors = {first, second}});
    gpu().set_topology(Topology::points);
    gpu().draw(1);
    EXPECT_THAT(read<Rgba>(first), ElementsAre(Rgba{255, 0, 51, 255}));
    EXPECT_THAT(read<Rgba>(second), ElementsAre(Rgba{255, 0, 51, 255}));
}

TEST_F(OpenGlDevice, StagesThatAreLinkedApartMatchByName) {
    const auto alone = [&](const std::string& text) {
        return Program::link(device(), {{"#version 330\n" + text}}).value();
    };
    const Program vertex = alone(
        "out float a, b; out vec2 c[2]; void main() { gl_Position = vec4(0, 0, 0, 1);"
        "a = 1; b = 2; c = vec2[](vec2(3), vec2(4)); }");
    const Program fragment =
        alone("in vec2 c[2]; in float b; out vec2 colour; void main() { colour = vec2(b, c[1].x); }");
    const Program stranger = alone("in float z; out vec2 colour; void main() { colour = vec2(z); }");
    const Texture picture = target(1, 1, Format::rg32_float);
    gpu().set_target(picture);
    gpu().set_topology(Topology::points);
    gpu().set_shaders(vertex.shader(Stage::vertex), fragment.shader(Stage::pixel));
    gpu().draw(1);
    EXPECT_THAT(read<float>(picture), ElementsAre(2, 4));
    gpu().set_shaders(vertex.shader(Stage::vertex), stranger.shader(Stage::pixel));
    gpu().draw(1);
    expect_warning(ErrorCode::stage_mismatch, "reads 'z'");
}

TEST_F(OpenGlDevice, UniformsAreSetByLocationAndBySeveralSubscripts) {
    Program program = use("void main() { gl_Position = vec4(0, 0, 0, 1); }", R"(
        layout(location = 7) uniform float grid[2][3];
        uniform sampler2D maps[2][2];
        out vec4 colour;
        void main() { colour = vec4(grid[1][2], grid[1][0], texture(maps[1][1], vec2(0)).x, 0); })");
    EXPECT_TRUE(program.set("grid[1][2]", 5.0F));
    EXPECT_FALSE(program.set("grid[0][3]", 9.0F));
    program.set(program.uniform_at(10), 6.0F);
    EXPECT_TRUE(
        program.set_texture("maps[1][1]", texture({.width = 1, .height = 1, .data = Rgba{255, 0, 0, 0}}), sampler({})));
    const Texture picture = target(1, 1, Format::rgba32_float);
    gpu().set_target(picture);
    gpu().set_topology(Topology::points);
    gpu().draw(1);
    EXPECT_THAT(read<float>(picture), ElementsAre(5, 6, 1, 0));
}

}  // namespace
}  // namespace planish::test
