#include "spirv/passes/drop_writes.h"

#include "spirv/modules.h"

namespace planish::test {
namespace {

TEST(DropWrites, LeavesOnlyReadsAndOutputs) {
    const std::string text = checked_text(spirv::drop_writes(glsl_module("vert", R"(
        layout(binding = 0) buffer Log { uint count; uint last; };
        layout(binding = 1, r32ui) uniform uimage2D image;
        void main() {
            last = gl_VertexIndex;
            imageStore(image, ivec2(0), uvec4(1));
            gl_PointSize = atomicAdd(count, 1) + imageAtomicCompSwap(image, ivec2(0), 0, 1);
        })")));
    EXPECT_EQ(occurrences(text, "OpStore"), 1U);
    EXPECT_EQ(occurrences(text, "OpImageWrite"), 0U);
    EXPECT_EQ(occurrences(text, "OpAtomic"), 2U);
    EXPECT_EQ(occurrences(text, "OpAtomicLoad"), 2U);
}

}  // namespace
}  // namespace planish::test
