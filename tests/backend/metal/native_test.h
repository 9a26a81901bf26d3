#pragma once

#include "backend/metal/metal_test.h"
#include "planish/metal.h"

namespace planish::test {

inline MetalLibrary msl(const std::string& text) {
    return MetalLibrary::parse("#include <metal_stdlib>\nusing namespace metal;\n" + text).value();
}

/// One library for most tests, since the simulator pays for each.
inline const MetalLibrary& native_library() {
    static const MetalLibrary library = msl(R"(
        constant float gain [[function_constant(0)]];
        constant half3 shift [[function_constant(7)]];
        constant bool doubles [[function_constant(2)]];
        constant bool doubled = is_function_constant_defined(doubles) && doubles;

        struct Corner { float4 position [[position]]; float4 color; };
        struct Vertex { float2 position [[attribute(0)]]; float4 color [[attribute(3)]]; };

        [[visible]] float4 grade(float4 color);
        [[visible]] uint twist(uint value);

        vertex Corner cover(uint id [[vertex_id]]) {
            return {float4(id == 1 ? 3.0 : -1.0, id == 2 ? -3.0 : 1.0, 0.0, 1.0), float4(0.2)};
        }
        vertex Corner place(Vertex in [[stage_in]], constant float2& offset [[buffer(1)]]) {
            return {float4(in.position + offset, 0.0, 1.0), in.color * gain};
        }
        fragment float4 pass(Corner in [[stage_in]]) { return in.color; }
        fragment float4 graded(Corner in [[stage_in]], texture2d<float> image [[texture(2)]], sampler near [[sampler(1)]],
                               constant float4& spare [[buffer(4)]]) {
            return grade(in.color + image.sample(near, float2(0.5)) + float4(float3(shift), 0.0));
        }
        fragment float4 chosen(constant uint& which [[buffer(0)]], visible_function_table<float4(float4)> table [[buffer(1)]]) {
            return table[which](float4(0.2, 0.4, 0.6, 0.8));
        }
        kernel void scale(uint i [[thread_position_in_grid]], const device uint* from [[buffer(0)]], device uint2* to [[buffer(1)]]) {
            to[i] = uint2(twist(from[i]) * (doubled ? 2u : 1u), i);
        }
        kernel void apply(visible_function_table<float4(float4)> table [[buffer(2)]], device float4* values [[buffer(0)]]) {
            values[0] = table[1](table[0](values[0]));
        }

        struct Meshlet { float4 color; };
        using Strip = mesh<Corner, void, 3, 1, topology::triangle>;
        [[object]] void pick(object_data Meshlet& meshlet [[payload]], mesh_grid_properties grid, constant float4& color [[buffer(0)]]) {
            meshlet.color = color;
            grid.set_threadgroups_per_grid(uint3(2, 1, 1));
        }
        // Group n holds the centre of pixel n of a row of four.
        [[mesh]] void columns(Strip out, const object_data Meshlet& meshlet [[payload]], constant float4& color [[buffer(0)]],
                              uint i [[thread_index_in_threadgroup]], uint group [[threadgroup_position_in_grid]]) {
            const float left = float(group) * 0.5 - 1.0;
            out.set_vertex(i, {float4(left + (i == 1 ? 0.6 : 0.0), i == 2 ? -3.0 : 1.0, 0.0, 1.0), meshlet.color + color * float(group)});
            out.set_index(i, uchar(i));
            out.set_primitive_count(1);
        }

        struct Pixel { half4 color [[color(0)]]; };
        kernel void add_to_tile(imageblock<Pixel, imageblock_layout_implicit> block, constant float4& amount [[buffer(0)]],
                                ushort2 at [[thread_position_in_threadgroup]]) {
            Pixel pixel = block.read(at);
            pixel.color += half4(amount);
            block.write(pixel, at);
        })");
    return library;
}

inline const MetalLibrary& visible_library() {
    static const MetalLibrary library = msl(R"(
        constant float gain [[function_constant(5)]];
        [[visible]] float4 grade(float4 color) { return color.bgra * gain; }
        [[visible]] float4 invert(float4 color) { return 1.0 - color; }
        [[visible]] float4 halve(float4 color) { return color * 0.5; }
        [[visible]] uint twist(uint value) { return value + 100u; })");
    return library;
}

class NativeTest : public MetalTest {
protected:
    static MetalFunction function(const char* name, std::array<uint32_t, 3> threads = {}) {
        return {native_library(), name, threads};
    }
    static MetalFunction visible(const char* name) { return {visible_library(), name}; }

    Shader native(MetalCode code, const ShaderDesc& desc = {}) {
        return device().create_shader(metal_shader(std::move(code)).value(), desc).value();
    }
    Shader native_cover() { return native({MetalStage::vertex, function("cover")}); }
    Shader native_pass() { return native({MetalStage::fragment, function("pass")}); }

    /// The one error that the work so far has given, as "name: message".
    std::string only_error() {
        gpu().finish();
        const std::vector<Error> errors = take_errors();
        EXPECT_EQ(errors.size(), 1U);
        return errors.empty() ? "" : std::string(to_string(errors[0].code)) + ": " + errors[0].message;
    }

    // Each of these does some work, and checks its result.

