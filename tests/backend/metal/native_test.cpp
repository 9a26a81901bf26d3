#include "backend/metal/native_test.h"

#include <cmath>

#include "backend/metal/compile/data_types.h"
#include "planish/bundle.h"

namespace planish::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

auto is_error(const char* name, const char* words) {
    return AllOf(StartsWith(name), HasSubstr(words));
}

class NativeShaders : public NativeTest {
protected:
    /// The error of a dispatch with a kernel `run` that has these parameters.
    std::string fault_of_kernel(const std::string& declarations, const std::string& parameters) {
        const MetalLibrary library = msl(declarations + "kernel void run(" + parameters + ") {}");
        gpu().set_shader(Stage::compute, native({MetalStage::kernel, {library, "run", {1, 1, 1}}}));
        gpu().dispatch(1);
        return only_error();
    }

    std::string fault_of_draw(MetalCode vertex, MetalCode pixel) {
        gpu().set_target(target());
        gpu().set_shaders(native(std::move(vertex)), native(std::move(pixel)));
        gpu().draw(3);
        return only_error();
    }
    std::string fault_of_pixel(MetalCode pixel) {
        return fault_of_draw({MetalStage::vertex, function("cover")}, std::move(pixel));
    }
};
PLANISH_ON_EACH_METAL(NativeShaders);

TEST_P(NativeShaders, DrawWithConstantsAndAStaticFunction) {
    draw_with_constants_and_a_static_function();
}

TEST_P(NativeShaders, DispatchWithAConstantAndAStaticFunction) {
    dispatch_with_a_constant_and_a_static_function();
}

TEST_P(NativeShaders, CallBinaryFunctionsInTheOrderGiven) {
    call_binary_functions();
}

TEST_P(NativeShaders, CallBinaryFunctionsOfOneNameFromTwoLibraries) {
    const MetalLibrary other = msl("[[visible]] float4 invert(float4 color) { return color * -3.0; }");
    const Buffer values = buffer({.data = Float4{0, 1, 2, 3}});
    gpu().set_shader(Stage::compute, native({.stage = MetalStage::kernel,
                                             .function = function("apply", {1, 1, 1}),
                                             .binary_functions = {visible("invert"), {other, "invert"}}}));
    gpu().set_rw_buffer(Stage::compute, 0, values);
    gpu().dispatch(1);
    EXPECT_THAT(read<float>(values), ElementsAre(-3, 0, 3, 6));
}

TEST_P(NativeShaders, HaveTheNewestLanguageAndBuffersOfAnySize) {
    const MetalLibrary library = msl(R"(
        struct Table { uint words[20000]; };
        kernel void look_up(const device Table& table [[buffer(0)]], device uint2& out [[buffer(1)]],
                            texture2d<float, access::write> unbound [[texture(2)]]) {
            out = uint2(table.words[19999], uint(__METAL_VERSION__));
            unbound.write(float4(1.0), uint2(0));
        })");
    std::vector<uint32_t> words(20000);
    words.back() = 7;
    const Buffer out = buffer({.size = 8});
    gpu().set_shader(Stage::compute, native({MetalStage::kernel, {library, "look_up", {1, 1, 1}}}));
    gpu().set_constant_buffer(Stage::compute, 0, buffer({.data = words}));
    gpu().set_rw_buffer(Stage::compute, 1, out);
    gpu().dispatch(1);
    const bool has_metal4 = device().info().backend == Backend::metal4;
    EXPECT_THAT(read<uint32_t>(out), ElementsAre(7, ::testing::Ge(has_metal4 ? 400 : 310)));
}

TEST_P(NativeShaders, DrawMeshes) {
    draw_meshes();
}

