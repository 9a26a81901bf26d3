#include "spirv/passes/clip_planes.h"

#include "spirv/modules.h"

namespace planish::test {
namespace {

TEST(ClipPlanes, GiveAShaderADistanceForEach) {
    const auto code =
        ShaderSource::parse("float4 main() : SV_Position { return 2; }").value().compile("main", Stage::vertex);
    const spirv::Module plain = spirv::read(code.value().spirv).value();
    const spirv::Module clipped = spirv::clip_by_planes(plain, {0, 3});
    EXPECT_FALSE(spirv::has_distances(plain));
    EXPECT_TRUE(spirv::has_distances(clipped));
    const std::string text = checked_text(clipped);
    EXPECT_EQ(occurrences(text, "OpDot"), spirv::clip_plane_count);
    EXPECT_EQ(occurrences(text, "Binding 3"), 1U);
}

TEST(ClipPlanes, DistancesInABlockCount) {
    EXPECT_TRUE(spirv::has_distances(glsl_module("vert", "void main() { gl_ClipDistance[0] = 1; }")));
}

}  // namespace
}  // namespace planish::test
