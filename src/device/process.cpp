#include "device/process.h"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "device/reporter.h"

namespace planish::device {

struct Process {
    /// It is never destroyed, since a device in a static variable may outlast it.
    static Process& get() {
        static Process& process = *new Process;
        return process;
    }

    Process() {
        pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); }, [] { get().enter_child(); });
    }

    void enter_child() {
        for (ThreadOwner* owner : owners) {
            owner->inherited_ = true;
            owner->after_fork();
        }
        inherits = !owners.empty();
        used = false;
        mutex.unlock();
    }

    /// No owner leaves the list any more, but a job that is running may add one.
    void drain() {
        std::unique_lock lock(mutex);
        for (size_t i = 0; i < owners.size(); ++i) {  // NOLINT(modernize-loop-convert)
            ThreadOwner& owner = *owners[i];
            lock.unlock();
            if (!owner.inherited_) owner.drain();
            lock.lock();
        }
    }

    /// The wait has a limit, since exit() may come from on_error or a signal on a thread that the work needs.
    void begin_exit() {
        std::thread::id nobody;
        if (!exiting.compare_exchange_strong(nobody, std::this_thread::get_id()) || !used) return;
        std::packaged_task<void()> task([this] { drain(); });
        const std::future<void> drained = task.get_future();
        std::thread(std::move(task)).detach();
        drained.wait_for(std::chrono::seconds(Reporter::is_calling_back() ? 1 : 10));
    }

    bool is_exiting() const { return exiting != std::thread::id(); }

    std::mutex mutex;
    std::vector<ThreadOwner*> owners;
    std::atomic<std::thread::id> exiting{};
    std::atomic<bool> used = false, inherits = false;
};

void ThreadOwner::watch() {
    Process& process = Process::get();
    watch_this_thread();
    renew_exit_handler();
    const std::lock_guard lock(process.mutex);
    process.owners.push_back(this);
    process.used = true;
}

void ThreadOwner::close() {
    Process& process = Process::get();
    if (inherited_ || process.is_exiting()) return;
    {
        const std::lock_guard lock(process.mutex);
        if (process.is_exiting()) return;
        std::erase(process.owners, this);
        process.used = std::any_of(process.owners.begin(), process.owners.end(),
                                   [](const ThreadOwner* owner) { return !owner->inherited(); });
    }
    delete this;
}

void renew_exit_handler() {
    std::atexit([] { Process::get().begin_exit(); });
}

// exit() destroys its own thread's objects before it runs any handler ([basic.start.term]), and the handler that was
// registered last runs first. For a thread that merely ends, it is one more handler with nothing to do.
void watch_this_thread() {
    thread_local const struct Watch {
        ~Watch() { renew_exit_handler(); }
    } watch;
}

namespace {

/// The main thread may return from main() without ever having called Planish.
const struct MainThreadWatch {
    MainThreadWatch() { watch_this_thread(); }
} main_thread_watch;

}  // namespace

bool another_thread_is_exiting() {
    const Process& process = Process::get();
    return process.is_exiting() && process.exiting != std::this_thread::get_id();
}

bool this_thread_is_exiting() {
    return Process::get().exiting == std::this_thread::get_id();
}

void unless_exiting(const std::function<void()>& call_driver) {
    Process& process = Process::get();
    const std::lock_guard lock(process.mutex);
    if (!process.is_exiting()) call_driver();
}

bool has_inherited_devices() {
    return Process::get().inherits;
}

}  // namespace planish::device
