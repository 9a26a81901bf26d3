#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "device/records.h"

namespace planish::device {

inline constexpr uint64_t staging_alignment = 16;

/// A new record that the context has yet to hear of.
struct Arrival {
    Record* resource = nullptr;
    bool needs_contents = false;  ///< The GPU must copy in what is staged, and zero the rest.
    /// Its first bytes or subresources. Each subresource is tightly packed, and starts on the staging_alignment.
    std::unique_ptr<BufferRecord> staging;
    uint32_t staged_subresources = 0;
};

/// How other threads tell the context that they have created or destroyed something.
class Inbox {
public:
    /// Other threads are held back while the mail holds more than `limit` bytes.
    explicit Inbox(uint64_t limit) : limit_(limit) {}

    void post(Arrival arrival);
    /// A record whose arrival has not been collected was never used, so it is freed at once.
    void post(std::unique_ptr<Record> departure);
    /// Makes waiting() true, and takes no lock.
    void alert() { waiting_ = true; }

    /// Cheap enough for every draw. Whatever gave the context a handle also ordered this.
    bool waiting() const { return waiting_.load(std::memory_order_relaxed); }

    /// Each exchanges its mail for an empty vector, so that both keep their memory. Take the departures first: the
    /// arrivals taken after them include theirs.
    void collect(std::vector<std::unique_ptr<Record>>& departures);
    void collect(std::vector<Arrival>& arrivals);

private:
    std::atomic<bool> waiting_ = false;
    std::mutex mutex_;
    std::condition_variable collected_;
    const uint64_t limit_;
    uint64_t bytes_ = 0;
    std::thread::id collector_ = std::this_thread::get_id();  ///< The context's thread, when it was last seen.
    bool collector_is_away_ = false;
    std::vector<Arrival> arrivals_;
    std::vector<std::unique_ptr<Record>> departures_;
};

}  // namespace planish::device
