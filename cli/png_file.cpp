// libpng reports errors by longjmp, so the functions that call setjmp keep all their objects in their callers.
#include "png_file.h"

#include <fmt/core.h>
#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "netpbm_file.h"

namespace planish::cli {
namespace {

constexpr png_byte color_space_chunks[] = "cHRM\0cICP\0gAMA\0iCCP\0sRGB";
constexpr int color_space_chunk_count = sizeof color_space_chunks / 5;

void keep_message(png_structp png, png_const_charp message) {
    *static_cast<std::string*>(png_get_error_ptr(png)) = message;
    png_longjmp(png, 1);
}

void drop_message(png_structp, png_const_charp) {}

void read_bytes(png_structp png, png_bytep to, size_t count) {
    auto* file = static_cast<std::FILE*>(png_get_io_ptr(png));
    if (std::fread(to, 1, count, file) != count)
        png_error(png, std::ferror(file) ? std::strerror(errno) : "the file is cut short");
}

void append_bytes(png_structp png, png_bytep bytes, size_t count) {
    static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(bytes), count);
}

size_t row_bytes(const Picture& picture) {
    return size_t{picture.width} * 4 * picture.channel_bytes;
}

bool decode_into(Picture& picture, png_structp png, png_infop info) {
    if (setjmp(png_jmpbuf(png))) return false;
    // As unknown chunks they are kept, and libpng does not act on them.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, color_space_chunks, color_space_chunk_count);
    png_read_info(png, info);
    picture.width = png_get_image_width(png, info);
    picture.height = png_get_image_height(png, info);
    picture.channel_bytes = png_get_bit_depth(png, info) == 16 ? 2 : 1;
    if (picture.width > max_picture_edge || picture.height > max_picture_edge) png_error(png, picture_too_large);

    const bool is_grey = !(png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR);
    png_unknown_chunkp chunks = nullptr;
    const int count = png_get_unknown_chunks(png, info, &chunks);
    for (int i = 0; i < count; ++i) {
        const char* name = reinterpret_cast<const char*>(chunks[i].name);
        if (is_grey && std::strcmp(name, "iCCP") == 0) continue;  // A grey profile is invalid for RGBA.
        picture.color_space.push_back({name, {chunks[i].data, chunks[i].data + chunks[i].size}});
    }

    png_set_expand(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xFFFF, PNG_FILLER_AFTER);
    if (std::endian::native == std::endian::little) png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    picture.texels.reserve(std::min(picture.height * row_bytes(picture), size_t{256} << 20));
    for (int pass = 0; pass < passes; ++pass) {
        for (size_t y = 0; y < picture.height; ++y) {
            // Memory grows with the rows that the file really has.
            if (pass == 0) picture.texels.resize((y + 1) * row_bytes(picture));
            png_read_row(png, reinterpret_cast<png_bytep>(&picture.texels[y * row_bytes(picture)]), nullptr);
        }
    }
    return true;
}

bool encode_from(const Picture& picture, png_structp png, png_infop info) {
    if (setjmp(png_jmpbuf(png))) return false;
    // Three times as fast as trying every filter and searching for matches, and within a sixth of that size.
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_strategy(png, Z_RLE);
    png_set_IHDR(png, info, picture.width, picture.height, static_cast<int>(picture.channel_bytes) * 8,
                 PNG_COLOR_TYPE_RGBA, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    for (const PngChunk& chunk : picture.color_space) {
        png_write_chunk(png, reinterpret_cast<png_const_bytep>(chunk.name.c_str()), chunk.data.data(),
                        chunk.data.size());
    }
    if (std::endian::native == std::endian::little) png_set_swap(png);
    for (size_t y = 0; y < picture.height; ++y)
        png_write_row(png, reinterpret_cast<png_const_bytep>(&picture.texels[y * row_bytes(picture)]));
    png_write_end(png, nullptr);
    return true;
}

}  // namespace

Result<Picture> read_picture(const std::string& path) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), &std::fclose);
    std::string cause = std::strerror(file ? ENOMEM : errno);
    if (file && std::ungetc(std::getc(file.get()), file.get()) == 'P') {
        Result<Picture> plain = decode_netpbm(file.get());
        if (plain) return plain;
        return Error{ErrorCode::file_unreadable, fmt::format("cannot read '{}': {}", path, plain.error().message)};
    }
    Picture picture;
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &cause, keep_message, drop_message);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, file.get(), read_bytes);
    const bool decoded = file && info && decode_into(picture, png, info);
    png_destroy_read_struct(&png, &info, nullptr);
    if (!decoded) return Error{ErrorCode::file_unreadable, fmt::format("cannot read the PNG '{}': {}", path, cause)};
    return picture;
}

Result<std::string> encode_png(const Picture& picture) {
    std::string cause = std::strerror(ENOMEM);
    std::string bytes;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &cause, keep_message, drop_message);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &bytes, append_bytes, [](png_structp) {});
    const bool encoded = info && encode_from(picture, png, info);
    png_destroy_write_struct(&png, &info);
    if (!encoded) return Error{ErrorCode::file_unwritable, "cannot make a PNG: " + cause};
    return bytes;
}

}  // namespace planish::cli
