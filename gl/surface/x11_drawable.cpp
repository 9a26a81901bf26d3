// A window gets a swap chain where the server can share memory with the GPU's driver. Otherwise, as under Xvfb, over a
// network, on a software rasteriser and for every pixmap, each frame is read back and sent as an image.
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>
#include <xcb/shm.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <string_view>

#include "device.h"
#include "surface/x11.h"

namespace planish::gl {
namespace {

bool server_has(xcb_connection_t* connection, std::string_view extension) {
    const auto cookie = xcb_query_extension(connection, static_cast<uint16_t>(extension.size()), extension.data());
    const auto reply = wait_for_reply(xcb_query_extension_reply, connection, cookie);
    return reply && reply->present;
}

bool succeeded(xcb_connection_t* connection, xcb_void_cookie_t request) {
    return !XcbReply<xcb_generic_error_t>(xcb_request_check(connection, request));
}

bool is_local(xcb_connection_t* connection) {
    sockaddr_storage address{};
    socklen_t size = sizeof address;
    const int failed = getsockname(xcb_get_file_descriptor(connection), reinterpret_cast<sockaddr*>(&address), &size);
    return !failed && address.ss_family == AF_UNIX;
}

/// Trying is no way to find out: NVIDIA's driver crashes on a server that is not its own.
bool suits_swap_chain(xcb_connection_t* connection) {
    const std::string_view chosen = variable("PLANISH_PRESENT");
    if (chosen == "copy" || chosen == "swap-chain") return chosen == "swap-chain";
    if (the_device().info().software || !is_local(connection)) return false;
    return server_has(connection, "DRI3") || server_has(connection, "NV-GLX");
}

/// Where red, green, blue and alpha lie in a pixel of the server's.
struct ServerPixel {
    uint32_t bytes = 0;
    std::array<uint32_t, 4> masks{};

    /// From and to a word whose lowest byte is red.
    uint32_t encode(uint32_t rgba) const {
        uint32_t pixel = 0;
        for (size_t i = 0; i < masks.size(); ++i) {
            const uint64_t widened = (rgba >> (8 * i) & 0xFF) * 0x0101'0101ULL;
            pixel |= static_cast<uint32_t>(widened >> std::countl_zero(masks[i])) & masks[i];
        }
        return pixel;
    }
    uint32_t decode(uint32_t pixel) const {
        uint32_t rgba = 0;
        for (size_t i = 0; i < masks.size(); ++i) {
            const uint64_t value = masks[i] ? ((pixel & masks[i]) * 255ULL + masks[i] / 2) / masks[i] : 255;
            rgba |= static_cast<uint32_t>(value) << (8 * i);
        }
        return rgba;
    }

    size_t row_pitch(uint32_t width) const { return (size_t{width} * bytes + 3) / 4 * 4; }

    void encode_row(const std::byte* from, std::byte* to, size_t width) const {
        const bool is_bgra = bytes == 4 && masks[0] == 0xFF'0000 && masks[2] == 0xFF;
        if (is_bgra) return swap_red_and_blue(from, to, width);
        for (size_t x = 0; x < width; ++x) {
            uint32_t texel = 0;
            std::memcpy(&texel, from + 4 * x, 4);
            texel = encode(texel);
            std::memcpy(to + bytes * x, &texel, bytes);
        }
    }

