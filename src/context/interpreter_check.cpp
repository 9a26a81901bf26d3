// Draws the same formulas interpreted and compiled, on the public API alone.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "planish/device.h"
#include "planish/interpreter.h"

namespace planish {
namespace {

/// Each fills one row of the picture. They are what positions are made of, and the pairs that compilers like to merge.
constexpr const char* formulas[] = {
    "x",
    "mul(view, mul(world, x))",
    "mul(x, world * y.x + view * y.y)",
    "x * y + k - x * k",
    "(x + k) * y * 0.3 + 0.1 + 0.2",
    "x / y + x / 3 + y / k",
    "normalize(x) * length(y)",
    "x / sqrt(y) + 1 / sqrt(x)",
    "cross(x.xyz, y.xyz).xyzz + dot(x, k)",
    "lerp(x, y, k) + smoothstep(0, 2, x)",
    "frac(x * 9) + floor(y * 7) * k",
    "sin(x * 7) * cos(y) + tan(x * 0.2)",
    "exp(x) + log(y) + pow(x, k)",
    "atan2(x, y) + tanh(x)",
};

constexpr uint32_t samples = 16, rows = std::size(formulas), points = samples * rows;
constexpr size_t row_bytes = samples * sizeof(float[4]);

/// Each point covers one pixel. Target 0 takes the vertex stage's results, with a depth that came from them.
constexpr std::string_view probe_hlsl = R"(
float4 k = float4(0.7, 1.3, 0.37, 2.2);
float4x4 world, view;
float4 evaluate(uint row, float4 x, float4 y) { float4 r = 0; FORMULAS return r; }

void vertex(uint id : SV_VertexID, float4 x : X, float4 y : Y,
            out float4 position : SV_Position, nointerpolation out float4 result : RESULT) {
    result = evaluate(id / SAMPLES, x, y);
    float2 centre = (float2(id % SAMPLES, id / SAMPLES) + 0.5) / float2(SAMPLES, ROWS);
    position = float4(centre.x * 2 - 1, 1 - centre.y * 2, frac(result.w), 1);
}

void pixel(float4 position : SV_Position, nointerpolation float4 result : RESULT,
           out float4 of_vertex : SV_Target0, out float4 of_pixel : SV_Target1) {
    of_vertex = float4(result.xyz, position.z);
    float4 x = position.x * float4(0.037, 0.023, 0.011, 0.053) + 0.13;
    of_pixel = evaluate(position.y, x, x.wzyx * 0.7 + 0.4);
})";

Result<Shader> create_probe(const Device& device, Stage stage) {
    std::string statements;
    for (uint32_t row = 0; row < rows; ++row) statements += fmt::format("r = row == {} ? {} : r;", row, formulas[row]);
    const SourceDesc desc{
        .defines = {{"FORMULAS", statements}, {"SAMPLES", std::to_string(samples)}, {"ROWS", std::to_string(rows)}}};
    const auto source = ShaderSource::parse(probe_hlsl, "probe", desc);
    auto code = source ? source->compile(to_string(stage), stage) : source.error();
    return code ? device.create_shader(std::move(*code)) : code.error();
}

/// Binds the shaders, their matrices and their vertices. All the numbers are positive.
Result<> bind_probes(const Device& device) {
    Context& gpu = device.context();
    std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run must reach the same verdict.
    for (const Stage stage : {Stage::vertex, Stage::pixel}) {
        const auto shader = create_probe(device, stage);
        if (!shader) return shader.error();
        gpu.set_shader(stage, *shader);
        for (const char* name : {"world", "view"}) {
            std::array<float, 16> matrix{};
            for (float& each : matrix) each = static_cast<float>(random()) / 1e9F;
            gpu.set_uniform(*shader, name, matrix);
        }
    }
    std::vector<uint32_t> vertices;
    for (uint32_t point = 0; point < points; ++point) {
        vertices.push_back(random() | 0x01010101);
        for (int pair = 0; pair < 2; ++pair) vertices.push_back((random() & 0x07FF07FF) | 0x38003800);
    }
    const VertexAttribute attributes[] = {{"X", 0, Format::rgba8_unorm}, {"Y", 0, Format::rgba16_float}};
    const auto layout = device.create_input_layout(attributes);
    const auto buffer = device.create_buffer({.data = vertices});
    if (!layout || !buffer) return layout ? buffer.error() : layout.error();
    gpu.set_input_layout(*layout);
    gpu.set_vertex_buffer(0, *buffer, 3 * sizeof(uint32_t));
    gpu.set_topology(Topology::points);
    return {};
}

/// What each stage computed, in the order of the stages.
using Pictures = std::vector<std::vector<std::byte>>;

Result<Pictures> draw_probes(const Device& device, bool interpreted) {
    Context& gpu = device.context();
    const TextureDesc desc{.format = Format::rgba32_float, .width = samples, .height = rows, .target = true};
    const Result<Texture> targets[] = {device.create_texture(desc), device.create_texture(desc)};
    const auto arguments = device.create_buffer({.data = std::array{points, 1U, 0U, 0U}});
    if (!targets[0] || !targets[1] || !arguments) return Error{ErrorCode::out_of_memory, "the check has no memory"};
    gpu.set_targets({.colors = {*targets[0], *targets[1]}});
    if (interpreted) {
        gpu.draw(points);
    } else {
        gpu.draw_indirect(*arguments);  // No indirect draw is interpreted, even by force.
    }
    Pictures pictures;
    for (const Result<Texture>& target : targets) {
        auto bytes = gpu.read(*target);
        if (!bytes) return bytes.error();
        pictures.push_back(std::move(*bytes));
    }
    return pictures;
}

std::string first_difference(std::span<const std::byte> a, std::span<const std::byte> b) {
    const size_t row = (std::mismatch(a.begin(), a.end(), b.begin()).first - a.begin()) / row_bytes;
    return row < rows ? formulas[row] : "";
}

}  // namespace

Result<InterpreterAgreement> check_interpreter(const Device& forced) {
    if (auto bound = bind_probes(forced); !bound) return bound.error();
    const Statistics before = forced.context().statistics();
    const uint64_t stalls = forced.stall_report().count;
    const auto interpreted = draw_probes(forced, true);
    if (!interpreted) return interpreted.error();
    // A forced draw lists each stage that it left compiled as a stall of no length.
    const StallReport report = forced.stall_report();
    const bool refused = std::any_of(report.stalls.end() - static_cast<ptrdiff_t>(report.count - stalls),
                                     report.stalls.end(), [](const Stall& stall) { return stall.ns == 0; });
    const auto compiled = draw_probes(forced, false);
    if (!compiled) return compiled.error();
    const Statistics after = forced.context().statistics();
    if (refused || after.errors != before.errors || after.interpreted_draws != before.interpreted_draws + 1)
        return Error{ErrorCode::unsupported_feature, "the check's draw was not interpreted; use Force::interpreter"};
    return InterpreterAgreement{first_difference((*interpreted)[0], (*compiled)[0]),
                                first_difference((*interpreted)[1], (*compiled)[1])};
}

}  // namespace planish
