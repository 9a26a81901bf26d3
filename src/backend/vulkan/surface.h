#pragma once

#include "backend/vulkan/gpu.h"
#include "planish/window.h"

namespace planish::backend::vulkan {

/// Needs no window system's header or library.
Result<VkSurfaceKHR> create_surface(const Gpu& gpu, const NativeWindow& window);

}  // namespace planish::backend::vulkan
