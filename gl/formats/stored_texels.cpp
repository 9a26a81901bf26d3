#include "formats/stored_texels.h"

#include <cstring>

#include "api/errors.h"
#include "formats/client_image.h"
#include "planish/device.h"

namespace planish::gl {
namespace {

size_t bytes_in_row(const ClientImage& rows) {
    return rows.size.width * rows.layout.bytes();
}

/// A row length can make rows overlap, or put them further apart than a pitch can say.
bool has_plain_pitch(const ClientImage& rows) {
    return rows.size.height == 1 || (rows.row_pitch >= bytes_in_row(rows) && rows.row_pitch <= INT32_MAX);
}

uint32_t pitch_of(const ClientImage& rows) {
    return rows.size.height == 1 ? 0 : static_cast<uint32_t>(rows.row_pitch);
}

}  // namespace

bool Slice::overlaps(const Slice& other) const {
    const bool is_same_plane = part.texture == other.part.texture && part.mip == other.part.mip &&
                               part.layer == other.part.layer && box.z == other.box.z;
    return is_same_plane && box.x < other.box.x + other.box.width && other.box.x < box.x + box.width &&
           box.y < other.box.y + other.box.height && other.box.y < box.y + box.height;
}

Slice slice_of(const Context& gl, const TexelRegion& region, const Extent& size) {
    const TextureView& view = region.view;
    const uint32_t layer = view.first_layer + region.at.z;
    const bool is_volume = gl.device.describe(view.texture)->type == TextureType::texture_3d;
    const auto natural = [](GLint value) { return static_cast<uint32_t>(value); };
    return {{view.texture, view.first_mip, is_volume ? 0 : layer},
            {natural(region.at.x), natural(region.at.y), is_volume ? layer : 0, natural(size.width),
             natural(size.height), 1}};
}

void upload_rows(Context& gl, const Slice& to, const ClientImage& rows) {
    if (!has_plain_pitch(rows)) {
        for (GLint y = 0; y < rows.size.height; ++y) {
            Slice line = to;
            line.box.y += y;
            line.box.height = 1;
            upload_rows(gl, line, rows.part({0, y}, {rows.size.width}));
        }
    } else if (rows.buffer) {
        const BufferView view = rows.buffer->view(gl, rows.address, rows.byte_count());
        if (view.buffer) gl.gpu.copy_to_texture(to.part, {view.buffer, view.offset, pitch_of(rows)}, to.box);
    } else {
        const OpenImage bytes(gl, rows, Access::read);
        gl.gpu.update(to.part, {Bytes(bytes.row(0), rows.byte_count()), pitch_of(rows)}, to.box);
    }
}

void download_rows(Context& gl, const ClientImage& rows, const Slice& from) {
    if (rows.buffer && has_plain_pitch(rows)) {
        const BufferView view = rows.buffer->writable_view(gl, rows.address, rows.byte_count());
        return gl.gpu.copy_to_buffer({view.buffer, view.offset, pitch_of(rows)}, from.part, from.box);
    }
    const Mapping texels = gl.gpu.map_box(from.part, from.box);
    if (!texels) return;
    const OpenImage bytes(gl, rows, Access::replace);
    for (GLint y = 0; y < rows.size.height; ++y)
        std::memcpy(bytes.row(y), texels.data() + y * size_t{texels.row_pitch()}, bytes_in_row(rows));
}

TextureView linear_view(const TexelRegion& region) {
    const TextureView& view = region.view;
    return view.mip(view.first_mip).layer(view.first_layer + region.at.z).as(to_linear(region.format->stored));
}

void blit_region(Context& gl, const TexelRegion& to, const TexelRegion& from, const Extent& size,
                 const Swizzle& swizzle) {
    const auto corners = [&](const Offset& at) { return Corners{at.x, at.y, at.x + size.width, at.y + size.height}; };
    gl.gpu.blit({.to = linear_view(to),
                 .from = linear_view(from).swizzled(swizzle),
                 .to_corners = corners(to.at),
                 .from_corners = corners(from.at),
                 .depth = to.format->has_depth(),
                 .stencil = to.format->has_stencil()});
}

Swizzle swizzle_showing(const std::array<Component, 4>& components, const InternalFormat& format) {
    const auto& [red, green, blue, alpha] = format.swizzle;
    const Channel channels[] = {red, green, blue, alpha};
    const auto channel = [&](size_t i) {
        return components[i] == Component::unused ? Channel::one : channels[slot_of(components[i])];
    };
    return {channel(0), channel(1), channel(2), channel(3)};
}

std::array<Component, 4> stored_components(const InternalFormat& format) {
    std::array<Component, 4> components = format.layout.components;
    if (format.stored == Format::bgra8_unorm) std::swap(components[0], components[2]);
    std::fill(components.begin() + format.layout.count, components.end(), Component::unused);
    return components;
}

}  // namespace planish::gl
