// The images behind a framebuffer's buffers, and making them the Gpu's targets.
#include <algorithm>

#include "api/errors.h"
#include "api/rows.h"
#include "framebuffers/framebuffer_object.h"
#include "planish/context.h"
#include "state/render_state.h"
#include "surface/surface.h"

namespace planish::gl {
namespace {

Side side_of(GLenum buffer) {
    return buffer == GL_BACK || buffer == GL_BACK_LEFT ? Side::back : Side::front;
}

DrawTarget describe(const Context& gl, const FramebufferObject& framebuffer, const Completeness& shape) {
    DrawTarget target{.width = shape.width, .height = shape.height, .samples = shape.samples};
    const auto buffers = target_buffers(framebuffer);
    for (uint32_t i = 0; i < max_targets; ++i) {
        const InternalFormat* format = format_of(gl, framebuffer, buffers[i]);
        if (!format) continue;
        target.formats[i] = format;
        target.colors |= 1 << i;
        target.without_alpha |= !format->has_alpha() << i;
        target.integer |= format->is_integer() << i;
        target.floating |= (format->component_type == GL_FLOAT) << i;
    }
    if (const InternalFormat* depth = format_of(gl, framebuffer, GL_DEPTH_ATTACHMENT)) {
        target.depth_bits = depth->bits_of(Component::depth);
    }
    if (const InternalFormat* stencil = format_of(gl, framebuffer, GL_STENCIL_ATTACHMENT)) {
        target.stencil_bits = stencil->bits_of(Component::stencil);
    }
    return target;
}

Targets collect_targets(Context& gl, const FramebufferObject& framebuffer, const Completeness& shape) {
    Targets targets;
    const auto buffers = target_buffers(framebuffer);
    for (uint32_t i = 0; i < max_targets; ++i) {
        if (buffers[i] == GL_NONE) continue;
        const TextureView view = image_to_draw(gl, framebuffer, buffers[i]).view;
        // An image that is attached twice may get either colour, but the Gpu would refuse the whole draw.
        if (std::ranges::find(targets.colors, view) == targets.colors.end()) targets.colors[i] = view;
    }
    targets.depth = image_of(gl, framebuffer, GL_DEPTH_ATTACHMENT).view;
    if (targets.depth.empty()) targets.depth = image_of(gl, framebuffer, GL_STENCIL_ATTACHMENT).view;
    targets.width = std::max(shape.width, 1U);
    targets.height = std::max(shape.height, 1U);
    targets.layers = std::max(shape.layers, 1U);
    targets.samples = std::max(shape.samples, 1U);
    return targets;
}

}  // namespace

const Attachment& attachment_of(const FramebufferObject& framebuffer, GLenum buffer) {
    if (buffer == GL_DEPTH_ATTACHMENT) return framebuffer.attachments[FramebufferObject::depth_point];
    if (buffer == GL_STENCIL_ATTACHMENT) return framebuffer.attachments[FramebufferObject::stencil_point];
    return framebuffer.attachments[buffer - GL_COLOR_ATTACHMENT0];
}

const InternalFormat* format_of(const Context& gl, const FramebufferObject& framebuffer, GLenum buffer) {
    if (buffer == GL_NONE) return nullptr;
    if (!framebuffer.is_default()) {
        const Attachment& attachment = attachment_of(framebuffer, buffer);
        return attachment.object() ? attachment.image().format : nullptr;
    }
    if (!framebuffer.surface) return nullptr;
    const Config& config = framebuffer.surface->desc().config;
    if (buffer == GL_DEPTH_ATTACHMENT) return config.depth ? &internal_format(config.depth_format) : nullptr;
    if (buffer == GL_STENCIL_ATTACHMENT) return config.stencil ? &internal_format(config.depth_format) : nullptr;
    return &framebuffer.surface->color_format(gl.api);
}

AttachedImage image_of(Context& gl, const FramebufferObject& framebuffer, GLenum buffer) {
    const InternalFormat* format = format_of(gl, framebuffer, buffer);
    if (!format) return {};
    if (framebuffer.is_default()) {
        return format->is_color() ? framebuffer.surface->color(side_of(buffer), gl.api)
                                  : framebuffer.surface->depth_stencil();
    }
    const Attachment& attachment = attachment_of(framebuffer, buffer);
    TextureObject& texture = attachment.storage();
    const auto layer = attachment.layered ? std::nullopt : std::optional(attachment.layer);
    const TextureView view = attachment_view(gl, texture, attachment.level, layer);
    const TextureImage& image = attachment.image();
    const auto width = static_cast<uint32_t>(image.size.width);
    const auto height = static_cast<uint32_t>(info(texture.target).axes > 1 ? image.size.height : 1);
    return {view, format, width, height, image.samples};
}

AttachedImage image_to_draw(Context& gl, const FramebufferObject& framebuffer, GLenum buffer) {
    AttachedImage image = image_of(gl, framebuffer, buffer);
    if (!image || !image.format->is_color()) return image;
    if (!gl.framebuffers.srgb_writes) image.view.format = to_linear(image.view.format);
    if (framebuffer.is_default()) framebuffer.surface->mark_drawn(side_of(buffer));
    return image;
}

std::array<GLenum, max_targets> target_buffers(const FramebufferObject& framebuffer) {
    const GLenum first = framebuffer.draw_buffers[0];
    if (first != GL_FRONT_AND_BACK && first != GL_LEFT) return framebuffer.draw_buffers;
    if (framebuffer.surface && framebuffer.surface->has_own_front()) return {GL_BACK_LEFT, GL_FRONT_LEFT};
    return {GL_FRONT_LEFT};
}

void bind_targets(Context& gl, const FramebufferObject& framebuffer) {
    const Completeness shape = require_complete(gl, framebuffer);
    // Gathering a cube's faces can move an image that has already been collected.
    if (shape.layers != 0) collect_targets(gl, framebuffer, shape);
    gl.gpu.set_targets(collect_targets(gl, framebuffer, shape));
    const bool is_bound = &framebuffer == gl.framebuffers.draw.get();
    gl.dirty = is_bound ? gl.dirty & ~dirty::framebuffer : gl.dirty | dirty::framebuffer;

    const DrawTarget target = describe(gl, framebuffer, shape);
    if (target == gl.framebuffers.target) return;
    gl.framebuffers.target = target;
    gl.dirty |= dirty_render_state | dirty::shader_state | dirty::fixed_function;
}

void bind_draw_framebuffer(Context& gl) {
    bind_targets(gl, *gl.framebuffers.draw);
}

DrawTarget describe_draw_framebuffer(Context& gl) {
    const Completeness shape = check_completeness(gl, *gl.framebuffers.draw);
    return shape ? describe(gl, *gl.framebuffers.draw, shape) : DrawTarget();
}

const Table<Capability> target_capabilities = {
    GL_FLAG(GL_FRAMEBUFFER_SRGB, any, gl.framebuffers.srgb_writes, dirty::framebuffer, GL_COLOR_BUFFER_BIT),
};

}  // namespace planish::gl
