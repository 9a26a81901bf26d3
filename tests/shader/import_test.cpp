#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "planish/msl.h"
#include "shader/foreign.h"

namespace planish::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

ShaderCode import_valid(const std::string& bytes) {
    ShaderCode code = import_spirv(bytes).value();
    validate_spirv(code.spirv).value();
    to_msl(code).value();
    return code;
}

/// Such as "t3 albedo".
std::vector<std::string> registers_of(const ShaderCode& code) {
    std::vector<std::string> registers;
    for (const Resource& resource : code.reflection.resources) {
        registers.push_back(
            fmt::format("{}{} {}", "bstttuuu"[static_cast<int>(resource.kind)], resource.slot, resource.name));
    }
    return registers;
}

/// Such as "NORMAL0 at 1".
std::vector<std::string> semantics_of(const std::vector<Varying>& varyings) {
    std::vector<std::string> semantics;
    semantics.reserve(varyings.size());
    for (const Varying& one : varyings)
        semantics.push_back(fmt::format("{}{} at {}", one.semantic, one.index, one.location));
    return semantics;
}

// Shaped as DXC writes it: two entry points, `in.var` names, and b0, t0 and s0 all at binding 0.
constexpr std::string_view dxc_style = R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %ps "ps" %uv %target
    OpEntryPoint GLCompute %cs "cs"
    OpExecutionMode %ps OriginUpperLeft
    OpExecutionMode %cs LocalSize 8 4 1
    OpSource HLSL 600
    OpName %globals "$Globals"
    OpMemberName %Globals 0 "world"
    OpName %albedo "albedo"
    OpName %smooth "smooth"
    OpName %uv "in.var.TexCoord3"
    OpName %target "out.var.SV_Target"
    OpDecorate %uv Location 0
    OpDecorate %target Location 0
    OpDecorate %globals DescriptorSet 0
    OpDecorate %globals Binding 0
    OpDecorate %albedo DescriptorSet 0
    OpDecorate %albedo Binding 0
    OpDecorate %smooth DescriptorSet 0
    OpDecorate %smooth Binding 0
    OpDecorate %Globals Block
    OpMemberDecorate %Globals 0 Offset 0
    OpMemberDecorate %Globals 0 MatrixStride 16
    OpMemberDecorate %Globals 0 RowMajor
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %int = OpTypeInt 32 1
    %zero = OpConstant %int 0
    %float = OpTypeFloat 32
    %v2 = OpTypeVector %float 2
    %v4 = OpTypeVector %float 4
    %m = OpTypeMatrix %v2 4
    %Globals = OpTypeStruct %m
    %image = OpTypeImage %float 2D 2 0 0 1 Unknown
    %combined = OpTypeSampledImage %image
    %sampler = OpTypeSampler
    %pg = OpTypePointer Uniform %Globals
    %pv = OpTypePointer Uniform %v2
    %pi = OpTypePointer UniformConstant %image
    %pS = OpTypePointer UniformConstant %sampler
    %pin = OpTypePointer Input %v2
    %pout = OpTypePointer Output %v4
    %globals = OpVariable %pg Uniform
    %albedo = OpVariable %pi UniformConstant
    %smooth = OpVariable %pS UniformConstant
    %uv = OpVariable %pin Input
    %target = OpVariable %pout Output
    %ps = OpFunction %void None %fn
    %1 = OpLabel
    %2 = OpAccessChain %pv %globals %zero %zero
    %3 = OpLoad %v2 %2
    %4 = OpLoad %v2 %uv
    %5 = OpFAdd %v2 %3 %4
    %6 = OpLoad %image %albedo
    %7 = OpLoad %sampler %smooth
    %8 = OpSampledImage %combined %6 %7
    %9 = OpImageSampleImplicitLod %v4 %8 %5
    OpStore %target %9
    OpReturn
    OpFunctionEnd
    %cs = OpFunction %void None %fn
    %10 = OpLabel
    OpReturn
    OpFunctionEnd
)";

TEST(Import, OverlappingBindingsAreRegisters) {
    const ShaderCode code = parse_spirv(assemble(dxc_style))->compile("ps").value();
    EXPECT_TRUE(validate_spirv(code.spirv));
    EXPECT_THAT(registers_of(code), ElementsAre("b0 $Globals", "t0 albedo", "s0 smooth"));
    EXPECT_THAT(semantics_of(code.reflection.inputs), ElementsAre("TEXCOORD3 at 0"));
    EXPECT_THAT(semantics_of(code.reflection.outputs), ElementsAre("SV_TARGET0 at 0"));
    const std::string text = disassemble(code);
    EXPECT_THAT(text, HasSubstr(fmt::format("%smooth Binding {}\n", code.reflection.resources[2].binding)));
    EXPECT_THAT(text, HasSubstr("%smooth DescriptorSet 1\n"));
    EXPECT_NE(code.reflection.resources[1].binding, code.reflection.resources[2].binding);
    EXPECT_THAT(text, Not(HasSubstr("GLCompute")));

    // HLSL's column_major float4x2.
    const Uniform& world = code.reflection.resources[0].uniforms.at(0);
    EXPECT_EQ(std::tuple(+world.rows, +world.columns, world.column_major, world.size), std::tuple(4, 2, true, 32U));
}

