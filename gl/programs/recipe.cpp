#include "programs/recipe.h"

namespace planish::gl {
namespace {

GlslDesc compile_desc(const Dialect& dialect, const LinkedState& state) {
    GlslDesc desc;
    desc.source.strictness = Strictness::shader;
    // A shader's text must never reach the file system.
    desc.source.read_include = [](const std::string&) { return std::optional<std::string>(); };
    desc.stage_macros = false;
    desc.context = dialect.glsl;
    desc.depth_texture_mode = state.depth_texture_mode;
    return desc;
}

}  // namespace

size_t ProgramRecipe::source_bytes() const {
    size_t bytes = 0;
    for (const ShaderText& source : sources) bytes += source.text->size();
    return bytes;
}

std::string log_of(std::span<const Diagnostic> diagnostics) {
    std::string log;
    for (const Diagnostic& diagnostic : diagnostics) log.append(to_string(diagnostic)).push_back('\n');
    return log;
}

CompiledShader compile_text(const Dialect& dialect, const ShaderText& source, const LinkedState& state) {
    // Tools read a log's positions as `string:line`, where the first string is 0.
    Result<GlslShader> code = GlslShader::compile({*source.text, source.stage, "0"}, compile_desc(dialect, state));
    if (!code) return {source, std::nullopt, code.error().message + '\n'};
    return {source, *code, log_of(code->warnings())};
}

Result<GlslProgram> link_compiled(const ProgramRecipe& recipe, std::span<const GlslShader> shaders,
                                  const LinkedState& state) {
    GlslDesc desc = compile_desc(recipe.dialect, state);
    desc.attributes = recipe.settings.attributes;
    desc.outputs = recipe.settings.outputs;
    desc.feedback_varyings = recipe.settings.feedback_varyings;
    desc.separate_feedback = recipe.settings.separate_feedback;
    desc.separable = recipe.settings.separable;
    desc.fixed_steps = recipe.dialect.api == Api::compatibility ? FixedSteps::compatibility : FixedSteps::core;
    desc.draw_buffers = state.draw_buffers;
    desc.flat_colors = state.flat_colors;
    return GlslProgram::link_shaders(shaders, desc);
}

Result<GlslProgram> link_recipe(const ProgramRecipe& recipe, const LinkedState& state) {
    std::vector<GlslShader> shaders;
    shaders.reserve(recipe.sources.size());
    for (const ShaderText& source : recipe.sources) {
        CompiledShader compiled = compile_text(recipe.dialect, source, state);
        if (!compiled.code) return Error{ErrorCode::invalid_shader, std::move(compiled.log)};
        shaders.push_back(std::move(*compiled.code));
    }
    return link_compiled(recipe, shaders, state);
}

}  // namespace planish::gl