TEST_P(NativeShaders, DrawMeshesIntoDepthAlone) {
    const Texture depth = target(4, 1, Format::d32_float);
    gpu().clear_depth_stencil(depth, 1);
    gpu().set_targets({.depth = depth});
    gpu().set_depth_stencil({.depth = Compare::less, .depth_write = true});
    gpu().set_shaders(native({MetalStage::mesh, function("columns", {3, 1, 1}), function("pick", {1, 1, 1})}), {});
    gpu().set_constant_buffer(Stage::vertex, 0, buffer({.size = 16}));
    draw_mesh(gpu(), 1);
    EXPECT_THAT(read<float>(depth), ElementsAre(0, 0, 1, 1));
}

TEST_P(NativeShaders, DrawWhateverTheDeviceDoesWithLateShaders) {
    for (const auto& [stalls, force] :
         {std::pair(StallPolicy::skip, Force::none), {StallPolicy::ladder, Force::generic}}) {
        close();
        desc_.stalls = stalls;
        desc_.force = force;
        draw_with_constants_and_a_static_function();
        dispatch_with_a_constant_and_a_static_function();
        draw_meshes();
    }
}

TEST_P(NativeShaders, KeepTheirBindingsWhenATimestampSplitsThePass) {
    const Shader mesh = native({MetalStage::mesh, function("columns", {3, 1, 1}), function("pick", {1, 1, 1})});
    const Shader tile = native({MetalStage::tile, function("add_to_tile")});
    const Texture out = target(4, 1);
    gpu().clear(out, {0, 0.2F, 0, 0});
    gpu().set_target(out);
    gpu().set_blend({.targets = {{{.color = {BlendFactor::one, BlendFactor::one}}}}});
    gpu().set_constant_buffer(Stage::vertex, 0, buffer({.data = Float4{0.2F, 0, 0, 0}}));
    gpu().set_shaders(tile, native_pass());
    const auto twice = [&](const auto& work) {
        work();
        gpu().end_query(device().create_query(QueryType::timestamp).value());
        work();
    };
    twice([&] { dispatch_tiles(gpu()); });
    gpu().set_shader(Stage::vertex, mesh);
    twice([&] { draw_mesh(gpu(), 1); });
    EXPECT_THAT(read<Rgba>(out),
                ElementsAre(Rgba{204, 51, 0, 0}, Rgba{255, 51, 0, 0}, Rgba{102, 51, 0, 0}, Rgba{102, 51, 0, 0}));
}

TEST_P(NativeShaders, ComeBackFromABundle) {
    const ShaderCode shaders[] = {metal_shader({MetalStage::vertex, function("cover")}).value(),
                                  metal_shader({.stage = MetalStage::fragment,
                                                .function = function("graded"),
                                                .constants = {{"shift", {0, 0.125, 0}}, {"gain", {2}}},
                                                .static_functions = {visible("grade")}})
                                      .value()};
    const Bundle bundle = Bundle::parse(Bundle::build(shaders).value().bytes()).value();
    const Texture out = target();
    gpu().set_target(out);
    gpu().set_shaders(device().create_shader(bundle.shader("cover").value()).value(),
                      device().create_shader(bundle.shader("graded").value()).value());
    gpu().draw(3);
    EXPECT_THAT(read<Rgba>(out), ElementsAre(Rgba{102, 166, 102, 102}));
}

TEST_P(NativeShaders, RunATileShaderBetweenDraws) {
    run_a_tile_shader_between_draws();
}

TEST_P(NativeShaders, MeetTranslatedShadersByLocation) {
    const MetalLibrary library = msl(R"(
        struct Corner { float4 position [[position]]; float2 uv [[user(locn0)]]; };
        vertex Corner cover(uint id [[vertex_id]]) {
            return {float4(id == 1 ? 3.0 : -1.0, id == 2 ? -3.0 : 1.0, 0.0, 1.0), float2(3.0, 4.0)};
        }
        fragment float2 show(Corner in [[stage_in]]) { return in.uv; })");
    const Texture out = target(1, 1, Format::rg32_float);
    gpu().set_target(out);
    gpu().set_shaders(cover(), native({MetalStage::fragment, {library, "show"}}));
    gpu().draw(3);
    EXPECT_THAT(read<float>(out), ElementsAre(0.5, 0.5));
    gpu().set_shaders(native({MetalStage::vertex, {library, "cover"}}),
                      shader(Stage::pixel, "float2 main(float2 uv : TEXCOORD) : SV_Target { return uv; }"));
    gpu().draw(3);
    EXPECT_THAT(read<float>(out), ElementsAre(3, 4));
}

