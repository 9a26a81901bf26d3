// What each version allows, and how a compile and a link say what is wrong.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "planish/glsl.h"
#include "planish/reflection.h"
#include "planish/spirv.h"

namespace planish::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Result<GlslShader> compile_strictly(const std::string& text, Stage stage = Stage::pixel) {
    return GlslShader::compile({text, stage}, {.source = {.strictness = Strictness::shader}});
}

TEST(GlslLanguage, WhatAVersionForbidsIsAnErrorOnlyWhenStrict) {
    const std::pair<const char*, const char*> rows[] = {
        {"#version 110\nfloat x = 1;", "GLSL 1.10 converts this only with a constructor"},
        {"#version 120\nint x = 1 << 2;", "GLSL 1.20 has no shift operators"},
        {"#version 130\nuniform B { float x; };", "GL_ARB_uniform_buffer_object"},
        {"#version 330\nfloat x[2][2];", "it needs GLSL 4.30"},
        {"#version 330\nfloat x = gl_Color.x;", "put 'compatibility' after"},
        {"#version 300 es\nuniform float x;", "put 'precision highp float;' before it"},
        {"#version 330\nuniform float x; uniform float x;", "'x' is already declared"},
        {"#version 330\nvoid f(int x) { int x; }", "'x' is already declared"},
        {"#version 330\nlayout(location = 0) out vec4 gl_FragData[2];", "already has 8 elements"},
        {"#version 450\nlayout(std140) uniform B { layout(offset = 4) int a; layout(offset = 0) int b; };",
         "overlaps the member before it"},
        {"#version 120\nconst uniform float x;", "'uniform' cannot follow 'const'"},
        {"#version 130\nfloat filter;", "'filter' is a reserved word of GLSL 1.30"},
    };
    for (const auto& [text, message] : rows) {
        EXPECT_THAT(compile_strictly(text).error().message, HasSubstr(message));
        EXPECT_TRUE(GlslShader::compile({text, Stage::pixel})) << text;
    }
}

TEST(GlslLanguage, TrueIsAnUndefinedNameToThePreprocessor) {
    const std::string test = "\n#define FOG true\n#if FOG\n#error taken\n#endif\n";
    EXPECT_TRUE(compile_strictly("#version 330" + test));
    EXPECT_THAT(compile_strictly("#version 300 es" + test).error().message, HasSubstr("no macro 'true'"));
}

TEST(GlslLanguage, AnExtensionGivesItsOwnPartOfALaterVersion) {
    const std::string start = "#version 330\n#extension GL_ARB_arrays_of_arrays : require\n";
    EXPECT_TRUE(compile_strictly(start + "float x[2][2];"));
    EXPECT_THAT(compile_strictly(start + "int x = bitCount(1);").error().message, HasSubstr("GL_ARB_gpu_shader5"));
}

TEST(GlslLanguage, AMissingExtensionIsNamedWithTheWayRound) {
    const Error error = compile_strictly("#version 330\n#extension GL_ARB_shader_subroutine : require\n").error();
    EXPECT_EQ(error.code, ErrorCode::unsupported_feature);
    EXPECT_THAT(error.message, AllOf(HasSubstr("'GL_ARB_shader_subroutine'"), HasSubstr("switch on a uniform")));
    EXPECT_EQ(compile_strictly("#version 330\n#extension GL_XYZ_none : enable\n").value().warnings().size(), 1U);
}

TEST(GlslLanguage, AFailedCompileNamesTheMissingExtensionThatItEnabled) {
    const Error error =
        compile_strictly("#version 450\n#extension GL_KHR_shader_subgroup_vote : enable\nbool b = subgroupAll(true);")
            .error();
    EXPECT_THAT(error.diagnostics.at(0).message, HasSubstr("'subgroupAll'"));
    EXPECT_THAT(error.message, AllOf(HasSubstr("'GL_KHR_shader_subgroup_vote'"), HasSubstr("load the SPIR-V")));
    EXPECT_EQ(compile_strictly("#version 450\nlayout(input_attachment_index = 0) uniform subpassInput s;").error().code,
              ErrorCode::unsupported_feature);
}

