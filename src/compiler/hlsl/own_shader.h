#pragma once

#include <string_view>

#include "compiler/tree/program.h"

namespace planish::compiler::hlsl {

/// Compiles one function of a source that belongs to the library, such as the interpreter.
Result<ShaderCode> compile_own_shader(std::string_view text, const SourceDesc& desc, std::string_view function,
                                      Stage stage, const Shortcuts& shortcuts);

}  // namespace planish::compiler::hlsl
