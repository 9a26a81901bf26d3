#include "shader_test/compile.h"

#include <spirv-tools/libspirv.hpp>

namespace planish::shader_test {
namespace {

Compilation refusal(const Error& error) {
    const auto lacks = [&](const char* feature) {
        return error.code == ErrorCode::unsupported_feature && error.message.find(feature) != std::string::npos;
    };
    if (lacks("double")) return {Compilation::Outcome::needs_doubles, error.message};
    return {lacks("tessellation") ? Compilation::Outcome::needs_patches : Compilation::Outcome::rejected,
            error.message};
}

Compilation validated(Result<ShaderCode> code) {
    if (!code) return refusal(code.error());
    Compilation result{.code = *std::move(code)};
    spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
    tools.SetMessageConsumer(
        [&](spv_message_level_t, const char*, const spv_position_t&, const char* text) { result.message += text; });
    if (!tools.Validate(result.code.spirv)) result.outcome = Compilation::Outcome::invalid_spirv;
    return result;
}

}  // namespace

Compilation compile(const SetShader& shader, const Require& options, const std::string& path) {
    SourceDesc desc{.row_major = options.row_major, .model = shader.model};
    if (!options.lenient) desc.strictness = shader.stage ? Strictness::shader : Strictness::effect;
    const Result<ShaderSource> source = ShaderSource::parse(shader.source, path, desc);
    if (!source) return refusal(source.error());
    if (shader.stage) return validated(source->compile("main", shader.stage));
    for (const EntryPoint& entry_point : source->declarations().entry_points) {
        Compilation result = validated(source->compile(entry_point));
        if (result.outcome != Compilation::Outcome::compiled) return result;
    }
    return {};
}

}  // namespace planish::shader_test
