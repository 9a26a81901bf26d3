#pragma once

#include <future>
#include <memory>
#include <vector>

#include "device/records.h"
#include "device/timeline.h"

namespace planish::context {

using namespace device;

/// Memory that the CPU writes and the GPU reads soon after. Slices are cut from one page after another, and a page
/// comes round again when the GPU has finished with it and nothing pins it. The ring never waits: it grows, and the
/// context bounds it by how far it lets the CPU run ahead.
class UploadRing {
public:
    /// Suits every use of a buffer.
    static constexpr uint32_t alignment = 256;

    UploadRing(backend::Device& device, Timeline& timeline, uint64_t budget);

    /// Valid for the current batch, and for as long after as it is pinned. Empty if memory ran out.
    Slice allocate(uint32_t size) { return size <= end_ - next_.offset ? cut(size) : allocate_in_new_page(size); }

    /// Swaps a slice of the open page for a fresh one in the same page, which keeps its pin. False if it cannot.
    bool renew(Slice& slice, uint32_t size) {
        if (slice.page != next_.page || size > end_ - next_.offset) return false;
        const Slice fresh = cut(size);
        slice.data = fresh.data;
        slice.offset = fresh.offset;
        return true;
    }

    static void pin(const Slice& slice) { ++slice.page->pins; }
    /// The slice stays valid for the current batch.
    void unpin(const Slice& slice) const {
        --slice.page->pins;
        slice.page->last_use = fence_;
    }

    /// Moves a dynamic buffer into the ring, along it, or home. The contents are the caller's to copy.
    void move(BufferRecord& buffer, const Slice& slice);
    /// Moves home those that are no longer being rewritten, so that their few bytes do not hold a whole page.
    void send_home();

    /// Also frees pages that have long been idle.
    void begin_batch(uint64_t fence);

    /// Returns once no other thread is working for the ring.
    void settle() const {
        if (spare_.valid()) spare_.wait();
    }

    uint64_t batch_bytes() const { return batch_bytes_; }
    uint64_t size() const { return size_; }

private:
    /// The open page has room, since what is left of it is a multiple of the alignment.
    Slice cut(uint32_t size) {
        size = (size + alignment - 1) & ~(alignment - 1);
        batch_bytes_ += size;
        const Slice slice = next_;
        next_.offset += size;
        next_.data += size;
        // The ring is larger than the cache, and without this a draw spends a third of its time waiting to write.
        const auto ahead = reinterpret_cast<uintptr_t>(next_.data) + 2 * alignment;
        for (uint32_t line = 0; line < alignment; line += 64)
            __builtin_prefetch(reinterpret_cast<void*>(ahead + line), 1);
        return slice;
    }

    Slice allocate_in_new_page(uint32_t size);
    Page* find_page(uint32_t size);
    void order_spare();
    bool has_spare() const;
    bool is_idle(const Page& page) const;
    void free_idle_pages(uint64_t unused_since);

    backend::Device& device_;
    Timeline& timeline_;
    const uint64_t budget_;
    const uint32_t largest_page_;
    uint32_t page_size_;  ///< It starts small, since all of a page is resident.
    std::vector<std::unique_ptr<Page>> pages_;
    /// The page that the ring will next grow by. A driver takes over a millisecond for one, so another thread asks.
    std::future<backend::Created<backend::Buffer>> spare_;
    uint32_t spare_size_ = 0;
    Slice next_;  ///< In the open page, which is pinned.
    uint32_t end_ = 0;
    uint64_t fence_ = 1;
    uint64_t opened_in_ = 0;  ///< The batch in which the open page was opened.
    uint64_t turn_ = 0;       ///< Grows by one for each page that is opened.
    uint64_t sent_home_in_turn_ = 0;
    std::vector<BufferRecord*> renamed_;  ///< The dynamic buffers whose contents are here.
    uint64_t batch_bytes_ = 0;
    uint64_t size_ = 0;
};

}  // namespace planish::context
