/// glCopyImageSubData: bits from one texture or renderbuffer to another.
#include <algorithm>

#include "api/entry_point.h"
#include "api/rows.h"
#include "formats/client_image.h"
#include "formats/stored_texels.h"
#include "framebuffers/renderbuffer.h"
#include "planish/device.h"
#include "textures/sub_image.h"

namespace planish::gl {
namespace {

/// One side of a copy. `z` counts layers in a 1D array too.
struct CopiedBox {
    TextureObject& texture;
    GLint level = 0;
    Offset at;
    Extent size;

    const TextureImage& image() const { return texture.image(level); }
    const InternalFormat& format() const { return *image().format; }
    Extent room() const {
        const Extent& whole = image().size;
        return {whole.width, is_1d() ? 1 : whole.height, static_cast<GLsizei>(texture.layer_count(level))};
    }
    bool is_1d() const { return info(texture.target).axes == 1; }
};

TextureObject& texture_to_copy(Context& gl, GLuint name, GLenum target_name) {
    // A name that is only reserved counts as an object without images.
    const auto error_in = [&](const NameTable& names) {
        return names.in_use(name) ? GL_INVALID_OPERATION : GL_INVALID_VALUE;
    };
    if (target_name == GL_RENDERBUFFER) {
        const RenderbufferObject* renderbuffer = gl.shared.renderbuffers.find(name);
        require(renderbuffer, error_in(gl.shared.renderbuffers), "{} is not a renderbuffer", name);
        return *renderbuffer->texture;
    }
    const std::optional<TextureTarget> target = find_texture_target(gl, target_name);
    if (!target || target == TextureTarget::buffer) fail_enum(target_name, "target that can be copied");
    TextureObject& texture = named_texture(gl, name, error_in(gl.shared.textures));
    require(texture.target == target, GL_INVALID_ENUM, "texture {} has target {:#06x}, not {:#06x}", name,
            info(texture.target).name, target_name);
    return texture;
}

TextureObject& complete_texture_to_copy(Context& gl, GLuint name, GLenum target, GLint level) {
    TextureObject& texture = texture_to_copy(gl, name, target);
    require(texture.has_levels_for(texture.sampler), GL_INVALID_OPERATION,
            "object {} is incomplete; define all the levels that its minification filter takes", name);
    require(texture.is_level_complete(level), GL_INVALID_VALUE, "object {} has no level {}", name, level);
    return texture;
}

/// OpenGL 4.6, section 18.3.3.
bool can_copy_bits(const InternalFormat& to, const InternalFormat& from) {
    if (&to == &from) return true;
    if (to.is_compressed() != from.is_compressed()) {
        const InternalFormat &blocks = to.is_compressed() ? to : from, &texels = to.is_compressed() ? from : to;
        const GLenum needed = info(blocks.stored).block_bytes == 8 ? GL_VIEW_CLASS_64_BITS : GL_VIEW_CLASS_128_BITS;
        return texels.view_class == needed;
    }
    const auto is_eac = [](Format format) {
        return format >= Format::eac_r11_unorm && format <= Format::eac_rg11_snorm;
    };
    if (is_eac(to.stored) && is_eac(from.stored)) return to.base == from.base;
    return to.view_class != GL_NONE && to.view_class == from.view_class;
}

void check_copied_box(const CopiedBox& box) {
    const Extent room = box.room();
    const auto fits = [](int64_t first, int64_t count, int64_t side) { return first >= 0 && first + count <= side; };
    require(fits(box.at.x, box.size.width, room.width) && fits(box.at.y, box.size.height, room.height) &&
                fits(box.at.z, box.size.depth, room.depth),
            GL_INVALID_VALUE, "a box of {}x{}x{} at ({}, {}, {}) leaves an image of {}x{}x{}", box.size.width,
            box.size.height, box.size.depth, box.at.x, box.at.y, box.at.z, room.width, room.height, room.depth);
    check_on_blocks({box.texture, box.level, box.at, box.size}, GL_INVALID_VALUE);
}

/// The same number of blocks as the source has. The last may reach past the edge of the image.
Extent size_at_destination(const CopiedBox& to, const CopiedBox& from) {
    const FormatInfo &written = info(to.format().stored), &read = info(from.format().stored);
    const auto along = [](GLsizei texels, GLint read_edge, GLint written_edge, int64_t left) {
        const GLsizei whole = (texels + read_edge - 1) / read_edge * written_edge;
        return whole > left && whole - left < written_edge ? static_cast<GLsizei>(left) : whole;
    };
    const Extent room = to.room();
    return {along(from.size.width, read.block_edge, written.block_edge, int64_t{room.width} - to.at.x),
            along(from.size.height, read.block_height, written.block_height, int64_t{room.height} - to.at.y),
            from.size.depth};
}

void copy_slice_of_bits(Context& gl, const CopiedBox& to, const CopiedBox& from, GLint z) {
    const TexelRegion source = region_at(gl, from.texture, from.level, {from.at.x, from.at.y, from.at.z + z});
    const TexelRegion target = region_at(gl, to.texture, to.level, {to.at.x, to.at.y, to.at.z + z});
    const Slice read = slice_of(gl, source, from.size), written = slice_of(gl, target, to.size);
    if (to.size == from.size && to.is_1d() == from.is_1d() && !written.overlaps(read) &&
        to.format().is_compressed() == from.format().is_compressed())
        return gl.gpu.copy_region(written.part, {written.box.x, written.box.y, written.box.z}, read.part, read.box);

    // A buffer can hold neither stencil nor samples.
    if (!from.format().is_color() || from.image().samples)
        return blit_region(gl, target, {source.view, target.format, source.at}, to.size);
    const uint64_t bytes = stored_size(from.format().stored, {from.size.width, from.size.height});
    const Buffer between = created(gl.device.create_buffer({.size = static_cast<uint32_t>(bytes)}));
    gl.gpu.copy_to_buffer({between}, read.part, read.box);
    gl.gpu.copy_to_texture(written.part, {between}, written.box);
    gl.device.destroy(between);
}

void copy_image_sub_data(Context& gl, GLuint from_name, GLenum from_target, GLint from_level, GLint from_x,
                         GLint from_y, GLint from_z, GLuint to_name, GLenum to_target, GLint to_level, GLint to_x,
                         GLint to_y, GLint to_z, GLsizei width, GLsizei height, GLsizei depth) {
    const Extent size{width, height, depth};
    check_extent(size);
    const CopiedBox from{
        complete_texture_to_copy(gl, from_name, from_target, from_level), from_level, {from_x, from_y, from_z}, size};
    CopiedBox to{complete_texture_to_copy(gl, to_name, to_target, to_level), to_level, {to_x, to_y, to_z}};
    check_copied_box(from);
    require(can_copy_bits(to.format(), from.format()), GL_INVALID_OPERATION,
            "format {:#06x} cannot be copied to format {:#06x}", from.format().name, to.format().name);
    require(to.image().samples == from.image().samples, GL_INVALID_OPERATION,
            "an image of {} samples cannot be copied to one of {}", from.image().samples, to.image().samples);
    to.size = size_at_destination(to, from);
    check_copied_box(to);
    for (GLint z = 0; z < depth && !size.empty(); ++z) copy_slice_of_bits(gl, to, from, z);
}

}  // namespace

const Table<EntryPoint> copy_image_calls = {GL_ENTRY(glCopyImageSubData, copy_image_sub_data)};

const Table<Extension> copy_image_extensions = {
    {"GL_ARB_copy_image", Api::desktop},
    {"GL_EXT_copy_image", Api::es},
    {"GL_OES_copy_image", Api::es},
};

}  // namespace planish::gl
