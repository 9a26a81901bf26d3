/// Tools for the Metal back ends. docs/metal.md describes them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "planish/device.h"
#include "planish/metal_shader.h"

namespace planish {

MetalFeatures metal_features(const Device& device);

/// Since the device was created. All is zero on Vulkan. Any thread may call it.
MetalCompileTimes metal_compile_times(const Device& device);

/// What Metal's reflection says that a native shader binds. Null until a pipeline with it has been compiled, and for
/// any other handle. It lasts as long as the handle. A buffer's `size` is the least to bind, or zero if it is not used.
const std::vector<Resource>* metal_bindings(const Device& device, Shader shader);

/// Draws with the mesh shader that is set as the vertex shader. The counts are of its object function's groups, or of
/// its own if it has none.
void draw_mesh(Context& context, uint32_t x, uint32_t y = 1, uint32_t z = 1);

/// Runs the tile shader that is set as the vertex shader over the bound targets, in order with the draws around it. The
/// pixel shader, blending, viewports and scissors play no part.
void dispatch_tiles(Context& context);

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
