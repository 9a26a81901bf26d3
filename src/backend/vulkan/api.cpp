#include "backend/vulkan/api.h"

#include <dlfcn.h>
#include <fmt/core.h>

namespace planish::backend::vulkan {

Result<> Api::load_global() {
#ifdef __APPLE__
    constexpr const char* library = "libvulkan.1.dylib";
#else
    constexpr const char* library = "libvulkan.so.1";
#endif
    void* loader = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    void* entry = loader ? dlsym(loader, "vkGetInstanceProcAddr") : nullptr;
    if (!entry) {
        return Error{ErrorCode::no_device,
                     fmt::format("no Vulkan device: {}; install the Vulkan loader and a driver", dlerror())};
    }
    vkGetInstanceProcAddr = reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
#define PLANISH_LOAD(name) name = reinterpret_cast<PFN_##name>(vkGetInstanceProcAddr(nullptr, #name));
    PLANISH_VULKAN_GLOBAL_FUNCTIONS(PLANISH_LOAD)
#undef PLANISH_LOAD
    return {};
}

void Api::load_instance(VkInstance instance) {
#define PLANISH_LOAD(name) name = reinterpret_cast<PFN_##name>(vkGetInstanceProcAddr(instance, #name));
    PLANISH_VULKAN_INSTANCE_FUNCTIONS(PLANISH_LOAD)
#undef PLANISH_LOAD
}

void Api::load_device(VkDevice device) {
#define PLANISH_LOAD(name) name = reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr(device, #name));
    PLANISH_VULKAN_DEVICE_FUNCTIONS(PLANISH_LOAD)
#undef PLANISH_LOAD
}

Error failure(VkResult result, std::string_view doing) {
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_MEMORY_MAP_FAILED:
    case VK_ERROR_TOO_MANY_OBJECTS:
        return {ErrorCode::out_of_memory,
                fmt::format("memory ran out while {}; destroy resources or make them smaller", doing)};
    case VK_ERROR_FORMAT_NOT_SUPPORTED:
        return {ErrorCode::format_mismatch,
                fmt::format("a format did not fit its use while {}; make the shader's types agree with it", doing)};
    case VK_ERROR_DEVICE_LOST:
        return {ErrorCode::device_lost,
                fmt::format("the GPU was lost while {}; create a new device and its resources", doing)};
    default:
        return {ErrorCode::unsupported_feature,
                fmt::format("the driver failed with VkResult {} while {}", static_cast<int>(result), doing)};
    }
}

}  // namespace planish::backend::vulkan
