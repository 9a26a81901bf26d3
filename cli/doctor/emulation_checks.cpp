// One known answer for each thing that src/backend/metal/README.md lists as emulated.
#include <array>
#include <limits>

#include "doctor/check.h"

namespace planish::cli {
namespace {

/// Binds a texture whose texels each hold the number of their mip, in 255ths, and a sampler that picks one mip.
void bind_numbered_mips(const Device& device, TextureType type, SamplerDesc sampler = {}) {
    constexpr uint32_t side = 16, mips = 5;
    const bool is_row = type == TextureType::texture_1d;
    std::vector<uint8_t> texels;
    for (int layer = 0; layer < (type == TextureType::cube ? 6 : 1); ++layer) {
        for (uint8_t mip = 0; mip < mips; ++mip)
            texels.insert(texels.end(), (side >> mip) * (is_row ? 1 : side >> mip), mip);
    }
    const TextureDesc desc{.type = type,
                           .format = Format::r8_unorm,
                           .width = side,
                           .height = is_row ? 1 : side,
                           .mips = mips,
                           .data = texels};
    sampler.mip = Filter::point;
    device.context().set_texture(Stage::pixel, 0, or_throw(device.create_texture(desc)));
    device.context().set_sampler(Stage::pixel, 0, or_throw(device.create_sampler(sampler)));
}

std::string sample_to_a_border(const Device& device) {
    const uint8_t texel[] = {255, 0, 0, 255};
    // Vulkan may have only the three usual colours.
    const float green = device.info().backend == Backend::vulkan ? 0 : 0.4F;
    Context& gpu = device.context();
    gpu.set_texture(Stage::pixel, 0, or_throw(device.create_texture({.data = texel})));
    gpu.set_sampler(Stage::pixel, 0,
                    or_throw(device.create_sampler({.u = Address::border, .border = {0, green, 0, 1}})));
    return expect_pixel(device, R"(
        Texture2D image; SamplerState filtering;
        float4 main() : SV_Target { return image.Sample(filtering, float2(0, 0.5)); })",
                        {0.5F, green / 2, 0, 1});
}

std::string bias_the_level(const Device& device) {
    bind_numbered_mips(device, TextureType::texture_2d, {.lod_bias = 2});
    return expect_pixel(device, R"(
        Texture2D<float> image; SamplerState filtering;
        float4 main(float4 at : SV_Position) : SV_Target {
            return 255 * float4(image.Sample(filtering, at.xy / 16), image.Sample(filtering, at.xy / 8), 0, 0);
        })",
                        {2, 3, 0, 0});
}

std::string clamp_the_level(const Device& device) {
    bind_numbered_mips(device, TextureType::texture_2d, {.min_lod = 1, .max_lod = 3});
    return expect_pixel(device, R"(
        Texture2D<float> image; SamplerState filtering;
        float at(float level) { return 255 * image.SampleLevel(filtering, 0.5, level); }
        float4 main() : SV_Target { return float4(at(0), at(2), at(3), at(4)); })",
                        {1, 2, 3, 3});
}

std::string sample_mips_of_a_row(const Device& device) {
    bind_numbered_mips(device, TextureType::texture_1d);
    return expect_pixel(device, R"(
        Texture1D<float> image; SamplerState filtering;
        float4 main() : SV_Target {
            return 255 * float4(image.SampleLevel(filtering, 0.5, 2), image.Load(int2(0, 4)), 0, 0);
        })",
                        {2, 4, 0, 0});
}

/// A face runs from -1 to 1 over 16 texels, so a gradient of 1/4 along it is two texels, and level 1.
std::string sample_a_cube_with_gradients(const Device& device) {
    bind_numbered_mips(device, TextureType::cube);
    return expect_pixel(device, R"(
        TextureCube<float> image; SamplerState filtering;
        float at(float3 direction, float3 x, float3 y) { return 255 * image.SampleGrad(filtering, direction, x, y); }
        float4 main() : SV_Target {
            return float4(at(float3(1, 0, 0), float3(0, 0.25, 0), float3(0, 0, 0.25)),
                          at(float3(0, -1, 0), float3(0.5, 0, 0), float3(0, 0, 0.5)),
                          at(float3(0, 0, 1), float3(1, 0, 0), float3(0, 1, 0)),
                          at(float3(0, 0, -4), float3(1, 0, 0), float3(0, 1, 0)));
        })",
                        {1, 2, 3, 1});
}

std::string read_what_is_unbound(const Device& device) {
    return expect_pixel(device, R"(
        Texture2D image; SamplerState filtering; StructuredBuffer<float> numbers;
        float4 main() : SV_Target {
            return 1 + float4(image.Sample(filtering, 0.5).r, image.Load(0).g, numbers[0], numbers[9]);
        })",
                        {1, 1, 1, 1});
}

