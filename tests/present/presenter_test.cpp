#include <gmock/gmock.h>

#include <future>
#include <numeric>

#include "present/fake_display.h"

namespace planish::present {
namespace {

using State = FakeDisplay::State;
using testing::ElementsAre;
using namespace std::chrono_literals;

struct FakeWindow {
    explicit FakeWindow(const WindowDesc& desc = {}, const State& initial = {}) {
        display.change([&](State& state) { state = initial; });
        presenter.emplace(std::make_unique<FakeSwapChain>(display), initial.surface, display, desc);
    }

    void present(int count = 1, WindowSize size = {64, 48}) {
        for (int i = 0; i < count; ++i) {
            presenter->present({Format::rgba8_unorm, size}, [&](backend::SharedFrame& frame) {
                EXPECT_EQ(frame.desc.size, size);
                return static_cast<FakeFrame&>(frame).number = ++presented;
            });
        }
    }

    [[nodiscard]] bool settle() const { return presenter->wait_until_shown(60s); }
    FrameCounts counts() const { return presenter->status().frames; }

    FakeDisplay display;
    std::optional<Presenter> presenter;
    uint64_t presented = 0;
};

constexpr auto in_show = [](const State& state) { return state.in_show; };
constexpr auto unblock_show = [](State& state) { state.blocks_in_show = false; };
constexpr auto give_refreshes = [](State& state) { state.refreshes = UINT64_MAX; };
const WindowDesc patient_pacing{.pacing = Pacing::paced, .patience = 60s};

std::vector<uint64_t> one_to(size_t last) {
    std::vector<uint64_t> numbers(last);
    std::iota(numbers.begin(), numbers.end(), 1);
    return numbers;
}

TEST(Presenter, ShowsTheNewestFinishedFrameAtEachRefresh) {
    FakeWindow window({}, {.finished = 7, .refreshes = 0});
    window.present(10);
    window.display.change([](State& state) { state.refreshes = 1; });
    EXPECT_TRUE(window.display.await([](const State& state) { return !state.shown.empty(); }));
    window.display.change([](State& state) { state.finished = 10, state.refreshes = 1; });
    EXPECT_TRUE(window.settle());
    EXPECT_THAT(window.display.get().shown, ElementsAre(7, 10));
    EXPECT_EQ(window.counts().shown, 2);
    EXPECT_EQ(window.counts().dropped, 8);
}

TEST(Presenter, AWindowBlockedInShowHoldsUpNeitherTheLoopNorAnother) {
    FakeWindow blocked({}, {.blocks_in_show = true}), other(patient_pacing);
    blocked.present();
    ASSERT_TRUE(blocked.display.await(in_show));
    for (int frame = 0; frame < 500; ++frame) blocked.present(), other.present();
    EXPECT_TRUE(other.settle());
    EXPECT_EQ(other.display.get().shown, one_to(500));
    EXPECT_EQ(blocked.counts().shown, 0);
    EXPECT_EQ(blocked.display.get().frames_created, 3);

    blocked.display.change(unblock_show);
    EXPECT_TRUE(blocked.settle());
    EXPECT_THAT(blocked.display.get().shown, ElementsAre(1, 501));
    EXPECT_EQ(blocked.counts().dropped, 499);
}

TEST(Presenter, WaitsForTheGpuOnlyWithFourFramesUnfinished) {
    FakeWindow window({}, {.finished = 0, .refreshes = 0});
    window.present(4);
    EXPECT_EQ(window.display.get().awaited_fence, 0);
    auto fifth = std::async(std::launch::async, [&] { window.present(); });
    EXPECT_TRUE(window.display.await([](const State& state) { return state.awaited_fence == 1; }));
    window.display.change([](State& state) { state.finished = 5; });
    fifth.get();
    EXPECT_EQ(window.counts().presented, 5);
}

TEST(Presenter, PacedHoldsTheLoopAtMostTwoFramesAheadOfTheDisplay) {
    FakeWindow window(patient_pacing, {.refreshes = 0});
    auto loop = std::async(std::launch::async, [&] { window.present(30); });
    for (size_t refresh = 0; refresh < 30; ++refresh) {
        EXPECT_LE(window.counts().presented, refresh + 2);
        window.display.change([](State& state) { state.refreshes = 1; });
        EXPECT_TRUE(window.display.await([&](const State& state) { return state.shown.size() > refresh; }));
    }
    loop.get();
    EXPECT_EQ(window.display.get().shown, one_to(30));
}

TEST(Presenter, PacedLosesPatienceWithAHiddenWindowAndRecovers) {
    FakeWindow window({.pacing = Pacing::paced, .refresh_rate = 1000, .patience = 5ms}, {.refreshes = 0});
    window.present(20);
    window.display.change(give_refreshes);
    EXPECT_TRUE(window.settle());
    window.present(2);
    EXPECT_TRUE(window.settle());
    EXPECT_THAT(window.display.get().shown, ElementsAre(20, 21, 22));
}

TEST(Presenter, PacedShowsAFrameThatAResizeInterrupted) {
    FakeWindow window(patient_pacing, {.blocks_in_show = true});
    window.present(2);
    ASSERT_TRUE(window.display.await(in_show));
    window.display.change([](State& state) { state.surface.size = {10, 20}, state.blocks_in_show = false; });
    EXPECT_TRUE(window.settle());
    EXPECT_THAT(window.display.get().shown, ElementsAre(1, 2));
    EXPECT_EQ(window.presenter->status().size, (WindowSize{10, 20}));
}

TEST(Presenter, ResizeShowsTheLastFrameAgain) {
    FakeWindow window({}, {.surface = {std::nullopt, 0b001}});
    window.present(1, {30, 40});
    EXPECT_TRUE(window.settle());
    EXPECT_EQ(window.display.get().size, (WindowSize{30, 40}));
    window.presenter->resize({50, 60});
    EXPECT_TRUE(window.settle());
    EXPECT_EQ(window.display.get().size, (WindowSize{50, 60}));
    EXPECT_THAT(window.display.get().shown, ElementsAre(1, 1));
    EXPECT_EQ(window.counts().shown, 1);
}

TEST(Presenter, KeepsItsSwapChainWhileOnlyTheFramesChangeSize) {
    FakeWindow window(patient_pacing);
    for (uint32_t width = 1; width <= 20; ++width) window.present(1, {width, 8});
    EXPECT_TRUE(window.settle());
    EXPECT_EQ(window.display.get().configures, 1);
}

TEST(Presenter, KeepsTheNewestFrameWhileMinimised) {
    for (const Pacing pacing : {Pacing::mailbox, Pacing::paced}) {
        FakeWindow window({.pacing = pacing, .refresh_rate = 1000, .patience = 60s});
        window.presenter->resize({0, 0});
        window.present(10);
        EXPECT_FALSE(window.settle());
        EXPECT_EQ(window.presenter->status().state, WindowState::minimised);
        window.presenter->resize({64, 48});
        EXPECT_TRUE(window.settle());
        EXPECT_THAT(window.display.get().shown, ElementsAre(10));
    }
}

TEST(Presenter, NoticesASurfaceWithNoAreaAndItsReturn) {
    FakeWindow window({}, {.surface = {WindowSize{}, 0b001}});
    window.present(3);
    EXPECT_FALSE(window.settle());
    EXPECT_EQ(window.presenter->status().state, WindowState::minimised);
    window.display.change([](State& state) { state.surface.size = {8, 8}; });
    window.present();
    EXPECT_TRUE(window.settle());
    EXPECT_THAT(window.display.get().shown, ElementsAre(4));
}

TEST(Presenter, DropsEveryFrameOnceTheWindowOrDeviceHasGone) {
    for (const ErrorCode code : {ErrorCode::window_closed, ErrorCode::device_lost}) {
        FakeWindow window({.pacing = Pacing::paced, .refresh_rate = 1000, .patience = 60s});
        window.present();
        EXPECT_TRUE(window.settle());
        window.display.change([&](State& state) { state.failure = Error{code}; });
        window.present(10);
        EXPECT_FALSE(window.settle());
        EXPECT_EQ(window.presenter->status().state, WindowState::closed);
        EXPECT_EQ(window.counts().dropped, 10);
        window.presenter.reset();
        EXPECT_EQ(window.display.get().reported.size(), code == ErrorCode::device_lost ? 1 : 0);
    }
}

TEST(Presenter, ShowsNothingFromALostDevice) {
    FakeWindow window({}, {.lost = true});
    window.present(3);
    EXPECT_FALSE(window.settle());
    EXPECT_EQ(window.presenter->status().state, WindowState::closed);
    EXPECT_THAT(window.display.get().shown, ElementsAre());
}

TEST(Presenter, ReportsRunningOutOfMemoryAndTriesAgain) {
    FakeWindow window({}, {.failure = Error{ErrorCode::out_of_memory}});
    window.present();
    EXPECT_TRUE(window.display.await([](const State& state) { return !state.reported.empty(); }));
    window.display.change([](State& state) { state.failure.reset(); });
    window.present();
    EXPECT_TRUE(window.settle());
    EXPECT_THAT(window.display.get().shown, ElementsAre(2));
    EXPECT_THAT(window.display.get().reported, ElementsAre(ErrorCode::out_of_memory));
}

TEST(Presenter, GivesTheDisplayTheNearestColorSpaceThatItHas) {
    FakeWindow window({.color_space = ColorSpace::scrgb}, {.surface = {WindowSize{64, 48}, 0b101}});
    EXPECT_FALSE(window.presenter->supports(ColorSpace::scrgb));
    EXPECT_TRUE(window.presenter->supports(ColorSpace::hdr10));
    window.present();
    EXPECT_TRUE(window.settle());
    EXPECT_EQ(window.display.get().color_space, ColorSpace::hdr10);
    EXPECT_EQ(window.presenter->status().color_space, ColorSpace::hdr10);

    window.presenter->set_color_space(ColorSpace::srgb);
    window.present();
    EXPECT_TRUE(window.settle());
    EXPECT_EQ(window.display.get().color_space, ColorSpace::srgb);
}

}  // namespace
}  // namespace planish::present
