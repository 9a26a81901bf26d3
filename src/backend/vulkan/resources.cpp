#include "backend/vulkan/resources.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/texels.h"
#include "backend/vulkan/enums.h"

namespace planish::backend::vulkan {
namespace {

using Portability = VkPhysicalDevicePortabilitySubsetFeaturesKHR;

/// A feature that a portability driver may leave out, and whether a request needs it.
struct Need {
    bool needed;
    VkBool32 Portability::*feature;
    const char* what;
};

Result<> check_portability(const Gpu& gpu, std::initializer_list<Need> needs) {
    for (const Need& need : needs) {
        if (gpu.features.subset && need.needed && !(gpu.features.portability.*need.feature))
            return gpu.lacks(need.what);
    }
    return {};
}

VkImageUsageFlags attachment_usage(Format format) {
    return has_depth(format) ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
}

VkImageCreateInfo describe_image(const Gpu& gpu, const TextureDesc& desc) {
    VkImageCreateInfo image{
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = gpu.format_of(desc.format),
        .extent = {desc.width, desc.height, desc.depth},
        .mipLevels = desc.mips,
        .arrayLayers = desc.layers,
        .samples = static_cast<VkSampleCountFlagBits>(desc.samples),
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    if (desc.target) image.usage |= attachment_usage(desc.format);
    if (desc.transient && gpu.has_transient_images)
        image.usage = attachment_usage(desc.format) | VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT;
    if (desc.storage) image.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    if (desc.typeless || twin_of(desc.format) != Format::none) image.flags |= VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT;
    if (desc.type == TextureType::texture_1d) image.imageType = VK_IMAGE_TYPE_1D;
    if (desc.type == TextureType::cube) image.flags |= VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
    if (desc.type == TextureType::texture_3d) {
        image.imageType = VK_IMAGE_TYPE_3D;
        if (desc.target) image.flags |= VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT;
    }
    return image;
}

uint64_t bytes_of(const TextureDesc& desc) {
    uint64_t bytes = 0;
    for (uint32_t mip = 0; mip < desc.mips; ++mip) bytes += Packing(desc.format, mip_box(desc, mip)).bytes();
    return bytes * desc.layers * desc.samples;
}

bool can_create(const Gpu& gpu, const VkImageCreateInfo& image, uint64_t bytes) {
    VkImageFormatProperties limits;
    return gpu.vkGetPhysicalDeviceImageFormatProperties(gpu.adapter, image.format, image.imageType, image.tiling,
                                                        image.usage, image.flags, &limits) == VK_SUCCESS &&
           bytes <= limits.maxResourceSize && (limits.sampleCounts & image.samples) &&
           image.mipLevels <= limits.maxMipLevels && image.arrayLayers <= limits.maxArrayLayers &&
           image.extent.width <= limits.maxExtent.width && image.extent.height <= limits.maxExtent.height &&
           image.extent.depth <= limits.maxExtent.depth;
}

constexpr struct {
    std::array<uint32_t, 4> color;
    VkBorderColor of_floats, of_integers;
} built_in_borders[] = {
    {{0, 0, 0, 0}, VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK, VK_BORDER_COLOR_INT_TRANSPARENT_BLACK},
    {{0, 0, 0, 1}, VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK, VK_BORDER_COLOR_INT_OPAQUE_BLACK},
    {{1, 1, 1, 1}, VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE, VK_BORDER_COLOR_INT_OPAQUE_WHITE},
};

VkBorderColor border_of(const SamplerDesc& desc) {
    if (desc.u != Address::border && desc.v != Address::border && desc.w != Address::border) return {};
    for (const auto& [color, of_floats, of_integers] : built_in_borders) {
        if (desc.integer_border == color) return of_integers;
        if (!desc.integer_border && std::equal(color.begin(), color.end(), desc.border.begin())) return of_floats;
    }
    return desc.integer_border ? VK_BORDER_COLOR_INT_CUSTOM_EXT : VK_BORDER_COLOR_FLOAT_CUSTOM_EXT;
}

VkComponentMapping components_of(const Swizzle& swizzle) {
    constexpr VkComponentSwizzle by_channel[] = {VK_COMPONENT_SWIZZLE_R,    VK_COMPONENT_SWIZZLE_G,
                                                 VK_COMPONENT_SWIZZLE_B,    VK_COMPONENT_SWIZZLE_A,
                                                 VK_COMPONENT_SWIZZLE_ZERO, VK_COMPONENT_SWIZZLE_ONE};
    if (swizzle == Swizzle{}) return {};
    const auto of = [&](Channel channel) { return by_channel[static_cast<size_t>(channel)]; };
    return {of(swizzle.red), of(swizzle.green), of(swizzle.blue), of(swizzle.alpha)};
}

}  // namespace

VkResult Buffer::handle_for_view(Format format, VkBuffer& chosen) const {
    const Gpu& gpu = heap.gpu;
    VkFormatProperties features;
    gpu.vkGetPhysicalDeviceFormatProperties(gpu.adapter, to_vulkan(format), &features);
    const bool storable = features.bufferFeatures & VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT;
    VkResult result = VK_SUCCESS;
    if (!storable && !read_only) {
        const VkBufferCreateInfo create{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                        .size = size,
                                        .usage = VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT};
        result = gpu.make(gpu.vkCreateBuffer, create, read_only);
        if (result >= 0) result = gpu.vkBindBufferMemory(gpu.device, read_only, memory.memory, memory.offset);
    }
    chosen = storable ? handle : read_only;
    return result;
}

Buffer::~Buffer() {
    if (memory.incoherent) heap.readback.remove(*this);
    heap.gpu.vkDestroyBuffer(heap.gpu.device, read_only, nullptr);
    heap.gpu.vkDestroyBuffer(heap.gpu.device, handle, nullptr);
    heap.allocator.free(memory);
    ++heap.destroyed;
}

Texture::~Texture() {
    if (!wrapped) heap.gpu.vkDestroyImage(heap.gpu.device, handle, nullptr);
    heap.allocator.free(memory);
}

View::~View() {
    heap.gpu.vkDestroyImageView(heap.gpu.device, handle, nullptr);
    ++heap.destroyed;
}

Sampler::~Sampler() {
    heap.gpu.vkDestroySampler(heap.gpu.device, handle, nullptr);
    ++heap.destroyed;
    --heap.samplers;
    heap.custom_borders -= custom_border;
}

FormatSupport query_support(const Gpu& gpu, Format format) {
    if (gpu.format_of(format) == VK_FORMAT_UNDEFINED) return {};
    VkFormatProperties features;
    gpu.vkGetPhysicalDeviceFormatProperties(gpu.adapter, gpu.format_of(format), &features);
    if (info(format).block_bytes == 12) features.optimalTilingFeatures = 0;  // Metal has no such textures.
    if (is_for_vertices_only(format))
        features = {.bufferFeatures = features.bufferFeatures & VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT};
    // Lavapipe 22.3 offers these vertices, and gives channels of four bits.
    if (format == Format::a1bgr5_unorm) features.bufferFeatures &= ~VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT;
    const auto image_has = [&](VkFormatFeatureFlags any) { return (features.optimalTilingFeatures & any) != 0; };
    const auto buffer_has = [&](VkFormatFeatureFlags any) { return (features.bufferFeatures & any) != 0; };
    FormatSupport support{
        .sample = image_has(VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT),
        .filter = image_has(VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT),
        .target = image_has(VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT),
        .blend = image_has(VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT),
        .storage = image_has(VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT),
        .vertex = buffer_has(VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT),
        .typed_buffer = buffer_has(VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT),
        .rw_typed_buffer = buffer_has(VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT)};
    VkImageFormatProperties limits{};
    if (support.target) {
        gpu.vkGetPhysicalDeviceImageFormatProperties(gpu.adapter, gpu.format_of(format), VK_IMAGE_TYPE_2D,
                                                     VK_IMAGE_TILING_OPTIMAL,
                                                     attachment_usage(format) | VK_IMAGE_USAGE_SAMPLED_BIT, 0, &limits);
    }
    support.sample_counts = limits.sampleCounts & 31;  // BlendState's sample mask has sixteen bits.
    return support;
}

Created<backend::Buffer> create_buffer(Heap& heap, uint32_t size, Storage storage, std::string_view label) {
    const Gpu& gpu = heap.gpu;
    if (size > gpu.limits.v13.maxBufferSize) return gpu.beyond("bytes in a buffer", size, gpu.limits.v13.maxBufferSize);
    auto buffer = std::make_unique<Buffer>(heap);
    const VkBufferCreateInfo create{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                    .size = size,
                                    .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                             VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
                                             VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                             VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                             VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                                             VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT};
    VkResult result = gpu.make(gpu.vkCreateBuffer, create, buffer->handle);
    if (result < 0) return failure(result, "creating a buffer");

    VkMemoryRequirements needs;
    gpu.vkGetBufferMemoryRequirements(gpu.device, buffer->handle, &needs);
    const auto memory = heap.allocator.allocate(needs, storage, false);
    if (!memory) return memory.error();
    buffer->memory = *memory;
    buffer->size = size;
    result = gpu.vkBindBufferMemory(gpu.device, buffer->handle, memory->memory, memory->offset);
    if (result < 0) return failure(result, "creating a buffer");

    if (storage != Storage::device) buffer->mapped = memory->mapped;
    if (memory->incoherent) heap.readback.add(*buffer);
    gpu.set_label(VK_OBJECT_TYPE_BUFFER, buffer->handle, label);
    return {std::move(buffer)};
}

Created<backend::Texture> create_texture(Heap& heap, const TextureDesc& desc, NativeTexture native) {
    if (native.io_surface) return Error{ErrorCode::unsupported_feature, "only Metal can wrap an IOSurface"};
    const Gpu& gpu = heap.gpu;
    auto texture = std::make_unique<Texture>(heap);
    texture->desc = desc;
    texture->desc.data = {};
    texture->desc.subresources = {};
    texture->desc.label = {};
    if (native.handle) {
        texture->native = native;
        texture->handle = reinterpret_cast<VkImage>(native.handle);
        texture->wrapped = true;
        return {std::move(texture)};
    }

    const Result<> portable = check_portability(
        gpu, {{desc.target && desc.type == TextureType::texture_3d, &Portability::imageView2DOn3DImage, "3D targets"},
              {desc.samples > 1 && desc.layers > 1, &Portability::multisampleArrayImage, "multisampled arrays"},
              {desc.typeless, &Portability::imageViewFormatReinterpretation, "typeless textures"}});
    if (!portable) return portable.error();
    VkImageCreateInfo create = describe_image(gpu, desc);
    if (!can_create(gpu, create, bytes_of(desc))) {
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("this device cannot make a {} texture of that type, size, sample count and use; "
                                 "see Device::support",
                                 info(desc.format).name)};
    }
    // Knowing that only its twin will be used lets the driver keep the image compressed.
    const VkFormat twins[] = {create.format, to_vulkan(twin_of(desc.format))};
    VkImageFormatListCreateInfo list{VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO, nullptr, 2, twins};
    if (twins[1] && !desc.typeless) extend(create, list);
    VkResult result = gpu.make(gpu.vkCreateImage, create, texture->handle);
    if (result < 0) return failure(result, "creating a texture");

