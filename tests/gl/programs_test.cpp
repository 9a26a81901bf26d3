/// Shaders, programs, uniforms, introspection, pipelines and binaries.
#include <fmt/format.h>

#include <string>
#include <vector>

#include "gl_test.h"

namespace planish::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Rgba green{0, 255, 0};
constexpr std::string_view core_vertex =
    "#version 330\nlayout(location = 0) in vec4 p; void main() { gl_Position = p; }";
constexpr std::string_view es_vertex =
    "#version 300 es\nlayout(location = 0) in vec4 p; void main() { gl_Position = p; }";

GLuint compile(GLenum stage, std::string_view text) {
    const GLuint shader = glCreateShader(stage);
    const char* start = text.data();
    const auto length = static_cast<GLint>(text.size());
    glShaderSource(shader, 1, &start, &length);
    glCompileShader(shader);
    return shader;
}

GLint shader_parameter(GLuint shader, GLenum name) {
    GLint value = -1;
    glGetShaderiv(shader, name, &value);
    return value;
}

GLint program_parameter(GLuint program, GLenum name) {
    GLint value = -1;
    glGetProgramiv(program, name, &value);
    return value;
}

/// Empty if it compiles.
std::string compile_error(GLenum stage, std::string_view text) {
    const GLuint shader = compile(stage, text);
    std::array<char, 1024> log{};
    if (!shader_parameter(shader, GL_COMPILE_STATUS)) glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
    glDeleteShader(shader);
    return log.data();
}

GLuint attach(std::string_view vertex, std::string_view fragment) {
    const GLuint program = glCreateProgram();
    glAttachShader(program, compile(GL_VERTEX_SHADER, vertex));
    glAttachShader(program, compile(GL_FRAGMENT_SHADER, fragment));
    return program;
}

bool links(GLuint program) {
    glLinkProgram(program);
    return program_parameter(program, GL_LINK_STATUS);
}

GLuint separate_program(GLenum stage, const std::string& text) {
    const char* start = text.c_str();
    const GLuint program = glCreateShaderProgramv(stage, 1, &start);
    EXPECT_TRUE(program_parameter(program, GL_LINK_STATUS)) << text;
    return program;
}

Rgba drawn_color() {
    glClear(GL_COLOR_BUFFER_BIT);
    draw_cover();
    return read_pixel(3, 5);
}

void bind_texel(GLenum unit, GLenum target, std::array<uint8_t, 4> texel) {
    GLuint texture = 0;
    glGenTextures(1, &texture);
    glActiveTexture(unit);
    glBindTexture(target, texture);
    if (target == GL_TEXTURE_2D) glTexImage2D(target, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, texel.data());
    if (target == GL_TEXTURE_3D) glTexImage3D(target, 0, GL_RGBA8, 1, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, texel.data());
}

using Shaders = CoreTest;

TEST_F(Shaders, TakeSourcesAsPeopleSaveThem) {
    const std::string_view sources[] = {
        "\xEF\xBB\xBF#version 330\nout vec4 c;\nvoid main() { c = vec4(0, 1, 0, 1); }\n",
        "#version 330\r\n#define G \\\r\n 1\r\nout vec4 c;\r\nvoid main() { c = vec4(0, G, 0, 1); }\r\n",
        "#version 330\rout vec4 c; // old Mac\rvoid main() { c = vec4(0, 1, 0, 1); }\r",
        "#version 330\nout vec4 c;\n#if 1\nvoid main() { c = vec4(0, 1, 0, 1); }\n#endif",
        "// gr\xC3\xBCn \xE7\xB7\x91\n#version 330\nout vec4 c; /* \xFC */\nvoid main() { c = vec4(0, 1, 0, 1); } // a",
        "\n\t #version 330 core \nout vec4 c;\n// Shift JIS: \x95\x5C\nvoid main() { c = vec4(0, 1, 0, 1); }\n\x1A",
    };
    for (const std::string_view source : sources) {
        use_program(core_vertex, source);
        EXPECT_EQ(drawn_color(), green) << source;
    }
}

