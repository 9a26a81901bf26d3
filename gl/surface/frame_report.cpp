#include "surface/frame_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <utility>
#include <vector>

#include "device.h"
#include "device_lock.h"
#include "signals.h"
#include "surface/native_drawable.h"

namespace planish::gl {
namespace {

double milliseconds(uint64_t ns) {
    return static_cast<double>(ns) / 1e6;
}

std::string counted(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// What the author of an OpenGL program can do about a stall.
std::string_view remedy(const Stall& stall) {
    // The program never links these, so it cannot link them sooner.
    if (stall.shader.starts_with("planish ") || stall.shader.starts_with("fixed-function "))
        return "making the same calls once while loading. That shader is Planish's own";
    switch (stall.cause) {
    case StallCause::link: return "drawing once with each program and its state while loading";
    case StallCause::interpreter_not_ready: return "showing a loading screen for a moment before the first scene";
    case StallCause::interpreter_off:
        return "linking programs sooner. This device has no interpreter to stand in for them";
    default: return "linking those programs while loading, some frames before their first use";
    }
}

struct StallGroup {
    const Stall* first = nullptr;
    uint64_t ns = 0;
};

/// By shader, the costliest first.
std::vector<StallGroup> group_stalls(const StallReport& report) {
    std::map<std::string_view, size_t> places;
    std::vector<StallGroup> groups;
    for (const Stall& stall : report.stalls) {
        const auto [place, is_new] = places.try_emplace(stall.shader, groups.size());
        if (is_new) groups.push_back({&stall});
        groups[place->second].ns += stall.ns;
    }
    std::stable_sort(groups.begin(), groups.end(),
                     [](const StallGroup& a, const StallGroup& b) { return a.ns > b.ns; });
    return groups;
}

FrameTimes frame_times;

void print_report() {
    const DeviceLock lock;
    const Device& device = the_device();
    const std::string report = describe_run(frame_times, device.stall_report(), device.context().statistics());
    std::fputs(report.c_str(), stderr);
}

}  // namespace

std::string describe_run(const FrameTimes& times, const StallReport& stalls, const Statistics& statistics) {
    std::string text = fmt::format("planish: {}, {} late", counted(times.frames, "frame"), times.late);
    if (times.frames > 1) text += fmt::format("; the slowest took {:.1f} ms", milliseconds(times.worst.count()));
    text += fmt::format("\nplanish: {}", counted(stalls.count, "stall"));
    if (stalls.count > 0) text += fmt::format(" for shaders, {:.1f} ms in all", milliseconds(stalls.total_ns));
    const uint64_t spared = statistics.generic_draws + statistics.interpreted_draws;
    if (spared > 0) text += fmt::format("; a stand-in spared {} a wait", counted(spared, "draw"));
    text += '\n';

    std::vector<StallGroup> groups = group_stalls(stalls);
    groups.resize(std::min<size_t>(groups.size(), 3));
    for (const auto& [stall, ns] : groups) {
        text += fmt::format("planish:   {:.1f} ms in frame {}: {} ({})\n", milliseconds(ns), stall->frame + 1,
                            stall->shader, to_string(stall->cause));
    }
    if (!groups.empty()) {
        text += fmt::format("planish: what would help: {}\n", remedy(*groups[0].first));
        if (resolve_cache("").mode == CacheMode::on)
            text += "planish: the next run will find these shaders in its cache\n";
    } else if (times.late > 0) {
        text += "planish: no shader made a frame late; PLANISH_TRACE=trace.json shows where the time went\n";
    }
    return text;
}

bool is_late(std::chrono::nanoseconds taken, int interval) {
    // A program that keeps its own time at the display's rate is a little over it half the time.
    return taken > std::max(interval, 1) * refresh_period + refresh_period / 4;
}

void prepare_report() {
    static bool prepared = false;
    if (!std::exchange(prepared, true) && is_switched_on("PLANISH_REPORT")) call_before_end(print_report);
}

void count_frame(std::chrono::nanoseconds taken, bool late) {
    ++frame_times.frames;
    frame_times.late += late;
    frame_times.worst = std::max(frame_times.worst, taken);
}

}  // namespace planish::gl