TEST_P(NativeShaders, TellTheirBindingsOncePrepared) {
    const Shader pixel = native({.stage = MetalStage::fragment,
                                 .function = function("graded"),
                                 .constants = {{"shift", {0, 0, 0}}, {"gain", {1}}},
                                 .static_functions = {visible("grade")}});
    const DrawSetup setup{.vertex = native_cover(), .pixel = pixel, .colors = {Format::rgba8_unorm}};
    EXPECT_EQ(metal_bindings(device(), pixel), nullptr);
    gpu().prepare(setup);
    device().wait_for_compiles();
    std::vector<std::tuple<std::string, ResourceKind, uint32_t>> told;
    for (const Resource& each : *metal_bindings(device(), pixel)) told.emplace_back(each.name, each.kind, each.slot);
    EXPECT_THAT(told, ::testing::UnorderedElementsAre(std::tuple("spare", ResourceKind::constant_buffer, 4),
                                                      std::tuple("image", ResourceKind::texture, 2),
                                                      std::tuple("near", ResourceKind::sampler, 1)));
    const Texture out = target();
    gpu().set_target(out);
    gpu().set_shaders(setup.vertex, pixel);
    gpu().draw(3);
    EXPECT_THAT(read<Rgba>(out), ElementsAre(Rgba{51, 51, 51, 51}));
    EXPECT_EQ(device().stall_report().count, 0U);
}

TEST_P(NativeShaders, ABindingThatDoesNotMatchIsNamed) {
    const Buffer numbers = buffer({.size = 16});
    gpu().set_shader(Stage::compute, native({.stage = MetalStage::kernel,
                                             .function = function("scale", {1, 1, 1}),
                                             .static_functions = {visible("twist")}}));
    const auto fault = [&] {
        gpu().dispatch(1);
        return only_error();
    };
    EXPECT_THAT(fault(),
                is_error("binding-mismatch", "'from', [[buffer(0)]] of shader 'scale', needs 4 bytes and has 0"));
    gpu().set_constant_buffer(Stage::compute, 0, buffer({.size = 2}));
    EXPECT_THAT(fault(), is_error("short-constant-buffer", "'from' (b0) of shader 'scale' takes 4 bytes"));
    gpu().set_constant_buffer(Stage::compute, 0, numbers);
    EXPECT_THAT(fault(), is_error("binding-mismatch", "'to', [[buffer(1)]]"));
    gpu().set_rw_buffer(Stage::compute, 1, buffer({.size = 4}));
    EXPECT_THAT(fault(), is_error("binding-mismatch", "needs 8 bytes and has 4"));

    const MetalCode graded{.stage = MetalStage::fragment,
                           .function = function("graded"),
                           .constants = {{"shift", {0, 0, 0}}, {"gain", {1}}},
                           .static_functions = {visible("grade")}};
    gpu().set_texture(Stage::pixel, 2, texture({.format = Format::r32_uint}));
    EXPECT_THAT(fault_of_pixel(graded), is_error("binding-mismatch", "'image' (t2) of shader 'graded' reads float"));
    gpu().set_texture(Stage::pixel, 2, texture({.type = TextureType::texture_3d}));
    EXPECT_THAT(fault_of_pixel(graded), is_error("binding-mismatch", "is not the Texture2D"));
    gpu().set_texture(Stage::pixel, 2, texture({}));
    gpu().set_sampler(Stage::pixel, 1, sampler({.lod_bias = 1}));
    EXPECT_THAT(fault_of_pixel(graded), is_error("unsupported-feature", "no LOD bias"));
    EXPECT_THAT(fault_of_pixel({MetalStage::fragment, function("chosen")}),
                is_error("binding-mismatch", "no binary_functions"));
    EXPECT_THAT(
        fault_of_pixel(
            {.stage = MetalStage::fragment, .function = function("pass"), .binary_functions = {visible("halve")}}),
        is_error("binding-mismatch", "no visible_function_table"));
}

