#include "spirv/module.h"

#include <sstream>

#include "spirv/modules.h"

namespace planish::test {
namespace {

using testing::HasSubstr;

constexpr const char* busy_shader = R"(
    layout(constant_id = 0) const int n = 2;
    const ivec2 pair = ivec2(n, 3).yx;
    layout(binding = 0) uniform sampler2D map;
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 color;
    vec4 fetch(int i) { return textureLodOffset(map, uv, i, ivec2(1)); }
    void main() {
        for (int i = 0; i < pair.x; ++i) {
            switch (i) { case 1: color += fetch(i).wzyx; break; case 700: discard; default: color.x = sin(uv.y); }
        }
    })";

TEST(Module, IsWrittenAsItWasRead) {
    for (const char* flags : {"", "-g", "--target-env vulkan1.3"}) {
        const std::vector<uint32_t> words = words_in(glslang("frag", busy_shader, flags));
        EXPECT_EQ(spirv::write(spirv::read(words).value()), words) << flags;
    }
}

// The disassembler writes % before each id, and before nothing else.
TEST(Module, FindsTheIdsThatTheDisassemblerFinds) {
    const std::string bytes = glslang("frag", busy_shader);
    const spirv::Module module = spirv::read(words_in(bytes)).value();
    std::istringstream lines(convert("spirv-dis --raw-id --no-header in -o out", bytes));
    for (const auto section : spirv::all_sections) {
        for (const spirv::Instruction one : module.*section) {
            std::string line;
            std::getline(lines, line);
            if (one.op == spv::OpEntryPoint) continue;
            std::vector<spirv::Id> expected, found{one.result, one.type};
            for (size_t at = 0; (at = line.find('%', at)) != line.npos;)
                expected.push_back(std::stoul(line.substr(++at)));
            std::erase(found, 0);
            one.for_each_id([&](spirv::Id id) { found.push_back(id); });
            EXPECT_EQ(found, expected) << line;
        }
    }
}

TEST(Module, IsNotReadFromWordsThatBreakTheGrammar) {
    const auto reads = [](std::vector<uint32_t> words, uint32_t bound = 9) {
        words.insert(words.begin(), {spv::MagicNumber, 0x10300, 0, bound, 0});
        return spirv::read(words).has_value();
    };
    EXPECT_TRUE(reads({3 << 16 | spv::OpTypeFloat, 1, 32}));
    EXPECT_TRUE(reads({2 << 16 | 60000, 1})) << "An opcode of the future is kept.";
    EXPECT_FALSE(reads({}));
    EXPECT_FALSE(reads({spv::OpNop})) << "It has no length.";
    EXPECT_FALSE(reads({3 << 16 | spv::OpTypeFloat, 1})) << "It is cut short.";
    EXPECT_FALSE(reads({2 << 16 | spv::OpTypeFloat, 1})) << "It has no width.";
    EXPECT_FALSE(reads({2 << 16 | spv::OpTypeVoid, 0}));
    EXPECT_FALSE(reads({2 << 16 | spv::OpTypeVoid, 9}));
    EXPECT_FALSE(reads({2 << 16 | spv::OpTypeVoid, 1, 2 << 16 | spv::OpTypeBool, 1}));
    EXPECT_FALSE(reads({2 << 16 | spv::OpTypeVoid, 1}, spirv::max_bound + 1));
    EXPECT_FALSE(reads({4 << 16 | spv::OpEntryPoint, 0, 1, 0x6E69616D})) << "Its name does not end.";
}

TEST(Module, DropsAVariableWithAllThatNamesIt) {
    const spirv::Module whole = glsl_module("frag", "layout(location = 3) in vec4 spare; void main() {}");
    spirv::Module module = whole;
    module.drop([](const spirv::Instruction& one) { return one.op == spv::OpVariable; });
    EXPECT_THAT(checked_text(module), testing::Not(testing::ContainsRegex("spare|Location")));
    EXPECT_THAT(checked_text(whole), HasSubstr("%spare Location 3")) << "A copy shares nothing.";
}

}  // namespace
}  // namespace planish::test
