/// Contexts on several threads take turns at the one device.
///
/// While only one context is current, its calls take no lock: each marks its Gate on the way in and out, with plain
/// stores. A thread that wants the device closes that gate, makes every core see so, and waits for the call in
/// progress.
#pragma once

#include <atomic>
#include <cstdint>

namespace planish::gl {

class Context;

/// What every call passes through. It is open unless something must be done first.
class Gate {
public:
    enum Detour : uint8_t {
        vertices_waiting = 1,  ///< Immediate mode has primitives that it has not drawn yet.
        in_primitive = 2,      ///< Between glBegin and glEnd.
        compiling_list = 4,
        lost = 8,
    };

    void enter(const char* name) {
        call.store(name, std::memory_order_relaxed);
        std::atomic_signal_fence(std::memory_order_seq_cst);
    }
    void leave() { call.store(nullptr, std::memory_order_release); }
    bool closed() const { return (must_lock.load(std::memory_order_acquire) | detours) != 0; }

    std::atomic<const char*> call = nullptr;  ///< The name of the call in progress.
    std::atomic<uint8_t> must_lock = 1;
    // Only the context's thread uses these.
    uint8_t detours = 0;
    bool holds_lock = false;  ///< The call in progress must give it up at its end.
};

/// Sole use of the device and of every context and object, for code outside an entry point. It nests.
class DeviceLock {
public:
    DeviceLock();
    DeviceLock(const DeviceLock&) = delete;
    ~DeviceLock();
};

/// Lets other threads have the device while an entry point waits. It must touch no context or object meanwhile.
class DeviceUnlock {
public:
    explicit DeviceUnlock(Context& gl);
    DeviceUnlock(const DeviceUnlock&) = delete;
    ~DeviceUnlock();

private:
    Context& gl_;
    const char* call_;
};

/// Makes a context, or none, current on the calling thread. The one before has its waiting vertices drawn.
void make_current(Context* gl);

/// For code that holds a DeviceLock and is about to use the Gpu for a context, or with null for itself.
void take_gpu(Context* gl);

/// For an entry point: takes the lock, if it needs one, until unlock_after_call.
void lock_for_call(Context& gl);
void unlock_after_call(Context& gl);

}  // namespace planish::gl
