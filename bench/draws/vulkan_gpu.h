/// The set-up that raw Vulkan needs before it can draw: a device, and buffers and images that live as long as it does.
#pragma once

#include <vulkan/vulkan_core.h>

#include <functional>
#include <string>
#include <vector>

namespace planish::bench {

/// Throws on failure.
void check(VkResult result);

struct HostBuffer {
    VkBuffer buffer = VK_NULL_HANDLE;
    uint8_t* data = nullptr;
};

/// RGBA8.
struct Image {
    VkImage image = VK_NULL_HANDLE;
    VkImageView view = VK_NULL_HANDLE;
    VkExtent2D size{};
};

class VulkanGpu {
public:
    explicit VulkanGpu(const std::string& device_name);
    ~VulkanGpu();
    VulkanGpu(const VulkanGpu&) = delete;
    VulkanGpu& operator=(const VulkanGpu&) = delete;

    /// Calls a vkCreate function, and its vkDestroy function when the device goes.
    template <typename Info, typename Handle>
    Handle create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                  void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info) {
        Handle handle{};
        check(make(device, &info, nullptr, &handle));
        at_exit([=, this] { destroy(device, handle, nullptr); });
        return handle;
    }

    void at_exit(std::function<void()> action) { cleanups_.push_back(std::move(action)); }

    /// Mapped and coherent. `preferred` adds memory properties where the device has such memory.
    HostBuffer create_buffer(VkDeviceSize size, VkBufferUsageFlags usage, VkMemoryPropertyFlags preferred = 0);
    Image create_image(uint32_t width, uint32_t height, VkImageUsageFlags usage);

    /// The driver's own entry point, which spares the loader's trampoline.
    template <typename Function>
    Function load(const char* name) const {
        return reinterpret_cast<Function>(vkGetDeviceProcAddr(device, name));
    }

    VkDevice device = VK_NULL_HANDLE;
    VkQueue queue = VK_NULL_HANDLE;
    uint32_t family = 0;

private:
    VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags required,
                            VkMemoryPropertyFlags preferred);

    VkInstance instance_ = VK_NULL_HANDLE;
    VkPhysicalDeviceMemoryProperties memory_{};
    std::vector<std::function<void()>> cleanups_;
};

}  // namespace planish::bench
