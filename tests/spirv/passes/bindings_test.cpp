#include "spirv/passes/bindings.h"

#include "spirv/modules.h"

namespace planish::test {
namespace {

using testing::HasSubstr;

TEST(Bindings, MoveAtOnceAndOnlyWhereMapped) {
    const spirv::Module module = glsl_module("comp", R"(
        layout(set = 0, binding = 1) buffer A { int x; } a;
        layout(set = 2, binding = 1) buffer B { int x; } b;
        layout(set = 2, binding = 5) buffer C { int x; } c;
        void main() { a.x = b.x + c.x; })");
    const std::string text = checked_text(spirv::move_bindings(module, {{{0, 1}, {2, 1}}, {{2, 1}, {3, 7}}}));
    for (const char* line : {"%a DescriptorSet 2", "%a Binding 1", "%b DescriptorSet 3", "%b Binding 7",
                             "%c DescriptorSet 2", "%c Binding 5"})
        EXPECT_THAT(text, HasSubstr(line));
}

}  // namespace
}  // namespace planish::test
