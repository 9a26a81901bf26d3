#include "writes.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace planish::bench {
namespace {

constexpr uint32_t columns = 50, rows = 40, cell_edge = 4, cell_count = columns * rows;

constexpr std::string_view cells_hlsl = R"(
    uint cell;
    RWStructuredBuffer<uint> counts : register(u1);

    float4 place(uint id : SV_VertexID, out nointerpolation uint index : INDEX) : SV_Position {
        index = cell;
        return float4(float2(cell % 50 + (id & 1), cell / 50 + (id >> 1)) / float2(25, 20) - 1, 0, 1);
    }
    float4 plain(nointerpolation uint index : INDEX) : SV_Target { return index / 2000.0; }
    float4 counting(nointerpolation uint index : INDEX) : SV_Target {
        InterlockedAdd(counts[index], 1);
        return index / 2000.0;
    })";

/// The medians over its frames, in milliseconds.
struct FrameTimes {
    double recording, whole;
    size_t frames;
};

template <typename Record>
FrameTimes time_cells(const Device& device, double duration, const Record& record) {
    // The first frame starts the compiles.
    record();
    device.context().finish();
    device.wait_for_compiles();
    std::vector<double> recording, whole;
    for (double total = 0; whole.empty() || total < duration; total += whole.back()) {
        recording.push_back(seconds(record));
        whole.push_back(recording.back() + seconds([&] { device.context().finish(); }));
    }
    return {median(recording) * 1e3, median(whole) * 1e3, whole.size() + 1};
}

}  // namespace

std::vector<Figure> time_writing_draws(Submission submission, double duration) {
    const Device device =
        or_throw(Device::create({.app = "bench-draws", .submission = submission, .cache = {.mode = CacheMode::off}}));
    const ShaderSource source = or_throw(ShaderSource::parse(cells_hlsl, "cells"));
    const auto shader = [&](const char* name) {
        return or_throw(device.create_shader(or_throw(source.compile(name))));
    };
    const Shader place = shader("place");
    const UniformHandle cell = or_throw(device.find_uniform(place, "cell"));
    const Buffer counts = or_throw(device.create_buffer({.size = 4 * cell_count}));

    Context& gpu = device.context();
    gpu.set_target(
        or_throw(device.create_texture({.width = columns * cell_edge, .height = rows * cell_edge, .target = true})));
    gpu.set_topology(Topology::triangle_strip);
    gpu.set_rw_buffer(Stage::pixel, 1, counts);
    gpu.set_write_overlap(true);
    const auto time_with = [&](const char* pixel) {
        gpu.set_shaders(place, shader(pixel));
        return time_cells(device, duration, [&] {
            for (uint32_t i = 0; i < cell_count; ++i) {
                gpu.set_uniform(cell, i);
                gpu.draw(4);
            }
            gpu.write_barrier();
        });
    };
    const FrameTimes plain = time_with("plain"), writing = time_with("counting");

    std::vector<uint32_t> counted(cell_count);
    std::memcpy(counted.data(), or_throw(gpu.read(counts)).data(), 4 * cell_count);
    if (std::count(counted.begin(), counted.end(), cell_edge * cell_edge * writing.frames) != cell_count)
        throw std::runtime_error("the draws did not count each pixel once");
    return {{"writes beside plain draws, calling thread", writing.recording, plain.recording, "ms/frame"},
            {"writes beside plain draws, wall", writing.whole, plain.whole, "ms/frame"}};
}

}  // namespace planish::bench
