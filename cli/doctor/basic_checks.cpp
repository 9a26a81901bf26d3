// What a device is, and known answers for what every program does.
#include <array>

#include "doctor/check.h"

namespace planish::cli {
namespace {

constexpr const char* doctor_hlsl = R"(
    float4 tint;
    float4 flat() : SV_Target { return tint; }

    struct Corner { float4 position : SV_Position; float4 color : COLOR; };
    Corner place(float2 position : POSITION, float4 color : COLOR) {
        Corner corner = {float4(position, 0, 1), color};
        return corner;
    }
    float4 shade(Corner corner) : SV_Target { return corner.color; }

    StructuredBuffer<float> numbers : register(t0);
    RWStructuredBuffer<float> results : register(u0);
    groupshared float squares[4];
    [numthreads(4, 1, 1)] void reverse(uint i : SV_DispatchThreadID) {
        squares[i] = numbers[i] * numbers[i];
        GroupMemoryBarrierWithGroupSync();
        results[i] = squares[3 - i];
    }
)";

Shader doctor_shader(const Device& device, const char* name, Stage stage) {
    return create_hlsl(device, doctor_hlsl, name, stage);
}

Texture doctor_target(const Device& device, uint32_t width, uint32_t height) {
    return or_throw(device.create_texture({.width = width, .height = height, .target = true}));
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
    const Texture target = doctor_target(device, 2, 1),
                  depth = or_throw(device.create_texture({.format = Format::d24_unorm_s8_uint, .width = 2}));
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

std::string compute_in_a_group(const Device& device) {
    const float numbers[] = {1, 2, 3, 4};
    const Buffer results = or_throw(device.create_buffer({.size = sizeof numbers}));
    Context& gpu = device.context();
    gpu.set_shader(Stage::compute, doctor_shader(device, "reverse", Stage::compute));
    gpu.set_buffer(Stage::compute, 0, or_throw(device.create_buffer({.data = numbers})));
    gpu.set_rw_buffer(Stage::compute, 0, results);
    gpu.dispatch(1);
    return compare<float>(device, results, {16, 9, 4, 1});
}

constexpr Check basics[] = {
    {"upload and read back", on_device<upload_and_read_back>},
    {"draw a triangle", on_device<draw_a_triangle>},
    {"blend", on_device<blend_two_targets>},
    {"test depth and count samples", on_device<test_depth_and_count>},
    {"compute in a group", on_device<compute_in_a_group>},
};

Device open_if_available(Examination& examination) {
    try {
        return examination.open();
    } catch (const Error& error) {
        throw NotTried{error.message};
    }
}

}  // namespace

std::string describe_device(Examination& examination) {
    const Device device = open_if_available(examination);
    const DeviceInfo& about = device.info();
    std::vector<uint32_t> samples;
    for (uint32_t count = 1; count <= 64; count *= 2) {
        if (device.support(Format::rgba8_unorm).sample_counts & count) samples.push_back(count);
    }
    std::vector<std::string_view> lacking;
#define PLANISH_NOTE_IF_LACKING(name, ...)                                                              \
    if (const FormatSupport support = device.support(Format::name); !support.sample && !support.vertex) \
        lacking.emplace_back(#name);
    PLANISH_FORMATS(PLANISH_NOTE_IF_LACKING)
#undef PLANISH_NOTE_IF_LACKING
    if (lacking.empty()) lacking.emplace_back("none");
    examination.note("GPU", about.name + (about.software ? ", on the CPU" : ""));
    examination.note("driver", about.driver);
    examination.note("fast linking", about.fast_linking ? "yes" : "no");
    examination.note("largest texture", std::to_string(about.max_texture_size));
    examination.note("sample counts", fmt::format("{}", fmt::join(samples, " ")));
    examination.note("formats that it lacks", fmt::format("{}", fmt::join(lacking, " ")));
    return {};
}

std::span<const Check> basic_checks() {
    return basics;
}

}  // namespace planish::cli