    void draw_with_constants_and_a_static_function() {
        const float vertices[][6] = {{-1, 1, 0.1F, 0, 0, 0.5F}, {3, 1, 0.1F, 0, 0, 0.5F}, {-1, -3, 0.1F, 0, 0, 0.5F}};
        const OptionValue gain[] = {{"gain", 2}};
        const Texture out = target(2, 1);
        gpu().set_target(out);
        gpu().set_shaders(native({MetalStage::vertex, function("place")}, {.options = gain}),
                          native({.stage = MetalStage::fragment,
                                  .function = function("graded"),
                                  .constants = {{"shift", {0.25, 0, 0.75}}, {"gain", {0.8}}},
                                  .static_functions = {visible("grade")}}));
        gpu().set_input_layout(
            layout({{metal_attribute, 0, Format::rg32_float}, {metal_attribute, 3, Format::rgba32_float}}));
        gpu().set_vertex_buffer(0, buffer({.data = vertices}), sizeof vertices[0]);
        gpu().set_constant_buffer(Stage::vertex, 1, buffer({.data = std::array{1.0F, 0.0F}}));
        gpu().set_texture(Stage::pixel, 2, texture({.data = Rgba{0, 255, 0, 0}}));
        gpu().set_sampler(Stage::pixel, 1, sampler({}));
        gpu().draw(3);
        // (0.2 + 0.25, 1, 0.75, 1), with red and blue swapped, times 0.8.
        EXPECT_THAT(read<Rgba>(out), ::testing::ElementsAre(Rgba{}, Rgba{153, 204, 92, 204}));
    }

    void dispatch_with_a_constant_and_a_static_function() {
        const Buffer out = buffer({.size = 32});
        gpu().set_shader(Stage::compute, native({.stage = MetalStage::kernel,
                                                 .function = function("scale", {2, 1, 1}),
                                                 .constants = {{"doubles", {1}}},
                                                 .static_functions = {visible("twist")}}));
        gpu().set_constant_buffer(Stage::compute, 0, buffer({.data = std::array{1, 2, 3, 4}}));
        gpu().set_rw_buffer(Stage::compute, 1, out);
        gpu().dispatch(2);
        EXPECT_THAT(read<uint32_t>(out), ::testing::ElementsAre(202, 0, 204, 1, 206, 2, 208, 3));
    }

    void call_binary_functions() {
        const Buffer values = buffer({.data = Float4{0, 1, 2, 3}});
        gpu().set_shader(Stage::compute, native({.stage = MetalStage::kernel,
                                                 .function = function("apply", {1, 1, 1}),
                                                 .binary_functions = {visible("invert"), visible("halve")}}));
        gpu().set_rw_buffer(Stage::compute, 0, values);
        gpu().dispatch(1);
        EXPECT_THAT(read<float>(values), ::testing::ElementsAre(0.5, 0, -0.5, -1));

        gpu().set_shaders(cover(), native({.stage = MetalStage::fragment,
                                           .function = function("chosen"),
                                           .binary_functions = {visible("halve"), visible("invert")}}));
        gpu().set_constant_buffer(Stage::pixel, 0, buffer({.data = 1}));
        for (const Format format : {Format::rgba8_unorm, Format::rgba8_snorm}) {
            const Texture out = target(1, 1, format);
            gpu().set_target(out);
            gpu().draw(3);
            EXPECT_EQ(read<Rgba>(out)[0],
                      (format == Format::rgba8_unorm ? Rgba{204, 153, 102, 51} : Rgba{102, 76, 51, 25}));
        }
    }

    void draw_meshes() {
        const Texture out = target(4, 1);
        gpu().set_target(out);
        gpu().set_shaders(native({MetalStage::mesh, function("columns", {3, 1, 1}), function("pick", {1, 1, 1})}),
                          native_pass());
        gpu().set_constant_buffer(Stage::vertex, 0, buffer({.data = Float4{0.2F, 0, 0, 0.4F}}));
        draw_mesh(gpu(), 1);
        EXPECT_THAT(read<Rgba>(out), ::testing::ElementsAre(Rgba{51, 0, 0, 102}, Rgba{102, 0, 0, 204}, Rgba{}, Rgba{}));
    }

    void run_a_tile_shader_between_draws() {
        const Shader tile = native({MetalStage::tile, function("add_to_tile")});
        const Texture before = target(40, 1), out = target(40, 1);
        gpu().set_constant_buffer(Stage::vertex, 0, buffer({.data = Float4{0.2F, 0.4F, 0, 0}}));
        gpu().set_shaders(native_cover(), native_pass());
        const Shader vertex = native_cover();
        // The second time, nothing is new, and the two passes could otherwise share an encoder.
        for (int round = 0; round < 2; ++round) {
            gpu().set_blend({});
            for (const Texture each : {before, out}) {
                gpu().set_target(each);
                gpu().draw(3);
            }
            gpu().set_shader(Stage::vertex, tile);
            dispatch_tiles(gpu());
            gpu().set_shader(Stage::vertex, vertex);
            gpu().set_blend({.targets = {{{.color = {BlendFactor::one, BlendFactor::one}}}}});
            gpu().draw(3);
            EXPECT_THAT(read<Rgba>(before), ::testing::Each(Rgba{51, 51, 51, 51}));
            EXPECT_THAT(read<Rgba>(out), ::testing::Each(Rgba{153, 204, 102, 51}));
        }
    }
};

}  // namespace planish::test
