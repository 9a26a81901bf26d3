/// A shader's module travels with it, in ShaderCode::parsed, so that its words are read only once.
#pragma once

#include <memory>

#include "planish/shader.h"
#include "spirv/module.h"

namespace planish {

/// The module that came with the code, or else its words as they are read now. Null if they are no module.
inline std::shared_ptr<const spirv::Module> module_of(const ShaderCode& code) {
    if (code.parsed) return code.parsed;
    std::optional<spirv::Module> module = spirv::read(code.spirv);
    return module ? std::make_shared<const spirv::Module>(std::move(*module)) : nullptr;
}

/// The code with another module, and that module's words.
inline ShaderCode with_module(ShaderCode code, const spirv::Module& module) {
    code.spirv = spirv::write(module);
    code.parsed = std::make_shared<const spirv::Module>(module);  // A copy has no room to spare.
    return code;
}

}  // namespace planish
