#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

namespace planish {

/// Shares a very large copy, such as a 4K frame, with other threads, because one core cannot use all of the memory's
/// bandwidth. The threads start at the first such copy, and later ones allocate nothing. One thread calls it.
class BulkCopier {
public:
    /// A machine with few cores has none to spare.
    explicit BulkCopier(unsigned threads = std::thread::hardware_concurrency() >= 6 ? 2 : 0) : most_threads_(threads) {}
    ~BulkCopier();

    void copy(std::byte* to, const std::byte* from, size_t size);

private:
    void copy_pieces(std::unique_lock<std::mutex>& lock);

    const unsigned most_threads_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<std::thread> threads_;
    std::byte* to_ = nullptr;
    const std::byte* from_ = nullptr;
    size_t unclaimed_ = 0;
    size_t unfinished_ = 0;
    bool stopping_ = false;
};

}  // namespace planish
