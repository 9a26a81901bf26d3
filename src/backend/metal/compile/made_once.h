#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "base/digest.h"
#include "planish/result.h"

namespace planish::backend::metal {

/// Values by digest, each made once for as long as somebody holds it. Any thread may ask, and waits only for the value
/// that it asks for.
template <typename T>
class MadeOnce {
public:
    /// `make` gives a Result<T>. A failure is not kept.
    template <typename Make>
    Result<std::shared_ptr<const T>> get(const Digest& key, const Make& make) {
        const std::shared_ptr<Entry> entry = find(key);
        const std::lock_guard making(entry->mutex);
        if (!entry->value) {
            Result<T> made = make();
            if (!made) return made.error();
            entry->value = std::move(*made);
        }
        return std::shared_ptr<const T>(entry, &*entry->value);
    }

private:
    struct Entry {
        std::mutex mutex;
        std::optional<T> value;
    };

    std::shared_ptr<Entry> find(const Digest& key) {
        const std::lock_guard lock(mutex_);
        if (entries_.size() > 2 * alive_at_sweep_) {
            std::erase_if(entries_, [](const auto& each) { return each.second.expired(); });
            alive_at_sweep_ = entries_.size();
        }
        std::weak_ptr<Entry>& known = entries_[key];
        std::shared_ptr<Entry> entry = known.lock();
        if (!entry) known = entry = std::make_shared<Entry>();
        return entry;
    }

    std::mutex mutex_;
    std::unordered_map<Digest, std::weak_ptr<Entry>> entries_;
    size_t alive_at_sweep_ = 0;
};

}  // namespace planish::backend::metal
