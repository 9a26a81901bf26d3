#include <gtest/gtest.h>

#include "docs/shader_blocks.h"
#include "planish/glsl.h"
#include "planish/msl.h"
#include "planish/spirv.h"

namespace planish {
namespace {

/// HLSL without an entry point is only parsed.
Result<std::vector<ShaderCode>> compile_block(const manual::ShaderBlock& block) {
    if (block.language == "glsl") {
        const Result<GlslProgram> program = GlslProgram::link({{.text = block.text, .name = block.place}});
        if (!program) return program.error();
        return program->shaders;
    }
    const Result<ShaderSource> source = ShaderSource::parse(block.text, block.place);
    if (!source) return source.error();
    std::vector<ShaderCode> shaders;
    for (const EntryPoint& entry_point : source->declarations().entry_points) {
        const Result<ShaderCode> code = source->compile(entry_point);
        if (!code) return code.error();
        shaders.push_back(*code);
    }
    return shaders;
}

TEST(Manual, ItsShadersTranslate) {
    size_t translated = 0;
    for (const manual::ShaderBlock& block : manual::shader_blocks) {
        const auto has = [&](const char* text) { return block.text.find(text) != std::string::npos; };
        if (has("...") || (block.language == "glsl" && !has("main("))) continue;  // It is not whole.
        const Result<std::vector<ShaderCode>> shaders = compile_block(block);
        ASSERT_TRUE(shaders) << shaders.error().message;
        for (const ShaderCode& code : *shaders) {
            EXPECT_TRUE(validate_spirv(code.spirv)) << block.place;
            EXPECT_TRUE(to_msl(code)) << block.place;
            ++translated;
        }
    }
    EXPECT_GE(translated, 4U) << "the porting guides alone have four";
}

}  // namespace
}  // namespace planish
