// bench-stutter: how long a game's start is held up by shader compiles, beside compiling at the draw.
#include <fmt/core.h>
#include <fmt/os.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <optional>

#include "machine.h"
#include "report.h"

namespace planish::bench {
namespace {

#ifdef __APPLE__
constexpr bool metal_is_simulated = false;
#else
constexpr bool metal_is_simulated = true;
#endif

constexpr uint32_t apple_m1_cores = 8;
constexpr uint32_t simulated_height = 18;  // The simulator runs every pixel's shader on the processor.

struct Options {
    std::string program;
    bool json = false, verbose = false;
    std::string frame_times;
    std::vector<std::string> backends{"vulkan"}, made{"load", "draw"}, starts{"cold", "warm", "second"};
    RunDesc run;
};

/// By the name of the start.
using Starts = std::map<std::string, RunResult>;

double largest(const std::vector<double>& values) {
    return *std::max_element(values.begin(), values.end());
}

struct Measure {
    const char* name;
    const char* unit;
    double (*of)(const RunResult& run);
};

#define PLANISH_OF(expression) [](const RunResult& run) -> double { return expression; }
constexpr Measure measures[] = {
    {"blocked", "ms", PLANISH_OF(std::accumulate(run.blocked_ms.begin(), run.blocked_ms.end(), 0.0))},
    {"of that, with nothing new", "ms", PLANISH_OF(run.blocked_between_ms)},
    {"of that, the game's thread working", "ms", PLANISH_OF(run.working_ms)},
    {"longest stall", "ms", PLANISH_OF(largest(run.blocked_ms))},
    {"worst frame", "ms", PLANISH_OF(largest(run.frame_ms))},
    {"frames that differ", "frames", PLANISH_OF(run.different_frames)},
    {"pixels that differ", "pixels", PLANISH_OF(run.different_pixels)},
    {"largest difference", "1/255", PLANISH_OF(run.largest_difference)},
    {"compiling at load", "ms", PLANISH_OF(run.load_ms)},
    {"stall report, count", "stalls", PLANISH_OF(run.stalls)},
    {"stall report, total", "ms", PLANISH_OF(run.stalled_ms)},
    {"stall report, longest", "ms", PLANISH_OF(run.longest_stall_ms)},
};
#undef PLANISH_OF

class Benchmark {
public:
    explicit Benchmark(Options options) : options_(std::move(options)) {
        if (options_.frame_times.empty()) return;
        frame_times_.emplace(fmt::output_file(options_.frame_times));
        frame_times_->print("case,frame,planish_ms,peer_ms\n");
    }

    /// False if a frame differed from the peer's by more than 1/255.
    bool run() {
        for (const std::string& backend : options_.backends) measure(backend);
        print_report(figures_, options_.json);
        return pictures_agree_;
    }

private:
    bool wants(const char* start) const { return std::count(options_.starts.begin(), options_.starts.end(), start); }

    /// For a run that only leaves something behind.
    static RunDesc unpaced(RunDesc desc) {
        desc.frame_ms = desc.loading_ms = 0;
        desc.peer_pictures.clear();
        return desc;
    }

    /// The simulator hands MSL to clang and keeps the result. Doing that first leaves only Apple's times to measure.
    void prepare_simulator(RunDesc& desc) const {
        desc.compile_threads = apple_m1_cores;
        if (!desc.height) desc.height = simulated_height;
        setenv("PLANISH_SIMULATOR_GPU", desc.backend == Backend::metal4 ? "metal4" : "metal3", 1);
        unsetenv("PLANISH_SIMULATOR_COMPILE_TIMES");
        RunDesc rehearsal = unpaced(desc);
        rehearsal.side = Side::at_draw;
        Machine(options_.program).run(rehearsal);
        setenv("PLANISH_SIMULATOR_COMPILE_TIMES", "1", 1);
    }

    Starts start_each_way(const RunDesc& desc) const {
        Starts starts;
        if (wants("cold") || wants("warm")) {
            const Machine machine(options_.program);
            starts["cold"] = machine.run(desc);
            if (wants("warm")) starts["warm"] = machine.run(desc);
        }
        if (wants("second")) {
            const Machine machine(options_.program);
            RunDesc other = unpaced(desc);
            other.other_title = true;
            machine.run(other);
            starts["second"] = machine.run(desc);
        }
        return starts;
    }

