#include "backend/vulkan/surface.h"

#include <fmt/core.h>

namespace planish::backend::vulkan {
namespace {

struct WindowSystem {
    const char* extension;
    const char* function;
    VkStructureType type;
};

/// In the order of NativeWindow's alternatives.
constexpr WindowSystem window_systems[] = {
    {"VK_KHR_xlib_surface", "vkCreateXlibSurfaceKHR", VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR},
    {"VK_KHR_xcb_surface", "vkCreateXcbSurfaceKHR", VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR},
    {"VK_KHR_wayland_surface", "vkCreateWaylandSurfaceKHR", VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR},
    {"VK_EXT_metal_surface", "vkCreateMetalSurfaceEXT", VK_STRUCTURE_TYPE_METAL_SURFACE_CREATE_INFO_EXT},
};
static_assert(std::size(window_systems) == std::variant_size_v<NativeWindow>);

/// The layout of VkXlibSurfaceCreateInfoKHR and its kin, whose last members are those of the native window.
template <typename Native>
struct SurfaceCreateInfo {
    VkStructureType type;
    const void* next;
    VkFlags flags;
    Native window;
};

}  // namespace

Result<VkSurfaceKHR> create_surface(const Gpu& gpu, const NativeWindow& window) {
    const WindowSystem& system = window_systems[window.index()];
    if (!gpu.has(system.extension)) {
        const char* other_cause =
            std::holds_alternative<WaylandWindow>(window)
                ? ", or the device was created with neither WAYLAND_DISPLAY nor XDG_RUNTIME_DIR set"
                : "";
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("'{}' cannot present to this window: its driver lacks {}{}", gpu.info.name,
                                 system.extension, other_cause)};
    }
    using Create = VkResult(VKAPI_PTR*)(VkInstance, const void*, const VkAllocationCallbacks*, VkSurfaceKHR*);
    const auto create = reinterpret_cast<Create>(gpu.vkGetInstanceProcAddr(gpu.instance, system.function));
    VkSurfaceKHR surface = VK_NULL_HANDLE;
    const VkResult result = std::visit(
        [&]<typename Native>(const Native& native) {
            const SurfaceCreateInfo<Native> info{system.type, nullptr, 0, native};
            return create(gpu.instance, &info, nullptr, &surface);
        },
        window);
    if (result < 0) return failure(result, "creating a window's surface");
    return surface;
}

}  // namespace planish::backend::vulkan
