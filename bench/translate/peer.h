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

/// For a sample of GLSL, under the relaxed rules that take loose uniforms.
std::vector<uint32_t> peer_spirv_from_glsl(const Sample& sample, bool reflect = false);

/// A shader as desktop GLSL, with loose uniforms and combined samplers.
std::string peer_glsl(std::vector<uint32_t> spirv, uint32_t version);

/// What SPIRV-Tools does of a lowering to bytecode: inlining, unrolling, folding and dropping dead code.
void peer_flatten(const std::vector<uint32_t>& spirv);

std::string peer_msl(std::vector<uint32_t> spirv);

}  // namespace planish::bench
