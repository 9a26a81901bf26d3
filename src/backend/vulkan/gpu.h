/// The Vulkan instance, device and queue: what every other part of the back end starts from.
#pragma once

#include <functional>
#include <memory>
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
    VkPhysicalDeviceBorderColorSwizzleFeaturesEXT border_swizzle{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BORDER_COLOR_SWIZZLE_FEATURES_EXT};
    VkPhysicalDeviceDepthClipEnableFeaturesEXT depth_clip{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEPTH_CLIP_ENABLE_FEATURES_EXT};
    VkPhysicalDeviceVertexAttributeDivisorFeaturesEXT divisor{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_ATTRIBUTE_DIVISOR_FEATURES_EXT};
    VkPhysicalDeviceFragmentShaderInterlockFeaturesEXT interlock{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT};
    VkPhysicalDeviceLineRasterizationFeaturesEXT lines{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_LINE_RASTERIZATION_FEATURES_EXT};
    VkPhysicalDeviceNonSeamlessCubeMapFeaturesEXT cube_seams{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_NON_SEAMLESS_CUBE_MAP_FEATURES_EXT};
    VkPhysicalDeviceMultiDrawFeaturesEXT multi_draw{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTI_DRAW_FEATURES_EXT};
    VkPhysicalDeviceVertexInputDynamicStateFeaturesEXT dynamic_input{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_INPUT_DYNAMIC_STATE_FEATURES_EXT};
    VkPhysicalDeviceExtendedDynamicState3FeaturesEXT dynamic_state{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_3_FEATURES_EXT};
    /// What a driver on top of another API, such as MoltenVK, still offers. Meaningful only if `subset` is set.
    VkPhysicalDevicePortabilitySubsetFeaturesKHR portability{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR};
    bool subset = false;

    /// Whether vertex formats, depth clipping and blending are set by commands, and not by binding a pipeline.
    bool has_loose_state() const {
        return dynamic_input.vertexInputDynamicState && dynamic_state.extendedDynamicState3DepthClipEnable &&
               depth_clip.depthClipEnable && dynamic_state.extendedDynamicState3ColorBlendEnable &&
               dynamic_state.extendedDynamicState3ColorBlendEquation &&
               dynamic_state.extendedDynamicState3ColorWriteMask;
    }
};

/// The limits that VkPhysicalDeviceProperties lacks. Those of an extension that is not enabled are zero.
struct Limits {
    VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
    VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
    VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
    VkPhysicalDeviceCustomBorderColorPropertiesEXT border{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CUSTOM_BORDER_COLOR_PROPERTIES_EXT};
    VkPhysicalDeviceVertexAttributeDivisorPropertiesEXT divisor{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_ATTRIBUTE_DIVISOR_PROPERTIES_EXT};
    uint32_t timestamp_bits = 0;  ///< Intel's clock has 36, and wraps within two hours.
};

/// `least` uses the device as if it were the least portability driver, with no optional extension and no D24S8.
enum class Profile : bool { full, least };

/// Whether to take an adapter over one that Vulkan lists before it. That order is the system's choice: Mesa's
/// device-selection layer puts first the display's GPU or DRI_PRIME's, and NVIDIA's layer the one that prime-run asks
/// for.
bool is_preferred(VkPhysicalDeviceType later, VkPhysicalDeviceType earlier, GpuPreference preference);

class Gpu : public Api {
public:
    Gpu() = default;
    Gpu(const Gpu&) = delete;
    Gpu& operator=(const Gpu&) = delete;
    ~Gpu();

    Result<> open(const DeviceDesc& desc, Profile profile = Profile::full);
    /// Opens what a window presents with, beside a device that outlives it. It has a timeline of its own, and where
    /// that device exports_frames(), a logical device and a queue too.
    Result<> open_sibling(const Gpu& other);
    /// Whether a window's frames pass to another logical device. MoltenVK cannot share memory between two.
    bool exports_frames() const { return has(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME); }

    /// Whether an instance or device extension is enabled.
    bool has(std::string_view extension) const;
    /// Names an object in graphics debuggers.
    void set_label(VkObjectType type, void* object, std::string_view label) const;
    Error lacks(std::string_view what) const;
    /// `what` is plural: "distinct samplers".
    Error beyond(std::string_view what, uint64_t needed, uint64_t limit) const;
    /// The format that an image is stored in.
    VkFormat format_of(Format format) const;
    /// The same for a target.
    VkFormat target_format_of(Format format) const { return display_format ? display_format : format_of(format); }

    /// Calls vkCreate... or vkAllocateMemory. A failure leaves the handle undefined in Vulkan, and null here.
    template <typename Function, typename Info, typename Handle>
    VkResult make(Function function, const Info& info, Handle& handle) const {
        const VkResult result = function(device, &info, nullptr, &handle);
        if (result < 0) handle = VK_NULL_HANDLE;
        return result;
    }

    VkInstance instance = VK_NULL_HANDLE;
    VkPhysicalDevice adapter = VK_NULL_HANDLE;
    VkDevice device = VK_NULL_HANDLE;
    uint32_t queue_family = 0;
    VkQueue queue = VK_NULL_HANDLE;
    /// Held for every call that takes the queue.
    std::shared_ptr<std::mutex> queue_mutex = std::make_shared<std::mutex>();
    /// Reaches each batch's fence as the batch ends.
    VkSemaphore timeline = VK_NULL_HANDLE;

    Features features;
    VkPhysicalDeviceProperties properties{};
    Limits limits;
    /// D24S8 is stored as D32S8, because AMD's and Apple's GPUs lack it. Vulkan promises one of the two.
    bool widens_depth = false;
    /// Targets leave the general layout, in which AMD's and Intel's GPUs may not compress them.
    bool tracks_layouts = false;
    /// Transient textures are transient attachments, which pays where memory can be allocated lazily.
    bool has_transient_images = false;
    /// A window's sibling draws only to its swap chain's images. This is their format, which Format may lack.
    VkFormat display_format = VK_FORMAT_UNDEFINED;
    DeviceInfo info;

private:
    Result<> create_instance(const DeviceDesc& desc);
    Result<> choose_adapter(const DeviceDesc& desc);
    Result<> create_device();
    Result<> create_timeline();
    void describe();

    Profile profile_ = Profile::full;
    bool sibling_ = false;
    bool borrows_device_ = false;
    std::vector<std::string_view> extensions_;
    std::function<void(const Error&)> on_message_;
    VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
};

}  // namespace planish::backend::vulkan
