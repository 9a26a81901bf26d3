/// A program's binary is its recipe. Linking that takes about a millisecond, and the device's cache holds what the
/// driver made of it, so a binary stays good through every update of Planish or of the driver.
#pragma once

#include <string>

#include "programs/recipe.h"

namespace planish::gl {

std::string encode_binary(const ProgramRecipe& recipe);

}  // namespace planish::gl
