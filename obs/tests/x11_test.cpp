// SPDX-License-Identifier: GPL-2.0-or-later
/// Previews and capture, on a real X server.
#include <fmt/core.h>
#include <xcb/composite.h>
#include <xcb/xcb.h>

#include "tests/sheet.h"

namespace planish::obs_host {
namespace {

/// A top-level window of one colour, from a client of its own.
class XWindow {
public:
    XWindow(int16_t left, uint16_t width, uint16_t height, uint32_t rgb)
        : x(xcb_connect(nullptr, nullptr)), id(xcb_generate_id(x)) {
        xcb_create_window(x, XCB_COPY_FROM_PARENT, id, root(), left, 0, width, height, 0, XCB_WINDOW_CLASS_INPUT_OUTPUT,
                          XCB_COPY_FROM_PARENT, XCB_CW_BACK_PIXEL, &rgb);
        xcb_map_window(x, id);
        sync();
    }
    ~XWindow() { xcb_disconnect(x); }

    xcb_window_t root() const { return xcb_setup_roots_iterator(xcb_get_setup(x)).data->root; }
    void sync() const { std::free(xcb_get_input_focus_reply(x, xcb_get_input_focus(x), nullptr)); }

    xcb_atom_t atom(const std::string& name) const {
        auto* reply = xcb_intern_atom_reply(x, xcb_intern_atom(x, false, name.size(), name.data()), nullptr);
        const xcb_atom_t found = reply->atom;
        std::free(reply);
        return found;
    }

    void repaint(uint32_t rgb) const {
        xcb_change_window_attributes(x, id, XCB_CW_BACK_PIXEL, &rgb);
        xcb_clear_area(x, false, id, 0, 0, 0, 0);
        sync();
    }

    void resize(uint32_t width, uint32_t height) const {
        xcb_configure_window(x, id, XCB_CONFIG_WINDOW_WIDTH | XCB_CONFIG_WINDOW_HEIGHT,
                             std::array{width, height}.data());
        sync();
    }

    /// Blue, green, red and 255.
    Picture picture(uint16_t width, uint16_t height) const {
        auto* reply =
            xcb_get_image_reply(x, xcb_get_image(x, XCB_IMAGE_FORMAT_Z_PIXMAP, id, 0, 0, width, height, ~0U), nullptr);
        const uint8_t* data = xcb_get_image_data(reply);
        Picture shown{width, height, 255, {data, data + 4 * width * height}};
        std::free(reply);
        for (size_t i = 3; i < shown.samples.size(); i += 4) shown.samples[i] = 255;
        return shown;
    }

    xcb_connection_t* x;
    xcb_window_t id;
};

/// Windows are painted by other threads and processes, so a test can only wait for what it expects.
bool eventually(Session& session, const std::function<bool()>& holds) {
    for (const double end = session.wait_frames(1).wall_ms + 30'000; session.wait_frames(1).wall_ms < end;) {
        if (holds()) return true;
    }
    return false;
}

TEST(X11, PreviewsShowTheOutputAndFollowAResize) {
    render(on_planish, [](Session& session, Gallery&) {
        Stage stage(session);
        stage.place(stage.image(96, 56), {0.1F, 0.1F});
        const Picture output = session.capture();
        const auto shows_output = [&](const XWindow& window) {
            const Picture shown = window.picture(128, 72);
            return std::equal(shown.samples.begin(), shown.samples.end(), output.samples.begin(),
                              [](int a, int b) { return std::abs(a - b) <= 1; });
        };
        const auto open_preview = [](const XWindow& window, gs_zstencil_format depth) {
            const gs_init_data init{.window = {window.id}, .cx = 128, .cy = 72, .format = GS_BGRA, .zsformat = depth};
            obs_display_t* display = obs_display_create(&init, 0xFF0000FF);
            obs_display_add_draw_callback(
                display, [](void*, uint32_t, uint32_t) { obs_render_main_texture(); }, nullptr);
            return display;
        };
        const XWindow first(0, 128, 72, 0), second(160, 128, 72, 0);
        obs_display_t *preview = open_preview(first, GS_ZS_NONE), *projector = open_preview(second, GS_Z24_S8);
        EXPECT_TRUE(eventually(session, [&] { return shows_output(first) && shows_output(second); }));

        obs_display_destroy(projector);
        first.resize(150, 100);
        obs_display_resize(preview, 150, 100);
        const std::vector<uint16_t> background{0, 0, 255, 255};
        EXPECT_TRUE(eventually(
            session, [&] { return shows_output(first) && pixel_at(first.picture(150, 100), 149, 99) == background; }));
        obs_display_destroy(preview);
    });
}

TEST(X11, WindowAndScreenCaptureFollowTheirWindow) {
    render(on_planish, [](Session& session, Gallery&) {
        // The plugin finds windows through a window manager's lists, so this one stands in for a manager as well.
        const XWindow window(0, 40, 30, 0xC08040);
        for (const xcb_window_t holder : {window.root(), window.id}) {
            for (const char* list : {"_NET_SUPPORTING_WM_CHECK", "_NET_CLIENT_LIST"})
                xcb_change_property(window.x, XCB_PROP_MODE_REPLACE, holder, window.atom(list), XCB_ATOM_WINDOW, 32, 1,
                                    &window.id);
        }
        xcb_composite_redirect_window(window.x, window.id, XCB_COMPOSITE_REDIRECT_AUTOMATIC);
        window.sync();
        session.load_plugin("linux-capture");

        Stage stage(session);
        stage.place(stage.source("xshm_input", R"({"show_cursor":false})"));
        stage.place(stage.source("xcomposite_input",
                                 fmt::format(R"({{"capture_window":"{}\r\n\r\n","show_cursor":false}})", window.id)),
                    {0.5F, 0.5F});
        const auto both_show = [&](const std::vector<uint16_t>& color) {
            const Picture output = session.capture();
            return pixel_at(output, 5, 5) == color && pixel_at(output, 70, 40) == color;
        };
        EXPECT_TRUE(eventually(session, [&] { return both_show({0x40, 0x80, 0xC0, 255}); }));
        window.repaint(0x20A0E0);
        EXPECT_TRUE(eventually(session, [&] { return both_show({0xE0, 0xA0, 0x20, 255}); }));
    });
}

}  // namespace
}  // namespace planish::obs_host
