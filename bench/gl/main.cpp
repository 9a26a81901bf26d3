// bench-gl: real programs' traces, and the cost of a draw, on Planish's OpenGL beside each other one that is present.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <regex>

#include "replay.h"
#include "report.h"
#include "support/scratch.h"

namespace planish::bench {
namespace {

namespace fs = std::filesystem;

constexpr double least_decibels = 40;

struct Options {
    bool json = false;
    Words traces;
    Words peers{"system", "zink"};
    Words starts{"cold", "warm"};
    uint32_t picture_interval = 20;
    bool draws = false;
    std::string drawoverhead = "/usr/lib/x86_64-linux-gnu/piglit/bin/drawoverhead";
    DriverFolders folders;
};

struct Measure {
    const char* name;
    const char* unit;
    double FrameSummary::*value;
};

constexpr Measure measures[] = {
    {"late frames", "frames", &FrameSummary::late_frames}, {"lost", "ms", &FrameSummary::lost_ms},
    {"worst frame", "ms", &FrameSummary::worst_ms},        {"first frame", "ms", &FrameSummary::first_ms},
    {"median frame", "ms", &FrameSummary::median_ms},      {"peak memory", "MB", &FrameSummary::peak_mb},
};

/// The nanoseconds of a draw, by the row's name.
using DrawTimes = std::map<std::string, double>;

/// Reads rows in drawoverhead's form: a number, a name, and thousands of draws a second.
DrawTimes time_draws(const Driver& driver, const Words& command) {
    const test::Scratch folder;
    std::ifstream output(driver.run(command, folder.path("")));
    const std::regex row(R"( *(\d+), *(.*?), *([\d.]+)(,.*)?)");
    DrawTimes times;
    std::smatch match;
    for (std::string line; std::getline(output, line);) {
        if (!std::regex_match(line, match, row)) continue;
        const std::string name = std::regex_replace(match.str(2), std::regex(" +"), " ");
        times[fmt::format("{:>2} {}", match.str(1), name)] = 1e6 / std::max(std::stod(match.str(3)), 1e-3);
    }
    return times;
}

class Benchmark {
public:
    explicit Benchmark(Options options)
        : options_(std::move(options)), planish_(driver_named("planish", options_.folders)) {}

    /// False if a picture differed from the system's.
    bool run() {
        for (const std::string& trace : options_.traces) {
            if (!options_.starts.empty()) time_trace(trace);
            if (options_.picture_interval > 0) compare_pictures(trace);
        }
        if (options_.draws || options_.traces.empty()) {
            compare_draws("drawoverhead", {options_.drawoverhead, "-auto", "-fbo", "-nocolor"});
            compare_draws("old OpenGL", {options_.folders.programs / "bench-gl-legacy"});
        }
        print_report(figures_, options_.json);
        return pictures_agree_;
    }

private:
    /// A peer that is absent, or lacks what the program needs, is named and left out.
    template <typename Work>
    void for_each_peer(const std::string& job, Work work) {
        for (const std::string& name : options_.peers) {
            try {
                work(driver_named(name, options_.folders));
            } catch (const std::runtime_error& error) {
                fmt::print(stderr, "{} is left out of {}: {}\n", name, job, error.what());
            }
        }
    }

    bool wants(const std::string& start) const {
        return std::count(options_.starts.begin(), options_.starts.end(), start);
    }

    std::map<std::string, FrameSummary> start_each_way(const Driver& driver, const std::string& trace) const {
        const test::Scratch folder;
        std::map<std::string, FrameSummary> starts{{"cold", time_replay(driver, trace, folder.path(""))}};
        if (wants("warm")) starts["warm"] = time_replay(driver, trace, folder.path(""));
        fmt::print(stderr, "{} on {}\n", trace, starts["cold"].renderer);
        return starts;
    }

