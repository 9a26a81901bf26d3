// SPDX-License-Identifier: GPL-2.0-or-later
/// Draws and clears. The context drops a setting that repeats the last, so each draw simply sets everything.
#include <algorithm>

#include "buffers.h"
#include "shaders.h"
#include "swap_chain.h"

namespace planish::obs {
namespace {

/// By gs_draw_mode.
constexpr Topology topologies[] = {Topology::points, Topology::lines, Topology::line_strip, Topology::triangles,
                                   Topology::triangle_strip};

gs_texture* color_target(const gs_device& device) {
    return device.target || !device.swap_chain ? device.target : device.swap_chain->color.get();
}

gs_zstencil_buffer* depth_target(const gs_device& device) {
    return device.zstencil || device.target || !device.swap_chain ? device.zstencil : device.swap_chain->zstencil.get();
}

TextureView target_view(const gs_device& device, const gs_texture& target) {
    return target.view(device.framebuffer_srgb).layer(device.target ? device.target_face : 0);
}

/// A BGRX target has an alpha channel in memory, which blending must read as 1.
BlendFactor with_opaque_target(BlendFactor factor) {
    if (factor == BlendFactor::dst_alpha) return BlendFactor::one;
    return factor == BlendFactor::inv_dst_alpha || factor == BlendFactor::src_alpha_saturate ? BlendFactor::zero
                                                                                             : factor;
}

void bind_blend(gs_device& device, const gs_texture& target) {
    BlendState state;
    TargetBlend& first = state.targets[0];
    if (device.blend.enabled) first = {device.blend.color, device.blend.alpha};
    first.write_mask = device.blend.write_mask;
    if (target.swizzle.alpha == Channel::one)
        first.color = {with_opaque_target(first.color.src), with_opaque_target(first.color.dst), first.color.op};
    device.gpu.set_blend(state);
}

void bind_fixed_state(gs_device& device, const gs_texture& target) {
    Context& gpu = device.gpu;
    const gs_zstencil_buffer* zstencil = depth_target(device);
    gpu.set_target(target_view(device, target), zstencil ? *zstencil->handle : Texture());
    bind_blend(device, target);

    DepthStencilState tests = device.depth_stencil;
    if (!zstencil || !device.depth_test) tests.depth = Compare::none;
    if (!zstencil || !zstencil->has_stencil || !device.stencil_test) tests.front = tests.back = {};
    gpu.set_depth_stencil(tests);

    const Cull cull = device.cull_mode == GS_BACK    ? Cull::back
                      : device.cull_mode == GS_FRONT ? Cull::front
                                                     : Cull::none;
    gpu.set_raster({.cull = cull, .front_counter_clockwise = true});
    const gs_rect& view = device.viewport;
    gpu.set_viewport({static_cast<float>(view.x), static_cast<float>(view.y), static_cast<float>(std::max(view.cx, 0)),
                      static_cast<float>(std::max(view.cy, 0))});
}

/// libobs does not clear the targets of its conversions, so a tile-based GPU would load them for nothing.
bool replaces_target(const gs_device& device, const gs_texture& target) {
    if (!device.vertex_shader->converts_format || !device.pixel_shader->converts_format) return false;
    const gs_rect& view = device.viewport;
    const bool reaches_all = view.x == 0 && view.y == 0 && view.cx == static_cast<int>(target.width) &&
                             view.cy == static_cast<int>(target.height) && !device.has_scissor &&
                             device.cull_mode == GS_NEITHER && !depth_target(device);
    return reaches_all && !device.blend.enabled && device.blend.write_mask == 0xF;
}

/// Effects compute `mul(position, ViewProj)`, so the matrix goes up by columns.
void set_view_projection(const gs_device& device, gs_shader_param& param) {
    matrix4 view, columns;
    gs_matrix_get(&view);
    const matrix4& projection = device.projection;
    const auto column = [&](vec4& out, int index) {
        const auto dot = [&](const vec4& row) {
            return row.x * projection.x.ptr[index] + row.y * projection.y.ptr[index] + row.z * projection.z.ptr[index] +
                   row.w * projection.t.ptr[index];
        };
        vec4_set(&out, dot(view.x), dot(view.y), dot(view.z), dot(view.t));
    };
    column(columns.x, 0);
    column(columns.y, 1);
    column(columns.z, 2);
    column(columns.t, 3);
    gs_shader_set_matrix4(&param, &columns);
}

}  // namespace
}  // namespace planish::obs

using namespace planish;
using namespace planish::obs;

PLANISH_OBS_EXPORT void device_draw(gs_device_t* device, gs_draw_mode mode, uint32_t first, uint32_t count) {
    const gs_texture* target = color_target(*device);
    const gs_vertex_buffer* vertices = device->vertex_buffer;
    const gs_index_buffer* indices = device->index_buffer;
    if (!device->vertex_shader || !device->pixel_shader) return void(refuse("gs_draw", "a shader is missing"));
    if (!target) return void(refuse("gs_draw", "there is no render target and no swap chain"));
    if (!vertices && count == 0) return void(refuse("gs_draw", "there is no vertex buffer and no count of vertices"));
    if (static_cast<size_t>(mode) >= std::size(topologies)) return void(refuse("gs_draw", "the mode is unknown"));

    if (gs_effect_t* effect = gs_get_effect()) gs_effect_update_params(effect);
    if (gs_shader_param* param = device->vertex_shader->view_projection) set_view_projection(*device, *param);
    bind(*device->vertex_shader);
    bind(*device->pixel_shader);
    bind(*device, vertices);
    bind_fixed_state(*device, *target);

    Context& gpu = device->gpu;
    if (mode == GS_TRIS && first == 0 && count == 3 && !indices && replaces_target(*device, *target))
        gpu.discard(target_view(*device, *target).mip(0));
    gpu.set_topology(topologies[mode]);
    const auto rest_of = [&](uint32_t total) { return total - std::min(first, total); };
    if (!indices) return gpu.draw(count ? count : rest_of(vertices->capacity), first);
    gpu.set_index_buffer(*indices->handle, indices->type == GS_UNSIGNED_SHORT ? IndexType::uint16 : IndexType::uint32);
    gpu.draw_indexed(count ? count : rest_of(indices->count), first);
}

PLANISH_OBS_EXPORT void device_clear(gs_device_t* device, uint32_t flags, const vec4* color, float depth,
                                     uint8_t stencil) {
    if (const gs_texture* target = color_target(*device); target && flags & GS_CLEAR_COLOR)
        device->gpu.clear(target_view(*device, *target), {color->x, color->y, color->z, color->w});
    if (const gs_zstencil_buffer* zstencil = depth_target(*device)) {
        device->gpu.clear_depth_stencil(
            *zstencil->handle, flags & GS_CLEAR_DEPTH ? std::optional(std::clamp(depth, 0.0F, 1.0F)) : std::nullopt,
            flags & GS_CLEAR_STENCIL && zstencil->has_stencil ? std::optional(stencil) : std::nullopt);
    }
}
