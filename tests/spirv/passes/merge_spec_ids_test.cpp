#include "spirv/modules.h"
#include "spirv/passes/metal.h"

namespace planish::test {
namespace {

TEST(MergeSpecIds, LeavesOneConstantForEachId) {
    const spirv::Module source =
        glsl_module("comp",
                    "layout(constant_id = 3) const int n = 1; layout(local_size_x_id = 3) in; shared int s;"
                    "void main() { s = n; }");
    const spirv::Module merged = spirv::merge_spec_ids(source, spirv::Index(source)).value();
    EXPECT_EQ(occurrences(checked_text(merged), "SpecId 3"), 1U);
    EXPECT_FALSE(spirv::merge_spec_ids(merged, spirv::Index(merged)));
}

}  // namespace
}  // namespace planish::test
