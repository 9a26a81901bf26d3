#include "spirv/passes/point_size.h"

#include "spirv/modules.h"

namespace planish::test {
namespace {

using testing::HasSubstr;

TEST(PointSize, IsDeclaredAndWrittenOnce) {
    const auto code =
        ShaderSource::parse("float4 main() : SV_Position { return 2; }").value().compile("main", Stage::vertex);
    const spirv::Module once = spirv::write_point_size(spirv::read(code.value().spirv).value());
    const std::string text = checked_text(once);
    EXPECT_THAT(text, HasSubstr("OpStore %gl_PointSize %float_1"));
    EXPECT_EQ(checked_text(spirv::write_point_size(once)), text);
}

TEST(PointSize, InABlockIsWrittenBeforeTheShadersOwn) {
    const std::string text = checked_text(spirv::write_point_size(glsl_module("vert", R"(
        void set(float size) { gl_PointSize = size; }
        void main() { float size = 7; set(size); })")));
    EXPECT_EQ(occurrences(text, "BuiltIn PointSize"), 1U);
    EXPECT_EQ(occurrences(text, " %float_1\n"), 1U);
    EXPECT_LT(text.find(" %float_1\n"), text.find(" %float_7\n"));
}

}  // namespace
}  // namespace planish::test