TEST(Import, PicksTheEntryPoint) {
    const SpirvModule module = parse_spirv(assemble(dxc_style)).value();
    EXPECT_THAT(module.compile({}, Stage::compute)->reflection.threads, ElementsAre(8, 4, 1));
    EXPECT_TRUE(module.compile("cs")->reflection.resources.empty());
    EXPECT_THAT(module.compile().error().message,
                HasSubstr("more than one entry point; the module has ps (pixel), cs"));
    EXPECT_THAT(module.compile("pss").error().message, HasSubstr("did you mean 'ps'?"));
    EXPECT_EQ(module.compile("ps", Stage::vertex).error().code, ErrorCode::unknown_entry_point);
}

TEST(Import, TakesEitherByteOrderAndSlangsSourceLanguage) {
    std::string bytes = assemble(dxc_style);
    const ShaderCode expected = parse_spirv(bytes)->compile("ps").value();
    bytes.at(bytes.find(std::string("\3\0\3\0\5\0\0\0", 8)) + 4) = 11;
    for (size_t i = 0; i < bytes.size(); i += 4) std::reverse(bytes.data() + i, bytes.data() + i + 4);
    const ShaderCode code = parse_spirv(bytes)->compile("ps").value();
    EXPECT_EQ(code.spirv, expected.spirv);
    EXPECT_EQ(code.reflection.resources[0].uniforms[0].rows, 4);
}

std::string combined_module(const std::string& flags) {
    return glslang("frag", R"(
        layout(set = 0, binding = 2) uniform sampler2D albedo;
        layout(set = 1, binding = 2) uniform sampler2DShadow shadows[2];
        layout(set = 1, binding = 200) uniform samplerBuffer table;
        layout(binding = 7) uniform sampler2D unused;
        layout(push_constant) uniform Push { mat2 turn; int which; } push;
        layout(binding = 0) uniform Frame { mat3x4 world; float lights[3]; };
        layout(location = 2) in vec2 uv;
        layout(location = 0) out vec4 colour;
        vec4 look(sampler2D map, vec2 at) { return texture(map, at) + textureSize(map, 0).x; }
        void main() {
            colour = look(albedo, push.turn * uv) * texture(shadows[push.which], vec3(uv, 0.5));
            colour += texelFetch(table, 1) + world[0] + lights[2];
        })",
                   flags);
}

TEST(Import, SplitsCombinedSamplersAndPlacesPushConstants) {
    for (const char* flags : {"", "--target-env vulkan1.3", "-g"}) {
        const ShaderCode code = import_valid(combined_module(flags));
        EXPECT_THAT(registers_of(code), UnorderedElementsAre("b0 Frame", "b1 push", "t2 albedo", "s2 albedo",
                                                             "t0 shadows", "s0 shadows", "t3 table"));
        for (const Resource& resource : code.reflection.resources) {
            EXPECT_EQ(resource.comparison, resource.name == "shadows");
            EXPECT_EQ(resource.count, resource.name == "shadows" ? 2U : 1U);
        }
        EXPECT_THAT(semantics_of(code.reflection.inputs), ElementsAre("TEXCOORD2 at 2"));
        EXPECT_THAT(disassemble(code), Not(HasSubstr("PushConstant")));
    }
}

TEST(Import, DescribesUniformsByTheirLayout) {
    const std::vector<Resource> resources = import_valid(combined_module("")).reflection.resources;
    const auto layout = [](const Uniform& u) {
        return fmt::format("{} {}x{}{} [{}] every {} at {} for {}", u.name, u.rows, u.columns,
                           u.column_major ? "c" : "", u.elements, u.stride, u.offset, u.size);
    };
    EXPECT_EQ(layout(resources.front().uniforms.at(0)), "world 4x3c [0] every 0 at 0 for 48");
    EXPECT_EQ(layout(resources.front().uniforms.at(1)), "lights 1x1 [3] every 16 at 48 for 36");
    EXPECT_EQ(resources.front().size, 96U);
    EXPECT_EQ(layout(resources.back().uniforms.at(0)), "turn 1x2 [2] every 8 at 0 for 16");
}

