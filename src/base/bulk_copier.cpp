#include "base/bulk_copier.h"

#include <algorithm>
#include <cstring>

namespace planish {
namespace {

/// Small enough that a thread which wakes late still finds work, and large enough that waking it pays.
constexpr size_t piece_bytes = 2 << 20;

}  // namespace

BulkCopier::~BulkCopier() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
}

void BulkCopier::copy(std::byte* to, const std::byte* from, size_t size) {
    if (!most_threads_ || size < 4 * piece_bytes) {
        std::memcpy(to, from, size);
        return;
    }
    while (threads_.size() < most_threads_) {
        threads_.emplace_back([this] {
            for (std::unique_lock lock(mutex_); !stopping_; copy_pieces(lock)) {
                changed_.wait(lock, [&] { return stopping_ || unclaimed_; });
            }
        });
    }
    std::unique_lock lock(mutex_);
    to_ = to;
    from_ = from;
    unclaimed_ = unfinished_ = size;
    changed_.notify_all();
    copy_pieces(lock);
    changed_.wait(lock, [&] { return !unfinished_; });
}

void BulkCopier::copy_pieces(std::unique_lock<std::mutex>& lock) {
    while (unclaimed_) {
        const size_t size = std::min(unclaimed_, piece_bytes);
        const size_t offset = unclaimed_ -= size;
        lock.unlock();
        std::memcpy(to_ + offset, from_ + offset, size);
        lock.lock();
        if (!(unfinished_ -= size)) changed_.notify_all();
    }
}

}  // namespace planish
