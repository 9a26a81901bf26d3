/// The bytes of a ClientImage, wherever they are.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "formats/pixel_transfer.h"
#include "objects/buffer.h"

namespace planish::gl {

/// The CPU may use an image that has pixels for as long as this lasts.
class OpenImage {
public:
    /// Access::replace keeps what lies between the rows.
    OpenImage(Context& gl, const ClientImage& image, Access access);

    std::byte* row(GLint y, GLint z = 0) const { return first_ + y * row_pitch_ + z * image_pitch_; }

private:
    OpenRange range_;
    std::byte* first_;
    size_t row_pitch_, image_pitch_;
};

/// Tightly packed pixels in our own memory, which this sizes.
ClientImage image_in(std::vector<std::byte>& bytes, const PixelLayout& layout, const Extent& size);

/// Plain bytes as the rows of blocks, or of texels, that a format has for so many texels.
ClientImage as_stored_rows(ClientImage bytes, Format format, const Extent& texels);
/// How many bytes that takes.
uint64_t stored_size(Format format, const Extent& texels);

/// These go between a bitmap and a byte of 0 or 1 for each pixel.
std::vector<uint8_t> read_bits(Context& gl, const ClientImage& bitmap);
void write_bits(Context& gl, const ClientImage& bitmap, std::span<const uint8_t> bits);

}  // namespace planish::gl
