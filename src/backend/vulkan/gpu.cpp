#include "backend/vulkan/gpu.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "backend/vulkan/enums.h"
#include "base/text.h"

namespace planish::backend::vulkan {
namespace {

// Each is enabled where it exists.
constexpr const char* instance_extensions[] = {
    VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
    VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME,
    VK_KHR_SURFACE_EXTENSION_NAME,
    VK_EXT_SWAPCHAIN_COLOR_SPACE_EXTENSION_NAME,
    "VK_KHR_xlib_surface",
    "VK_KHR_xcb_surface",
    "VK_KHR_wayland_surface",
    "VK_EXT_metal_surface",
};

constexpr const char* device_extensions[] = {
    VK_EXT_ROBUSTNESS_2_EXTENSION_NAME,
    VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME,
    VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME,
    VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME,
    VK_EXT_BORDER_COLOR_SWIZZLE_EXTENSION_NAME,
    VK_EXT_DEPTH_CLIP_ENABLE_EXTENSION_NAME,
    VK_EXT_LINE_RASTERIZATION_EXTENSION_NAME,
    VK_EXT_MULTI_DRAW_EXTENSION_NAME,
    VK_EXT_NON_SEAMLESS_CUBE_MAP_EXTENSION_NAME,
    VK_EXT_VERTEX_ATTRIBUTE_DIVISOR_EXTENSION_NAME,
    VK_EXT_FRAGMENT_SHADER_INTERLOCK_EXTENSION_NAME,
    VK_EXT_SHADER_STENCIL_EXPORT_EXTENSION_NAME,
    VK_EXT_SHADER_VIEWPORT_INDEX_LAYER_EXTENSION_NAME,
    VK_GOOGLE_HLSL_FUNCTIONALITY_1_EXTENSION_NAME,
    VK_GOOGLE_USER_TYPE_EXTENSION_NAME,
    VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME,
};

/// Direct3D 11 has them all, so the context uses them without asking.
constexpr std::pair<const char*, VkBool32 VkPhysicalDeviceFeatures::*> required_features[] = {
    {"robustBufferAccess", &VkPhysicalDeviceFeatures::robustBufferAccess},
    {"independentBlend", &VkPhysicalDeviceFeatures::independentBlend},
    {"dualSrcBlend", &VkPhysicalDeviceFeatures::dualSrcBlend},
    {"drawIndirectFirstInstance", &VkPhysicalDeviceFeatures::drawIndirectFirstInstance},
    {"depthClamp", &VkPhysicalDeviceFeatures::depthClamp},
    {"depthBiasClamp", &VkPhysicalDeviceFeatures::depthBiasClamp},
    {"fillModeNonSolid", &VkPhysicalDeviceFeatures::fillModeNonSolid},
    {"multiViewport", &VkPhysicalDeviceFeatures::multiViewport},
    {"imageCubeArray", &VkPhysicalDeviceFeatures::imageCubeArray},
    {"vertexPipelineStoresAndAtomics", &VkPhysicalDeviceFeatures::vertexPipelineStoresAndAtomics},
    {"fragmentStoresAndAtomics", &VkPhysicalDeviceFeatures::fragmentStoresAndAtomics},
};

/// Null if the adapter has them all.
const char* missing_feature(const Api& api, VkPhysicalDevice adapter) {
    VkPhysicalDeviceFeatures2 has{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    api.vkGetPhysicalDeviceFeatures2(adapter, &has);
    for (const auto& [name, feature] : required_features) {
        if (!(has.features.*feature)) return name;
    }
    return nullptr;
}

std::vector<const char*> present_among(std::span<const char* const> wanted,
                                       std::span<const VkExtensionProperties> all) {
    std::vector<const char*> found;
    for (const std::string_view name : wanted) {
        const auto same = [&](const VkExtensionProperties& other) { return name == other.extensionName; };
        if (std::any_of(all.begin(), all.end(), same)) found.push_back(name.data());
    }
    return found;
}

VKAPI_ATTR VkBool32 VKAPI_CALL forward_message(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                                               const VkDebugUtilsMessengerCallbackDataEXT* data, void* receiver) {
    // Vulkan and Direct3D both allow an output that nothing consumes, but the layer remarks on it. Where the output
    // falls in a gap between two targets, version 1.3.239 calls that a mismatch with the gap's format.
    const std::string_view id = data->pMessageIdName ? data->pMessageIdName : "", text = data->pMessage;
    const bool in_gap = id.ends_with("InterfaceTypeMismatch") && text.find("`VK_FORMAT_UNDEFINED`") != text.npos;
    if (!id.ends_with("OutputNotConsumed") && !in_gap) {
        (*static_cast<std::function<void(const Error&)>*>(receiver))({ErrorCode::driver_validation, data->pMessage});
    }
    return VK_FALSE;
}

Error no_device(std::string_view cause) {
    return {ErrorCode::no_device, fmt::format("no Vulkan device: {}", cause)};
}

void count_memory(const VkPhysicalDeviceMemoryProperties& memory, bool discrete, DeviceInfo& info) {
    for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount)) {
        // An integrated GPU calls the system's memory its own.
        const bool dedicated = discrete && (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT);
        (dedicated ? info.dedicated_memory : info.shared_memory) += heap.size;
    }
}

constexpr std::string_view no_driver = "no driver found a GPU; on Debian, mesa-vulkan-drivers has one that needs none";

}  // namespace

