#include "backend/vulkan/readback.h"

#include <algorithm>

#include "backend/texels.h"
#include "backend/vulkan/resources.h"

namespace planish::backend::vulkan {
namespace {

/// Widened to whole granules, which no other buffer shares.
VkMappedMemoryRange mapped_range(const backend::Buffer& buffer, VkDeviceSize offset, VkDeviceSize size) {
    const Allocator::Allocation& memory = static_cast<const Buffer&>(buffer).memory;
    const VkDeviceSize begin = offset - offset % Allocator::granule;
    const VkDeviceSize end = std::min(round_up(offset + size, Allocator::granule), memory.size);
    return {VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, nullptr, memory.memory, memory.offset + begin, end - begin};
}

}  // namespace

struct IncoherentReadback::Scan {
    void operator()(const FillBuffer& fill) { write(fill.buffer, fill.offset, fill.size); }
    void operator()(const CopyToTexture& copy) { use(copy.from.buffer); }

    void operator()(const CopyBuffer& copy) {
        use(copy.from);
        write(copy.to, copy.to_offset, copy.size);
    }

    void operator()(const CopyFromTexture& copy) {
        write(copy.to.buffer, copy.to.offset, VkDeviceSize{copy.to.slice_pitch} * copy.from.box.depth);
    }

    template <typename Other>
    void operator()(const Other& /*command*/) {}

    /// False for a coherent buffer.
    bool use(const backend::Buffer* buffer) {
        const auto found = owner.is_flushed_.find(buffer);
        if (found == owner.is_flushed_.end()) return false;
        if (!found->second) flushes.push_back(mapped_range(*buffer, 0, static_cast<const Buffer*>(buffer)->size));
        found->second = true;
        return true;
    }

    void write(const backend::Buffer* buffer, VkDeviceSize offset, VkDeviceSize size) {
        if (use(buffer)) owner.writes_.push_back({fence, buffer, mapped_range(*buffer, offset, size)});
    }

    IncoherentReadback& owner;
    uint64_t fence;
    std::vector<VkMappedMemoryRange> flushes;
};

void IncoherentReadback::add(const Buffer& buffer) {
    const std::lock_guard lock(mutex_);
    is_flushed_[&buffer] = false;
}

void IncoherentReadback::remove(const Buffer& buffer) {
    const std::lock_guard lock(mutex_);
    is_flushed_.erase(&buffer);
    std::erase_if(writes_, [&](const Write& write) { return write.buffer == &buffer; });
}

Result<> IncoherentReadback::before_submit(const Batch& batch) {
    const std::lock_guard lock(mutex_);
    if (is_flushed_.empty()) return {};
    Scan scan{*this, batch.fence};
    batch.commands.visit(0, batch.commands.size(), scan);
    if (scan.flushes.empty()) return {};
    return checked(gpu_.vkFlushMappedMemoryRanges(gpu_.device, scan.flushes.size(), scan.flushes.data()),
                   "submitting commands");
}

Result<> IncoherentReadback::after_completion(uint64_t fence) {
    const std::lock_guard lock(mutex_);
    for (; !writes_.empty() && writes_.front().fence <= fence; writes_.pop_front()) {
        const VkResult result = gpu_.vkInvalidateMappedMemoryRanges(gpu_.device, 1, &writes_.front().range);
        if (result < 0) return failure(result, "reading back");
    }
    return {};
}

}  // namespace planish::backend::vulkan
