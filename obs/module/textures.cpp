// SPDX-License-Identifier: GPL-2.0-or-later
/// Textures of every kind, staging surfaces, and copies between them.
#include "textures.h"

#include <algorithm>

struct gs_stage_surface {
    gs_device& device;
    planish::obs::Owned<planish::Texture> handle;
    gs_color_format format;
    uint32_t width, height;
    planish::Mapping mapping;
};

namespace planish::obs {
namespace {

struct FormatRow {
    gs_color_format libobs;
    Format format;
    Swizzle swizzle{};
};

constexpr Swizzle opaque{.alpha = Channel::one};

constexpr FormatRow color_formats[] = {
    {GS_A8, Format::r8_unorm, {Channel::one, Channel::one, Channel::one, Channel::red}},
    {GS_R8, Format::r8_unorm},
    {GS_R8G8, Format::rg8_unorm},
    {GS_RGBA, Format::rgba8_unorm},
    {GS_RGBA_UNORM, Format::rgba8_unorm},
    {GS_BGRA, Format::bgra8_unorm},
    {GS_BGRA_UNORM, Format::bgra8_unorm},
    {GS_BGRX, Format::bgra8_unorm, opaque},
    {GS_BGRX_UNORM, Format::bgra8_unorm, opaque},
    {GS_R10G10B10A2, Format::rgb10a2_unorm},
    {GS_R16, Format::r16_unorm},
    {GS_RG16, Format::rg16_unorm},
    {GS_RGBA16, Format::rgba16_unorm},
    {GS_R16F, Format::r16_float},
    {GS_RG16F, Format::rg16_float},
    {GS_RGBA16F, Format::rgba16_float},
    {GS_R32F, Format::r32_float},
    {GS_RG32F, Format::rg32_float},
    {GS_RGBA32F, Format::rgba32_float},
    {GS_DXT1, Format::bc1_unorm},
    {GS_DXT3, Format::bc2_unorm},
    {GS_DXT5, Format::bc3_unorm},
};

const FormatRow* find_format(gs_color_format format, const char* call) {
    for (const FormatRow& row : color_formats) {
        if (row.libobs == format) return &row;
    }
    refuse(call, "the colour format is unknown");
    return nullptr;
}

size_t mip_bytes(const TextureDesc& desc, uint32_t mip) {
    const FormatInfo& format = info(desc.format);
    const auto texels = [&](uint32_t size) -> size_t { return std::max(size >> mip, 1U); };
    const auto blocks = [&](uint32_t size) { return (texels(size) + format.block_edge - 1) / format.block_edge; };
    return blocks(desc.width) * blocks(desc.height) * texels(desc.depth) * format.block_bytes;
}

/// `data` points at each mip of each face in turn, or with GS_BUILD_MIPMAPS at the first mip of each. It may end early
/// with a null pointer.
gs_texture* create_texture(gs_device& device, gs_texture_type type, TextureDesc desc, gs_color_format format,
                           uint32_t levels, const uint8_t* const* data, uint32_t flags) {
    const FormatRow* row = find_format(format, "gs_texture_create");
    if (!row) return nullptr;
    const uint32_t chain = gs_get_total_levels(desc.width, desc.height, desc.depth);
    const bool builds_mips = flags & GS_BUILD_MIPMAPS && !gs_is_compressed_format(format);
    desc.format = row->format;
    desc.mips = levels ? std::min(levels, chain) : chain;
    desc.target = flags & GS_RENDER_TARGET;
    const Texture handle = or_log(device.device.create_texture(desc), "gs_texture_create");
    if (!handle) return nullptr;

    const uint32_t faces = type == GS_TEXTURE_CUBE ? 6 : 1;
    const uint32_t given_mips = flags & GS_BUILD_MIPMAPS ? 1 : levels ? levels : chain;
    for (uint32_t i = 0; data && i < faces * given_mips && data[i]; ++i) {
        const uint32_t mip = i % given_mips;
        if (mip < desc.mips) device.gpu.update({handle, mip, i / given_mips}, {Bytes(data[i], mip_bytes(desc, mip))});
    }
    if (builds_mips && desc.mips > 1) device.gpu.generate_mips(handle);
    return new gs_texture{device,
                          {device.device, handle},
                          type,
                          format,
                          desc.width,
                          desc.height,
                          desc.depth,
                          flags,
                          gs_is_srgb_format(format) ? to_srgb(desc.format) : Format::none,
                          row->swizzle};
}

void destroy_texture(gs_texture* texture) {
    if (texture && texture->device.target == texture) texture->device.target = nullptr;
    if (texture && texture->device.lent_to_gl == texture) texture->device.lent_to_gl = nullptr;
    delete texture;
}

bool can_copy(const gs_texture* from, gs_color_format to, const char* call) {
    if (!from || from->type != GS_TEXTURE_2D) return refuse(call, "the source is not a 2D texture");
    return gs_generalize_format(from->format) == gs_generalize_format(to) ||
           refuse(call, "the source and the destination differ in format");
}

bool lend(const Mapping& mapping, uint8_t** data, uint32_t* linesize) {
    *data = reinterpret_cast<uint8_t*>(mapping.data());
    *linesize = mapping.row_pitch();
    return static_cast<bool>(mapping);
}

Format depth_format(gs_zstencil_format format) {
    switch (format) {
    case GS_Z16: return Format::d16_unorm;
    case GS_Z32F: return Format::d32_float;
    case GS_Z24_S8: return Format::d24_unorm_s8_uint;
    case GS_Z32F_S8X24: return Format::d32_float_s8_uint;
    default: return Format::none;
    }
}

}  // namespace
}  // namespace planish::obs

