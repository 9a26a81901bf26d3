/// What one build of the interpreter declares: its inputs, outputs, textures and buffers.
#pragma once

#include <compare>
#include <string>
#include <vector>

#include "interpreter/bytecode/bytecode.h"

namespace planish::interpreter {

/// A parameter of the entry point.
struct Connector {
    std::string semantic;
    uint32_t index = 0;
    ScalarType scalar = ScalarType::float32;
    uint8_t components = 4;
    bool system = false;  ///< Otherwise it is a varying, whose semantic need not be valid HLSL.
    bool flat = false, noperspective = false, centroid = false, sample = false;

    bool operator==(const Connector&) const = default;
};

constexpr uint32_t bit_of(TextureOp op) {
    return 1U << static_cast<uint32_t>(op);
}

inline constexpr uint32_t comparing_ops =
    bit_of(TextureOp::compare) | bit_of(TextureOp::compare_level0) | bit_of(TextureOp::gather_compare);

/// A texture or typed buffer, and the sampler that it is read through. Units may share a sampler.
struct Unit {
    TextureShape shape = TextureShape::none;  ///< None for a typed buffer.
    ScalarType scalar = ScalarType::float32;
    uint32_t ops = 0;  ///< A bit for each TextureOp.
    uint32_t sampler = none;

    bool operator==(const Unit&) const = default;
};

struct Interface {
    Stage stage = Stage::vertex;
    std::vector<Connector> inputs, outputs;  ///< A vertex stage pulls its inputs from buffers.
    std::vector<Unit> units;                 ///< From register t0.
    uint32_t buffers = 0;                    ///< From first_buffer_register.
    uint32_t written_buffers = 0;            ///< From first_written_register.
    uint32_t registers = limits::registers;
    bool early_tests = false;

    bool operator==(const Interface&) const = default;
};

inline constexpr uint32_t program_register = 0;  ///< The other constant buffer is the Wiring.
inline constexpr uint32_t first_buffer_register = 32, first_written_register = 8;
/// A kernel's threads are numbered in one row, whatever its own groups are, and run in groups of this many.
inline constexpr uint32_t kernel_group_size = 64;

/// The whole interpreter with this interface, for a GPU or for a software rasteriser.
Result<ShaderCode> translate(const Interface& interface, bool software = false);

}  // namespace planish::interpreter
