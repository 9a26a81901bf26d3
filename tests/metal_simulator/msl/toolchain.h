/// Runs clang and the linker on rewritten MSL, and loads what they make.
#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "planish/result.h"

namespace planish::air {

/// The path of the shared object. It is made once for each source, and kept until the stand-in library changes.
Result<std::filesystem::path> build_shared_object(const std::string& source);

/// Checks them all in one run of clang. Fails if any is at fault.
Result<void> check_syntax(std::span<const std::string> sources);

/// A handle for dlsym. Each call loads a copy with variables of its own, and runs their initialisers.
Result<std::shared_ptr<void>> load_copy(const std::filesystem::path& shared_object);

}  // namespace planish::air
