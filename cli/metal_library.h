#pragma once

#include <span>
#include <string>

#include "planish/msl.h"

namespace planish::cli {

struct TranslatedShader {
    ShaderCode code;
    Result<Msl> msl;
};

/// One Metal source file for several shaders, each of which must have its MSL. Every shader has a namespace of its own,
/// as they declare the same structs and functions.
std::string join_metal_library(std::span<const TranslatedShader> shaders);

/// The name by which Metal knows one function of that file: `PSDraw_pixel::PSDraw`. A lone shader has no namespace.
std::string metal_function_name(std::span<const TranslatedShader> shaders, size_t index);

}  // namespace planish::cli