TEST_F(Shaders, JoinTheirStringsAndStopEachAtItsTerminator) {
    const char padded[32] = "#version 330\n";
    const char* strings[] = {padded, "void main() {}not this", "\n"};
    const GLint lengths[] = {sizeof padded, 14, -1};
    const GLuint shader = glCreateShader(GL_VERTEX_SHADER);
    glShaderSource(shader, 3, strings, lengths);
    std::array<char, 64> source{};
    glGetShaderSource(shader, source.size(), nullptr, source.data());
    EXPECT_STREQ(source.data(), "#version 330\nvoid main() {}\n");
}

TEST_F(Shaders, LogTheLineOfAFault) {
    EXPECT_THAT(compile_error(GL_VERTEX_SHADER, "#version 330\r\n\r\nvoid main() { gl_Position = q; }"),
                HasSubstr("0:3:29: error: no variable 'q'"));
}

TEST_F(Shaders, KeepTheirNamesWhileAttached) {
    const GLuint program = glCreateProgram(), shader = compile(GL_VERTEX_SHADER, core_vertex);
    glAttachShader(program, shader);
    glDeleteShader(shader);
    EXPECT_TRUE(shader_parameter(shader, GL_DELETE_STATUS));
    glDeleteProgram(program);
    EXPECT_FALSE(glIsShader(shader));
}

TEST_F(Shaders, ServeManyLinksWhetherOrNotTheyAreCompiledInTheBackground) {
    const std::string long_vertex = fmt::format("{}\n//{:20000}", core_vertex, "");
    const GLuint vertex = compile(GL_VERTEX_SHADER, long_vertex);
    std::vector<GLuint> programs(4);
    for (size_t i = 0; i < programs.size(); ++i) {
        const std::string text =
            fmt::format("#version 330\nout vec4 c; void main() {{ c = vec4({}, 0, 0, 255) / 255.0; }}//{:9000}", i, "");
        programs[i] = glCreateProgram();
        glAttachShader(programs[i], vertex);
        glAttachShader(programs[i], compile(GL_FRAGMENT_SHADER, text));
        glLinkProgram(programs[i]);
    }
    for (size_t i = 0; i < programs.size(); ++i) {
        glUseProgram(programs[i]);
        EXPECT_TRUE(program_parameter(programs[i], GL_COMPLETION_STATUS_ARB));
        EXPECT_EQ(drawn_color(), Rgba{static_cast<int>(i)});
    }
    EXPECT_TRUE(shader_parameter(vertex, GL_COMPILE_STATUS));
}

using Programs = CoreTest;

TEST_F(Programs, GoOnDrawingAfterALinkThatFails) {
    const GLuint program = use_program(core_vertex, "#version 330\nout vec4 c; void main() { c = vec4(0, 1, 0, 1); }");
    glAttachShader(program, compile(GL_FRAGMENT_SHADER, "#version 330\nvoid main() {}"));
    EXPECT_FALSE(links(program));
    EXPECT_EQ(drawn_color(), green);
    glUseProgram(program);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
}

TEST_F(Programs, ComeBackFromTheirBinariesWithInitialValues) {
    const GLuint first = use_program(
        core_vertex, "#version 330\nuniform float g = 1; out vec4 c; void main() { c = vec4(0, g, 0, 1); }");
    glUniform1f(glGetUniformLocation(first, "g"), 0);
    std::vector<char> binary(program_parameter(first, GL_PROGRAM_BINARY_LENGTH));
    const auto length = static_cast<GLsizei>(binary.size());
    GLenum format = 0;
    glGetProgramBinary(first, length, nullptr, &format, binary.data());

    const GLuint second = glCreateProgram();
    glProgramBinary(second, format, binary.data(), length);
    glUseProgram(second);
    EXPECT_EQ(drawn_color(), green);

    binary[binary.size() / 2] ^= 1;
    glProgramBinary(first, format, binary.data(), length);
    EXPECT_FALSE(program_parameter(first, GL_LINK_STATUS));
}