    VkMemoryRequirements needs;
    gpu.vkGetImageMemoryRequirements(gpu.device, texture->handle, &needs);
    texture->memoryless = create.usage & VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT;
    // Shaders write only in the general layout, and a 3D target's slices share one layout.
    if (gpu.tracks_layouts && desc.target && !desc.storage && desc.type != TextureType::texture_3d)
        texture->layouts.assign(size_t{desc.mips} * desc.layers, VK_IMAGE_LAYOUT_UNDEFINED);
    const auto memory = heap.allocator.allocate(needs, Storage::device, true, texture->memoryless);
    if (!memory) return memory.error();
    texture->memory = *memory;
    result = gpu.vkBindImageMemory(gpu.device, texture->handle, memory->memory, memory->offset);
    if (result < 0) return failure(result, "creating a texture");

    texture->native = {reinterpret_cast<uint64_t>(texture->handle)};
    gpu.set_label(VK_OBJECT_TYPE_IMAGE, texture->handle, desc.label);
    return {std::move(texture)};
}

Created<backend::View> create_view(const Texture& texture, const ViewDesc& desc) {
    const Gpu& gpu = texture.heap.gpu;
    const Result<> portable =
        check_portability(gpu, {{desc.stencil, &Portability::imageViewFormatSwizzle, "stencil views"},
                                {desc.swizzle != Swizzle{}, &Portability::imageViewFormatSwizzle, "swizzled views"}});
    if (!portable) return portable.error();
    if (const uint32_t most = gpu.properties.limits.maxFramebufferLayers;
        desc.use == ViewUse::target && desc.layers > most)
        return gpu.beyond("layers in the view of a target", desc.layers, most);
    VkImageViewUsageCreateInfo usage{VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, nullptr,
                                     attachment_usage(desc.format)};
    VkImageAspectFlags aspects = aspects_of(desc.format);
    if (desc.use != ViewUse::target) {
        usage.usage = desc.use == ViewUse::sampled ? VK_IMAGE_USAGE_SAMPLED_BIT : VK_IMAGE_USAGE_STORAGE_BIT;
        aspects =
            desc.stencil ? VkImageAspectFlags{VK_IMAGE_ASPECT_STENCIL_BIT} : aspects & ~VK_IMAGE_ASPECT_STENCIL_BIT;
    }
    VkImageViewCreateInfo create{
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .pNext = &usage,
        .image = texture.handle,
        .viewType = to_vulkan(desc.shape),
        .format = desc.use == ViewUse::target ? gpu.target_format_of(desc.format) : gpu.format_of(desc.format),
        .components = components_of(desc.swizzle),
        .subresourceRange = {aspects, desc.first_mip, desc.mips, desc.first_layer, desc.layers}};

    auto view = std::make_unique<View>(texture.heap);
    view->texture = &texture;
    view->range = {desc.first_mip, desc.mips, desc.first_layer, desc.layers};
    const VkResult result = gpu.make(gpu.vkCreateImageView, create, view->handle);
    if (result < 0) return failure(result, "creating a texture view");
    return {std::move(view)};
}

Created<backend::Sampler> create_sampler(Heap& heap, const SamplerDesc& desc) {
    const Gpu& gpu = heap.gpu;
    const Result<> portable = check_portability(
        gpu, {{desc.lod_bias != 0, &Portability::samplerMipLodBias, "level-of-detail bias in samplers"},
              {desc.compare != Compare::none, &Portability::mutableComparisonSamplers, "comparison samplers"}});
    if (!portable) return portable.error();
    const bool mirrors_once =
        desc.u == Address::mirror_once || desc.v == Address::mirror_once || desc.w == Address::mirror_once;
    if (mirrors_once && !gpu.features.v12.samplerMirrorClampToEdge) return gpu.lacks("Address::mirror_once");
    const VkPhysicalDeviceLimits& limits = gpu.properties.limits;
    auto sampler = std::make_unique<Sampler>(heap);
    if (const uint32_t count = heap.samplers; count > limits.maxSamplerAllocationCount)
        return gpu.beyond("distinct samplers", count, limits.maxSamplerAllocationCount);
    const auto filter = [](Filter of) { return of == Filter::linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST; };
    VkSamplerCreateInfo create{
        .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
        .magFilter = filter(desc.mag),
        .minFilter = filter(desc.min),
        .mipmapMode = desc.mip == Filter::linear ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST,
        .addressModeU = to_vulkan(desc.u),
        .addressModeV = to_vulkan(desc.v),
        .addressModeW = to_vulkan(desc.w),
        .mipLodBias = std::clamp(desc.lod_bias, -limits.maxSamplerLodBias, limits.maxSamplerLodBias),
        .anisotropyEnable = desc.anisotropy > 1 && gpu.features.core.features.samplerAnisotropy,
        .maxAnisotropy = std::min(static_cast<float>(desc.anisotropy), limits.maxSamplerAnisotropy),
        .compareEnable = desc.compare != Compare::none,
        .compareOp = to_vulkan(desc.compare),
        .minLod = desc.min_lod,
        .maxLod = desc.max_lod,
        .borderColor = border_of(desc)};
    if (!desc.seamless_cubes && gpu.info.cube_seams) create.flags = VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT;
    VkSamplerCustomBorderColorCreateInfoEXT border{VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT};
    if (create.borderColor == VK_BORDER_COLOR_FLOAT_CUSTOM_EXT ||
        create.borderColor == VK_BORDER_COLOR_INT_CUSTOM_EXT) {
        if (!gpu.features.border.customBorderColorWithoutFormat) {
            return Error{ErrorCode::unsupported_feature,
                         "this device has only transparent black, opaque black and opaque white as border colours"};
        }
        sampler->custom_border = true;
        if (const uint32_t count = ++heap.custom_borders, most = gpu.limits.border.maxCustomBorderColorSamplers;
            count > most)
            return gpu.beyond("samplers with a border colour of their own", count, most);
        std::copy(desc.border.begin(), desc.border.end(), border.customBorderColor.float32);
        if (const auto& integers = desc.integer_border)
            std::copy(integers->begin(), integers->end(), border.customBorderColor.uint32);
        extend(create, border);
    }
    // Without this, only transparent black and opaque white are defined under a view's swizzle.
    VkSamplerBorderColorComponentMappingCreateInfoEXT view{
        .sType = VK_STRUCTURE_TYPE_SAMPLER_BORDER_COLOR_COMPONENT_MAPPING_CREATE_INFO_EXT,
        .components = components_of(desc.view_swizzle),
        .srgb = desc.srgb_view};
    if (gpu.features.border_swizzle.borderColorSwizzle && desc.view_swizzle != Swizzle{}) extend(create, view);
    const VkResult result = gpu.make(gpu.vkCreateSampler, create, sampler->handle);
    if (result < 0) return failure(result, "creating a sampler");
    return {std::move(sampler)};
}

}  // namespace planish::backend::vulkan