using namespace planish;
using namespace planish::obs;

PLANISH_OBS_EXPORT gs_texture_t* device_texture_create(gs_device_t* device, uint32_t width, uint32_t height,
                                                       gs_color_format format, uint32_t levels, const uint8_t** data,
                                                       uint32_t flags) {
    return create_texture(*device, GS_TEXTURE_2D, {.width = width, .height = height}, format, levels, data, flags);
}

PLANISH_OBS_EXPORT gs_texture_t* device_cubetexture_create(gs_device_t* device, uint32_t size, gs_color_format format,
                                                           uint32_t levels, const uint8_t** data, uint32_t flags) {
    return create_texture(*device, GS_TEXTURE_CUBE, {.type = TextureType::cube, .width = size, .height = size}, format,
                          levels, data, flags);
}

PLANISH_OBS_EXPORT gs_texture_t* device_voltexture_create(gs_device_t* device, uint32_t width, uint32_t height,
                                                          uint32_t depth, gs_color_format format, uint32_t levels,
                                                          const uint8_t* const* data, uint32_t flags) {
    return create_texture(*device, GS_TEXTURE_3D,
                          {.type = TextureType::texture_3d, .width = width, .height = height, .depth = depth}, format,
                          levels, data, flags & ~GS_RENDER_TARGET);
}

// clang-format off
PLANISH_OBS_EXPORT void gs_texture_destroy(gs_texture_t* texture) { destroy_texture(texture); }
PLANISH_OBS_EXPORT void gs_cubetexture_destroy(gs_texture_t* texture) { destroy_texture(texture); }
PLANISH_OBS_EXPORT void gs_voltexture_destroy(gs_texture_t* texture) { destroy_texture(texture); }
PLANISH_OBS_EXPORT gs_texture_type device_get_texture_type(const gs_texture_t* texture) { return texture->type; }
PLANISH_OBS_EXPORT bool gs_texture_is_rect(const gs_texture_t*) { return false; }
PLANISH_OBS_EXPORT uint32_t gs_texture_get_width(const gs_texture_t* texture) { return texture->width; }
PLANISH_OBS_EXPORT uint32_t gs_texture_get_height(const gs_texture_t* texture) { return texture->height; }
PLANISH_OBS_EXPORT uint32_t gs_cubetexture_get_size(const gs_texture_t* texture) { return texture->width; }
PLANISH_OBS_EXPORT uint32_t gs_voltexture_get_width(const gs_texture_t* texture) { return texture->width; }
PLANISH_OBS_EXPORT uint32_t gs_voltexture_get_height(const gs_texture_t* texture) { return texture->height; }
PLANISH_OBS_EXPORT uint32_t gs_voltexture_get_depth(const gs_texture_t* texture) { return texture->depth; }
PLANISH_OBS_EXPORT gs_color_format gs_texture_get_color_format(const gs_texture_t* texture) { return texture->format; }
PLANISH_OBS_EXPORT gs_color_format gs_cubetexture_get_color_format(const gs_texture_t* cube) { return cube->format; }
PLANISH_OBS_EXPORT gs_color_format gs_voltexture_get_color_format(const gs_texture_t* volume) { return volume->format; }

