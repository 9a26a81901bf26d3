#include "spirv/modules.h"
#include "spirv/passes/metal.h"

namespace planish::test {
namespace {

std::string with_optional_size(const char* body, std::optional<uint32_t> spec_id) {
    const spirv::Module blocks = glsl_module("vert", body);
    const spirv::Module source = spirv::split_built_in_blocks(blocks, spirv::Index(blocks)).value();
    return checked_text(spirv::make_point_size_optional(source, spirv::Index(source), spec_id).value());
}

TEST(OptionalPointSize, IsGivenAtEachReturnWhereTheConstantIsTrue) {
    const std::string text = with_optional_size("void main() { if (gl_VertexIndex > 0) return; gl_PointSize = 3; }", 7);
    EXPECT_EQ(occurrences(text, "SpecId 7"), 1U);
    EXPECT_EQ(occurrences(text, "BuiltIn PointSize"), 1U);
    EXPECT_EQ(occurrences(text, "OpBranchConditional %draws_points"), 2U);
    EXPECT_EQ(occurrences(text, "OpStore %point_size %float_3"), 1U);
}

TEST(OptionalPointSize, CanStillBeReadWhereNoneIsGiven) {
    const std::string text = with_optional_size("void main() { gl_PointSize = 3; gl_Position.x = gl_PointSize; }", {});
    EXPECT_EQ(occurrences(text, "BuiltIn PointSize"), 0U);
    EXPECT_EQ(occurrences(text, "OpLoad %float %point_size"), 1U);
}

}  // namespace
}  // namespace planish::test
