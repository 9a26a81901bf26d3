#pragma once

#include <vector>

#include "backend/vulkan/layouts.h"

namespace planish::backend::vulkan {

struct Shader : backend::Shader {
    const Reflection* reflection = nullptr;
    std::vector<uint32_t> spirv;  ///< With its bindings moved into `set`.
    std::vector<Constant> constants;
    const SetLayout* set = nullptr;

    void fix_storage_formats(std::span<const Format> formats) override;
};

/// Refuses a shader that needs more than the device has.
Created<backend::Shader> create_shader(const Gpu& gpu, Layouts& layouts, const ShaderCode& code,
                                       std::span<const Constant> constants);

}  // namespace planish::backend::vulkan
