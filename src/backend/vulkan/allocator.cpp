#include "backend/vulkan/allocator.h"

#include <algorithm>
#include <span>

#include "backend/texels.h"

namespace planish::backend::vulkan {
namespace {

constexpr VkDeviceSize device_block_size = 64 << 20;
/// Drivers pin a host block whole, so its slack is resident memory.
constexpr VkDeviceSize host_block_size = 4 << 20;

constexpr VkMemoryPropertyFlags coherent = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags cached = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

/// A driver may list such types, as AMD's do, though their features are not enabled.
constexpr VkMemoryPropertyFlags forbidden =
    VK_MEMORY_PROPERTY_PROTECTED_BIT | VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD;

/// For each Storage, the properties to look for, best first. Uploads are cached too: a write map copies the old
/// contents, and reading write-combined memory is tens of times slower.
constexpr VkMemoryPropertyFlags for_device[] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};
constexpr VkMemoryPropertyFlags for_upload[] = {cached | coherent, coherent};
constexpr VkMemoryPropertyFlags for_readback[] = {cached | coherent, cached, coherent};
constexpr std::span<const VkMemoryPropertyFlags> preferences[] = {for_device, for_upload, for_readback};
constexpr VkMemoryPropertyFlags for_transients[] = {VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT,
                                                    VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};

}  // namespace

Allocator::Allocator(const Gpu& gpu) : gpu_(gpu) {
    gpu.vkGetPhysicalDeviceMemoryProperties(gpu.adapter, &memory_);
}

Allocator::~Allocator() {
    for (const Block& block : blocks_) gpu_.vkFreeMemory(gpu_.device, block.memory, nullptr);
}

Result<Allocator::Allocation> Allocator::allocate(const VkMemoryRequirements& needs, Storage storage, bool image,
                                                  bool lazily) {
    Allocation allocation;
    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (const VkMemoryPropertyFlags wanted : lazily ? for_transients : preferences[static_cast<size_t>(storage)]) {
        for (uint32_t type = 0; type < memory_.memoryTypeCount; ++type) {
            const VkMemoryType& about = memory_.memoryTypes[type];
            if (!(needs.memoryTypeBits >> type & 1) || (about.propertyFlags & (wanted | forbidden)) != wanted) continue;
            if (needs.size > memory_.memoryHeaps[about.heapIndex].size) continue;
            result = allocate_from(type, needs, image, allocation);
            if (result != VK_SUCCESS) continue;
            allocation.incoherent = storage == Storage::readback && (about.propertyFlags & coherent) != coherent;
            return allocation;
        }
    }
    return failure(result, "allocating " + std::to_string(needs.size) + " bytes");
}

VkResult Allocator::allocate_from(uint32_t type, const VkMemoryRequirements& needs, bool image,
                                  Allocation& allocation) {
    {
        const std::lock_guard lock(mutex_);
        for (Block& block : blocks_) {
            if (block.type == type && block.images == image && block.carve(needs, allocation)) return VK_SUCCESS;
        }
    }
    // The driver can take milliseconds, so other threads go on allocating meanwhile.
    const bool mappable = !image && (memory_.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
    const VkDeviceSize usual = mappable ? host_block_size : device_block_size;
    const VkDeviceSize heap = memory_.memoryHeaps[memory_.memoryTypes[type].heapIndex].size;
    Block block{.type = type, .images = image};
    const auto request = [&](VkDeviceSize size) {
        block.size = size;
        const VkMemoryAllocateInfo bytes{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, size, type};
        return gpu_.make(gpu_.vkAllocateMemory, bytes, block.memory);
    };
    // A heap with no room for a whole block may still have room for this.
    const bool shared = needs.size <= usual / 2 && usual <= heap && request(usual) >= 0;
    VkResult result = shared ? VK_SUCCESS : request(round_up(needs.size, granule));
    if (result < 0) return result;
    if (mappable) {
        result =
            gpu_.vkMapMemory(gpu_.device, block.memory, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&block.mapped));
        if (result < 0) {
            gpu_.vkFreeMemory(gpu_.device, block.memory, nullptr);
            return result;
        }
    }
    block.add_gap(0, block.size);
    const std::lock_guard lock(mutex_);
    blocks_.emplace_back(std::move(block)).carve(needs, allocation);
    return VK_SUCCESS;
}

void Allocator::free(const Allocation& allocation) {
    if (!allocation.block) return;
    const std::lock_guard lock(mutex_);
    Block& block = *allocation.block;
    VkDeviceSize begin = allocation.offset, end = begin + allocation.size;
    if (const auto next = block.gaps.find(end); next != block.gaps.end()) {
        end += next->second;
        block.remove_gap(next->first);
    }
    if (auto before = block.gaps.lower_bound(begin); before != block.gaps.begin()) {
        if (--before; before->first + before->second == begin) {
            begin = before->first;
            block.remove_gap(begin);
        }
    }
    block.add_gap(begin, end - begin);

    // One empty block of each kind stays, so that a resource made and destroyed every frame does not reach the driver.
    const auto spare = [&](const Block& other) {
        return &other != &block && other.type == block.type && other.images == block.images && other.unused();
    };
    if (block.unused() && (block.size > device_block_size || std::any_of(blocks_.begin(), blocks_.end(), spare))) {
        gpu_.vkFreeMemory(gpu_.device, block.memory, nullptr);
        blocks_.remove_if([&](const Block& other) { return &other == &block; });
    }
}

void Allocator::Block::add_gap(VkDeviceSize offset, VkDeviceSize bytes) {
    if (bytes == 0) return;
    gaps.emplace(offset, bytes);
    by_size.emplace(bytes, offset);
}

void Allocator::Block::remove_gap(VkDeviceSize offset) {
    const auto gap = gaps.find(offset);
    by_size.erase({gap->second, offset});
    gaps.erase(gap);
}

bool Allocator::Block::carve(const VkMemoryRequirements& needs, Allocation& allocation) {
    const VkDeviceSize bytes = round_up(needs.size, granule);
    const auto fits = [&](auto gap) {
        return round_up(gap->second, needs.alignment) + bytes <= gap->second + gap->first;
    };
    auto gap = by_size.lower_bound({bytes, 0});
    if (gap != by_size.end() && !fits(gap)) gap = by_size.lower_bound({bytes + needs.alignment, 0});
    if (gap == by_size.end()) return false;

    const VkDeviceSize begin = gap->second, end = begin + gap->first, offset = round_up(begin, needs.alignment);
    remove_gap(begin);
    add_gap(begin, offset - begin);
    add_gap(offset + bytes, end - offset - bytes);
    allocation = {memory, offset, bytes, mapped ? mapped + offset : nullptr, this};
    return true;
}

}  // namespace planish::backend::vulkan
