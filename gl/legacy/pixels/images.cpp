/// glDrawPixels and glCopyPixels.
#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "formats/scratch_texture.h"
#include "framebuffers/framebuffer.h"
#include "legacy/fixed/calls.h"
#include "legacy/override.h"
#include "legacy/pixels/rectangles.h"
#include "planish/device.h"
#include "programs/stages.h"
#include "textures/units.h"

namespace planish::gl {
namespace {

/// The part of an image that can be seen, and where it goes.
struct Placement {
    Offset offset() const { return {columns.first, rows.first}; }
    Extent extent() const { return {columns.size(), rows.size()}; }
    bool empty() const { return columns.empty() || rows.empty(); }

    PixelAxis x, y;
    PixelRange columns, rows;
};

Placement place_image(const Context& gl, GLsizei width, GLsizei height) {
    const RasterOperations& raster = gl.raster;
    const PixelAxis x{raster.position.window[0], raster.zoom[0], static_cast<int32_t>(gl.framebuffers.target.width)};
    const PixelAxis y{raster.position.window[1], raster.zoom[1], static_cast<int32_t>(gl.framebuffers.target.height)};
    return {x, y, x.visible(width), y.visible(height)};
}

/// The unit that the visible part can borrow as a texture. Without one, each pixel is drawn by itself.
std::optional<uint32_t> unit_for_image(const Context& gl, const Placement& place) {
    const auto longest = static_cast<uint32_t>(std::max(place.columns.size(), place.rows.size()));
    if (has_program_stage(gl, Stage::pixel) || longest > gl.device.info().max_texture_size) return {};
    for (uint32_t unit = 0; unit < max_fixed_units; ++unit) {
        if (!enabled_texture(gl, unit)) return unit;
    }
    return {};
}

void draw_texture(Context& gl, const Placement& place, const TextureView& view, uint32_t unit, bool depths) {
    const PixelImage image{{view, rectangle_memory(gl).nearest}, unit, depths};
    const PixelRange x = place.x.covered(place.columns), y = place.y.covered(place.rows);
    const auto coordinate = [](const PixelAxis& axis, PixelRange part, int32_t edge) {
        return static_cast<float>((axis.place_of(edge) - part.first) / part.size());
    };
    Rectangles rectangles(gl, &image);
    rectangles.add_textured(x, y,
                            {coordinate(place.x, place.columns, x.first), coordinate(place.y, place.rows, y.first),
                             coordinate(place.x, place.columns, x.end), coordinate(place.y, place.rows, y.end)});
    rectangles.flush();
}

/// Calls `visit(x, y, value)` with the window's pixels for each run of equal values in the visible part of an image.
template <typename Value, typename Visit>
void for_each_run(Context& gl, const Placement& place, const ClientImage& part, GLenum format, GLenum type,
                  Visit visit) {
    const std::vector<std::byte> values = unpack_as(gl, part, pixel_layout(format, type));
    const std::byte* next = values.data();
    for (int32_t row = place.rows.first; row < place.rows.end; ++row) {
        for (PixelRange run{0, place.columns.first}; run.end < place.columns.end;) {
            const std::byte* const first = next;
            Value value;
            std::memcpy(&value, first, sizeof value);
            for (run.first = run.end; run.end < place.columns.end && std::memcmp(next, first, sizeof value) == 0;
                 ++run.end)
                next += sizeof value;
            visit(place.x.covered(run), place.y.covered({row, row + 1}), value);
        }
    }
}

void draw_colors_or_depths(Context& gl, const Placement& place, const ClientImage& part) {
    const bool depths = part.layout.has(Component::depth);
    if (const std::optional<uint32_t> unit = unit_for_image(gl, place)) {
        const bool bytes = part.layout.type->name == GL_UNSIGNED_BYTE && !gl.pixel_store.operations.affect(part.layout);
        const InternalFormat& format = internal_format(depths ? GL_DEPTH_COMPONENT32F : bytes ? GL_RGBA8 : GL_RGBA32F);
        const ScratchTexture scratch(gl, format.stored, part.size, false);
        upload(gl, {scratch.texture, &format}, part);
        return draw_texture(gl, place, scratch.texture, *unit, depths);
    }
    const RasterPosition& raster = gl.raster.position;
    Rectangles rectangles(gl);
    if (depths) {
        for_each_run<float>(gl, place, part, GL_DEPTH_COMPONENT, GL_FLOAT,
                            [&](PixelRange x, PixelRange y, float depth) {
                                rectangles.add(x, y, saturated_color({depth})[0], raster.color);
                            });
    } else {
        for_each_run<Vec4>(gl, place, part, GL_RGBA, GL_FLOAT, [&](PixelRange x, PixelRange y, const Vec4& color) {
            rectangles.add(x, y, raster.window[2], color);
        });
    }
    rectangles.flush();
}

/// Not every GPU lets a shader write stencil, so each value is a draw with that reference.
void write_stencil(Context& gl, const Placement& place, const ClientImage& part) {
    std::array<std::vector<std::pair<PixelRange, PixelRange>>, 256> runs;
    for_each_run<uint8_t>(gl, place, part, GL_STENCIL_INDEX, GL_UNSIGNED_BYTE,
                          [&](PixelRange x, PixelRange y, uint8_t value) { runs[value].emplace_back(x, y); });
    const Override no_depth(gl, gl.state.depth, {}, dirty::depth_stencil);
    Rectangles rectangles(gl);
    for (size_t value = 0; value < runs.size(); ++value) {
        if (runs[value].empty()) continue;
        const StencilSide side{.face = {.compare = Compare::always, .pass = StencilOp::replace},
                               .reference = static_cast<GLint>(value),
                               .write_mask = gl.state.stencil.front.write_mask};
        const Override replacing(gl, gl.state.stencil, {true, side, side}, dirty::depth_stencil);
        for (const auto& [x, y] : runs[value]) rectangles.add(x, y, 0, {});
        rectangles.flush();
    }
}

/// Stencil, and any depths that come with it, pass only the scissor and the write masks.
void write_directly(Context& gl, const Placement& place, const ClientImage& part) {
    ColorBufferState no_colors;
    for (TargetBlend& buffer : no_colors.buffers) buffer.write_mask = 0;
    const Override masked(gl, gl.state.color, no_colors, dirty::blend);
    const Override every_sample(gl, gl.state.multisample, {}, dirty::blend);
    const Override no_alpha_test(gl, gl.fixed.output.alpha_test, false, dirty::fixed_function);
    const SuspendedPrograms no_shader(gl, stage_bit(Stage::pixel));
    if (part.layout.has(Component::depth)) {
        const Override any_depth(gl, gl.state.depth, {true, gl.state.depth.write, Compare::always},
                                 dirty::depth_stencil);
        const Override no_stencil(gl, gl.state.stencil, {}, dirty::depth_stencil);
        draw_colors_or_depths(gl, place, part);
    }
    write_stencil(gl, place, part);
}

void draw_part(Context& gl, const Placement& place, const ClientImage& part) {
    if (part.layout.has(Component::stencil)) return write_directly(gl, place, part);
    draw_colors_or_depths(gl, place, part);
}

void require_buffers_for(Context& gl, const PixelLayout& layout) {
    if (gl.dirty & dirty::framebuffer) bind_draw_framebuffer(gl);
    const DrawTarget& target = gl.framebuffers.target;
    require(!layout.has(Component::depth) || target.depth_bits, GL_INVALID_OPERATION,
            "the framebuffer has no depth buffer");
    require(!layout.has(Component::stencil) || target.stencil_bits, GL_INVALID_OPERATION,
            "the framebuffer has no stencil buffer");
}

void draw_pixels(Context& gl, GLsizei width, GLsizei height, GLenum format, GLenum type, const GLvoid* pixels) {
    require(width >= 0 && height >= 0, GL_INVALID_VALUE, "the size {} by {} is negative", width, height);
    require(!pixel_layout(format, GL_UNSIGNED_BYTE).integer, GL_INVALID_OPERATION,
            "pixels of integers cannot be drawn; use glBlitFramebuffer");
    const PixelLayout layout = checked_pixel_layout(gl, format, type);
    require_buffers_for(gl, layout);
    const ClientImage image = unpacked_image(gl, layout, {width, height}, pixels);
    if (!may_draw_rectangles(gl, GL_DRAW_PIXEL_TOKEN) || !image.has_pixels()) return;
    const Placement place = place_image(gl, width, height);
    if (!place.empty()) draw_part(gl, place, image.part(place.offset(), place.extent()));
}

Command record_pixels(Context& gl, GLsizei width, GLsizei height, GLenum format, GLenum type, const GLvoid* pixels) {
    return record_image(gl, {width, height}, format, type, pixels,
                        [=](Context& gl, const void* copy) { draw_pixels(gl, width, height, format, type, copy); });
}

/// Leaves out what lies beyond a source of that size, whose pixel `start` is the image's first.
void keep_inside(PixelRange& range, GLint start, uint32_t size) {
    const auto limited = [&](int64_t index) {
        return static_cast<int32_t>(std::clamp<int64_t>(index, range.first, range.end));
    };
    if (!range.empty()) range = {limited(-int64_t{start}), limited(int64_t{size} - start)};
}

/// The pixels stay on the GPU if they are colours that need no change.
void copy_part(Context& gl, const Placement& place, const AttachedImage& source, const Offset& at,
               const PixelLayout& layout) {
    const Extent size = place.extent();
    const std::optional<uint32_t> unit = unit_for_image(gl, place);
    if (unit && layout.is_color() && !source.format->is_srgb() && !gl.pixel_store.operations.affect(layout)) {
        const ScratchTexture scratch(gl, source.format->stored, size, true);
        gl.gpu.blit({.to = scratch.texture,
                     .from = source.view,
                     .from_corners = Corners{at.x, at.y, at.x + size.width, at.y + size.height}});
        return draw_texture(gl, place, TextureView(scratch.texture).swizzled(source.format->swizzle), *unit, false);
    }
    const size_t pitch = layout.bytes() * size.width;
    std::vector<std::byte> pixels(pitch * size.height);
    const ClientImage part{.layout = layout,
                           .size = size,
                           .address = reinterpret_cast<uintptr_t>(pixels.data()),
                           .row_pitch = pitch,
                           .image_pitch = pixels.size()};
    download(gl, part, {source.view, source.format, at});
    draw_part(gl, place, part);
}

PixelLayout layout_for_copy(GLenum type) {
    switch (type) {
    case GL_COLOR: return pixel_layout(GL_RGBA, GL_FLOAT);
    case GL_DEPTH: return pixel_layout(GL_DEPTH_COMPONENT, GL_FLOAT);
    case GL_STENCIL: return pixel_layout(GL_STENCIL_INDEX, GL_UNSIGNED_BYTE);
    case GL_DEPTH_STENCIL: return pixel_layout(GL_DEPTH_STENCIL, GL_FLOAT_32_UNSIGNED_INT_24_8_REV);
    default: fail_enum(type, "buffer to copy");
    }
}

void copy_pixels(Context& gl, GLint x, GLint y, GLsizei width, GLsizei height, GLenum type) {
    require(width >= 0 && height >= 0, GL_INVALID_VALUE, "the size {} by {} is negative", width, height);
    const PixelLayout layout = layout_for_copy(type);
    require_buffers_for(gl, layout);
    const AttachedImage source = read_image(gl, type == GL_COLOR   ? Aspect::color
                                                : type == GL_DEPTH ? Aspect::depth
                                                                   : Aspect::stencil);
    require(type != GL_DEPTH_STENCIL || source.format->has_depth(), GL_INVALID_OPERATION,
            "the read framebuffer has no depth buffer");
    require(!source.format->is_integer(), GL_INVALID_OPERATION,
            "pixels of integers cannot be drawn; use glBlitFramebuffer");
    if (!may_draw_rectangles(gl, GL_COPY_PIXEL_TOKEN)) return;
    Placement place = place_image(gl, width, height);
    keep_inside(place.columns, x, source.width);
    keep_inside(place.rows, y, source.height);
    if (!place.empty()) copy_part(gl, place, source, {x + place.columns.first, y + place.rows.first}, layout);
}

const Table<EntryPoint> pixel_image_calls = {
    GL_ENTRY(glDrawPixels, draw_pixels, fixed_call, record_pixels),
    GL_ENTRY(glCopyPixels, copy_pixels, fixed_call),
};

}  // namespace
}  // namespace planish::gl
