#include "base/trace.h"

#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <mutex>
#include <nlohmann/json.hpp>

namespace planish::trace {
namespace {

constexpr size_t max_slices = 1'000'000;

struct Slice {
    const char* category;
    std::string name;
    Clock::time_point start;
    std::chrono::nanoseconds length;
    uint32_t thread;
};

struct Recording {
    std::string path;
    std::mutex mutex;
    std::deque<Slice> slices;
};

/// Null when tracing is off. It is never freed, since a device in a static variable may outlast it.
Recording* recording() {
    static Recording* const kept = []() -> Recording* {
        const char* path = std::getenv("PLANISH_TRACE");
        if (!path || !*path) return nullptr;
        std::atexit([] { (void)save(); });
        return new Recording{path};
    }();
    return kept;
}

double microseconds(std::chrono::nanoseconds time) {
    return std::chrono::duration<double, std::micro>(time).count();
}

}  // namespace

std::chrono::nanoseconds slice(const char* category, std::string_view name, Clock::time_point start) {
    const std::chrono::nanoseconds length = Clock::now() - start;
    if (Recording* kept = recording()) {
        static std::atomic<uint32_t> threads = 0;
        thread_local const uint32_t thread = ++threads;
        const std::lock_guard lock(kept->mutex);
        if (kept->slices.size() == max_slices) kept->slices.pop_front();
        kept->slices.push_back({category, std::string(name), start, length, thread});
    }
    return length;
}

Result<> save() {
    Recording* kept = recording();
    if (!kept) return {};
    const std::lock_guard lock(kept->mutex);
    std::ofstream file(kept->path);
    file << R"({"traceEvents":[)";
    const char* separator = "\n";
    for (const Slice& each : kept->slices) {
        const nlohmann::json event{{"ph", "X"},
                                   {"cat", each.category},
                                   {"name", each.name},
                                   {"pid", 1},
                                   {"tid", each.thread},
                                   {"ts", microseconds(each.start.time_since_epoch())},
                                   {"dur", microseconds(each.length)}};
        file << std::exchange(separator, ",\n") << event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }
    if (file << "\n]}\n" << std::flush) return {};
    return Error{ErrorCode::file_unwritable, fmt::format("cannot write the trace to '{}'", kept->path)};
}

}  // namespace planish::trace
