#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "planish/resources.h"

namespace planish::device {

/// Owns records and names them by handles. Any thread may use it, and find() takes no lock.
template <typename HandleType, typename Record>
class HandleTable {
public:
    static constexpr uint32_t capacity = 1 << 20;

    HandleTable() = default;
    HandleTable(const HandleTable&) = delete;
    ~HandleTable() {
        for (uint32_t index = 0; index < used_; ++index) delete slot_at(index).record.load();
        for (const auto& chunk : chunks_) delete[] chunk.load();
    }

    /// The zero handle if the table is full.
    HandleType add(std::unique_ptr<Record> record) {
        const std::lock_guard lock(mutex_);
        if (free_.empty()) {
            if (used_ == capacity) return {};
            if (used_ % chunk_size == 0) chunks_[used_ / chunk_size] = new Slot[chunk_size];
            free_.push_back(used_++);
        }
        const uint32_t index = free_.back();
        free_.pop_back();
        Slot& slot = slot_at(index);
        slot.record = record.release();
        return {index | tag_, slot.generation};
    }

    /// Null for the zero handle and for a stale one.
    Record* find(HandleType handle) const {
        const uint32_t index = handle.index ^ tag_;
        if (index >= capacity) return nullptr;
        const Slot* chunk = chunks_[index / chunk_size].load(std::memory_order_acquire);
        if (!chunk) return nullptr;
        const Slot& slot = chunk[index % chunk_size];
        Record* record = slot.record.load(std::memory_order_acquire);
        return slot.generation.load(std::memory_order_acquire) == handle.generation ? record : nullptr;
    }

    /// Makes the handle stale and gives up its record, if it has one.
    std::unique_ptr<Record> remove(HandleType handle) {
        const std::lock_guard lock(mutex_);
        std::unique_ptr<Record> record(find(handle));
        if (!record) return nullptr;
        Slot& slot = slot_at(handle.index ^ tag_);
        slot.record = nullptr;
        // A slot that has run through every generation is never used again.
        if (++slot.generation != 0) free_.push_back(handle.index ^ tag_);
        return record;
    }

    /// Makes every handle stale, and frees nothing. No other thread may be using the table.
    void disown() { tag_ = tables_made_++ * capacity; }

private:
    static constexpr uint32_t chunk_size = 1024;

    struct Slot {
        std::atomic<Record*> record = nullptr;
        std::atomic<uint32_t> generation = 1;
    };

    Slot& slot_at(uint32_t index) { return chunks_[index / chunk_size].load()[index % chunk_size]; }

    static inline std::atomic<uint32_t> tables_made_ = 0;

    /// The top bits of every index, which tell this device's handles from those of the 4,095 before and after it.
    uint32_t tag_ = tables_made_++ * capacity;
    std::array<std::atomic<Slot*>, capacity / chunk_size> chunks_{};  ///< A chunk never moves.
    std::mutex mutex_;
    std::vector<uint32_t> free_;
    uint32_t used_ = 0;
};

}  // namespace planish::device