    void measure(const std::string& backend) {
        RunDesc desc = options_.run;
        desc.backend = backend == "vulkan" ? Backend::vulkan : backend == "metal3" ? Backend::metal3 : Backend::metal4;
        const bool simulated = metal_is_simulated && desc.backend != Backend::vulkan;
        if (simulated) prepare_simulator(desc);
        const Starts peers = start_each_way(desc);
        const RunResult& any = peers.begin()->second;
        fmt::print(stderr, "{}: {}, {} frames of {} rows\n", backend, any.device, desc.frames, any.height);
        desc.peer_pictures = any.pictures;
        for (const std::string& made : options_.made) {
            desc.side = made == "load" ? Side::at_load : Side::at_draw;
            const Starts ours = start_each_way(desc);
            for (const std::string& start : options_.starts) {
                record(fmt::format("{}{} / made at {} / {}", backend, simulated ? " simulated" : "", made,
                                   start == "second" ? "second title" : start),
                       ours.at(start), peers.at(start));
            }
        }
    }

    void record(const std::string& name, const RunResult& ours, const RunResult& peer) {
        for (const Measure& measure : measures)
            figures_.push_back(
                {fmt::format("{}: {}", name, measure.name), measure.of(ours), measure.of(peer), measure.unit});
        pictures_agree_ &= ours.largest_difference <= 1;
        if (options_.verbose) fmt::print(stderr, "{}: {}\n", name, ours.account);
        for (size_t frame = 0; frame < ours.frame_ms.size(); ++frame) {
            if (frame_times_)
                frame_times_->print("{},{},{:.3f},{:.3f}\n", name, frame, ours.frame_ms[frame], peer.frame_ms[frame]);
            if (options_.verbose && (ours.blocked_ms[frame] > 0 || ours.frame_ms[frame] == largest(ours.frame_ms))) {
                fmt::print(stderr, "  frame {}: blocked {:.2f} ms of {:.2f}; the peer {:.2f} of {:.2f}\n", frame,
                           ours.blocked_ms[frame], ours.frame_ms[frame], peer.blocked_ms[frame], peer.frame_ms[frame]);
            }
        }
    }

    Options options_;
    std::optional<fmt::ostream> frame_times_;
    std::vector<Figure> figures_;
    bool pictures_agree_ = true;
};

}  // namespace

int run(int argc, char** argv) {
    Options options{argv[0]};
    std::string run_file;
    CLI::App app("Times a scripted game start with 43 shaders and 63 pipelines, beside compiling them at the draw.");
    app.add_flag("--json", options.json, "Print one JSON object");
    app.add_flag("-v,--verbose", options.verbose, "Also list each stall and each blocked frame");
    app.add_option("--frame-times", options.frame_times, "Write every frame's time as CSV, for bench/plot-frames");
    app.add_option("--backend", options.backends, "Metal is simulated, with Apple's compile times, except on a Mac")
        ->check(CLI::IsMember({"vulkan", "metal3", "metal4"}));
    app.add_option("--made", options.made, "When the game makes its shaders")->check(CLI::IsMember({"load", "draw"}));
    app.add_option("--start", options.starts, "'second' follows another title that has 70% of the same shaders")
        ->check(CLI::IsMember({"cold", "warm", "second"}));
    app.add_option("--height", options.run.height, "Rows of the picture; by default 1080 on a GPU")
        ->check(CLI::Range(9, 4320));
    app.add_option("--frames", options.run.frames, "Stop after this many")->check(CLI::Range(1U, script_frames));
    app.add_option("--loading", options.run.loading_ms, "The shortest loading screen, in milliseconds")
        ->check(CLI::Range(0.0, 60000.0));
    app.add_option(run_flag, run_file)->group("");
    CLI11_PARSE(app, argc, argv);

    if (!run_file.empty()) {
        serve_run(run_file);
        return 0;
    }
    if (Benchmark(std::move(options)).run()) return 0;
    fmt::print(stderr, "bench-stutter: a frame differs from the peer's by more than 1/255\n");
    return 1;
}

}  // namespace planish::bench
