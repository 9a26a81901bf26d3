/// Work that starts early on other threads, most urgent first.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace planish {

/// From the most urgent down.
enum class Priority : uint8_t {
    waiting,   ///< A draw cannot do without it.
    drawn,     ///< A draw has a stand-in for it.
    created,   ///< The program has made the shader, or asked for the pipeline.
    stand_in,  ///< Later draws may use it while they wait for their own.
    optimise,  ///< It will replace something that works.
    prewarm,   ///< An earlier run needed it.
    none,      ///< Not posted.
};

/// It runs once, after the jobs that it needs. One whose last owner lets go before it starts is cancelled.
class Job {
public:
    using Needs = std::vector<std::shared_ptr<Job>>;

    explicit Job(Needs needs) : needs_(std::move(needs)) {}
    virtual ~Job() = default;

    bool ready() const { return ready_.load(std::memory_order_acquire); }
    bool needs_are_ready() const;
    /// Zero until it starts.
    std::chrono::nanoseconds age() const;

private:
    friend class WorkerPool;
    using Time = std::chrono::steady_clock::time_point;

    virtual void run() = 0;
    bool started() const { return start_.load() != Time(); }

    const Needs needs_;
    std::atomic<bool> ready_ = false;
    // Only the pool changes these, under its lock.
    std::atomic<Time> start_{};
    Priority priority_ = Priority::none;
    std::vector<std::weak_ptr<Job>> dependents_;
};

/// A job with a value. What `compute` captures outlives that value.
template <typename T>
class Task final : public Job {
public:
    explicit Task(std::function<T()> compute, Needs needs = {}) : Job(std::move(needs)), compute_(std::move(compute)) {}

    /// Only once it is ready.
    const T& value() const { return *value_; }

private:
    void run() override { value_.emplace(compute_()); }

    std::function<T()> compute_;
    std::optional<T> value_;
};

/// A job with no value.
inline std::shared_ptr<Job> make_job(std::function<void()> work, Job::Needs needs = {}) {
    const auto run = [work = std::move(work)] {
        work();
        return true;
    };
    return std::make_shared<Task<bool>>(run, std::move(needs));
}

/// No lock is held while a job runs. Destroying the pool waits for the running jobs and drops the rest.
class WorkerPool {
public:
    /// Threads start as they are needed. Work below Priority::waiting leaves one of several free, or with zero one
    /// core. Zero allows two for each core, so that waiting work starts at once while other work fills the rest.
    /// Priority::optimise gets a quarter of the rest, since compiles slow each other and each holds megabytes.
    explicit WorkerPool(unsigned max_threads = 0);
    ~WorkerPool();

    /// Queues a job and what it needs, or promotes them if they are queued at a lower priority.
    void post(Priority priority, const std::shared_ptr<Job>& job);
    /// Runs a job whose needs are ready on this thread, or waits for it if another has begun it.
    void run_here_or_wait(Job& job);
    /// Sleeps until a job that has been posted is ready.
    void wait(const Job& job);
    /// Waits for the running jobs. From then on, jobs start only while some thread is in wait().
    void drain();

private:
    void promote(Priority priority, const std::shared_ptr<Job>& job);
    void enqueue(const std::shared_ptr<Job>& job);
    void run(Job& job, std::unique_lock<std::mutex>& lock);
    std::deque<std::weak_ptr<Job>>* next_queue();
    /// Takes the worker that was busy last off the list of idle ones. Null if there is none.
    std::condition_variable* take_idle();
    void wake_one();
    void start_spare(std::unique_lock<std::mutex>& lock);
    void work();
    /// True at most once: when a young pool falls idle after as much work as a cold start gives it.
    bool has_ended_start();

    unsigned max_threads_;  ///< It falls if the system refuses a thread.
    const unsigned max_in_background_, max_optimising_;
    std::mutex mutex_;
    std::condition_variable finished_;
    std::deque<std::condition_variable> alarms_;  ///< One for each worker.
    /// The allocator keeps the most that each thread has held, so work goes to the same few while they suffice.
    std::vector<std::condition_variable*> idle_;
    /// By Priority. A job that is promoted leaves its old entry behind, which is ignored.
    std::array<std::deque<std::weak_ptr<Job>>, static_cast<size_t>(Priority::none)> queues_;
    std::vector<std::thread> threads_;
    unsigned thread_count_ = 0, busy_ = 0, busy_in_background_ = 0, optimising_ = 0;
    unsigned waiters_ = 0;
    const Job::Time made_ = std::chrono::steady_clock::now();
    std::chrono::nanoseconds worked_{};
    bool has_ended_start_ = false;
    bool waking_ = false;  ///< A worker has been woken, and has not yet looked at the queues.
    bool draining_ = false, stopping_ = false;
};

}  // namespace planish
