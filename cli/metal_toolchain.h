/// Apple's offline compiler, which Xcode installs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "planish/result.h"

namespace planish::cli {

/// Whether `xcrun metal` runs.
bool has_metal_toolchain();

/// The bytes of a `.metallib` for macOS, compiled with the options that the Metal back end uses.
Result<std::string> build_metallib(std::string_view msl, uint32_t language_version = 300);

}  // namespace planish::cli
