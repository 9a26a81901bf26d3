#include "base/worker_pool.h"

namespace planish {

WorkerPool::~WorkerPool() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    wake_.notify_all();
    for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::post(Priority priority, std::weak_ptr<Job> job) {
    {
        const std::lock_guard lock(mutex_);
        queues_[static_cast<size_t>(priority)].push_back(std::move(job));
        if (++unfinished_ > threads_.size() && threads_.size() < max_threads_)
            threads_.emplace_back([this] { work(); });
    }
    wake_.notify_one();
}

void WorkerPool::work() {
    std::unique_lock lock(mutex_);
    while (true) {
        wake_.wait(lock, [&] { return stopping_ || !queues_[0].empty() || !queues_[1].empty(); });
        if (stopping_) return;
        auto& queue = queues_[queues_[0].empty() ? 1 : 0];
        const std::weak_ptr<Job> next = std::move(queue.front());
        queue.pop_front();
        lock.unlock();
        if (const auto job = next.lock()) job->run();
        lock.lock();
        --unfinished_;
    }
}

}  // namespace planish