TEST_F(Programs, WriteSignedOutputsToUnsignedTargets) {
    GLuint framebuffer = 0, target = 0;
    glGenRenderbuffers(1, &target);
    glBindRenderbuffer(GL_RENDERBUFFER, target);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA32UI, size, size);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, target);
    use_program(core_vertex, "#version 330\nout ivec4 c; void main() { c = ivec4(1); c.y = 7; c.z += c.y; }");
    draw_cover();
    std::array<GLuint, 4> texel{};
    glReadPixels(1, 1, 1, 1, GL_RGBA_INTEGER, GL_UNSIGNED_INT, texel.data());
    EXPECT_THAT(texel, ElementsAre(1, 7, 8, 1));
}

using Uniforms = CoreTest;

TEST_F(Uniforms, ReachBothStagesInEveryShape) {
    const std::string declarations = R"(#version 330
        struct Light { bool on; mat2x3 turn; ivec2 steps[2]; };
        uniform Light lights[2];
        uniform uint count;
        bool is_right() {
            return !lights[0].on && lights[1].on && lights[1].turn == mat2x3(1, 3, 5, 2, 4, 6) &&
                   lights[1].steps[0] == ivec2(0) && lights[1].steps[1] == ivec2(-7, 8) && count == 4000000000u;
        }
    )";
    const GLuint program = use_program(
        declarations + "layout(location = 0) in vec4 p; void main() { gl_Position = is_right() ? p : vec4(0); }",
        declarations + "out vec4 c; void main() { c = vec4(0, is_right(), 0, 1); }");
    const float by_rows[] = {1, 2, 3, 4, 5, 6};
    const GLint steps[] = {-7, 8, 9, 9};
    glUniform1f(glGetUniformLocation(program, "lights[1].on"), 0.25F);
    glUniformMatrix2x3fv(glGetUniformLocation(program, "lights[1].turn"), 1, GL_TRUE, by_rows);
    glUniform2iv(glGetUniformLocation(program, "lights[1].steps[1]"), 2, steps);
    glUniform1ui(glGetUniformLocation(program, "count"), 4000000000U);
    EXPECT_EQ(drawn_color(), green);
    glUniform1ui(glGetUniformLocation(program, "count"), 1);
    EXPECT_NE(drawn_color(), green);
}

TEST_F(Uniforms, RefuseAnotherTypeAndKeepTheirValues) {
    const GLuint program =
        use_program(core_vertex, "#version 330\nuniform vec2 v = vec2(3, 4); out vec4 c; void main() { c = v.xyxy; }");
    const GLint location = glGetUniformLocation(program, "v");
    std::array<float, 4> values{};
    glUniform2i(location, 1, 1);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    glUniform2fv(location, 2, values.data());
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    glUniform1f(-1, 1);
    glGetUniformfv(program, location, values.data());
    EXPECT_THAT(values, ElementsAre(3, 4, 0, 0));
}

TEST_F(Uniforms, FitAsManyScalarsAsTheLimitSays) {
    const GLint count = get_integer(GL_MAX_FRAGMENT_UNIFORM_COMPONENTS) - 8;
    const GLuint program = use_program(core_vertex, fmt::format(R"(#version 330
        uniform float many[{}]; uniform int i; uniform mat2 m; out vec4 c;
        void main() {{ c = vec4(many[i - 1], many[i], m[1][0], 1); }})",
                                                                count));
    const float last[] = {0.2F, 0.4F}, matrix[] = {0, 0, 0.6F, 0};
    glUniform1fv(glGetUniformLocation(program, fmt::format("many[{}]", count - 2).c_str()), 2, last);
    glUniform1i(glGetUniformLocation(program, "i"), count - 1);
    glUniformMatrix2fv(glGetUniformLocation(program, "m"), 1, GL_FALSE, matrix);
    EXPECT_THAT(drawn_color(), near({51, 102, 153}));
}

TEST_F(Uniforms, AreActiveUpToTheLastElementThatAnyStageReads) {
    const GLuint program = use_program(
        "#version 330\nuniform vec4 a[9]; layout(location = 0) in vec4 p; void main() { gl_Position = p + a[4]; }",
        "#version 330\nuniform vec4 a[9], unused; out vec4 c; void main() { c = a[1]; }");
    GLint length = 0;
    glGetActiveUniform(program, 0, 0, nullptr, &length, nullptr, nullptr);
    EXPECT_EQ(length, 5);
    EXPECT_EQ(program_parameter(program, GL_ACTIVE_UNIFORMS), 1);
    std::array<float, 36> values{};
    values[5] = values[7] = 1;
    glUniform4fv(glGetUniformLocation(program, "a"), 9, values.data());
    EXPECT_EQ(drawn_color(), green);
}

