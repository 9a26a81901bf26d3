#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "present/color_conversion.h"
#include "present/mailbox.h"
#include "present/refresh_clock.h"

namespace planish::present {

/// What a presenter needs of the device that draws its frames. Any thread may call it.
class FrameSource {
public:
    /// Row 0 of a frame is the bottom of the picture.
    virtual bool bottom_up() const { return false; }
    /// The value that the device's timeline has reached.
    virtual uint64_t finished() const = 0;
    virtual void wait(uint64_t fence) const = 0;
    /// The device is lost, and has reported that. Its frames are worthless.
    virtual bool lost() const = 0;
    virtual void report(const Error& error) const = 0;

protected:
    ~FrameSource() = default;
};

/// One window's mailbox, and the thread that empties it into a swap chain.
///
/// The mutex is never held across a call that can wait, so the render thread cannot be held up through it.
class Presenter {
public:
    /// A present waits for the GPU rather than leave more frames unfinished than this. It is one more than
    /// Context::end_frame allows, so a loop that calls that never waits here.
    static constexpr size_t max_unfinished = 4;
    /// When paced, the most frames that wait for the display.
    static constexpr size_t max_queued = 2;

    Presenter(std::unique_ptr<backend::SwapChain> swap_chain, const backend::Surface& surface,
              const FrameSource& source, const WindowDesc& desc);
    ~Presenter();

    /// Calls `fill(SharedFrame&)`, which returns the fence at which the frame is finished or zero if it failed, and
    /// posts the frame.
    template <typename Fill>
    void present(const backend::FrameDesc& desc, Fill&& fill) {
        auto frame = claim(desc);
        if (!frame) return;
        const uint64_t fence = fill(*frame);
        post(std::move(frame), fence);
    }

    void resize(WindowSize size);
    void set_color_space(ColorSpace color_space);
    bool supports(ColorSpace color_space) const;
    WindowStatus status() const;
    bool wait_until_shown(std::chrono::milliseconds timeout) const;

private:
    using Lock = std::unique_lock<std::mutex>;

    /// What the swap chain's images depend on, as the program asks for it.
    struct Request {
        WindowSize size;  ///< Counts only where the surface has no size of its own.
        ColorSpace color_space = ColorSpace::srgb;
        uint64_t resizes = 0;

        bool operator==(const Request&) const = default;
    };

    // On the render thread.
    std::unique_ptr<backend::SharedFrame> claim(const backend::FrameDesc& desc);
    void wait_for_gpu(Lock& lock, size_t allowed_unfinished);
    void wait_for_display(Lock& lock);
    void post(std::unique_ptr<backend::SharedFrame> frame, uint64_t fence);

    // On the window's thread, which enters and leaves each with the lock held.
    void run();
    bool has_work() const;
    Request next_request() const;
    Result<backend::SwapResult> step(Lock& lock);
    Result<backend::SwapResult> configure(Lock& lock, const Request& request);
    Result<backend::SwapResult> show_current(Lock& lock);
    void fail(Lock& lock, const Error& error);

    const FrameSource& source_;
    const WindowDesc desc_;
    const std::unique_ptr<backend::SwapChain> swap_chain_;

    mutable std::mutex mutex_;
    mutable std::condition_variable changed_;
    Mailbox mailbox_;
    RefreshClock display_clock_;
    WindowStatus status_;
    backend::ColorSpaces offered_;
    ColorSpace color_space_;
    std::optional<WindowSize> told_size_;
    uint64_t resizes_ = 0;
    uint64_t drawn_resizes_ = 0;  ///< Below `resizes_` while the current frame must be shown again.
    bool parked_ = false;         ///< The thread can do nothing until the next present or resize.
    bool stalled_ = false;        ///< A paced present ran out of patience, and no frame has been shown since.
    bool stopping_ = false;

    RefreshClock loop_clock_;  ///< The render thread's alone.

    // The window's thread's alone.
    std::optional<Request> configured_;
    std::optional<Conversion> conversion_;
    WindowSize image_size_;
    bool surface_has_size_ = false;

    std::thread thread_;
};

}  // namespace planish::present
