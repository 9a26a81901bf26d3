// What NanoVG, raylib and PPSSPP do on OpenGL.
#include "context/habits/rungs.h"

namespace planish::test {
namespace {

class OpenGlHabits : public OnEachRung {
protected:
    OpenGlHabits() : OnEachRung(Conventions::opengl) {}

    /// Each text has declarations and then, after a bar, the body of `main`. Three vertices cover the target.
    Program use(std::string pixel, std::string vertex = "|") {
        pixel.replace(pixel.find('|'), 1, "out vec4 color; void main() {");
        vertex.replace(
            vertex.find('|'), 1,
            "void main() { int i = gl_VertexID % 3; gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);");
        const std::string version = "#version 430\n";
        Program program =
            Program::link(device(), {{version + vertex + "}", Stage::vertex}, {version + pixel + "}", Stage::pixel}})
                .value();
        program.use();
        return program;
    }

    Program use_attribute(const std::string& declarations, const std::string& value) {
        return use("in vec4 passed; | color = passed;", declarations + " out vec4 passed; | passed = " + value + ";");
    }
};
PLANISH_ON_EACH_RUNG(OpenGlHabits);

TEST_P(OpenGlHabits, AnUnsetSamplerReadsOpaqueBlack) {
    const Program program = use(R"(uniform sampler2D a; uniform samplerCube b; uniform usampler2D c; |
        color = texture(a, vec2(0)) + 2 * texture(b, vec3(1)) + 4 * vec4(texelFetch(c, ivec2(0), 0));)");
    EXPECT_EQ(drawn(), (Float4{0, 0, 0, 7}));
}

TEST_P(OpenGlHabits, ADeletedTextureIsUnboundAndADeletedProgramStaysInUse) {
    {
        Program program = use("uniform sampler2D t; | color = texelFetch(t, ivec2(0), 0) + 1;");
        const Texture image = texel({1, 2, 3, 4});
        program.set_texture("t", image);
        EXPECT_EQ(drawn(), (Float4{2, 3, 4, 5}));
        device().destroy(image);
        program.use();
        EXPECT_EQ(drawn(), (Float4{1, 1, 1, 2}));
        expect_warning(ErrorCode::stale_handle, "counts as unbound");
    }
    EXPECT_EQ(drawn(), (Float4{1, 1, 1, 2}));
    expect_warning(ErrorCode::stale_handle, "the shader was destroyed while bound");
}

TEST_P(OpenGlHabits, AProgramThatIsNotInUseBindsNothing) {
    Program other = use("uniform sampler2D u; | color = texelFetch(u, ivec2(0), 0).bgra;");
    Program program = use("uniform sampler2D t; | color = texelFetch(t, ivec2(0), 0);");
    program.set_texture("t", texel({1, 2, 3, 4}));
    other.set_texture("u", texel({5, 6, 7, 8}));
    EXPECT_EQ(drawn(), (Float4{1, 2, 3, 4}));
}

TEST_P(OpenGlHabits, ATargetThatIsStillBoundReadsWhatWasDrawnBefore) {
    draw_tint({1, 2, 3, 4});
    Program program = use("uniform sampler2D t; | color = texelFetch(t, ivec2(0), 0) * 2;");
    program.set_texture("t", out);
    gpu().draw(3);
    EXPECT_EQ(read<Float4>(out)[0], (Float4{2, 4, 6, 8}));
    gpu().draw(3);
    EXPECT_EQ(read<Float4>(out)[0], (Float4{4, 8, 12, 16}));
    expect_warning(ErrorCode::input_is_target, "reads a copy");
    EXPECT_EQ(gpu().statistics().draws, 3);
}

TEST_P(OpenGlHabits, TheDepthBufferMayBeSampledWhileItIsAttached) {
    const Texture depth = target(1, 1, Format::d32_float);
    gpu().set_target(out, depth);
    gpu().clear_depth_stencil(depth, 0.75F);
    gpu().set_depth_stencil({.depth = Compare::less, .depth_write = false});
    Program program = use("uniform sampler2D t; | color = texelFetch(t, ivec2(0), 0).rrrr;");
    program.set_texture("t", depth);
    EXPECT_THAT(drawn(), testing::Each(0.75));
    expect_warning(ErrorCode::input_is_target);
}

TEST_P(OpenGlHabits, OneBufferMayBeReadAndWrittenByOneCall) {
    Program program = Program::link(device(), {{R"(#version 430
        layout(local_size_x = 1) in;
        layout(std430) readonly buffer From { int from[]; };
        layout(std430) buffer To { int to[]; };
        void main() { to[1] += from[0]; })",
                                                Stage::compute}})
                          .value();
    const Buffer words = buffer({.data = std::array{5, 1}});
    program.use();
    program.set_buffer("From", words);
    program.set_buffer("To", words);
    gpu().dispatch(1);
    gpu().dispatch(1);
    EXPECT_THAT(read<int>(words), testing::ElementsAre(5, 11));
}

TEST_P(OpenGlHabits, ValuesPastTheEndOfAUniformArrayAreIgnored) {
    Program program = use("uniform vec4 m[2]; uniform vec4 z; | color = m[0] + m[1] + z;");
    program.set("m", std::array<float, 12>{1, 2, 3, 4, 10, 10, 10, 10, 99, 99, 99, 99});
    EXPECT_EQ(drawn(), (Float4{11, 12, 13, 14}));
    expect_warning(ErrorCode::out_of_bounds, "holds 8 values, but 12");
}

TEST_P(OpenGlHabits, AUniformBufferNeedsNoPadding) {
    Program program = use("layout(std140) uniform B { vec4 c; float x; }; | color = c * x;");
    program.set_buffer("B", buffer({.data = std::array<float, 5>{1, 2, 3, 4, 2}}));
    EXPECT_EQ(drawn(), (Float4{2, 4, 6, 8}));
}

TEST_P(OpenGlHabits, TheVertexIdCountsFromTheFirstVertex) {
    const Program program = use("flat in int id; | color = vec4(id);", "flat out int id; | id = gl_VertexID;");
    EXPECT_THAT(drawn(3, 30), testing::Each(32));
}

TEST_P(OpenGlHabits, AViewportIsClamped) {
    const Program program = use("| color = vec4(gl_FragCoord.z);");
    gpu().set_viewport({0, 0, 1e6, 1, -1, 2});
    EXPECT_THAT(drawn(), testing::Each(0.5));
}

TEST_P(OpenGlHabits, TargetsOfSeveralSizesAreDrawnToWhereTheyMeet) {
    const Texture wide = target(2, 1, Format::r32_float);
    gpu().clear(wide, {5});
    gpu().set_target(wide, target(1, 3, Format::d32_float));
    draw_tint({1});
    EXPECT_THAT(read<float>(wide), testing::ElementsAre(1, 5));
}

TEST_P(OpenGlHabits, IntegersAreConvertedOnlyForAnInputThatIsAFloat) {
    const Program program = use_attribute("in vec2 a; in float b; in int c;", "vec4(a, b, c)");
    const VertexAttribute attributes[] = {
        {"a", 0, Format::rgba8_uint}, {"b", 0, Format::r32_sint}, {"c", 0, Format::r16_sint}};
    gpu().set_input_layout(program.create_input_layout(attributes).value());
    gpu().set_vertex_buffer(0, buffer({.data = std::array{0xC807, -5, -6}}), 0);
    EXPECT_EQ(drawn(), (Float4{7, 200, -5, -6}));
}

TEST_P(OpenGlHabits, AnAttributeThatTheLayoutLacksIsConstant) {
    const Program program = use_attribute(
        "layout(location = 1) in vec4 fed; layout(location = 3) in vec4 real; layout(location = 9) in ivec2 whole;",
        "fed + real + vec4(whole, 0, 0)");
    EXPECT_EQ(drawn(), (Float4{0, 0, 0, 2}));

    const VertexAttribute attributes[] = {{"fed", 0, Format::r32_float}};
    gpu().set_input_layout(program.create_input_layout(attributes).value());
    gpu().set_vertex_buffer(0, buffer({.data = std::array<float, 3>{100, 100, 100}}), 4);
    gpu().set_constant_attribute(1, {9, 9, 9, 9});
    gpu().set_constant_attribute(9, {-20, 30, 0, 0});
    const Texture pair = target(2, 1, Format::rgba32_float);
    gpu().set_target(pair);
    for (const int32_t x : {0, 1}) {
        gpu().set_scissor({x, 0, 1, 1});
        gpu().set_constant_attribute(3, {0.5, 2, 3, 4.0 + x});
        gpu().draw(3);
    }
    EXPECT_THAT(read<Float4>(pair), testing::ElementsAre(Float4{80.5, 32, 3, 5}, Float4{80.5, 32, 3, 6}));

    gpu().reset_state();
    gpu().set_target(out);
    gpu().set_shaders(program.shader(Stage::vertex), program.shader(Stage::pixel));
    EXPECT_EQ(drawn(), (Float4{0, 0, 0, 2}));
    gpu().set_constant_attribute(max_vertex_attributes, {});
    EXPECT_EQ(take_errors().at(0).code, ErrorCode::out_of_bounds);
}

}  // namespace
}  // namespace planish::test
