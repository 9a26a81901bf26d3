// SPDX-License-Identifier: GPL-2.0-or-later
/// X11 and Wayland windows, window capture, and the answers that keep plugins off dmabufs.
#include <obs-nix-platform.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xcb/shm.h>
#include <xcb/xcb.h>

#include <cstdlib>

#include "swap_chain.h"

// Xlib's header would take the names Window, None and Always.
extern "C" char* XDisplayString(struct _XDisplay* display);

namespace planish::obs {
namespace {

using Connection = std::shared_ptr<xcb_connection_t>;

template <typename T>
using Reply = std::unique_ptr<T, decltype(&std::free)>;

/// A connection of the module's own, to the server that OBS is on. Its errors and events never reach OBS's toolkit.
Connection connect_to_x() {
    auto* display = static_cast<_XDisplay*>(obs_get_nix_platform_display());
    Connection connection(xcb_connect(display ? XDisplayString(display) : nullptr, nullptr), xcb_disconnect);
    return xcb_connection_has_error(connection.get()) ? nullptr : connection;
}

/// The X server writes a pixmap to memory that it shares with this process.
class PixmapFeed : public Feed {
public:
    PixmapFeed(Connection connection, xcb_pixmap_t pixmap, uint16_t width, uint16_t height)
        : connection_(std::move(connection)), pixmap_(pixmap), width_(width), height_(height) {}
    ~PixmapFeed() override {
        if (pixels_ != MAP_FAILED) munmap(pixels_, size());
    }

    bool share_memory() {
        xcb_connection_t* x = connection_.get();
        segment_ = xcb_generate_id(x);
        const Reply<xcb_shm_create_segment_reply_t> reply(
            xcb_shm_create_segment_reply(x, xcb_shm_create_segment(x, segment_, size(), false), nullptr), std::free);
        if (!reply) return false;
        const int file = xcb_shm_create_segment_reply_fds(x, reply.get())[0];
        pixels_ = mmap(nullptr, size(), PROT_READ, MAP_SHARED, file, 0);
        close(file);
        return pixels_ != MAP_FAILED;
    }

    /// Once the pixmap is gone, the texture keeps its last picture.
    void copy_to(Context& gpu, Texture texture) override {
        xcb_connection_t* x = connection_.get();
        const auto request =
            xcb_shm_get_image(x, pixmap_, 0, 0, width_, height_, ~0U, XCB_IMAGE_FORMAT_Z_PIXMAP, segment_, 0);
        xcb_generic_error_t* error = nullptr;
        const Reply<xcb_shm_get_image_reply_t> reply(xcb_shm_get_image_reply(x, request, &error), std::free);
        std::free(error);
        if (reply) gpu.update(texture, {Bytes(pixels_, size())});
    }

private:
    size_t size() const { return size_t{4} * width_ * height_; }

    Connection connection_;
    xcb_pixmap_t pixmap_;
    uint16_t width_, height_;
    xcb_shm_seg_t segment_ = 0;
    void* pixels_ = MAP_FAILED;
};

}  // namespace

Result<PlatformWindow> find_window(const gs_window& window) {
    if (obs_get_nix_platform() != OBS_NIX_PLATFORM_X11_EGL)
        return PlatformWindow{WaylandWindow{obs_get_nix_platform_display(), window.display}};
    const Connection connection = connect_to_x();
    if (!connection) return Error{ErrorCode::window_closed, "the X server refuses a connection"};
    return PlatformWindow{XcbWindow{connection.get(), window.id}, connection};
}

}  // namespace planish::obs

using namespace planish;
using namespace planish::obs;

PLANISH_OBS_EXPORT gs_texture_t* device_texture_create_from_pixmap(gs_device_t* device, uint32_t width, uint32_t height,
                                                                   gs_color_format format, uint32_t /*gl_target*/,
                                                                   void* pixmap) {
    constexpr const char* call = "gs_texture_create_from_pixmap";
    const auto id = static_cast<xcb_pixmap_t>(reinterpret_cast<uintptr_t>(pixmap));
    const Connection connection = connect_to_x();
    if (!connection) {
        refuse(call, "the X server refuses a connection");
        return nullptr;
    }
    const Reply<xcb_get_geometry_reply_t> geometry(
        xcb_get_geometry_reply(connection.get(), xcb_get_geometry(connection.get(), id), nullptr), std::free);
    if (!geometry || width > geometry->width || height > geometry->height) {
        refuse(call, "there is no such pixmap, or it is smaller than the texture");
        return nullptr;
    }
    if (geometry->depth != 24 && geometry->depth != 30 && geometry->depth != 32) {
        refuse(call, "the pixmap's depth must be 24, 30 or 32");
        return nullptr;
    }
    auto feed = std::make_unique<PixmapFeed>(connection, id, width, height);
    if (!feed->share_memory()) {
        refuse(call, "the X server does not share memory with this process");
        return nullptr;
    }

    const bool deep = geometry->depth == 30;
    const gs_color_format stored = deep ? GS_R10G10B10A2 : gs_is_srgb_format(format) ? GS_BGRA : GS_BGRA_UNORM;
    gs_texture* texture = device_texture_create(device, width, height, stored, 1, nullptr, 0);
    if (!texture) return nullptr;
    if (deep) std::swap(texture->swizzle.red, texture->swizzle.blue);
    if (geometry->depth != 32) texture->swizzle.alpha = Channel::one;
    texture->feed = std::move(feed);
    return texture;
}

// With these answers PipeWire sends frames through shared memory, and VAAPI and Quick Sync take theirs from memory.

PLANISH_OBS_EXPORT bool device_query_dmabuf_capabilities(gs_device_t*, gs_dmabuf_flags* flags, uint32_t** formats,
                                                         size_t* count) {
    *flags = GS_DMABUF_FLAG_NONE;
    *formats = nullptr;
    *count = 0;
    return false;
}

PLANISH_OBS_EXPORT bool device_query_dmabuf_modifiers_for_format(gs_device_t*, uint32_t, uint64_t** modifiers,
                                                                 size_t* count) {
    *modifiers = nullptr;
    *count = 0;
    return false;
}

PLANISH_OBS_EXPORT gs_texture_t* device_texture_create_from_dmabuf(gs_device_t*, unsigned, unsigned, uint32_t,
                                                                   gs_color_format, uint32_t, const int*,
                                                                   const uint32_t*, const uint32_t*, const uint64_t*) {
    return nullptr;
}

// OBS 32 requires these, for the fences of dmabufs. Its gs_sync_t is void.
// clang-format off
PLANISH_OBS_EXPORT bool device_query_sync_capabilities(gs_device_t*) { return false; }
PLANISH_OBS_EXPORT void* device_sync_create(gs_device_t*) { return nullptr; }
PLANISH_OBS_EXPORT void* device_sync_create_from_syncobj_timeline_point(gs_device_t*, int, uint64_t) { return nullptr; }
PLANISH_OBS_EXPORT void device_sync_destroy(gs_device_t*, void*) {}
PLANISH_OBS_EXPORT bool device_sync_export_syncobj_timeline_point(gs_device_t*, void*, int, uint64_t) { return false; }
PLANISH_OBS_EXPORT bool device_sync_signal_syncobj_timeline_point(gs_device_t*, int, uint64_t) { return false; }
PLANISH_OBS_EXPORT bool device_sync_wait(gs_device_t*, void*) { return false; }
// clang-format on
