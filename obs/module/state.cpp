// SPDX-License-Identifier: GPL-2.0-or-later
/// Fixed-function state and the projection. The setters only remember: a draw gives it all to the context.
#include <algorithm>

#include "textures.h"

namespace planish::obs {
namespace {

// Each table is indexed by libobs's enumeration.
constexpr BlendFactor blend_factors[] = {
    BlendFactor::zero,      BlendFactor::one,           BlendFactor::src_color,         BlendFactor::inv_src_color,
    BlendFactor::src_alpha, BlendFactor::inv_src_alpha, BlendFactor::dst_color,         BlendFactor::inv_dst_color,
    BlendFactor::dst_alpha, BlendFactor::inv_dst_alpha, BlendFactor::src_alpha_saturate};
constexpr BlendOp blend_ops[] = {BlendOp::add, BlendOp::subtract, BlendOp::reverse_subtract, BlendOp::min,
                                 BlendOp::max};
constexpr Compare comparisons[] = {Compare::never,         Compare::less,    Compare::less_equal, Compare::equal,
                                   Compare::greater_equal, Compare::greater, Compare::not_equal,  Compare::always};
constexpr StencilOp stencil_ops[] = {StencilOp::keep,      StencilOp::zero,      StencilOp::replace,
                                     StencilOp::increment, StencilOp::decrement, StencilOp::invert};

/// Scripts can pass any number for an enumeration.
template <typename T, size_t count>
T row_of(const T (&table)[count], size_t index) {
    return table[std::min(index, count - 1)];
}

template <typename Change>
void change_stencil(gs_device& device, gs_stencil_side side, Change change) {
    if (side & GS_STENCIL_FRONT) change(device.depth_stencil.front);
    if (side & GS_STENCIL_BACK) change(device.depth_stencil.back);
}

void set_targets(gs_device& device, gs_texture* texture, gs_texture_type type, int face, gs_zstencil_buffer* zstencil,
                 gs_color_space space) {
    if (texture && (texture->type != type || !(texture->flags & GS_RENDER_TARGET)))
        return void(refuse("gs_set_render_target", "the texture is not a render target of that kind"));
    device.target = texture;
    device.target_face = texture ? face : 0;
    device.zstencil = zstencil;
    device.color_space = space;
}

}  // namespace
}  // namespace planish::obs

using namespace planish;
using namespace planish::obs;

PLANISH_OBS_EXPORT void device_set_render_target(gs_device_t* device, gs_texture_t* texture, gs_zstencil_t* zstencil) {
    set_targets(*device, texture, GS_TEXTURE_2D, 0, zstencil, GS_CS_SRGB);
}

PLANISH_OBS_EXPORT void device_set_render_target_with_color_space(gs_device_t* device, gs_texture_t* texture,
                                                                  gs_zstencil_t* zstencil, gs_color_space space) {
    set_targets(*device, texture, GS_TEXTURE_2D, 0, zstencil, space);
}

PLANISH_OBS_EXPORT void device_set_cube_render_target(gs_device_t* device, gs_texture_t* cube, int face,
                                                      gs_zstencil_t* zstencil) {
    set_targets(*device, cube, GS_TEXTURE_CUBE, face, zstencil, GS_CS_SRGB);
}

PLANISH_OBS_EXPORT gs_texture_t* device_get_render_target(const gs_device_t* device) {
    return device->target;
}

PLANISH_OBS_EXPORT gs_zstencil_t* device_get_zstencil_target(const gs_device_t* device) {
    return device->zstencil;
}

PLANISH_OBS_EXPORT void device_enable_framebuffer_srgb(gs_device_t* device, bool enable) {
    device->framebuffer_srgb = enable;
}

PLANISH_OBS_EXPORT bool device_framebuffer_srgb_enabled(gs_device_t* device) {
    return device->framebuffer_srgb;
}

PLANISH_OBS_EXPORT void device_set_cull_mode(gs_device_t* device, gs_cull_mode mode) {
    device->cull_mode = mode;
}

PLANISH_OBS_EXPORT gs_cull_mode device_get_cull_mode(const gs_device_t* device) {
    return device->cull_mode;
}

PLANISH_OBS_EXPORT void device_enable_blending(gs_device_t* device, bool enable) {
    device->blend.enabled = enable;
}

PLANISH_OBS_EXPORT void device_enable_color(gs_device_t* device, bool red, bool green, bool blue, bool alpha) {
    device->blend.write_mask = red | green << 1 | blue << 2 | alpha << 3;
}

