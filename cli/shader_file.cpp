#include "shader_file.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "planish/effect.h"

namespace planish::cli {
namespace {

bool holds_spirv(const std::string& path) {
    if (path.ends_with(".spv")) return true;
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) return false;  // A pipe can be read only once.
    std::string magic(4, ' ');
    std::ifstream(path, std::ios::binary).read(magic.data(), 4);
    return magic == "\x03\x02\x23\x07" || magic == "\x07\x23\x02\x03";
}

Result<std::vector<EntryPoint>> select_entry_points(const Declarations& file, const Selection& selection) {
    if (selection.technique.empty() && selection.pass.empty()) return file.entry_points;
    const Result<const Technique*> technique = find_technique(file, selection.technique);
    if (!technique) return technique.error();
    const std::vector<Pass>& passes = (*technique)->passes;
    if (selection.pass.empty()) {
        std::vector<EntryPoint> all;
        for (const Pass& pass : passes) all.insert(all.end(), pass.shaders.begin(), pass.shaders.end());
        return all;
    }
    size_t number = passes.size();
    const char* end = selection.pass.data() + selection.pass.size();
    if (std::from_chars(selection.pass.data(), end, number).ptr == end && number < passes.size())
        return passes[number].shaders;
    const Result<uint32_t> named = find_pass(**technique, selection.pass);
    if (!named) return named.error();
    return passes[*named].shaders;
}

bool is_same_shader(const ShaderCode& a, const ShaderCode& b) {
    return a.spirv == b.spirv &&
           std::equal(a.reflection.resources.begin(), a.reflection.resources.end(), b.reflection.resources.begin(),
                      b.reflection.resources.end(),
                      [](const Resource& x, const Resource& y) { return x.defaults == y.defaults; });
}

Result<GlslProgram> link_glsl(const std::string& path, const SourceDesc& desc, std::optional<Stage> stage,
                              const std::vector<std::string>& linked) {
    std::vector<GlslSource> sources;
    for (size_t i = 0; i <= linked.size(); ++i) {
        Result<GlslSource> source = GlslSource::load(i ? linked[i - 1] : path);
        if (!source) return source.error();
        sources.push_back(std::move(*source));
    }
    // A file with both stages is linked whole, so that each stage comes out the same however it is asked for.
    Result<GlslProgram> program = GlslProgram::link(sources, {desc});
    if (!stage || (program && program->find(*stage))) return program;
    sources[0].stage = stage;
    return GlslProgram::link(sources, {desc});
}

}  // namespace

bool holds_glsl(const std::string& path) {
    const std::filesystem::path ending = std::filesystem::path(path).extension();
    // HLSL and other languages have these endings too.
    const bool is_shared =
        ending == ".vs" || ending == ".fs" || ending == ".vsh" || ending == ".fsh" || ending == ".csh";
    if (!is_shared && is_glsl_path(path)) return true;
    std::error_code error;
    if (ending == ".hlsl" || ending == ".fx" || ending == ".effect" || !std::filesystem::is_regular_file(path, error))
        return false;
    const Result<GlslSource> source = GlslSource::load(path);
    if (!source) return false;
    const auto has = [&](const char* text) { return source->text.find(text) != std::string::npos; };
    return has("#version") || has("gl_Position") || has("gl_Frag");
}

Result<ShaderFile> ShaderFile::load(const std::string& path, const SourceDesc& desc, std::optional<Stage> stage,
                                    const std::vector<std::string>& linked) {
    ShaderFile file;
    const bool is_spirv = holds_spirv(path);
    if (!is_spirv && holds_glsl(path)) {
        Result<GlslProgram> program = link_glsl(path, desc, stage, linked);
        if (!program) return program.error();
        file.program_ = std::move(*program);
    } else if (!linked.empty()) {
        return Error{ErrorCode::invalid_argument, "--link is for GLSL, which '" + path + "' is not"};
    } else if (is_spirv) {
        Result<SpirvModule> module = SpirvModule::load(path);
        if (!module) return module.error();
        file.module_ = std::move(*module);
    } else {
        Result<ShaderSource> source = ShaderSource::load(path, desc);
        if (!source) return source.error();
        file.source_ = std::move(*source);
    }
    return file;
}

std::span<const Diagnostic> ShaderFile::warnings() const {
    if (program_) return program_->warnings;
    return source_ ? source_->warnings() : std::span<const Diagnostic>();
}

std::span<const std::string> ShaderFile::includes() const {
    if (program_) return program_->includes;
    return source_ ? source_->includes() : std::span<const std::string>();
}

const Declarations& ShaderFile::declarations() const {
    static const Declarations none;
    return source_ ? source_->declarations() : none;
}

std::vector<Result<ShaderCode>> ShaderFile::compile(const Selection& selection) const {
    std::vector<Result<ShaderCode>> shaders;
    const auto add = [&](Result<ShaderCode> code) {
        const auto is_it = [&](const Result<ShaderCode>& known) { return known && is_same_shader(*known, *code); };
        if (!code || std::none_of(shaders.begin(), shaders.end(), is_it)) shaders.push_back(std::move(code));
    };
    const std::string& name = selection.entry_point;
    if (program_ && !name.empty() && name != "main")
        return {
            Error{ErrorCode::unknown_entry_point, "GLSL's entry point is always 'main'; choose a shader with --stage"}};
    if (!name.empty() && !program_) {
        add(source_ ? source_->compile(name, selection.stage) : module_->compile(name, selection.stage));
        return shaders;
    }
    const Result<std::vector<EntryPoint>> selected = select_entry_points(declarations(), selection);
    if (!selected) return {selected.error()};
    for (const EntryPoint& one : *selected) {
        if (!selection.stage || one.stage == selection.stage) add(source_->compile(one));
    }
    for (size_t i = 0; program_ && i < program_->shaders.size(); ++i) {
        if (!selection.stage || program_->shaders[i].reflection.stage == selection.stage) add(program_->shaders[i]);
    }
    if (!module_) return shaders;
    for (const SpirvEntryPoint& one : module_->entry_points()) {
        if (!selection.stage || one.stage == selection.stage) add(module_->compile(one.name, one.stage));
    }
    return shaders;
}

}  // namespace planish::cli
