#pragma once

#include <vector>

#include "backend/vulkan/layouts.h"

namespace planish::backend::vulkan {

struct Shader : backend::Shader {
    const Reflection* reflection = nullptr;
    spirv::Module module;  ///< With its bindings moved into `set`.
    std::vector<Constant> constants;
    const SetLayout* set = nullptr;
    bool tells_draws_apart = false;  ///< It could see that its draw was one of a DrawRun.

    void fix_storage_formats(std::span<const Format> formats) override;
    /// What the driver is given. Empty if the shader cannot be fitted to the variant.
    std::vector<uint32_t> words_for(const Variant& variant) const;
};

/// Refuses a shader that needs more than the device has. It is quick if the code comes parsed.
Result<> check_shader(const Gpu& gpu, const ShaderCode& code);

Created<backend::Shader> create_shader(const Gpu& gpu, Layouts& layouts, const ShaderCode& code,
                                       std::span<const Constant> constants);

}  // namespace planish::backend::vulkan
