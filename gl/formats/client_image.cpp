/// glPixelStore, and where it puts an image.
#include "formats/client_image.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <memory>

#include "api/entry_point.h"
#include "api/rows.h"

namespace planish::gl {
namespace {

bool is_bitmap(const PixelLayout& layout) {
    return layout.type->encoding == Encoding::bitmap;
}

size_t row_bytes_of(const ClientImage& image) {
    const size_t width = image.size.width;
    return is_bitmap(image.layout) ? (image.first_bit + width + 7) / 8 : width * image.layout.bytes();
}

ClientImage advanced(ClientImage image, const Offset& by) {
    const size_t x = by.x;
    image.address += by.y * image.row_pitch + by.z * image.image_pitch;
    image.address += is_bitmap(image.layout) ? (image.first_bit + x) / 8 : x * image.layout.bytes();
    if (is_bitmap(image.layout)) image.first_bit = (image.first_bit + x) % 8;
    return image;
}

constexpr PixelStoreModes tight_modes{.alignment = 1};

/// OpenGL 3.3, section 3.7.4, "Unpacking".
ClientImage locate(const PixelStoreModes& modes, const PixelLayout& layout, const Extent& size, const void* pixels,
                   bool is_volume) {
    ClientImage image{layout, size};
    image.layout.swap_bytes = modes.swap_bytes != 0;
    image.lsb_first = modes.lsb_first != 0;
    const size_t length = modes.row_length ? modes.row_length : size.width;
    const size_t bytes = is_bitmap(layout) ? (length + 7) / 8 : length * layout.bytes();
    const size_t rows = is_volume && modes.image_height ? modes.image_height : size.height;
    const Offset skipped{modes.skip_pixels, modes.skip_rows, is_volume ? modes.skip_images : 0};
    image.row_pitch = (bytes + modes.alignment - 1) / modes.alignment * modes.alignment;
    const double all_rows = static_cast<double>(rows) * (1.0 * skipped.z + size.depth) + skipped.y + size.height;
    require(static_cast<double>(image.row_pitch) * all_rows < 0x1p56, GL_INVALID_OPERATION,
            "the image and glPixelStore reach beyond all memory");
    image.image_pitch = image.row_pitch * rows;
    image.address = reinterpret_cast<uintptr_t>(pixels);
    return advanced(image, skipped);
}

ClientImage place_image(ClientImage image, BufferObject* buffer, const void* pixels, GLsizei limit) {
    const auto start = reinterpret_cast<uintptr_t>(pixels);
    const size_t reach = image.size.empty() ? 0 : image.address - start + image.byte_count();
    if (buffer) {
        const size_t unit = std::min<size_t>(image.layout.type->bytes, 4);
        require(start % unit == 0, GL_INVALID_OPERATION, "the offset {} in the pixel buffer must be a multiple of {}",
                start, unit);
        require_usable(*buffer, reach ? start : 0, reach);
        image.buffer = buffer;
        return image;
    }
    require(limit == no_size_limit || static_cast<int64_t>(reach) <= std::max(limit, 0), GL_INVALID_OPERATION,
            "the pixels take {} bytes, and there is room for {}", reach, limit);
    if (!pixels) image.address = 0;
    return image;
}

BufferObject* unpack_buffer(const Context& gl) {
    return gl.pixel_store.replaying ? nullptr : gl.buffers.pixel_unpack.get();
}

ClientImage plain_bytes(const void* data, GLsizei size) {
    return locate(tight_modes, pixel_layout(GL_RED, GL_UNSIGNED_BYTE), {size}, data, false);
}

std::byte bit_mask(const ClientImage& bitmap, size_t bit) {
    return static_cast<std::byte>(bitmap.lsb_first ? 1 << bit % 8 : 0x80 >> bit % 8);
}

std::vector<std::byte> tight_copy(Context& gl, const ClientImage& image) {
    std::vector<std::byte> bytes;
    if (!image.has_pixels()) return bytes;
    const ClientImage copy = image_in(bytes, image.layout, image.size);
    if (is_bitmap(image.layout)) {
        write_bits(gl, copy, read_bits(gl, image));
        return bytes;
    }
    const OpenImage from(gl, image, Access::read), to(gl, copy, Access::replace);
    for (GLint z = 0; z < image.size.depth; ++z) {
        for (GLint y = 0; y < image.size.height; ++y) std::memcpy(to.row(y, z), from.row(y, z), copy.row_pitch);
    }
    const size_t unit = std::min<size_t>(image.layout.type->bytes, 4);
    for (size_t at = 0; image.layout.swap_bytes && at < bytes.size(); at += unit)
        std::reverse(bytes.data() + at, bytes.data() + at + unit);
    return bytes;
}

Command replay_with(std::vector<std::byte> copy, std::function<void(Context&, const void*)> call) {
    return [copy = std::move(copy), call = std::move(call)](Context& gl) {
        const auto finish = [](PixelStore* store) { store->replaying = false; };
        const std::unique_ptr<PixelStore, decltype(finish)> replay(&gl.pixel_store, finish);
        replay->replaying = true;
        call(gl, copy.empty() ? nullptr : copy.data());
    };
}

struct StoreParameter {
    GLenum name;
    PixelStoreModes PixelStore::*direction;
    GLint PixelStoreModes::*mode;
    Api apis;
};

// clang-format off
#define STORE_PARAMETERS(X)                                  \
    X(GL_UNPACK_ALIGNMENT,    unpack, alignment,    any)     \
    X(GL_UNPACK_ROW_LENGTH,   unpack, row_length,   any)     \
    X(GL_UNPACK_IMAGE_HEIGHT, unpack, image_height, any)     \
    X(GL_UNPACK_SKIP_PIXELS,  unpack, skip_pixels,  any)     \
    X(GL_UNPACK_SKIP_ROWS,    unpack, skip_rows,    any)     \
    X(GL_UNPACK_SKIP_IMAGES,  unpack, skip_images,  any)     \
    X(GL_UNPACK_SWAP_BYTES,   unpack, swap_bytes,   desktop) \
    X(GL_UNPACK_LSB_FIRST,    unpack, lsb_first,    desktop) \
    X(GL_PACK_ALIGNMENT,      pack,   alignment,    any)     \
    X(GL_PACK_ROW_LENGTH,     pack,   row_length,   any)     \
    X(GL_PACK_IMAGE_HEIGHT,   pack,   image_height, desktop) \
    X(GL_PACK_SKIP_PIXELS,    pack,   skip_pixels,  any)     \
    X(GL_PACK_SKIP_ROWS,      pack,   skip_rows,    any)     \
    X(GL_PACK_SKIP_IMAGES,    pack,   skip_images,  desktop) \
    X(GL_PACK_SWAP_BYTES,     pack,   swap_bytes,   desktop) \
    X(GL_PACK_LSB_FIRST,      pack,   lsb_first,    desktop)
#define STORE_ROW(name, direction, mode, apis) {name, &PixelStore::direction, &PixelStoreModes::mode, Api::apis},
#define STORE_QUERY(name, direction, mode, apis) GL_STATE(name, apis, gl.pixel_store.direction.mode),
// clang-format on

constexpr StoreParameter store_parameters[] = {STORE_PARAMETERS(STORE_ROW)};

template <typename T>
void pixel_store(Context& gl, GLenum name, T given) {
    for (const StoreParameter& row : store_parameters) {
        if (row.name != name || !gl.is(row.apis)) continue;
        const bool is_flag = row.mode == &PixelStoreModes::swap_bytes || row.mode == &PixelStoreModes::lsb_first;
        const GLint value = is_flag ? given != 0 : nearest_integer(given);
        require(value >= 0, GL_INVALID_VALUE, "{} is negative", value);
        require(row.mode != &PixelStoreModes::alignment || (value <= 8 && std::has_single_bit<uint32_t>(value)),
                GL_INVALID_VALUE, "the alignment is 1, 2, 4 or 8, not {}", value);
        gl.pixel_store.*row.direction.*row.mode = value;
        return;
    }
    fail_enum(name, "parameter of glPixelStore");
}

Command save_pixel_store(Context& gl) {
    const auto alive = [](const Ref<BufferObject>& buffer) { return buffer && !buffer->deleted ? buffer : nullptr; };
    return [=, pack = gl.pixel_store.pack, unpack = gl.pixel_store.unpack, pack_buffer = gl.buffers.pixel_pack,
            unpack_buffer = gl.buffers.pixel_unpack](Context& gl) {
        gl.pixel_store.pack = pack;
        gl.pixel_store.unpack = unpack;
        gl.buffers.pixel_pack = alive(pack_buffer);
        gl.buffers.pixel_unpack = alive(unpack_buffer);
    };
}

}  // namespace

ClientImage ClientImage::part(const Offset& at, const Extent& extent) const {
    ClientImage result = buffer || address ? advanced(*this, at) : *this;
    result.size = extent;
    return result;
}

size_t ClientImage::byte_count() const {
    return size.empty() ? 0 : (size.depth - 1) * image_pitch + (size.height - 1) * row_pitch + row_bytes_of(*this);
}

OpenImage::OpenImage(Context& gl, const ClientImage& image, Access access)
    : first_(reinterpret_cast<std::byte*>(image.address)),  // NOLINT(performance-no-int-to-ptr)
      row_pitch_(image.row_pitch),
      image_pitch_(image.image_pitch) {
    if (!image.buffer) return;
    const bool has_gaps = image.byte_count() != row_bytes_of(image) * image.size.height * image.size.depth;
    if (access == Access::replace && has_gaps) access = Access::modify;
    range_ = image.buffer->open(gl, image.address, image.byte_count(), access);
    first_ = range_.data();
}

ClientImage unpacked_image(Context& gl, const PixelLayout& layout, const Extent& size, const void* pixels,
                           bool is_volume) {
    const PixelStoreModes& modes = gl.pixel_store.replaying ? tight_modes : gl.pixel_store.unpack;
    return place_image(locate(modes, layout, size, pixels, is_volume), unpack_buffer(gl), pixels, no_size_limit);
}

ClientImage packed_image(Context& gl, const PixelLayout& layout, const Extent& size, void* pixels, bool is_volume,
                         GLsizei limit) {
    const ClientImage image = locate(gl.pixel_store.pack, layout, size, pixels, is_volume);
    return place_image(image, gl.buffers.pixel_pack.get(), pixels, limit);
}

ClientImage unpacked_bytes(Context& gl, const void* data, GLsizei size) {
    return place_image(plain_bytes(data, size), unpack_buffer(gl), data, no_size_limit);
}

ClientImage packed_bytes(Context& gl, void* data, GLsizei size, GLsizei limit) {
    return place_image(plain_bytes(data, size), gl.buffers.pixel_pack.get(), data, limit);
}

ClientImage image_in(std::vector<std::byte>& bytes, const PixelLayout& layout, const Extent& size) {
    ClientImage image = locate(tight_modes, layout, size, nullptr, true);
    bytes.resize(image.byte_count());
    image.address = reinterpret_cast<uintptr_t>(bytes.data());
    return image;
}

ClientImage as_stored_rows(ClientImage bytes, Format format, const Extent& texels) {
    const FormatInfo& block = info(format);
    bytes.layout = pixel_layout(GL_RED, GL_UNSIGNED_BYTE);
    bytes.size = {(texels.width + block.block_edge - 1) / block.block_edge * block.block_bytes,
                  (texels.height + block.block_height - 1) / block.block_height, texels.depth};
    bytes.row_pitch = bytes.size.width;
    bytes.image_pitch = bytes.row_pitch * bytes.size.height;
    return bytes;
}

uint64_t stored_size(Format format, const Extent& texels) {
    return as_stored_rows({}, format, texels).byte_count();
}

std::vector<uint8_t> read_bits(Context& gl, const ClientImage& bitmap) {
    const auto [width, height, depth] = bitmap.size;
    std::vector<uint8_t> bits(static_cast<size_t>(width) * height * depth);
    if (!bitmap.has_pixels()) return bits;
    const OpenImage bytes(gl, bitmap, Access::read);
    uint8_t* next = bits.data();
    for (GLint row = 0; row < height * depth; ++row) {
        const std::byte* from = bytes.row(row % height, row / height);
        for (size_t bit = bitmap.first_bit; bit < bitmap.first_bit + width; ++bit)
            *next++ = (from[bit / 8] & bit_mask(bitmap, bit)) != std::byte{};
    }
    return bits;
}

void write_bits(Context& gl, const ClientImage& bitmap, std::span<const uint8_t> bits) {
    if (!bitmap.has_pixels()) return;
    const auto [width, height, depth] = bitmap.size;
    const OpenImage bytes(gl, bitmap, Access::modify);
    const uint8_t* next = bits.data();
    for (GLint row = 0; row < height * depth; ++row) {
        std::byte* to = bytes.row(row % height, row / height);
        for (size_t bit = bitmap.first_bit; bit < bitmap.first_bit + width; ++bit) {
            to[bit / 8] &= ~bit_mask(bitmap, bit);
            if (*next++ & 1) to[bit / 8] |= bit_mask(bitmap, bit);
        }
    }
}

std::vector<uint8_t> unpack_bitmap(Context& gl, GLsizei width, GLsizei height, const void* bitmap) {
    return read_bits(gl, unpacked_image(gl, pixel_layout(GL_COLOR_INDEX, GL_BITMAP), {width, height}, bitmap));
}

void pack_bitmap(Context& gl, GLsizei width, GLsizei height, std::span<const uint8_t> bits, void* bitmap,
                 GLsizei limit) {
    const PixelLayout layout = pixel_layout(GL_COLOR_INDEX, GL_BITMAP);
    write_bits(gl, packed_image(gl, layout, {width, height}, bitmap, false, limit), bits);
}

Command record_image(Context& gl, const Extent& size, GLenum format, GLenum type, const void* pixels,
                     std::function<void(Context&, const void*)> call, bool is_volume) {
    PixelLayout layout;
    try {
        layout = checked_pixel_layout(gl, format, type);
    } catch (const CallError&) {
        return replay_with({}, std::move(call));
    }
    if (size.width < 0 || size.height < 0 || size.depth < 0) return replay_with({}, std::move(call));
    return replay_with(tight_copy(gl, unpacked_image(gl, layout, size, pixels, is_volume)), std::move(call));
}

Command record_bytes(Context& gl, const void* data, GLsizei size, std::function<void(Context&, const void*)> call) {
    return replay_with(tight_copy(gl, unpacked_bytes(gl, data, std::max(size, 0))), std::move(call));
}

const Table<EntryPoint> pixel_store_calls = {
    GL_ENTRY(glPixelStorei, pixel_store<GLint>),
    GL_ENTRY(glPixelStoref, pixel_store<GLfloat>),
};

const Table<StateQuery> pixel_store_queries = {STORE_PARAMETERS(STORE_QUERY)};
#undef STORE_QUERY
#undef STORE_ROW
#undef STORE_PARAMETERS

const Table<AttributeGroup> pixel_store_groups = {{GL_CLIENT_PIXEL_STORE_BIT, save_pixel_store, true}};

const Table<Extension> pixel_store_extensions = {
    {"GL_ARB_pixel_buffer_object", Api::desktop}, {"GL_EXT_pixel_buffer_object", Api::compatibility},
    {"GL_EXT_unpack_subimage", Api::es},          {"GL_NV_pack_subimage", Api::es},
    {"GL_NV_pixel_buffer_object", Api::es},
};

}  // namespace planish::gl
