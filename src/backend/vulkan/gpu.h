/// The Vulkan instance, device and queue: what every other part of the back end starts from.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.h"
#include "backend/vulkan/api.h"

namespace planish::backend::vulkan {

/// What the device has. All of it is enabled.
struct Features {
    VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
    VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    VkPhysicalDeviceRobustness2FeaturesEXT robustness{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT};
    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT};
    VkPhysicalDeviceCustomBorderColorFeaturesEXT border{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CUSTOM_BORDER_COLOR_FEATURES_EXT};
    VkPhysicalDeviceDepthClipEnableFeaturesEXT depth_clip{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEPTH_CLIP_ENABLE_FEATURES_EXT};
    VkPhysicalDeviceVertexAttributeDivisorFeaturesEXT divisor{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_ATTRIBUTE_DIVISOR_FEATURES_EXT};
    VkPhysicalDeviceFragmentShaderInterlockFeaturesEXT interlock{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT};
    VkPhysicalDeviceLineRasterizationFeaturesEXT lines{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_LINE_RASTERIZATION_FEATURES_EXT};
    /// What a driver on top of another API, such as MoltenVK, still offers. Meaningful only if `subset` is set.
    VkPhysicalDevicePortabilitySubsetFeaturesKHR portability{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR};
    bool subset = false;
};

/// `least` uses the device as if it were the least portability driver, with no optional extension.
enum class Profile : bool { full, least };

class Gpu : public Api {
public:
    Gpu() = default;
    Gpu(const Gpu&) = delete;
    Gpu& operator=(const Gpu&) = delete;
    ~Gpu();

    Result<> open(const DeviceDesc& desc, Profile profile = Profile::full);
    /// Opens another logical device, which can present, on the instance and adapter of one that outlives it.
    Result<> open_sibling(const Gpu& other);

    /// Whether an instance or device extension is enabled.
    bool has(std::string_view extension) const;
    /// Names an object in graphics debuggers.
    void set_label(VkObjectType type, void* object, std::string_view label) const;

    VkInstance instance = VK_NULL_HANDLE;
    VkPhysicalDevice adapter = VK_NULL_HANDLE;
    VkDevice device = VK_NULL_HANDLE;
    uint32_t queue_family = 0;
    VkQueue queue = VK_NULL_HANDLE;
    std::mutex queue_mutex;  ///< Held for every call that takes the queue.
    /// Reaches each batch's fence as the batch ends.
    VkSemaphore timeline = VK_NULL_HANDLE;

    Features features;
    VkPhysicalDeviceProperties properties{};
    VkSubgroupFeatureFlags subgroup_operations = 0;
    DeviceInfo info;

private:
    Result<> create_instance(const DeviceDesc& desc);
    Result<> choose_adapter(const DeviceDesc& desc);
    Result<> create_device();
    void describe();

    Profile profile_ = Profile::full;
    bool sibling_ = false;
    std::vector<std::string_view> extensions_;
    std::function<void(const Error&)> on_message_;
    VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
};

}  // namespace planish::backend::vulkan
