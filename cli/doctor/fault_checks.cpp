// Known answers where Metal's drivers are reported to go wrong. src/backend/metal/README.md lists the reports.
// Planish has no way round some of them, so these checks are how a Mac that has one is found.
#include <array>

#include "doctor/check.h"

namespace planish::cli {
namespace {

/// The reports are of a dividend that the compiler knows, and a divisor that it does not.
std::string divide_unsigned(const Device& device) {
    constexpr const char* hlsl = R"(
        RWStructuredBuffer<uint> numbers;
        [numthreads(1, 1, 1)] void main() {
            uint three = numbers[0];
            numbers[0] = 0xFFFFFFFEu % three;
            numbers[1] = 0xFFFFFFFEu / three;
            numbers[2] = 0x10004u % three;
            numbers[3] %= 3;
        })";
    const Buffer numbers = or_throw(device.create_buffer({.data = std::array<uint32_t, 4>{3, 0, 0, 0x10004}}));
    Context& gpu = device.context();
    gpu.set_shader(Stage::compute, create_hlsl(device, hlsl, "main", Stage::compute));
    gpu.set_rw_buffer(Stage::compute, 0, numbers);
    gpu.dispatch(1);
    return compare<uint32_t>(device, numbers, {2, 0x55555554, 2, 2});
}

/// Draws `main` to the only pixel of a target with four samples, and resolves it.
std::string expect_resolved(const Device& device, const char* hlsl, const std::vector<uint8_t>& expected) {
    const Texture samples = or_throw(device.create_texture({.samples = 4})),
                  resolved = or_throw(device.create_texture({.target = true}));
    Context& gpu = device.context();
    gpu.set_target(samples);
    gpu.set_shaders(create_hlsl(device, hlsl, "cover", Stage::vertex), create_hlsl(device, hlsl, "main", Stage::pixel));
    gpu.draw(3);
    gpu.resolve(resolved, samples);
    return compare(device, resolved, expected, 1);
}

/// The other three pixels of the quad are helpers.
std::string take_derivatives(const Device& device) {
    constexpr const char* hlsl = R"(
        float4 main(float4 at : SV_Position) : SV_Target {
            float value = 0.2 * at.x + 0.4 * at.y;
            return float4(ddx(value), ddy(value), fwidth(value), 1);
        })";
    const std::string fault = expect_pixel(device, hlsl, {0.2F, 0.4F, 0.6F, 1});
    return fault.empty() ? expect_resolved(device, hlsl, {51, 102, 153, 255}) : fault;
}

std::string cover_by_alpha_under_a_mask(const Device& device) {
    device.context().set_blend({.alpha_to_coverage = true, .sample_mask = 7});
    return expect_resolved(device, "float4 main() : SV_Target { return float4(1, 1, 1, 0); }", {0, 0, 0, 0});
}

/// Planish passes the sampler's bias to each comparison, which Apple's tables promise only on Apple's GPUs.
std::string compare_in_two_mips(const Device& device) {
    const std::vector<float> depths{0, 0, 0, 0, 1};
    const TextureDesc desc{.format = Format::d32_float, .width = 2, .height = 2, .mips = 2, .data = depths};
    Context& gpu = device.context();
    gpu.set_texture(Stage::pixel, 0, or_throw(device.create_texture(desc)));
    gpu.set_sampler(Stage::pixel, 0, or_throw(device.create_sampler({.compare = Compare::less})));
    return expect_pixel(device, R"(
        Texture2D<float> depths; SamplerComparisonState nearer;
        float4 main(float4 at : SV_Position) : SV_Target {
            return float4(depths.SampleCmp(nearer, at.xy / 2, 0.5), depths.SampleCmp(nearer, at.xy, 0.5),
                          depths.SampleCmpLevelZero(nearer, at.xy, 0.5), 1);
        })",
                        {0, 1, 0, 1});
}

std::string bias_24_bit_depth(const Device& device) {
    constexpr uint32_t steps = 1000, eighth = 0x200000;
    const Texture depth = or_throw(device.create_texture({.format = Format::d24_unorm_s8_uint}));
    const Shader vertex = create_hlsl(device, "", "cover", Stage::vertex);
    Context& gpu = device.context();
    gpu.set_target({}, depth);
    gpu.set_depth_stencil({.depth = Compare::always, .depth_write = true});
    gpu.set_raster({.depth_bias = steps});
    gpu.set_shaders(vertex, {});
    gpu.set_uniform(vertex, "depth", 0.125F);
    gpu.draw(3);
    return compare<uint32_t>(device, depth, {eighth + steps}, 2);
}

/// The three indices that are there cover the pixel.
std::string draw_past_the_last_index(const Device& device) {
    constexpr const char* hlsl = "float4 main() : SV_Target { return 1; }";
    const Texture target = or_throw(device.create_texture({.target = true}));
    Context& gpu = device.context();
    gpu.set_target(target);
    gpu.set_shaders(create_hlsl(device, hlsl, "cover", Stage::vertex), create_hlsl(device, hlsl, "main", Stage::pixel));
    gpu.set_index_buffer(or_throw(device.create_buffer({.data = std::array<uint32_t, 3>{0, 1, 2}})), IndexType::uint32);
    gpu.draw_indexed_indirect(or_throw(device.create_buffer({.data = std::array<uint32_t, 5>{3000, 1}})));
    return compare<uint8_t>(device, target, {255, 255, 255, 255});
}

constexpr Check reported_faults[] = {
    {"divide unsigned integers", on_device<divide_unsigned>},
    {"take derivatives beside helpers", on_device<take_derivatives>},
    {"cover by alpha under a mask", on_device<cover_by_alpha_under_a_mask>},
    {"compare depth in two mips", on_device<compare_in_two_mips>},
    {"bias 24-bit depth", on_device<bias_24_bit_depth>},
    {"draw past the last index", on_device<draw_past_the_last_index>},
};

}  // namespace

std::span<const Check> fault_checks() {
    return reported_faults;
}

}  // namespace planish::cli
