/// The operations of bytecode, and how an instruction is laid out.
#pragma once

#include <cstdint>
#include <string_view>

namespace planish::pipeline::interpreter {

enum class Op : uint8_t {
#define OP(name, ...) name,
#define GPU_OP OP
#include "pipeline/interpreter/instructions.def"
#undef GPU_OP
#undef OP
    // The rest exist only while lowering.
    add,
    subtract,
    multiply,
    constant,
    uniform,  ///< The word at its operand's byte offset from the one in its immediate.
    input,
    vector,  ///< Gathers the scalars of one operand.
    part,    ///< One result of an instruction that has four.
};

/// Where an operation on uniforms may run. A position must keep the very bits that the GPU would give it, while a
/// colour bears a rounding error. Neither bears the GPU's own way with a large angle or a negative base.
enum class Place : uint8_t {
    anywhere,
    pixel,    ///< On the CPU only for a pixel shader.
    gpu,      ///< On the CPU only for constants, which a driver folds too.
    gpu_only  ///< The CPU cannot do it.
};

struct OpFacts {
    std::string_view name;
    uint8_t operands;
    uint8_t weight;
    Place place;
    std::string_view hlsl;
};

inline constexpr OpFacts op_facts[] = {
#define OP(name, operands, weight, place, expression) {#name, operands, weight, Place::place, #expression},
#define GPU_OP(name, operands, weight, expression) {#name, operands, weight, Place::gpu_only, expression},
#include "pipeline/interpreter/instructions.def"
#undef GPU_OP
#undef OP
    {"add", 2, 1, Place::anywhere},      {"subtract", 2, 1, Place::anywhere}, {"multiply", 2, 1, Place::anywhere},
    {"constant", 0, 0, Place::anywhere}, {"uniform", 1, 0, Place::anywhere},  {"input", 0, 0, Place::gpu_only},
    {"vector", 4, 0, Place::gpu_only},   {"part", 1, 0, Place::gpu_only},
};

constexpr const OpFacts& facts_of(Op op) {
    return op_facts[static_cast<size_t>(op)];
}

constexpr bool takes_vectors(Op op) {
    return op >= Op::dot2 && op <= Op::texture;
}

/// One lane of an operation that the CPU can do.
uint32_t evaluate(Op op, uint32_t a, uint32_t b, uint32_t c);

// A program is rows of four words. The first row holds the row at which the code ends and the tables start, and the
// register that tells whether to discard. Each instruction then takes four rows:
//
//     op, modes, four destination registers as bytes, immediate
//     a, b and c: for each lane its register or, if no mode says otherwise, its value
//
// Registers hold scalars, so a swizzle, a write mask or a constructor costs nothing. Register 0 takes unwanted results.
inline constexpr uint32_t instruction_rows = 4;

/// The bits of `modes` for operand a. Those of b and c follow, and then the result's, which has only the first two.
namespace mode {
inline constexpr uint32_t four_registers = 1;
inline constexpr uint32_t one_register = 2;  ///< The first lane's. As an operand it fills every lane.
inline constexpr uint32_t previous = 4;      ///< The result of the instruction before, which need not be stored.
inline constexpr uint32_t bits = 3;
}  // namespace mode

/// A texture instruction's immediate has its TextureOp, its use, and an offset of three signed fields.
namespace texture_field {
inline constexpr uint32_t use = 4, offset = 14, offset_bits = 6;
}

}  // namespace planish::pipeline::interpreter