TEST_F(Uniforms, WithInitializersAreActiveThoughUnread) {
    const GLuint program = use_program(
        "#version 330\nuniform float a[3] = float[](2, 3, 5); layout(location = 0) in vec4 p;"
        "void main() { gl_Position = p; }",
        "#version 330\nuniform int b = 7, unused; out vec4 c; void main() { c = vec4(0, 1, 0, 1); }");
    const auto value_of = [&](const char* name) {
        float value = 0;
        glGetUniformfv(program, glGetUniformLocation(program, name), &value);
        return value;
    };
    EXPECT_EQ(program_parameter(program, GL_ACTIVE_UNIFORMS), 2);
    EXPECT_EQ(value_of("a[2]"), 5);
    EXPECT_EQ(value_of("b"), 7);
    glUniform1i(glGetUniformLocation(program, "b"), 11);
    EXPECT_EQ(value_of("b"), 11);
    EXPECT_EQ(drawn_color(), green);
}

TEST_F(Uniforms, SamplersOfTwoTypesCannotBeGivenOneUnit) {
    const GLuint program = use_program(core_vertex, R"(#version 330
        uniform sampler2D flat_map; uniform sampler3D deep_map; out vec4 c;
        void main() { c = texture(flat_map, vec2(0)) + texture(deep_map, vec3(0)); })");
    bind_texel(GL_TEXTURE0, GL_TEXTURE_2D, {10, 0, 0, 255});
    bind_texel(GL_TEXTURE0, GL_TEXTURE_3D, {0, 20, 0, 0});
    bind_texel(GL_TEXTURE1, GL_TEXTURE_3D, {0, 0, 30, 0});
    glUniform1i(glGetUniformLocation(program, "flat_map"), 0);
    EXPECT_EQ(drawn_color(), (Rgba{10, 20, 0})) << "one that has never been set is drawn with";

    glUniform1i(glGetUniformLocation(program, "deep_map"), 0);
    draw_cover();
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    glUniform1i(glGetUniformLocation(program, "deep_map"), 1);
    EXPECT_EQ(drawn_color(), (Rgba{10, 0, 30}));
}

TEST_F(Uniforms, BlocksHaveTheOffsetsOfStd140) {
    const GLuint program = use_program(core_vertex, R"(#version 330
        layout(std140) uniform Scene { float f; vec3 v; layout(row_major) mat2 m; float a[2]; } scene;
        out vec4 c; void main() { c = vec4(scene.v.z, scene.m[0][1], scene.a[1], 1); })");
    const GLuint block = glGetUniformBlockIndex(program, "Scene");
    const auto binding = [&] {
        GLint value = -1;
        glGetActiveUniformBlockiv(program, block, GL_UNIFORM_BLOCK_BINDING, &value);
        return value;
    };
    glUniformBlockBinding(program, block, 2);
    EXPECT_EQ(binding(), 2);
    const char* names[] = {"Scene.f", "Scene.v", "Scene.m", "Scene.a"};
    std::array<GLuint, 4> indices{};
    std::array<GLint, 4> offsets{};
    glGetUniformIndices(program, 4, names, indices.data());
    glGetActiveUniformsiv(program, 4, indices.data(), GL_UNIFORM_OFFSET, offsets.data());
    EXPECT_THAT(offsets, ElementsAre(0, 16, 32, 64));

    std::array<float, 24> words{};
    words[6] = 0.2F;
    words[12] = 0.4F;
    words[20] = 0.6F;
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBufferBase(GL_UNIFORM_BUFFER, 5, buffer);
    glBufferData(GL_UNIFORM_BUFFER, sizeof words, words.data(), GL_STATIC_DRAW);
    glUniformBlockBinding(program, block, 5);
    EXPECT_EQ(binding(), 5);
    EXPECT_THAT(drawn_color(), near({51, 102, 153}));
}

