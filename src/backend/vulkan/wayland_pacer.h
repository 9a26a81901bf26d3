#pragma once

#include <chrono>
#include <memory>

#include "backend/swap_chain.h"

namespace planish::backend::vulkan {

/// Waits, with a timeout, until a Wayland compositor wants another frame.
///
/// A driver's FIFO mode waits for the same callback inside vkQueuePresentKHR, where nothing can end the wait, and a
/// hidden window never gets it. So Wayland windows present in MAILBOX mode and take their pace from here.
class WaylandPacer {
public:
    /// Uses the libwayland-client that the program has loaded, so that Planish need not link it.
    static Result<std::unique_ptr<WaylandPacer>> create(const WaylandWindow& window);
    ~WaylandPacer();

    /// Asks for a callback after the surface's next commit.
    void request();
    /// Forgets a request whose commit did not happen.
    void cancel();
    /// Done at once when no request is outstanding.
    Result<SwapResult> wait(std::chrono::milliseconds timeout);

private:
    struct Client;
    WaylandPacer(std::unique_ptr<Client> client, const WaylandWindow& window);

    std::unique_ptr<Client> client_;
    void* display_;
    void* queue_;
    void* surface_;  ///< A wrapper, whose callbacks go to `queue_` and so to no other thread.
    void* callback_ = nullptr;
};

}  // namespace planish::backend::vulkan
