/// Tools for the Metal back ends. docs/metal.md describes them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "planish/device.h"

namespace planish {

/// Records the GPU's work from here on in a `.gputrace` at `path`, for Xcode. With no path it goes to the Xcode that
/// is running the program. Outside Xcode, the program must have started with MTL_CAPTURE_ENABLED=1.
///
/// Both calls flush the context, so they belong on its thread.
Result<> begin_metal_capture(const Device& device, std::string_view path = {});
void end_metal_capture(const Device& device);

struct MetalBindingCheck {
    uint32_t methods = 0;             ///< How many were looked up.
    std::vector<std::string> faults;  ///< A sentence for each that is missing, or that has another signature.
};

/// Compares every method that Planish calls with what the Objective-C runtime says of it. Metal 4's are left out on a
/// system that is too old for them. Fails with `no_device` where there is no Metal.
Result<MetalBindingCheck> check_metal_binding();

}  // namespace planish
