#include "metal_simulator/metal/timeline.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <thread>

namespace planish::simulator {
namespace {

struct Timeline {
    Timeline() {
        std::thread([this] {
            const Inside inside;
            for (;;) run_next();
        }).detach();
    }

    void run_next() {
        std::unique_lock lock(mutex);
        changed.wait(lock, [&] { return !waiting.empty(); });
        auto [start, submission] = std::move(waiting.front());
        waiting.pop_front();
        lock.unlock();

        std::this_thread::sleep_until(start);
        while (settings().paused) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        run(std::move(submission));

        lock.lock();
        ++retired;
        changed.notify_all();
    }

    void run(Submission submission) {
        const Pool pool;
        Completion& completion = *submission.completion;
        if (settings().device_lost) completion.error = make<String>("NSError", "Caused GPU Hang Error");
        for (const auto& recording : submission.recordings) {
            for (size_t i = 0; i < recording->steps.size() && !completion.error; ++i) recording->steps[i]();
        }
        submission.on_end();
        submission.recordings.clear();
        ++completed;
        completion.end_time = std::chrono::duration<double>(Clock::now().time_since_epoch()).count();
        for (const Handler& handler : completion.handlers) handler(&completion);
    }

    std::mutex mutex;
    std::condition_variable changed;
    std::deque<std::pair<Clock::time_point, Submission>> waiting;
    uint64_t submitted = 0, retired = 0;
    std::atomic<uint64_t> completed = 0;
};

Timeline& timeline() {
    static Timeline& instance = *new Timeline;
    return instance;
}

}  // namespace

Recording::~Recording() {
    steps.clear();
    for (Object* object : held) {
        if (is_metal4)
            --object->unretained_uses;
        else
            release(object);
    }
}

void Recording::hold(Object& object) {
    if (!held.insert(&object).second) return;
    if (is_metal4)
        ++object.unretained_uses;
    else
        retain(&object);
}

std::mutex& tracking_mutex() {
    static std::mutex mutex;
    return mutex;
}

void submit(HazardTracker& queue, Submission submission) {
    Timeline& gpu = timeline();
    const std::scoped_lock lock(tracking_mutex(), gpu.mutex);
    ++counts().commits;
    ++gpu.submitted;
    for (const auto& recording : submission.recordings) queue.commit(recording->events, gpu.submitted, gpu.completed);
    gpu.waiting.emplace_back(Clock::now() + std::chrono::microseconds(settings().latency_us), std::move(submission));
    gpu.changed.notify_all();
}

bool has_unfinished_write(Resource& resource) {
    const std::lock_guard lock(tracking_mutex());
    return std::ranges::any_of(resource.root().history, [](const CommittedUse& use) {
        return use.writes && use.submission > timeline().completed;
    });
}

void wait_until_idle() {
    if (counts().commits == 0) return;
    Timeline& gpu = timeline();
    std::unique_lock lock(gpu.mutex);
    gpu.changed.wait(lock, [&] { return gpu.retired == gpu.submitted; });
}

}  // namespace planish::simulator
