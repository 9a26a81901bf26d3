#include <gmock/gmock.h>

#include <map>

#include "planish/glsl.h"
#include "planish/msl.h"
#include "planish/spirv.h"
#include "shader/filtered_pairs.h"

namespace planish::test {
namespace {

using ::testing::HasSubstr;
using Places = std::multimap<std::string, uint32_t>;

GlslProgram linked(const std::vector<GlslSource>& sources, const GlslDesc& desc = {}) {
    GlslProgram program = GlslProgram::link(sources, desc).value();
    for (const ShaderCode& shader : program.shaders) {
        const Result<> valid = validate_spirv(shader.spirv);
        const Result<Msl> msl = to_msl(shader);
        EXPECT_TRUE(valid && msl) << valid.error().message << msl.error().message;
    }
    return program;
}

std::string refusal(const std::vector<GlslSource>& sources, const GlslDesc& desc = {}) {
    return GlslProgram::link(sources, desc).error().message;
}

Places places(const std::vector<Varying>& varyings) {
    Places all;
    for (const Varying& varying : varyings) all.emplace(varying.name, varying.location);
    return all;
}

TEST(GlslLink, TakesEveryVersion) {
    for (const char* version : {"110", "120", "130", "140", "150 compatibility", "330 core", "400", "410", "420", "430",
                                "440", "450", "460", "100", "300 es", "310 es", "320 es"}) {
        const GlslProgram program = linked({{std::string("#version ") + version + R"(
            #if __VERSION__ < 130
            #define in attribute
            #endif
            in vec4 position; uniform mat4 view; void main() { gl_Position = view * position; })"}});
        EXPECT_EQ(places(program.reflection.attributes), (Places{{"position", 0}})) << version;
    }
    EXPECT_THAT(refusal({{"#version 200\n"}}), HasSubstr("<source>:1:10: error: there is no such version"));
}

TEST(GlslLink, LocatesAttributesAsOpenGlDoes) {
    const GlslSource source{R"(#version 330
        in vec4 unused, first; in mat2 pair; layout(location = 1) in vec4 fixed_place; in vec4 bound;
        void main() { gl_Position = first + pair[1].xxyy + fixed_place + bound + gl_MultiTexCoord1 + gl_Vertex; })"};
    EXPECT_EQ(places(linked({source}, {.attributes = {{"bound", 3}, {"fixed_place", 7}}}).reflection.attributes),
              (Places{{"gl_Vertex", 0},
                      {"fixed_place", 1},
                      {"first", 2},
                      {"bound", 3},
                      {"pair", 4},
                      {"pair", 5},
                      {"gl_MultiTexCoord1", 9}}));
    EXPECT_THAT(refusal({source}, {.attributes = {{"bound", 1}}}), HasSubstr("'bound' is bound to location 1"));
}

TEST(GlslLink, MatchesStagesByName) {
    const GlslProgram program = linked({{R"(#version 420
        uniform sampler2D heights; uniform float both, vertex_only;
        #ifdef VERTEX
        out vec2 b; out float a, unread;
        void main() { gl_Position = textureLod(heights, vec2(both), vertex_only); a = unread = 1; b = vec2(2); }
        #elif defined(FRAGMENT)
        layout(binding = 0) uniform sampler2D albedo;
        in float a, never_written; in vec2 b; out vec4 colour;
        void main() { colour = texture(heights, b) * texture(albedo, b) * a * both * gl_Fog.color; }
        #endif)"}});
    ASSERT_EQ(program.shaders.size(), 2U);
    Places written = places(program.shaders[0].reflection.outputs);
    written.erase("unread");
    EXPECT_EQ(places(program.reflection.varyings), written);
    std::vector<std::string> uniforms;
    for (const Uniform& uniform : program.reflection.uniforms) uniforms.push_back(uniform.name);
    EXPECT_THAT(uniforms, ::testing::UnorderedElementsAre("both", "vertex_only", "gl_Fog"));
    for (const ShaderCode& shader : program.shaders) {
        for (const Resource& resource : shader.reflection.resources)
            EXPECT_EQ(resource.slot, resource.name == "heights");
    }
}

TEST(GlslLink, SaysWhyStagesDoNotFit) {
    const GlslSource vertex{
        "uniform float u = 1.0; varying vec2 v; void main() { gl_Position = vec4(u); v = vec2(0); }"};
    const auto with = [&](const std::string& globals, const std::string& value) {
        return refusal({vertex, {globals + "void main() { gl_FragColor = vec4(" + value + "); }"}});
    };
    EXPECT_THAT(with("varying vec3 v;", "v.x"),
                HasSubstr("'v' is vec2 in the vertex shader, but vec3 in the fragment"));
    EXPECT_THAT(with("varying vec2 w;", "w.x"), HasSubstr("reads 'w', which is no output"));
    EXPECT_THAT(with("uniform int u;", "u"), HasSubstr("uniform 'u' has one type"));
    EXPECT_THAT(with("uniform float u = 2.0;", "u"), HasSubstr("two different initialisers"));
}

TEST(GlslLink, TakesVulkanStyleAndCompute) {
    const GlslProgram program = linked({{R"(#version 450
        layout(local_size_x = 8, local_size_y = 2) in;
        layout(constant_id = 3) const int taps = 5;
        layout(push_constant) uniform Push { float gain; } push;
        layout(set = 0, binding = 4) uniform texture2D image;
        layout(set = 1, binding = 2) uniform sampler smoothly;
        layout(set = 1, binding = 3) buffer Sums { vec4 sums[]; };
        void main() { sums[gl_LocalInvocationIndex] = textureLod(sampler2D(image, smoothly), vec2(taps), 0) * push.gain; })"}});
    const Reflection& stage = program.find(Stage::compute)->reflection;
    EXPECT_THAT(stage.threads, ::testing::ElementsAre(8, 2, 1));
    EXPECT_EQ(stage.options.at(0).name, "taps");
    Places slots;
    for (const Resource& resource : program.reflection.resources) slots.emplace(resource.name, resource.slot);
    EXPECT_EQ(slots, (Places{{"image", 4}, {"smoothly", 2}, {"Sums", 3}, {"Push", 0}}));
}

TEST(GlslLink, AFunctionReadsTheTexturesAndSamplersThatItIsPassed) {
    const std::string functions = R"(#version 450
        layout(binding = 0) uniform texture2D image, other;
        layout(binding = 1) uniform sampler smoothly, sharply;
        layout(binding = 2) uniform sampler2D maps[2];
        layout(location = 0) out vec4 colour;
        vec4 look(texture2D t, sampler s) { return texture(sampler2D(t, s), vec2(0)); }
        vec4 pick(sampler2D some[2], int i) { return texture(some[i], vec2(0)) + texture(some[0], vec2(0)); })";
    const GlslProgram program = linked(
        {{functions + "void main() { colour = look(image, sharply) + look(other, smoothly) + pick(maps, 1); }"}});
    const ShaderCode& code = program.shaders.at(0);
    std::vector<std::string> pairs;
    for (const auto& [texture, sampler] : spirv::filtered_pairs(code))
        pairs.push_back(code.reflection.resources[texture].name + ' ' + code.reflection.resources[sampler].name);
    EXPECT_THAT(pairs, ::testing::UnorderedElementsAre("image sharply", "other smoothly", "maps maps"));
    EXPECT_EQ(code.reflection.resources.size(), 6U);
    EXPECT_THAT(refusal({{functions + "void f(sampler2D some[2]) { some[0][0]; } void main() {}"}}),
                ::testing::AllOf(HasSubstr("<source>:7:"), ::testing::Not(HasSubstr("planish_"))));
}

TEST(GlslLink, PointsAtTheAuthorsOwnLine) {
    const GlslDesc desc{
        .source = {.read_include = [](const std::string&) {
            return "\xEF\xBB\xBF// \xC3\xA9\r\nvec4 f(vec2 sample) {\r\n  return gl_Color *\r\n     smaple; }";
        }}};
    const Error error =
        GlslProgram::link({{"uniform float a = 1.0;\n#include \"f.h\"\nvoid main() {}", Stage::pixel, "a.frag"}}, desc)
            .error();
    EXPECT_THAT(error.message,
                ::testing::StartsWith("f.h:4:6: error: no variable 'smaple' is declared\n     smaple; }\n     ^~~~~~"));
    EXPECT_THAT(error.message, HasSubstr("included from a.frag:2"));
    EXPECT_THAT(refusal({{"uniform float sample;\nvoid main() {\n  sample = 1.0;\n}"}}),
                ::testing::AllOf(HasSubstr("<source>:3:"), ::testing::Not(HasSubstr("planish_"))));
    EXPECT_THAT(refusal({{"void main() {\n  f(1];\n}"}}), HasSubstr("<source>:2:6: error: expected ')'"));
}

TEST(GlslLink, RefusesWhatItCannotRun) {
    EXPECT_THAT(refusal({{"#version 400\nuniform double d; void main() { gl_Position = vec4(d); }"}}),
                HasSubstr("doubles are not supported"));
    EXPECT_THAT(refusal({{"void main() {}", {}, "a.geom"}}), HasSubstr("must declare its input and output primitives"));
    EXPECT_THAT(refusal({{"void main() { " + std::string(300, '(') + " }"}}), HasSubstr("depth of nesting"));
    std::string sum = "uniform float x; void main() { gl_Position.x = x";
    for (int i = 0; i < 100'000; ++i) sum += "+x";
    EXPECT_THAT(refusal({{sum + "; }"}}), HasSubstr("number of operators"));
}

TEST(GlslLink, RefusesBlocksThatClash) {
    EXPECT_THAT(refusal({{"#version 440\nuniform B { layout(offset = 16) vec4 a; layout(offset = 16) vec4 b; };"
                          "void main() { gl_Position = a + b; }"}}),
                HasSubstr("overlaps"));
    EXPECT_THAT(refusal({{"#version 150\nvec4 B() { return vec4(0); }\nout B { vec4 a; } b; void main() {}"}}),
                HasSubstr("<source>:3:5: error: 'B' is already the name of a function"));
}

TEST(GlslLink, NamesRedeclarationsAndMisplacedValues) {
    const auto in_460 = [](const std::string& text) { return refusal({{"#version 460\n" + text, Stage::compute}}); };
    for (const std::string earlier : {"uniform float t;", "uniform vec2 t[2];", "float t;", "uniform sampler2D t;",
                                      "struct t { int a; };", "uniform B { float t; };", "uniform t { float a; };"}) {
        EXPECT_THAT(in_460(earlier + "\nuniform vec2 t; void main() {}"),
                    HasSubstr("<source>:3:14: error: 't' is already declared"));
    }
    EXPECT_THAT(in_460("uniform vec2 gl_NumWorkGroups; void main() {}"), HasSubstr("is already declared"));
    EXPECT_THAT(in_460("shared int a; void main() { atomicAdd(a * 2, 0); }"), HasSubstr("must be a variable"));
    EXPECT_THAT(in_460("#extension GL_EXT_null_initializer : enable\nvoid main() { int a[1][3] = {{}}; }"),
                HasSubstr("only a whole initialiser"));
}

TEST(GlslLink, WarnsOfNothingThatTheNewestVersionAllows) {
    EXPECT_THAT(linked({{"float one() { return 1; } void main() { gl_Position = vec4(one()); }"}}).warnings,
                ::testing::IsEmpty());
}

TEST(GlslLink, BoundsTheDepthOfAnExpressionButNotTheLengthOfAList) {
    const auto times = [](int count, std::string_view text) {
        std::string all;
        while (count-- > 0) all += text;
        return all;
    };
    const std::string start = "uniform float x; void main() { gl_Position.x = ";
    for (const std::string& deep : {"x" + times(100'000, ", x"), "x; if (x" + times(100'000, ", x") + " > 0.0) {}",
                                    times(200, "(") + "x" + times(200, times(1000, "+x") + ")")}) {
        EXPECT_THAT(refusal({{start + deep + "; }"}}), HasSubstr("number of operators"));
    }
    const std::string list = "-1.0" + times(3000, ", -1.0");
    for (const std::string& wide : {"float[](" + list + ")[int(x)]", "x; float table[] = {" + list + "}",
                                    "x" + times(500, " + (x * x - x * x + x)")}) {
        EXPECT_TRUE(GlslProgram::link({{start + wide + "; }"}}));
    }
}

}  // namespace
}  // namespace planish::test
