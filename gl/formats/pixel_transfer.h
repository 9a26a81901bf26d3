/// Moves pixels between textures and a program's memory or pixel buffers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "context.h"
#include "formats/internal_format.h"
#include "formats/pixel_operations.h"

namespace planish::gl {

struct Extent {
    GLsizei width = 1, height = 1, depth = 1;

    bool empty() const { return width == 0 || height == 0 || depth == 0; }
    bool operator==(const Extent&) const = default;
};

struct Offset {
    GLint x = 0, y = 0, z = 0;
};

/// One direction of glPixelStore.
struct PixelStoreModes {
    GLint swap_bytes = 0;
    GLint lsb_first = 0;
    GLint row_length = 0;
    GLint image_height = 0;
    GLint skip_pixels = 0;
    GLint skip_rows = 0;
    GLint skip_images = 0;
    GLint alignment = 4;
};

struct PixelStore {
    PixelStoreModes pack, unpack;
    PixelOperations operations;
    bool replaying = false;  ///< A display list gives an image, which is tightly packed in its own memory.
};

/// Pixels in a program's memory or in a pixel buffer, with glPixelStore applied and their range checked.
struct ClientImage {
    PixelLayout layout;
    Extent size;
    BufferObject* buffer = nullptr;
    uintptr_t address = 0;  ///< Of the first pixel: a pointer, or an offset into the buffer.
    size_t row_pitch = 0;
    size_t image_pitch = 0;
    uint32_t first_bit = 0;  ///< This and the next are for bitmaps.
    bool lsb_first = false;

    /// False for an empty image or a null pointer. The functions below then do nothing, or give zeros.
    bool has_pixels() const { return !size.empty() && (buffer || address); }
    /// What is left after clipping.
    ClientImage part(const Offset& at, const Extent& extent) const;
    /// From the first pixel to the end of the last.
    size_t byte_count() const;
};

/// Raises the error for a format or a type that the API lacks, or for two that do not go together.
PixelLayout checked_pixel_layout(const Context& gl, GLenum format, GLenum type);

inline constexpr GLsizei no_size_limit = std::numeric_limits<GLsizei>::max();

/// The image that a call's pointer names. The size is not negative. These raise the errors of pixel buffers. A volume
/// heeds the image height and the skipped images. `limit` is the `bufSize` of glReadnPixels and its kin.
ClientImage unpacked_image(Context& gl, const PixelLayout& layout, const Extent& size, const void* pixels,
                           bool is_volume = false);
ClientImage packed_image(Context& gl, const PixelLayout& layout, const Extent& size, void* pixels,
                         bool is_volume = false, GLsizei limit = no_size_limit);

/// Texels on the GPU, which have one sample and lie inside their texture.
struct TexelRegion {
    TextureView view;  ///< Its first mip counts. The layers of a 3D texture are its slices.
    const InternalFormat* format = nullptr;
    Offset at;  ///< `z` counts from the view's first layer.
};

/// Writes a region of the image's size, after glPixelTransfer and glPixelMap. Both are colour or both are not, and both
/// are integers or neither is. Of depth and stencil, it writes those that both have.
void upload(Context& gl, const TexelRegion& to, const ClientImage& from);

/// How a read differs from glGetTexImage, which changes nothing.
struct ReadRules {
    bool pixel_operations = false;  ///< glPixelTransfer and glPixelMap apply.
    bool sum_luminance = false;     ///< Luminance is red, green and blue together.
    bool clamp_color = false;
};

/// Reads a region of the image's size. sRGB is not decoded. Into a pixel buffer, texels that need no conversion are
/// copied without a wait.
void download(Context& gl, const ClientImage& to, const TexelRegion& from, const ReadRules& rules = {});

/// The image in another layout, tightly packed, after glPixelTransfer and glPixelMap:
/// `unpack_as(gl, image, pixel_layout(GL_RGBA, GL_FLOAT))`.
std::vector<std::byte> unpack_as(Context& gl, const ClientImage& from, const PixelLayout& layout);

/// A bitmap, as a byte of 0 or 1 for each pixel, row after row.
std::vector<uint8_t> unpack_bitmap(Context& gl, GLsizei width, GLsizei height, const void* bitmap);
void pack_bitmap(Context& gl, GLsizei width, GLsizei height, std::span<const uint8_t> bits, void* bitmap,
                 GLsizei limit = no_size_limit);

/// For a display list: copies an image now, and later makes the call with that copy, whatever glPixelStore then says.
/// A bitmap is GL_COLOR_INDEX and GL_BITMAP. If the arguments are wrong, the call gets null and raises its own error.
Command record_image(Context& gl, const Extent& size, GLenum format, GLenum type, const void* pixels,
                     std::function<void(Context&, const void* pixels)> call, bool is_volume = false);

/// Plain bytes behind a pointer, or in the pixel buffer, as one row.
ClientImage unpacked_bytes(Context& gl, const void* data, GLsizei size);
ClientImage packed_bytes(Context& gl, void* data, GLsizei size, GLsizei limit = no_size_limit);
/// As record_image.
Command record_bytes(Context& gl, const void* data, GLsizei size, std::function<void(Context&, const void*)> call);

}  // namespace planish::gl
