#include "spirv/modules.h"
#include "spirv/passes/metal.h"

namespace planish::test {
namespace {

/// tests/metal_simulator/msl/tests/random_test.cpp checks the values.
TEST(CopyByParts, TakesNoMoreCodeForALongerArray) {
    const auto copied = [](const std::string& length) {
        const std::string body = "struct S { vec3 v[" + length + R"(]; mat2 m; };
            layout(std140, binding = 0) uniform A { S a[2]; };
            layout(std430, row_major, binding = 1) buffer B { S b[]; };
            void main() { b[gl_LocalInvocationIndex] = a[1]; })";
        const spirv::Module source = spirv::read(words_in(glslang("comp", body, "--target-env vulkan1.2"))).value();
        return spirv::copy_by_parts(source, spirv::Index(source)).value();
    };
    const spirv::Module module = copied("1000");
    EXPECT_EQ(occurrences(checked_text(module), "OpCopyLogical"), 0U);
    EXPECT_EQ(module.code.words().size(), copied("3").code.words().size());
}

TEST(CopyByParts, LeavesElementsAlone) {
    const spirv::Module source =
        glsl_module("comp", "layout(binding = 0) buffer B { vec3 v[2]; }; void main() { v[0] = v[1]; }");
    EXPECT_FALSE(spirv::copy_by_parts(source, spirv::Index(source)));
}

}  // namespace
}  // namespace planish::test