TEST_P(NativeShaders, ABindingThatPlanishCannotMakeIsNamed) {
    EXPECT_THAT(
        fault_of_kernel("struct Root { device uint* data; };", "constant Root& top_level_global_ab [[buffer(2)]]"),
        is_error("unsupported-feature", "Metal Shader Converter"));
    EXPECT_THAT(
        fault_of_kernel("", "device uint* counts [[buffer(0)]], texture2d<float, access::write> out [[texture(0)]]"),
        is_error("binding-mismatch", "'out' of shader 'run' needs the same slot as 'counts'"));
    EXPECT_THAT(fault_of_kernel("", "threadgroup float* sums [[threadgroup(0)]]"),
                is_error("unsupported-feature", "'sums'"));
    EXPECT_THAT(fault_of_kernel("", "texture1d<float> ramp [[texture(0)]]"), is_error("unsupported-feature", "1D"));
    EXPECT_THAT(fault_of_kernel("", "constant uint& last [[buffer(20)]]"), is_error("out-of-bounds", "'last'"));
}

TEST_P(NativeShaders, WhatMetalRefusesIsNamed) {
    const auto graded = [](std::vector<MetalConstant> constants, std::vector<MetalFunction> linked) {
        return MetalCode{MetalStage::fragment, function("graded"), {}, std::move(constants), std::move(linked)};
    };
    EXPECT_THAT(fault_of_kernel("", "Nonsense it"), is_error("invalid-shader", "Metal cannot compile 'run'"));
    EXPECT_THAT(fault_of_pixel({MetalStage::fragment, function("gradd")}),
                is_error("unknown-entry-point", "did you mean 'graded'?"));
    EXPECT_THAT(fault_of_pixel({MetalStage::fragment, function("cover")}),
                is_error("stage-mismatch", "not declared fragment"));
    EXPECT_THAT(fault_of_pixel(graded({{"shift", {0, 0, 0}}}, {})), is_error("stage-mismatch", "grade"));
    EXPECT_THAT(fault_of_pixel(graded({{"shift", {0, 0, 0}}}, {visible("grade")})),
                is_error("invalid-argument", "'gain' of 'graded' is float and has no value"));
    EXPECT_THAT(fault_of_pixel(graded({{"shift", {0}}}, {})), is_error("invalid-argument", "is half3"));
    EXPECT_THAT(fault_of_pixel(graded({{"shift", {0, 0, 0}}, {"shifts", {0}}}, {})),
                is_error("unknown-uniform", "did you mean 'shift'?"));
    EXPECT_THAT(fault_of_pixel(graded({{"shift", {0, 0, 0}}}, {function("pass")})),
                is_error("stage-mismatch", "[[visible]]"));

    gpu().set_input_layout(layout({{metal_attribute, 0, Format::rg32_float}}));
    gpu().set_target(target());
    const OptionValue gain[] = {{"gain", 1}};
    gpu().set_shaders(native({MetalStage::vertex, function("place")}, {.options = gain}), native_pass());
    gpu().draw(3);
    EXPECT_THAT(only_error(), HasSubstr("color"));
    const MetalLibrary plain =
        msl("struct In { float4 at [[attribute(5)]]; }; vertex float4 move(In in [[stage_in]]) { return in.at; }");
    EXPECT_THAT(fault_of_draw({MetalStage::vertex, {plain, "move"}}, {MetalStage::fragment, function("pass")}),
                is_error("input-layout-mismatch", "add ATTRIBUTE5"));
}

