/// Everything that `planish` writes as JSON. docs/commands.md describes it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "metal_library.h"

namespace planish::cli {

/// What `check` found in one file.
struct Verdict {
    std::string path;
    size_t shaders = 0;
    std::vector<Diagnostic> diagnostics;
    bool failed = false;
    bool include_only = false;  ///< It was checked as part of a file that includes it.
};

std::string to_json(const std::string& path, std::span<const TranslatedShader> shaders, const Declarations& file);
std::string to_json(std::span<const Verdict> verdicts);

}  // namespace planish::cli
