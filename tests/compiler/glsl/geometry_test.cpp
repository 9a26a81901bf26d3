// Linking geometry shaders, and what transform feedback captures.
#include <gmock/gmock.h>

#include <tuple>

#include "planish/glsl.h"
#include "planish/spirv.h"

namespace planish::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

GlslSource stage_source(Stage stage, const std::string& text) {
    return {"#version 440 compatibility\n" + text, stage};
}

/// The log, or nothing if the program links and its SPIR-V is valid.
std::string link_log(const std::vector<GlslSource>& sources, GlslDesc desc = {}, GlslProgram* linked = nullptr) {
    desc.source.strictness = Strictness::shader;
    const Result<GlslProgram> program = GlslProgram::link(sources, desc);
    if (!program) return program.error().message;
    for (const ShaderCode& shader : program->shaders) {
        if (const Result<> valid = validate_spirv(shader.spirv); !valid) return valid.error().message;
    }
    if (linked) *linked = *program;
    return {};
}

/// Each component that is captured: its buffer and offset, and the name of the output that it comes from.
std::vector<std::string> captured(const Reflection& stage) {
    std::vector<std::string> all;
    for (const StreamElement& element : stage.stream_output.elements) {
        std::string name = "position";
        for (const Varying& output : stage.outputs) {
            if (element.source == StreamSource::location && output.location == element.location) name = output.name;
        }
        all.push_back(std::to_string(element.buffer) + "+" + std::to_string(element.offset) + " " + name + " x" +
                      std::to_string(element.components));
    }
    return all;
}

const GlslSource feeding_vertex = stage_source(Stage::vertex, R"(
    out vec3 normal; out Extra { float weights[2]; flat int id; } extra;
    void main() { gl_Position = gl_Vertex; gl_FrontColor = gl_Color; gl_ClipDistance[1] = 1.0;
                  normal = gl_Normal; extra.weights[1] = 2.0; extra.id = gl_VertexID; })");

const GlslSource amplifier = stage_source(Stage::geometry, R"(
    layout(lines_adjacency, invocations = 3) in; layout(triangle_strip, max_vertices = 5) out;
    in vec3 normal[]; in Extra { float weights[2]; flat int id; } extra[];
    out vec3 turned;
    void corner(int i) {
        gl_Position = gl_in[i].gl_Position * extra[i].weights[1] * gl_in[0].gl_ClipDistance[1];
        gl_FrontColor = gl_in[i].gl_FrontColor; turned = -normal[i];
        gl_Layer = gl_InvocationID; gl_ViewportIndex = extra[i].id; gl_PrimitiveID = gl_PrimitiveIDIn;
        EmitVertex();
    }
    void main() { for (int i = 0; i < gl_in.length(); ++i) corner(i); EndPrimitive(); })");

const GlslSource shading_fragment =
    stage_source(Stage::pixel, "in vec3 turned; void main() { gl_FragColor = gl_Color + turned.x + float(gl_Layer); }");

TEST(GlslGeometry, ThreeStagesLinkInTheOrderThatTheyRun) {
    GlslProgram program;
    ASSERT_EQ(link_log({shading_fragment, amplifier, feeding_vertex}, {}, &program), "");
    ASSERT_EQ(program.shaders.size(), 3U);
    const Reflection &vertex = program.shaders[0].reflection, &geometry = program.shaders[1].reflection;
    const auto [input, output, max_vertices, invocations] = geometry.geometry;
    EXPECT_EQ(std::tuple(input, output, max_vertices, invocations),
              std::tuple(PrimitiveKind::lines_adjacency, PrimitiveKind::triangles, 5U, 3U));
    ASSERT_EQ(geometry.inputs.size(), 5U);
    for (size_t i = 0; i < geometry.inputs.size(); ++i) {
        EXPECT_EQ(geometry.inputs[i].link_name, vertex.outputs[i].link_name);
        EXPECT_EQ(geometry.inputs[i].components, vertex.outputs[i].components);
    }
}

TEST(GlslGeometry, SeparableStagesNameTheirVaryingsAlike) {
    EXPECT_THAT(link_log({amplifier}), HasSubstr("needs a vertex shader"));
    GlslProgram vertex, geometry;
    ASSERT_EQ(link_log({feeding_vertex}, {.separable = true}, &vertex), "");
    ASSERT_EQ(link_log({amplifier}, {.separable = true}, &geometry), "");
    for (const Varying& input : geometry.shaders[0].reflection.inputs)
        EXPECT_EQ(std::ranges::count(vertex.shaders[0].reflection.outputs, input.link_name, &Varying::link_name), 1);
    std::vector<std::string> inputs;
    for (const ProgramResource& resource : program_resources(geometry.reflection)) {
        if (resource.interface == ProgramInterface::input) inputs.push_back(resource.name);
    }
    EXPECT_THAT(inputs, ::testing::IsSupersetOf({"normal[0]", "Extra.weights[0]", "gl_PerVertex.gl_Position"}));
}

