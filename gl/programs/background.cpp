#include "programs/background.h"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <thread>

namespace planish::gl {
namespace {

/// So much GLSL takes about as long to compile as a thread takes to wake.
constexpr size_t least_background_bytes = 4096;

class CompilerThreads {
public:
    /// Never destroyed: programs call OpenGL from their own exit handlers.
    static CompilerThreads& instance() {
        static auto& threads = *new CompilerThreads;
        return threads;
    }

    /// False if no thread would take it.
    bool offer(const std::shared_ptr<Job>& job, unsigned max_threads) {
        if (getpid() != process_) return false;
        const std::lock_guard lock(mutex_);
        max_threads = std::min(max_threads, spare_cores_);
        if (stopped_ || max_threads == 0) return false;
        std::erase_if(queue_, [](const std::weak_ptr<Job>& queued) { return queued.expired(); });
        if (queue_.size() >= threads_ - busy_ && threads_ < max_threads) {
            std::thread([this] { work(); }).detach();
            ++threads_;
        }
        queue_.push_back(job);
        arrived_.notify_one();
        return true;
    }

private:
    CompilerThreads() {
        std::atexit([] { instance().stop(); });
    }

    /// No job may be running while the process takes its statics down.
    void stop() {
        if (getpid() != process_) return;
        std::unique_lock lock(mutex_);
        stopped_ = true;
        arrived_.notify_all();
        ended_.wait(lock, [&] { return threads_ == 0; });
    }

    void work() {
        std::unique_lock lock(mutex_);
        for (;;) {
            arrived_.wait(lock, [&] { return stopped_ || !queue_.empty(); });
            if (stopped_) break;
            const std::weak_ptr<Job> next = std::move(queue_.front());
            queue_.pop_front();
            ++busy_;
            lock.unlock();
            attempt(next);
            lock.lock();
            --busy_;
        }
        --threads_;
        ended_.notify_one();
    }

    /// A job that runs out of memory stays undone, so the call that needs it tries again and reports that.
    static void attempt(const std::weak_ptr<Job>& wanted) try {
        if (const std::shared_ptr<Job> job = wanted.lock()) job->finish();
    } catch (const std::bad_alloc&) {
    }

    const pid_t process_ = getpid();  ///< A forked child has none of the threads.
    const unsigned spare_cores_ = std::clamp(std::thread::hardware_concurrency(), 1U, 9U) - 1;
    std::mutex mutex_;
    std::condition_variable arrived_, ended_;
    std::deque<std::weak_ptr<Job>> queue_;  ///< A job that nobody wants any more is dropped.
    unsigned threads_ = 0, busy_ = 0;
    bool stopped_ = false;
};

}  // namespace

void Job::finish() {
    if (done()) return;
    const std::lock_guard lock(running_);
    if (done()) return;
    run();
    done_.store(true, std::memory_order_release);
}

void start_job(const std::shared_ptr<Job>& job, size_t source_bytes, unsigned max_threads) {
    if (source_bytes < least_background_bytes || !CompilerThreads::instance().offer(job, max_threads)) job->finish();
}

}  // namespace planish::gl
