#include "spirv/modules.h"
#include "spirv/passes/metal.h"

namespace planish::test {
namespace {

TEST(SplitBuiltInBlocks, KeepsThePositionAndWhatIsUsed) {
    const spirv::Module source =
        glsl_module("vert", "invariant gl_Position; void main() { gl_Position.x = 1; gl_ClipDistance[1] = 2; }");
    const spirv::Module split = spirv::split_built_in_blocks(source, spirv::Index(source)).value();
    const std::string text = checked_text(split);
    for (const char* kept : {"BuiltIn Position", "BuiltIn ClipDistance", "Invariant"})
        EXPECT_EQ(occurrences(text, kept), 1U) << kept;
    for (const char* gone : {"OpTypeStruct", "PointSize"}) EXPECT_EQ(occurrences(text, gone), 0U) << gone;
    EXPECT_FALSE(spirv::split_built_in_blocks(split, spirv::Index(split)));
}

}  // namespace
}  // namespace planish::test
