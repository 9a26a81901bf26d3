// SPDX-License-Identifier: GPL-2.0-or-later
/// Drives libobs headless through one graphics module, and prints what a scene costs as one line of JSON.
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "host/scenes.h"

namespace planish::obs_host {
namespace {

using Json = nlohmann::ordered_json;

struct Options {
    SessionDesc session;
    std::string scene, dump;
    double seconds = 5;
    uint64_t warmup = 10;
    uint32_t items = 300;
    bool text = true;
    std::optional<bool> readback;
};

double resident_mb() {
    size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return static_cast<double>(pages * sysconf(_SC_PAGESIZE)) / (1 << 20);
}

/// Takes every output frame, as an encoder does.
class Readback {
public:
    Readback() { obs_add_raw_video_callback(nullptr, on_frame, this); }
    ~Readback() { obs_remove_raw_video_callback(on_frame, this); }

    std::atomic<double> first_ms = 0;

private:
    static void on_frame(void* self, video_data* /*frame*/) {
        double unset = 0;
        static_cast<Readback*>(self)->first_ms.compare_exchange_strong(unset, milliseconds_on(CLOCK_MONOTONIC));
    }
};

/// NV12 is taken as BT.709 with a limited range.
void write_ppm(const Picture& picture, bool nv12, const std::string& path) {
    std::ofstream file(path, std::ios::binary);
    file << "P6\n" << picture.width << ' ' << picture.height << "\n255\n";
    const size_t pixels = size_t{picture.width} * picture.height;
    for (size_t i = 0; i < pixels; ++i) {
        if (!nv12) {
            for (const int channel : {2, 1, 0}) file.put(static_cast<char>(picture.samples[4 * i + channel]));
            continue;
        }
        const uint16_t* chroma =
            &picture.samples[pixels + i / picture.width / 2 * picture.width + i % picture.width / 2 * 2];
        const int luma = 298 * (picture.samples[i] - 16) + 128, u = chroma[0] - 128, v = chroma[1] - 128;
        for (const int value : {luma + 459 * v, luma - 55 * u - 136 * v, luma + 541 * u})
            file.put(static_cast<char>(std::clamp(value >> 8, 0, 255)));
    }
    require(file.good(), "cannot write " + path);
}

/// Adds each kind of filter to a running scene, for the first time in this process.
void add_new_filters(Stage& stage, const Options& options) {
    obs_source_t* parent = stage.image(640, 360);
    stage.place(parent, {0.3F, 0.3F});
    std::set<std::string> seen;
    for (const FilterCase& filter : filter_cases(stage.image_file(64, 64), options.session.prefix)) {
        if (!seen.insert(filter.id).second) continue;
        const FrameSample before = stage.session.wait_frames(1);
        obs_source_t* added = stage.filter(parent, filter.id, filter.settings);
        const FrameSample after = stage.session.wait_frames(8);
        if (after.lagged > before.lagged)
            fmt::print(stderr, "{}: {} lagged\n", filter.name, after.lagged - before.lagged);
        obs_source_filter_remove(parent, added);
    }
}

/// Builds and drops scenes of random sources and filters. Returns the resident memory after each tenth of the time.
std::vector<double> churn(Session& session, const Options& options) {
    std::mt19937 random(1);
    const auto size = [&] { return static_cast<uint32_t>(16 + random() % 240); };
    std::vector<double> resident;
    for (const double start = milliseconds_on(CLOCK_MONOTONIC); resident.size() < 10;) {
        Stage stage(session);
        const std::vector<FilterCase> filters = filter_cases(stage.image_file(32, 32), options.session.prefix);
        for (obs_source_t* source :
             {stage.image(size(), size()), stage.color(random(), size(), size()), stage.camera()}) {
            const FilterCase& filter = filters[random() % filters.size()];
            stage.filter(source, filter.id, filter.settings);
            stage.place(source);
        }
        if (session.wait_frames(3).wall_ms - start > options.seconds * 100 * (resident.size() + 1))
            resident.push_back(resident_mb());
    }
    return resident;
}

Json measure(Session& session, const Options& options) {
    const auto since_start = [&] { return milliseconds_on(CLOCK_MONOTONIC) - session.started_ms; };
    Json figures{{"reset_video_ms", since_start()}};
    if (options.scene == "stream" && options.text) session.load_plugin("text-freetype2");
    Stage stage(session);
    if (options.scene == "stream") build_stream(stage);
    if (options.scene == "many") build_many(stage, options.items);
    if (options.scene == "simple" || options.scene == "new-filters") build_simple(stage);
    figures["scene_built_ms"] = since_start();

    // The first frame counts once the whole scene has been rendered and read back.
    std::optional<Readback> readback(std::in_place);
    for (int frames = 0; frames < 600 && readback->first_ms == 0; ++frames) session.wait_frames(1);
    require(readback->first_ms > 0, "no output frame arrived");
    figures["first_frame_ms"] = readback->first_ms - session.started_ms;
    if (!options.readback.value_or(options.scene == "stream")) readback.reset();

    // Drivers go on compiling for a while.
    std::this_thread::sleep_for(std::chrono::seconds(2));
    const FrameSample begin = session.wait_frames(options.warmup);
    session.forget_gaps();
    if (options.scene == "new-filters") {
        add_new_filters(stage, options);
    } else {
        std::this_thread::sleep_for(std::chrono::duration<double>(options.seconds));
    }
    const FrameSample end = session.wait_frames(1);
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);

