#pragma once

#include <string>
#include <string_view>

#include "shader_test/script.h"

namespace planish::shader_test {

/// Reads a file in vkd3d's format as Direct3D 11 with shader model 5.0 would run it. Conditions are settled here, and
/// each line that is not understood becomes a Malformed step.
Script read_vkd3d(std::string_view text, std::string path);

}  // namespace planish::shader_test
