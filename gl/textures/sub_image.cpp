#include "textures/sub_image.h"

#include <algorithm>

#include "api/errors.h"
#include "textures/lent_slices.h"
#include "textures/storage.h"

namespace planish::gl {

const TextureImage& SubImage::image() const {
    return texture.image(level, texture.target == TextureTarget::cube ? std::clamp(at.z, 0, 5) : 0);
}

SubImage whole_image(const MeantTexture& meant, GLint level) {
    const TextureImage& image = meant.texture.image(level, meant.face.value_or(0));
    const auto border = [&](uint8_t axis) { return axis <= info(meant.texture.target).axes ? image.border : 0; };
    SubImage whole{
        meant.texture,
        level,
        {-border(1), -border(2), -border(3)},
        {image.size.width + 2 * border(1), image.size.height + 2 * border(2), image.size.depth + 2 * border(3)}};
    if (meant.texture.target == TextureTarget::cube) {
        whole.at.z = static_cast<GLint>(meant.face.value_or(0));
        whole.size.depth *= meant.face ? 1 : 6;
    }
    return whole;
}

void check_extent(const Extent& size) {
    require(size.width >= 0 && size.height >= 0 && size.depth >= 0, GL_INVALID_VALUE, "the size {}x{}x{} is negative",
            size.width, size.height, size.depth);
}

SubImage checked_sub_image(const Context& gl, const MeantTexture& meant, GLint level, Offset at, const Extent& size,
                           GLenum outside) {
    check_level(gl, meant.texture.target, level);
    check_extent(size);
    const SubImage whole = whole_image(meant, level);
    require(whole.image().format, GL_INVALID_OPERATION,
            "level {} is not defined; call glTexImage or glTexStorage first", level);
    if (meant.face) {
        at.z = whole.at.z;
    } else if (meant.texture.target == TextureTarget::cube) {
        require(meant.texture.is_level_complete(level), GL_INVALID_OPERATION,
                "the six faces of level {} must all be defined, and alike", level);
    }
    const auto fits = [](int64_t first, int64_t count, int64_t low, int64_t room) {
        return first >= low && first + count <= low + room;
    };
    require(fits(at.x, size.width, whole.at.x, whole.size.width) &&
                fits(at.y, size.height, whole.at.y, whole.size.height) &&
                fits(at.z, size.depth, whole.at.z, whole.size.depth),
            outside, "a box of {}x{}x{} at ({}, {}, {}) leaves level {}, which is {}x{}x{}", size.width, size.height,
            size.depth, at.x, at.y, at.z, level, whole.size.width, whole.size.height, whole.size.depth);
    return {meant.texture, level, at, size};
}

void check_on_blocks(const SubImage& box, GLenum error) {
    const FormatInfo& block = info(box.format().stored);
    const auto fits = [](GLint first, GLsizei count, GLsizei side, GLint edge) {
        return first % edge == 0 && (count % edge == 0 || first + count == side);
    };
    require(fits(box.at.x, box.size.width, box.image().size.width, block.block_edge) &&
                fits(box.at.y, box.size.height, box.image().size.height, block.block_height),
            error, "the image is compressed, so the box must cover whole blocks of {}x{}", block.block_edge,
            block.block_height);
}

TexelRegion region_at(Context& gl, TextureObject& texture, GLint level, const Offset& at) {
    if (texture.target == TextureTarget::texture_3d) return_lent_slices(gl);
    const bool is_cube = texture.target == TextureTarget::cube;
    const TextureImage& image = placed_image(gl, texture, level, is_cube ? at.z : 0);
    const TextureView view = TextureView(image.storage->handle).mip(image.mip).layer(image.first_layer);
    return {view, image.format, {at.x, at.y, is_cube ? 0 : at.z}};
}

void for_each_slice(Context& gl, const SubImage& box,
                    const std::function<void(const TexelRegion&, const Offset&, const Extent&)>& visit) {
    const bool is_cube = box.texture.target == TextureTarget::cube;
    const Extent room = box.image().size;
    const Offset first{std::max(box.at.x, 0), std::max(box.at.y, 0), std::max(box.at.z, 0)};
    const Offset end{std::min(box.at.x + box.size.width, room.width), std::min(box.at.y + box.size.height, room.height),
                     std::min(box.at.z + box.size.depth, is_cube ? 6 : room.depth)};
    if (end.x <= first.x || end.y <= first.y) return;
    for (GLint z = first.z; z < end.z; ++z) {
        const Offset within{first.x - box.at.x, first.y - box.at.y, z - box.at.z};
        if (box.texture.target != TextureTarget::array_1d) {
            visit(region_at(gl, box.texture, box.level, {first.x, first.y, z}), within,
                  {end.x - first.x, end.y - first.y});
            continue;
        }
        for (GLint y = first.y; y < end.y; ++y)
            visit(region_at(gl, box.texture, box.level, {first.x, 0, y}), {within.x, y - box.at.y}, {end.x - first.x});
    }
}

}  // namespace planish::gl