PLANISH_OBS_EXPORT void gs_stagesurface_destroy(gs_stagesurf_t* surface) { delete surface; }
PLANISH_OBS_EXPORT uint32_t gs_stagesurface_get_width(const gs_stagesurf_t* surface) { return surface->width; }
PLANISH_OBS_EXPORT uint32_t gs_stagesurface_get_height(const gs_stagesurf_t* surface) { return surface->height; }
PLANISH_OBS_EXPORT gs_color_format gs_stagesurface_get_color_format(const gs_stagesurf_t* of) { return of->format; }
// clang-format on

PLANISH_OBS_EXPORT bool gs_texture_map(gs_texture_t* texture, uint8_t** data, uint32_t* linesize) {
    if (texture->type != GS_TEXTURE_2D || !(texture->flags & GS_DYNAMIC))
        return refuse("gs_texture_map", "only a 2D texture made with GS_DYNAMIC can be mapped");
    if (!texture->mapping) texture->mapping = texture->device.gpu.map(*texture->handle, Map::discard);
    return lend(texture->mapping, data, linesize);
}

PLANISH_OBS_EXPORT void gs_texture_unmap(gs_texture_t* texture) {
    texture->mapping.unmap();
}

PLANISH_OBS_EXPORT void device_copy_texture_region(gs_device_t* device, gs_texture_t* to, uint32_t to_x, uint32_t to_y,
                                                   gs_texture_t* from, uint32_t x, uint32_t y, uint32_t width,
                                                   uint32_t height) {
    if (!to || to->type != GS_TEXTURE_2D) {
        refuse("gs_copy_texture", "the destination is not a 2D texture");
    } else if (can_copy(from, to->format, "gs_copy_texture")) {
        // To libobs, a size of zero reaches the far edge.
        const Box box{x, y, 0, width ? width : to_end, height ? height : to_end};
        device->gpu.copy_region(*to->handle, {to_x, to_y}, from->sampled(false).texture, box);
    }
}

PLANISH_OBS_EXPORT void device_copy_texture(gs_device_t* device, gs_texture_t* to, gs_texture_t* from) {
    device_copy_texture_region(device, to, 0, 0, from, 0, 0, 0, 0);
}

PLANISH_OBS_EXPORT gs_stagesurf_t* device_stagesurface_create(gs_device_t* device, uint32_t width, uint32_t height,
                                                              gs_color_format format) {
    const FormatRow* row = find_format(format, "gs_stagesurface_create");
    if (!row) return nullptr;
    const TextureDesc desc{.format = row->format, .width = width, .height = height, .memory = Memory::readback};
    const Texture handle = or_log(device->device.create_texture(desc), "gs_stagesurface_create");
    return handle ? new gs_stage_surface{*device, {device->device, handle}, format, width, height} : nullptr;
}

PLANISH_OBS_EXPORT void device_stage_texture(gs_device_t* device, gs_stagesurf_t* to, gs_texture_t* from) {
    if (!to || (from && (from->width != to->width || from->height != to->height))) {
        refuse("gs_stage_texture", "the surface must have the texture's size");
    } else if (can_copy(from, to->format, "gs_stage_texture")) {
        to->mapping.unmap();
        device->gpu.copy_region(*to->handle, {}, from->sampled(false).texture);
    }
}

PLANISH_OBS_EXPORT bool gs_stagesurface_map(gs_stagesurf_t* surface, uint8_t** data, uint32_t* linesize) {
    if (!surface->mapping) surface->mapping = surface->device.gpu.map(*surface->handle, Map::read);
    return lend(surface->mapping, data, linesize);
}

PLANISH_OBS_EXPORT void gs_stagesurface_unmap(gs_stagesurf_t* surface) {
    surface->mapping.unmap();
}

PLANISH_OBS_EXPORT gs_zstencil_t* device_zstencil_create(gs_device_t* device, uint32_t width, uint32_t height,
                                                         gs_zstencil_format format) {
    const TextureDesc desc{.format = depth_format(format), .width = width, .height = height};
    const Texture handle = or_log(device->device.create_texture(desc), "gs_zstencil_create");
    const bool has_stencil = info(desc.format).kind == FormatKind::depth_stencil;
    return handle ? new gs_zstencil_buffer{*device, {device->device, handle}, has_stencil} : nullptr;
}

PLANISH_OBS_EXPORT void gs_zstencil_destroy(gs_zstencil_t* zstencil) {
    if (zstencil && zstencil->device.zstencil == zstencil) zstencil->device.zstencil = nullptr;
    delete zstencil;
}
