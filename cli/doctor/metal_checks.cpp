// Known answers for the shaders and pipelines that only Metal has.
#include <array>

#include "doctor/check.h"
#include "metal_toolchain.h"
#include "planish/metal.h"

namespace planish::cli {
namespace {

constexpr const char* plain_msl = R"(#include <metal_stdlib>
using namespace metal;

constant float gain [[function_constant(0)]];

struct Corner {
    float4 position [[position]];
};

static float4 corner_of_cover(uint id) {
    return float4(id == 1 ? 3.0 : -1.0, id == 2 ? -3.0 : 1.0, 0.0, 1.0);
}

vertex Corner cover(uint id [[vertex_id]]) {
    Corner corner;
    corner.position = corner_of_cover(id);
    return corner;
}

fragment float4 flat_color(constant float4& color [[buffer(0)]]) {
    return color * gain;
}
)";

// Each feature has a library of its own, so that one that this Mac refuses fails alone.
constexpr const char* linking_msl = R"(
[[visible]] float4 invert(float4 color);

fragment float4 inverted(constant float4& color [[buffer(0)]]) {
    return invert(color * gain);
}
)";

constexpr const char* visible_msl = R"(
[[visible]] float4 invert(float4 color) {
    return 1.0 - color;
}
)";

constexpr const char* table_msl = R"(
kernel void call(device float4& value [[buffer(0)]], visible_function_table<float4(float4)> table [[buffer(1)]]) {
    value = table[0](value);
}

fragment float4 looked_up(constant float4& color [[buffer(0)]],
                          visible_function_table<float4(float4)> table [[buffer(1)]]) {
    return table[0](color * gain);
}
)";

constexpr const char* mesh_msl = R"(
struct Meshlet {
    uint first;
};

[[object]] void pick(object_data Meshlet& meshlet [[payload]], mesh_grid_properties grid) {
    meshlet.first = 0;
    grid.set_threadgroups_per_grid(uint3(1, 1, 1));
}

[[mesh]] void emit(mesh<Corner, void, 3, 1, topology::triangle> out, const object_data Meshlet& meshlet [[payload]],
                   uint i [[thread_index_in_threadgroup]]) {
    Corner corner;
    corner.position = corner_of_cover(meshlet.first + i);
    out.set_vertex(i, corner);
    out.set_index(i, uchar(i));
    out.set_primitive_count(1);
}
)";

constexpr const char* tile_msl = R"(
struct Pixel {
    half4 color [[color(0)]];
};

kernel void invert_tile(imageblock<Pixel, imageblock_layout_implicit> block,
                        ushort2 at [[thread_position_in_threadgroup]]) {
    Pixel pixel = block.read(at);
    pixel.color = half4(1.0) - pixel.color;
    block.write(pixel, at);
}
)";

// What `paint` draws, and its inverse.
const std::vector<uint8_t> painted{51, 102, 153, 204}, inverse{204, 153, 102, 51};

MetalLibrary library_with(const char* more = "") {
    return or_throw(MetalLibrary::parse(std::string(plain_msl) + more));
}

Shader native_shader(const Device& device, MetalCode code, const ShaderDesc& desc = {}) {
    if (code.stage == MetalStage::fragment) code.constants = {{"gain", {2}}};
    return or_throw(device.create_shader(or_throw(metal_shader(std::move(code))), desc));
}

/// Sets all that a draw needs but its first shader, and gives the target.
Texture prepare_to_paint(const Device& device, MetalCode pixel, const ShaderDesc& desc = {}) {
    const Texture target = or_throw(device.create_texture({.target = true}));
    Context& gpu = device.context();
    gpu.set_target(target);
    gpu.set_shader(Stage::pixel, native_shader(device, std::move(pixel), desc));
    gpu.set_constant_buffer(Stage::pixel, 0,
                            or_throw(device.create_buffer({.data = std::array{0.1F, 0.2F, 0.3F, 0.4F}})));
    return target;
}

Texture paint(const Device& device, MetalCode pixel, const ShaderDesc& desc = {}) {
    device.context().set_shader(Stage::vertex,
                                native_shader(device, {MetalStage::vertex, {pixel.function.library, "cover"}}));
    const Texture target = prepare_to_paint(device, std::move(pixel), desc);
    device.context().draw(3);
    return target;
}

