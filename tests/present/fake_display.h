/// A GPU timeline and a window that move only when a test says so.
#pragma once

#include <gtest/gtest.h>

#include <condition_variable>
#include <mutex>
#include <vector>

#include "present/presenter.h"

namespace planish::present {

/// One lock guards all of it. Tests go through change(), get() and await().
class FakeDisplay final : public FrameSource {
public:
    struct State {
        // What a test sets.
        uint64_t finished = UINT64_MAX;
        uint64_t refreshes = UINT64_MAX;  ///< How many more images the display will give.
        bool blocks_in_show = false;
        bool lost = false;
        backend::Surface surface{WindowSize{64, 48}, 0b001};
        std::optional<Error> failure;

        // What it observes.
        std::vector<uint64_t> shown;  ///< The frames' numbers.
        std::vector<ErrorCode> reported;
        WindowSize size;
        ColorSpace color_space = ColorSpace::srgb;
        uint64_t awaited_fence = 0;  ///< The highest that anyone has had to wait for.
        int configures = 0, frames_created = 0;
        bool acquired = false, in_show = false;
    };

    template <typename Change>
    auto change(Change&& apply) const {
        const std::lock_guard lock(mutex_);
        changed_.notify_all();
        return apply(state_);
    }

    State get() const {
        return change([](State& state) { return state; });
    }

    template <typename Condition>
    [[nodiscard]] bool await(Condition&& holds, std::chrono::milliseconds timeout = std::chrono::seconds(60)) const {
        std::unique_lock lock(mutex_);
        return changed_.wait_for(lock, timeout, [&] { return holds(state_); });
    }

    uint64_t finished() const override { return get().finished; }
    void wait(uint64_t fence) const override {
        change([&](State& state) { state.awaited_fence = std::max(state.awaited_fence, fence); });
        EXPECT_TRUE(await([&](const State& state) { return state.finished >= fence; }));
    }
    bool lost() const override { return get().lost; }
    void report(const Error& error) const override {
        change([&](State& state) { state.reported.push_back(error.code); });
    }

private:
    mutable std::mutex mutex_;
    mutable std::condition_variable changed_;
    mutable State state_;
};

/// Its number is also its fence.
struct FakeFrame : backend::SharedFrame {
    uint64_t number = 0;
};

class FakeSwapChain final : public backend::SwapChain {
public:
    using State = FakeDisplay::State;
    using SwapResult = backend::SwapResult;

    explicit FakeSwapChain(FakeDisplay& display) : display_(display) {}

    backend::Created<backend::SharedFrame> create_frame(const backend::FrameDesc& desc) override {
        display_.change([](State& state) { ++state.frames_created; });
        auto frame = std::make_unique<FakeFrame>();
        frame->desc = desc;
        return {std::move(frame)};
    }

    bool follows_display() const override { return true; }

    Result<backend::Surface> query() override {
        const State state = display_.get();
        if (state.failure) return *state.failure;
        return state.surface;
    }

    Result<SwapResult> configure(WindowSize size, ColorSpace color_space) override {
        display_.change([&](State& state) {
            state.size = size;
            state.color_space = color_space;
            state.acquired = false;
            ++state.configures;
        });
        return SwapResult::done;
    }

    Result<> set_shaders(const backend::ShowShaders&) override { return {}; }

    Result<SwapResult> acquire(std::chrono::milliseconds timeout) override {
        if (!display_.await([](const State& state) { return state.acquired || state.refreshes > 0; }, timeout)) {
            return SwapResult::timed_out;
        }
        return display_.change([](State& state) -> Result<SwapResult> {
            if (state.failure) return *state.failure;
            if (outdated(state)) return SwapResult::outdated;
            state.refreshes -= !state.acquired;
            state.acquired = true;
            return SwapResult::done;
        });
    }

    Result<SwapResult> show(const backend::SharedFrame& frame) override {
        const uint64_t& number = static_cast<const FakeFrame&>(frame).number;
        const uint64_t before = number;
        display_.change([](State& state) { state.in_show = true; });
        EXPECT_TRUE(display_.await([](const State& state) { return !state.blocks_in_show; }));
        return display_.change([&](State& state) {
            EXPECT_EQ(number, before) << "the frame was written while it was being shown";
            EXPECT_LE(number, state.finished) << "the frame is unfinished";
            EXPECT_TRUE(state.acquired);
            state.acquired = state.in_show = false;
            if (outdated(state)) return SwapResult::outdated;
            state.shown.push_back(number);
            return SwapResult::done;
        });
    }

private:
    static bool outdated(const State& state) { return state.surface.size && state.surface.size != state.size; }

    FakeDisplay& display_;
};

}  // namespace planish::present
