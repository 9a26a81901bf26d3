// bench-draws: the CPU cost of a draw in Planish, beside OpenGL and raw Vulkan on the same device.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>

#include "cases.h"
#include "geometry/geometry.h"
#include "report.h"
#include "soak.h"
#include "writes.h"

namespace planish::bench {
namespace {

std::vector<std::string> all_cases() {
    std::vector<std::string> names = Trial::case_names();
    names.emplace_back(writes_case);
    for (const std::string& name : geometry_cases()) names.push_back(name);
    return names;
}

struct Options {
    bool json = false;
    bool alone = false;
    bool one_thread = false;
    double seconds = 1;
    std::vector<std::string> cases = all_cases();

    Submission submission() const { return one_thread ? Submission::calling_thread : DeviceDesc{}.submission; }
};

struct Column {
    std::string name;
    std::vector<Measurement> rows;
};

/// Only one renderer lives at a time, so that the process's CPU time is that renderer's.
Column measure(const std::string& name, std::unique_ptr<Renderer> renderer, const Options& options) {
    fmt::print(stderr, "{}: {}\n", name, renderer->device_name());
    Trial trial(*renderer, options.seconds);
    for (const std::string& case_name : options.cases) trial.run(case_name);
    return {name, trial.measurements()};
}

std::vector<Column> measure_all(const Options& options) {
    auto planish = make_planish_renderer(options.submission());
    const std::string device = planish->device_name();
    std::vector<Column> columns{measure("Planish", std::move(planish), options)};
    if (options.alone) return columns;
    const bool software = device.starts_with("llvmpipe");
    columns.push_back(measure("GL classic", make_opengl_renderer(Streaming::classic, software), options));
    columns.push_back(measure("GL persistent", make_opengl_renderer(Streaming::persistent, software), options));
    columns.push_back(measure("raw Vulkan", make_vulkan_renderer(device), options));
    return columns;
}

/// In each row the peer is the faster of the two ways of writing OpenGL.
std::vector<Figure> against_opengl(const std::vector<Column>& columns) {
    std::vector<Figure> figures;
    for (size_t i = 0; i < columns[0].rows.size(); ++i) {
        const Measurement& ours = columns[0].rows[i];
        figures.push_back(
            {ours.name, ours.value, std::min(columns[1].rows[i].value, columns[2].rows[i].value), ours.unit});
    }
    return figures;
}

void print_columns(const std::vector<Column>& columns) {
    fmt::print("{:<34}", "");
    for (const Column& column : columns) fmt::print("{:>15}", column.name);
    for (size_t i = 0; i < columns[0].rows.size(); ++i) {
        fmt::print("\n{:<34}", columns[0].rows[i].name);
        for (const Column& column : columns) fmt::print("{:>15.2f}", column.rows[i].value);
        fmt::print("  {}", columns[0].rows[i].unit);
    }
    fmt::print("\n\n");
}

}  // namespace

int run(int argc, char** argv) {
    Options options;
    uint32_t soak_frames = 0;
    CLI::App app("Times draws in Planish, OpenGL and raw Vulkan, and checks that each drew the right picture.");
    auto* json = app.add_flag("--json", options.json, "Print one JSON object; the peer is the faster OpenGL");
    app.add_flag("--alone", options.alone, "Run Planish without its peers, for a profiler")->excludes(json);
    app.add_flag("--one-thread", options.one_thread, "Have Planish submit on the calling thread");
    app.add_option("--case", options.cases, "Run only these")->check(CLI::IsMember(all_cases()));
    app.add_option("--seconds", options.seconds, "How long to time each case")->check(CLI::Range(0.0, 3600.0));
    app.add_option("--soak", soak_frames, "Instead, watch Planish's memory over this many frames")
        ->check(CLI::Range(10U, UINT32_MAX))
        ->excludes(json);
    CLI11_PARSE(app, argc, argv);

    setenv("__GL_SHADER_DISK_CACHE", "0", 0);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 0);
    if (soak_frames) {
        const bool flat = soak(soak_frames);
        fmt::print("memory {}\n", flat ? "is flat" : "grows");
        return flat ? 0 : 1;
    }
    std::vector<Figure> figures;
    const std::vector<std::string> trials = Trial::case_names();
    if (std::ranges::find_first_of(options.cases, trials) != options.cases.end()) {
        const std::vector<Column> columns = measure_all(options);
        if (!options.json) print_columns(columns);
        if (!options.alone) figures = against_opengl(columns);
    }
    if (std::count(options.cases.begin(), options.cases.end(), writes_case)) {
        for (const Figure& figure : time_writing_draws(options.submission(), options.seconds))
            figures.push_back(figure);
    }
    for (const std::string& name : geometry_cases()) {
        if (options.alone || !std::ranges::count(options.cases, name)) continue;
        for (const Figure& figure : time_geometry(name, options.submission(), options.seconds))
            figures.push_back(figure);
    }
    if (!figures.empty()) print_report(figures, options.json);
    return 0;
}

}  // namespace planish::bench