    static void swap_red_and_blue(const std::byte* from, std::byte* to, size_t width) {
        for (size_t x = 0; x < width; ++x) {
            uint32_t texel = 0;
            std::memcpy(&texel, from + 4 * x, 4);
            texel = (texel & 0xFF00'FF00) | std::rotl(texel & 0x00FF'00FF, 16);
            std::memcpy(to + 4 * x, &texel, 4);
        }
    }
};

/// As in the first TrueColor visual of that depth. It has no bytes if there is none.
ServerPixel server_pixel(xcb_connection_t* connection, uint8_t depth) {
    const xcb_setup_t* setup = xcb_get_setup(connection);
    uint32_t bytes = 0;
    for (const xcb_format_t& format : std::span(xcb_setup_pixmap_formats(setup), setup->pixmap_formats_len)) {
        if (format.depth == depth && format.scanline_pad == 32) bytes = format.bits_per_pixel / 8U;
    }
    if (setup->image_byte_order != XCB_IMAGE_ORDER_LSB_FIRST) return {};
    for (auto screens = xcb_setup_roots_iterator(setup); screens.rem > 0; xcb_screen_next(&screens)) {
        for (auto depths = xcb_screen_allowed_depths_iterator(screens.data); depths.rem > 0; xcb_depth_next(&depths)) {
            if (depths.data->depth != depth) continue;
            for (const xcb_visualtype_t& visual : std::span(xcb_depth_visuals(depths.data), depths.data->visuals_len)) {
                if (visual._class != XCB_VISUAL_CLASS_TRUE_COLOR) continue;
                const uint32_t alpha = depth == 32 ? ~(visual.red_mask | visual.green_mask | visual.blue_mask) : 0;
                return {bytes, {visual.red_mask, visual.green_mask, visual.blue_mask, alpha}};
            }
        }
    }
    return {};
}

/// Memory for an image, which the server maps too if it can.
class ImageMemory {
public:
    ImageMemory(xcb_connection_t* connection, size_t size) : connection_(connection) {
        if (can_share()) share(size);
        if (segment_) return;
        own_.resize(size);
        bytes_ = own_;
    }
    ImageMemory(const ImageMemory&) = delete;
    ~ImageMemory() {
        if (!segment_) return;
        xcb_shm_detach(connection_, segment_);
        munmap(bytes_.data(), bytes_.size());
    }

    std::span<std::byte> bytes() const { return bytes_; }
    xcb_shm_seg_t segment() const { return segment_; }  ///< Zero unless it is shared.

private:
    bool can_share() const {
        if (!is_local(connection_) || !server_has(connection_, "MIT-SHM")) return false;
        const auto shm = wait_for_reply(xcb_shm_query_version_reply, connection_, xcb_shm_query_version(connection_));
        return shm && (shm->major_version > 1 || shm->minor_version >= 2);
    }

    void share(size_t size) {
        const int file = memfd_create("planish", MFD_CLOEXEC);
        if (file < 0) return;
        const bool sized = ftruncate(file, static_cast<off_t>(size)) == 0;
        void* mapped = sized ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
        if (mapped == MAP_FAILED) {
            close(file);
            return;
        }
        const xcb_shm_seg_t segment = xcb_generate_id(connection_);
        // XCB closes the file once it has sent it.
        if (!succeeded(connection_, xcb_shm_attach_fd_checked(connection_, segment, file, true))) {
            munmap(mapped, size);
            return;
        }
        segment_ = segment;
        bytes_ = {static_cast<std::byte*>(mapped), size};
    }

    xcb_connection_t* connection_;
    xcb_shm_seg_t segment_ = 0;
    std::span<std::byte> bytes_;
    std::vector<std::byte> own_;
};

class X11Drawable final : public NativeDrawable {
public:
    X11Drawable(xcb_connection_t* connection, xcb_drawable_t id, X11Kind kind, uint8_t depth, const ServerPixel& pixel)
        : connection_(connection), id_(id), kind_(kind), depth_(depth), pixel_(pixel) {
        // A swap chain ignores alpha, which a window of depth 32 is there to show.
        const bool is_opaque_window = kind == X11Kind::window && depth != 32;
        if (is_opaque_window && suits_swap_chain(connection) && open_swap_chain(XcbWindow{connection, id})) return;
        graphics_ = xcb_generate_id(connection);
        if (!succeeded(connection, xcb_create_gc_checked(connection, graphics_, id, 0, nullptr))) graphics_ = 0;
    }
    ~X11Drawable() override {
        if (graphics_) xcb_free_gc(connection_, graphics_);
    }

    WindowSize size() override {
        const auto geometry = wait_for_reply(xcb_get_geometry_reply, connection_, xcb_get_geometry(connection_, id_));
        return geometry ? WindowSize{geometry->width, geometry->height} : WindowSize();
    }

