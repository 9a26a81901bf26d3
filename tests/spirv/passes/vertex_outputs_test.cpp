#include "spirv/passes/vertex_outputs.h"

#include "spirv/modules.h"

namespace planish::test {
namespace {

TEST(VertexOutputs, AreThoseOfTheGeometryShaderButItsPrimitiveId) {
    const spirv::Module geometry = glsl_module("geom", R"(
        layout(points) in;
        layout(points, max_vertices = 1) out;
        layout(binding = 0) uniform Block { vec2 given; };
        layout(location = 1) noperspective out vec2 shade;
        void main() { shade = given; gl_Layer = 1; gl_PrimitiveID = gl_PrimitiveIDIn; EmitVertex(); })");
    const std::string text = checked_text(spirv::keep_vertex_outputs(geometry, "present", 5));
    for (const char* kept : {"OpEntryPoint Vertex", "Location 1", "NoPerspective", "BuiltIn Layer", "Location 5"})
        EXPECT_EQ(occurrences(text, kept), 1U) << kept;
    for (const char* gone : {"PrimitiveId", "Geometry", "Binding"}) EXPECT_EQ(occurrences(text, gone), 0U) << gone;
    EXPECT_EQ(occurrences(text, "OpStore"), 3U);
}

}  // namespace
}  // namespace planish::test
