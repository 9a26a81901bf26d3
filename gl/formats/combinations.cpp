#include "formats/combinations.h"

#include <algorithm>

#include "api/errors.h"
#include "formats/pixel_transfer.h"

namespace planish::gl {
namespace {

struct Combination {
    GLenum format;
    GLenum type;
    GLenum sized;
};

/// What an unsized format becomes in OpenGL ES, where it must equal the pixels' format.
constexpr Combination unsized_combinations[] = {
    {GL_RGBA, GL_UNSIGNED_BYTE, GL_RGBA8},
    {GL_RGBA, GL_UNSIGNED_SHORT_4_4_4_4, GL_RGBA4},
    {GL_RGBA, GL_UNSIGNED_SHORT_5_5_5_1, GL_RGB5_A1},
    {GL_RGBA, GL_UNSIGNED_INT_2_10_10_10_REV, GL_RGB10_A2},
    {GL_RGBA, GL_HALF_FLOAT_OES, GL_RGBA16F},
    {GL_RGBA, GL_FLOAT, GL_RGBA32F},
    {GL_RGB, GL_UNSIGNED_BYTE, GL_RGB8},
    {GL_RGB, GL_UNSIGNED_SHORT_5_6_5, GL_RGB565},
    {GL_RGB, GL_UNSIGNED_INT_2_10_10_10_REV, GL_RGB10},
    {GL_RGB, GL_HALF_FLOAT_OES, GL_RGB16F},
    {GL_RGB, GL_FLOAT, GL_RGB32F},
    {GL_RG, GL_UNSIGNED_BYTE, GL_RG8},
    {GL_RG, GL_HALF_FLOAT_OES, GL_RG16F},
    {GL_RG, GL_FLOAT, GL_RG32F},
    {GL_RED, GL_UNSIGNED_BYTE, GL_R8},
    {GL_RED, GL_HALF_FLOAT_OES, GL_R16F},
    {GL_RED, GL_FLOAT, GL_R32F},
    {GL_LUMINANCE_ALPHA, GL_UNSIGNED_BYTE, GL_LUMINANCE8_ALPHA8},
    {GL_LUMINANCE_ALPHA, GL_HALF_FLOAT_OES, GL_LUMINANCE_ALPHA16F_ARB},
    {GL_LUMINANCE_ALPHA, GL_FLOAT, GL_LUMINANCE_ALPHA32F_ARB},
    {GL_LUMINANCE, GL_UNSIGNED_BYTE, GL_LUMINANCE8},
    {GL_LUMINANCE, GL_HALF_FLOAT_OES, GL_LUMINANCE16F_ARB},
    {GL_LUMINANCE, GL_FLOAT, GL_LUMINANCE32F_ARB},
    {GL_ALPHA, GL_UNSIGNED_BYTE, GL_ALPHA8},
    {GL_ALPHA, GL_HALF_FLOAT_OES, GL_ALPHA16F_ARB},
    {GL_ALPHA, GL_FLOAT, GL_ALPHA32F_ARB},
    {GL_BGRA, GL_UNSIGNED_BYTE, GL_BGRA8_EXT},
    {GL_SRGB, GL_UNSIGNED_BYTE, GL_SRGB8},
    {GL_SRGB_ALPHA, GL_UNSIGNED_BYTE, GL_SRGB8_ALPHA8},
    {GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT, GL_DEPTH_COMPONENT16},
    {GL_DEPTH_COMPONENT, GL_UNSIGNED_INT, GL_DEPTH_COMPONENT24},
    {GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, GL_DEPTH24_STENCIL8},
};

/// Every sized format of OpenGL ES takes its own components in the type that it is stored in. Table 8.2 of
/// OpenGL ES 3.1 allows these as well.
constexpr Combination wider_combinations[] = {
    {GL_RGBA, GL_UNSIGNED_BYTE, GL_RGBA4},
    {GL_RGBA, GL_UNSIGNED_BYTE, GL_RGB5_A1},
    {GL_RGBA, GL_UNSIGNED_INT_2_10_10_10_REV, GL_RGB5_A1},
    {GL_RGBA, GL_FLOAT, GL_RGBA16F},
    {GL_RGB, GL_UNSIGNED_BYTE, GL_RGB565},
    {GL_RGB, GL_HALF_FLOAT, GL_R11F_G11F_B10F},
    {GL_RGB, GL_FLOAT, GL_R11F_G11F_B10F},
    {GL_RGB, GL_HALF_FLOAT, GL_RGB9_E5},
    {GL_RGB, GL_FLOAT, GL_RGB9_E5},
    {GL_RGB, GL_FLOAT, GL_RGB16F},
    {GL_RG, GL_FLOAT, GL_RG16F},
    {GL_RED, GL_FLOAT, GL_R16F},
    {GL_DEPTH_COMPONENT, GL_UNSIGNED_INT, GL_DEPTH_COMPONENT16},
};

const InternalFormat* es_unsized_format(GLenum format, GLenum type) {
    for (const Combination& row : unsized_combinations) {
        if (row.format == format && row.type == type) return &internal_format(row.sized);
    }
    return nullptr;
}

bool es_accepts(const InternalFormat& image, GLenum format, GLenum type) {
    if (es_unsized_format(format, type) == &image) return true;
    // The extensions of S3TC, RGTC and BPTC let glTexImage compress. The first takes RGB or RGBA for any of its
    // formats.
    if (image.is_compressed())
        return format == image.base || (image.stored <= Format::bc3_srgb && (format == GL_RGB || format == GL_RGBA));
    auto [own_format, own_type] = natural_pixel_format(image);
    if (own_format != GL_BGRA && !image.is_integer()) own_format = image.base;
    if (image.base == GL_RGB && image.is_integer()) own_format = GL_RGB_INTEGER;
    if (format == own_format && type == own_type) return true;
    return std::any_of(std::begin(wider_combinations), std::end(wider_combinations), [&](const Combination& row) {
        return row.format == format && row.type == type && row.sized == image.name;
    });
}

bool has_pixel_format(const Context& gl, GLenum format) {
    switch (format) {
    case GL_SRGB:
    case GL_SRGB_ALPHA: return gl.is(Api::es);
    case GL_ALPHA:
    case GL_LUMINANCE:
    case GL_LUMINANCE_ALPHA: return gl.is(Api::not_core);
    case GL_COLOR_INDEX:
    case GL_ALPHA_INTEGER:
    case GL_LUMINANCE_INTEGER_EXT:
    case GL_LUMINANCE_ALPHA_INTEGER_EXT: return gl.is(Api::compatibility);
    case GL_GREEN:
    case GL_BLUE:
    case GL_BGR:
    case GL_ABGR_EXT:
    case GL_GREEN_INTEGER:
    case GL_BLUE_INTEGER:
    case GL_BGR_INTEGER:
    case GL_BGRA_INTEGER: return gl.is(Api::desktop);
    default: return true;
    }
}

bool has_pixel_type(const Context& gl, GLenum type) {
    switch (type) {
    case GL_BITMAP: return gl.is(Api::compatibility);
    case GL_HALF_FLOAT_OES: return gl.is(Api::es);
    case GL_UNSIGNED_BYTE_3_3_2:
    case GL_UNSIGNED_BYTE_2_3_3_REV:
    case GL_UNSIGNED_SHORT_5_6_5_REV:
    case GL_UNSIGNED_INT_8_8_8_8:
    case GL_UNSIGNED_INT_8_8_8_8_REV:
    case GL_UNSIGNED_INT_10_10_10_2: return gl.is(Api::desktop);
    default: return true;
    }
}

bool suits_packed_type(const PixelLayout& layout, GLenum format) {
    const auto& bits = layout.type->bits;
    if (layout.count != 4 - std::count(bits.begin(), bits.end(), 0)) return false;
    if (layout.count == 2) return format == GL_DEPTH_STENCIL;
    return layout.count == 4 || format == GL_RGB || format == GL_RGB_INTEGER;
}

}  // namespace

PixelLayout checked_pixel_layout(const Context& gl, GLenum format, GLenum type) {
    PixelLayout layout = pixel_layout(format, type);
    if (!layout.type || !has_pixel_type(gl, type)) fail_enum(type, "type of pixel");
    if (layout.count == 0 || !has_pixel_format(gl, format)) fail_enum(format, "format of pixel");
    // EXT_texture_type_2_10_10_10_REV.
    if (gl.is(Api::es) && format == GL_RGB && type == GL_UNSIGNED_INT_2_10_10_10_REV)
        layout.components[layout.count++] = Component::unused;

    const Encoding encoding = layout.type->encoding;
    constexpr const char* mismatch = "pixels of format {:#06x} cannot have type {:#06x}";
    if (encoding == Encoding::bitmap)
        require(format == GL_COLOR_INDEX || format == GL_STENCIL_INDEX, GL_INVALID_ENUM, mismatch, format, type);
    if (layout.type->is_packed()) {
        require(suits_packed_type(layout, format), GL_INVALID_OPERATION, mismatch, format, type);
    } else {
        require(format != GL_DEPTH_STENCIL, gl.is(Api::es) ? GL_INVALID_OPERATION : GL_INVALID_ENUM, mismatch, format,
                type);
    }
    const bool holds_integers =
        encoding == Encoding::unsigned_integer || encoding == Encoding::signed_integer || encoding == Encoding::packed;
    // OpenGL 3.3, section 3.7.2, singles out GL_FLOAT.
    const GLenum error = type == GL_FLOAT && gl.is(Api::desktop) ? GL_INVALID_ENUM : GL_INVALID_OPERATION;
    require(holds_integers || !layout.integer, error, mismatch, format, type);
    return layout;
}

const InternalFormat& checked_image_format(const Context& gl, GLenum requested, GLenum format, GLenum type) {
    const InternalFormat* image = find_internal_format(gl, requested);
    require(image, GL_INVALID_VALUE, "{:#06x} is not an internal format", requested);
    check_image_accepts(gl, *image, requested, format, type);
    return gl.is(Api::es) && image->name != requested ? *es_unsized_format(format, type) : *image;
}

void check_image_accepts(const Context& gl, const InternalFormat& image, GLenum requested, GLenum format, GLenum type) {
    const PixelLayout layout = checked_pixel_layout(gl, format, type);
    bool accepts = image.is_color() == layout.is_color() && image.has_depth() == layout.has(Component::depth) &&
                   image.is_integer() == layout.integer;
    if (gl.is(Api::es)) {
        const bool by_unsized_name = requested == format && es_unsized_format(format, type);
        accepts = by_unsized_name || (image.name == requested && es_accepts(image, format, type));
    }
    require(accepts, GL_INVALID_OPERATION,
            "internal format {:#06x} cannot take pixels of format {:#06x} and type {:#06x}", requested, format, type);
}

}  // namespace planish::gl