    void show(Texture frame) override {
        if (swap_chain_) return swap_chain_->present(frame);
        const TextureDesc& desc = *the_device().describe(frame);
        const Mapping texels = the_device().context().map(frame, Map::read);
        if (!texels || !graphics_) return;
        const size_t pitch = pixel_.row_pitch(desc.width);
        if (!image_ || image_->bytes().size() != pitch * desc.height) image_.emplace(connection_, pitch * desc.height);
        for (size_t y = 0; y < desc.height; ++y) {
            const std::byte* row = texels.data() + (desc.height - 1 - y) * texels.row_pitch();
            pixel_.encode_row(row, &image_->bytes()[y * pitch], desc.width);
        }
        send(static_cast<uint16_t>(desc.width), static_cast<uint16_t>(desc.height));
    }

    void fetch(Texture frame) override {
        if (kind_ != X11Kind::pixmap) return;
        const TextureDesc& desc = *the_device().describe(frame);
        const auto cookie = xcb_get_image(connection_, XCB_IMAGE_FORMAT_Z_PIXMAP, id_, 0, 0,
                                          static_cast<uint16_t>(desc.width), static_cast<uint16_t>(desc.height), ~0U);
        const auto image = wait_for_reply(xcb_get_image_reply, connection_, cookie);
        const size_t pitch = pixel_.row_pitch(desc.width);
        if (!image || static_cast<size_t>(xcb_get_image_data_length(image.get())) < pitch * desc.height) return;
        std::vector<uint32_t> texels(size_t{desc.width} * desc.height);
        for (size_t y = 0; y < desc.height; ++y) {
            const uint8_t* row = xcb_get_image_data(image.get()) + (desc.height - 1 - y) * pitch;
            for (size_t x = 0; x < desc.width; ++x) {
                uint32_t pixel = 0;
                std::memcpy(&pixel, row + x * pixel_.bytes, pixel_.bytes);
                texels[y * desc.width + x] = pixel_.decode(pixel);
            }
        }
        the_device().context().update(frame, {texels});
    }

private:
    /// It waits for the server, so the memory can be written again, and the program hears of no error.
    void send(uint16_t width, uint16_t height) const {
        constexpr uint8_t format = XCB_IMAGE_FORMAT_Z_PIXMAP;
        if (image_->segment()) {
            succeeded(connection_, xcb_shm_put_image_checked(connection_, id_, graphics_, width, height, 0, 0, width,
                                                             height, 0, 0, depth_, format, 0, image_->segment(), 0));
            return;
        }
        const size_t pitch = pixel_.row_pitch(width);
        const size_t request_bytes = size_t{xcb_get_maximum_request_length(connection_)} * 4 - 32;
        const size_t rows_at_a_time = std::max<size_t>(request_bytes / pitch, 1);
        for (size_t y = 0; y < height; y += rows_at_a_time) {
            const auto rows = static_cast<uint16_t>(std::min(rows_at_a_time, height - y));
            const auto* first = reinterpret_cast<const uint8_t*>(&image_->bytes()[y * pitch]);
            const auto bytes = static_cast<uint32_t>(rows * pitch);
            succeeded(connection_, xcb_put_image_checked(connection_, format, id_, graphics_, width, rows, 0,
                                                         static_cast<int16_t>(y), 0, depth_, bytes, first));
        }
    }

    xcb_connection_t* connection_;
    xcb_drawable_t id_;
    X11Kind kind_;
    uint8_t depth_;
    ServerPixel pixel_;
    xcb_gcontext_t graphics_ = 0;
    std::optional<ImageMemory> image_;
};

}  // namespace

Result<std::unique_ptr<NativeDrawable>> open_x11_drawable(xcb_connection_t* connection, xcb_drawable_t id,
                                                          X11Kind kind) {
    const auto attributes_cookie = xcb_get_window_attributes(connection, id);
    const auto geometry_cookie = xcb_get_geometry(connection, id);
    const bool is_window = wait_for_reply(xcb_get_window_attributes_reply, connection, attributes_cookie) != nullptr;
    const auto geometry = wait_for_reply(xcb_get_geometry_reply, connection, geometry_cookie);
    if (!geometry || is_window != (kind == X11Kind::window)) {
        return Error{ErrorCode::invalid_argument, "the X server has no such window or pixmap"};
    }
    const ServerPixel pixel = server_pixel(connection, geometry->depth);
    if (pixel.bytes < 2) return Error{ErrorCode::format_mismatch, "the drawable has no TrueColor visual"};
    return {std::make_unique<X11Drawable>(connection, id, kind, geometry->depth, pixel)};
}

}  // namespace planish::gl