std::string load_outside_a_texture(const Device& device) {
    bind_numbered_mips(device, TextureType::texture_2d);
    return expect_pixel(device, R"(
        Texture2D<float> image;
        float at(int x, int y, int mip) { return 255 * image.Load(int3(x, y, mip)); }
        float4 main() : SV_Target { return float4(at(7, 7, 1), at(8, 0, 1), at(0, -1, 2), at(0, 0, 5)); })",
                        {1, 0, 0, 0});
}

std::string pass_aggregates(const Device& device) {
    constexpr const char* hlsl = R"(
        struct Corner { float4 position : SV_Position; float2x2 turn : TURN; float weights[2] : WEIGHT; };
        Corner fill(uint id : SV_VertexID) {
            Corner corner = {cover(id), float2x2(1, 2, 3, 4), {5, 6}};
            return corner;
        }
        float4 main(Corner corner) : SV_Target {
            return float4(corner.turn[1], corner.weights[0], corner.weights[1]);
        })";
    return expect_pixel(device, hlsl, {3, 4, 5, 6}, "fill");
}

std::string cull_by_distance(const Device& device) {
    constexpr const char* hlsl = R"(
        float4 culled(uint id : SV_VertexID, out float distance : SV_CullDistance) : SV_Position {
            distance = -1;
            return cover(id);
        }
        float4 main() : SV_Target { return 1; })";
    return expect_pixel(device, hlsl, {0, 0, 0, 0}, "culled");
}

/// The first vertex gives the flat colour, and its index lies past the end of the buffer.
std::string fetch_past_the_vertices(const Device& device) {
    constexpr const char* hlsl = R"(
        float4 fetch(uint id : SV_VertexID, float4 color : COLOR, nointerpolation out float4 passed : COLOR)
            : SV_Position {
            passed = color;
            return cover(id);
        }
        float4 main(nointerpolation float4 color : COLOR) : SV_Target { return color.rgbr + 1; })";
    const VertexAttribute attributes[] = {{"COLOR"}};
    const std::vector<float> colors(12, 5);
    const uint16_t indices[] = {3, 1, 2};
    const Texture target = or_throw(device.create_texture({.format = Format::rgba32_float, .target = true}));
    Context& gpu = device.context();
    gpu.set_target(target);
    gpu.set_shaders(create_hlsl(device, hlsl, "fetch", Stage::vertex), create_hlsl(device, hlsl, "main", Stage::pixel));
    gpu.set_input_layout(or_throw(device.create_input_layout(attributes)));
    gpu.set_vertex_buffer(0, or_throw(device.create_buffer({.data = colors})), 16);
    gpu.set_index_buffer(or_throw(device.create_buffer({.data = indices})), IndexType::uint16);
    gpu.draw_indexed(3);
    return compare<float>(device, target, {1, 1, 1, 1});
}

std::string mask_samples(const Device& device) {
    const Texture samples = or_throw(device.create_texture({.samples = 4})),
                  resolved = or_throw(device.create_texture({.target = true}));
    constexpr const char* hlsl = "float4 main() : SV_Target { return 1; }";
    Context& gpu = device.context();
    gpu.set_target(samples);
    gpu.set_shaders(create_hlsl(device, hlsl, "cover", Stage::vertex), create_hlsl(device, hlsl, "main", Stage::pixel));
    gpu.set_blend({.sample_mask = 1});
    gpu.draw(3);
    gpu.resolve(resolved, samples);
    return compare<uint8_t>(device, resolved, {64, 64, 64, 64}, 1);
}

std::string compute_at_the_edges(const Device& device) {
    constexpr const char* hlsl = R"(
        StructuredBuffer<float> numbers; RWStructuredBuffer<float> results;
        [numthreads(1, 1, 1)] void main() {
            results[0] = min(numbers[0], 2);
            results[1] = saturate(numbers[0]);
            results[2] = isnan(numbers[0]);
            DeviceMemoryBarrier();
            results[3] = numbers[uint(numbers[1])];
        })";
    const float numbers[] = {std::numeric_limits<float>::quiet_NaN(), 1000, 3, 4};
    const Buffer results = or_throw(device.create_buffer({.data = numbers}));
    Context& gpu = device.context();
    gpu.set_shader(Stage::compute, create_hlsl(device, hlsl, "main", Stage::compute));
    gpu.set_buffer(Stage::compute, 0, or_throw(device.create_buffer({.data = numbers})));
    gpu.set_rw_buffer(Stage::compute, 0, results);
    gpu.dispatch(1);
    return compare<float>(device, results, {2, 0, 1, 0});
}

