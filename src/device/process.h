/// What becomes of devices and windows when the process exits or forks.
///
/// Drivers and compilers keep static objects, which exit() destroys while other threads run on. So all work in flight
/// ends before any of those goes, and from then on nothing is torn down: the system frees it. A forked child has none
/// of the parent's threads and shares its GPU memory and files, so it must leave all that alone.
#pragma once

#include <atomic>
#include <functional>

namespace planish::device {

/// Something with threads that call a driver.
class ThreadOwner {
public:
    virtual ~ThreadOwner() = default;

    /// Call it once the object is complete.
    void watch();
    /// Deletes it, unless the process is exiting or it is the parent's.
    void close();
    /// This process is a fork of the one that made it.
    bool inherited() const { return inherited_; }

private:
    friend struct Process;

    /// Returns once its threads are idle. They stay so until they are given more work.
    virtual void drain() = 0;
    /// In the child, where no lock may be taken.
    virtual void after_fork() {}

    std::atomic<bool> inherited_ = false;
};

/// Ensures that an exit() on this thread drains first.
void watch_this_thread();
/// Puts draining ahead of every exit handler so far, for an exit() on a thread that is not watched.
void renew_exit_handler();
/// Then this thread must give the driver no more work.
bool another_thread_is_exiting();
/// Then its handlers must wait for whatever work they give the driver, whose statics may be the next to go.
bool this_thread_is_exiting();
/// Does nothing once the process is exiting, and until then holds that up.
void unless_exiting(const std::function<void()>& call_driver);
/// Whether this process was forked while a device was open.
bool has_inherited_devices();

}  // namespace planish::device