    void time_trace(const std::string& trace) {
        const auto ours = start_each_way(planish_, trace);
        for_each_peer(trace, [&](const Driver& peer) {
            const auto theirs = start_each_way(peer, trace);
            for (const std::string& start : options_.starts) {
                for (const Measure& measure : measures) {
                    const std::string name = fmt::format("{} / {} / {}: {}", fs::path(trace).stem().string(), start,
                                                         peer.name, measure.name);
                    figures_.push_back(
                        {name, ours.at(start).*measure.value, theirs.at(start).*measure.value, measure.unit});
                }
            }
        });
    }

    void compare_pictures(const std::string& trace) {
        const test::Scratch ours, theirs;
        const Driver system = driver_named("system", options_.folders);
        const double decibels =
            least_agreement(take_pictures(planish_, trace, options_.picture_interval, ours.path("")),
                            take_pictures(system, trace, options_.picture_interval, theirs.path("")));
        figures_.push_back(
            {fs::path(trace).stem().string() + ": least agreement with the system's pictures", decibels, 0, "dB"});
        pictures_agree_ &= decibels >= least_decibels;
    }

    /// Each row stands beside the peer that is quickest at it.
    void compare_draws(const std::string& title, const Words& command) {
        const DrawTimes ours = time_draws(planish_, command);
        std::map<std::string, std::pair<double, std::string>> best;
        for_each_peer(title, [&](const Driver& peer) {
            for (const auto& [row, time] : time_draws(peer, command)) {
                if (!best.contains(row) || time < best[row].first) best[row] = {time, peer.name};
            }
        });
        double our_logs = 0, their_logs = 0, rows = 0;
        for (const auto& [row, time] : ours) {
            if (!best.contains(row)) continue;
            figures_.push_back(
                {fmt::format("{} / {} / {}", title, row, best[row].second), time, best[row].first, "ns"});
            our_logs += std::log(time);
            their_logs += std::log(best[row].first);
            ++rows;
        }
        if (rows > 0)
            figures_.push_back(
                {title + ": geometric mean", std::exp(our_logs / rows), std::exp(their_logs / rows), "ns"});
    }

    Options options_;
    Driver planish_;
    std::vector<Figure> figures_;
    bool pictures_agree_ = true;
};

}  // namespace

int run(int argc, char** argv) {
    Options options;
    options.folders.programs = fs::read_symlink("/proc/self/exe").parent_path();
    bool only_pictures = false;
    CLI::App app("Planish's OpenGL beside each other one that is present. With no trace, it times draws.");
    app.add_option("traces", options.traces, "Files that apitrace recorded")->check(CLI::ExistingFile);
    app.add_flag("--json", options.json, "Print JSON in place of a table");
    app.add_option("--peer", options.peers, "Only these")
        ->check(CLI::IsMember({"system", "zink", "angle", "no-interpreter"}))
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_option("--zink", options.folders.zink, "A folder with Mesa's libraries and 50_mesa.json")
        ->check(CLI::ExistingDirectory);
    app.add_option("--angle", options.folders.angle, "A folder with ANGLE's libEGL.so.1")
        ->check(CLI::ExistingDirectory);
    app.add_option("--start", options.starts, "With empty caches, or with those of the run before")
        ->check(CLI::IsMember({"cold", "warm"}))
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_option("--pictures", options.picture_interval,
                   "Compare one frame in this many with the system's; 0 for none");
    app.add_flag("--only-pictures", only_pictures, "Time no trace");
    app.add_flag("--draws", options.draws, "Time draws as well as the traces");
    app.add_option("--drawoverhead", options.drawoverhead, "piglit's program of that name");
    CLI11_PARSE(app, argc, argv);
    if (!options.folders.angle.empty() && app.count("--peer") == 0) options.peers.emplace_back("angle");
    if (only_pictures) options.starts.clear();
    return Benchmark(std::move(options)).run() ? 0 : 1;
}

}  // namespace planish::bench