TEST(GlslLanguage, ASmallExtensionLiftsItsOwnRule) {
    const std::array<const char*, 3> rows[] = {
        {"450", "GL_EXT_scalar_block_layout",
         "layout(scalar) buffer A { vec3 a; }; layout(std430) uniform B { int b; };"},
        {"450", "GL_EXT_shader_image_load_formatted", "uniform image2D picture;"},
        {"450", "GL_EXT_terminate_invocation", "void f() { terminateInvocation; }"},
        {"450", "GL_EXT_texture_shadow_lod", "float f(samplerCubeShadow s) { return textureLod(s, vec4(1), 1.0); }"},
        {"300 es", "GL_EXT_shader_non_constant_global_initializers", "uniform int a; int b = a;"},
    };
    for (const auto& [version, extension, text] : rows) {
        const std::string start = std::string("#version ") + version + '\n';
        EXPECT_FALSE(compile_strictly(start + text)) << extension;
        EXPECT_TRUE(compile_strictly(start + "#extension " + extension + " : require\n" + text)) << extension;
    }
}

TEST(GlslLanguage, MembersThatAreOutOfOrderCannotOverlap) {
    const GlslSource source{"#version 450\nuniform B { layout(offset = 8) int a; layout(offset = 0) vec3 b; };"};
    EXPECT_THAT(GlslShader::compile(source).error().message, HasSubstr("'a' overlaps 'b'"));
}

TEST(GlslLanguage, InEs100ABodyMayHideAParameter) {
    EXPECT_TRUE(compile_strictly("#version 100\nvoid f(int x) { int x; }"));
}

TEST(GlslLanguage, AnAuthorsFunctionMayHaveTheNameOfABuiltInOne) {
    const std::string text =
        "#version 120\nuniform mat3 m; mat3 transpose(mat3 a) { return a; }\n"
        "void main() { gl_Position = vec4(transpose(m)[0], 1); }";
    EXPECT_TRUE(GlslProgram::link({{text}}));
    EXPECT_TRUE(compile_strictly(text, Stage::vertex));
}

TEST(GlslLanguage, OneCompileReportsEachErrorAndSuggestsNames) {
    const Error error =
        compile_strictly("uniform float gain;\nvoid main() {\n  float a = gian;\n  float b = frac(gain);\n}").error();
    ASSERT_EQ(error.diagnostics.size(), 2U);
    EXPECT_THAT(to_string(error.diagnostics[0]), AllOf(HasSubstr("<source>:3:13"), HasSubstr("'gain'")));
    EXPECT_THAT(to_string(error.diagnostics[1]), HasSubstr("in GLSL write fract"));
}

TEST(GlslLanguage, AShaderIsCompiledOnceAndLinkedIntoSeveralPrograms) {
    const GlslShader caller = compile_strictly("vec4 tint(); void main() { gl_FragColor = tint(); }").value();
    EXPECT_THAT(GlslProgram::link_shaders({&caller, 1}).error().message,
                HasSubstr("'tint' is declared but never defined"));
    for (const std::string name : {"first", "second"}) {
        const GlslShader callee =
            compile_strictly(fmt::format("uniform vec4 {0}; vec4 tint() {{ return {0}; }}", name)).value();
        const GlslProgram program = GlslProgram::link_shaders(std::array{caller, callee}).value();
        EXPECT_EQ(program.reflection.uniforms.at(0).name, name);
        EXPECT_TRUE(validate_spirv(program.shaders.at(0).spirv));
    }
}

TEST(GlslLanguage, ASpecializationConstantThatSizesAnArrayIsFixedByTheCompile) {
    const GlslSource source{
        "#version 450\nlayout(constant_id = 1) const int taps = 2; uniform float weights[taps];\n"
        "void main() { gl_Position.x = weights[taps - 1]; }"};
    const GlslProgram program =
        GlslProgram::link({source}, {.source = {.options = {{.name = "taps", .value = 5}}}}).value();
    EXPECT_EQ(program.reflection.uniforms.at(0).elements, 5U);
    EXPECT_TRUE(program.shaders.at(0).reflection.options.empty());
    EXPECT_THAT(program.warnings.at(0).message, HasSubstr("cannot be set as an option"));
}

