#pragma once

#include <condition_variable>
#include <optional>
#include <vector>

#include "backend/metal/gpu.h"

namespace planish::backend::metal {

/// The timeline, driven by the command buffers' completion handlers. Any thread may call it.
class Progress {
public:
    /// What the end of one command buffer means.
    struct Milestone {
        uint64_t fence = 0;             ///< The batch that has then ended, or zero.
        uint64_t* timestamp = nullptr;  ///< Where the time goes, if anywhere.
    };

    /// Call it in the order of the commits, and give the ticket to `finish`.
    uint64_t expect(Milestone milestone);
    /// Handlers may come in any order.
    void finish(uint64_t ticket, Completion* completion);
    void fail(Error error);

    /// A failure is told only once the GPU is idle, because the core then frees everything.
    Result<uint64_t> completed();
    Result<bool> wait(uint64_t fence, std::chrono::nanoseconds limit);
    /// Waits until the GPU is idle, and tells any failure.
    Result<> drain();
    bool failed();

private:
    struct Pending {
        Milestone milestone;
        std::optional<uint64_t> end_time;
    };

    bool lost() const { return failure_ && pending_.empty(); }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<Pending> pending_;
    uint64_t first_ticket_ = 0;
    uint64_t completed_ = 0;
    uint64_t time_ = 0;
    std::optional<Error> failure_;
};

}  // namespace planish::backend::metal