using EsPrograms = EsTest;

TEST_F(EsPrograms, KeepToTheRulesOfTheLanguage) {
    struct Case {
        std::string_view text, fault;
    };
    constexpr Case cases[] = {
        {"#if 1 || UNDEFINED\n#endif", ""},
        {"#if 0 || UNDEFINED\n#endif", "no macro 'UNDEFINED'"},
        {"#line (20 + 1) (1 + 2)\n#if __LINE__ != 21 || __FILE__ != 3\n#error\n#endif", ""},
        {"#line 1 2 3", "#line takes"},
        {"#define A (1  - 1)\n#define A (1 - /**/ 1)", ""},
        {"#define A (1 - 1)\n#define A (1-1)", "another definition"},
        {"layout(std430) uniform;", "only a storage block"},
        {"void f(float) {}", ""},
        {"out vec4 c[2]; uniform int i; void f() { c[1][i] = 1.0; }", ""},
        {"out vec4 c[2]; uniform int i; void f() { c[i] = vec4(1); }", "array of outputs"},
        {"layout(early_fragment_tests) in; void f() { gl_FragDepth = 1.0; }", "cannot write gl_FragDepth"},
        {"const float f = 1;", "cannot convert"},
        {"uniform float u; const float f = true ? 1.0 : u;", "constant"},
        {"uniform float u; const bool b = false && u > 0.0;", "constant"},
        {"const vec2 d = dFdx(vec2(1)) + fwidth(vec2(2)); float a[int(d.x) + 1];", ""},
    };
    for (const auto& [text, fault] : cases) {
        const std::string source = fmt::format("#version 310 es\nprecision highp float;\n{}\nvoid main() {{}}", text);
        const std::string log = compile_error(GL_FRAGMENT_SHADER, source);
        EXPECT_EQ(log.empty(), fault.empty()) << text << '\n' << log;
        EXPECT_THAT(log, HasSubstr(std::string(fault))) << text;
    }
}

TEST_F(EsPrograms, HaveTheShaderExtensionsOfVersion2) {
    const GLuint program = use_program("attribute vec4 p; void main() { gl_Position = p; }", R"(
        #extension GL_OES_standard_derivatives : require
        #extension GL_EXT_shader_texture_lod : require
        #extension GL_EXT_frag_depth : require
        #extension GL_EXT_draw_buffers : require
        precision mediump float;
        uniform sampler2D map;
        void main() {
            gl_FragDepthEXT = 0.25;
            gl_FragData[0] = texture2DLodEXT(map, vec2(0), 0.0) * dFdx(gl_FragCoord.x) * dFdy(gl_FragCoord.y);
        })");
    EXPECT_EQ(glGetAttribLocation(program, "p"), 0);
    bind_texel(GL_TEXTURE0, GL_TEXTURE_2D, {0, 255, 0, 255});
    EXPECT_EQ(drawn_color(), green);
}

TEST_F(EsPrograms, RefuseAttributesThatAliasThoughUnread) {
    const GLuint program =
        attach("#version 300 es\nin mat2 a; in vec4 b; void main() {}", "#version 300 es\nvoid main() {}");
    glBindAttribLocation(program, 2, "a");
    glBindAttribLocation(program, 3, "b");
    EXPECT_FALSE(links(program));
    glBindAttribLocation(program, 4, "b");
    EXPECT_TRUE(links(program));
}

TEST_F(EsPrograms, PassOnAsManyVaryingsAsTheLimitSays) {
    const std::string varyings =
        "highp vec4 v[gl_MaxVaryingVectors - 1]; #highp vec2 a; #highp float b; #highp float c;";
    const auto declared = [&](std::string_view direction) {
        std::string text = "#version 300 es\n";
        for (const char letter : '#' + varyings) text += letter == '#' ? direction : std::string_view(&letter, 1);
        return text;
    };
    use_program(declared("out ") + R"(layout(location = 0) in vec4 p;
        void main() {
            for (int i = 0; i < v.length(); ++i) v[i] = vec4(i);
            a = vec2(1, 2); b = 3.0; c = 4.0; gl_Position = p;
        })",
                declared("in ") + R"(out lowp vec4 color;
        void main() {
            highp float error = distance(vec4(a, b, c), vec4(1, 2, 3, 4));
            for (int i = 0; i < v.length(); ++i) error += distance(v[i], vec4(i));
            color = vec4(0, error < 0.01, 0, 1);
        })");
    EXPECT_EQ(drawn_color(), green);
}

