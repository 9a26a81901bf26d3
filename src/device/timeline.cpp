#include "device/timeline.h"

#include <algorithm>
#include <bit>
#include <new>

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

void Timeline::submit(PromisedBatch& batch, Then then) {
    watch_this_thread();
    // The driver makes most of its static objects during the first batches.
    if (std::has_single_bit(batch.fence)) renew_exit_handler();
    bool wakes = false;
    {
        std::unique_lock lock(mutex_);
        queue_[batch.fence % max_in_flight] = &batch;
        queued_ = batch.fence;
        if (!thread_.joinable() || (then == Then::wait && can_send())) send_next(lock);
        wakes = can_send();
    }
    if (wakes) queued_changed_.notify_one();
    if (this_thread_is_exiting()) wait(batch.fence);
}

void Timeline::run() {
    trace::name_thread("Submission");
    std::unique_lock lock(mutex_);
    while (true) {
        queued_changed_.wait(lock, [&] { return stopping_ || can_send(); });
        if (stopping_) return;
        send_next(lock);
    }
}

void Timeline::hurry(uint64_t fence) {
    std::unique_lock lock(mutex_);
    while (submitted_ < fence && can_send()) send_next(lock);
    if (can_send()) queued_changed_.notify_one();
    if (fence != queued_ || device_.info().dedicated_memory == 0) return;
    lock.unlock();
    // A thread that sleeps in the driver wakes a fifth of a millisecond late, and the GPU is idle meanwhile.
    const auto give_up = trace::Clock::now() + std::chrono::milliseconds(1);
    while (poll() < fence && trace::Clock::now() < give_up) std::this_thread::yield();
}

void Timeline::send_next(std::unique_lock<std::mutex>& lock) {
    PromisedBatch& batch = *queue_[(submitted_ + 1) % max_in_flight];
    sending_ = true;
    lock.unlock();
    send(batch);
    lock.lock();
    sending_ = false;
    ++submitted_;
    submitted_changed_.notify_all();
}

void Timeline::send(PromisedBatch& batch) {
    if (lost_) return;
    Result<> sent;
    // An exception would leave the batch neither sent nor dropped, and every later wait would hang.
    try {
        keep_promises(batch);
        const auto start = trace::Clock::now();
        sent = device_.submit(batch);
        trace::slice("submit", "submit", start);
    } catch (const std::bad_alloc&) {
        sent = Error{ErrorCode::out_of_memory, "no memory is left to send a batch"};
    }
    if (sent) return;
    // Later batches build on this one, so none can run. Earlier ones must end before they count as completed.
    (void)device_.wait(batch.fence - 1, backend::forever);
    lose(sent.error());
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
