#include "file_watch.h"

#include <sys/stat.h>

#include <atomic>
#include <csignal>
#include <thread>
#include <utility>

namespace planish::cli {
namespace {

constexpr std::chrono::milliseconds poll_period{25};

std::atomic<bool> watch_interrupted = false;

/// Files are stamped from a clock that lags by up to a scheduler's tick.
std::filesystem::file_time_type file_time_now() {
    return std::filesystem::file_time_type::clock::now() - std::chrono::milliseconds(10);
}

}  // namespace

FileStamp FileStamp::of(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return {};
    std::error_code error;
    return {std::filesystem::last_write_time(path, error), static_cast<uint64_t>(status.st_size), status.st_ino};
}

FileWatch::FileWatch() : reading_since_(file_time_now()) {
    struct sigaction action {};
    action.sa_handler = [](int) { watch_interrupted = true; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

void FileWatch::watch(const std::vector<std::string>& paths) {
    std::map<std::string, FileStamp> stamps;
    for (const std::string& path : paths) {
        const auto known = stamps_.find(path);
        const FileStamp now = FileStamp::of(path);
        stamps[path] = known != stamps_.end() ? known->second : now.written >= reading_since_ ? FileStamp{} : now;
    }
    stamps_ = std::move(stamps);
}

bool FileWatch::restamp() {
    bool changed = false;
    for (auto& [path, stamp] : stamps_) {
        const FileStamp now = FileStamp::of(path);
        changed = std::exchange(stamp, now) != now || changed;
    }
    return changed;
}

FileWatch::Event FileWatch::wait(std::optional<std::chrono::milliseconds> limit) {
    bool saved = false;
    for (std::chrono::milliseconds waited{}; !watch_interrupted; waited += poll_period) {
        reading_since_ = file_time_now();
        if (restamp()) {
            saved = true;
        } else if (saved || (limit && waited >= *limit)) {
            return saved ? Event::saved : Event::timed_out;
        }
        std::this_thread::sleep_for(poll_period);
    }
    return Event::interrupted;
}

}  // namespace planish::cli
