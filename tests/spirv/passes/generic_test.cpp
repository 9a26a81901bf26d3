#include "spirv/passes/generic.h"

#include "compiler/hlsl/source.h"
#include "planish/msl.h"
#include "shader/prepare.h"
#include "spirv/modules.h"

namespace planish {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Result<ShaderCode> generic_of(const std::string& stage, const std::string& text) {
    return prepare_generic(canonicalise(test::import_spirv(test::glslang(stage, text)).value()).code);
}

TEST(GenericVariant, ReadsEveryOptionFromOneMoreBuffer) {
    const auto generic = generic_of("frag", R"(
        layout(constant_id = 7) const bool fog = false;
        layout(constant_id = 3) const int a = 1;
        layout(constant_id = 4) const uint b = 2;
        layout(constant_id = 5) const float gain = 3;
        layout(constant_id = 6) const int c = 4;
        const ivec2 pair = ivec2(a * 2, c).yx;
        layout(binding = 0) uniform sampler2D map;
        layout(location = 0) out vec4 o;
        float shade() { return fog && b > 1u ? gain : float(pair.y); }
        void main() { o = texelFetch(map, pair, 0) * shade(); })");
    ASSERT_TRUE(generic) << generic.error().message;
    const Result<> valid = validate_spirv(generic->spirv);
    EXPECT_TRUE(valid) << valid.error().message;
    EXPECT_TRUE(generic->reflection.options.empty());
    EXPECT_EQ(generic->reflection.resources.back().kind, ResourceKind::constant_buffer);
    EXPECT_EQ(generic->reflection.resources.back().size, 32);
    EXPECT_THAT(to_msl(*generic).value().text, ::testing::Not(HasSubstr("function_constant")));
}

TEST(GenericVariant, LeavesTheSampleCountAnOption) {
    const auto code =
        test::compile_hlsl(test::pixel_shader("return GetRenderTargetSampleCount() * gain;", "float gain;"),
                           {.options = {{"gain", ScalarType::float32}}});
    const ShaderCode generic = prepare_generic(canonicalise(code.value()).code).value();
    EXPECT_TRUE(validate_spirv(generic.spirv));
    EXPECT_THAT(generic.reflection.options, ElementsAre(::testing::Field(&Option::name, sample_count_option)));
}

TEST(GenericVariant, NamesTheOptionThatMustBeAConstant) {
    const std::string option = "layout(constant_id = 0) const int n = 2; layout(binding = 1) buffer B { vec4 o; };";
    const auto complaint = [&](const std::string& text) { return generic_of("comp", option + text).error().message; };
    EXPECT_THAT(complaint("shared float s[n + 1]; void main() { o.x = s[0]; }"),
                HasSubstr("'n' is the size of an array"));
    EXPECT_THAT(complaint("layout(local_size_x_id = 1) in; void main() { o.x = n; }"),
                HasSubstr("size of the workgroup"));
    EXPECT_THAT(
        complaint(
            "layout(binding = 0) uniform sampler2D t; void main() { o = textureLodOffset(t, o.xy, 0, ivec2(n)); }"),
        HasSubstr("'n' is a texel offset"));
    EXPECT_THAT(complaint("void main() { o.x = 1; }"), HasSubstr("no options"));
}

TEST(GenericVariant, StoresAnInitialiserThatIsAnOption) {
    const auto code = test::import_spirv(test::assemble(R"(
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %out
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %out Location 0
        OpDecorate %gain SpecId 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %float = OpTypeFloat 32
        %gain = OpSpecConstant %float 2
        %output = OpTypePointer Output %float
        %private = OpTypePointer Private %float
        %function = OpTypePointer Function %float
        %out = OpVariable %output Output
        %global = OpVariable %private Private %gain
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %local = OpVariable %function Function %gain
        %a = OpLoad %float %global
        %b = OpLoad %float %local
        %sum = OpFAdd %float %a %b
        OpStore %out %sum
        OpReturn
        OpFunctionEnd)"));
    const std::string text = test::checked_text(*prepare_generic(canonicalise(code.value()).code).value().parsed);
    EXPECT_THAT(text, ::testing::Not(HasSubstr("OpSpecConstant")));
    EXPECT_EQ(test::occurrences(text, "OpStore"), 3U);
}

}  // namespace
}  // namespace planish
