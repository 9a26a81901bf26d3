#include "spirv/passes/image_format.h"

#include "spirv/modules.h"

namespace planish::test {
namespace {

using testing::HasSubstr;

spirv::Module two_images(const std::string& code) {
    return glsl_module("comp", R"(
        #extension GL_EXT_shader_image_load_formatted : require
        layout(set = 0, binding = 1) uniform image2D a;
        layout(set = 1, binding = 1) uniform image2D b;
        )" + code);
}

TEST(ImageFormat, GoesToOneImageOfThoseThatShareAType) {
    const spirv::Module module = two_images("void main() { imageStore(a, ivec2(0), imageLoad(b, ivec2(0))); }");
    const spirv::Module fixed = spirv::set_image_format(module, {1, 1}, Format::rg16_float);
    EXPECT_THAT(checked_text(fixed), HasSubstr("StorageImageExtendedFormats"));
    const spirv::Index index(fixed);
    for (const spirv::Id id : index.variables(spv::StorageClassUniformConstant))
        EXPECT_EQ(index[index.pointee(id)][6], index.name(id) == "b" ? spv::ImageFormatRg16f : spv::ImageFormatUnknown);
}

TEST(ImageFormat, LeavesAnImageThatIsPassedToAFunction) {
    const spirv::Module module = two_images(
        "vec4 f(image2D i) { return imageLoad(i, ivec2(0)); } void main() { imageStore(a, ivec2(0), f(b)); }");
    EXPECT_EQ(spirv::write(spirv::set_image_format(module, {1, 1}, Format::r32_float)), spirv::write(module));
}

}  // namespace
}  // namespace planish::test
