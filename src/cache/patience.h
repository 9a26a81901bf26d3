#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

namespace planish::cache {

/// How long to wait for a lock, which a process that is stopped in a debugger may hold. Any thread may change it.
struct Patience {
    using Clock = std::chrono::steady_clock;

    /// Sleeps a little between two tries of a lock. False, at once, if the wait has gone on for too long.
    bool pause(Clock::time_point waiting_since) {
        using namespace std::chrono_literals;
        const std::chrono::milliseconds allowed = exhausted ? std::min(limit.load(), 1ms) : limit.load();
        if (Clock::now() - waiting_since >= allowed) {
            exhausted = true;
            return false;
        }
        std::this_thread::sleep_for(500us);
        return true;
    }

    std::atomic<std::chrono::milliseconds> limit{std::chrono::seconds(10)};
    /// A wait was in vain, so those that follow are brief until a transaction succeeds.
    std::atomic<bool> exhausted = false;
};

inline std::shared_ptr<Patience> patience_of(std::chrono::milliseconds limit) {
    auto patience = std::make_shared<Patience>();
    patience->limit = limit;
    return patience;
}

}  // namespace planish::cache
