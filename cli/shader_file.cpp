#include "shader_file.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <set>

#include "planish/effect.h"

namespace planish::cli {
namespace {

struct Ending {
    std::string_view text;
    std::optional<Language> language;  ///< None where HLSL, GLSL and other things share the ending.
};

constexpr Ending known_endings[] = {
    {".hlsl", Language::hlsl},
    {".effect", Language::effect},
    {".fx", Language::effect},
    {".spv", Language::spirv},
    {".vs"},
    {".ps"},
    {".fs"},
    {".vsh"},
    {".psh"},
    {".fsh"},
    {".csh"},
};

const Ending* find_ending(const std::string& path) {
    std::string text = std::filesystem::path(path).extension();
    for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    const auto found = std::find_if(std::begin(known_endings), std::end(known_endings),
                                    [&](const Ending& one) { return one.text == text; });
    return found == std::end(known_endings) ? nullptr : found;
}

std::optional<Language> language_by_text(const std::string& path) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) return {};
    const Result<GlslSource> source = GlslSource::load(path);
    if (!source) return {};
    const std::string& text = source->text;
    const auto has = [&](const char* part) { return text.find(part) != text.npos; };
    if (has("#version") || has("gl_Position") || has("gl_Frag")) return Language::glsl;
    return has("float4") || has("half4") || has("numthreads") ? std::optional(Language::hlsl) : std::nullopt;
}

std::optional<Language> language_by_signature(const std::string& path) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) return {};  // A pipe can be read only once.
    std::string magic(4, ' ');
    std::ifstream(path, std::ios::binary).read(magic.data(), 4);
    if (magic == "\x03\x02\x23\x07" || magic == "\x07\x23\x02\x03") return Language::spirv;
    return Bundle::has_signature(std::as_bytes(std::span(magic))) ? std::optional(Language::bundle) : std::nullopt;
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

std::vector<uint32_t> numbers_of(const StreamOutput& output) {
    std::vector<uint32_t> numbers(output.strides.begin(), output.strides.end());
    numbers.push_back(output.rasterized_stream);
    for (const StreamElement& one : output.elements) {
        numbers.insert(numbers.end(), {static_cast<uint32_t>(one.source), one.location, one.first_component,
                                       one.components, one.buffer, one.stream, one.offset});
    }
    return numbers;
}

/// An order in which shaders are equal if their code, their stream output and their uniforms' defaults are.
bool comes_before(const ShaderCode& a, const ShaderCode& b) {
    if (a.spirv != b.spirv) return a.spirv < b.spirv;
    const std::vector<uint32_t> first = numbers_of(a.reflection.stream_output),
                                second = numbers_of(b.reflection.stream_output);
    if (first != second) return first < second;
    return std::ranges::lexicographical_compare(a.reflection.resources, b.reflection.resources, {}, &Resource::defaults,
                                                &Resource::defaults);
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

Language language_of(const std::string& path) {
    if (const std::optional<Language> binary = language_by_signature(path)) return *binary;
    const Ending* ending = find_ending(path);
    if (ending && ending->language) return *ending->language;
    return !ending && is_glsl_path(path) ? Language::glsl : language_by_text(path).value_or(Language::hlsl);
}

bool looks_like_shader(const std::string& path) {
    const Ending* ending = find_ending(path);
    return ending ? ending->language || language_by_text(path) : is_glsl_path(path);
}

Result<ShaderFile> ShaderFile::load(const std::string& path, const SourceDesc& desc, std::optional<Stage> stage,
                                    const std::vector<std::string>& linked) {
    if (path.ends_with(".metal") || path.ends_with(".metallib")) {
        return Error{ErrorCode::invalid_argument,
                     "'" + path + "' is written for Metal and needs no translation; give it to MetalLibrary::load"};
    }
    ShaderFile file;
    const Language language = language_of(path);
    if (language == Language::glsl) {
        Result<GlslProgram> program = link_glsl(path, desc, stage, linked);
        if (!program) return program.error();
        file.program_ = std::move(*program);
    } else if (!linked.empty()) {
        return Error{ErrorCode::invalid_argument, "--link is for GLSL, which '" + path + "' is not"};
    } else if (language == Language::bundle) {
        Result<Bundle> bundle = Bundle::load(path);
        if (!bundle) return bundle.error();
        file.bundle_ = std::move(*bundle);
    } else if (language == Language::spirv) {
        Result<SpirvModule> module = SpirvModule::load(path);
        if (!module) return module.error();
        file.module_ = std::move(*module);
    } else {
        SourceDesc own = desc;
        own.uniforms_by_name = desc.uniforms_by_name || language == Language::effect;
        Result<ShaderSource> source = ShaderSource::load(path, own);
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
    return source_ ? source_->declarations() : bundle_ ? bundle_->declarations() : none;
}

std::vector<Result<ShaderCode>> ShaderFile::compile(const Selection& selection) const {
    std::vector<Result<ShaderCode>> shaders;
    const auto before = [&](size_t a, size_t b) { return comes_before(*shaders[a], *shaders[b]); };
    std::set<size_t, decltype(before)> distinct(before);
    const auto add = [&](Result<ShaderCode> code) {
        shaders.push_back(std::move(code));
        if (shaders.back() && !distinct.insert(shaders.size() - 1).second) shaders.pop_back();
    };
    const std::string& name = selection.entry_point;
    if (program_ && !name.empty() && name != "main")
        return {
            Error{ErrorCode::unknown_entry_point, "GLSL's entry point is always 'main'; choose a shader with --stage"}};
    if (!name.empty() && !program_) {
        add(source_   ? source_->compile(name, selection.stage)
            : bundle_ ? bundle_->shader(name, selection.stage)
                      : module_->compile(name, selection.stage));
        return shaders;
    }
    const Result<std::vector<EntryPoint>> selected = select_entry_points(declarations(), selection);
    if (!selected) return {selected.error()};
    for (const EntryPoint& one : *selected) {
        if (!selection.stage || one.stage == selection.stage)
            add(source_ ? source_->compile(one) : bundle_->shader(one));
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
