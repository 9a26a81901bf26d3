#include <map>
#include <numeric>

#include "backend/altered_vulkan.h"

namespace planish::test {
namespace {

/// The memory types of an Intel GPU that shares no cache with the CPU. What is mapped of the cached type is a copy,
/// which only flushes and invalidations keep in step, so a missing one shows as a wrong value.
class IncoherentMemory : public AlteredVulkan {
protected:
    struct Cached {
        std::byte* real = nullptr;
        std::vector<std::byte> copy;
    };

    IncoherentMemory() {
        cached_.clear();
        alter_ = [](Gpu& gpu) {
            offer_two_types(gpu);
            map_copies(gpu);
        };
    }

    static void offer_two_types(Gpu& gpu) {
        gpu.vkGetPhysicalDeviceMemoryProperties = [](VkPhysicalDevice adapter, VkPhysicalDeviceMemoryProperties* all) {
            real_.vkGetPhysicalDeviceMemoryProperties(adapter, all);
            constexpr VkMemoryPropertyFlags both =
                VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
            for (uint32_t type = all->memoryTypeCount; type-- > 0;) {
                if ((all->memoryTypes[type].propertyFlags & both) == both) real_type_ = type;
                all->memoryTypes[type].propertyFlags &= ~VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
            }
            cached_type_ = all->memoryTypeCount++;
            all->memoryTypes[cached_type_] = {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
                                              all->memoryTypes[real_type_].heapIndex};
        };
        gpu.vkGetBufferMemoryRequirements = [](VkDevice device, VkBuffer buffer, VkMemoryRequirements* needs) {
            real_.vkGetBufferMemoryRequirements(device, buffer, needs);
            needs->memoryTypeBits |= 1U << cached_type_;
        };
    }

    static void map_copies(Gpu& gpu) {
        gpu.vkAllocateMemory = [](VkDevice device, const VkMemoryAllocateInfo* asked, const VkAllocationCallbacks*,
                                  VkDeviceMemory* memory) {
            VkMemoryAllocateInfo request = *asked;
            if (asked->memoryTypeIndex == cached_type_) request.memoryTypeIndex = real_type_;
            const VkResult result = real_.vkAllocateMemory(device, &request, nullptr, memory);
            const std::lock_guard lock(mutex_);
            cached_.erase(*memory);
            if (asked->memoryTypeIndex == cached_type_) cached_[*memory].copy.resize(asked->allocationSize);
            return result;
        };
        gpu.vkMapMemory = [](VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                             VkMemoryMapFlags flags, void** mapped) {
            const VkResult result = real_.vkMapMemory(device, memory, offset, size, flags, mapped);
            const std::lock_guard lock(mutex_);
            if (const auto found = cached_.find(memory); found != cached_.end())
                found->second.real = static_cast<std::byte*>(std::exchange(*mapped, found->second.copy.data()));
            return result;
        };
        gpu.vkFlushMappedMemoryRanges = keep_in_step<true>;
        gpu.vkInvalidateMappedMemoryRanges = keep_in_step<false>;
    }

    template <bool flush>
    static VkResult keep_in_step(VkDevice /*device*/, uint32_t count, const VkMappedMemoryRange* ranges) {
        const std::lock_guard lock(mutex_);
        for (const VkMappedMemoryRange& range : std::span(ranges, count)) {
            Cached& memory = cached_.at(range.memory);
            EXPECT_EQ((range.offset | range.size) % 256, 0U);
            EXPECT_LE(range.offset + range.size, memory.copy.size());
            std::byte* real = memory.real + range.offset;
            std::byte* copy = memory.copy.data() + range.offset;
            std::memcpy(flush ? real : copy, flush ? copy : real, range.size);
        }
        return VK_SUCCESS;
    }

    static inline std::mutex mutex_;
    static inline std::map<VkDeviceMemory, Cached> cached_;
    static inline uint32_t real_type_ = 0, cached_type_ = 0;
};

TEST_F(IncoherentMemory, IsTakenForReadbackAndShowsEachNewPicture) {
    const Texture out = target(70, 9, Format::r32_float);
    for (const float value : {1.F, 2.F}) {
        gpu().clear(out, {value});
        EXPECT_THAT(read<float>(out), testing::Each(value));
    }
    EXPECT_FALSE(cached_.empty());
}

TEST_F(IncoherentMemory, KeepsInitialDataAroundWhatTheGpuWritesAndLetsTheGpuReadIt) {
    std::vector<uint32_t> words(1000);
    std::iota(words.begin(), words.end(), 0);
    const Buffer staging = buffer({.memory = Memory::readback, .data = words});
    const Buffer source = buffer({.data = std::array{7U, 8U}});
    gpu().copy(staging, source, 300 * 4);
    words[300] = 7;
    words[301] = 8;
    EXPECT_EQ(read<uint32_t>(staging), words);

    const Buffer untouched = buffer({.memory = Memory::readback, .data = words});
    const Buffer copy = buffer({.size = 4000});
    gpu().copy(copy, untouched);
    EXPECT_EQ(read<uint32_t>(copy), words);
}

}  // namespace
}  // namespace planish::test
