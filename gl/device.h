/// The process's one device. It is never closed: when the process exits, it ends its work and saves its cache.
#pragma once

#include <optional>
#include <string_view>

#include "planish/device.h"

namespace planish::gl {

/// Has another thread open it, unless one has begun to.
void start_opening_device();

/// Opens it if it is not open yet. A failure is also told to standard error, once.
Result<> open_device();

/// Whether this thread is inside the driver, opening it. NVIDIA's Vulkan calls EGL from there.
bool is_opening_device();

/// It must be open.
const Device& the_device();

/// An environment variable's value, or nothing.
std::string_view variable(const char* name);
/// The whole number that one starts with.
std::optional<uint32_t> number_in(const char* name);
/// Whether one is set to anything but 0.
bool is_switched_on(const char* name);

}  // namespace planish::gl
