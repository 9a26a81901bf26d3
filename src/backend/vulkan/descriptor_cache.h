#pragma once

#include <cstring>
#include <vector>

#include "backend/vulkan/resources.h"
#include "backend/vulkan/set_contents.h"

namespace planish::backend::vulkan {

/// Finds the descriptor set that holds some bindings, and writes one if there is none. A program binds much the same
/// things every frame, so a steady frame writes none.
///
/// Sets are never freed singly. When there are too many, or anything they may name has been destroyed, the cache starts
/// afresh and recycles the old pools once the GPU has finished with them. Only the submitting thread uses it.
class DescriptorCache {
public:
    explicit DescriptorCache(Heap& heap);
    ~DescriptorCache();

    void begin_batch(uint64_t fence);
    /// Null after a failure, which result() gives.
    VkDescriptorSet find(const SetContents& contents) {
        const std::span<const Key> keys = contents.keys();
        for (size_t at = contents.hash() >> (64 - table_bits);; at = (at + 1) % table_size) {
            if (table_[at] == 0) [[unlikely]]
                return add(contents, at);
            const Key* stored = &keys_[table_[at]];
            if (stored[-1].object == reinterpret_cast<uint64_t>(&contents.layout()) &&
                std::memcmp(stored, keys.data(), keys.size_bytes()) == 0)
                return reinterpret_cast<VkDescriptorSet>(stored[-1].range);
        }
    }
    /// Of the finds since the batch began.
    VkResult result() const { return result_; }

    /// What an encoder last bound. It is here so that its memory lasts from one batch to the next.
    std::array<SetContents, render_sets> latest;

private:
    static constexpr size_t table_bits = 15, table_size = size_t{1} << table_bits;

    using Key = SetContents::Key;
    struct Pool {
        VkDescriptorPool handle = VK_NULL_HANDLE;
        std::vector<VkBufferView> views;  ///< Of the typed buffers in its sets.
        uint32_t sets = 0;
        uint64_t retired_at = 0;  ///< The last batch to use it; zero while its sets are in the table.
    };

    VkDescriptorSet add(const SetContents& contents, size_t at);
    void start_afresh();
    VkResult open_pool();
    void destroy_views(Pool& pool);
    VkResult allocate(const SetLayout& layout, VkDescriptorSet& set);
    VkResult write(const SetContents& contents, VkDescriptorSet set);
    VkResult fill_spare_samplers(const SetLayout& layout, VkDescriptorSet set);

    Heap& heap_;
    const Gpu& gpu_;
    /// Open addressing, at most half full. An entry is zero, or the place in `keys_` of a set's first key.
    std::vector<uint32_t> table_;
    /// Before each set's keys comes one that holds its layout and its handle.
    std::vector<Key> keys_;
    VkResult result_ = VK_SUCCESS;
    size_t sets_ = 0;
    VkSampler spare_sampler_ = VK_NULL_HANDLE;

    uint64_t fence_ = 0;
    uint64_t destroyed_ = 0;
    std::vector<Pool> pools_;  ///< The last is open, unless it is retired.
};

}  // namespace planish::backend::vulkan
