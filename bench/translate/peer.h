/// glslang and SPIRV-Cross, called as their own commands call them. A failure throws.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "corpus.h"

namespace planish::bench {

std::string peer_preprocess(const std::string& text);

/// Legalisation runs SPIRV-Tools' optimiser. Without it, glslang's output for HLSL is often not valid for Vulkan.
std::vector<uint32_t> peer_spirv(const Sample& sample, bool legalise = true);

std::string peer_msl(std::vector<uint32_t> spirv);

}  // namespace planish::bench
