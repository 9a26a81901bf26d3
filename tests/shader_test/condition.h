/// The conditions of vkd3d's format, such as the one in `fail(sm>=4 & sm<6)`.
#pragma once

#include "shader_test/scanner.h"

namespace planish::shader_test {

/// A shader model in tenths: 41 is 4.1.
using Model = int;

/// Planish behaves as Direct3D 11 with this model.
inline constexpr Model our_model = 50;

/// Reads a comparison such as `>= 4.1`, and says whether the model satisfies it.
bool read_model_comparison(Scanner& in, Model model);

/// Reads the parenthesised condition of a qualifier. Without one, the qualifier always applies. `&` binds tighter
/// than `|`. Of the names of APIs, back ends and drivers, only `d3d11` is true.
bool read_condition(Scanner& in, Model model);

}  // namespace planish::shader_test
