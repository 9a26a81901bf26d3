/// Everything that `planish` writes as JSON. cli/README.md describes it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "metal_library.h"

namespace planish::cli {

struct PictureDifference;
struct PortingReport;

std::string to_json(const std::string& path, std::span<const TranslatedShader> shaders, const Declarations& file);
std::string to_json(const PortingReport& report);
std::string to_json(const PictureDifference& difference, bool matches);

}  // namespace planish::cli
