#pragma once

#include <string>

#include "planish/shader.h"
#include "shader_test/script.h"

namespace planish::shader_test {

/// What became of a shader section.
struct Compilation {
    enum class Outcome : uint8_t {
        compiled,
        rejected,
        needs_doubles,
        needs_patches,  ///< It reads a patch that only tessellation's topologies can draw.
                        ///< Refused for a type that Planish leaves out, which says nothing about the rest.
        invalid_spirv,
    };

    Outcome outcome = Outcome::compiled;
    std::string message;
    ShaderCode code;  ///< Of a single stage.
};

/// Compiles `main` or, for an effect, every entry point, and checks the SPIR-V with SPIRV-Tools.
Compilation compile(const SetShader& shader, const Require& options, const std::string& path);

}  // namespace planish::shader_test
