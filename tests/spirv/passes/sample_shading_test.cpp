#include "spirv/passes/sample_shading.h"

#include "spirv/modules.h"

namespace planish::test {
namespace {

TEST(SampleShading, InterpolatesAtEachSample) {
    const std::string text = checked_text(spirv::shade_samples(glsl_module("frag", R"(
        layout(location = 0) centroid in float blended;
        layout(location = 1) flat in float level;
        layout(location = 0) out float shade;
        void main() { shade = blended + level + gl_FragCoord.x; })")));
    EXPECT_EQ(occurrences(text, "%blended Sample\n"), 1U);
    EXPECT_EQ(occurrences(text, " Sample\n"), 1U);
    EXPECT_EQ(occurrences(text, "Centroid"), 0U);
    EXPECT_EQ(occurrences(text, "BuiltIn SampleId"), 1U);
}

}  // namespace
}  // namespace planish::test
