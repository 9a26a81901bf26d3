#include "vulkan_gpu.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace planish::bench {

void check(VkResult result) {
    if (result < 0) throw std::runtime_error("Vulkan error " + std::to_string(result));
}

VulkanGpu::VulkanGpu(const std::string& device_name) {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo instance{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                        .pApplicationInfo = &application};
    check(vkCreateInstance(&instance, nullptr, &instance_));

    std::array<VkPhysicalDevice, 16> candidates{};
    uint32_t count = candidates.size();
    check(vkEnumeratePhysicalDevices(instance_, &count, candidates.data()));
    const auto physical = std::find_if(candidates.begin(), candidates.begin() + count, [&](VkPhysicalDevice candidate) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(candidate, &properties);
        return device_name == properties.deviceName;
    });
    if (physical == candidates.begin() + count) throw std::runtime_error("Vulkan has no device " + device_name);
    vkGetPhysicalDeviceMemoryProperties(*physical, &memory_);

    std::array<VkQueueFamilyProperties, 16> families{};
    count = families.size();
    vkGetPhysicalDeviceQueueFamilyProperties(*physical, &count, families.data());
    while (!(families.at(family).queueFlags & VK_QUEUE_GRAPHICS_BIT)) ++family;

    const float priority = 1;
    const VkDeviceQueueCreateInfo queues{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
    const VkPhysicalDeviceVulkan13Features features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                                    .dynamicRendering = VK_TRUE};
    const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, 0, 1, &queues};
    check(vkCreateDevice(*physical, &info, nullptr, &device));
    vkGetDeviceQueue(device, family, 0, &queue);
}

VulkanGpu::~VulkanGpu() {
    vkDeviceWaitIdle(device);
    for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
    vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance_, nullptr);
}

VkDeviceMemory VulkanGpu::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags required,
                                   VkMemoryPropertyFlags preferred) {
    for (const VkMemoryPropertyFlags wanted : {required | preferred, required}) {
        for (uint32_t type = 0; type < memory_.memoryTypeCount; ++type) {
            if (!(needs.memoryTypeBits >> type & 1) || (~memory_.memoryTypes[type].propertyFlags & wanted)) continue;
            return create(vkAllocateMemory, vkFreeMemory,
                          {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, {}, needs.size, type});
        }
    }
    throw std::runtime_error("Vulkan has no suitable memory");
}

HostBuffer VulkanGpu::create_buffer(VkDeviceSize size, VkBufferUsageFlags usage, VkMemoryPropertyFlags preferred) {
    VkBuffer buffer =
        create(vkCreateBuffer, vkDestroyBuffer, {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, {}, 0, size, usage});
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    VkDeviceMemory memory =
        allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, preferred);
    check(vkBindBufferMemory(device, buffer, memory, 0));
    void* data = nullptr;
    check(vkMapMemory(device, memory, 0, size, 0, &data));
    return {buffer, static_cast<uint8_t*>(data)};
}

Image VulkanGpu::create_image(uint32_t width, uint32_t height, VkImageUsageFlags usage) {
    VkImage image = create(vkCreateImage, vkDestroyImage,
                           {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                            .imageType = VK_IMAGE_TYPE_2D,
                            .format = VK_FORMAT_R8G8B8A8_UNORM,
                            .extent = {width, height, 1},
                            .mipLevels = 1,
                            .arrayLayers = 1,
                            .samples = VK_SAMPLE_COUNT_1_BIT,
                            .usage = usage});
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image, &needs);
    check(vkBindImageMemory(device, image, allocate(needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));
    VkImageView view = create(vkCreateImageView, vkDestroyImageView,
                              {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                               .image = image,
                               .viewType = VK_IMAGE_VIEW_TYPE_2D,
                               .format = VK_FORMAT_R8G8B8A8_UNORM,
                               .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}});
    return {image, view, {width, height}};
}

}  // namespace planish::bench
