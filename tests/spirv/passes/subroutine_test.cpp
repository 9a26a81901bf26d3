#include "spirv/passes/subroutine.h"

#include "spirv/modules.h"

namespace planish::test {
namespace {

TEST(Subroutines, ListAWordForEachComponent) {
    const spirv::Subroutine made = spirv::make_subroutine(glsl_module("vert", R"(
        layout(location = 2) in mat2 turn;
        layout(location = 1, component = 2) flat out int number;
        void main() { number = int(turn[1].x); })"),
                                                          "stage");
    constexpr spv::BuiltIn none = spv::BuiltInMax;
    EXPECT_EQ(made.inputs, (std::vector<spirv::Port>{{none, 2, 0}, {none, 2, 1}, {none, 3, 0}, {none, 3, 1}}));
    EXPECT_EQ(made.outputs, (std::vector<spirv::Port>{{none, 1, 2}}));
    const std::string text = checked_text(made.module);
    EXPECT_EQ(occurrences(text, " Input") + occurrences(text, " Output") + occurrences(text, "Location"), 0U);
    EXPECT_EQ(occurrences(text, "OpName %stage_"), 2U);
}

TEST(Subroutines, CallTheirHostToEmit) {
    const spirv::Subroutine made = spirv::make_subroutine(glsl_module("geom", R"(
        layout(lines) in;
        layout(line_strip, max_vertices = 2) out;
        layout(location = 0) in float given[];
        void main() { gl_Layer = int(given[1]); EmitVertex(); EmitVertex(); EndPrimitive(); })"),
                                                          "stage");
    EXPECT_EQ(made.inputs, (std::vector<spirv::Port>{{.vertex = 0}, {.vertex = 1}}));
    EXPECT_EQ(made.outputs, (std::vector<spirv::Port>{{spv::BuiltInLayer}}));
    const std::string text = checked_text(made.module);
    EXPECT_EQ(occurrences(text, "Geometry") + occurrences(text, "OpEmitVertex") + occurrences(text, "OpEndPrim"), 0U);
    EXPECT_EQ(occurrences(text, "OpFunctionCall %void %emit_vertex"), 1U);
    EXPECT_EQ(occurrences(text, "OpFunctionCall %void %end_primitive"), 1U);
}

TEST(Subroutines, RefuseOutputsOfOtherWidths) {
    const spirv::Module module = glsl_module("vert", "layout(location = 0) out double wide; void main() { wide = 1; }");
    EXPECT_THROW(spirv::make_subroutine(module, "stage"), spirv::Malformed);
}

}  // namespace
}  // namespace planish::test