PLANISH_OBS_EXPORT void device_blend_function_separate(gs_device_t* device, gs_blend_type src_color,
                                                       gs_blend_type dst_color, gs_blend_type src_alpha,
                                                       gs_blend_type dst_alpha) {
    Blend& blend = device->blend;
    blend.color = {row_of(blend_factors, src_color), row_of(blend_factors, dst_color), blend.color.op};
    blend.alpha = {row_of(blend_factors, src_alpha), row_of(blend_factors, dst_alpha), blend.alpha.op};
}

PLANISH_OBS_EXPORT void device_blend_function(gs_device_t* device, gs_blend_type src, gs_blend_type dst) {
    device_blend_function_separate(device, src, dst, src, dst);
}

PLANISH_OBS_EXPORT void device_blend_op(gs_device_t* device, gs_blend_op_type op) {
    device->blend.color.op = device->blend.alpha.op = row_of(blend_ops, op);
}

PLANISH_OBS_EXPORT void device_enable_depth_test(gs_device_t* device, bool enable) {
    device->depth_test = enable;
}

PLANISH_OBS_EXPORT void device_depth_function(gs_device_t* device, gs_depth_test test) {
    device->depth_stencil.depth = row_of(comparisons, test);
}

PLANISH_OBS_EXPORT void device_enable_stencil_test(gs_device_t* device, bool enable) {
    device->stencil_test = enable;
}

PLANISH_OBS_EXPORT void device_enable_stencil_write(gs_device_t* device, bool enable) {
    device->depth_stencil.stencil_write_mask = enable ? 0xFF : 0;
}

PLANISH_OBS_EXPORT void device_stencil_function(gs_device_t* device, gs_stencil_side side, gs_depth_test test) {
    change_stencil(*device, side, [&](StencilFace& face) { face.compare = row_of(comparisons, test); });
}

PLANISH_OBS_EXPORT void device_stencil_op(gs_device_t* device, gs_stencil_side side, gs_stencil_op_type fail,
                                          gs_stencil_op_type depth_fail, gs_stencil_op_type pass) {
    change_stencil(*device, side, [&](StencilFace& face) {
        face = {face.compare, row_of(stencil_ops, fail), row_of(stencil_ops, depth_fail), row_of(stencil_ops, pass)};
    });
}

PLANISH_OBS_EXPORT void device_set_viewport(gs_device_t* device, int x, int y, int width, int height) {
    device->viewport = {x, y, width, height};
}

PLANISH_OBS_EXPORT void device_get_viewport(const gs_device_t* device, gs_rect* rect) {
    *rect = device->viewport;
}

PLANISH_OBS_EXPORT void device_set_scissor_rect(gs_device_t* device, const gs_rect* rect) {
    device->has_scissor = rect != nullptr;
    if (!rect) return device->gpu.set_scissors({});
    device->gpu.set_scissor(
        {rect->x, rect->y, static_cast<uint32_t>(std::max(rect->cx, 0)), static_cast<uint32_t>(std::max(rect->cy, 0))});
}

// libobs's view is right-handed, and looks along -z. Both projections take the near plane to 0 and the far one to 1.

PLANISH_OBS_EXPORT void device_ortho(gs_device_t* device, float left, float right, float top, float bottom, float near,
                                     float far) {
    const float width = right - left, height = top - bottom, depth = far - near;
    matrix4& rows = device->projection;
    vec4_set(&rows.x, 2 / width, 0, 0, 0);
    vec4_set(&rows.y, 0, 2 / height, 0, 0);
    vec4_set(&rows.z, 0, 0, -1 / depth, 0);
    vec4_set(&rows.t, -(left + right) / width, -(top + bottom) / height, -near / depth, 1);
}

PLANISH_OBS_EXPORT void device_frustum(gs_device_t* device, float left, float right, float top, float bottom,
                                       float near, float far) {
    const float width = right - left, height = top - bottom, depth = far - near;
    matrix4& rows = device->projection;
    vec4_set(&rows.x, 2 * near / width, 0, 0, 0);
    vec4_set(&rows.y, 0, 2 * near / height, 0, 0);
    vec4_set(&rows.z, (left + right) / width, (top + bottom) / height, -far / depth, -1);
    vec4_set(&rows.t, 0, 0, -near * far / depth, 0);
}

PLANISH_OBS_EXPORT void device_projection_push(gs_device_t* device) {
    device->projection_stack.push_back(device->projection);
}

PLANISH_OBS_EXPORT void device_projection_pop(gs_device_t* device) {
    if (device->projection_stack.empty()) return;
    device->projection = device->projection_stack.back();
    device->projection_stack.pop_back();
}
