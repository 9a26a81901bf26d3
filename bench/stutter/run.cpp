#include "run.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <map>
#include <stdexcept>
#include <thread>

#include "game.h"
#include "report.h"

namespace planish::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

/// In a frame that brings nothing new, less than this is put down to the system's scheduler.
constexpr double jitter_ms = 1;
constexpr uint32_t gpu_height = 1080, software_height = 180;

double ms_since(Clock::time_point start) {
    return Milliseconds(Clock::now() - start).count();
}

double thread_processor_ms() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return Milliseconds(std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec)).count();
}

Device open_device(const RunDesc& run, Side side) {
    DeviceDesc desc{.app = "bench-stutter",
                    .backend = run.backend,
                    .compile_threads = run.compile_threads,
                    .cache = {.folder = run.cache_folder, .title = run.other_title ? "other" : "game"}};
    if (side == Side::peer) {
        desc.linking = Linking::whole;
        desc.stalls = StallPolicy::wait;
        desc.interpreter = Interpreter::never;
        desc.cache.mode = CacheMode::off;
    }
    return Device::create(desc).value();
}

void find_blocked(const Script& script, const std::vector<double>& submitted_ms, const std::vector<double>& working_ms,
                  RunResult& result) {
    const double quiet = median(submitted_ms), quiet_work = median(working_ms);
    for (uint32_t frame = 0; frame < submitted_ms.size(); ++frame) {
        const bool brings_pipelines =
            std::any_of(script.pipelines.begin(), script.pipelines.end(),
                        [&](const Script::Pipeline& each) { return each.first_frame == frame; });
        const double extra = submitted_ms[frame] - quiet;
        result.blocked_ms.push_back(extra > (brings_pipelines ? 0 : jitter_ms) ? extra : 0);
        if (brings_pipelines) result.working_ms += std::max(working_ms[frame] - quiet_work, 0.0);
        if (!brings_pipelines) result.blocked_between_ms += result.blocked_ms.back();
    }
}

void take_account(const Device& device, RunResult& result) {
    const StallReport report = device.stall_report();
    const Statistics totals = device.context().statistics();
    if (totals.errors) throw std::runtime_error("the device reported errors");
    result.stalls = report.count;
    result.stalled_ms = static_cast<double>(report.total_ns) / 1e6;
    result.longest_stall_ms = static_cast<double>(report.longest_ns) / 1e6;
    result.account = fmt::format("{} draws, {} interpreted; {} shaders, {} links and {} whole pipelines; {}",
                                 totals.draws, totals.interpreted_draws, totals.compiled_shaders,
                                 totals.linked_pipelines, totals.compiled_pipelines, to_string(report));
}

/// Gives the pictures that differ from the peer's, by frame.
std::map<uint32_t, std::string> play(const RunDesc& desc, const Script& script, RunResult& result) {
    const Device device = open_device(desc, desc.side);
    const auto opened = Clock::now();
    result.device = device.info().name;
    result.height = desc.height ? desc.height : device.info().software ? software_height : gpu_height;
    Game game(device, script, result.height);
    if (desc.side == Side::at_load) {
        const auto start = Clock::now();
        game.load_shaders();
        device.wait_for_compiles();
        result.load_ms = ms_since(start);
    }
    std::this_thread::sleep_until(opened + Milliseconds(desc.loading_ms));

    std::vector<double> submitted_ms, working_ms;
    std::map<uint32_t, std::string> different;
    for (uint32_t frame = 0; frame < desc.frames; ++frame) {
        const auto start = Clock::now();
        const double worked_before = thread_processor_ms();
        game.draw(frame);
        const Fence fence = device.context().end_frame();
        device.with_native([](const NativeDevice&) {});  // Returns once the other thread has submitted the frame.
        submitted_ms.push_back(ms_since(start));
        working_ms.push_back(thread_processor_ms() - worked_before);
        device.wait(fence);
        result.frame_ms.push_back(ms_since(start));

        const std::string_view picture = game.picture();
        result.pictures.push_back(std::hash<std::string_view>()(picture));
        if (!desc.peer_pictures.empty() && result.pictures[frame] != desc.peer_pictures.at(frame))
            different[frame] = picture;
        std::this_thread::sleep_until(start + Milliseconds(desc.frame_ms));
    }
    find_blocked(script, submitted_ms, working_ms, result);
    take_account(device, result);
    device.wait_for_compiles();
    return different;
}

/// Draws those frames again as the peer does, since its own pictures would fill gigabytes.
void measure_differences(const RunDesc& desc, const Script& script, const std::map<uint32_t, std::string>& pictures,
                         RunResult& result) {
    Game game(open_device(desc, Side::peer), script, result.height);
    for (const auto& [frame, ours] : pictures) {
        game.draw(frame);
        const std::string_view peers = game.picture();
        if (std::hash<std::string_view>()(peers) != desc.peer_pictures[frame])
            throw std::runtime_error(fmt::format("the peer drew frame {} in two ways", frame));
        for (size_t i = 0; i < ours.size(); ++i) {
            const uint32_t difference = std::abs(static_cast<uint8_t>(ours[i]) - static_cast<uint8_t>(peers[i]));
            result.largest_difference = std::max(result.largest_difference, difference);
            result.different_pixels += i % 4 == 0 && ours.compare(i, 4, peers, i, 4) != 0;
        }
    }
}

}  // namespace

RunResult run_game(const RunDesc& desc) {
    const Script script = write_script(desc.other_title);
    RunResult result;
    const std::map<uint32_t, std::string> different = play(desc, script, result);
    result.different_frames = static_cast<uint32_t>(different.size());
    if (!different.empty()) measure_differences(desc, script, different, result);
    return result;
}

}  // namespace planish::bench
