#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "commands.h"
#include "json.h"
#include "output.h"
#include "planish/effect_states.h"
#include "planish/interpreter.h"
#include "porting_report.h"
#include "progress_bar.h"
#include "shader_search.h"

namespace planish::cli {
namespace {

namespace fs = std::filesystem;

struct CheckedFile {
    Verdict verdict;
    bool has_techniques = false;
    std::vector<fs::path> includes;
    std::set<std::string> said;

    void add(const Diagnostic& diagnostic, bool blocks = false) {
        // A fault in a function comes again with each shader that calls it.
        if (!said.insert(to_string(diagnostic)).second) return;
        verdict.diagnostics.push_back(diagnostic);
        if (blocks) verdict.blockers.push_back(diagnostic);
        verdict.failed = verdict.failed || diagnostic.severity == Severity::error;
    }

    void add(const Error& error, Severity severity = Severity::error) {
        // The code is that of the first diagnostic.
        bool blocks = error.code == ErrorCode::unsupported_feature;
        if (error.diagnostics.empty())
            add({.severity = severity, .file = verdict.path, .message = error.message}, blocks);
        for (const Diagnostic& diagnostic : error.diagnostics) add(diagnostic, std::exchange(blocks, false));
    }

    /// The shaders of a pass whose state Planish cannot honour still translate, so that is only a warning.
    template <typename T>
    void add_state(const Result<T>& decoded) {
        if (decoded) return;
        add(decoded.error(),
            decoded.error().code == ErrorCode::unsupported_feature ? Severity::warning : Severity::error);
    }
};

class FolderCheck {
public:
    FolderCheck(const CheckArguments& arguments, const SourceDesc& desc) : arguments_(arguments), desc_(desc) {}

    std::vector<CheckedFile> run(const std::vector<std::string>& paths) {
        // The largest start first, so that none is left running alone at the end.
        std::vector<std::pair<uintmax_t, size_t>> queue;
        queue.reserve(paths.size());
        std::error_code error;
        for (const std::string& path : paths) queue.emplace_back(fs::file_size(path, error), queue.size());
        std::sort(queue.begin(), queue.end(), std::greater());

        std::vector<CheckedFile> checked(paths.size());
        ProgressBar progress(paths.size());
        std::atomic<size_t> next = 0;
        const auto work = [&] {
            for (size_t i = next++; i < queue.size(); i = next++, progress.advance())
                checked[queue[i].second] = check_file(paths[queue[i].second]);
        };
        std::vector<std::future<void>> workers;
        for (size_t i = 1; i < std::min<size_t>(std::thread::hardware_concurrency(), paths.size()); ++i)
            workers.push_back(std::async(work));
        work();
        for (std::future<void>& worker : workers) worker.get();
        return checked;
    }

private:
    CheckedFile check_file(const std::string& path) {
        CheckedFile checked{{path, language_of(path)}};
        const Result<ShaderFile> file = ShaderFile::load(path, desc_);
        // GLSL without a main is a library, which only its users can check.
        if (!file && file.error().code == ErrorCode::unknown_entry_point) return checked;
        if (!file) {
            checked.add(file.error());
            return checked;
        }
        for (const Diagnostic& warning : file->warnings()) checked.add(warning);
        for (const std::string& include : file->includes()) checked.includes.push_back(identity_of(include));
        const Declarations& declarations = file->declarations();
        for (const Parameter& parameter : declarations.parameters) {
            if (is_sampler(parameter)) checked.add_state(decode_sampler(declarations, parameter));
        }
        for (const Technique& technique : declarations.techniques) {
            checked.has_techniques = true;
            if (file->hlsl()) checked.verdict.language = Language::effect;
            for (const Pass& pass : technique.passes) checked.add_state(decode_pass(declarations, pass));
        }
        for (const Result<ShaderCode>& code : file->compile({})) {
            ++checked.verdict.shaders;
            Result<CheckedShader> shader = code ? check_shader(*code, path) : code.error();
            shader ? checked.verdict.translated.push_back(std::move(*shader)) : checked.add(shader.error());
        }
        return checked;
    }

    Result<CheckedShader> check_shader(const ShaderCode& code, const std::string& path) {
        if (arguments_.validate) {
            if (const Result<void> valid = validate_spirv(code.spirv, path); !valid) return valid.error();
        }
        const Reflection& reflection = code.reflection;
        CheckedShader shader{reflection.entry_point, reflection.stage, shader_digest(code)};
        // A digest leaves out what dead code uses, which still counts against Metal's limits.
        const Likeness likeness{shader.digest, reflection.resources.size(), reflection.inputs.size()};
        std::unique_lock lock(mutex_);
        if (const auto known = refusals_.find(likeness); known != refusals_.end()) {
            shader.interpreter_refusal = known->second;
            return shader;
        }
        lock.unlock();
        if (const Result<Msl> msl = to_msl(code); !msl) return msl.error();
        shader.interpreter_refusal = interpreter_coverage(code).refusal;
        lock.lock();
        refusals_.emplace(likeness, shader.interpreter_refusal);
        return shader;
    }

    using Likeness = std::tuple<std::string, size_t, size_t>;

    const CheckArguments& arguments_;
    const SourceDesc& desc_;
    std::mutex mutex_;
    std::map<Likeness, std::string> refusals_;  ///< The interpreter's, for each shader that has passed.
};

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
            verdict = {.path = verdict.path, .language = verdict.language, .include_only = true};
        } else if (!verdict.failed) {
            file.add({.severity = Severity::warning,
                      .file = verdict.path,
                      .message = "found no technique or entry point, so only its declarations were checked"});
        }
    }
}

}  // namespace

Result<bool> check(const CheckArguments& arguments, const SourceDesc& desc) {
    const Result<std::vector<std::string>> paths = find_shader_files(arguments.paths);
    if (!paths) return paths.error();
    std::vector<CheckedFile> files = FolderCheck(arguments, desc).run(*paths);
    excuse_included_files(files);
    std::vector<Verdict> verdicts;
    verdicts.reserve(files.size());
    for (CheckedFile& file : files) verdicts.push_back(std::move(file.verdict));
    if (!arguments.json) {
        for (const std::string& text : summarise_diagnostics(verdicts)) print_to_stderr(text);
    }
    const PortingReport report(verdicts);
    if (Result<void> written = write_output("-", arguments.json ? to_json(report) : to_text(report)); !written)
        return written.error();
    return report.failed == 0;
}

}  // namespace planish::cli