bool is_preferred(VkPhysicalDeviceType later, VkPhysicalDeviceType earlier, GpuPreference preference) {
    const auto rank_of = [&](VkPhysicalDeviceType type) {
        if (type == VK_PHYSICAL_DEVICE_TYPE_CPU) return 0;
        const bool wanted =
            (preference == GpuPreference::high_performance && type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) ||
            (preference == GpuPreference::low_power && type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU);
        return wanted ? 2 : 1;
    };
    return rank_of(later) > rank_of(earlier);
}

Gpu::~Gpu() {
    if (device) {
        vkDestroySemaphore(device, timeline, nullptr);
        if (!borrows_device_) vkDestroyDevice(device, nullptr);
    }
    if (messenger_) vkDestroyDebugUtilsMessengerEXT(instance, messenger_, nullptr);
    // The loader unloads the drivers with the last instance. NVIDIA's (580) takes more static thread-local storage each
    // time it is loaded, and the 31st device fails. So the first instance to get here stays until the process ends.
    static std::atomic<VkInstance> kept = VK_NULL_HANDLE;
    VkInstance none = VK_NULL_HANDLE;
    if (instance && !sibling_ && !kept.compare_exchange_strong(none, instance)) vkDestroyInstance(instance, nullptr);
}

Result<> Gpu::open(const DeviceDesc& desc, Profile profile) {
    profile_ = profile;
    if (auto loaded = load_global(); !loaded) return loaded;
    if (auto created = create_instance(desc); !created) return created;
    if (auto chosen = choose_adapter(desc); !chosen) return chosen;
    if (auto created = create_device(); !created) return created;
    describe();
    // A software device under validation takes the paths of other GPUs, so that they are checked without one.
    if (info.software && desc.driver_validation && profile == Profile::full)
        tracks_layouts = has_transient_images = true;
    return create_timeline();
}

Result<> Gpu::open_sibling(const Gpu& other) {
    static_cast<Api&>(*this) = other;
    sibling_ = true;
    instance = other.instance;
    adapter = other.adapter;
    queue_family = other.queue_family;
    properties = other.properties;
    profile_ = other.profile_;
    if (other.exports_frames()) {
        if (auto created = create_device(); !created) return created;
    } else {
        borrows_device_ = true;
        device = other.device;
        queue = other.queue;
        queue_mutex = other.queue_mutex;
        features = other.features;
        extensions_ = other.extensions_;
    }
    describe();
    return create_timeline();
}

bool Gpu::has(std::string_view extension) const {
    return std::find(extensions_.begin(), extensions_.end(), extension) != extensions_.end();
}

void Gpu::set_label(VkObjectType type, void* object, std::string_view label) const {
    if (label.empty() || !vkSetDebugUtilsObjectNameEXT) return;
    const std::string text(label);
    const VkDebugUtilsObjectNameInfoEXT name{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                             .objectType = type,
                                             .objectHandle = reinterpret_cast<uint64_t>(object),
                                             .pObjectName = text.c_str()};
    vkSetDebugUtilsObjectNameEXT(device, &name);
}

Error Gpu::lacks(std::string_view what) const {
    return {ErrorCode::unsupported_feature, fmt::format("'{}' has no {}", info.name, what)};
}

Error Gpu::beyond(std::string_view what, uint64_t needed, uint64_t limit) const {
    return {ErrorCode::unsupported_feature,
            fmt::format("this needs {} {}, and '{}' allows {}", needed, what, info.name, limit)};
}

