#include "surface/native_drawable.h"

#include <thread>
#include <utility>

#include "device.h"

namespace planish::gl {

Result<> NativeDrawable::open_swap_chain(const NativeWindow& native) {
    // A paced window would wait inside present(), while this thread has the device. wait_for_turn does so outside.
    auto window = Window::create(the_device(), {.native = native, .pacing = Pacing::mailbox});
    if (!window) return window.error();
    swap_chain_.emplace(std::move(*window));
    return {};
}

void NativeDrawable::wait_for_turn(int interval) {
    using namespace std::chrono_literals;
    if (interval <= 0) return;
    if (swap_chain_ && swap_chain_->status().frames.presented > 0) {
        // A hidden window may take no frames at all.
        const bool display_keeps_time = swap_chain_->wait_until_shown(100ms);
        if (display_keeps_time && interval == 1) return;
    }
    const auto due = last_turn_ + interval * refresh_period;
    last_turn_ = std::max(due, std::chrono::steady_clock::now());
    std::this_thread::sleep_until(due);
}

}  // namespace planish::gl
