// SPDX-License-Identifier: GPL-2.0-or-later
/// A small target to draw on with libobs's gs_ calls, for what no stock plugin does.
#pragma once

#include <graphics/vec4.h>

#include "tests/gallery.h"

namespace planish::obs_host {

/// Holds the graphics lock. One unit is one pixel, and blending, culling and the depth test start off.
class Sheet {
public:
    static constexpr uint32_t size = 32;

    explicit Sheet(gs_zstencil_format depth = GS_ZS_NONE, gs_color_format format = GS_RGBA)
        : target_(gs_texrender_create(format, depth)) {
        gs_texrender_begin(target_, size, size);
        gs_ortho(0, size, 0, size, -10, 10);
        gs_blend_state_push();
        gs_enable_blending(false);
        gs_enable_depth_test(false);
        gs_set_cull_mode(GS_NEITHER);
        vec4 background;
        vec4_from_rgba(&background, 0x80604020);
        gs_clear(GS_CLEAR_COLOR | GS_CLEAR_DEPTH | GS_CLEAR_STENCIL, &background, 1, 0);
    }
    ~Sheet() {
        gs_blend_state_pop();
        gs_texrender_end(target_);
        gs_texrender_destroy(target_);
    }

    gs_texture_t* texture() const { return gs_texrender_get_texture(target_); }
    Picture picture() const { return read_back(texture()); }

    static void draw(gs_texture_t* texture, bool srgb = false, uint32_t edge = size,
                     gs_samplerstate_t* sampler = nullptr) {
        gs_effect_t* effect = obs_get_base_effect(OBS_EFFECT_DEFAULT);
        gs_eparam_t* image = gs_effect_get_param_by_name(effect, "image");
        (srgb ? gs_effect_set_texture_srgb : gs_effect_set_texture)(image, texture);
        gs_effect_set_next_sampler(image, sampler);
        while (gs_effect_loop(effect, "Draw")) gs_draw_sprite(texture, 0, edge, edge);
    }

    static void fill(uint32_t argb, float x, float y, float z = 0, uint32_t edge = 16) {
        gs_effect_t* effect = obs_get_base_effect(OBS_EFFECT_SOLID);
        gs_effect_set_color(gs_effect_get_param_by_name(effect, "color"), argb);
        gs_matrix_push();
        gs_matrix_translate3f(x, y, z);
        while (gs_effect_loop(effect, "Solid")) gs_draw_sprite(nullptr, 0, edge, edge);
        gs_matrix_pop();
    }

    /// Covers the sheet with a colour, an expression of `uv`. `set` gives the effect its parameters.
    static void shade(const std::string& declarations, const std::string& color,
                      const std::function<void(gs_effect_t*)>& set = {}) {
        gs_effect_t* effect = gs_effect_create(effect_text(declarations, color).c_str(), nullptr, nullptr);
        ASSERT_NE(effect, nullptr);
        if (set) set(effect);
        while (gs_effect_loop(effect, "Draw")) gs_draw_sprite(nullptr, 0, size, size);
        gs_effect_destroy(effect);
    }

    static std::string effect_text(const std::string& declarations, const std::string& color) {
        return declarations + R"(
            uniform float4x4 ViewProj;
            struct Corner { float4 position : POSITION; float2 uv : TEXCOORD0; };
            Corner place(Corner corner) {
                Corner placed;
                placed.position = mul(float4(corner.position.xyz, 1.0), ViewProj);
                placed.uv = corner.uv;
                return placed;
            }
            float4 paint(Corner corner) : TARGET { float2 uv = corner.uv; return )" +
               color + R"(; }
            technique Draw { pass { vertex_shader = place(corner); pixel_shader = paint(corner); } })";
    }

private:
    Graphics lock_;
    gs_texrender_t* target_;
};

/// The four samples of a pixel.
inline std::vector<uint16_t> pixel_at(const Picture& picture, uint32_t x, uint32_t y) {
    const auto first = picture.samples.begin() + 4 * (y * picture.width + x);
    return {first, first + 4};
}

}  // namespace planish::obs_host