VkFormat Gpu::format_of(Format format) const {
    return to_vulkan(widens_depth && format == Format::d24_unorm_s8_uint ? Format::d32_float_s8_uint : format);
}

Result<> Gpu::create_instance(const DeviceDesc& desc) {
    auto enabled = present_among(instance_extensions,
                                 enumerate<VkExtensionProperties>(vkEnumerateInstanceExtensionProperties, nullptr));
    // Given this extension, Mesa's device-selection layer looks for a compositor, and libwayland prints an error if the
    // environment tells of no place to look.
    if (!std::getenv("XDG_RUNTIME_DIR") && !std::getenv("WAYLAND_DISPLAY") && !std::getenv("WAYLAND_SOCKET")) {
        std::erase(enabled, std::string_view("VK_KHR_wayland_surface"));
    }
    extensions_.assign(enabled.begin(), enabled.end());

    const VkApplicationInfo app{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .pApplicationName = desc.app.c_str(),
                                .pEngineName = "Planish",
                                .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo create{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &app};
    if (has(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME))
        create.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;

    const char* const layer = "VK_LAYER_KHRONOS_validation";
    const auto synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const auto disk_cache = VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT;
    VkValidationFeaturesEXT checks{
        VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, nullptr, 1, &synchronization, 1, &disk_cache};
    if (desc.driver_validation) {
        create.enabledLayerCount = 1;
        create.ppEnabledLayerNames = &layer;
        enabled.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
        extend(create, checks);
    }
    create.enabledExtensionCount = enabled.size();
    create.ppEnabledExtensionNames = enabled.data();

    const VkResult result = vkCreateInstance(&create, nullptr, &instance);
    if (result < 0) instance = VK_NULL_HANDLE;
    if (result == VK_ERROR_LAYER_NOT_PRESENT) {
        return Error{
            ErrorCode::unsupported_feature,
            "driver validation needs the Khronos validation layer; on Debian, install vulkan-validationlayers"};
    }
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) return no_device(no_driver);
    if (result < 0) return no_device(failure(result, "creating an instance").message);
    load_instance(instance);
    if (!desc.driver_validation) return {};

    on_message_ = desc.on_error;
    const VkDebugUtilsMessengerCreateInfoEXT listen{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                    .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                                                                       VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                    .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                    .pfnUserCallback = forward_message,
                                                    .pUserData = &on_message_};
    return checked(vkCreateDebugUtilsMessengerEXT(instance, &listen, nullptr, &messenger_), "starting validation");
}

Result<> Gpu::choose_adapter(const DeviceDesc& desc) {
    std::vector<std::string> refusals;
    for (VkPhysicalDevice candidate : enumerate<VkPhysicalDevice>(vkEnumeratePhysicalDevices, instance)) {
        VkPhysicalDeviceProperties about;
        vkGetPhysicalDeviceProperties(candidate, &about);
        const auto families = enumerate<VkQueueFamilyProperties>(vkGetPhysicalDeviceQueueFamilyProperties, candidate);
        const auto family = std::find_if(families.begin(), families.end(), [](const VkQueueFamilyProperties& each) {
            return (each.queueFlags & VK_QUEUE_GRAPHICS_BIT) && (each.queueFlags & VK_QUEUE_COMPUTE_BIT);
        });
        if (to_upper(about.deviceName).find(to_upper(desc.adapter)) == std::string::npos) {
            refusals.push_back(fmt::format("'{}' does not match '{}'", about.deviceName, desc.adapter));
        } else if (about.apiVersion < VK_API_VERSION_1_3 || family == families.end()) {
            refusals.push_back(fmt::format("'{}' lacks Vulkan 1.3 graphics", about.deviceName));
        } else if (const char* feature = missing_feature(*this, candidate)) {
            refusals.push_back(fmt::format("'{}' lacks {}", about.deviceName, feature));
        } else if (!adapter || is_preferred(about.deviceType, properties.deviceType, desc.gpu_preference)) {
            adapter = candidate;
            properties = about;
            queue_family = family - families.begin();
            limits.timestamp_bits = family->timestampValidBits;
        }
    }
    if (adapter) return {};
    return no_device(refusals.empty() ? std::string(no_driver) : fmt::format("{}", fmt::join(refusals, ", and ")));
}