    const auto frames = static_cast<double>(end.frame - begin.frame);
    figures.update({{"frames", end.frame - begin.frame},
                    {"lagged", end.lagged - begin.lagged},
                    {"fps", frames * 1e3 / (end.wall_ms - begin.wall_ms)},
                    {"longest_frame_ms", end.longest_gap_ms},
                    {"render_ms", obs_get_average_frame_time_ns() / 1e6},
                    {"gfx_thread_cpu_ms", (end.thread_ms - begin.thread_ms) / frames},
                    {"process_cpu_ms", (end.process_ms - begin.process_ms) / frames},
                    {"peak_rss_mb", usage.ru_maxrss / 1024.0}});
    readback.reset();
    stage.freeze();
    if (!options.dump.empty()) write_ppm(session.capture(), options.scene == "stream", options.dump);
    return figures;
}

void run(Options& options) {
    if (options.scene == "stream") options.session.format = VIDEO_FORMAT_NV12;
    Session session(options.session);
    Json report{{"device", (Graphics(), gs_get_device_name())},
                {"scene", options.scene},
                {"size", fmt::format("{}x{}", options.session.width, options.session.height)}};
    report.update(options.scene == "churn" ? Json{{"rss_mb", churn(session, options)}} : measure(session, options));
    report["log_errors"] = Session::take_errors().size();
    for (Json& value : report) {
        if (value.is_number_float()) value = std::round(value.get<double>() * 1000) / 1000;
    }
    fmt::print("{}\n", report.dump());
    fflush(stdout);
}

}  // namespace
}  // namespace planish::obs_host

int main(int argc, char** argv) {
    planish::obs_host::Options options;
    planish::obs_host::SessionDesc& session = options.session;
    std::array<uint32_t, 2> size{session.width, session.height};
    CLI::App app("Drives libobs headless through a graphics module, and prints what a scene costs as JSON.");
    app.option_defaults()->always_capture_default();
    app.add_option("module", session.module, "libobs-opengl.so.1, or the path of libobs-planish.so")->required();
    app.add_option("scene", options.scene)
        ->required()
        ->check(CLI::IsMember({"simple", "stream", "many", "new-filters", "churn"}));
    app.add_option("--size", size, "The canvas and the output, as WxH")->delimiter('x')->check(CLI::Range(64, 16384));
    app.add_option("--fps", session.fps)->check(CLI::PositiveNumber);
    app.add_option("--seconds", options.seconds, "How long to measure")->check(CLI::PositiveNumber);
    app.add_option("--warmup", options.warmup, "Frames before that");
    app.add_option("--items", options.items, "The items of 'many'")->check(CLI::PositiveNumber);
    app.add_option("--text", options.text, "Whether 'stream' has a caption");
    app.add_option("--readback", options.readback, "Whether frames are read back while measuring, as in 'stream'");
    app.add_option("--dump", options.dump, "Write one still frame to this PPM file");
    app.add_option("--prefix", session.prefix, "Where OBS's packages were unpacked");
    app.add_option("--verbose", session.verbose, "Print libobs's whole log");
    CLI11_PARSE(app, argc, argv);
    session.width = size[0];
    session.height = size[1];
    try {
        planish::obs_host::run(options);
    } catch (const std::exception& error) {
        fmt::print(stderr, "obs_scene: {}\n", error.what());
        _exit(1);  // libobs's threads may still be running.
    }
}
