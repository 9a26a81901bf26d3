// Compiling and linking for one OpenGL context, with its fixed functions.
#include <fmt/core.h>

#include "planish/program.h"
#include "support/device.h"

namespace planish::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string log_in(const GlslContext& context, const std::vector<GlslSource>& sources) {
    const GlslDesc desc{.source = {.strictness = Strictness::shader},
                        .context = std::make_shared<GlslContext>(context)};
    const Result<GlslProgram> program = GlslProgram::link(sources, desc);
    return program ? "" : program.error().message;
}

std::string vertex_log(const GlslContext& context, const std::string& start, const std::string& position = "vec4(0)") {
    return log_in(context, {{start + "\nvoid main() { gl_Position = " + position + "; }", Stage::vertex}});
}

TEST(GlslInContext, TakesOnlyItsVersionsAndProfile) {
    const GlslContext es{.desktop_version = 0, .es_version = 300};
    EXPECT_EQ(vertex_log(es, "", "vec4(GL_ES)"), "");
    EXPECT_THAT(vertex_log(es, "#version 310 es"), HasSubstr("does not take GLSL ES 3.10"));
    EXPECT_THAT(vertex_log(es, "#version 110"), HasSubstr("does not take GLSL 1.10"));
    const GlslContext core{.desktop_version = 330, .es_version = 0, .compatibility = false};
    EXPECT_THAT(vertex_log(core, "#version 100"), HasSubstr("only desktop GLSL"));
    EXPECT_THAT(vertex_log(core, "#version 150 compatibility"), HasSubstr("needs a compatibility context"));
    EXPECT_THAT(vertex_log(core, "#version 120", "gl_Vertex"), HasSubstr("needs a compatibility context"));
    EXPECT_EQ(vertex_log({}, "#version 140", "gl_Vertex"), "");
}

TEST(GlslInContext, HasOnlyItsExtensions) {
    const GlslContext context{.extensions = {"GL_ARB_shader_bit_encoding", "GL_ARB_sync"}};
    EXPECT_EQ(vertex_log(context, "#if !GL_ARB_shader_bit_encoding || defined(GL_ARB_cull_distance)\n#error\n#endif"),
              "");
    EXPECT_THAT(vertex_log(context, "#extension GL_ARB_cull_distance : require"), HasSubstr("in this context"));
}

TEST(GlslInContext, ItsLimitsAreTheConstantsAndHold) {
    const GlslContext context{.limits = {{"gl_MaxVertexAttribs", {3}},
                                         {"gl_MaxVertexTextureImageUnits", {1}},
                                         {"gl_MaxComputeWorkGroupSize", {8, 4, 2}}}};
    EXPECT_EQ(vertex_log(context,
                         "#version 430\nconst int a[gl_MaxVertexAttribs * gl_MaxComputeWorkGroupSize.z] ="
                         "int[](1, 2, 3, 4, 5, 6);"),
              "");
    EXPECT_THAT(vertex_log(context, "attribute mat4 m;", "m[0]"), HasSubstr("does not fit in the 3 locations"));
    EXPECT_THAT(vertex_log(context, "uniform sampler1D a, b;", "texture1D(a, 0.0) + texture1D(b, 0.0)"),
                HasSubstr("needs 2 where gl_MaxVertexTextureImageUnits is 1"));
    EXPECT_THAT(log_in(context, {{"#version 430\nlayout(local_size_y = 5) in; void main() {}", Stage::compute}}),
                HasSubstr("local_size_y must be from 1 to 4"));
}

TEST(GlslInContext, EachStageHasSixteenSamplers) {
    const auto reading = [](const char* maps, const char* output) {
        return fmt::format(
            "#version 400\nuniform sampler1D {0}[16]; uniform int i;"
            "void main() {{ {1} = textureLod({0}[i], 0.0, 0.0); }}",
            maps, output);
    };
    EXPECT_EQ(log_in({}, {{reading("a", "gl_Position"), Stage::vertex}, {reading("b", "gl_FragColor"), Stage::pixel}}),
              "");
}

TEST(GlslInContext, AnOutputIsBoundAsTheSecondSource) {
    const GlslProgram program =
        GlslProgram::link({{"#version 330\nout vec4 b, a; void main() { a = b = vec4(1); }", Stage::pixel}},
                          {.outputs = {{"b", 0, 1}}})
            .value();
    EXPECT_EQ(program.reflection.outputs.at(1).name, "b");
    const ProgramResource second = program_resources(program.reflection).at(0);
    EXPECT_EQ(std::tuple(second.name, second.location, second.location_index), std::tuple("b", 0, 1));
}