MetalCode flat_color(const MetalLibrary& library = library_with()) {
    return {MetalStage::fragment, {library, "flat_color"}};
}

MetalFunction invert() {
    return {library_with(visible_msl), "invert"};
}

std::string draw_with_msl(const Device& device) {
    return compare(device, paint(device, flat_color()), painted, 1);
}

std::string draw_with_a_metallib(const Device& device) {
    if (!has_metal_toolchain()) throw NotTried{"it needs Xcode's 'xcrun metal'"};
    const MetalLibrary library = or_throw(MetalLibrary::parse(or_throw(build_metallib(plain_msl))));
    return compare(device, paint(device, flat_color(library)), painted, 1);
}

std::string draw_with_validation(const Device& device) {
    return compare(device, paint(device, flat_color(), {.validate = true}), painted, 1);
}

std::string link_statically(const Device& device) {
    const MetalCode pixel{.stage = MetalStage::fragment,
                          .function = {library_with(linking_msl), "inverted"},
                          .static_functions = {invert()}};
    return compare(device, paint(device, pixel), inverse, 1);
}

std::string draw_with_a_binary_function(const Device& device) {
    const MetalCode pixel{.stage = MetalStage::fragment,
                          .function = {library_with(table_msl), "looked_up"},
                          .binary_functions = {invert()}};
    return compare(device, paint(device, pixel), inverse, 1);
}

std::string compute_with_a_binary_function(const Device& device) {
    const Buffer value = or_throw(device.create_buffer({.data = std::array{1.0F, 2.0F, 3.0F, 4.0F}}));
    Context& gpu = device.context();
    gpu.set_shader(Stage::compute, native_shader(device, {.stage = MetalStage::kernel,
                                                          .function = {library_with(table_msl), "call", {1, 1, 1}},
                                                          .binary_functions = {invert()}}));
    gpu.set_rw_buffer(Stage::compute, 0, value);
    gpu.dispatch(1);
    return compare<float>(device, value, {0, -1, -2, -3});
}

std::string draw_a_mesh(const Device& device) {
    const MetalLibrary library = library_with(mesh_msl);
    const Texture target = prepare_to_paint(device, flat_color());
    device.context().set_shader(
        Stage::vertex,
        native_shader(device, {MetalStage::mesh, {library, "emit", {3, 1, 1}}, {library, "pick", {1, 1, 1}}}));
    draw_mesh(device.context(), 1);
    return compare(device, target, painted, 1);
}

std::string run_a_tile_shader(const Device& device) {
    const Texture target = paint(device, flat_color());
    device.context().set_shader(Stage::vertex,
                                native_shader(device, {MetalStage::tile, {library_with(tile_msl), "invert_tile"}}));
    dispatch_tiles(device.context());
    return compare(device, target, inverse, 1);
}

template <bool MetalFeatures::*feature, std::string (*check)(const Device&)>
std::string if_it_has(Examination& examination) {
    const Device device = examination.open();
    if (!(metal_features(device).*feature)) throw NotTried{"this device lacks it"};
    return check(device);
}

constexpr Check native_checks[] = {
    {"draw with MSL and a constant", on_device<draw_with_msl>},
    {"draw with a metallib", on_device<draw_with_a_metallib>},
    {"draw with shader validation", if_it_has<&MetalFeatures::shader_validation, draw_with_validation>},
    {"link a function statically", on_device<link_statically>},
    {"draw with a binary function", if_it_has<&MetalFeatures::binary_linking_in_render, draw_with_a_binary_function>},
    {"compute with a binary function",
     if_it_has<&MetalFeatures::binary_linking_in_compute, compute_with_a_binary_function>},
    {"draw a mesh", if_it_has<&MetalFeatures::mesh_shaders, draw_a_mesh>},
    {"run a tile shader", if_it_has<&MetalFeatures::tile_shaders, run_a_tile_shader>},
    {"time Metal's compiler", time_metal_compiles},
};

}  // namespace

std::string check_binding(Examination& examination) {
    const Result<MetalBindingCheck> check = check_metal_binding();
    if (!check) throw NotTried{check.error().message};
    examination.note("methods", fmt::format("{} of {} methods agree with the Objective-C runtime",
                                            check->methods - check->faults.size(), check->methods));
    return fmt::format("{}", fmt::join(check->faults, "\n"));
}

std::span<const Check> metal_checks() {
    return native_checks;
}

}  // namespace planish::cli
