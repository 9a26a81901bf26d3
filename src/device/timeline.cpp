#include "device/timeline.h"

#include <algorithm>
#include <bit>

#include "base/trace.h"
#include "device/process.h"

namespace planish::device {

Timeline::Timeline(backend::Device& device, pipeline::Service& pipelines, Reporter& reporter, Submission submission)
    : device_(device), pipelines_(pipelines), reporter_(reporter) {
    if (submission == Submission::own_thread) thread_ = std::thread([this] { run(); });
}

Timeline::~Timeline() {
    wait(UINT64_MAX);
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    queued_changed_.notify_one();
    if (thread_.joinable()) thread_.join();
}

void Timeline::submit(PromisedBatch& batch) {
    watch_this_thread();
    // The driver makes most of its static objects during the first batches.
    if (std::has_single_bit(batch.fence)) renew_exit_handler();
    {
        const std::lock_guard lock(mutex_);
        queue_[batch.fence % max_in_flight] = &batch;
        queued_ = batch.fence;
    }
    if (thread_.joinable()) {
        queued_changed_.notify_one();
    } else {
        send(batch);
    }
    if (this_thread_is_exiting()) wait(batch.fence);
}

void Timeline::run() {
    trace::name_thread("Submission");
    while (true) {
        std::unique_lock lock(mutex_);
        queued_changed_.wait(lock, [&] { return stopping_ || queued_ > submitted_; });
        if (stopping_) return;
        PromisedBatch& batch = *queue_[(submitted_ + 1) % max_in_flight];
        lock.unlock();
        send(batch);
    }
}

void Timeline::send(PromisedBatch& batch) {
    const uint64_t fence = batch.fence;
    if (!lost_) {
        keep_promises(batch);
        const auto start = trace::Clock::now();
        const Result<> sent = device_.submit(batch);
        trace::slice("submit", "submit", start);
        if (!sent) {
            // Later batches build on this one, so none can run. Earlier ones must end before they count as completed.
            (void)device_.wait(fence - 1, backend::forever);
            lose(sent.error());
        }
    }
    {
        const std::lock_guard lock(mutex_);
        submitted_ = fence;
    }
    submitted_changed_.notify_all();
}

void Timeline::keep_promises(PromisedBatch& batch) {
    for (const auto& [promise, commands, at] : batch.promises) {
        const auto& pipeline = pipelines_.keep(promise);
        commands->set_pipeline(at, pipeline ? pipeline->get() : nullptr);
        if (!pipeline) reporter_.report(pipeline.error(), commands == &batch.draws ? "draw" : "dispatch");
    }
}

uint64_t Timeline::poll() {
    const uint64_t submitted = submitted_;
    if (completed() >= submitted) return completed();
    const Result<uint64_t> reached = lost_ ? submitted : device_.completed();
    if (!reached) lose(reached.error());
    // The GPU can end a batch before the submitting thread has let go of it.
    advance(reached ? std::min(*reached, submitted) : submitted);
    return completed();
}

uint64_t Timeline::wait_until_submitted(uint64_t fence) {
    if (completed() >= fence) return fence;
    std::unique_lock lock(mutex_);
    fence = std::min(fence, queued_);
    submitted_changed_.wait(lock, [&] { return submitted_ >= fence; });
    return fence;
}

void Timeline::wait(uint64_t fence) {
    if (completed() >= fence) return;
    fence = wait_until_submitted(fence);
    if (!lost_) {
        if (const auto waited = device_.wait(fence, backend::forever); !waited) lose(waited.error());
    }
    advance(fence);
}

void Timeline::lose(const Error& cause) {
    if (lost_.exchange(true)) return;
    reporter_.report(cause);
    if (cause.code != ErrorCode::device_lost) {
        reporter_.report({ErrorCode::device_lost, "work was lost, so this device can do no more; create a new one"});
    }
}

void Timeline::advance(uint64_t fence) {
    uint64_t known = completed_;
    while (known < fence && !completed_.compare_exchange_weak(known, fence)) {
    }
}

}  // namespace planish::device
