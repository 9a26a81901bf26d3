#include "spirv/passes/clip_space.h"

#include "spirv/modules.h"
#include "spirv/passes/opengl.h"

namespace planish::test {
namespace {

spirv::Module positioned_for_opengl() {
    return spirv::follow_opengl(
        glsl_module("vert", "layout(location = 0) in vec4 p; void main() { gl_Position = p; }"));
}

TEST(ClipSpace, FlipsY) {
    const spirv::Module given = positioned_for_opengl();
    EXPECT_EQ(occurrences(checked_text(spirv::adjust_clip_space(given, true, false)), "OpFNegate"),
              occurrences(checked_text(given), "OpFNegate") + 1);
}

TEST(ClipSpace, UndoesTheHalvingOfAnyDepth) {
    const spirv::Module given = glsl_module("vert", "void main() { gl_Position = vec4(gl_VertexIndex); }");
    const std::string text = checked_text(spirv::adjust_clip_space(given, false, true));
    EXPECT_EQ(occurrences(text, "OpFSub"), 1U);
    EXPECT_EQ(occurrences(text, "OpFNegate"), 0U);
}

}  // namespace
}  // namespace planish::test