class OpenGlSteps : public DeviceTest {
protected:
    OpenGlSteps() { desc_.conventions = Conventions::opengl; }

    /// The vertex shader covers the target unless it says otherwise.
    Program use(const std::string& vertex, const std::string& color, std::span<const OptionValue> options = {}) {
        const std::string cover = "gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1);";
        const GlslProgram code =
            GlslProgram::link({{"#version 130\nvoid main() {" + cover + vertex + "}", Stage::vertex},
                               {"#version 130\nvoid main() { gl_FragColor = vec4(" + color + "); }", Stage::pixel}},
                              {.fixed_steps = FixedSteps::compatibility})
                .value();
        Program program = Program::create(device(), code, {.options = options}).value();
        program.use();
        return program;
    }

    std::vector<float> drawn(uint32_t width, uint32_t height, Topology topology = Topology::triangles) {
        const Texture picture = target(width, height, Format::r32_float);
        gpu().set_target(picture);
        gpu().set_topology(topology);
        gpu().draw(topology == Topology::points ? 1 : 3);
        return read<float>(picture);
    }
};

TEST_F(OpenGlSteps, EachAlphaFunctionPassesItsOutcomes) {
    // From GL_NEVER to GL_ALWAYS, for an alpha that is less, equal and greater.
    constexpr float passes[8][3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0},
                                    {0, 0, 1}, {1, 0, 1}, {0, 1, 1}, {1, 1, 1}};
    for (const uint32_t function : {0, 3, 5, 6, 7}) {
        const OptionValue option{fixed_step::alpha_function, double(function)};
        Program program = use("", "1, 0, 0, gl_FragCoord.x / 4.0", {&option, 1});
        program.set(fixed_step::alpha_reference, 0.375F);
        EXPECT_THAT(drawn(3, 1), ::testing::ElementsAreArray(passes[function])) << function;
    }
}

TEST_F(OpenGlSteps, TheStippleStartsAtTheBottomLeft) {
    const OptionValue option{fixed_step::polygon_stipple, 1};
    Program program = use("", "1", {&option, 1});
    program.set(fixed_step::stipple_pattern, std::array<uint32_t, 32>{0x80000000, 0, 0, 0, 0, 0x40000000});
    EXPECT_THAT(drawn(2, 6), ElementsAre(1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1));
}

TEST_F(OpenGlSteps, ColoursAreClampedAndFaceTheViewer) {
    Program program = use("gl_FrontColor = vec4(2); gl_BackColor = vec4(0.25);", "gl_Color * 3.0");
    EXPECT_THAT(drawn(1, 1), Each(3));
    program.set(fixed_step::clamp_vertex_color, false);
    gpu().set_raster({.front_clockwise = true});
    EXPECT_THAT(drawn(1, 1), Each(6));
    program.set(fixed_step::clamp_fragment_color, true);
    EXPECT_THAT(drawn(1, 1), Each(1));
    program.set(fixed_step::two_sided_colors, true);
    EXPECT_THAT(drawn(1, 1), Each(0.75F));
}

TEST_F(OpenGlSteps, OnlyEnabledDistancesClip) {
    Program program = use("gl_ClipDistance[0] = gl_Position.x; gl_ClipDistance[1] = -gl_Position.x;", "1");
    EXPECT_THAT(drawn(2, 1), ElementsAre(1, 1));
    program.set(fixed_step::clip_distances, 2U);
    EXPECT_THAT(drawn(2, 1), ElementsAre(1, 0));
}

TEST_F(OpenGlSteps, ASpriteHasItsSizeAndCoordinates) {
    Program program =
        use("gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 2.0; gl_TexCoord[1] = vec4(9);", "gl_TexCoord[1].t");
    EXPECT_THAT(drawn(1, 4, Topology::points), ElementsAre(0, 9, 9, 0));
    program.set(fixed_step::point_size, 4.0F);
    program.set(fixed_step::coord_replace, 2U);
    EXPECT_THAT(drawn(1, 4, Topology::points), ElementsAre(0.875F, 0.625F, 0.375F, 0.125F));
    program.set(fixed_step::point_origin_lower_left, true);
    EXPECT_THAT(drawn(1, 4, Topology::points), ElementsAre(0.125F, 0.375F, 0.625F, 0.875F));
}

}  // namespace
}  // namespace planish::test
