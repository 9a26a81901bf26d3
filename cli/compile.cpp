#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "commands.h"
#include "depfile.h"
#include "json.h"
#include "metal_library.h"
#include "metal_toolchain.h"
#include "output.h"
#include "planish/bundle.h"
#include "shader_file.h"

namespace planish::cli {
namespace {

bool names_no_shader(const Selection& selection) {
    return selection.entry_point.empty() && selection.technique.empty() && selection.pass.empty();
}

/// The shader that a plain file calls `main` is the one that is meant, as with fxc. SPIR-V holds one shader, so for an
/// effect it is one of the first pass.
Selection with_defaults(Selection selection, const ShaderFile& file, Target target) {
    const Declarations& declared = file.declarations();
    if (declared.techniques.empty() && names_no_shader(selection)) {
        const auto mains = std::ranges::count_if(declared.entry_points, [&](const EntryPoint& one) {
            return one.name == "main" && (!selection.stage || one.stage == selection.stage);
        });
        // In a bundle from GLSL, every stage has that name.
        if (mains == 1 || (mains > 1 && file.hlsl())) selection.entry_point = "main";
    } else if (target == Target::spirv && selection.entry_point.empty() && selection.pass.empty()) {
        selection.pass = "0";
    }
    return selection;
}

Error no_shader_found(const CompileArguments& arguments) {
    const std::optional<Stage> stage = arguments.selection.stage;
    return {ErrorCode::unknown_entry_point,
            fmt::format("found no {}{}shader in '{}'; name a function with -e and its stage with --stage",
                        stage ? to_string(*stage) : "", stage ? " " : "", arguments.file)};
}

Result<std::string> to_binary(const std::vector<TranslatedShader>& shaders, bool is_effect) {
    const ShaderCode* code = &shaders[0].code;
    std::string listed;
    for (const TranslatedShader& shader : shaders) {
        const Reflection& reflection = shader.code.reflection;
        if (reflection.stage == Stage::pixel) code = &shader.code;
        listed +=
            fmt::format("{}{} ({})", listed.empty() ? "" : ", ", reflection.entry_point, to_string(reflection.stage));
    }
    if (shaders.size() > 1 && !is_effect) {
        return Error{ErrorCode::unknown_entry_point,
                     fmt::format("SPIR-V holds one shader; choose among {} with -e or --stage", listed)};
    }
    if (shaders.size() > 1) {
        print_to_stderr(
            fmt::format("planish: note: SPIR-V holds one shader, so this is '{}'; choose another with -e, "
                        "--technique, --pass or --stage",
                        code->reflection.entry_point));
    }
    return std::string(reinterpret_cast<const char*>(code->spirv.data()), code->spirv.size() * sizeof(uint32_t));
}

/// An effect that is bundled whole is read as Effect::load reads it.
Result<ShaderFile> load_for(const CompileArguments& arguments, SourceDesc desc) {
    const Selection& selection = arguments.selection;
    Result<ShaderFile> file = ShaderFile::load(arguments.file, desc, selection.stage, arguments.linked);
    const bool is_whole = arguments.target == Target::bundle && selection.entry_point.empty() && !selection.stage;
    std::error_code error;  // A pipe can be read only once.
    if (!file || !is_whole || file->declarations().techniques.empty() ||
        !std::filesystem::is_regular_file(arguments.file, error))
        return file;
    desc.uniforms_by_name = true;
    return ShaderFile::load(arguments.file, desc);
}

Result<Bundle> build_bundle(const ShaderFile& file, const CompileArguments& arguments) {
    const Selection& selection = arguments.selection;
    if (!selection.technique.empty() || !selection.pass.empty())
        return Error{ErrorCode::invalid_argument, "a bundle holds an effect whole; leave out --technique and --pass"};
    if (language_of(arguments.file) == Language::bundle)
        return Error{ErrorCode::invalid_argument, "'" + arguments.file + "' is a bundle already; give its source"};
    BundleDesc desc;
    if (!arguments.no_metallib && has_metal_toolchain())
        desc.build_metallib = [](const Msl& msl) { return build_metallib(msl.text, msl.language_version); };
    if (selection.entry_point.empty() && file.glsl() && (!selection.stage || file.glsl()->shaders.size() == 1))
        return Bundle::build(*file.glsl(), desc);
    if (selection.entry_point.empty() && !selection.stage && file.hlsl() && !file.declarations().entry_points.empty())
        return Bundle::build(*file.hlsl(), desc);
    std::vector<ShaderCode> shaders;
    for (Result<ShaderCode>& code : file.compile(selection)) {
        if (!code) return code.error();
        shaders.push_back(std::move(*code));
    }
    return shaders.empty() ? no_shader_found(arguments) : Bundle::build(shaders, desc);
}

Result<std::string> to_bundle(const ShaderFile& file, const CompileArguments& arguments) {
    const Result<Bundle> bundle = build_bundle(file, arguments);
    if (!bundle) return bundle.error();
    const std::vector<std::byte> bytes = bundle->bytes();
    return std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

Result<std::string> to_text_or_spirv(const ShaderFile& file, const CompileArguments& arguments) {
    const Declarations& declarations = file.declarations();
    std::vector<TranslatedShader> shaders;
    for (Result<ShaderCode>& code : file.compile(with_defaults(arguments.selection, file, arguments.target))) {
        if (!code) return code.error();
        if (arguments.canonical) *code = canonical_form(*code);
        Result<Msl> msl = arguments.target == Target::spirv ? Msl{} : to_msl(*code, {.points = arguments.points});
        if (!msl && arguments.target == Target::msl) return msl.error();
        shaders.push_back({std::move(*code), std::move(msl)});
    }
    if (arguments.target == Target::json) return to_json(arguments.file, shaders, declarations);
    if (shaders.empty()) return no_shader_found(arguments);
    if (arguments.target == Target::msl) return join_metal_library(shaders);
    return to_binary(shaders, !declarations.techniques.empty());
}

}  // namespace

Result<void> compile(const CompileArguments& arguments, const SourceDesc& desc) {
    const bool is_binary = arguments.target == Target::spirv || arguments.target == Target::bundle;
    if (is_binary && arguments.output == "-" && isatty(STDOUT_FILENO))
        return Error{ErrorCode::invalid_argument, "the output is binary; give -o PATH"};
    if (!arguments.depfile.empty() && is_same_output(arguments.output, arguments.depfile))
        return Error{ErrorCode::invalid_argument, "the output would replace the depfile; give each a path of its own"};
    const Result<ShaderFile> file = load_for(arguments, desc);
    if (!file) return file.error();
    std::vector<std::string> inputs = arguments.linked;
    inputs.insert(inputs.begin(), arguments.file);
    inputs.insert(inputs.end(), file->includes().begin(), file->includes().end());
    for (const std::string& output : {arguments.output, arguments.depfile}) {
        if (Result<void> safe = protect_inputs(inputs, output); !safe) return safe;
    }
    print_warnings(file->warnings());

    const Result<std::string> bytes =
        (arguments.target == Target::bundle ? to_bundle : to_text_or_spirv)(*file, arguments);
    if (!bytes) return bytes.error();
    // The rule comes first, so that a build never finds an output without it.
    if (!arguments.depfile.empty()) {
        if (Result<void> written = write_output(arguments.depfile, make_rule(arguments.output, inputs)); !written)
            return written;
    }
    return write_output(arguments.output, *bytes);
}

}  // namespace planish::cli