Result<> Gpu::create_device() {
    std::vector<const char*> wanted(std::begin(device_extensions), std::end(device_extensions));
    // NVIDIA's driver takes half a microsecond to bind a pipeline. Others may compile at the draw for such state.
    constexpr uint32_t nvidia = 0x10DE;
    if (properties.vendorID == nvidia) {
        wanted.insert(wanted.end(), {VK_EXT_VERTEX_INPUT_DYNAMIC_STATE_EXTENSION_NAME,
                                     VK_EXT_EXTENDED_DYNAMIC_STATE_3_EXTENSION_NAME});
    }
    if (profile_ == Profile::least) wanted.clear();
    wanted.push_back(VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME);
    const auto offered = enumerate<VkExtensionProperties>(vkEnumerateDeviceExtensionProperties, adapter, nullptr);
    std::vector<const char*> enabled = present_among(wanted, offered);
    const bool exports = std::find(enabled.begin(), enabled.end(),
                                   std::string_view(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME)) != enabled.end();
    if (sibling_ || (!exports && has(VK_KHR_SURFACE_EXTENSION_NAME))) {
        wanted.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);
        enabled = present_among(wanted, offered);
    }
    extensions_.insert(extensions_.end(), enabled.begin(), enabled.end());

    extend(features.core, features.v11);
    extend(features.core, features.v12);
    extend(features.core, features.v13);
    if (has(VK_EXT_ROBUSTNESS_2_EXTENSION_NAME)) extend(features.core, features.robustness);
    if (has(VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME)) extend(features.core, features.libraries);
    if (has(VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME)) extend(features.core, features.border);
    if (has(VK_EXT_BORDER_COLOR_SWIZZLE_EXTENSION_NAME)) extend(features.core, features.border_swizzle);
    if (has(VK_EXT_DEPTH_CLIP_ENABLE_EXTENSION_NAME)) extend(features.core, features.depth_clip);
    if (has(VK_EXT_LINE_RASTERIZATION_EXTENSION_NAME)) extend(features.core, features.lines);
    if (has(VK_EXT_VERTEX_INPUT_DYNAMIC_STATE_EXTENSION_NAME)) extend(features.core, features.dynamic_input);
    if (has(VK_EXT_EXTENDED_DYNAMIC_STATE_3_EXTENSION_NAME)) extend(features.core, features.dynamic_state);
    if (has(VK_EXT_MULTI_DRAW_EXTENSION_NAME)) extend(features.core, features.multi_draw);
    if (has(VK_EXT_NON_SEAMLESS_CUBE_MAP_EXTENSION_NAME)) extend(features.core, features.cube_seams);
    if (has(VK_EXT_VERTEX_ATTRIBUTE_DIVISOR_EXTENSION_NAME)) extend(features.core, features.divisor);
    if (has(VK_EXT_FRAGMENT_SHADER_INTERLOCK_EXTENSION_NAME)) extend(features.core, features.interlock);
    if (has(VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME)) extend(features.core, features.portability);
    features.subset = has(VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME) || profile_ == Profile::least;
    vkGetPhysicalDeviceFeatures2(adapter, &features.core);
    // These cost time or address space, and no shader needs them.
    features.dynamic_state = {
        .sType = features.dynamic_state.sType,
        .pNext = features.dynamic_state.pNext,
        .extendedDynamicState3ColorBlendEnable = features.dynamic_state.extendedDynamicState3ColorBlendEnable,
        .extendedDynamicState3ColorBlendEquation = features.dynamic_state.extendedDynamicState3ColorBlendEquation,
        .extendedDynamicState3ColorWriteMask = features.dynamic_state.extendedDynamicState3ColorWriteMask,
        .extendedDynamicState3DepthClipEnable = features.dynamic_state.extendedDynamicState3DepthClipEnable};
    features.v11.protectedMemory = VK_FALSE;
    features.v12.bufferDeviceAddress = VK_FALSE;
    features.v12.bufferDeviceAddressCaptureReplay = VK_FALSE;
    features.v12.bufferDeviceAddressMultiDevice = VK_FALSE;
    // Without robustBufferAccessUpdateAfterBind, these may not be enabled beside robustBufferAccess.
    features.v12.descriptorBindingUniformBufferUpdateAfterBind = VK_FALSE;
    features.v12.descriptorBindingStorageBufferUpdateAfterBind = VK_FALSE;
    features.v12.descriptorBindingUniformTexelBufferUpdateAfterBind = VK_FALSE;
    features.v12.descriptorBindingStorageTexelBufferUpdateAfterBind = VK_FALSE;

    const float priority = 1;
    const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = queue_family,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
    const VkDeviceCreateInfo create{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                    .pNext = &features.core,
                                    .queueCreateInfoCount = 1,
                                    .pQueueCreateInfos = &queues,
                                    .enabledExtensionCount = static_cast<uint32_t>(enabled.size()),
                                    .ppEnabledExtensionNames = enabled.data()};
    if (const VkResult result = vkCreateDevice(adapter, &create, nullptr, &device); result < 0) {
        device = VK_NULL_HANDLE;
        return no_device(failure(result, fmt::format("opening '{}'", properties.deviceName)).message);
    }
    load_device(device);
    vkGetDeviceQueue(device, queue_family, 0, &queue);
    return {};
}

