#include "spirv/builder.h"

#include "spirv/modules.h"

namespace planish::test {
namespace {

using testing::HasSubstr;

TEST(Builder, UsesTheTypesAndConstantsOfItsSource) {
    const spirv::Module source = glsl_module("frag", "layout(location = 0) out float o; void main() { o = 2; }");
    spirv::Builder builder(source);
    EXPECT_LT(builder.real(2), source.bound);
    EXPECT_LT(builder.glsl_set(), source.bound);
    EXPECT_EQ(builder.real(3), source.bound);
    EXPECT_EQ(builder.real(3), source.bound);
    for (const spirv::Instruction one : source.code) builder.add(one);
    EXPECT_THAT(checked_text(builder.take()), HasSubstr("OpConstant %float 3"));
}

TEST(Builder, SharesNoTypeThatIsDecorated) {
    const spirv::Module source =
        glsl_module("comp", "layout(binding = 0) buffer B { float f[]; }; void main() { f[0] = 1; }");
    spirv::Builder builder(source);
    EXPECT_GE(builder.type(spv::OpTypeRuntimeArray, {builder.type(spv::OpTypeFloat, {32})}), source.bound);
}

TEST(Builder, KeepsConstantsApartAsItsTableGrows) {
    spirv::Builder builder{spirv::Module()};
    const spirv::Id first = builder.integer(0);
    for (int round = 0; round < 2; ++round) {
        for (uint32_t i = 0; i < 5000; ++i) ASSERT_EQ(builder.integer(i), first + i);
    }
}

TEST(Builder, RefusesWhatPassesALimit) {
    spirv::Builder builder(100, [](const char* what, size_t) { throw std::length_error(what); });
    EXPECT_THROW(builder.declare(spv::OpTypeStruct, 0, std::vector<uint32_t>(100, 1)), std::length_error);
    EXPECT_THROW(spirv::Builder(spirv::Module()).type(spv::OpTypeStruct, std::vector<uint32_t>(65534, 1)),
                 spirv::Malformed);
}

}  // namespace
}  // namespace planish::test
