#include "shader_test/vkd3d_reader.h"

#include <gmock/gmock.h>

#include <random>

#include "shader_test/condition.h"

namespace planish::shader_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

template <typename T>
std::vector<T> steps_of(std::string_view text) {
    std::vector<T> found;
    for (const Step& step : read_vkd3d(text, "test").steps) {
        if (const T* action = std::get_if<T>(&step.action)) found.push_back(*action);
    }
    return found;
}

template <typename T>
T last(std::string_view text) {
    EXPECT_THAT(steps_of<Malformed>(text), IsEmpty()) << text;
    const std::vector<T> steps = steps_of<T>(text);
    return steps.at(steps.size() - 1);
}

bool holds(std::string_view condition) {
    Scanner in(condition);
    return read_condition(in, our_model);
}

TEST(Condition, IsEvaluatedForDirect3D11AndModel5) {
    for (const char* text : {"", "(sm<6)", "(sm>=4&sm<6)", "(sm>=5.0 & sm<5.1)", "(!warp | sm>=6)", "(!d3d12)",
                             "(d3d11)", "(sm>=4 | msl & glsl)", "(!(sm<4 | mvk<1.2.11))"}) {
        EXPECT_TRUE(holds(text)) << text;
    }
    for (const char* text : {"(sm<5)", "(sm>=5.1)", "(sm<4.1 | sm>=6)", "(mesa<23.3)", "(glsl | msl & sm<6)"}) {
        EXPECT_FALSE(holds(text)) << text;
    }
    EXPECT_THROW(holds("(sm<6"), SyntaxError);
    EXPECT_THROW(holds(std::string(100000, '(')), SyntaxError);
}

TEST(Vkd3dReader, SettlesWhatMustFail) {
    EXPECT_TRUE(last<SetShader>("[pixel shader todo fail]").must_fail);
    EXPECT_TRUE(last<SetShader>("[pixel shader notimpl(sm<6) fail(sm>=6)]").must_fail);
    EXPECT_FALSE(last<SetShader>("[pixel shader fail(sm>=6) todo(sm<6)]").must_fail);
}

TEST(Vkd3dReader, TargetsTheLowestModelThatAgreesWithOurs) {
    EXPECT_EQ(last<SetShader>("[pixel shader fail(sm>=6)]").model, 40);
    EXPECT_EQ(last<SetShader>("[require]\nshader model >= 4.1\n[effect]").model, 41);
    EXPECT_EQ(last<SetShader>("[compute shader fail(sm<5)]").model, 50);
}

TEST(Vkd3dReader, KeepsLineNumbersThroughBomCrlfAndComments) {
    EXPECT_EQ(last<SetShader>("\xEF\xBB\xBF[pixel shader]\r\n% note\r\n\r\nint a;\r\n  [loop]").source,
              "\n\n\nint a;\n  [loop]\n");
}

TEST(Vkd3dReader, SkipsOnlyModelsThatDirect3D11Lacks) {
    const auto reason = [](const std::string& requirement, const std::string& section = "pixel shader") {
        return last<SetShader>("[require]\n" + requirement + "\n[" + section + "]").unchecked;
    };
    EXPECT_EQ(reason("shader model >= 4.0\nshader model < 5.1\ngeometry-shader"), "");
    EXPECT_EQ(reason("shader model < 4.1"), "");
    EXPECT_EQ(reason("shader model < 4.1", "pixel shader fail"), skip::model_4_limit);
    EXPECT_EQ(reason("shader model < 4.0"), skip::direct3d9);
    EXPECT_EQ(reason("shader model < 3.0", "effect"), "");
    EXPECT_EQ(reason("shader model < 3.0", "effect fail"), skip::direct3d9);
    EXPECT_EQ(reason("shader model >= 5.1"), skip::model_5_1);
    EXPECT_EQ(reason("shader model >= 6.0\nnew-capability"), skip::model_6);
    EXPECT_EQ(reason("float64"), skip::wide_types);
    EXPECT_EQ(reason("float64\n[require]"), "");
}

