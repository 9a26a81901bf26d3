#include "context/upload_ring.h"

#include <algorithm>
#include <cstring>

#include "backend/texels.h"
#include "device/process.h"

namespace planish::context {
namespace {

using namespace std::chrono_literals;

backend::Created<backend::Buffer> create_page(backend::Device& device, uint32_t size) {
    return device.create_buffer(size, backend::Storage::upload, "upload ring");
}

}  // namespace

UploadRing::UploadRing(backend::Device& device, Timeline& timeline, uint64_t budget)
    : device_(device),
      timeline_(timeline),
      budget_(budget),
      largest_page_(round_up<uint64_t>(std::clamp<uint64_t>(budget / 32, 128 << 10, 4 << 20), alignment)),
      page_size_(std::min(largest_page_, 512U << 10)) {}

void UploadRing::begin_batch(uint64_t fence) {
    // Long enough that a stream of a few frames a second keeps its pages beside a fast render loop.
    constexpr uint64_t idle_batches = 1024;

    fence_ = fence;
    batch_bytes_ = 0;
    if (fence % idle_batches == 0) free_idle_pages(fence - idle_batches);
    if (spare_size_ != page_size_ && has_spare()) spare_ = {};
    if (!spare_.valid() && size_ + page_size_ <= budget_) order_spare();
}

void UploadRing::move(BufferRecord& buffer, const Slice& slice) {
    if (buffer.at.page) {
        unpin(buffer.at);
    } else {
        buffer.home_last_use = buffer.last_use;
        buffer.ring_index = renamed_.size();
        renamed_.push_back(&buffer);
    }
    if (slice.page) {
        pin(slice);
    } else {
        renamed_.back()->ring_index = buffer.ring_index;
        renamed_[buffer.ring_index] = renamed_.back();
        renamed_.pop_back();
    }
    buffer.at = slice;
    buffer.last_use = 0;
}

void UploadRing::send_home() {
    if (std::exchange(sent_home_in_turn_, turn_) == turn_) return;
    for (size_t i = renamed_.size(); i-- > 0;) {
        BufferRecord& buffer = *renamed_[i];
        const bool left_behind = buffer.at.page->turn && buffer.at.page->turn + 4 < turn_;
        if (buffer.maps || !left_behind || buffer.home_last_use > timeline_.completed()) continue;
        std::memcpy(buffer.home->mapped, buffer.at.data, buffer.desc.size);
        move(buffer, Slice::of(*buffer.home));
    }
}

Slice UploadRing::allocate_in_new_page(uint32_t size) {
    size = round_up(size, alignment);
    batch_bytes_ += size;
    const bool alone = size > page_size_ / 4;
    // Each page needs descriptor sets of its own, so one should last a while.
    constexpr uint64_t least_batches = 8;
    if (!alone && next_.page && fence_ - opened_in_ < least_batches)
        page_size_ = std::min(2 * page_size_, largest_page_);
    Page* page = find_page(alone ? round_up(size, page_size_ / 4) : page_size_);
    if (!page) return {};
    const Slice slice{page->buffer.get(), page->buffer->mapped, page};
    page->last_use = fence_;
    page->turn = alone ? 0 : ++turn_;
    if (alone) return slice;

    if (next_.page) unpin(next_);
    pin(slice);
    next_ = {slice.buffer, slice.data + size, page, size};
    end_ = page_size_;
    opened_in_ = fence_;
    return slice;
}

Page* UploadRing::find_page(uint32_t size) {
    timeline_.poll();
    for (const auto& page : pages_) {
        if (is_idle(*page) && page->size >= size && page->size - size <= size / 4) return page.get();
    }
    if (size_ + size > budget_) free_idle_pages(fence_);
    const bool ordered = size == spare_size_ && has_spare();
    auto buffer = ordered ? spare_.get() : create_page(device_, size);
    if (ordered && !buffer) buffer = create_page(device_, size);  // Memory may have been freed since.
    if (!buffer) return nullptr;
    size_ += size;
    return pages_.emplace_back(std::make_unique<Page>(Page{std::move(*buffer), size})).get();
}

/// NVIDIA's driver holds up other threads while it allocates, so the page is made once the driver has the last batch.
void UploadRing::order_spare() {
    spare_size_ = page_size_;
    spare_ = std::async([this, last = fence_ - 1, size = spare_size_] {
        timeline_.wait_until_submitted(last);
        backend::Created<backend::Buffer> page = Error{ErrorCode::device_lost, "the process is exiting"};
        unless_exiting([&] { page = create_page(device_, size); });
        return page;
    });
}

bool UploadRing::has_spare() const {
    return spare_.valid() && spare_.wait_for(0s) == std::future_status::ready;
}

bool UploadRing::is_idle(const Page& page) const {
    return page.pins == 0 && page.last_use <= timeline_.completed();
}

void UploadRing::free_idle_pages(uint64_t unused_since) {
    std::erase_if(pages_, [&](const std::unique_ptr<Page>& page) {
        const bool idle = is_idle(*page) && page->last_use <= unused_since;
        if (idle) size_ -= page->size;
        return idle;
    });
}

}  // namespace planish::context
