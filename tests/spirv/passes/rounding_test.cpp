#include "spirv/passes/rounding.h"

#include <gmock/gmock.h>

#include <random>

#include "planish/msl.h"
#include "shader/prepare.h"
#include "spirv/modules.h"

namespace planish::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Every kind of arithmetic that is rewritten, on each shape and precision.
ShaderCode all_arithmetic() {
    return import_spirv(glslang("frag", R"(
        #extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
        layout(constant_id = 0) const float option = 2;
        layout(binding = 0, row_major) uniform U { mat4x3 m; mat3 n; vec3 v; float s; };
        layout(location = 0) in mediump vec4 p;
        layout(location = 0) out vec4 color;
        #define FUNCTIONS(x) (sqrt(x) + inversesqrt(x) + exp(x) + exp2(x) + pow(x, x) + length(x) + distance(x, -x) + \
            normalize(x) + mix(x, -x, s) + smoothstep(s, option, x) + reflect(x, x) + mod(x, s) + option / x + \
            dot(x, x) + (x * s - floor(x)) - x * x)
        void main() {
            mat3 products = n * n * s + outerProduct(v, v) - matrixCompMult(n, n);
            precise vec3 exact = m * p + v * n + FUNCTIONS(v);
            f16vec2 narrow = normalize(f16vec2(p.xy)) * float16_t(s) + f16vec2(p.zw) / float16_t(3);
            color = vec4(cross(products[1], exact), FUNCTIONS(s)) + FUNCTIONS(p) + vec2(narrow).xyxy;
        })"))
        .value();
}

TEST(FixedRounding, GivesValidCodeWithNoDriversFormulaLeft) {
    const ShaderCode code = all_arithmetic();
    for (const spirv::Runner runner : {spirv::Runner::driver, spirv::Runner::interpreter}) {
        const std::vector<uint32_t> fixed = spirv::write(spirv::fix_rounding(*module_of(code), runner));
        const Result<void> valid = validate_spirv(fixed);
        ASSERT_TRUE(valid) << valid.error().message;
        const std::string text = disassemble({.spirv = fixed});
        for (const char* formula : {"OpMatrixTimes", "TimesMatrix", "OpOuterProduct", "OpFMod", " Length ",
                                    " Distance ", " FMix ", " SmoothStep ", " Cross ", " Reflect "})
            EXPECT_THAT(text, Not(HasSubstr(formula)));
        EXPECT_EQ(occurrences(text, " Normalize "), 1U) << "Only that of halves stays.";
    }
    EXPECT_TRUE(to_msl(with_fixed_rounding(code)));
}

TEST(FixedRounding, FencesAQuotientHoweverItsConstantIsWritten) {
    for (const std::string quotient : {"1.0 / p", "p / option", "one / p"}) {
        const ShaderCode code = import_spirv(glslang("frag", R"(
            layout(constant_id = 0) const float option = 2;
            layout(location = 0) in vec4 p;
            layout(location = 0) out vec4 color;
            void main() { vec4 one = vec4(1); color = )" + quotient +
                                                                 "; }"))
                                    .value();
        EXPECT_THAT(disassemble(with_fixed_rounding(code)), HasSubstr(" Fma ")) << quotient;
    }
}

TEST(FixedRounding, MarksThePositionInvariantOnce) {
    for (const std::string declared : {"", "invariant gl_Position;", "invariant gl_PointSize;"}) {
        const std::string body = "void main() { gl_Position = vec4(gl_VertexIndex); gl_PointSize = 2; }";
        const ShaderCode code = import_spirv(glslang("vert", declared + body)).value();
        EXPECT_EQ(occurrences(disassemble(with_fixed_rounding(code)), "gl_PerVertex 0 Invariant"), 1U) << declared;
    }
}

TEST(FixedRounding, DamagedWordsComeBackOrAreRewritten) {
    const std::vector<uint32_t> whole = all_arithmetic().spirv;
    std::mt19937 random(1);
    uint32_t unchanged = 0;
    constexpr uint32_t trials = 200;
    for (uint32_t trial = 0; trial < trials; ++trial) {
        std::vector<uint32_t> words = whole;
        uint32_t& word = words[5 + random() % (words.size() - 5)];
        word = trial % 2 ? random() % whole[3] : word ^ 1U << random() % 32;
        const std::vector<uint32_t> fixed = with_fixed_rounding({words, {.stage = Stage::pixel}}).spirv;
        EXPECT_LE(fixed.size(), 8 * words.size());
        unchanged += fixed == words;
    }
    EXPECT_GT(unchanged, 0U);
    EXPECT_LT(unchanged, trials);
}

}  // namespace
}  // namespace planish::test
