/// Buffers, textures, views and samplers.
#pragma once

#include <atomic>
#include <vector>

#include "backend/vulkan/allocator.h"
#include "backend/vulkan/readback.h"

namespace planish::backend::vulkan {

/// What resources are made from.
struct Heap {
    explicit Heap(const Gpu& owner) : gpu(owner), allocator(owner), readback(owner) {}

    const Gpu& gpu;
    Allocator allocator;
    IncoherentReadback readback;
    /// Counts destroyed buffers, views and samplers, whose addresses may come to name others.
    std::atomic<uint64_t> destroyed = 0;
    /// Of those alive. NVIDIA allows 4,000 samplers, and AMD and Intel 4,096 with a border colour of their own.
    std::atomic<uint32_t> samplers = 0, custom_borders = 0;
};

struct Buffer : backend::Buffer {
    explicit Buffer(Heap& owner) : heap(owner) {}
    ~Buffer() override;

    /// A buffer that can be a storage texel buffer takes only views that could be written. Other formats, such as
    /// rgb32_float, are read through a second buffer on the same memory. For the submitting thread.
    VkResult handle_for_view(Format format, VkBuffer& chosen) const;

    VkBuffer handle = VK_NULL_HANDLE;
    Heap& heap;
    Allocator::Allocation memory;
    uint32_t size = 0;
    mutable VkBuffer read_only = VK_NULL_HANDLE;
};

struct Texture : backend::Texture {
    explicit Texture(Heap& owner) : heap(owner) {}
    ~Texture() override;

    VkImage handle = VK_NULL_HANDLE;
    Heap& heap;
    TextureDesc desc;  ///< Without its data and label.
    bool wrapped = false;
    /// Of each layer of each mip, after the commands encoded so far. Empty if it stays in the general layout.
    mutable std::vector<VkImageLayout> layouts;
    Allocator::Allocation memory;
};

struct ImageRange {
    uint32_t first_mip, mips, first_layer, layers;
};

struct View : backend::View {
    explicit View(Heap& owner) : heap(owner) {}
    ~View() override;

    VkImageView handle = VK_NULL_HANDLE;
    Heap& heap;
    const Texture* texture = nullptr;
    ImageRange range{};
};

struct Sampler : backend::Sampler {
    explicit Sampler(Heap& owner) : heap(owner) { ++heap.samplers; }
    ~Sampler() override;

    VkSampler handle = VK_NULL_HANDLE;
    Heap& heap;
    bool custom_border = false;
};

/// The driver's handle for one of the above, or the null handle.
template <typename T>
auto handle_of(const Object* object) {
    return object ? static_cast<const T*>(object)->handle : VK_NULL_HANDLE;
}

FormatSupport query_support(const Gpu& gpu, Format format);

Created<backend::Buffer> create_buffer(Heap& heap, uint32_t size, Storage storage, std::string_view label);
Created<backend::Texture> create_texture(Heap& heap, const TextureDesc& desc, NativeTexture native);
Created<backend::View> create_view(const Texture& texture, const ViewDesc& desc);
Created<backend::Sampler> create_sampler(Heap& heap, const SamplerDesc& desc);

}  // namespace planish::backend::vulkan
