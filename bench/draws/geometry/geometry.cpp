#include "geometry/geometry.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "geometry/scenes.h"

namespace planish::bench {
namespace {

struct GeometryCase {
    const char* name;
    Scene (*make)(uint32_t scale);
};

constexpr GeometryCase geometry_rows[] = {
    {"particles", particle_scene},
    {"cube-map", [](uint32_t scale) { return cube_scene(scale, false); }},
    {"cube-map-instanced", [](uint32_t scale) { return cube_scene(scale, true); }},
    {"feedback", feedback_scene},
};

/// A software rasteriser would take seconds over a whole frame.
constexpr uint32_t software_scale = 8;

/// Medians, in seconds.
struct StageTimes {
    double gpu, recording;
};

StageTimes time_stages(Stages& stages, double duration) {
    std::vector<double> gpu, recording;
    for (double total = 0; gpu.empty() || total < duration; total += recording.back()) {
        recording.push_back(seconds([&] { stages.record_frame(); }));
        total += seconds([&] { gpu.push_back(stages.finish_frame()); });
    }
    return {median(gpu), median(recording)};
}

template <typename T>
std::vector<T> elements_of(const std::vector<std::byte>& bytes) {
    std::vector<T> elements(bytes.size() / sizeof(T));
    std::memcpy(elements.data(), bytes.data(), bytes.size());
    return elements;
}

/// Of the elements that are not zero on both sides. With none it is not a number.
template <typename T>
double differing_share(const std::vector<std::byte>& ours, const std::vector<std::byte>& theirs, double tolerance) {
    const std::vector<T> a = elements_of<T>(ours), b = elements_of<T>(theirs);
    double compared = 0, differing = 0;
    for (size_t i = 0; i < b.size(); ++i) {
        compared += a.at(i) != 0 || b[i] != 0;
        differing += !(std::abs(a[i] - b[i]) <= tolerance);
    }
    return differing / compared;
}

/// Two rasterisers may give a pixel on an edge to different triangles.
bool agree(const Scene& scene, const std::vector<std::byte>& ours, const std::vector<std::byte>& theirs) {
    if (scene.feeds_back()) return differing_share<float>(ours, theirs, 1e-4) == 0;
    return differing_share<uint8_t>(ours, theirs, 2) < 0.01;
}

}  // namespace

std::vector<std::string> geometry_cases() {
    std::vector<std::string> names;
    for (const GeometryCase& row : geometry_rows) names.emplace_back(row.name);
    return names;
}

std::vector<Figure> time_geometry(const std::string& name, Submission submission, double duration) {
    const Device device = or_throw(Device::create({.app = "bench-draws",
                                                   .submission = submission,
                                                   .conventions = Conventions::opengl,
                                                   .cache = {.mode = CacheMode::off}}));
    const bool software = device.info().name.starts_with("llvmpipe");
    const Scene scene =
        std::ranges::find(geometry_rows, name, &GeometryCase::name)->make(software ? software_scale : 1);

    const std::unique_ptr<Stages> ours = make_planish_stages(scene, device);
    time_stages(*ours, 0);
    device.wait_for_compiles();
    const StageTimes planish = time_stages(*ours, duration);
    const std::vector<std::byte> result = ours->read();

    const std::unique_ptr<Stages> theirs = make_opengl_stages(scene, software);
    time_stages(*theirs, 0);
    const StageTimes peer = time_stages(*theirs, duration);
    if (!agree(scene, result, theirs->read()))
        throw std::runtime_error(fmt::format("Planish and OpenGL have different results for '{}'", name));
    const double per_draw = 1e6 / static_cast<double>(scene.places.size());
    return {{name + ", GPU", planish.gpu * 1e3, peer.gpu * 1e3, "ms/frame"},
            {name + ", calling thread", planish.recording * per_draw, peer.recording * per_draw, "us/draw"}};
}

}  // namespace planish::bench
