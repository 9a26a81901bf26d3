// The public face of the front end, where thrown failures become Errors.
#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "compiler/emit/emitter.h"
#include "compiler/hlsl/flow_rules.h"
#include "compiler/hlsl/own_shader.h"
#include "compiler/hlsl/parser.h"
#include "compiler/syntax/preprocessor.h"
#include "planish/shader.h"

namespace planish {
namespace {

using compiler::Failure;

Error entry_error(const compiler::Program& program, std::string message, std::string note = {}) {
    const Failure failure{0, std::move(message), std::move(note), ErrorCode::unknown_entry_point};
    return program.sources.error({&failure, 1});
}

Result<ShaderCode> compile_call(const compiler::Program& program, const compiler::ShaderCall& call) {
    try {
        if (call.failure) throw Failure(*call.failure);
        ShaderCode code = emit_shader(program, call);
        if (program.strict()) compiler::hlsl::check_flow(call);
        if (!call.stream_output) return code;
        Result<ShaderCode> streaming = with_stream_output(std::move(code), *call.stream_output);
        if (!streaming) throw Failure{call.stream_output_location, streaming.error().message};
        return streaming;
    } catch (const Failure& failure) {
        return program.sources.error({&failure, 1});
    } catch (const compiler::Failures& failures) {
        return program.sources.error(failures.all);
    }
}

Result<std::shared_ptr<compiler::Program>> parse_program(std::string_view text, const std::string& name,
                                                         const SourceDesc& desc) {
    auto program = std::make_shared<compiler::Program>();
    program->strictness = desc.strictness;
    if (program->strict()) program->model = desc.model ? desc.model : 50;
    try {
        const std::vector<compiler::Token> tokens =
            preprocess(text, name, desc, program->sources, program->arena, program->names);
        const std::vector<Failure> failures = compiler::hlsl::Parser(*program, desc, tokens).run();
        if (!failures.empty()) return program->sources.error(failures);
        find_entry_points(*program);
    } catch (const Failure& failure) {
        return program->sources.error({&failure, 1});
    }
    program->includes = program->sources.includes();
    return program;
}

Result<ShaderCode> compile_function(const compiler::Program& program, std::string_view name, std::optional<Stage> stage,
                                    const compiler::Shortcuts& shortcuts = {}) {
    uint32_t model = 0;
    // Only its pass says what a libobs function's other arguments are.
    for (const compiler::ShaderCall& call : program.calls) {
        if (!call.function || call.function->name->text != name || call.stage != stage.value_or(call.stage)) continue;
        if (program.declarations.obs_dialect) return compile_call(program, call);
        if (call.failure) continue;
        stage = call.stage;
        model = call.model;
    }
    // Among overloads the last one that looks most like the shader wins.
    const auto likeness = [&](const compiler::Function& function) {
        const std::optional<Stage> implied = implied_stage(function);
        return !function.end ? 0 : !implied ? 1 : implied == stage ? 3 : 2;
    };
    const compiler::Function* chosen = nullptr;
    for (const compiler::Function* function : program.functions) {
        if (function->name->text != name || function->owner) continue;
        if (!chosen || likeness(*function) >= likeness(*chosen)) chosen = function;
    }
    if (!chosen) {
        NearestName nearest(name);
        for (const compiler::Function* function : program.functions) nearest.consider(function->name->text);
        return entry_error(program, fmt::format("there is no function '{}'", name), nearest.suggestion());
    }
    if (!stage) stage = implied_stage(*chosen);
    if (!stage)
        return entry_error(program, fmt::format("the semantics of '{}' do not tell its stage", name), "name the stage");
    return compile_call(program, {.function = chosen, .stage = *stage, .model = model, .shortcuts = shortcuts});
}

}  // namespace

Result<ShaderSource> ShaderSource::load(const std::string& path, const SourceDesc& desc) {
    const Result<std::string> text = read_file(path, compiler::limits::source_bytes);
    if (!text) return text.error();
    return parse(*text, path, desc);
}

Result<ShaderSource> ShaderSource::parse(std::string_view text, const std::string& name, const SourceDesc& desc) {
    const auto program = parse_program(text, name, desc);
    if (!program) return program.error();
    return ShaderSource(*program);
}

const Declarations& ShaderSource::declarations() const {
    return program_->declarations;
}

std::span<const Diagnostic> ShaderSource::warnings() const {
    return program_->warnings;
}

std::span<const std::string> ShaderSource::includes() const {
    return program_->includes;
}

Result<ShaderCode> ShaderSource::compile(const EntryPoint& entry_point) const {
    if (!entry_point.call) return compile(entry_point.name, entry_point.stage);
    const compiler::ShaderCall* call =
        entry_point.call <= program_->calls.size() ? &program_->calls[entry_point.call - 1] : nullptr;
    if (!call || !call->function || call->function->name->text != entry_point.name) {
        return entry_error(*program_, fmt::format("the entry point '{}' belongs to another source", entry_point.name));
    }
    return compile_call(*program_, *call);
}

Result<ShaderCode> ShaderSource::compile(std::string_view name, std::optional<Stage> stage) const {
    return compile_function(*program_, name, stage);
}

Result<ShaderCode> compiler::hlsl::compile_own_shader(std::string_view text, const SourceDesc& desc,
                                                      std::string_view function, Stage stage,
                                                      const Shortcuts& shortcuts) {
    const auto program = parse_program(text, std::string(function), desc);
    if (!program) return program.error();
    return compile_function(**program, function, stage, shortcuts);
}

}  // namespace planish
