// Windows on Xvfb, Weston and the Metal simulator, judged by screenshots. Every test fails on a message from the
// validation layer.
#include <gmock/gmock.h>

#include <filesystem>

#include "backend/altered_vulkan.h"
#include "present/desk.h"
#include "present/weston.h"

namespace planish::test {
namespace {

using namespace std::chrono_literals;

constexpr WindowSize small{64, 48}, large{256, 80};

/// Lopsided, and at 256 wide it has every value of a channel.
Rgb pattern(uint32_t x, uint32_t y, uint32_t frame) {
    return {int(x % 256), int(y * 3 % 256), int(frame % 256)};
}

std::vector<Rgb> pattern_of(WindowSize size, uint32_t frame) {
    std::vector<Rgb> pixels;
    for (uint32_t i = 0; i < size.width * size.height; ++i)
        pixels.push_back(pattern(i % size.width, i / size.width, frame));
    return pixels;
}

template <typename Base>
class WindowsOn : public Base {
protected:
    using Base::desc_;
    using Base::device;
    using Base::gpu;

    explicit WindowsOn(Backend backend = backend_under_test()) : desk(desk_for(backend)) {
        desc_.backend = backend;
        // A GPU's driver cannot present to Xvfb.
        if (dynamic_cast<XDesk*>(desk.get())) desc_.adapter = "llvmpipe";
    }

    Window attach(WindowDesc desc) {
        desc.refresh_rate = 1000;
        desc.patience = 60s;
        return Window::create(device(), desc).value();
    }

    /// Its alpha is zero, which must not show. The texture is destroyed at once.
    void present_pattern(Window& window, WindowSize size, uint32_t frame, Format format = Format::rgba8_unorm) {
        std::vector<uint32_t> texels;
        const bool bgra = to_linear(format) == Format::bgra8_unorm;
        for (const Rgb& rgb : pattern_of(size, frame))
            texels.push_back(rgb[bgra ? 2 : 0] | rgb[1] << 8 | rgb[bgra ? 0 : 2] << 16);
        const Texture texture =
            device()
                .create_texture({.format = format, .width = size.width, .height = size.height, .data = texels})
                .value();
        window.present(texture);
        device().destroy(texture);
    }

    Rgb shown_color(Window& window, TextureDesc desc, const Color& color) {
        desc.target = true;
        const Texture texture = device().create_texture(desc).value();
        gpu().clear(texture, color);
        window.present(texture);
        EXPECT_TRUE(window.wait_until_shown(60s));
        return desk->screenshot(0, small).at(small.width - 1, small.height - 1);
    }

    bool shows(Window& window, const Desk& on, int x, WindowSize size, uint32_t frame) {
        return window.wait_until_shown(60s) && on.screenshot(x, size).pixels == pattern_of(size, frame);
    }

    std::unique_ptr<Desk> desk;
};

using Windows = WindowsOn<DeviceTest>;

/// As under MoltenVK, the driver cannot pass memory to another logical device.
class OneDevicePresents : public WindowsOn<AlteredVulkan> {
protected:
    OneDevicePresents() : WindowsOn(Backend::vulkan) { profile_ = backend::vulkan::Profile::least; }
};

/// What only X11 and Wayland do.
class LinuxWindows : public Windows {
protected:
    LinuxWindows() : Windows(Backend::vulkan) {}

