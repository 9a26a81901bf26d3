#include "shader_test/piglit_compile.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "planish/spirv.h"

namespace planish::shader_test {
namespace {

GlslDesc as_in_opengl() {
    return {.source = {.strictness = Strictness::shader}, .stage_macros = false};
}

/// What follows `key` on its line of the comment.
std::string_view setting(std::string_view text, std::string_view key) {
    const size_t found = text.find(key, text.find("[config]"));
    if (found >= text.find("[end config]")) return {};
    text.remove_prefix(found + key.size());
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_first_of("\r\n"));
}

/// ES links only whole programs, and a geometry shader needs a vertex shader. glslparsertest adds an empty one.
void add_companion(std::vector<GlslSource>& sources, Stage stage, std::string_view version) {
    const char* directive = version.starts_with("1.00")   ? "100"
                            : version.starts_with("3.00") ? "300 es"
                            : stage == Stage::geometry    ? "150"
                                                          : nullptr;
    if (!directive) return;
    const Stage other = stage == Stage::vertex ? Stage::pixel : Stage::vertex;
    sources.push_back({fmt::format("#version {}\nvoid main() {{}}", directive), other});
}

}  // namespace

bool is_piglit_parser_test(std::string_view text) {
    return !setting(text, "expect_result:").empty();
}

std::string find_invalid_spirv(const GlslProgram& program, const std::string& path) {
    for (const ShaderCode& shader : program.shaders) {
        if (const Result<> valid = validate_spirv(shader.spirv, path); !valid) return valid.error().message;
    }
    return {};
}

Verdict judge_link(std::span<const GlslSource> sources, bool must_link) {
    std::vector<GlslShader> shaders;
    for (const GlslSource& source : sources) {
        const Result<GlslShader> shader = GlslShader::compile(source, as_in_opengl());
        if (!shader) return {shader.error().message};
        shaders.push_back(*shader);
    }
    const Result<GlslProgram> program = GlslProgram::link_shaders(shaders, as_in_opengl());
    if (!must_link) return {program ? "expected an error, but the program links" : ""};
    return {program ? find_invalid_spirv(*program, sources[0].name) : program.error().message};
}

Verdict judge_parser_test(const std::string& text, const std::string& path) {
    const bool must_pass = setting(text, "expect_result:").starts_with("pass");
    const bool checks_link = setting(text, "check_link:").starts_with("true");
    std::vector<GlslSource> sources{{.text = text, .name = path}};
    const Result<GlslShader> shader = GlslShader::compile(sources[0], as_in_opengl());
    if (!shader) return {must_pass ? shader.error().message : ""};
    if (checks_link) {
        add_companion(sources, shader->stage(), setting(text, "glsl_version:"));
        return judge_link(sources, must_pass);
    }
    if (!must_pass) return {"expected an error, but the shader compiles"};
    // It need not link, but what does must be valid.
    const Result<GlslProgram> program = GlslProgram::link_shaders({&*shader, 1}, as_in_opengl());
    return {program ? find_invalid_spirv(*program, path) : ""};
}

}  // namespace planish::shader_test
