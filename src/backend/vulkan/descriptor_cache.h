#pragma once

#include <array>
#include <span>
#include <vector>

#include "backend/commands.h"
#include "backend/vulkan/layouts.h"
#include "backend/vulkan/resources.h"

namespace planish::backend::vulkan {

/// A descriptor set and the offsets to bind it with.
struct BoundSet {
    VkDescriptorSet handle = VK_NULL_HANDLE;
    uint32_t offset_count = 0;
    std::array<uint32_t, max_dynamic_offsets> offsets{};
};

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
    VkResult find(const SetLayout& layout, std::span<const Binding> bindings, BoundSet& set);

private:
    /// A Binding without the offset that is given at bind time.
    struct Key {
        const Object* object;
        uint64_t range;
        Format format;

        bool operator==(const Key&) const = default;
    };
    struct Entry {
        const SetLayout* layout = nullptr;
        VkDescriptorSet set = VK_NULL_HANDLE;
        uint32_t first_key = 0;
        uint32_t hash = 0;
        uint64_t era = 0;  ///< The entry is empty unless this is the cache's.
    };
    struct Pool {
        VkDescriptorPool handle = VK_NULL_HANDLE;
        std::vector<VkBufferView> views;  ///< Of the typed buffers in its sets.
        uint32_t sets = 0;
        uint64_t retired_at = 0;  ///< The last batch to use it; zero while its sets are in the table.
    };

    static Key key_of(const Descriptor& descriptor, const Binding& binding);
    void start_afresh();
    VkResult open_pool();
    void destroy_views(Pool& pool);
    VkResult allocate(const SetLayout& layout, VkDescriptorSet& set);
    VkResult write(const SetLayout& layout, std::span<const Binding> bindings, VkDescriptorSet set);

    Heap& heap_;
    const Gpu& gpu_;
    std::vector<Entry> table_;  ///< Open addressing, at most half full.
    std::vector<Key> keys_;
    size_t sets_ = 0;
    uint64_t era_ = 1;
    uint64_t fence_ = 0;
    uint64_t destroyed_ = 0;
    std::vector<Pool> pools_;  ///< The last is open, unless it is retired.
};

}  // namespace planish::backend::vulkan
