#include "spirv/modules.h"
#include "spirv/passes/metal.h"

namespace planish::test {
namespace {

/// tests/metal_simulator/msl/tests/random_test.cpp checks the values.
std::string flattened_text(const std::string& stage, const std::string& body) {
    const spirv::Module source = glsl_module(stage, body);
    return checked_text(spirv::flatten_interface(source, spirv::Index(source)).value());
}

TEST(FlattenInterface, GivesEachLocationAVariable) {
    const std::string text = flattened_text("frag", R"(
        layout(location = 1) in Data { mat2 turn[2]; layout(location = 7) flat int n; } data;
        layout(location = 0) out vec4 colour;
        void main() { colour = interpolateAtCentroid(data.turn[data.n][1]).xyxy; })");
    for (const char* line :
         {"%data_turn_0_0 Location 1", "%data_turn_1_1 Location 4", "%data_n Location 7", "%data_n Flat"})
        EXPECT_EQ(occurrences(text, line), 1U) << line;
    EXPECT_EQ(occurrences(text, "InterpolateAtCentroid"), 2U);
}

TEST(FlattenInterface, PutsCullDistancesAfterClipDistances) {
    const std::string text = flattened_text("vert", R"(
        out gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[2]; float gl_CullDistance[1]; };
        void main() { gl_ClipDistance = float[2](1, 2); gl_CullDistance[0] = 3; })");
    EXPECT_EQ(occurrences(text, "OpVariable %_ptr_Output__arr_float_uint_3 Output"), 1U);
    EXPECT_EQ(occurrences(text, "%cull_distance_0 Location 64"), 1U);
    EXPECT_EQ(occurrences(text, "BuiltIn CullDistance"), 0U);
}

TEST(FlattenInterface, LeavesVectorsAlone) {
    const spirv::Module source =
        glsl_module("frag", "layout(location = 0) out vec4 c; void main() { c = gl_FragCoord; }");
    EXPECT_FALSE(spirv::flatten_interface(source, spirv::Index(source)));
}

}  // namespace
}  // namespace planish::test