TEST(Import, FindsCountersAndSemantics) {
    const std::string source = R"(
        StructuredBuffer<float3> heights : register(t4);
        RWStructuredBuffer<uint> visits : register(u1);
        float4 main(float3 position : Position, float2x4 world : WORLD1, uint id : SV_VertexID, out float2 uv : UV)
                : SV_Position {
            uv = world[1].xy + visits[visits.IncrementCounter()];
            return float4(position + heights[id], 1);
        })";
    for (const char* flags : {"--auto-map-bindings", "--auto-map-bindings -fhlsl_functionality1"}) {
        const ShaderCode code = import_valid(glslang_hlsl("vert", source, flags));
        ASSERT_THAT(registers_of(code), ElementsAre("u1 visits", "t4 heights"));
        EXPECT_NE(code.reflection.resources[0].counter_binding, no_binding);
        EXPECT_EQ(code.reflection.resources[0].stride, 4U);
        EXPECT_THAT(disassemble(code), Not(HasSubstr("GOOGLE")));
        if (!std::string_view(flags).ends_with('1')) continue;
        EXPECT_THAT(semantics_of(code.reflection.inputs), ElementsAre("POSITION0 at 0", "WORLD1 at 1", "WORLD2 at 2"));
        EXPECT_THAT(semantics_of(code.reflection.outputs), ElementsAre("UV0 at 0"));
    }
}

TEST(Import, SpecializationConstantsAreOptions) {
    const ShaderCode code = import_valid(glslang("comp", R"(
        layout(constant_id = 3) const int bias = -2;
        layout(constant_id = 5) const bool soft = true;
        layout(local_size_x = 32, local_size_x_id = 0, local_size_y = 2) in;
        layout(binding = 0) buffer B { int n; };
        void main() { n = soft ? bias : 1; })"));
    std::vector<std::string> options;
    for (const Option& one : code.reflection.options)
        options.push_back(fmt::format("{} {}={}", one.id, one.name, one.value));
    EXPECT_THAT(options, UnorderedElementsAre("3 bias=-2", "5 soft=1", "0 constant_0=32"));
    EXPECT_THAT(code.reflection.threads, ElementsAre(32, 2, 1));
}

TEST(Import, NamesWhatIsUnsupportedAndTheWayRound) {
    const auto message = [](const std::string& stage, const std::string& body) {
        const Error error = import_spirv(glslang(stage, body)).error();
        EXPECT_EQ(error.code, ErrorCode::unsupported_feature);
        return error.message;
    };
    EXPECT_THAT(message("tesc", "layout(vertices = 3) out; void main() {}"),
                AllOf(HasSubstr("tessellation"), HasSubstr("compute shader")));
    EXPECT_THAT(message("comp", "layout(binding = 0) buffer B { double d; }; void main() { d = 1; }"),
                AllOf(HasSubstr("doubles"), HasSubstr("use float")));
    EXPECT_THAT(message("frag",
                        "layout(binding = 0) uniform sampler2D many[17]; layout(location = 0) out vec4 c;"
                        "void main() { c = texture(many[3], vec2(0)); }"),
                HasSubstr("16 's' registers"));
}

TEST(Import, RefusesWhatIsNotSpirv) {
    const std::string bytes = assemble(dxc_style);
    EXPECT_THAT(parse_spirv("").error().message, HasSubstr("not binary SPIR-V"));
    EXPECT_THAT(parse_spirv("; SPIR-V\n; Version: 1.0\n").error().message, HasSubstr("not binary SPIR-V"));
    EXPECT_THAT(parse_spirv(bytes.substr(0, 101)).error().message, HasSubstr("cut short"));
    EXPECT_THAT(parse_spirv(bytes.substr(0, bytes.size() - 4)).error().message,
                HasSubstr("test.spv: error: invalid SPIR-V"));
}

TEST(Import, RefusesWhatTheValidatorMisses) {
    std::string text(dxc_style);
    text.replace(text.find("MatrixStride 16"), 15, "MatrixStride 0");
    EXPECT_THAT(parse_spirv(assemble(text)).error().message, HasSubstr("stride of zero"));
    text = dxc_style;
    text.insert(text.find("%pin = "),
                "%n = OpConstant %int 2000000000 %a = OpTypeArray %v4 %n %pa = OpTypePointer Output %a ");
    EXPECT_THAT(parse_spirv(assemble(text)).error().message, HasSubstr("far more elements"));
}

TEST(Import, DamageGivesAnErrorOrValidCode) {
    const std::string bytes = combined_module("");
    std::mt19937 random(1);
    int accepted = 0;
    constexpr int rounds = 1000;
    for (int round = 0; round < rounds; ++round) {
        std::string damaged = bytes;
        const size_t at = random() % (bytes.size() / 2) * 2;
        damaged[at] = static_cast<char>(random() % 90);
        const Result<ShaderCode> code = import_spirv(damaged);
        if (!code) continue;
        ++accepted;
        EXPECT_TRUE(validate_spirv(code->spirv)) << round;
        const Result<Msl> msl = to_msl(*code);
        EXPECT_FALSE(msl ? msl->text.empty() : msl.error().message.empty()) << round;
    }
    EXPECT_GT(accepted, 0);
    EXPECT_LT(accepted, rounds / 2);
}

}  // namespace
}  // namespace planish::test
