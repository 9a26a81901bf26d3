/// Random shaders that are valid, and whose results are known. A seed gives the same shader on every machine.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "planish/shader.h"

namespace planish::test {

/// `spirv` is Vulkan's GLSL, which glslangValidator compiles and SpirvModule imports.
enum class RandomLanguage : uint8_t { glsl, hlsl, spirv };

enum class RandomSubject : uint8_t {
    /// A compute shader for one thread. It moves a value from the buffer `Source` to the buffer `Target` by way of
    /// variables, parameters and other buffers, each of which needs `random_buffer_bytes`.
    aggregates,
    /// A vertex and a pixel shader. Component C of the attribute at location L must hold 4L + C + 1. The first colour
    /// is then (0, 1, 0, 1); its red counts the values that arrived wrong.
    interfaces,
    /// A shader of any stage that uses textures, samplers and images. Its result means nothing.
    resources,
};

inline constexpr size_t random_buffer_bytes = 1 << 16;

struct RandomShader {
    RandomLanguage language = RandomLanguage::glsl;
    std::map<Stage, std::string> sources;  ///< Each has the entry point `main`.
    std::string glslang_flags;
    /// For `aggregates`: the words to put in `Source`, and those to find in `Target`, by their offsets in bytes.
    std::map<uint32_t, uint32_t> given, expected;

    /// In the order of Stage.
    Result<std::vector<ShaderCode>> compile() const;
};

RandomShader random_shader(RandomLanguage language, RandomSubject subject, uint32_t seed);

/// The seeds below `usual`, unless PLANISH_SEEDS gives another count, or a range such as 100-200.
std::vector<uint32_t> seeds_to_run(uint32_t usual);

}  // namespace planish::test
