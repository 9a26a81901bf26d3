/// Compiles and links that run off the program's thread until it asks for their result.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

namespace planish::gl {

/// Work that is done once, by the first thread to ask.
class Job {
public:
    virtual ~Job() = default;

    bool done() const { return done_.load(std::memory_order_acquire); }
    /// Does the work here, or waits for the thread that is doing it.
    void finish();

private:
    virtual void run() = 0;

    std::mutex running_;
    std::atomic<bool> done_ = false;
};

template <typename T>
class Deferred final : public Job {
public:
    explicit Deferred(std::function<T()> work) : work_(std::move(work)) {}

    T& get() {
        finish();
        return *result_;
    }

private:
    void run() override {
        result_.emplace(work_());
        work_ = nullptr;
    }

    std::function<T()> work_;
    std::optional<T> result_;
};

/// Offers the job to at most that many threads. One whose source is too short to repay waking them is done at once.
void start_job(const std::shared_ptr<Job>& job, size_t source_bytes, unsigned max_threads);

}  // namespace planish::gl
