#include "textures/definition.h"

#include "api/errors.h"
#include "formats/block_encoder.h"
#include "textures/storage.h"
#include "textures/sub_image.h"

namespace planish::gl {
namespace {

void check_format_suits(TextureTarget target, const InternalFormat& format) {
    using enum TextureTarget;
    require(format.is_color() || target != texture_3d, GL_INVALID_OPERATION, "a 3D texture has no depth or stencil");
    if (!format.is_compressed()) return;
    require(!(set_of(target) & set_of(texture_1d, array_1d, rectangle)), GL_INVALID_ENUM,
            "a texture of target {:#06x} cannot be compressed", info(target).name);
    const bool is_bptc = format.stored >= Format::bc6h_ufloat && format.stored <= Format::bc7_srgb;
    require(target != texture_3d || is_bptc, GL_INVALID_OPERATION,
            "of compressed formats, a 3D texture takes only BPTC");
    require(format.name != GL_ETC1_RGB8_OES || target == texture_2d || target == cube, GL_INVALID_OPERATION,
            "ETC1 has no arrays; use GL_COMPRESSED_RGB8_ETC2");
}

}  // namespace

TextureImage checked_image(const Context& gl, const MeantTexture& meant, GLint level, const InternalFormat& format,
                           GLenum requested, const Extent& size, GLint border) {
    const TextureTarget target = meant.texture.target;
    const TargetInfo& facts = info(target);
    check_level(gl, target, level);
    check_extent(size);
    const bool may_have_border = gl.is(Api::compatibility) && target != TextureTarget::rectangle;
    require(border == 0 || (border == 1 && may_have_border), GL_INVALID_VALUE, "the border cannot be {}", border);
    const auto inner = [&](GLsizei side, uint8_t axis) { return axis <= facts.axes ? side - 2 * border : side; };
    const Extent inside{inner(size.width, 1), inner(size.height, 2), inner(size.depth, 3)};
    check_extent(inside);
    require(facts.type != TextureType::cube || size.width == size.height, GL_INVALID_VALUE,
            "the faces of a cube are square, not {}x{}", size.width, size.height);
    require(target != TextureTarget::cube_array || size.depth % 6 == 0, GL_INVALID_VALUE,
            "the depth of a cube array counts faces, so it is a multiple of 6, not {}", size.depth);
    check_format_suits(target, format);
    require(border == 0 || !format.is_compressed(), GL_INVALID_OPERATION, "a compressed image has no border");
    return {.format = &format, .requested = requested, .size = inside, .border = border};
}

bool make_way_for(Context& gl, const MeantTexture& meant, GLint level, const TextureImage& image) {
    const TextureTarget target = meant.texture.target;
    const Extent largest = level_extent(target, largest_extent(gl, target), level), &size = image.size;
    const bool is_legal = size.width <= largest.width && size.height <= largest.height && size.depth <= largest.depth;
    const bool fits = is_legal && fits_in_memory(gl, target, image);
    if (meant.is_proxy) {
        define_image(gl, meant.texture, level, 0, fits ? image : TextureImage());
        return false;
    }
    require(is_legal, GL_INVALID_VALUE, "level {} is at most {}x{}x{}, not {}x{}x{}", level, largest.width,
            largest.height, largest.depth, size.width, size.height, size.depth);
    require(!meant.texture.immutable, GL_INVALID_OPERATION, "the texture is immutable; write to it with glTexSubImage");
    require(fits, GL_OUT_OF_MEMORY, "an image of {}x{}x{} takes too much memory", size.width, size.height, size.depth);
    return true;
}

void check_encodable(const InternalFormat& format) {
    require(!format.is_compressed() || can_encode_blocks(format.stored), GL_INVALID_OPERATION,
            "format {:#06x} takes only data that is compressed already", format.name);
}

}  // namespace planish::gl
