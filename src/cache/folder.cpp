#include "cache/folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "cache/checked_pages.h"
#include "cache/database.h"
#include "planish/cache.h"

namespace planish {
namespace cache {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view file_stem = "planish-1.sqlite";
constexpr std::string_view set_aside_suffix = "-damaged-";
constexpr std::string_view scratch_prefix = "planish-scratch-";

/// What PLANISH_CACHE may say, other than a folder.
constexpr std::pair<std::string_view, CacheMode> mode_words[] = {
    {"on", CacheMode::on},        {"1", CacheMode::on},      {"true", CacheMode::on},   {"t", CacheMode::on},
    {"yes", CacheMode::on},       {"y", CacheMode::on},      {"enable", CacheMode::on}, {"enabled", CacheMode::on},
    {"off", CacheMode::off},      {"0", CacheMode::off},     {"false", CacheMode::off}, {"f", CacheMode::off},
    {"no", CacheMode::off},       {"n", CacheMode::off},     {"none", CacheMode::off},  {"disable", CacheMode::off},
    {"disabled", CacheMode::off}, {"never", CacheMode::off}, {"null", CacheMode::off},  {"cold", CacheMode::cold},
};

int open_folder(const std::string& path) {
    return open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

sigset_t file_size_signal() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    return signals;
}

template <typename Matches>
std::vector<std::string> list_folder(const fs::path& folder, Matches matches) {
    std::vector<std::string> found;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
        if (matches(entry->path().filename().native())) found.push_back(entry->path());
    }
    return found;
}

std::string_view variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

/// PLANISH_CACHE as a shell would have left it. A launcher's settings or a file of variables leave it as typed.
std::string chosen_by_variable() {
    std::string_view value = variable("PLANISH_CACHE");
    constexpr std::string_view padding = " \t\r\n\"";
    value.remove_prefix(std::min(value.find_first_not_of(padding), value.size()));
    value.remove_suffix(value.size() - (value.find_last_not_of(padding) + 1));
    const std::string_view home = variable("HOME");
    if (!home.empty() && (value == "~" || value.starts_with("~/"))) return std::string(home).append(value.substr(1));
    return std::string(value);
}

/// Empty for a user who has no home.
fs::path platform_cache_folder() {
    const fs::path home = variable("HOME");
#ifdef __APPLE__
    return home.empty() ? home : home / "Library/Caches";
#else
    // The XDG Base Directory Specification has a relative path ignored.
    const fs::path chosen = variable("XDG_CACHE_HOME");
    return chosen.is_absolute() ? chosen : home.empty() ? home : home / ".cache";
#endif
}

/// One part of a path, different for each name.
std::string folder_name_of(std::string_view app) {
#ifdef __APPLE__
    if (app.empty()) app = getprogname();
#else
    if (app.empty()) app = program_invocation_short_name;
#endif
    std::string name;
    for (const char c : app) {
        const auto code = static_cast<unsigned char>(c);
        const bool special = c == '/' || c == '%' || code < ' ' || (c == '.' && name.empty());
        name += special ? fmt::format("%{:02X}", code) : std::string(1, c);
    }
    return name.size() > 200 ? key_of_name(app).hex() : name;
}

}  // namespace

FolderLock::FolderLock(const std::string& folder, Patience& patience) : descriptor_(open_folder(folder)) {
    if (descriptor_ < 0) throw Fault(std::generic_category().message(errno));
    const auto start = Patience::Clock::now();
    while (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
        const int cause = errno;
        if (cause == EWOULDBLOCK && patience.pause(start)) continue;
        close(descriptor_);
        if (cause == EWOULDBLOCK) throw Locked();
        throw Fault(std::generic_category().message(cause));
    }
    // A write past RLIMIT_FSIZE must fail, and not end the program.
    const sigset_t blocked = file_size_signal();
    pthread_sigmask(SIG_BLOCK, &blocked, &mask_);
}

FolderLock::~FolderLock() {
    // Closing is not enough while a forked child has a copy of the descriptor.
    flock(descriptor_, LOCK_UN);
    close(descriptor_);
    sigset_t pending;
    if (sigpending(&pending) == 0 && sigismember(&pending, SIGXFSZ)) {
        const sigset_t blocked = file_size_signal();
        int number = 0;
        sigwait(&blocked, &number);
    }
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
}

Folder::Folder(std::string folder)
    : path(std::move(folder)),
      database(fs::path(path) / file_stem),
      rollback_journal(database + "-journal"),
      log(database + "-wal"),
      log_index(database + "-shm") {}

bool Folder::holds_no_cache() const {
    const auto is_missing = [](const std::string& file) { return access(file.c_str(), F_OK) != 0 && errno == ENOENT; };
    return is_missing(database) && is_missing(log) && set_aside_files().empty();
}

