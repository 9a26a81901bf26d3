#pragma once

#include <memory>
#include <vector>

#include "backend/swap_chain.h"

namespace planish::present {

/// A frame on its way to a window.
struct QueuedFrame {
    std::unique_ptr<backend::SharedFrame> frame;
    uint64_t fence = 0;  ///< The value of the device's timeline at which the frame is finished.
    ColorSpace color_space = ColorSpace::srgb;
};

/// Decides which frame a window shows next, and which are free to be written again. It knows no threads or clocks.
///
/// A frame is spare, then waiting (unfinished, then finished), then perhaps current, and then spare again. `finished`
/// is always the value that the timeline has reached.
class Mailbox {
public:
    /// A frame that neither the GPU nor the window is using, or null.
    std::unique_ptr<backend::SharedFrame> take_spare();
    void add_spare(std::unique_ptr<backend::SharedFrame> frame);

    /// Fences must not decrease.
    void post(QueuedFrame queued);

    /// Counts a frame that was presented with nowhere to go.
    void refuse();

    /// Drops each waiting frame that a newer, finished one would replace.
    void drop_superseded(uint64_t finished);

    /// Makes the oldest waiting frame current, if it is finished. The window must be done with the one before.
    void advance(uint64_t finished);

    /// The current frame has reached the window. Returns whether for the first time.
    bool mark_shown();

    /// Counts all that has not been shown as dropped. The frames stay, for the GPU may still be writing them.
    void close();

    /// Oldest first.
    const std::vector<QueuedFrame>& waiting() const { return waiting_; }
    /// Its frame is null at first.
    const QueuedFrame& current() const { return current_; }
    bool current_unshown() const { return current_unshown_; }
    /// Whether some frame has been neither shown nor dropped.
    bool unsettled() const { return counts_.shown + counts_.dropped < counts_.presented; }
    const FrameCounts& counts() const { return counts_; }

private:
    std::vector<std::unique_ptr<backend::SharedFrame>> spare_;
    std::vector<QueuedFrame> waiting_;
    QueuedFrame current_;
    bool current_unshown_ = false;
    FrameCounts counts_;
};

}  // namespace planish::present
