#pragma once

#include <memory>
#include <mutex>
#include <type_traits>
#include <unordered_map>

#include "base/digest.h"
#include "planish/result.h"

namespace planish {

/// Values by digest, each made once for as long as somebody holds it. The cache itself keeps none alive. Any thread may
/// ask, and waits only for the value that it asks for.
template <typename T>
class WeakCache {
public:
    /// `make` gives a Result of a T, or of a smart pointer to one. A failure is not kept.
    template <typename Make>
    Result<std::shared_ptr<T>> get(const Digest& key, const Make& make) {
        const std::shared_ptr<Entry> entry = find(key);
        const std::lock_guard making(entry->mutex);
        if (!entry->value) {
            auto made = make();
            if (!made) return made.error();
            if constexpr (std::is_convertible_v<decltype(std::move(*made)), std::shared_ptr<T>>) {
                entry->value = std::move(*made);
            } else {
                entry->value = std::make_shared<T>(std::move(*made));
            }
        }
        return std::shared_ptr<T>(entry, entry->value.get());
    }

    /// The next `get` makes a new value. Those who hold the old one keep it.
    void erase(const Digest& key) {
        const std::lock_guard lock(mutex_);
        entries_.erase(key);
    }

private:
    struct Entry {
        std::mutex mutex;
        std::shared_ptr<T> value;
    };

    std::shared_ptr<Entry> find(const Digest& key) {
        const std::lock_guard lock(mutex_);
        if (entries_.size() >= sweep_at_) {
            std::erase_if(entries_, [](const auto& each) { return each.second.expired(); });
            sweep_at_ = 2 * entries_.size() + 16;
        }
        std::weak_ptr<Entry>& known = entries_[key];
        std::shared_ptr<Entry> entry = known.lock();
        if (!entry) {
            entry = std::make_shared<Entry>();
            known = entry;
        }
        return entry;
    }

    std::mutex mutex_;
    std::unordered_map<Digest, std::weak_ptr<Entry>> entries_;
    size_t sweep_at_ = 0;  ///< The size at which expired entries are next removed.
};

}  // namespace planish
