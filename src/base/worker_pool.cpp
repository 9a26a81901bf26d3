#include "base/worker_pool.h"

#include <algorithm>
#include <system_error>
#include <utility>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/trace.h"

namespace planish {
namespace {

/// glibc keeps what a thread has freed for that thread, which after a cold start is about 50 MB in all. Asking for it
/// back also locks the program's own heap for a moment, so this is not for the middle of a game.
void release_free_memory() {
#ifdef __GLIBC__
    const auto start = trace::Clock::now();
    malloc_trim(0);
    trace::slice("memory", "release", start);
#endif
}

}  // namespace

bool Job::needs_are_ready() const {
    return std::all_of(needs_.begin(), needs_.end(), [](const auto& need) { return need->ready(); });
}

std::chrono::nanoseconds Job::age() const {
    return started() ? std::chrono::steady_clock::now() - start_.load() : std::chrono::nanoseconds(0);
}

WorkerPool::WorkerPool(unsigned max_threads)
    : max_threads_(max_threads ? max_threads : 2 * std::max(std::thread::hardware_concurrency(), 2U)),
      max_in_background_(std::max(max_threads ? max_threads : max_threads_ / 2, 2U) - 1),
      max_optimising_(std::max(max_in_background_ / 4, 2U)) {}

WorkerPool::~WorkerPool() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    for (std::condition_variable& alarm : alarms_) alarm.notify_one();
    // A worker that is starting another adds it before it ends itself.
    while (!threads_.empty()) {
        std::vector<std::thread> threads = std::exchange(threads_, {});
        lock.unlock();
        for (std::thread& thread : threads) thread.join();
        lock.lock();
    }
}

void WorkerPool::post(Priority priority, const std::shared_ptr<Job>& job) {
    if (job->ready()) return;
    std::condition_variable* alarm = nullptr;
    {
        const std::lock_guard lock(mutex_);
        if (priority >= job->priority_ || stopping_) return;
        promote(priority, job);
        if (thread_count_ == 0) {
            ++thread_count_;
            threads_.emplace_back([this] { work(); });
        }
        // A wake costs the caller tens of microseconds, and the worker that it wakes will wake the next.
        if (!next_queue() || std::exchange(waking_, true)) return;
        alarm = take_idle();
    }
    if (alarm) alarm->notify_one();
}

std::condition_variable* WorkerPool::take_idle() {
    if (idle_.empty()) return nullptr;
    std::condition_variable* const alarm = idle_.back();
    idle_.pop_back();
    return alarm;
}

void WorkerPool::wake_one() {
    if (std::condition_variable* alarm = take_idle()) alarm->notify_one();
}

void WorkerPool::promote(Priority priority, const std::shared_ptr<Job>& job) {
    if (job->started() || priority >= job->priority_) return;
    const bool first_time = std::exchange(job->priority_, priority) == Priority::none;
    for (const auto& need : job->needs_) {
        if (first_time && !need->ready()) need->dependents_.push_back(job);
        promote(priority, need);
    }
    enqueue(job);
}

void WorkerPool::run_here_or_wait(Job& job) {
    std::unique_lock lock(mutex_);
    if (!job.started()) run(job, lock);
    finished_.wait(lock, [&] { return job.ready(); });
}

void WorkerPool::enqueue(const std::shared_ptr<Job>& job) {
    if (job->needs_are_ready()) queues_[static_cast<size_t>(job->priority_)].push_back(job);
}

void WorkerPool::wait(const Job& job) {
    std::unique_lock lock(mutex_);
    ++waiters_;
    if (draining_) wake_one();
    finished_.wait(lock, [&] { return job.ready(); });
    --waiters_;
}

void WorkerPool::drain() {
    std::unique_lock lock(mutex_);
    draining_ = true;
    finished_.wait(lock, [&] { return busy_ == 0; });
}

void WorkerPool::run(Job& job, std::unique_lock<std::mutex>& lock) {
    job.start_ = std::chrono::steady_clock::now();
    lock.unlock();
    job.run();
    lock.lock();
    job.ready_.store(true, std::memory_order_release);
    Job::Needs dependents;
    for (const auto& weak : std::exchange(job.dependents_, {})) {
        if (auto dependent = weak.lock()) enqueue(dependents.emplace_back(std::move(dependent)));
    }
    finished_.notify_all();
    if (dependents.empty()) return;
    wake_one();
    lock.unlock();
    dependents.clear();  // One may have lost its other owners, and freeing it calls the driver.
    lock.lock();
}

std::deque<std::weak_ptr<Job>>* WorkerPool::next_queue() {
    if (draining_ && !waiters_) return nullptr;
    const auto end = busy_in_background_ < max_in_background_ ? queues_.end() : queues_.begin() + 1;
    const auto* const full =
        optimising_ < max_optimising_ ? nullptr : &queues_[static_cast<size_t>(Priority::optimise)];
    const auto queue =
        std::find_if(queues_.begin(), end, [&](const auto& each) { return !each.empty() && &each != full; });
    return queue == end ? nullptr : &*queue;
}

void WorkerPool::start_spare(std::unique_lock<std::mutex>& lock) {
    ++thread_count_;
    lock.unlock();
    try {
        std::thread spare([this] { work(); });
        lock.lock();
        threads_.push_back(std::move(spare));
    } catch (const std::system_error&) {
        lock.lock();
        max_threads_ = --thread_count_;
    }
}

bool WorkerPool::has_ended_start() {
    using namespace std::chrono_literals;
    const bool ends = busy_ == 0 && !next_queue() && worked_ > 200ms;
    return ends && !std::exchange(has_ended_start_, true) && trace::Clock::now() - made_ < 10s;
}

void WorkerPool::work() {
    trace::name_thread("Compiler");
    std::unique_lock lock(mutex_);
    std::condition_variable& alarm = alarms_.emplace_back();
    while (true) {
        waking_ = false;
        if (stopping_) return;
        if (!next_queue()) {
            idle_.push_back(&alarm);
            alarm.wait(lock, [&] { return stopping_ || std::ranges::count(idle_, &alarm) == 0; });
            continue;
        }
        // Workers start and wake each other, which spares the thread that posts.
        if (busy_ + 1 == thread_count_ && thread_count_ < max_threads_) {
            start_spare(lock);
            continue;
        }
        auto& queue = *next_queue();
        std::shared_ptr<Job> job = queue.front().lock();
        queue.pop_front();
        if (job && !job->started()) {
            const auto priority = static_cast<Priority>(&queue - queues_.data());
            const unsigned background = priority != Priority::waiting, optimises = priority == Priority::optimise;
            ++busy_;
            busy_in_background_ += background;
            optimising_ += optimises;
            if (next_queue()) wake_one();
            run(*job, lock);
            --busy_;
            busy_in_background_ -= background;
            optimising_ -= optimises;
            worked_ += job->age();
            if (draining_) finished_.notify_all();
        }
        const bool releases = has_ended_start();
        lock.unlock();
        job = nullptr;
        if (releases) release_free_memory();
        lock.lock();
    }
}

}  // namespace planish
