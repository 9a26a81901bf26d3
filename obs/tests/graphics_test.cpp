// SPDX-License-Identifier: GPL-2.0-or-later
/// libobs's gs_ calls one by one, against libobs-opengl.
#include <fmt/core.h>
#include <graphics/matrix4.h>

#include <random>

#include "tests/sheet.h"

namespace planish::obs_host {
namespace {

/// Noise. As halves or floats it lies between 1/8 and 1.
std::vector<uint8_t> noise(size_t bytes, uint32_t seed, uint32_t float_bytes = 0) {
    std::mt19937 random(seed);
    std::vector<uint8_t> data(bytes);
    for (size_t i = 0; i < bytes; ++i) {
        data[i] = random();
        if (float_bytes && i % float_bytes == float_bytes - 1) data[i] = float_bytes == 2 ? 0x30 + data[i] % 12 : 0x3E;
    }
    return data;
}

gs_texture_t* noise_texture(uint32_t edge, gs_color_format format, uint32_t flags = 0) {
    const bool halves = format == GS_RGBA16F || format == GS_RG16F || format == GS_R16F;
    const bool floats = format == GS_RGBA32F || format == GS_RG32F || format == GS_R32F;
    const std::vector<uint8_t> data = noise(edge * edge * gs_get_format_bpp(format) / 8, format,
                                            halves   ? 2
                                            : floats ? 4
                                                     : 0);
    const uint8_t* levels[] = {data.data()};
    return gs_texture_create(edge, edge, format, 1, levels, flags);
}

void set_image(gs_effect_t* effect, gs_texture_t* texture) {
    gs_effect_set_texture(gs_effect_get_param_by_name(effect, "image"), texture);
}

TEST(AsOpenGl, TextureFormats) {
    expect_as_opengl([](Session&, Gallery& gallery) {
        for (int number = GS_A8; number <= GS_RG16; ++number) {
            const auto format = static_cast<gs_color_format>(number);
            for (const bool srgb : {false, true}) {
                const Sheet sheet;
                gs_texture_t* texture = noise_texture(Sheet::size, format);
                Sheet::draw(texture, srgb);
                gallery[fmt::format("format {:2}{}", number, srgb ? " as sRGB" : "")] = sheet.picture();
                gs_texture_destroy(texture);
            }
        }
    });
}

TEST(AsOpenGl, TexturesAndSamplers) {
    expect_as_opengl([](Session&, Gallery& gallery) {
        const auto hang_sheet = [&](const std::string& name, const std::function<gs_texture_t*()>& draw) {
            const Sheet sheet;
            gs_texture_t* used = draw();
            gallery[name] = sheet.picture();
            (gs_get_texture_type(used) == GS_TEXTURE_2D   ? gs_texture_destroy
             : gs_get_texture_type(used) == GS_TEXTURE_3D ? gs_voltexture_destroy
                                                          : gs_cubetexture_destroy)(used);
        };
        const std::vector<uint8_t> bytes = noise(8192, 1);
        std::vector<const uint8_t*> parts;
        for (size_t i = 0; i < 6; ++i) parts.push_back(&bytes[i * 512]);
        const std::string linear = "sampler_state taps { Filter = Linear; AddressU = Clamp; AddressV = Clamp; };";

        hang_sheet("mips", [&] {
            gs_texture_t* texture = gs_texture_create(16, 16, GS_RGBA_UNORM, 3, parts.data(), 0);
            Sheet::shade(linear + "uniform texture2d image;", "image.Load(int3(int2(uv * 4.0), 2))",
                         [&](gs_effect_t* effect) { set_image(effect, texture); });
            return texture;
        });
        hang_sheet("volume", [&] {
            gs_texture_t* texture = gs_voltexture_create(4, 4, 4, GS_RGBA_UNORM, 1, parts.data(), 0);
            Sheet::shade(linear + "uniform texture3d image;", "image.Sample(taps, float3(uv, 0.25 + uv.x * 0.5))",
                         [&](gs_effect_t* effect) { set_image(effect, texture); });
            return texture;
        });
        hang_sheet("mapped, with a flip", [&] {
            gs_texture_t* texture = noise_texture(30, GS_BGRA, GS_DYNAMIC);
            Sheet::draw(texture, false, 30);
            gs_texture_set_image(texture, bytes.data(), 128, true);
            Sheet::draw(texture, false, 15);
            return texture;
        });
        hang_sheet("copied region", [&] {
            gs_texture_t *from = noise_texture(16, GS_RGBA), *to = noise_texture(32, GS_RGBA);
            gs_copy_texture_region(to, 9, 3, from, 2, 5, 11, 7);
            gs_texture_destroy(from);
            Sheet::draw(to);
            return to;
        });
        for (int address = GS_ADDRESS_CLAMP; address <= GS_ADDRESS_BORDER; ++address) {
            for (const gs_sample_filter filter : {GS_FILTER_POINT, GS_FILTER_LINEAR}) {
                hang_sheet(fmt::format("address mode {}, filter {}", address, int{filter}), [&] {
                    const auto mode = static_cast<gs_address_mode>(address);
                    const gs_sampler_info info{filter, mode, mode, mode, 1, 0};
                    gs_samplerstate_t* sampler = gs_samplerstate_create(&info);
                    gs_texture_t* texture = noise_texture(4, GS_RGBA_UNORM);
                    Sheet::shade(linear + "uniform texture2d image;", "image.Sample(taps, uv * 4.0 - 1.5)",
                                 [&](gs_effect_t* effect) {
                                     set_image(effect, texture);
                                     gs_effect_set_next_sampler(gs_effect_get_param_by_name(effect, "image"), sampler);
                                 });
                    gs_samplerstate_destroy(sampler);
                    return texture;
                });
            }
        }
    });
}

/// Five coloured points, in a buffer whose positions are flushed after it was made.
gs_vertbuffer_t* zigzag(float overshoot = 0) {
    gs_vb_data* data = gs_vbdata_create();
    data->num = 5;
    data->points = static_cast<vec3*>(bzalloc(5 * sizeof(vec3)));
    data->colors = static_cast<uint32_t*>(bmemdup(noise(20, 2).data(), 20));
    gs_vertbuffer_t* buffer = gs_vertexbuffer_create(data, GS_DYNAMIC);
    for (int i = 0; i < 5; ++i)
        vec3_set(&data->points[i], 2.4F + 6.3F * i, i % 2 ? 27.7F + overshoot : 3.6F + i - overshoot, 0);
    gs_vertexbuffer_flush(buffer);
    return buffer;
}

void draw_colored(gs_vertbuffer_t* vertices, gs_indexbuffer_t* indices, gs_draw_mode mode, uint32_t first = 0,
                  uint32_t count = 0) {
    gs_effect_t* effect = obs_get_base_effect(OBS_EFFECT_SOLID);
    gs_effect_set_color(gs_effect_get_param_by_name(effect, "color"), 0xFFFFFFFF);
    gs_load_vertexbuffer(vertices);
    gs_load_indexbuffer(indices);
    while (gs_effect_loop(effect, "SolidColored")) gs_draw(mode, first, count);
    gs_load_indexbuffer(nullptr);
    gs_load_vertexbuffer(nullptr);
    gs_indexbuffer_destroy(indices);
    gs_vertexbuffer_destroy(vertices);
}

TEST(AsOpenGl, GeometryAndFixedState) {
    expect_as_opengl([](Session&, Gallery& gallery) {
        const auto hang_sheet = [&](const std::string& name, const std::function<void()>& draw,
                                    gs_zstencil_format depth = GS_ZS_NONE) {
            const Sheet sheet(depth);
            draw();
            gallery[name] = sheet.picture();
        };
        for (const gs_draw_mode mode : {GS_POINTS, GS_LINES, GS_LINESTRIP, GS_TRIS, GS_TRISTRIP}) {
            // OpenGL and Vulkan differ in whether a line covers the pixel at its end, so lines end off the sheet.
            const float overshoot = mode == GS_LINES || mode == GS_LINESTRIP ? 12 : 0;
            hang_sheet(fmt::format("draw mode {}", int{mode}), [&] { draw_colored(zigzag(overshoot), nullptr, mode); });
        }
        for (const gs_cull_mode cull : {GS_BACK, GS_FRONT}) {
            hang_sheet(fmt::format("indexed, cull mode {}", int{cull}), [&] {
                const uint16_t order[] = {0, 0, 0, 0, 1, 2, 2, 4, 3};
                gs_set_cull_mode(cull);
                draw_colored(zigzag(), gs_indexbuffer_create(GS_UNSIGNED_SHORT, bmemdup(order, sizeof order), 9, 0),
                             GS_TRIS, 3, 6);
            });
        }
        hang_sheet("viewport, scissor and mask", [] {
            const gs_rect scissor{6, 2, 12, 20};
            gs_set_viewport(4, 8, 24, 16);
            gs_set_scissor_rect(&scissor);
            gs_enable_color(true, false, true, false);
            Sheet::fill(0xFFF0E0D0, 0, 0, 0, 24);
            gs_enable_color(true, true, true, true);
            gs_set_scissor_rect(nullptr);
        });
        hang_sheet("perspective", [] {
            gs_frustum(-1, 3, -2, 2, 1, 20);
            Sheet::fill(0xFFF0E0D0, -2, -4, -4, 8);
        });
        for (int factor = GS_BLEND_ZERO; factor <= GS_BLEND_SRCALPHASAT; ++factor) {
            hang_sheet(fmt::format("blend factor {:2}", factor), [&] {
                gs_enable_blending(true);
                gs_blend_function_separate(gs_blend_type(factor), GS_BLEND_SRCALPHA, GS_BLEND_ONE, GS_BLEND_ZERO);
                gs_blend_op(gs_blend_op_type(factor % 3));
                Sheet::fill(0xC0A0F090, 4, 8);
            });
        }
        for (int format = GS_Z16; format <= GS_Z32F_S8X24; ++format) {
            hang_sheet(
                fmt::format("depth format {}", format),
                [] {
                    gs_enable_depth_test(true);
                    gs_depth_function(GS_LESS);
                    Sheet::fill(0xFFFF0000, 2, 2, 0);
                    Sheet::fill(0xFF00FF00, 8, 8, -3);
                    Sheet::fill(0xFF0000FF, 14, 4, 3);
                    gs_enable_depth_test(false);
                },
                gs_zstencil_format(format));
        }
        hang_sheet("GLSL's names", [] {
            Sheet::shade("float fract(float2 own) { return own.x; }",
                         "vec4(mod(-uv.x, 0.3), mix(0.2, 0.9, uv.y), fract(uv), inversesqrt(1.0 + uv.x))");
        });
        hang_sheet("uniforms", [] {
            Sheet::shade(
                "uniform bool flip; uniform int2 cell; uniform float3 tint; uniform float4x4 turn; uniform float gain "
                "= 0.5;",
                "mul(float4(tint * (flip ? uv.y : uv.x), gain), turn) + float(cell.x * 2 + cell.y) / 64.0",
                [](gs_effect_t* effect) {
                    const auto set = [&](const char* name, const auto& value) {
                        gs_effect_set_val(gs_effect_get_param_by_name(effect, name), &value, sizeof value);
                    };
                    set("flip", 1);
                    set("cell", std::array{3, -2});
                    set("tint", std::array{0.9F, 0.5F, 0.2F});
                    set("turn", std::array<float, 16>{0, 1, 0, 0, 0, 0, 1, 0.5F, 1, 0, 0, 0, 0, 0, 0, 1});
                });
        });
    });
}

}  // namespace
}  // namespace planish::obs_host