Result<> Gpu::create_timeline() {
    const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                         VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo semaphore{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
    return checked(make(vkCreateSemaphore, semaphore, timeline), "creating the timeline");
}

void Gpu::describe() {
    VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    VkPhysicalDeviceGraphicsPipelineLibraryPropertiesEXT libraries{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_PROPERTIES_EXT};
    extend(all, limits.v11);
    extend(all, limits.v12);
    extend(all, limits.v13);
    if (features.border.customBorderColors) extend(all, limits.border);
    if (features.divisor.vertexAttributeInstanceRateDivisor) extend(all, limits.divisor);
    if (features.libraries.graphicsPipelineLibrary) extend(all, libraries);
    vkGetPhysicalDeviceProperties2(adapter, &all);

    VkFormatProperties d24;
    vkGetPhysicalDeviceFormatProperties(adapter, VK_FORMAT_D24_UNORM_S8_UINT, &d24);
    widens_depth =
        profile_ == Profile::least || !(d24.optimalTilingFeatures & VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT);

    const VkPhysicalDeviceLimits& core = properties.limits;
    info = {
        .name = properties.deviceName,
        .driver = fmt::format("{} {}", limits.v12.driverName, limits.v12.driverInfo),
        .backend = Backend::vulkan,
        .software = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
        // As in Direct3D, only the pixel shader says how its inputs are interpolated.
        .fast_linking = libraries.graphicsPipelineLibraryFastLinking &&
                        libraries.graphicsPipelineLibraryIndependentInterpolationDecoration,
        .max_texture_size = std::min({core.maxImageDimension2D, core.maxFramebufferWidth, core.maxFramebufferHeight}),
        .max_texture_3d_size = core.maxImageDimension3D,
        .max_texture_layers = core.maxImageArrayLayers,
        .buffer_alignment =
            static_cast<uint32_t>(std::max(core.minStorageBufferOffsetAlignment, core.minTexelBufferOffsetAlignment)),
        .max_buffer_view_size = core.maxStorageBufferRange,
        .max_typed_buffer_elements = core.maxTexelBufferElements,
        .max_point_size = features.core.features.largePoints ? core.pointSizeRange[1] : 1,
        .max_lod_bias = core.maxSamplerLodBias,
        .max_anisotropy = features.core.features.samplerAnisotropy
                              ? std::min(static_cast<uint32_t>(core.maxSamplerAnisotropy), 16U)
                              : 1,
        .max_varyings = std::min(core.maxVertexOutputComponents, core.maxFragmentInputComponents) / 4,
        .max_storage_buffers = std::min(core.maxPerStageDescriptorStorageBuffers, max_shader_outputs),
        .max_storage_textures = std::min(core.maxPerStageDescriptorStorageImages, max_shader_outputs),
        .max_threads = core.maxComputeWorkGroupInvocations,
        .max_group_size = std::to_array(core.maxComputeWorkGroupSize),
        .max_group_memory = core.maxComputeSharedMemorySize,
        .sample_counts_without_targets = core.framebufferNoAttachmentsSampleCounts & 31,
        .cube_seams = features.cube_seams.nonSeamlessCubeMap == VK_TRUE};

    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(adapter, &memory);
    count_memory(memory, properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, info);
    has_transient_images = std::any_of(
        memory.memoryTypes, memory.memoryTypes + memory.memoryTypeCount,
        [](const VkMemoryType& type) { return (type.propertyFlags & VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT) != 0; });
    constexpr uint32_t amd = 0x1002, intel = 0x8086;
    tracks_layouts = properties.vendorID == amd || properties.vendorID == intel;
}

}  // namespace planish::backend::vulkan