TEST_F(EsPrograms, GatherTexelsAndTellHelpers) {
    use_program("#version 310 es\nlayout(location = 0) in vec4 p; void main() { gl_Position = p; }", R"(#version 310 es
        uniform sampler2D map; out highp vec4 c;
        void main() { c = gl_HelperInvocation ? vec4(0) : textureGather(map, vec2(0.5), 1); })");
    bind_texel(GL_TEXTURE0, GL_TEXTURE_2D, {});
    const uint8_t texels[] = {0, 10, 0, 0, 0, 20, 0, 0, 0, 30, 0, 0, 0, 40, 0, 0};
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 2, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    EXPECT_EQ(drawn_color(), (Rgba{30, 40, 20, 10}));
}

TEST_F(EsPrograms, PipelinesNeedAnExactMatch) {
    const GLuint vertex = separate_program(GL_VERTEX_SHADER, R"(#version 310 es
        layout(location = 0) in vec4 p; out mediump float a; layout(location = 3) out highp vec2 b;
        void main() { gl_Position = p; a = 1.0; b = vec2(0, 1); })");
    GLuint pipeline = 0;
    glGenProgramPipelines(1, &pipeline);
    glBindProgramPipeline(pipeline);
    glUseProgramStages(pipeline, GL_VERTEX_SHADER_BIT, vertex);
    const auto validates = [&](std::string_view inputs, std::string_view color = "vec4(0)") {
        const std::string text = fmt::format(
            "#version 310 es\nprecision highp float; {} out vec4 c; void main() {{ c = {}; }}", inputs, color);
        glUseProgramStages(pipeline, GL_FRAGMENT_SHADER_BIT, separate_program(GL_FRAGMENT_SHADER, text));
        glValidateProgramPipeline(pipeline);
        GLint status = 0;
        glGetProgramPipelineiv(pipeline, GL_VALIDATE_STATUS, &status);
        return status != 0;
    };
    EXPECT_TRUE(validates("layout(location = 3) in vec2 other; in mediump float a;", "vec4(other.x, a, 0, other.y)"));
    EXPECT_EQ(drawn_color(), green);
    EXPECT_FALSE(validates("layout(location = 3) in vec2 b; in highp float a;"));
    EXPECT_FALSE(validates("layout(location = 3) flat in vec2 b; in mediump float a;"));
    EXPECT_FALSE(validates("layout(location = 3) in vec2 b;"));
    EXPECT_FALSE(validates("layout(location = 3) in vec2 b; in mediump float a; in float more;"));
    draw_cover();
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
}

TEST_F(EsPrograms, ClipByTheDistancesThatAreEnabled) {
    use_program(R"(#version 300 es
        #extension GL_EXT_clip_cull_distance : require
        layout(location = 0) in vec4 p; void main() { gl_Position = p; gl_ClipDistance[1] = p.x; })",
                "#version 300 es\nout lowp vec4 c; void main() { c = vec4(0, 1, 0, 1); }");
    EXPECT_EQ(drawn_color(), green);
    glEnable(GL_CLIP_DISTANCE1);
    EXPECT_NE(drawn_color(), green);
    EXPECT_EQ(read_pixel(size - 1, 0), green);
}

TEST_F(EsPrograms, NeedBothStages) {
    const GLuint program = glCreateProgram();
    glAttachShader(program, compile(GL_VERTEX_SHADER, es_vertex));
    EXPECT_FALSE(links(program));
    glProgramParameteri(program, GL_PROGRAM_SEPARABLE, GL_TRUE);
    EXPECT_TRUE(links(program));
}

}  // namespace
}  // namespace planish::test
