#include "device_lock.h"

#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "context.h"
#include "legacy/immediate.h"

#ifdef __linux__
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace planish::gl {

constinit thread_local Context* current_context = nullptr;

namespace {

#ifdef __linux__
bool can_fence_other_threads() {
    static const bool registered = syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
    return registered;
}
void fence_other_threads() {
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}
#else
bool can_fence_other_threads() {
    return false;
}
void fence_other_threads() {}
#endif

struct Turns {
    std::mutex mutex;
    std::vector<Context*> current;  ///< On any thread.
    Context* unlocked = nullptr;    ///< The one whose calls skip the mutex.
    Context* gpu_user = nullptr;    ///< The one whose state the Gpu holds.
};

Turns& turns() {
    static auto& all = *new Turns;
    return all;
}

thread_local int lock_depth = 0;

void lock_device() {
    if (lock_depth++ > 0) return;
    // A call that waits for the mutex must not look as if it were using the device.
    const char* call = current_context ? current_context->gate.call.exchange(nullptr) : nullptr;
    turns().mutex.lock();
    if (call) current_context->gate.enter(call);

    Context* const other = std::exchange(turns().unlocked, nullptr);
    if (!other) return;
    other->gate.must_lock.store(1);
    if (other == current_context) return;
    fence_other_threads();
    while (other->gate.call.load(std::memory_order_acquire)) std::this_thread::yield();
}

void unlock_device() {
    if (--lock_depth > 0) return;
    Turns& all = turns();
    if (all.current.size() == 1 && all.current[0] == all.gpu_user && all.gpu_user == current_context &&
        can_fence_other_threads()) {
        all.unlocked = current_context;
        current_context->gate.must_lock.store(0, std::memory_order_release);
    }
    all.mutex.unlock();
}

}  // namespace

void take_gpu(Context* gl) {
    if (std::exchange(turns().gpu_user, gl) != gl && gl) gl->dirty = dirty::all;
}

void lock_for_call(Context& gl) {
    if (gl.gate.holds_lock || gl.gate.must_lock.load(std::memory_order_acquire) == 0) return;
    lock_device();
    gl.gate.holds_lock = true;
    take_gpu(&gl);
}

void unlock_after_call(Context& gl) {
    gl.gate.holds_lock = false;
    unlock_device();
}

DeviceLock::DeviceLock() {
    lock_device();
}

DeviceLock::~DeviceLock() {
    unlock_device();
}

DeviceUnlock::DeviceUnlock(Context& gl) : gl_(gl), call_(gl.gate.call.exchange(nullptr)) {
    if (gl.gate.holds_lock) unlock_after_call(gl);
}

DeviceUnlock::~DeviceUnlock() {
    if (!call_) return;
    gl_.gate.enter(call_);
    lock_for_call(gl_);
}

void make_current(Context* gl) {
    const DeviceLock lock;
    if (current_context == gl) return;
    if (current_context) {
        take_gpu(current_context);
        finish_waiting_vertices(*current_context);
        std::erase(turns().current, current_context);
    }
    current_context = gl;
    if (gl) turns().current.push_back(gl);
    take_gpu(gl);
}

}  // namespace planish::gl