TEST(Vkd3dReader, CountsTodoProbesAndSkipsThoseOfOtherModels) {
    const char* text = "[test]\ntodo(sm<6 | msl) bug(mvk) probe (0, 0) f32(1)\nif(sm<4) todo probe (0, 0) f32(2)";
    EXPECT_EQ(steps_of<Probe>(text).size(), 1);
    EXPECT_EQ(last<SkippedCheck>(text).reason, skip::other_model);
}

TEST(Vkd3dReader, ReadsEachFormOfProbe) {
    const auto rectangle = last<Probe>("[test]\nprobe rtv 1 ( 1, 2, 30, 40) rgba(1.0f, -0.0, inf, 1e0) 16;");
    EXPECT_EQ(rectangle.name, (ResourceName{Binding::target, 1}));
    EXPECT_EQ(std::tie(rectangle.left, rectangle.top, rectangle.right, rectangle.bottom), std::tuple(1, 2, 30, 40));
    EXPECT_THAT(rectangle.expected, ElementsAre(0x3F800000, 0x80000000, 0x7F800000, 0x3F800000));
    EXPECT_EQ(rectangle.tolerance, 16);
    EXPECT_THAT(last<Probe>("[test]\nprobe uav 0 (3) i32(-1, 0x80000000)").expected, ElementsAre(~0U, 0x80000000));
    EXPECT_EQ(last<Probe>("[test]\nprobe(4,5,6) u32(0) % note").slice, 6);
    EXPECT_EQ(last<Probe>("[test]\nprobe dsv (0,0) f32(0.5)").name.binding, Binding::depth);
    EXPECT_EQ(last<Probe>("[test]\nprobe (0, 0) f32(1)), 2").tolerance, 2);
    EXPECT_TRUE(last<Probe>("[test]\nprobe all rgba (0, 0, 0, 0)").whole);
}

TEST(Vkd3dReader, TellsDataWordsByTheirSpelling) {
    EXPECT_THAT(last<SetResource>("[uav 0]\nstride 8\nsize (buffer, 3)\n1 1.0 -2 0x1e\n.5 1e0").words,
                ElementsAre(1, 0x3F800000, 0xFFFFFFFE, 30, 0x3F000000, 0x3F800000));
    EXPECT_THAT(last<SetUniform>("[test]\nuniform 4 float4 1 2").words, ElementsAre(0x3F800000, 0x40000000, 0, 0));
}

TEST(Vkd3dReader, NamesWhatItDoesNotUnderstandAndGoesOn) {
    const Script script = read_vkd3d("[test]\nlevitate 3\ndispatch 1 2 3", "test");
    ASSERT_EQ(script.steps.size(), 3);
    EXPECT_EQ(script.steps[1].line, 2);
    EXPECT_THAT(std::get<Malformed>(script.steps[1].action).message, HasSubstr("found 'levitate 3'"));
    EXPECT_THAT(std::get<Dispatch>(script.steps[2].action).groups, ElementsAre(1, 2, 3));
    for (const char* text : {"stray", "[mesh shader]", "[pixel shader maybe]", "[require]\nmagic", "[srv 0]\nformat x",
                             "[test]\nprobe (0, 0) f32(1, 2, 3, 4, 5)", "[test]\nprobe (5, 5, 5, 9) f32(0)",
                             "[test]\nuniform 99999 float 1", "[test]\nuniform 0 uint 0x100000000", "[test]\ndraw"}) {
        EXPECT_EQ(steps_of<Malformed>(text).size(), 1) << text;
    }
}

TEST(Vkd3dReader, SurvivesDamagedText) {
    const std::string text =
        "[require]\nshader model >= 4.0\n[uav 1]\nsize (2darray, 2, 2, 2)\n1 2.0\n[input layout]\n0 r32-uint A 1\n"
        "[pixel shader fail(sm<4 | !glsl)]\nx\n[test]\nif(sm>=4) uniform 0 int4 1 2 3 4\ndraw quad\n"
        "probe uav 1 (0, 1, 1) u32(1, 2) 3\n";
    std::mt19937 random(1);
    for (int round = 0; round < 2000; ++round) {
        std::string damaged = text.substr(0, 1 + random() % text.size());
        damaged[random() % damaged.size()] = static_cast<char>(random());
        EXPECT_NO_THROW(read_vkd3d(damaged, "test")) << damaged;
    }
}

}  // namespace
}  // namespace planish::shader_test
