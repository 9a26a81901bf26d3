#include "metal_simulator/metal/system_folders.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <vector>

#include "metal_simulator/objc/foundation.h"
#include "metal_simulator/simulator.h"

namespace planish::simulator {
namespace {

constexpr const char* bundle_identifier = "org.planish.simulated";
constexpr int darwin_user_cache_dir = 65538;

struct SystemFolders {
    std::mutex mutex;
    std::filesystem::path compiled;     ///< Empty if there is no cache.
    std::filesystem::path user_caches;  ///< Made when it is first needed.
    std::atomic<pid_t> owner = 0;       ///< The process that made it.
    std::vector<std::filesystem::path> archiver_folders;
};

SystemFolders& system_folders() {
    static SystemFolders& instance = *new SystemFolders;
    return instance;
}

std::filesystem::path user_caches() {
    SystemFolders& folders = system_folders();
    const std::lock_guard lock(folders.mutex);
    if (folders.user_caches.empty()) {
        std::error_code ignored;
        std::string name = (std::filesystem::temp_directory_path(ignored) / "metal-simulator-XXXXXX").string();
        if (mkdtemp(name.data())) folders.user_caches = name;
        folders.owner = getpid();
    }
    return folders.user_caches;
}

/// Empty if the system has no cache.
std::filesystem::path system_cache_entry(const std::string& digest) {
    const std::lock_guard lock(system_folders().mutex);
    return system_folders().compiled.empty() ? "" : system_folders().compiled / digest;
}

}  // namespace

bool system_has_compiled(const std::string& digest) {
    std::error_code ignored;
    return std::filesystem::exists(system_cache_entry(digest), ignored);
}

void add_to_system_cache(const std::string& digest) {
    if (const std::filesystem::path entry = system_cache_entry(digest); !entry.empty()) std::ofstream(entry).flush();
}

void set_system_cache(std::string folder) {
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    const std::lock_guard lock(system_folders().mutex);
    system_folders().compiled = std::move(folder);
}

std::string archiver_root() {
    return user_caches() / (settings().has_bundle ? bundle_identifier : "") / "com.apple.gpuarchiver";
}

std::filesystem::path make_archiver_folder() {
    const std::filesystem::path root = archiver_root();
    SystemFolders& folders = system_folders();
    const std::lock_guard lock(folders.mutex);
    const std::filesystem::path folder = root / fmt::format("gpuarchiver-{:06x}", folders.archiver_folders.size());
    std::error_code ignored;
    std::filesystem::create_directories(folder / "reflection", ignored);
    return folders.archiver_folders.emplace_back(folder);
}

void remove_system_folders() {
    SystemFolders& folders = system_folders();
    if (folders.owner != getpid()) return;
    const std::lock_guard lock(folders.mutex);
    std::error_code ignored;
    const auto left = std::ranges::count_if(folders.archiver_folders, [&](const std::filesystem::path& folder) {
        return std::filesystem::exists(folder, ignored);
    });
    std::filesystem::remove_all(folders.user_caches, ignored);
    require(left == 0, Rule::archiver_folder, "{} are left", left);
}

void define_system_folders() {
    define_class<Object>("NSBundle")
        .class_method("mainBundle", [](Class&) { return make<Object>("NSBundle"); })
        .method("bundleIdentifier",
                [](Object&) { return settings().has_bundle ? make<String>("NSString", bundle_identifier) : nullptr; });
}

}  // namespace planish::simulator

/// Takes the place of the C library's, to add Darwin's name.
PLANISH_EXPORT size_t confstr(int name, char* buffer, size_t size) noexcept {
    using namespace planish::simulator;
    if (name != darwin_user_cache_dir)
        return reinterpret_cast<size_t (*)(int, char*, size_t)>(dlsym(RTLD_NEXT, "confstr"))(name, buffer, size);
    const Inside inside;
    const std::filesystem::path folder = user_caches();
    return folder.empty() ? 0 : std::snprintf(buffer, size, "%s/", folder.c_str()) + 1;
}
