#include "spirv/passes/primitive_id.h"

#include "spirv/modules.h"

namespace planish::test {
namespace {

TEST(PrimitiveId, BecomesAFlatVarying) {
    const spirv::Module given =
        glsl_module("frag", "layout(location = 0) out int id; void main() { id = gl_PrimitiveID; }");
    bool is_signed = false;
    const spirv::Module moved = spirv::read_primitive_id_at(given, 7, is_signed);
    EXPECT_TRUE(spirv::reads_primitive_id(given));
    EXPECT_FALSE(spirv::reads_primitive_id(moved));
    EXPECT_TRUE(is_signed);
    const std::string text = checked_text(moved);
    EXPECT_EQ(occurrences(text, "%gl_PrimitiveID Location 7"), 1U);
    EXPECT_EQ(occurrences(text, "%gl_PrimitiveID Flat"), 1U);
}

TEST(PrimitiveId, IsShiftedWhereverItIsRead) {
    const spirv::Module given = glsl_module(
        "frag", "layout(location = 0) out int id; void main() { id = gl_PrimitiveID; id += gl_PrimitiveID; }");
    EXPECT_EQ(occurrences(checked_text(spirv::shift_primitive_id(given, 1)), "OpShiftRightLogical"), 2U);
}

}  // namespace
}  // namespace planish::test
