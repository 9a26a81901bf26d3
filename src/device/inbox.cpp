#include "device/inbox.h"

namespace planish::device {
namespace {

/// A context that makes no call for this long is idle, and may well be waiting for the thread that posts.
constexpr std::chrono::milliseconds collector_patience{100};

}  // namespace

void Inbox::post(Arrival arrival) {
    std::unique_lock lock(mutex_);
    const auto may_go_on = [&] { return bytes_ <= limit_ || collector_is_away_; };
    if (std::this_thread::get_id() != collector_ && !collected_.wait_for(lock, collector_patience, may_go_on))
        collector_is_away_ = true;
    bytes_ += bytes_held(*arrival.resource);
    arrival.resource->arrival = arrivals_.size();
    arrivals_.push_back(std::move(arrival));
    waiting_ = true;
}

void Inbox::post(std::unique_ptr<Record> departure) {
    Arrival cancelled;  // Freeing calls the driver, so it comes after the lock is released.
    const std::lock_guard lock(mutex_);
    const uint32_t place = departure->arrival;
    if (place < arrivals_.size() && arrivals_[place].resource == departure.get()) {
        bytes_ -= bytes_held(*departure);
        arrivals_.back().resource->arrival = place;
        std::swap(arrivals_[place], arrivals_.back());
        cancelled = std::move(arrivals_.back());
        arrivals_.pop_back();
        return;
    }
    bytes_ += bytes_held(*departure);
    departures_.push_back(std::move(departure));
    waiting_ = true;
}

void Inbox::collect(std::vector<std::unique_ptr<Record>>& departures) {
    const std::lock_guard lock(mutex_);
    departures_.swap(departures);
    waiting_ = !arrivals_.empty();
}

void Inbox::collect(std::vector<Arrival>& arrivals) {
    const std::lock_guard lock(mutex_);
    arrivals_.swap(arrivals);
    waiting_ = !departures_.empty();
    bytes_ = 0;
    collector_ = std::this_thread::get_id();
    collector_is_away_ = false;
    collected_.notify_all();
}

}  // namespace planish::device