TEST(GlslGeometry, OneFileHoldsThreeStages) {
    GlslProgram program;
    ASSERT_EQ(link_log({{R"(#version 150
        #ifdef VERTEX
        void main() { gl_Position = vec4(1); }
        #elif defined(GEOMETRY)
        layout(points) in; layout(points, max_vertices = 0) out; void main() { EmitVertex(); }
        #else
        out vec4 color; void main() { color = vec4(1); }
        #endif)"}},
                       {}, &program),
              "");
    EXPECT_EQ(program.shaders.size(), 3U);
}

TEST(GlslFeedback, InterleavesSkipsAndMovesOn) {
    GlslProgram program;
    const GlslDesc desc{.feedback_varyings = {"Extra.weights[1]", "gl_SkipComponents2", "gl_Position", "gl_NextBuffer",
                                              "normal", "gl_SkipComponents1"}};
    ASSERT_EQ(link_log({feeding_vertex}, desc, &program), "");
    const Reflection& vertex = program.shaders[0].reflection;
    EXPECT_THAT(captured(vertex), ElementsAre("0+0 extra x1", "0+12 position x4", "1+0 normal x3"));
    EXPECT_THAT(vertex.stream_output.strides, ElementsAre(28, 16, 0, 0));

    constexpr uint32_t gl_float = 0x1406, gl_vec3 = 0x8B51, gl_vec4 = 0x8B52;
    using Row = std::tuple<uint32_t, int32_t, int32_t, int32_t>;
    std::vector<Row> rows;
    for (const ProgramResource& one : program_resources(program.reflection)) {
        if (one.interface == ProgramInterface::feedback_varying)
            rows.emplace_back(one.type, one.array_size, one.feedback_buffer_index, one.offset);
    }
    EXPECT_THAT(rows, ElementsAre(Row(gl_float, 1, 0, 0), Row(0, 2, -1, -1), Row(gl_vec4, 1, 0, 12), Row(0, 0, -1, -1),
                                  Row(gl_vec3, 1, 1, 0), Row(0, 1, -1, -1)));
}

TEST(GlslFeedback, KeepsWhatNoFragmentShaderReads) {
    GlslProgram program;
    const GlslDesc desc{.feedback_varyings = {"gl_Layer", "turned"}, .separate_feedback = true};
    const GlslSource plain = stage_source(Stage::pixel, "void main() { gl_FragColor = gl_Color; }");
    ASSERT_EQ(link_log({feeding_vertex, amplifier, plain}, desc, &program), "");
    EXPECT_FALSE(program.shaders[0].reflection.stream_output);
    const StreamOutput& output = program.shaders[1].reflection.stream_output;
    EXPECT_THAT(output.strides, ElementsAre(4, 12, 0, 0));
    // They are packed into the location after the colour's.
    const auto place = [](const StreamElement& one) { return 4 * one.location + one.first_component; };
    EXPECT_EQ(place(output.elements.at(0)), 4U);
    EXPECT_EQ(place(output.elements.at(1)), 5U);
}

TEST(GlslFeedback, QualifiersOverrideNamesAndStreamsKeepApart) {
    const GlslSource streams = stage_source(Stage::geometry, R"(
        layout(points) in; layout(points, max_vertices = 2) out;
        layout(xfb_offset = 8, xfb_stride = 32) out vec2 first;
        layout(stream = 2, xfb_buffer = 3) out;
        layout(xfb_offset = 0) out Second { int a; vec3 b; };
        void main() { first = vec2(1); EmitVertex(); a = 2; EmitStreamVertex(2); })");
    GlslProgram program;
    ASSERT_EQ(link_log({feeding_vertex, streams}, {.feedback_varyings = {"absent"}}, &program), "");
    const Reflection& geometry = program.shaders[1].reflection;
    EXPECT_THAT(captured(geometry), ElementsAre("0+8 first x2", "3+0 Second x1", "3+4 Second x3"));
    EXPECT_THAT(geometry.stream_output.strides, ElementsAre(32, 0, 0, 16));
    EXPECT_EQ(geometry.stream_output.elements.back().stream, 2);
}

TEST(GlslFeedback, RefusesWhatOpenGlDoes) {
    const auto log = [](std::vector<std::string> names, bool separate = false) {
        return link_log({feeding_vertex}, {.feedback_varyings = std::move(names), .separate_feedback = separate});
    };
    for (const char* name : {"absent", "", "extra.id", "Extra.weights[2]", "Extra.weights[]", "normal[0]", "normal.x"})
        EXPECT_THAT(log({name}), HasSubstr("which is no output")) << name;
    EXPECT_THAT(log({"Extra"}), HasSubstr("name its members"));
    EXPECT_THAT(log({"Extra.weights", "Extra.weights[1]"}), HasSubstr("twice"));
    EXPECT_THAT(log({"normal", "gl_NextBuffer"}, true), HasSubstr("only when it is interleaved"));
    EXPECT_THAT(log({"normal", "gl_Position", "Extra.id", "Extra.weights[0]", "Extra.weights[1]"}, true),
                HasSubstr("has 4 buffers"));
    EXPECT_THAT(link_log({shading_fragment}, {.feedback_varyings = {"turned"}}), HasSubstr("needs a vertex"));
}

}  // namespace
}  // namespace planish::test
