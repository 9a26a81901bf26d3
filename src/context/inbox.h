#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "context/records.h"

namespace planish::context {

/// A new resource that the GPU has yet to initialise.
struct Arrival {
    Record* resource = nullptr;
    /// Its first bytes or subresources. Each subresource is tightly packed, and starts on a multiple of 16.
    std::unique_ptr<BufferRecord> staging;
    uint32_t staged_subresources = 0;
};

/// How other threads tell the context that they have created or destroyed something.
class Inbox {
public:
    struct Mail {
        std::vector<Arrival> arrivals;
        std::vector<std::unique_ptr<Record>> departures;
    };

    void post(Arrival arrival) {
        const std::lock_guard lock(mutex_);
        mail_.arrivals.push_back(std::move(arrival));
        waiting_ = true;
    }

    void post(std::unique_ptr<Record> departure) {
        const std::lock_guard lock(mutex_);
        mail_.departures.push_back(std::move(departure));
        waiting_ = true;
    }

    /// Cheap enough for every draw. Whatever gave the context a handle also ordered this.
    bool waiting() const { return waiting_.load(std::memory_order_relaxed); }

    /// Exchanges the mail for empty vectors, so that both keep their memory.
    void collect(Mail& empty) {
        const std::lock_guard lock(mutex_);
        std::swap(mail_, empty);
        waiting_ = false;
    }

private:
    std::atomic<bool> waiting_ = false;
    std::mutex mutex_;
    Mail mail_;
};

}  // namespace planish::context
