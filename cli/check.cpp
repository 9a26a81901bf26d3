#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <future>
#include <set>
#include <thread>

#include "commands.h"
#include "json.h"
#include "output.h"
#include "planish/effect_states.h"
#include "shader_file.h"

namespace planish::cli {
namespace {

namespace fs = std::filesystem;

/// Headers such as .fxh and .hlsli are checked through the files that include them.
constexpr std::string_view shader_extensions[] = {".effect", ".fx", ".hlsl", ".spv"};

/// One spelling for each file.
fs::path identity_of(const fs::path& path) {
    std::error_code error;
    const fs::path canonical = fs::canonical(path, error);
    return error ? path : canonical;
}

bool has_shader_extension(const fs::path& path) {
    std::string extension = path.extension();
    for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return std::find(std::begin(shader_extensions), std::end(shader_extensions), extension) !=
               std::end(shader_extensions) ||
           (is_glsl_path(path.native()) && holds_glsl(path));
}

/// The path itself or, for a folder, the shaders under it. Hidden files and folders are passed over.
Result<std::set<fs::path>> files_at(const std::string& path) {
    std::error_code error;
    if (!fs::is_directory(path, error) && !error) return std::set<fs::path>{path};
    std::set<fs::path> files;
    fs::path last = path;
    for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
        last = entry->path();
        std::error_code unknown_type;
        if (last.filename().native().starts_with('.')) {
            entry.disable_recursion_pending();
        } else if (has_shader_extension(last) && (entry->is_regular_file(unknown_type) || unknown_type)) {
            files.insert(last);
        }
    }
    if (error)
        return Error{ErrorCode::file_unreadable, fmt::format("cannot read '{}': {}", last.string(), error.message())};
    return files;
}

struct CheckedFile {
    Verdict verdict;
    bool has_techniques = false;
    std::vector<fs::path> includes;

    void add(const Diagnostic& diagnostic) {
        // A fault in a function comes again with each shader that calls it.
        const auto is_it = [&](const Diagnostic& known) { return to_string(known) == to_string(diagnostic); };
        if (std::none_of(verdict.diagnostics.begin(), verdict.diagnostics.end(), is_it))
            verdict.diagnostics.push_back(diagnostic);
        verdict.failed = verdict.failed || diagnostic.severity == Severity::error;
    }

    void add(const Error& error, Severity severity = Severity::error) {
        if (error.diagnostics.empty()) add({.severity = severity, .file = verdict.path, .message = error.message});
        for (const Diagnostic& diagnostic : error.diagnostics) add(diagnostic);
    }

    /// The shaders of a pass whose state Planish cannot honour still translate, so that is only a warning.
    template <typename T>
    void add_state(const Result<T>& decoded) {
        if (decoded) return;
        add(decoded.error(),
            decoded.error().code == ErrorCode::unsupported_feature ? Severity::warning : Severity::error);
    }
};

CheckedFile check_file(const std::string& path, const SourceDesc& desc, bool validate) {
    CheckedFile checked{{path}};
    const Result<ShaderFile> file = ShaderFile::load(path, desc);
    // GLSL without a main is a library, which only its users can check.
    if (!file && file.error().code == ErrorCode::unknown_entry_point) return checked;
    if (!file) return checked.add(file.error()), checked;
    for (const Diagnostic& warning : file->warnings()) checked.add(warning);
    for (const std::string& include : file->includes()) checked.includes.push_back(identity_of(include));
    const Declarations& declarations = file->declarations();
    for (const Parameter& parameter : declarations.parameters) {
        if (is_sampler(parameter)) checked.add_state(decode_sampler(declarations, parameter));
    }
    for (const Technique& technique : declarations.techniques) {
        checked.has_techniques = true;
        for (const Pass& pass : technique.passes) checked.add_state(decode_pass(declarations, pass));
    }
    for (const Result<ShaderCode>& code : file->compile({})) {
        ++checked.verdict.shaders;
        if (!code) {
            checked.add(code.error());
        } else if (const Result<void> valid = validate ? validate_spirv(code->spirv, path) : Result<void>(); !valid) {
            checked.add(valid.error());
        } else if (const Result<Msl> msl = to_msl(*code); !msl) {
            checked.add(msl.error());
        }
    }
    return checked;
}

std::vector<CheckedFile> check_in_parallel(const std::vector<std::string>& paths, const SourceDesc& desc,
                                           bool validate) {
    std::vector<CheckedFile> checked(paths.size());
    std::atomic<size_t> next = 0;
    const auto work = [&] {
        for (size_t i = next++; i < paths.size(); i = next++) checked[i] = check_file(paths[i], desc, validate);
    };
    std::vector<std::future<void>> workers;
    for (size_t i = 1; i < std::min<size_t>(std::thread::hardware_concurrency(), paths.size()); ++i)
        workers.push_back(std::async(work));
    work();
    for (std::future<void>& worker : workers) worker.get();
    return checked;
}

/// A file that is only ever included need not stand alone: its faults show in the files that include it.
void excuse_included_files(std::vector<CheckedFile>& files) {
    std::set<fs::path> included;
    for (const CheckedFile& file : files) {
        const fs::path self = identity_of(file.verdict.path);
        std::copy_if(file.includes.begin(), file.includes.end(), std::inserter(included, included.end()),
                     [&](const fs::path& include) { return include != self; });
    }
    for (CheckedFile& file : files) {
        Verdict& verdict = file.verdict;
        if (verdict.shaders > 0 || file.has_techniques) continue;
        if (included.contains(identity_of(verdict.path))) {
            verdict = {.path = verdict.path, .include_only = true};
        } else if (!verdict.failed) {
            file.add({.severity = Severity::warning,
                      .file = verdict.path,
                      .message = "found no technique or entry point, so only its declarations were checked"});
        }
    }
}

}  // namespace

Result<bool> check(const CheckArguments& arguments, const SourceDesc& desc) {
    std::vector<std::string> paths;
    std::set<fs::path> seen;
    for (const std::string& path : arguments.paths) {
        const Result<std::set<fs::path>> files = files_at(path);
        if (!files) return files.error();
        for (const fs::path& file : *files) {
            if (seen.insert(identity_of(file)).second) paths.push_back(file);
        }
    }
    if (paths.empty())
        return Error{ErrorCode::invalid_argument,
                     "found no .effect, .fx, .hlsl, .spv or GLSL file; name any other file directly"};

    std::vector<CheckedFile> files = check_in_parallel(paths, desc, arguments.validate);
    excuse_included_files(files);
    std::vector<Verdict> verdicts;
    size_t failed = 0, shaders = 0, include_only = 0;
    for (CheckedFile& file : files) {
        const Verdict& verdict = verdicts.emplace_back(std::move(file.verdict));
        failed += verdict.failed;
        shaders += verdict.shaders;
        include_only += verdict.include_only;
        if (arguments.json) continue;
        for (const Diagnostic& diagnostic : verdict.diagnostics) print_to_stderr(to_string(diagnostic));
    }
    const std::string summary = fmt::format("{} passed, {} failed (shaders: {}, include-only files: {})\n",
                                            files.size() - failed, failed, shaders, include_only);
    if (Result<void> written = write_output("-", arguments.json ? to_json(verdicts) : summary); !written)
        return written.error();
    return failed == 0;
}

}  // namespace planish::cli
