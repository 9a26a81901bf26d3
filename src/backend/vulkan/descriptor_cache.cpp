#include "backend/vulkan/descriptor_cache.h"

#include <algorithm>

#include "backend/vulkan/enums.h"
#include "backend/vulkan/image_layouts.h"

namespace planish::backend::vulkan {
namespace {

constexpr uint32_t sets_per_pool = 512;

/// Each is enough for the largest set.
constexpr VkDescriptorPoolSize pool_sizes[] = {
    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 2048},
    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 256},
    {VK_DESCRIPTOR_TYPE_SAMPLER, 2048},
    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 2048},
    {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 256},
    {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 512},
    {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, 256},
    {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, 256},
};

}  // namespace

DescriptorCache::DescriptorCache(Heap& heap) : heap_(heap), gpu_(heap.gpu), table_(table_size) {
    keys_.reserve(2 * table_size);
}

DescriptorCache::~DescriptorCache() {
    gpu_.vkDestroySampler(gpu_.device, spare_sampler_, nullptr);
    for (Pool& pool : pools_) {
        gpu_.vkDestroyDescriptorPool(gpu_.device, pool.handle, nullptr);
        destroy_views(pool);
    }
}

void DescriptorCache::begin_batch(uint64_t fence) {
    if (const uint64_t destroyed = heap_.destroyed; destroyed != destroyed_) {
        destroyed_ = destroyed;
        start_afresh();
    }
    fence_ = fence;
    result_ = VK_SUCCESS;
}

VkDescriptorSet DescriptorCache::add(const SetContents& contents, size_t at) {
    const SetLayout& layout = contents.layout();
    if (sets_ == table_size / 2) {
        start_afresh();
        return find(contents);
    }
    VkDescriptorSet set = VK_NULL_HANDLE;
    if (result_ >= 0) result_ = allocate(layout, set);
    if (result_ >= 0) result_ = write(contents, set);
    if (result_ < 0) return VK_NULL_HANDLE;
    keys_.push_back({reinterpret_cast<uint64_t>(&layout), reinterpret_cast<uint64_t>(set)});
    table_[at] = keys_.size();
    keys_.insert(keys_.end(), contents.keys().begin(), contents.keys().end());
    ++sets_;
    return set;
}

void DescriptorCache::start_afresh() {
    if (sets_) std::fill(table_.begin(), table_.end(), 0);
    sets_ = 0;
    keys_.clear();
    for (Pool& pool : pools_) {
        if (!pool.retired_at) pool.retired_at = fence_;
    }
}

VkResult DescriptorCache::open_pool() {
    uint64_t completed = 0;
    gpu_.vkGetSemaphoreCounterValue(gpu_.device, gpu_.timeline, &completed);
    // Pools retire in order, so the first is the likeliest to be idle.
    if (!pools_.empty() && pools_[0].retired_at && pools_[0].retired_at <= completed) {
        std::rotate(pools_.begin(), pools_.begin() + 1, pools_.end());
        pools_.back().retired_at = 0;
        destroy_views(pools_.back());
        return gpu_.vkResetDescriptorPool(gpu_.device, pools_.back().handle, 0);
    }
    const VkDescriptorPoolCreateInfo create{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                            .maxSets = sets_per_pool,
                                            .poolSizeCount = std::size(pool_sizes),
                                            .pPoolSizes = pool_sizes};
    Pool pool;
    const VkResult result = gpu_.make(gpu_.vkCreateDescriptorPool, create, pool.handle);
    if (result >= 0) pools_.push_back(pool);
    return result;
}

void DescriptorCache::destroy_views(Pool& pool) {
    for (VkBufferView view : pool.views) gpu_.vkDestroyBufferView(gpu_.device, view, nullptr);
    pool.views.clear();
}

VkResult DescriptorCache::allocate(const SetLayout& layout, VkDescriptorSet& set) {
    const auto from_open_pool = [&] {
        const VkDescriptorSetAllocateInfo request{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                                  pools_.back().handle, 1, &layout.handle};
        ++pools_.back().sets;
        return gpu_.vkAllocateDescriptorSets(gpu_.device, &request, &set);
    };
    const bool open = !pools_.empty() && !pools_.back().retired_at && pools_.back().sets < sets_per_pool;
    if (open && from_open_pool() >= 0) return VK_SUCCESS;
    if (const VkResult result = open_pool(); result < 0) return result;
    pools_.back().sets = 0;
    return from_open_pool();
}

VkResult DescriptorCache::write(const SetContents& contents, VkDescriptorSet set) {
    const SetLayout& layout = contents.layout();
    for (size_t i = 0; i < layout.descriptors.size(); ++i) {
        const Descriptor& descriptor = layout.descriptors[i];
        const Binding binding = contents.binding(i);

        VkDescriptorImageInfo image{.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
        VkDescriptorBufferInfo buffer{.range = VK_WHOLE_SIZE};
        VkBufferView texels = VK_NULL_HANDLE;
        switch (descriptor.type) {
        case VK_DESCRIPTOR_TYPE_SAMPLER: image.sampler = handle_of<Sampler>(binding.object); break;
        case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
        case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
            image.imageView = handle_of<View>(binding.object);
            image.imageLayout = shader_layout_of(binding.object);
            break;
        case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
        case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
            if (binding.object) {
                VkBufferViewCreateInfo create{.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                              .format = to_vulkan(binding.format),
                                              .offset = binding.offset,
                                              .range = binding.size};
                VkResult result =
                    static_cast<const Buffer*>(binding.object)->handle_for_view(binding.format, create.buffer);
                if (result >= 0) result = gpu_.make(gpu_.vkCreateBufferView, create, texels);
                if (result < 0) return result;
                pools_.back().views.push_back(texels);
            }
            break;
        default:
            if (binding.object) buffer = {handle_of<Buffer>(binding.object), binding.offset, binding.size};
        }
        const VkWriteDescriptorSet update{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                          nullptr,
                                          set,
                                          descriptor.binding,
                                          descriptor.element,
                                          1,
                                          descriptor.type,
                                          &image,
                                          &buffer,
                                          &texels};
        gpu_.vkUpdateDescriptorSets(gpu_.device, 1, &update, 0, nullptr);
    }
    return fill_spare_samplers(layout, set);
}

VkResult DescriptorCache::fill_spare_samplers(const SetLayout& layout, VkDescriptorSet set) {
    for (const uint32_t binding : layout.spare_samplers) {
        const VkSamplerCreateInfo create{VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO};
        const VkResult result = spare_sampler_ ? VK_SUCCESS : gpu_.make(gpu_.vkCreateSampler, create, spare_sampler_);
        if (result < 0) return result;
        const VkDescriptorImageInfo image{spare_sampler_};
        const VkWriteDescriptorSet update{
            VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, binding, 0, 1, VK_DESCRIPTOR_TYPE_SAMPLER, &image};
        gpu_.vkUpdateDescriptorSets(gpu_.device, 1, &update, 0, nullptr);
    }
    return VK_SUCCESS;
}

}  // namespace planish::backend::vulkan