    XServer& server = static_cast<XDesk&>(*desk).server;
};

auto near(const Rgb& rgb) {
    const auto within_one = [](int value) { return testing::AllOf(testing::Ge(value - 1), testing::Le(value + 1)); };
    return testing::ElementsAre(within_one(rgb[0]), within_one(rgb[1]), within_one(rgb[2]));
}

TEST_F(Windows, EightBitValuesReachTheScreenUnchangedThroughEachKindOfHandle) {
    uint32_t frame = 0;
    for (const NativeWindow& handle : desk->open(0, large)) {
        Window window = attach({handle});
        for (const Format format : {Format::rgba8_unorm, Format::rgba8_srgb, Format::bgra8_unorm, Format::bgra8_srgb}) {
            present_pattern(window, large, frame += 31, format);
            EXPECT_TRUE(shows(window, *desk, 0, large, frame)) << info(format).name;
        }
        EXPECT_EQ(window.status().frames.shown, 4);
    }
}

TEST_F(OneDevicePresents, ToSeveralWindowsWhileItDraws) {
    ASSERT_FALSE(driver().exports_frames());
    Window left = attach({desk->open(0, small)[0]});
    std::optional right = attach({.native = desk->open(100, small)[1], .pacing = Pacing::paced});
    for (uint32_t frame = 0; frame < 20; ++frame) {
        present_pattern(left, small, frame, frame % 3 ? Format::rgba8_unorm : Format::bgra8_srgb);
        present_pattern(*right, small, 100 + frame);
        gpu().end_frame();
    }
    EXPECT_TRUE(shows(left, *desk, 0, small, 19));
    EXPECT_TRUE(shows(*right, *desk, 100, small, 119));
    EXPECT_EQ(right->status().frames.shown, 20);

    right.reset();
    desk->resize(0, {80, 60});
    left.resize(80, 60);
    present_pattern(left, {80, 60}, 7);
    EXPECT_TRUE(shows(left, *desk, 0, {80, 60}, 7));
}

TEST_F(LinuxWindows, OpenOnAThirtyBitScreen) {
    const XServer deep({320, 240}, 30);
    Window window = attach({deep.open_window(0, small)});
    Rgb color{1001, 502, 3};
    for (const Format format : {Format::rgba16_unorm, Format::rgb10a2_unorm}) {
        const Texture texture = device().create_texture({.format = format, .target = true}).value();
        ++color[1];
        gpu().clear(texture, {color[0] / 1023.0, color[1] / 1023.0, color[2] / 1023.0, 1});
        window.present(texture);
        const auto has_color = [&](const Screenshot& shot) { return shot.at(5, 5) == color; };
        EXPECT_EQ(deep.await_screenshot(small, has_color).at(5, 5), color) << info(format).name;
    }
}

TEST_F(Windows, ShowRowZeroAtTheBottomUnderOpenGlsConventions) {
    desc_.conventions = Conventions::opengl;
    Window window = attach({desk->open(0, small)[0]});
    present_pattern(window, small, 1);
    ASSERT_TRUE(window.wait_until_shown(60s));
    std::vector<Rgb> expected;
    for (uint32_t i = 0; i < small.width * small.height; ++i)
        expected.push_back(pattern(i % small.width, small.height - 1 - i / small.width, 1));
    EXPECT_TRUE(desk->screenshot(0, small).pixels == expected);
}

TEST_F(Windows, ConvertsFloatHdrAndMultisampledFramesForAnSrgbDisplay) {
    Window window = attach({desk->open(0, small)[0]});
    EXPECT_TRUE(window.supports(ColorSpace::srgb));
    EXPECT_FALSE(window.supports(ColorSpace::hdr10));
    // On the sRGB curve, 0.5 is 188, 0.25 is 137 and 0.18 is 118.
    EXPECT_THAT(shown_color(window, {.format = Format::rgba16_float}, {0.5, 0.18, 2, 1}), near({188, 118, 255}));
    EXPECT_THAT(shown_color(window, {.format = Format::rgba8_srgb, .samples = 4}, {0.5, 0.18, 0, 1}),
                near({188, 118, 0}));
    window.set_color_space(ColorSpace::scrgb);
    EXPECT_THAT(shown_color(window, {.format = Format::rgba16_float}, {4, 2, 1, 1}), near({255, 188, 137}));
    // On the PQ curve, 0.508 is 100 nits, which is 0.49 of white paper at 203.
    window.set_color_space(ColorSpace::hdr10);
    EXPECT_THAT(shown_color(window, {.format = Format::rgb10a2_unorm}, {0.508, 0.508, 0.508, 1}),
                near({186, 186, 186}));
    EXPECT_EQ(window.status().color_space, ColorSpace::srgb);
}

TEST_F(LinuxWindows, FollowsResizingAndMinimising) {
    const XlibWindow native = server.open_window(0, small);
    Window window = attach({native});
    present_pattern(window, small, 1);
    EXPECT_TRUE(shows(window, *desk, 0, small, 1));

    server.resize(native, large);
    present_pattern(window, large, 2);
    EXPECT_TRUE(shows(window, *desk, 0, large, 2)) << "untold";
    EXPECT_EQ(window.status().size, large);

    server.resize(native, {300, 200});
    window.resize(300, 200);
    EXPECT_TRUE(window.wait_until_shown(60s));
    EXPECT_EQ(server.screenshot(0, {300, 200}).at(299, 199), pattern(255, 79, 2)) << "the last frame, stretched";

    server.set_mapped(native, false);
    window.resize(0, 0);
    for (uint32_t frame = 3; frame <= 9; ++frame) present_pattern(window, small, frame);
    gpu().finish();
    EXPECT_EQ(window.status().state, WindowState::minimised);
    server.resize(native, small);
    server.set_mapped(native, true);
    window.resize(small.width, small.height);
    EXPECT_TRUE(shows(window, *desk, 0, small, 9));
    EXPECT_EQ(window.status().frames.dropped, 6);
}

TEST_F(Windows, SurvivesResizingDuringFrames) {
    const NativeWindow native = desk->open(0, small)[0];
    Window window = attach({native, Pacing::paced});
    // Each frame's memory holds a file descriptor, so these show whether frames of the old sizes are freed.
    const auto descriptors = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
    const auto at_first = descriptors();
    WindowSize size;
    for (uint32_t frame = 1; frame <= 30; ++frame) {
        size = {20 + frame * 37 % 200, 20 + frame * 53 % 200};
        desk->resize(0, size);
        present_pattern(window, size, frame);
    }
    EXPECT_TRUE(shows(window, *desk, 0, size, 30));
    EXPECT_EQ(window.status().frames.shown, 30);
    EXPECT_LE(descriptors(), at_first + 12);
}

TEST_F(LinuxWindows, ANativeWindowMayBeDestroyedFirst) {
    const XlibWindow native = server.open_window(0, small);
    Window doomed = attach({native}), other = attach({server.open_window(100, small)});
    present_pattern(doomed, small, 1);
    EXPECT_TRUE(doomed.wait_until_shown(60s));
    for (uint32_t frame = 2; frame <= 20; ++frame) {
        if (frame == 10) server.destroy(native);
        present_pattern(doomed, small, frame);
        present_pattern(other, small, frame);
    }
    EXPECT_FALSE(doomed.wait_until_shown(60s));
    const WindowStatus status = doomed.status();
    EXPECT_EQ(status.state, WindowState::closed);
    EXPECT_EQ(status.frames.shown + status.frames.dropped, 20);
    EXPECT_TRUE(shows(other, *desk, 100, small, 20));
    EXPECT_EQ(Window::create(device(), {native}).error().code, ErrorCode::unsupported_feature);
}

TEST_F(Windows, OneHeldUpForASecondCostsTheLoopAndTheOthersNoFrame) {
    const std::unique_ptr<Desk> frozen = desk_for(desc_.backend);
    Window held = attach({frozen->open(0, small)[0]});
    Window paced = attach({desk->open(0, small)[0], Pacing::paced}), mailbox = attach({desk->open(100, small)[0]});
    present_pattern(held, small, 0);
    ASSERT_TRUE(held.wait_until_shown(60s));

    frozen->hold(true);
    const auto until = std::chrono::steady_clock::now() + 1s;
    uint32_t frames = 0;
    while (frames < 30 || std::chrono::steady_clock::now() < until) {
        ++frames;
        for (Window* window : {&held, &paced, &mailbox}) present_pattern(*window, small, frames);
        gpu().end_frame();
        EXPECT_TRUE(shows(mailbox, *desk, 100, small, frames));
    }
    EXPECT_TRUE(shows(paced, *desk, 0, small, frames));
    EXPECT_EQ(paced.status().frames.shown, frames);
    EXPECT_EQ(mailbox.status().frames.shown, frames);
    EXPECT_EQ(held.status().frames.shown, 1);

    frozen->hold(false);
    EXPECT_TRUE(shows(held, *frozen, 0, small, frames));
    EXPECT_EQ(held.status().frames.shown, 2);
    EXPECT_EQ(held.status().frames.dropped, frames - 1);
    EXPECT_GE(held.status().frames.repeated, 999);
}

TEST_F(Windows, RefusesWhatCannotBeShown) {
    const NativeWindow native = desk->open(0, small)[0];
    for (const WindowDesc& desc :
         {WindowDesc{}, WindowDesc{XcbWindow{}}, WindowDesc{WaylandWindow{}},
          WindowDesc{.native = native, .color_space = ColorSpace(9)}, WindowDesc{.native = native, .white_nits = -1},
          WindowDesc{.native = native, .refresh_rate = 0}}) {
        EXPECT_EQ(Window::create(device(), desc).error().code, ErrorCode::invalid_argument);
    }
    Window window = attach({native});
    for (const TextureDesc& desc :
         {TextureDesc{.format = Format::d32_float}, TextureDesc{.format = Format::rgba8_uint},
          TextureDesc{.type = TextureType::texture_3d}, TextureDesc{.memory = Memory::readback}}) {
        window.present(device().create_texture(desc).value());
        EXPECT_THAT(take_errors(), testing::ElementsAre(testing::Field(&Error::code, ErrorCode::wrong_usage)));
    }
    window.present({});
    EXPECT_THAT(take_errors(), testing::ElementsAre(testing::Field(&Error::code, ErrorCode::stale_handle)));
    EXPECT_EQ(window.status().frames.presented, 0);
}

TEST_F(Windows, AWindowKeepsItsDeviceAlive) {
    std::optional<Device> own = Device::create(desc_).value();
    Window window = Window::create(*own, {desk->open(0, small)[0]}).value();
    const Texture texture = own->create_texture({.data = 0xFF332211U}).value();
    own.reset();
    window.present(texture);
    EXPECT_TRUE(window.wait_until_shown(60s));
    EXPECT_EQ(desk->screenshot(0, small).at(5, 5), (Rgb{0x11, 0x22, 0x33}));
}

TEST_F(LinuxWindows, WaylandShowsEveryPacedFrameAndResizes) {
    constexpr WindowSize screen{320, 240};
    Weston weston(server, screen);
    Window window = attach({weston.open_window(), Pacing::paced});
    for (uint32_t frame = 1; frame <= 10; ++frame) present_pattern(window, screen, frame);
    const auto is_last = [&](const Screenshot& shot) { return shot.pixels == pattern_of(screen, 10); };
    EXPECT_TRUE(is_last(server.await_screenshot(screen, is_last)));
    EXPECT_TRUE(window.wait_until_shown(60s));
    EXPECT_EQ(window.status().frames.shown, 10);

    window.resize(160, 120);
    const auto is_smaller = [](const Screenshot& shot) {
        return std::count_if(shot.pixels.begin(), shot.pixels.end(), [](const Rgb& rgb) { return rgb[2] == 10; }) ==
               160 * 120;
    };
    EXPECT_TRUE(is_smaller(server.await_screenshot(screen, is_smaller)));

    weston.quit();
    for (uint32_t frame = 11; frame <= 14; ++frame) present_pattern(window, screen, frame);
    EXPECT_FALSE(window.wait_until_shown(60s));
    EXPECT_EQ(window.status().state, WindowState::closed);
}

TEST_F(LinuxWindows, AHiddenWaylandWindowHoldsUpNothingNotEvenItsDestructor) {
    Weston weston(server, {320, 240});
    Window hidden = attach({weston.open_hidden_surface()}), seen = attach({weston.open_window(), Pacing::paced});
    for (uint32_t frame = 1; frame <= 10; ++frame) {
        present_pattern(hidden, small, frame);
        present_pattern(seen, small, frame);
    }
    EXPECT_TRUE(seen.wait_until_shown(60s));
    EXPECT_EQ(seen.status().frames.shown, 10);
    EXPECT_LE(hidden.status().frames.shown, 1);
}

}  // namespace
}  // namespace planish::test
