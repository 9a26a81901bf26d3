#include "shader/random/random_shader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "planish/glsl.h"
#include "planish/spirv.h"
#include "shader/random/subjects.h"
#include "support/scratch.h"

namespace planish::test {
namespace {

Result<ShaderCode> compile_with_glslang(const std::string& text, Stage stage, const std::string& flags) {
    const char* name = stage == Stage::vertex ? "vert" : stage == Stage::pixel ? "frag" : "comp";
    const Scratch scratch;
    scratch.write("in", text);
    const Outcome outcome = scratch.run(fmt::format("glslangValidator -V -S {} {} in -o out", name, flags));
    if (outcome.status != 0) return Error{ErrorCode::invalid_shader, outcome.out + outcome.err};
    const Result<SpirvModule> module = SpirvModule::load(scratch.path("out"));
    if (!module) return module.error();
    return module->compile();
}

Result<ShaderCode> compile_as_hlsl(const std::string& text, Stage stage) {
    const Result<ShaderSource> source = ShaderSource::parse(text);
    if (!source) return source.error();
    return source->compile("main", stage);
}

}  // namespace

Result<std::vector<ShaderCode>> RandomShader::compile() const {
    if (language == RandomLanguage::glsl) {
        std::vector<GlslSource> stages;
        stages.reserve(sources.size());
        for (const auto& [stage, text] : sources) stages.push_back({text, stage});
        Result<GlslProgram> program = GlslProgram::link(stages);
        if (!program) return program.error();
        return std::move(program->shaders);
    }
    std::vector<ShaderCode> shaders;
    for (const auto& [stage, text] : sources) {
        Result<ShaderCode> code = language == RandomLanguage::hlsl ? compile_as_hlsl(text, stage)
                                                                   : compile_with_glslang(text, stage, glslang_flags);
        if (!code) return code.error();
        shaders.push_back(std::move(*code));
    }
    return shaders;
}

RandomShader random_shader(RandomLanguage language, RandomSubject subject, uint32_t seed) {
    Dice dice(3 * seed + static_cast<uint32_t>(language));
    RandomShader shader{language};
    // From SPIR-V 1.4, glslang converts between layouts with OpCopyLogical. Its optimiser leaves values, not variables.
    shader.glslang_flags = dice.pick({"", "--target-env vulkan1.2"});
    shader.glslang_flags += dice.pick({"", "", " -Os"});
    switch (subject) {
    case RandomSubject::aggregates: write_aggregates(dice, shader); break;
    case RandomSubject::interfaces: write_interfaces(dice, shader); break;
    case RandomSubject::resources: write_resources(dice, shader); break;
    }
    return shader;
}

std::vector<uint32_t> seeds_to_run(uint32_t usual) {
    unsigned long first = 0, end = usual;
    if (const char* given = std::getenv("PLANISH_SEEDS")) {
        char* rest = nullptr;
        end = std::strtoul(given, &rest, 10);
        if (*rest == '-') {
            first = end;
            end = std::max(std::strtoul(rest + 1, nullptr, 10), first) + 1;
        }
    }
    std::vector<uint32_t> seeds(end - first);
    std::iota(seeds.begin(), seeds.end(), static_cast<uint32_t>(first));
    return seeds;
}

}  // namespace planish::test
