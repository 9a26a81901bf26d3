/// What one shading language calls what the other calls something else, for the note on a name that is not declared.
#pragma once

#include <string_view>

namespace planish::compiler {

/// Empty for a name that has no plain counterpart.
std::string_view hlsl_name_for(std::string_view glsl);
std::string_view glsl_name_for(std::string_view hlsl);

}  // namespace planish::compiler
