#include "spirv/passes/opengl.h"

#include "spirv/modules.h"

namespace planish::test {
namespace {

using testing::HasSubstr;

TEST(OpenGlConventions, ConvertThePositionAtEachReturnOfTheEntryPoint) {
    const std::string text = checked_text(spirv::follow_opengl(glsl_module("vert", R"(
        layout(location = 0) in vec4 p;
        void place() { gl_Position = p; }
        void main() { place(); if (p.x > 0) return; gl_Position.x = 1; })")));
    EXPECT_EQ(occurrences(text, "OpFNegate"), 2U);
    EXPECT_EQ(occurrences(text, " %float_0_5\n"), 2U);
}

TEST(OpenGlConventions, TurnThePointCoordinateHoweverItIsRead) {
    const std::string text = checked_text(spirv::follow_opengl(glsl_module("frag", R"(
        layout(location = 0) out vec4 o;
        void main() { o = vec4(gl_PointCoord, gl_PointCoord.y, gl_FragCoord.y); })")));
    EXPECT_EQ(occurrences(text, "OpFSub %float %float_1 "), 2U);
    EXPECT_THAT(text, HasSubstr("OpVectorExtractDynamic"));
}

TEST(OpenGlConventions, CountOnlyTheUsersFlatInputs) {
    const auto is_flat = [](const std::string& input, const std::string& value) {
        return spirv::has_flat_input(
            glsl_module("frag", input + "layout(location = 0) out float o; void main() { o = " + value + "; }"));
    };
    EXPECT_TRUE(is_flat("layout(location = 0) flat in float v;", "v"));
    EXPECT_TRUE(is_flat("layout(location = 0) in B { float u; flat float v; };", "v"));
    EXPECT_FALSE(is_flat("layout(location = 0) in float v;", "v + gl_SampleID"));
}

}  // namespace
}  // namespace planish::test