std::string append_from_a_typed_buffer(const Device& device) {
    constexpr const char* hlsl = R"(
        Buffer<uint> numbers; AppendStructuredBuffer<uint> results;
        [numthreads(1, 1, 1)] void main() { results.Append(numbers[1]); results.Append(numbers[0]); })";
    const Buffer numbers = or_throw(device.create_buffer({.data = std::array<uint16_t, 2>{7, 9}})),
                 results = or_throw(device.create_buffer({.size = 16}));
    Context& gpu = device.context();
    gpu.set_shader(Stage::compute, create_hlsl(device, hlsl, "main", Stage::compute));
    gpu.set_buffer(Stage::compute, 0, {numbers, 0, 4, Format::r16_uint});
    gpu.set_rw_buffer(Stage::compute, 0, results);
    gpu.set_counter(results, 1);
    gpu.dispatch(1);
    gpu.copy_counter(results, 12, results);
    return compare<uint32_t>(device, results, {0, 9, 7, 3});
}

std::string carry_24_bit_depth(const Device& device) {
    const std::vector<uint32_t> depths{0, 1, 0x800000, 0xFFFFFF};
    const Texture depth = or_throw(device.create_texture({.format = Format::d24_unorm_s8_uint, .width = 4}));
    device.context().update(depth, {depths});
    std::vector<uint32_t> found = read_as<uint32_t>(device, depth);
    for (uint32_t& texel : found) texel &= 0xFFFFFF;
    if (found == depths) return {};
    return fmt::format("read {} where {} is right", fmt::join(found, " "), fmt::join(depths, " "));
}

std::string copy_between_formats(const Device& device) {
    const uint8_t texel[] = {1, 2, 3, 4};
    const Texture from = or_throw(device.create_texture({.data = texel})),
                  to = or_throw(device.create_texture({.format = Format::r32_uint}));
    device.context().copy(to, from);
    return compare<uint32_t>(device, to, {0x04030201});
}

std::string fill_and_copy_odd_bytes(const Device& device) {
    const uint8_t bytes[] = {11, 12, 13, 14};
    const Buffer to = or_throw(device.create_buffer({.size = 8}));
    device.context().fill(to, 0x04030201);
    device.context().copy(to, {or_throw(device.create_buffer({.data = bytes})), 1, 3}, 2);
    return compare<uint8_t>(device, to, {1, 2, 12, 13, 14, 2, 3, 4});
}

/// The draws add up, so the sum shows that the target survived the break in its pass.
std::string take_times_inside_a_pass(const Device& device) {
    constexpr const char* hlsl = "float4 main() : SV_Target { return 0.2; }";
    constexpr BlendEquation add{BlendFactor::one, BlendFactor::one};
    const Texture target = or_throw(device.create_texture({.target = true}));
    const Query times[] = {or_throw(device.create_query(QueryType::timestamp)),
                           or_throw(device.create_query(QueryType::timestamp))};
    Context& gpu = device.context();
    gpu.set_target(target);
    gpu.set_shaders(create_hlsl(device, hlsl, "cover", Stage::vertex), create_hlsl(device, hlsl, "main", Stage::pixel));
    gpu.set_blend({.targets = {{{add, add}}}});
    for (const Query time : times) {
        gpu.draw(3);
        gpu.end_query(time);
    }
    gpu.draw(3);
    const uint64_t first = gpu.query_result(times[0], true).value_or(0);
    const uint64_t second = gpu.query_result(times[1], true).value_or(0);
    if (first == 0 || second < first) return fmt::format("the clock read {} and then {}", first, second);
    return compare<uint8_t>(device, target, {153, 153, 153, 153}, 1);
}

constexpr Check emulations[] = {
    {"sample up to a border", on_device<sample_to_a_border>},
    {"sample with a bias", on_device<bias_the_level>},
    {"sample a clamped level", on_device<clamp_the_level>},
    {"sample the mips of a 1D texture", on_device<sample_mips_of_a_row>},
    {"sample a cube with gradients", on_device<sample_a_cube_with_gradients>},
    {"read what is not bound", on_device<read_what_is_unbound>},
    {"load outside a texture", on_device<load_outside_a_texture>},
    {"pass a matrix and an array", on_device<pass_aggregates>},
    {"cull by distance", on_device<cull_by_distance>},
    {"fetch past the last vertex", on_device<fetch_past_the_vertices>},
    {"mask and resolve samples", on_device<mask_samples>},
    {"compute with NaN and out of bounds", on_device<compute_at_the_edges>},
    {"append from a typed buffer", on_device<append_from_a_typed_buffer>},
    {"write and read 24-bit depth", on_device<carry_24_bit_depth>},
    {"copy between formats", on_device<copy_between_formats>},
    {"fill, and copy odd bytes", on_device<fill_and_copy_odd_bytes>},
    {"take times inside a pass", on_device<take_times_inside_a_pass>},
};

}  // namespace

std::span<const Check> emulation_checks() {
    return emulations;
}

}  // namespace planish::cli