TEST_P(NativeShaders, EachKindHasItsOwnCall) {
    const MetalCode mesh{MetalStage::mesh, function("columns", {3, 1, 1}), function("pick", {1, 1, 1})};
    EXPECT_THAT(fault_of_draw(mesh, {MetalStage::fragment, function("pass")}),
                is_error("stage-mismatch", "call draw_mesh"));
    dispatch_tiles(gpu());
    EXPECT_THAT(only_error(), is_error("stage-mismatch", "'columns', is no tile shader"));
    draw_mesh(gpu(), 65536);
    EXPECT_THAT(only_error(), StartsWith("out-of-bounds"));
    gpu().set_shader(Stage::vertex, cover());
    draw_mesh(gpu(), 1);
    EXPECT_THAT(only_error(), is_error("stage-mismatch", "is no mesh shader"));
    gpu().set_constant_buffer(Stage::vertex, 0, buffer({.size = 16}));
    gpu().set_shader(Stage::vertex, native({MetalStage::tile, function("add_to_tile", {64, 1, 1})}));
    dispatch_tiles(gpu());
    EXPECT_THAT(only_error(), is_error("unsupported-feature", "more threads than this pass's tiles"));
}

TEST(NativeConstants, AreLaidOutAsMetalsTypes) {
    const auto packed = [](std::vector<double> values, mtl::NSUInteger type) -> std::optional<uint64_t> {
        std::array<std::byte, 16> bytes{};
        if (!backend::metal::pack(values, static_cast<mtl::MTLDataType>(type), bytes)) return {};
        return std::bit_cast<std::array<uint64_t, 2>>(bytes)[0];
    };
    // The halves are IEEE 754's: one, the largest, the smallest, and a tie that rounds to even.
    EXPECT_EQ(packed({1, -65504, std::ldexp(1, -24), 2049}, mtl::MTLDataTypeHalf + 3), 0x6800'0001'FBFF'3C00);
    EXPECT_EQ(packed({1e9, 0, 1.9999}, mtl::MTLDataTypeHalf + 2), 0x4000'0000'7C00);
    EXPECT_EQ(packed({-1, 2}, mtl::MTLDataTypeShort + 1), 0x0002'FFFF);
    EXPECT_EQ(packed({0, 7}, mtl::MTLDataTypeBool + 1), 0x0100);
    EXPECT_EQ(packed({4294967295.0}, mtl::MTLDataTypeUInt), 0xFFFFFFFF);
    for (const double misfit : {256.0, -1.0, 0.5, std::nan("")}) EXPECT_FALSE(packed({misfit}, mtl::MTLDataTypeUChar));
}

class NativeOnVulkan : public DeviceTest {
protected:
    NativeOnVulkan() { desc_.backend = Backend::vulkan; }
};

TEST_F(NativeOnVulkan, EveryFeatureIsANamedError) {
    const MetalFeatures features = metal_features(device());
    EXPECT_FALSE(features.native_shaders || features.mesh_shaders || features.tile_shaders);
    EXPECT_EQ(
        device().create_shader(metal_shader({MetalStage::vertex, {native_library(), "cover"}}).value()).error().code,
        ErrorCode::unsupported_feature);
    EXPECT_EQ(device().create_shader(compile(tint_hlsl, Stage::pixel), {.validate = true}).error().code,
              ErrorCode::unsupported_feature);
    draw_mesh(gpu(), 1);
    dispatch_tiles(gpu());
    const auto unsupported = ::testing::Field(&Error::code, ErrorCode::unsupported_feature);
    EXPECT_THAT(take_errors(), ElementsAre(unsupported, unsupported));
}

}  // namespace
}  // namespace planish::test
