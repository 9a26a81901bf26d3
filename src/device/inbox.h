#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "device/records.h"

namespace planish::device {

inline constexpr uint64_t staging_alignment = 16;

/// A new resource that the GPU has yet to initialise.
struct Arrival {
    Record* resource = nullptr;
    /// Its first bytes or subresources. Each subresource is tightly packed, and starts on the staging_alignment.
    std::unique_ptr<BufferRecord> staging;
    uint32_t staged_subresources = 0;
};

/// How other threads tell the context that they have created or destroyed something.
class Inbox {
public:
    void post(Arrival arrival) {
        const std::lock_guard lock(mutex_);
        arrivals_.push_back(std::move(arrival));
        waiting_ = true;
    }

    void post(std::unique_ptr<Record> departure) {
        const std::lock_guard lock(mutex_);
        departures_.push_back(std::move(departure));
        waiting_ = true;
    }

    /// Cheap enough for every draw. Whatever gave the context a handle also ordered this.
    bool waiting() const { return waiting_.load(std::memory_order_relaxed); }

    /// Each exchanges its mail for an empty vector, so that both keep their memory. Take the departures first: the
    /// arrivals taken after them include theirs.
    void collect(std::vector<std::unique_ptr<Record>>& departures) {
        const std::lock_guard lock(mutex_);
        departures_.swap(departures);
        waiting_ = !arrivals_.empty();
    }

    void collect(std::vector<Arrival>& arrivals) {
        const std::lock_guard lock(mutex_);
        arrivals_.swap(arrivals);
        waiting_ = !departures_.empty();
    }

private:
    std::atomic<bool> waiting_ = false;
    std::mutex mutex_;
    std::vector<Arrival> arrivals_;
    std::vector<std::unique_ptr<Record>> departures_;
};

}  // namespace planish::device
