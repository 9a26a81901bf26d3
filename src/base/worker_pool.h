/// Work that starts early on other threads, and that whoever needs it first may take over.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace planish {

class Job {
public:
    virtual ~Job() = default;
    virtual void run() = 0;
};

/// A value that is computed once, by a worker or by the first thread to ask for it.
template <typename T>
class Task final : public Job {
public:
    explicit Task(std::function<T()> compute) : compute_(std::move(compute)) {}

    bool ready() const { return ready_.load(std::memory_order_acquire); }

    /// Computes the value here if no worker has begun to, so a waiter never queues behind other jobs.
    const T& get() {
        run();
        return *value_;
    }

    void run() override {
        if (ready()) return;
        const std::lock_guard lock(mutex_);
        if (value_) return;
        value_.emplace(compute_());
        compute_ = nullptr;
        ready_.store(true, std::memory_order_release);
    }

private:
    std::function<T()> compute_;
    std::mutex mutex_;
    std::optional<T> value_;
    std::atomic<bool> ready_ = false;
};

enum class Priority : uint8_t { soon, background };

/// Starts its threads as jobs arrive. Destroying it waits for the running jobs and drops the rest.
class WorkerPool {
public:
    /// Zero leaves one core to the caller, and takes the rest.
    explicit WorkerPool(unsigned max_threads = 0)
        : max_threads_(max_threads ? max_threads : std::max(std::thread::hardware_concurrency(), 2U) - 1) {}
    ~WorkerPool();

    /// A job whose last owner lets go before it starts is cancelled.
    void post(Priority priority, std::weak_ptr<Job> job);

private:
    void work();

    const unsigned max_threads_;
    std::mutex mutex_;
    std::condition_variable wake_;
    std::array<std::deque<std::weak_ptr<Job>>, 2> queues_;  ///< By Priority.
    std::vector<std::thread> threads_;
    size_t unfinished_ = 0;
    bool stopping_ = false;
};

}  // namespace planish
