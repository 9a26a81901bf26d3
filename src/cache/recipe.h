/// What it takes to compile a shader or a pipeline again, on any device.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/setup.h"

namespace planish::cache {

struct ShaderRecipe {
    std::shared_ptr<const ShaderCode> code;  ///< Canonical, so that equal shaders are one recipe.
    std::vector<backend::Constant> constants;
    std::vector<Format> storage_formats;  ///< As Shader::fix_storage_formats takes them, or empty.
    std::string label;                    ///< No part of its identity.
};

/// All that a pipeline is described from.
struct PipelineRecipe {
    std::shared_ptr<const ShaderRecipe> vertex;
    std::shared_ptr<const ShaderRecipe> pixel;  ///< May be null.
    backend::VertexLayout layout;
    BlendState blend;
    backend::Setup setup;
    uint16_t zero_strides = 0;  ///< Recorded only by a device that compiles them in.
};

}  // namespace planish::cache
