#include "base/trace.h"

#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <fstream>
#include <map>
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
    const char* thread_name;
};

thread_local const char* this_thread_name = "Program";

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
        // The program may change its working folder before the trace is written.
        std::error_code error;
        const std::string absolute = std::filesystem::absolute(path, error);
        return new Recording{error ? path : absolute};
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
        kept->slices.push_back({category, std::string(name), start, length, thread, this_thread_name});
    }
    return length;
}

void name_thread(const char* name) {
    this_thread_name = name;
}

Result<> save() {
    Recording* kept = recording();
    if (!kept) return {};
    const std::lock_guard lock(kept->mutex);
    std::ofstream file(kept->path);
    file << R"({"traceEvents":[)";
    const char* separator = "\n";
    const auto write = [&](const nlohmann::json& event) {
        file << std::exchange(separator, ",\n") << event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    };
    std::map<uint32_t, const char*> threads;
    for (const Slice& each : kept->slices) {
        threads[each.thread] = each.thread_name;
        write({{"ph", "X"},
               {"cat", each.category},
               {"name", each.name},
               {"pid", 1},
               {"tid", each.thread},
               {"ts", microseconds(each.start.time_since_epoch())},
               {"dur", microseconds(each.length)}});
    }
    for (const auto& [thread, name] : threads)
        write({{"ph", "M"}, {"name", "thread_name"}, {"pid", 1}, {"tid", thread}, {"args", {{"name", name}}}});
    if (file << "\n]}\n" << std::flush) return {};
    return Error{ErrorCode::file_unwritable, fmt::format("cannot write the trace to '{}'", kept->path)};
}

}  // namespace planish::trace