void Folder::set_aside(const std::string& file) const {
    const std::string name = fmt::format("{}{}{}", database, set_aside_suffix, next_time());
    if (rename(file.c_str(), name.c_str()) != 0 && errno != ENOENT)
        throw Fault("it is damaged, and cannot be rebuilt: " + std::generic_category().message(errno));
}

std::vector<std::string> Folder::set_aside_files() const {
    const std::string prefix = fmt::format("{}{}", file_stem, set_aside_suffix);
    return list_folder(path, [&](std::string_view name) { return name.starts_with(prefix); });
}

std::vector<std::string> Folder::all_files() const {
    return list_folder(path, [](std::string_view name) {
        constexpr std::string_view before = "planish-", after = ".sqlite";
        const size_t end = name.find_first_not_of("0123456789", before.size());
        if (!name.starts_with(before) || end == before.size() || end == name.npos) return false;
        name.remove_prefix(end);
        return name.starts_with(after) && (name == after || name[after.size()] == '-');
    });
}

// https://sqlite.org/fileformat2.html#the_write_ahead_log
bool Folder::log_commits_after(int frames) const {
    uint32_t header[8]{}, frame[6]{};
    constexpr uint64_t frame_bytes = sizeof frame + page_bytes;
    const uint64_t size = size_of_file(log);
    std::ifstream file(log, std::ios::binary);
    file.read(reinterpret_cast<char*>(header), sizeof header);
    for (uint64_t at = sizeof header + frames * frame_bytes; at + frame_bytes <= size; at += frame_bytes) {
        file.seekg(static_cast<std::streamoff>(at)).read(reinterpret_cast<char*>(frame), sizeof frame);
        // A frame left from before the log last began anew has neither of the header's salts.
        const bool commits = frame[1] != 0, is_current = frame[2] == header[4] || frame[3] == header[5];
        if (file && commits && is_current) return true;
    }
    return false;
}

uint64_t size_of_file(const std::string& path) {
    std::error_code error;
    const uint64_t size = fs::file_size(path, error);
    return error ? 0 : size;
}

void scan_file(const std::string& path, Assembler& assembler) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw Fault(fmt::format("cannot read '{}': {}", path, std::generic_category().message(errno)));
    constexpr size_t step = 256 << 10;
    Bytes window(step + Assembler::overlap);
    for (uint64_t at = 0, size = size_of_file(path); at < size; at += step) {
        file.clear();
        file.seekg(static_cast<std::streamoff>(at)).read(reinterpret_cast<char*>(window.data()), std::ssize(window));
        assembler.scan(std::span(window).first(file.gcount()));
    }
}

ScratchFolder::ScratchFolder() {
    std::error_code error;
    const fs::path temporary = fs::temp_directory_path(error);
    if (error) return;
    for (const std::string& other :
         list_folder(temporary, [](std::string_view name) { return name.starts_with(scratch_prefix); })) {
        // Its owner locks it just after making it, and holds the lock for life.
        if (fs::file_time_type::clock::now() - 1min < fs::last_write_time(other, error)) continue;
        const int descriptor = open_folder(other);
        if (descriptor < 0) continue;
        if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) fs::remove_all(other, error);
        close(descriptor);
    }
    std::string name = temporary / fmt::format("{}XXXXXX", scratch_prefix);
    if (!mkdtemp(name.data())) return;
    path_ = name;
    descriptor_ = open_folder(path_);
    flock(descriptor_, LOCK_EX | LOCK_NB);
}

ScratchFolder::~ScratchFolder() {
    std::error_code error;
    if (!path_.empty()) fs::remove_all(path_, error);
    if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace cache

CacheDesc resolve_cache(std::string_view app, CacheDesc desc) {
    const std::string chosen = cache::chosen_by_variable();
    const auto* word = std::find_if(std::begin(cache::mode_words), std::end(cache::mode_words),
                                    [&](const auto& each) { return equal_ignoring_case(each.first, chosen); });
    if (word != std::end(cache::mode_words)) {
        desc.mode = word->second;
    } else if (!chosen.empty()) {
        desc.mode = CacheMode::on;
        desc.folder = chosen;
    }
    if (const std::filesystem::path root = cache::platform_cache_folder(); desc.folder.empty() && !root.empty())
        desc.folder = root / "planish" / cache::folder_name_of(app);
    if (desc.folder.empty() && desc.mode == CacheMode::on) desc.mode = CacheMode::off;
    // Other threads open these later, when the program may have changed its working folder.
    const auto make_absolute = [](std::string& path) {
        std::error_code error;
        if (const auto absolute = std::filesystem::absolute(path, error); !error) path = absolute;
    };
    make_absolute(desc.folder);
    std::for_each(desc.manifests.begin(), desc.manifests.end(), make_absolute);
    return desc;
}

}  // namespace planish
