#include "spirv/emissions.h"

#include "spirv/modules.h"

namespace planish::test {
namespace {

using testing::ElementsAre;

/// Of a shader from triangles to at most nine vertices of strips.
std::optional<spirv::Emissions> trace_triangles(const std::string& code) {
    const std::string head = R"(
        layout(triangles) in;
        layout(triangle_strip, max_vertices = 9) out;
        layout(binding = 0) uniform Block { int count; mat4 views[3]; };
        layout(location = 0) in int chosen[];
    )";
    return spirv::trace_emissions(glsl_module("geom", head + code), {3, 3, 9});
}

/// The body runs for each corner `i`, before its vertex is emitted.
spirv::Emissions trace_corners(const std::string& body) {
    return trace_triangles("void main() { for (int i = 0; i < 3; ++i) { " + body + " EmitVertex(); } }").value();
}

TEST(Emissions, AreCountedThroughLoopsAndCalls) {
    const auto traced = trace_triangles(R"(
        void strip(int length) { while (length-- > 0) EmitVertex(); EndPrimitive(); }
        void main() { strip(2); strip(4); strip(20); })");
    EXPECT_THAT(traced.value().primitives, ElementsAre(0 + 2 + 1, 0, 0, 0)) << "the last strip is cut short";
    EXPECT_FALSE(traced->is_per_vertex);
}

TEST(Emissions, AreCountedByStream) {
    const spirv::Module module = glsl_module("geom", R"(
        layout(points) in;
        layout(points, max_vertices = 8) out;
        void main() { for (int i = 0; i < 5; ++i) if (i % 2 == 0) EmitStreamVertex(2); else EmitStreamVertex(0); })");
    EXPECT_THAT(spirv::trace_emissions(module, {1, 1, 8}).value().primitives, ElementsAre(2, 0, 3, 0));
}

TEST(Emissions, SurviveBranchesThatEmitNothing) {
    const spirv::Emissions traced =
        trace_corners("for (int j = 0; j < count; ++j) { if (chosen[i] == j) break; gl_Position.x += 1; }");
    EXPECT_EQ(traced.primitives[0], 1U);
    EXPECT_FALSE(traced.is_per_vertex);
}

TEST(Emissions, AreUnknownWhereInputsDecide) {
    for (const char* code : {
             "void main() { for (int i = 0; i < count; ++i) EmitVertex(); }",
             "void main() { if (chosen[0] < 0) return; EmitVertex(); }",
             "void main() { for (int i = 0; i < 3; ++i) { if (count > i) continue; EmitVertex(); } }",
             "void main() { for (int i = 0; i < 3; ++i) { if (count > 0) ++i; EmitVertex(); } }",
             "void main() { EmitVertex(); if (count > 0) EndPrimitive(); EmitVertex(); EmitVertex(); }",
             "int n = 3; void grow() { ++n; } void main() { if (count > 0) grow(); while (n-- > 0) EmitVertex(); }",
             "void main() { int n[2] = {3, 3}; n[count] = 5; while (n[0]-- > 0) EmitVertex(); }",
             "void main() { for (;;) EmitVertex(); }",
         }) {
        EXPECT_FALSE(trace_triangles(code)) << code;
    }
}

TEST(Emissions, ALayerAloneIsPerVertex) {
    const spirv::Emissions traced = trace_corners("gl_Position = gl_in[i].gl_Position; gl_Layer = chosen[0] + 1;");
    EXPECT_TRUE(traced.is_per_vertex);
    EXPECT_TRUE(traced.picks_by_first_vertex);
    EXPECT_TRUE(traced.only_copies);
    EXPECT_FALSE(traced.reads_primitive_id);
}

TEST(Emissions, OneTransformOfEachCornerIsPerVertex) {
    const spirv::Emissions traced =
        trace_corners("gl_Position = views[gl_InvocationID] * gl_in[i].gl_Position; gl_Layer = gl_PrimitiveIDIn;");
    EXPECT_TRUE(traced.is_per_vertex);
    EXPECT_FALSE(traced.picks_by_first_vertex);
    EXPECT_FALSE(traced.only_copies);
    EXPECT_TRUE(traced.reads_primitive_id);
}

TEST(Emissions, CornersThatDifferOrMixAreNot) {
    for (const char* body : {
             "gl_Position = gl_in[2 - i].gl_Position;",
             "gl_Position = gl_in[i].gl_Position - gl_in[0].gl_Position;",
             "gl_Position = views[i] * gl_in[i].gl_Position;",
             "gl_Position = gl_in[count].gl_Position;",
             "gl_Position += gl_in[i].gl_Position;",
             "gl_Position = i == 1 ? gl_in[i].gl_Position.yxzw : gl_in[i].gl_Position.xyzw;",
             "gl_Position = gl_in[i].gl_Position; gl_Layer = chosen[1];",
         }) {
        EXPECT_FALSE(trace_corners(body).is_per_vertex) << body;
    }
}

}  // namespace
}  // namespace planish::test
