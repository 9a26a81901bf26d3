// Section 9.4 of OpenGL 4.6.
#include <algorithm>
#include <bit>

#include "api/entry_point.h"
#include "framebuffers/framebuffer_object.h"
#include "planish/device.h"
#include "surface/surface.h"

namespace planish::gl {
namespace {

bool is_renderable(const Context& gl, const TextureImage& image) {
    // OES_texture_float and EXT_texture_type_2_10_10_10_REV bring unsized formats that are only for sampling.
    const InternalFormat& format = *image.format;
    const GLenum type = format.layout.type->name;
    const bool is_only_sampled = gl.is(Api::es) && image.requested != format.name && format.is_color() &&
                                 (type == GL_FLOAT || type == GL_UNSIGNED_INT_2_10_10_10_REV);
    return format.is_renderable(gl.api) && !is_only_sampled;
}

/// Null if the attachment is complete.
const char* attachment_fault(const Context& gl, const Attachment& attachment, size_t point) {
    const TextureObject& texture = attachment.storage();
    const TextureImage& image = attachment.image();
    if (!image.has_texels()) return "an attached image has no storage; give it a size";
    if (attachment.layered ? !texture.is_level_complete(attachment.level)
                           : texture.face_count() == 1 && attachment.layer >= texture.layer_count(attachment.level)) {
        return "an attached layer or face does not exist";
    }
    // Desktop drivers have always drawn to any level that exists.
    if (gl.is(Api::es) && !texture.immutable && attachment.level != texture.parameters.base_level) {
        const auto [base, last] = texture.levels();
        if (attachment.level < base || attachment.level > last)
            return "an attached level lies outside its texture's base and maximum levels";
        if (!texture.is_mipmap_complete())
            return "a level past the base is attached, but its texture lacks other levels";
    }
    const InternalFormat& format = *image.format;
    const bool suits = point == FramebufferObject::depth_point     ? format.has_depth()
                       : point == FramebufferObject::stencil_point ? format.has_stencil()
                                                                   : format.is_color();
    return suits && is_renderable(gl, image) ? nullptr : "an image's format cannot be drawn to at its attachment point";
}

Completeness without_attachments(const Context& gl, const FramebufferDefaults& defaults) {
    if (defaults.width == 0 || defaults.height == 0) {
        return {GL_FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT, "it has no attachments and no default size"};
    }
    const uint32_t too_few = std::bit_ceil<uint32_t>(std::max(defaults.samples, 2)) - 1;
    const uint32_t enough = gl.device.info().sample_counts_without_targets & ~too_few;
    return {.width = static_cast<uint32_t>(defaults.width),
            .height = static_cast<uint32_t>(defaults.height),
            .layers = static_cast<uint32_t>(defaults.layers),
            .samples = defaults.samples == 0 ? 0 : enough & ~(enough - 1)};
}

/// Whether attachments that are each complete can be drawn to together.
Completeness check_together(const FramebufferObject& framebuffer, const Attachment& first) {
    Completeness result{.width = UINT32_MAX, .height = UINT32_MAX, .samples = first.image().samples};
    result.layers = first.layered ? UINT32_MAX : 0;
    bool is_supported = true;
    for (const Attachment& attachment : framebuffer.attachments) {
        if (!attachment.object()) continue;
        const TextureObject& texture = attachment.storage();
        const TextureImage& image = attachment.image();
        if (image.samples != result.samples || image.fixed_sample_locations != first.image().fixed_sample_locations) {
            return {GL_FRAMEBUFFER_INCOMPLETE_MULTISAMPLE, "its attachments differ in their samples"};
        }
        const bool is_other_kind =
            first.layered && image.format->is_color() && texture.target != first.storage().target;
        if (attachment.layered != first.layered || is_other_kind) {
            return {GL_FRAMEBUFFER_INCOMPLETE_LAYER_TARGETS, "if one attachment is layered, all must be, and alike"};
        }
        is_supported &= image.format->can_be_target();
        result.width = std::min<uint32_t>(result.width, image.size.width);
        result.height = std::min<uint32_t>(result.height, info(texture.target).axes > 1 ? image.size.height : 1);
        result.layers = std::min(result.layers, texture.layer_count(attachment.level));
    }
    if (!is_supported) return {GL_FRAMEBUFFER_UNSUPPORTED, "this device cannot draw to one of its formats"};
    return result;
}

GLenum check_framebuffer_status(Context& gl, GLenum target) {
    return check_completeness(gl, bound_framebuffer(gl, target)).status;
}

GLenum check_named_framebuffer_status(Context& gl, GLuint name, GLenum target) {
    bound_framebuffer(gl, target);
    const auto find = target == GL_READ_FRAMEBUFFER ? named_read_framebuffer : named_framebuffer;
    return check_completeness(gl, find(gl, name)).status;
}

}  // namespace

Completeness check_completeness(Context& gl, const FramebufferObject& framebuffer) {
    if (framebuffer.is_default()) {
        Surface* surface = framebuffer.surface.get();
        if (!surface) return {GL_FRAMEBUFFER_UNDEFINED, "the context has no surface; bind a framebuffer object"};
        if (surface->follow_window()) gl.dirty |= dirty::framebuffer;
        return {.width = surface->size().width,
                .height = surface->size().height,
                .samples = static_cast<uint32_t>(surface->desc().config.samples)};
    }
    const Attachment* first = nullptr;
    for (size_t point = 0; point < framebuffer.attachments.size(); ++point) {
        const Attachment& attachment = framebuffer.attachments[point];
        if (!attachment.object()) continue;
        if (const char* fault = attachment_fault(gl, attachment, point))
            return {GL_FRAMEBUFFER_INCOMPLETE_ATTACHMENT, fault};
        if (!first) first = &attachment;
    }
    if (!first) return without_attachments(gl, framebuffer.defaults);

    const Completeness result = check_together(framebuffer, *first);
    const Attachment& depth = framebuffer.attachments[FramebufferObject::depth_point];
    const Attachment& stencil = framebuffer.attachments[FramebufferObject::stencil_point];
    if (result && depth.object() && stencil.object() && depth != stencil) {
        return {GL_FRAMEBUFFER_UNSUPPORTED, "depth and stencil are two images; attach one GL_DEPTH24_STENCIL8 as both"};
    }
    return result;
}

Completeness require_complete(Context& gl, const FramebufferObject& framebuffer) {
    const Completeness result = check_completeness(gl, framebuffer);
    require(static_cast<bool>(result), GL_INVALID_FRAMEBUFFER_OPERATION, "framebuffer {} is incomplete: {}",
            framebuffer.name, result.fault);
    return result;
}

const Table<EntryPoint> completeness_calls = {
    GL_ENTRY(glCheckFramebufferStatus, check_framebuffer_status),
    GL_ENTRY(glCheckNamedFramebufferStatus, check_named_framebuffer_status),
};

}  // namespace planish::gl
