/// The operations of bytecode, and how an instruction is laid out.
#pragma once

#include <cstdint>
#include <string_view>

namespace planish::interpreter {

enum class Op : uint8_t {
#define OP(name, ...) name,
#define GPU_OP OP
#include "interpreter/bytecode/instructions.def"
#undef GPU_OP
#undef OP
    // The rest exist only while lowering.
    add,
    subtract,
    multiply,
    unknown,  ///< Its immediate is an Op on constants, which a driver may work out itself or leave to the GPU.
    constant,
    uniform,  ///< The word at its operand's byte offset from the one in its immediate.
    input,
    vector,  ///< Gathers the scalars of one operand.
    part,    ///< One result of an instruction that has four.
};

/// Where an operation on uniforms may run. Its result must have the very bits that the GPU would give it.
enum class Place : uint8_t {
    anywhere,
    rounded,      ///< The GPU's last bit may be its own, so the CPU does only constants, as a driver's compiler does.
    approximate,  ///< Each compiler also has its own formula for constants, so the CPU does only those that are exact.
    gpu_only,     ///< The CPU cannot do it.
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
#include "interpreter/bytecode/instructions.def"
#undef GPU_OP
#undef OP
    {"add", 2, 1, Place::anywhere},     {"subtract", 2, 1, Place::anywhere}, {"multiply", 2, 1, Place::anywhere},
    {"unknown", 0, 0, Place::gpu_only}, {"constant", 0, 0, Place::anywhere}, {"uniform", 1, 0, Place::anywhere},
    {"input", 0, 0, Place::gpu_only},   {"vector", 4, 0, Place::gpu_only},   {"part", 1, 0, Place::gpu_only},
};

constexpr const OpFacts& facts_of(Op op) {
    return op_facts[static_cast<size_t>(op)];
}

constexpr bool takes_vectors(Op op) {
    return op >= Op::dot2 && op <= Op::texture;
}

/// One lane of an operation that the CPU can do.
uint32_t evaluate(Op op, uint32_t a, uint32_t b, uint32_t c);

// A program is rows of four words. The first row holds the row at which the code ends, the register that tells whether
// to discard, and the row at which the stores end. Each instruction then takes one row: its head, and a word for each
// of the operands a, b and c. An operation with fewer operands may have an immediate in the last word.
//
// A row for each word that is stored follows the code: the registers of its index, value and condition as three bytes,
// then the buffer's use, and a number to add to the index. Vectors of values and tables come last.
//
// Registers hold scalars, so a swizzle, a write mask or a constructor costs nothing. Register 0 is never used.

/// The first bit of each field of a head.
namespace head {
inline constexpr uint32_t op = 0;
inline constexpr uint32_t holds = 7;         ///< The result becomes the held one.
inline constexpr uint32_t modes = 8;         ///< Those of a, b and c.
inline constexpr uint32_t stores = 20;       ///< A bit for each lane of the result.
inline constexpr uint32_t destination = 24;  ///< The register of lane x. The other lanes' follow it.
}  // namespace head

/// What an operand's word means. With no bit set, it is the value of every lane.
namespace mode {
inline constexpr uint8_t previous = 1;  ///< Nothing: the operand is the result of the instruction before.
inline constexpr uint8_t held = 2;      ///< Nothing: the operand is the result that was held last.
inline constexpr uint8_t row = 4;       ///< The row that holds the lanes' values.
/// A byte with each lane's register. The three lower bits then say which of y, z and w differ from x.
inline constexpr uint8_t registers = 8;
inline constexpr uint32_t bits = 4;
}  // namespace mode

/// The first bit of each field of a texture instruction's immediate, which starts with its TextureOp.
namespace texture_field {
inline constexpr uint32_t use = 4;
inline constexpr uint32_t carried_offset = 13;  ///< The offset is the third operand.
inline constexpr uint32_t offset = 14, offset_bits = 6;
}  // namespace texture_field

}  // namespace planish::interpreter
