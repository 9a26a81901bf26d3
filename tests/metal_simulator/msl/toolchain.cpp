#include "metal_simulator/msl/toolchain.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <xxhash.h>

#include <atomic>
#include <cstring>
#include <fstream>

namespace planish::air {
namespace {

namespace fs = std::filesystem;

/// A name in the cache's folder that no other thread or process has. The file goes when this does.
class ScratchFile {
public:
    ScratchFile() {
        static std::atomic<uint64_t> count;
        std::error_code ignored;
        fs::create_directories(AIR_CACHE, ignored);
        path_ = fmt::format("{}/scratch-{}-{}", AIR_CACHE, getpid(), count++);
    }
    explicit ScratchFile(const std::string& text) : ScratchFile() { std::ofstream(path_) << text; }
    ScratchFile(const ScratchFile&) = delete;
    ~ScratchFile() { unlink(path_.c_str()); }

    const char* path() const { return path_.c_str(); }

private:
    std::string path_;
};

Error tool_failure(std::string message) {
    return {ErrorCode::file_unwritable, std::move(message)};
}

Result<void> run_tool(std::vector<const char*> arguments) {
    arguments.push_back(nullptr);
    const ScratchFile log;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.path(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child = 0;
    char* no_environment[] = {nullptr};
    const int error =
        posix_spawn(&child, arguments[0], &actions, nullptr, const_cast<char**>(arguments.data()), no_environment);
    posix_spawn_file_actions_destroy(&actions);
    if (error) return tool_failure(fmt::format("cannot run {}: {}", arguments[0], std::strerror(error)));
    int status = -1;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (status == 0) return {};

    // The notes list the stand-in's overloads, which tell a shader's author nothing.
    std::string message;
    std::ifstream lines(log.path());
    for (std::string line; std::getline(lines, line);) {
        const bool is_remark = line.find(": note: ") != std::string::npos ||
                               line.find(": warning: ") != std::string::npos || line.starts_with("In file included");
        if (!is_remark || line.find("requested here") != std::string::npos) message += line + "\n";
    }
    return Error{ErrorCode::invalid_shader, message.empty() ? fmt::format("{} failed", arguments[0]) : message};
}

Result<void> run_clang(const std::vector<const char*>& more) {
    std::vector<const char*> arguments{AIR_CLANG, "-cc1", AIR_FLAGS, "-include-pch", AIR_PRECOMPILED_HEADER};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return run_tool(arguments);
}

}  // namespace

Result<fs::path> build_shared_object(const std::string& source) {
    const XXH128_hash_t hash = XXH3_128bits(source.data(), source.size());
    const fs::path kept = fmt::format("{}/{:016x}{:016x}.so", AIR_CACHE, hash.high64, hash.low64);
    std::error_code error;
    if (fs::exists(kept, error)) return kept;

    const ScratchFile text(source), object, linked;
    Result<void> made = run_clang({"-emit-obj", text.path(), "-o", object.path()});
    // The intrinsics are in this library, which also brings in the C library's mathematics.
    if (made)
        made = run_tool({AIR_LINKER, "-shared", "-Bsymbolic", "-s", object.path(), AIR_SELF, "-o", linked.path()});
    if (!made) return made.error();
    fs::rename(linked.path(), kept, error);
    if (error) return tool_failure(fmt::format("cannot write {}: {}", kept.string(), error.message()));
    return kept;
}

Result<void> check_syntax(std::span<const std::string> sources) {
    std::vector<std::unique_ptr<ScratchFile>> files;
    std::vector<const char*> arguments{"-fsyntax-only"};
    for (const std::string& source : sources) {
        arguments.push_back(files.emplace_back(std::make_unique<ScratchFile>(source))->path());
    }
    return run_clang(arguments);
}

Result<std::shared_ptr<void>> load_copy(const fs::path& shared_object) {
    const ScratchFile copy;
    std::error_code error;
    fs::copy_file(shared_object, copy.path(), fs::copy_options::overwrite_existing, error);
    if (error) return tool_failure(fmt::format("cannot write {}: {}", copy.path(), error.message()));
    void* handle = dlopen(copy.path(), RTLD_NOW | RTLD_LOCAL);
    if (!handle) return Error{ErrorCode::invalid_shader, fmt::format("program_source: error: {}", dlerror())};
    return std::shared_ptr<void>(handle, dlclose);
}

}  // namespace planish::air
