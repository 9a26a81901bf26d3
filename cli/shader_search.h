#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "planish/result.h"

namespace planish::cli {

/// One spelling for each file.
std::filesystem::path identity_of(const std::filesystem::path& path);

/// Each path that is a file, and the shaders under each that is a folder, in order and each once. Hidden files and
/// folders are passed over. Finding none is an error.
Result<std::vector<std::string>> find_shader_files(const std::vector<std::string>& paths);

}  // namespace planish::cli