TEST(GlslLanguage, AGroupTakesTheSizesThatAreGivenForItsIds) {
    const auto link = [](const std::string& between, const std::vector<Option>& options) {
        const std::string text =
            "#version 450\nlayout(local_size_x_id = 3, local_size_y_id = 4, local_size_y = 2) in;" + between +
            "layout(constant_id = 3) const uint width = 1; uniform uint a[gl_WorkGroupSize.x];"
            "buffer B { uint b; }; void main() { b = a[b] + width; }";
        return GlslProgram::link({{text}}, {.source = {.options = options}});
    };
    const GlslProgram given = link("", {{.name = "width", .value = 8}, {.name = "constant_4", .value = 5}}).value();
    EXPECT_THAT(given.shaders.at(0).reflection.threads, ElementsAre(8, 5, 1));
    EXPECT_EQ(given.reflection.uniforms.at(0).elements, 8U);
    EXPECT_TRUE(given.warnings.empty());

    const GlslProgram plain = link("", {}).value();
    EXPECT_THAT(plain.shaders.at(0).reflection.threads, ElementsAre(1, 2, 1));
    EXPECT_TRUE(plain.shaders.at(0).reflection.options.empty());
    EXPECT_THAT(plain.warnings.at(0).message, HasSubstr("local_size_x stays 1"));

    EXPECT_THAT(link("", {{.name = "width", .value = 2000}}).error().message, HasSubstr("must be from 1 to"));
    EXPECT_THAT(link("uvec3 early = gl_WorkGroupSize;", {{.name = "width", .value = 8}}).error().message,
                HasSubstr("'gl_WorkGroupSize' is used before"));
}

TEST(GlslLanguage, In120MaxGivesAnIntOnlyWhereAFloatIsAnError) {
    EXPECT_TRUE(compile_strictly("#version 120\nfloat a[max(1, 2) / 4 > 0 ? 1 : -1];"));
    EXPECT_TRUE(compile_strictly("#version 120\nfloat a[max(1, 2)];"));
    EXPECT_EQ(compile_strictly("#version 120\nint k = max(1, 2); int m = absent;").error().diagnostics.size(), 1U);
}

TEST(GlslLanguage, AGeometryShaderIsChecked) {
    const std::string start = "#version 150\nlayout(triangles) in; layout(points, max_vertices = 1) out;\n";
    const auto reading = [&](const std::string& vertex) {
        return compile_strictly(
            start + "void main() { gl_Position = gl_in[" + vertex + "].gl_Position; EmitVertex(); }", Stage::geometry);
    };
    EXPECT_EQ(reading("2").value().stage(), Stage::geometry);
    EXPECT_THAT(reading("3").error().message, HasSubstr("out of bounds"));
}

TEST(GlslLanguage, ThePragmaMakesEveryOutputInvariant) {
    const auto spirv_of = [](const std::string& declarations) {
        return GlslProgram::link({{"#version 120\n" + declarations +
                                   "\nvoid main() { gl_Position = v = gl_Vertex; gl_PointSize = 2.0; }"}})
            .value()
            .shaders.at(0)
            .spirv;
    };
    const std::vector<uint32_t> by_pragma = spirv_of("#pragma STDGL invariant(all)\nvarying vec4 v;");
    EXPECT_EQ(by_pragma, spirv_of("invariant varying vec4 v; invariant gl_Position, gl_PointSize;"));
    EXPECT_NE(by_pragma, spirv_of("varying vec4 v;"));
}

TEST(GlslLanguage, HowAFileIsSavedChangesNothing) {
    const auto spirv_of = [](const std::string& text) {
        return GlslProgram::link({{text}}).value().shaders.at(0).spirv;
    };
    const std::vector<uint32_t> plain =
        spirv_of("#version 330\n#define V \\\n vec4(2)\nvoid main() { gl_Position = V; }\n");
    EXPECT_EQ(
        plain,
        spirv_of(
            "\xEF\xBB\xBF#version 330\r\n#define V \\\r\n vec4(2)\r\nvoid main() { gl_Position = V; } // \xC3\xA9"));
    EXPECT_EQ(plain, spirv_of("#version 330\r#define V \\\r vec4(2)\rvoid main() { gl_Position = V; }"));
}

}  // namespace
}  // namespace planish::test
