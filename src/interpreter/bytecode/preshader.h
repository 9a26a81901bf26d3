/// The part of a shader that depends only on uniforms, run on the CPU for each draw.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace planish::interpreter {

/// For each of Reflection::resources, the bytes of the constant buffer that is bound; empty for other kinds. What lies
/// past the end reads as zero.
using Uniforms = std::span<const std::span<const std::byte>>;

enum class Op : uint8_t;

/// The word at a byte offset of a constant buffer.
uint32_t read_uniform(Uniforms uniforms, uint32_t resource, uint32_t offset);

struct Preshader {
    /// Computes one more value from earlier ones. Op::uniform has one, then a byte offset and a resource.
    struct Step {
        Op op;
        std::array<uint16_t, 3> operands;
    };
    /// A condition that the program was lowered for.
    struct Guard {
        uint16_t value;
        bool holds;
    };
    struct Patch {
        uint16_t word, value;
    };
    /// A constant buffer that the program indexes.
    struct Copy {
        uint32_t resource, size;
    };

    std::vector<uint32_t> constants;  ///< The first values.
    std::vector<Step> steps;
    std::vector<Guard> guards;
    std::vector<uint32_t> words;  ///< The start of the block, before its patches.
    std::vector<Patch> patches;
    std::vector<Copy> copies;  ///< The rest of the block.

    /// Whether every guard holds.
    bool fits(Uniforms uniforms) const;
    uint32_t size() const;
    void write(Uniforms uniforms, std::byte* block) const;
};

}  // namespace planish::interpreter
