/// Doctor's checks: small jobs for a device, each with an answer that is known beforehand or a figure to measure.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "doctor/examination.h"

namespace planish::cli {

struct Check {
    const char* name;
    /// Returns what went wrong, or nothing. It may throw NotTried, or the Error of a call that fails.
    std::string (*run)(Examination& examination);
};

/// Opens the back end and notes what it has. If this is not tried, the back end is not available.
std::string describe_device(Examination& examination);
std::string check_binding(Examination& examination);

std::span<const Check> basic_checks();
/// For what Metal lacks and Planish makes up for. Vulkan must give the same answers.
std::span<const Check> emulation_checks();
/// For what Metal's drivers are reported to get wrong, and the emulations to which Vulkan may give other answers.
std::span<const Check> fault_checks();
/// For shaders that are written for Metal.
std::span<const Check> metal_checks();
/// For the interpreter and the cache, and the times that the ladder assumes.
std::span<const Check> stutter_checks();
std::string time_metal_compiles(Examination& examination);
std::string show_a_window(Examination& examination);

/// Adapts a check that needs nothing but the usual device.
template <std::string (*check)(const Device&)>
std::string on_device(Examination& examination) {
    return check(examination.open());
}

/// HLSL whose `cover` is a vertex shader for `draw(3)` to fill the target with, at the uniform `depth`.
inline constexpr const char* cover_hlsl = R"(
    float depth;
    float4 cover(uint id : SV_VertexID) : SV_Position {
        return float4(id == 1 ? 3 : -1, id == 2 ? -3 : 1, depth, 1);
    }
)";

/// The text comes after cover_hlsl.
inline ShaderCode compile_hlsl(std::string_view text, const char* entry_point, Stage stage) {
    const ShaderSource source = or_throw(ShaderSource::parse(fmt::format("{}{}", cover_hlsl, text), "doctor.hlsl"));
    return or_throw(source.compile(entry_point, stage));
}

inline Shader create_hlsl(const Device& device, std::string_view text, const char* entry_point, Stage stage) {
    return or_throw(device.create_shader(compile_hlsl(text, entry_point, stage)));
}

template <typename T, typename Resource>
std::vector<T> read_as(const Device& device, Resource resource) {
    const std::vector<std::byte> bytes = or_throw(device.context().read(resource));
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
    return values;
}

/// Says how the contents differ from the expected, or nothing.
template <typename T, typename Resource>
std::string compare(const Device& device, Resource resource, const std::vector<T>& expected, double tolerance = 0) {
    const std::vector<T> found = read_as<T>(device, resource);
    const auto near = [&](double a, double b) { return std::abs(a - b) <= tolerance; };
    if (std::equal(found.begin(), found.end(), expected.begin(), expected.end(), near)) return {};
    return fmt::format("read {} where {} is right", fmt::join(found, " "), fmt::join(expected, " "));
}

/// Fills one pixel of four floats with the pixel shader `main`, from what is bound. The vertex shader may be given too.
inline std::string expect_pixel(const Device& device, const char* hlsl, const std::vector<float>& expected,
                                const char* vertex = "cover") {
    const Texture target = or_throw(device.create_texture({.format = Format::rgba32_float, .target = true}));
    Context& gpu = device.context();
    gpu.set_target(target);
    gpu.set_shaders(create_hlsl(device, hlsl, vertex, Stage::vertex), create_hlsl(device, hlsl, "main", Stage::pixel));
    gpu.draw(3);
    return compare(device, target, expected, 0.01);
}

}  // namespace planish::cli
