#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "backend/commands.h"
#include "device/reporter.h"
#include "pipeline/service.h"

namespace planish::device {

/// A batch whose pipelines may still be compiling. They are waited for only as it is sent, so that all of a frame's
/// compile at once, and while the rest of it is recorded.
struct PromisedBatch : backend::Batch {
    struct Promised {
        pipeline::Promise promise;
        backend::CommandList* commands;
        size_t at;  ///< Where its SetPipeline is.
    };
    std::vector<Promised> promises;
};

/// What the context's thread does after it has submitted a batch.
enum class Then : bool { go_on, wait };

/// Takes batches to the back end, on a thread of its own if asked, and follows the GPU's progress through them.
/// Batches have the fences 1, 2, 3 and so on. Once the device is lost, every batch counts as completed.
class Timeline {
public:
    static constexpr size_t max_in_flight = 256;

    Timeline(backend::Device& device, pipeline::Service& pipelines, Reporter& reporter, Submission submission);
    /// Waits for the GPU.
    ~Timeline();

    /// For the context's thread. The batch must not change until it has completed.
    void submit(PromisedBatch& batch, Then then);

    /// For the context's thread, before it waits: it sends the batches that are still queued itself, which is quicker
    /// than waking another. If the fence is a discrete GPU's last, it then watches for it briefly.
    void hurry(uint64_t fence);

    /// The latest fence that is known to have passed. It asks the driver nothing.
    uint64_t completed() const { return completed_.load(std::memory_order_acquire); }
    /// Brings completed() up to date.
    uint64_t poll();
    /// A fence that has not been given to submit() waits for all that have.
    void wait(uint64_t fence);
    /// Waits until the driver has every batch up to a fence, and returns the last of them.
    uint64_t wait_until_submitted(uint64_t fence);

    bool lost() const { return lost_; }
    /// Reports the cause, the first time, and drops all later work.
    void lose(const Error& cause);
    /// In a forked child: the device counts as lost, and no call waits or reaches the driver.
    void abandon() {
        lost_ = true;
        completed_ = UINT64_MAX;
    }

private:
    void run();
    bool can_send() const { return !sending_ && queued_ > submitted_; }
    /// Sends the oldest batch in the queue, and lets go of the lock meanwhile.
    void send_next(std::unique_lock<std::mutex>& lock);
    void send(PromisedBatch& batch);
    void keep_promises(PromisedBatch& batch);
    void advance(uint64_t fence);

    backend::Device& device_;
    pipeline::Service& pipelines_;
    Reporter& reporter_;
    std::atomic<uint64_t> completed_ = 0;
    std::atomic<uint64_t> submitted_ = 0;
    std::atomic<bool> lost_ = false;

    std::mutex mutex_;
    std::condition_variable queued_changed_, submitted_changed_;
    std::array<PromisedBatch*, max_in_flight> queue_{};  ///< By fence.
    uint64_t queued_ = 0;
    bool sending_ = false, stopping_ = false;
    std::thread thread_;
};

}  // namespace planish::device
