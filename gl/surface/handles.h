/// The objects that a window system has given a program, by the handles that it knows them by.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>

namespace planish::gl {

/// Any thread may call any function. An object lives on while a call uses it or it is current.
template <typename T, typename Key = const void*>
class Handles {
public:
    /// Its address is its handle.
    T* add(std::shared_ptr<T> object) {
        T* const handle = object.get();
        add(handle, std::move(object));
        return handle;
    }

    void add(Key key, std::shared_ptr<T> object) {
        const std::lock_guard lock(mutex_);
        objects_[key].swap(object);
    }

    std::shared_ptr<T> find(Key key) const {
        const std::lock_guard lock(mutex_);
        const auto found = objects_.find(key);
        return found == objects_.end() ? nullptr : found->second;
    }

    template <typename Predicate>
    std::shared_ptr<T> find_if(Predicate matches) const {
        const std::lock_guard lock(mutex_);
        for (const auto& [key, object] : objects_) {
            if (matches(*object)) return object;
        }
        return nullptr;
    }

    std::shared_ptr<T> remove(Key key) {
        const std::lock_guard lock(mutex_);
        auto node = objects_.extract(key);
        return node ? std::move(node.mapped()) : nullptr;
    }

    /// The caller lets go of them outside the lock, since a destructor may wait for the device.
    std::unordered_map<Key, std::shared_ptr<T>> remove_all() {
        const std::lock_guard lock(mutex_);
        return std::exchange(objects_, {});
    }

private:
    mutable std::mutex mutex_;
    std::unordered_map<Key, std::shared_ptr<T>> objects_;
};

}  // namespace planish::gl
