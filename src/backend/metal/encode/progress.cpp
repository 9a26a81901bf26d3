#include "backend/metal/encode/progress.h"

#include <algorithm>

namespace planish::backend::metal {

uint64_t Progress::expect(Milestone milestone) {
    const std::lock_guard lock(mutex_);
    pending_.push_back({milestone});
    return first_ticket_ + pending_.size() - 1;
}

void Progress::finish(uint64_t ticket, Completion* completion) {
    uint64_t nanoseconds = 0;
    {
        const Pool pool;
        nanoseconds = static_cast<uint64_t>(completion->gpuEndTime() * 1e9);
        if (NSError* error = completion->error()) fail({ErrorCode::device_lost, "the GPU failed: " + describe(error)});
    }
    const std::lock_guard lock(mutex_);
    pending_[ticket - first_ticket_].end_time = nanoseconds;
    auto next = pending_.begin();
    for (; next != pending_.end() && next->end_time; ++next, ++first_ticket_) {
        const auto& [milestone, end_time] = *next;
        time_ = std::max(time_, *end_time);
        if (milestone.timestamp) *milestone.timestamp = time_;
        if (!failure_) completed_ = std::max(completed_, milestone.fence);
    }
    pending_.erase(pending_.begin(), next);
    changed_.notify_all();  // With the lock held, because whoever wakes may destroy this.
}

void Progress::fail(Error error) {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = std::move(error);
    changed_.notify_all();
}

Result<uint64_t> Progress::completed() {
    const std::lock_guard lock(mutex_);
    if (lost()) return *failure_;
    return completed_;
}

Result<bool> Progress::wait(uint64_t fence, std::chrono::nanoseconds limit) {
    std::unique_lock lock(mutex_);
    const auto ended = [&] { return completed_ >= fence || lost(); };
    if (limit == forever) {
        changed_.wait(lock, ended);
    } else {
        changed_.wait_for(lock, limit, ended);
    }
    if (lost()) return *failure_;
    return completed_ >= fence;
}

Result<> Progress::drain() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return pending_.empty(); });
    return failure_ ? Result<>(*failure_) : Result<>();
}

bool Progress::failed() {
    const std::lock_guard lock(mutex_);
    return failure_.has_value();
}

}  // namespace planish::backend::metal
