#include "known_answers.h"

#include <fmt/format.h>

#include <limits>

namespace planish::cli {
namespace {

constexpr const char* doctor_hlsl = R"(
    float depth;
    float4 cover(uint id : SV_VertexID) : SV_Position {
        return float4(id == 1 ? 3 : -1, id == 2 ? -3 : 1, depth, 1);
    }
    float4 tint;
    float4 flat() : SV_Target { return tint; }

    struct Corner { float4 position : SV_Position; float4 color : COLOR; };
    Corner place(float2 position : POSITION, float4 color : COLOR) {
        Corner corner = {float4(position, 0, 1), color};
        return corner;
    }
    float4 shade(Corner corner) : SV_Target { return corner.color; }

    Texture2D image : register(t0);
    SamplerState filtering : register(s0);
    float4 look(float4 position : SV_Position) : SV_Target {
        return image.Sample(filtering, float2(position.x * 0.5 - 0.25, 0.5));
    }

    StructuredBuffer<float> numbers : register(t0);
    RWStructuredBuffer<float> results : register(u0);
    groupshared float squares[4];
    [numthreads(4, 1, 1)] void reverse(uint i : SV_DispatchThreadID) {
        squares[i] = numbers[i] * numbers[i];
        GroupMemoryBarrierWithGroupSync();
        results[i] = squares[3 - i];
    }
    [numthreads(1, 1, 1)] void edges() {
        results[0] = min(numbers[0], 2);
        results[1] = saturate(numbers[0]);
        results[2] = isnan(numbers[0]);
        results[3] = numbers[uint(numbers[1])];
    }
)";

Shader doctor_shader(const Device& device, const char* name, Stage stage) {
    const ShaderSource source = or_throw(ShaderSource::parse(doctor_hlsl, "doctor.hlsl"));
    return or_throw(device.create_shader(or_throw(source.compile(name, stage))));
}

Texture doctor_target(const Device& device, uint32_t width, uint32_t height, uint32_t samples = 1) {
    return or_throw(device.create_texture({.width = width, .height = height, .samples = samples, .target = true}));
}

/// Sets the shaders with which `draw(3)` fills the target with a colour.
void use_tint(const Device& device, const std::array<float, 4>& color, float depth = 0) {
    const Shader vertex = doctor_shader(device, "cover", Stage::vertex),
                 pixel = doctor_shader(device, "flat", Stage::pixel);
    device.context().set_shaders(vertex, pixel);
    device.context().set_uniform(vertex, "depth", depth);
    device.context().set_uniform(pixel, "tint", color);
}

std::string upload_and_read_back(const Device& device) {
    const std::vector<uint8_t> texels{1, 2, 3, 4, 5, 6, 7, 8};
    const Texture from = or_throw(device.create_texture({.width = 2, .data = texels})),
                  to = doctor_target(device, 2, 1);
    device.context().copy(to, from);
    return compare(device, to, texels);
}

std::string draw_a_triangle(const Device& device) {
    struct Vertex {
        float x, y;
        uint8_t color[4];
    };
    // It is clockwise, and holds the centre of the top left pixel alone.
    const Vertex vertices[] = {
        {-1, 1, {255, 0, 51, 255}}, {0.5F, 1, {255, 0, 51, 255}}, {-1, -0.5F, {255, 0, 51, 255}}};
    const VertexAttribute attributes[] = {{"POSITION", 0, Format::rg32_float}, {"COLOR", 0, Format::rgba8_unorm}};
    const uint16_t indices[] = {0, 1, 2};
    const Texture target = doctor_target(device, 2, 2);
    Context& gpu = device.context();
    gpu.clear(target, {0, 1, 0, 1});
    gpu.set_target(target);
    gpu.set_raster({.cull = Cull::back});
    gpu.set_shaders(doctor_shader(device, "place", Stage::vertex), doctor_shader(device, "shade", Stage::pixel));
    gpu.set_input_layout(or_throw(device.create_input_layout(attributes)));
    gpu.set_vertex_buffer(0, or_throw(device.create_buffer({.data = vertices})), sizeof(Vertex));
    gpu.set_index_buffer(or_throw(device.create_buffer({.data = indices})), IndexType::uint16);
    gpu.draw_indexed(3);
    return compare<uint8_t>(device, target, {255, 0, 51, 255, 0, 255, 0, 255, 0, 255, 0, 255, 0, 255, 0, 255});
}

std::string sample_to_a_border(const Device& device) {
    const uint8_t texel[] = {200, 100, 0, 255};
    const Texture target = doctor_target(device, 2, 1);
    Context& gpu = device.context();
    gpu.set_target(target);
    gpu.set_shaders(doctor_shader(device, "cover", Stage::vertex), doctor_shader(device, "look", Stage::pixel));
    gpu.set_texture(Stage::pixel, 0, or_throw(device.create_texture({.data = texel})));
    // Vulkan may have only the three usual colours.
    const float green = device.info().backend == Backend::vulkan ? 0 : 0.4F;
    gpu.set_sampler(Stage::pixel, 0,
                    or_throw(device.create_sampler({.u = Address::border, .border = {0, green, 0, 1}})));
    gpu.draw(3);
    return compare<uint8_t>(device, target, {100, static_cast<uint8_t>(50 + green * 127.5F), 0, 255, 200, 100, 0, 255},
                            1);
}

std::string blend_two_targets(const Device& device) {
    const Texture first = doctor_target(device, 1, 1), second = doctor_target(device, 1, 1);
    Context& gpu = device.context();
    use_tint(device, {1, 0, 0, 0.2F});
    gpu.clear(second, {0, 0, 1, 1});
    gpu.set_target(first);
    gpu.draw(3);
    gpu.set_target(second);
    gpu.set_blend({.targets = {{{.color = {BlendFactor::src_alpha, BlendFactor::inv_src_alpha}}}}});
    gpu.draw(3);
    return compare<uint8_t>(device, first, {255, 0, 0, 51}, 1) + compare<uint8_t>(device, second, {51, 0, 204, 51}, 1);
}

std::string test_depth_and_count(const Device& device) {
    const Format format =
        device.support(Format::d24_unorm_s8_uint).target ? Format::d24_unorm_s8_uint : Format::d32_float_s8_uint;
    const Texture target = doctor_target(device, 2, 1),
                  depth = or_throw(device.create_texture({.format = format, .width = 2}));
    const Query passed = or_throw(device.create_query(QueryType::occlusion));
    Context& gpu = device.context();
    gpu.clear_depth_stencil(depth, 1.0F, 0);
    gpu.set_target(target, depth);
    gpu.set_depth_stencil({.depth = Compare::less});
    gpu.begin_query(passed);
    for (const float z : {0.4F, 0.6F}) {
        use_tint(device, {z, 0, 0, 1}, z);
        gpu.draw(3);
    }
    gpu.end_query(passed);
    const uint64_t samples = gpu.query_result(passed, true).value_or(0);
    if (samples != 2) return fmt::format("counted {} samples where 2 is right", samples);
    return compare<uint8_t>(device, target, {102, 0, 0, 255, 102, 0, 0, 255}, 1);
}

std::string resolve_samples(const Device& device) {
    const Texture samples = doctor_target(device, 1, 1, 4), resolved = doctor_target(device, 1, 1);
    Context& gpu = device.context();
    use_tint(device, {1, 1, 1, 1});
    gpu.set_target(samples);
    gpu.set_blend({.sample_mask = 1});
    gpu.draw(3);
    gpu.resolve(resolved, samples);
    return compare<uint8_t>(device, resolved, {64, 64, 64, 64}, 1);
}

std::string run_kernel(const Device& device, const char* name, const std::array<float, 4>& numbers,
                       const std::vector<float>& expected) {
    const Buffer results = or_throw(device.create_buffer({.size = sizeof numbers}));
    Context& gpu = device.context();
    gpu.set_shader(Stage::compute, doctor_shader(device, name, Stage::compute));
    gpu.set_buffer(Stage::compute, 0, or_throw(device.create_buffer({.data = numbers})));
    gpu.set_rw_buffer(Stage::compute, 0, results);
    gpu.dispatch(1);
    return compare(device, results, expected);
}

std::string compute_in_a_group(const Device& device) {
    return run_kernel(device, "reverse", {1, 2, 3, 4}, {16, 9, 4, 1});
}

std::string compute_at_the_edges(const Device& device) {
    return run_kernel(device, "edges", {std::numeric_limits<float>::quiet_NaN(), 1000, 3, 4}, {2, 0, 1, 0});
}

constexpr KnownAnswer answers[] = {
    {"upload and read back", upload_and_read_back},
    {"draw a triangle", draw_a_triangle},
    {"sample up to a border", sample_to_a_border},
    {"blend", blend_two_targets},
    {"test depth and count samples", test_depth_and_count},
    {"resolve samples", resolve_samples},
    {"compute in a group", compute_in_a_group},
    {"compute with NaN and out of bounds", compute_at_the_edges},
};

}  // namespace

std::span<const KnownAnswer> known_answers() {
    return answers;
}

}  // namespace planish::cli
