#include "machine.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS does not declare it.

namespace planish::bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunDesc, backend, side, other_title, cache_folder, compile_threads, height, frames,
                                   frame_ms, loading_ms, peer_pictures)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunResult, device, height, load_ms, blocked_ms, frame_ms, pictures,
                                   blocked_between_ms, working_ms, different_frames, different_pixels,
                                   largest_difference, stalls, stalled_ms, longest_stall_ms, account)

Machine::Machine(std::string program) : program_(std::move(program)) {
    std::string pattern = std::filesystem::temp_directory_path() / "bench-stutter-XXXXXX";
    if (!mkdtemp(pattern.data())) throw std::runtime_error("cannot make the folder " + pattern);
    folder_ = pattern;
    std::filesystem::create_directory(folder_ / "system");
}

Machine::~Machine() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

RunResult Machine::run(RunDesc desc) const {
    desc.cache_folder = folder_ / "planish";
    unsetenv("PLANISH_CACHE");
    for (const char* name : {"__GL_SHADER_DISK_CACHE_PATH", "MESA_SHADER_CACHE_DIR", "PLANISH_SIMULATOR_SYSTEM_CACHE"})
        setenv(name, (folder_ / "system").c_str(), 1);
    std::string program = program_, flag = run_flag, path = folder_ / "run.json";
    std::ofstream(path) << nlohmann::json(desc);

    char* const arguments[] = {program.data(), flag.data(), path.data(), nullptr};
    pid_t child = 0;
    int status = 0;
    if (posix_spawnp(&child, program.c_str(), nullptr, nullptr, arguments, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        throw std::runtime_error("a run of the game failed");
    return nlohmann::json::parse(std::ifstream(path)).get<RunResult>();
}

void serve_run(const std::string& path) {
    const RunResult result = run_game(nlohmann::json::parse(std::ifstream(path)).get<RunDesc>());
    std::ofstream(path) << nlohmann::json(result);
}

}  // namespace planish::bench
