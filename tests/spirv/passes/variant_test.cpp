#include "spirv/passes/variant.h"

#include "spirv/modules.h"

namespace planish::test {
namespace {

using testing::HasSubstr;

std::optional<spirv::Module> variant_of(const std::string& body, const spirv::Variant& variant) {
    const ShaderCode code = import_spirv(glslang("frag", R"(
        layout(location = 0) in vec4 a;
        layout(location = 1) in vec4 b;
        layout(location = 0) out vec4 first;
        layout(location = 1) out vec4 second;
        void main() { second = b; )" + body + "}"))
                                .value();
    Reflection reflection = code.reflection;
    std::ranges::sort(reflection.inputs, {}, &Varying::location);
    return spirv::apply_variant(spirv::read(code.spirv).value(), reflection, variant);
}

TEST(Variant, SwapsInputs) {
    const uint32_t locations[] = {1, 0};
    EXPECT_THAT(checked_text(variant_of("first = a;", {.input_locations = locations}).value()),
                testing::AllOf(HasSubstr("%a Location 1"), HasSubstr("%b Location 0"), HasSubstr("%first Location 0")));
}

TEST(Variant, MakesTheSecondOutputASecondSource) {
    EXPECT_THAT(checked_text(variant_of("first = a;", {.dual_source = true}).value()),
                testing::AllOf(HasSubstr("%second Location 0"), HasSubstr("%second Index 1")));
}

TEST(Variant, RetypesAnOutputHoweverItIsStored) {
    const std::pair<uint32_t, ScalarType> types[] = {{0, ScalarType::int32}};
    const std::string text =
        checked_text(variant_of("first = a; if (a.x > 0) first = b;", {.output_types = types}).value());
    EXPECT_THAT(text, HasSubstr("%first = OpVariable %_ptr_Output_v4int"));
    EXPECT_EQ(occurrences(text, "OpBitcast %v4int"), 2U);
    for (const char* body : {"first.x = a.x;", "first = a; first += b;"})
        EXPECT_THAT(checked_text(variant_of(body, {.output_types = types}).value()), HasSubstr("%_ptr_Output_v4int"));
}

}  // namespace
}  // namespace planish::test
