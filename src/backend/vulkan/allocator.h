#pragma once

#include <list>
#include <map>
#include <mutex>
#include <set>

#include "backend/vulkan/gpu.h"

namespace planish::backend::vulkan {

/// Carves resources out of large blocks of device memory, since drivers allow few allocations and make them slowly.
/// It takes the best fit and joins free neighbours.
class Allocator {
    struct Block;

public:
    struct Allocation {
        VkDeviceMemory memory = VK_NULL_HANDLE;
        VkDeviceSize offset = 0;
        VkDeviceSize size = 0;
        std::byte* mapped = nullptr;
        Block* block = nullptr;
        bool incoherent = false;  ///< Only Storage::readback can be.
    };

    /// Offsets and sizes are multiples of this, so that most alignments leave no slivers. It is also the largest
    /// nonCoherentAtomSize that Vulkan allows.
    static constexpr VkDeviceSize granule = 256;

    explicit Allocator(const Gpu& gpu);
    ~Allocator();

    /// Images and buffers never share a block, which satisfies bufferImageGranularity.
    Result<Allocation> allocate(const VkMemoryRequirements& needs, Storage storage, bool image, bool lazily = false);
    void free(const Allocation& allocation);

private:
    struct Block {
        VkDeviceMemory memory = VK_NULL_HANDLE;
        VkDeviceSize size = 0;
        std::byte* mapped = nullptr;
        uint32_t type = 0;
        bool images = false;
        std::map<VkDeviceSize, VkDeviceSize> gaps;                ///< Each free range's size, by its offset.
        std::set<std::pair<VkDeviceSize, VkDeviceSize>> by_size;  ///< The same ranges: size, then offset.

        void add_gap(VkDeviceSize offset, VkDeviceSize bytes);
        void remove_gap(VkDeviceSize offset);
        bool carve(const VkMemoryRequirements& needs, Allocation& allocation);
        bool unused() const { return !by_size.empty() && by_size.begin()->first == size; }
    };

    VkResult allocate_from(uint32_t type, const VkMemoryRequirements& needs, bool image, Allocation& allocation);

    const Gpu& gpu_;
    VkPhysicalDeviceMemoryProperties memory_{};
    std::mutex mutex_;
    std::list<Block> blocks_;
};

}  // namespace planish::backend::vulkan
