#include <bit>

#include "interpreter/bytecode/bytecode.h"
#include "interpreter/bytecode/instructions.h"

namespace planish::interpreter {
namespace {

using Floats = std::array<float, 4>;

struct Lanes {
    std::array<uint32_t, 4> bits{};
    uint32_t unknown = 0;  ///< A bit for each lane.

    Floats floats() const { return std::bit_cast<Floats>(bits); }
};

constexpr Lanes nothing_known{.unknown = 0xF};

Lanes filled(uint32_t word) {
    return {{word, word, word, word}};
}

Lanes row_of(std::span<const uint32_t> block, size_t row) {
    return {{block[4 * row], block[4 * row + 1], block[4 * row + 2], block[4 * row + 3]}};
}

Lanes read_registers(const KnownRegisters& registers, uint32_t numbers) {
    Lanes lanes;
    for (uint32_t lane = 0; lane < 4; ++lane) {
        const std::optional<uint32_t>& held = registers[numbers >> 8 * lane & 0xFF];
        lanes.bits[lane] = held.value_or(0);
        lanes.unknown |= !held << lane;
    }
    return lanes;
}

Lanes execute_known(Op op, const std::array<Lanes, 3>& operands, std::span<const uint32_t> block) {
    const auto& [a, b, c] = operands;
    Lanes result{.unknown = a.unknown | b.unknown | c.unknown};
    Floats x = a.floats();
    const Floats y = b.floats(), z = c.floats();
    // Multiply-adds and dot products are most of a vertex shader, and need not round here as evaluate() does.
    if (op == Op::mad) {
        for (size_t lane = 0; lane < 4; ++lane) x[lane] = x[lane] * y[lane] + z[lane];
        result.bits = std::bit_cast<decltype(result.bits)>(x);
        return result;
    }
    if (op >= Op::dot2 && op <= Op::dot4) {
        const int width = 2 + static_cast<int>(op) - static_cast<int>(Op::dot2);
        float sum = 0;
        for (int lane = 0; lane < width; ++lane) sum += x[lane] * y[lane];
        return result.unknown & ((1U << width) - 1) ? nothing_known : filled(std::bit_cast<uint32_t>(sum));
    }
    if (op == Op::table) {
        if (a.unknown & 1 || b.unknown & 3) return nothing_known;
        const uint32_t row = a.bits[0] * b.bits[0] + b.bits[1], table = c.bits[0];
        return row <= table >> 16 ? row_of(block, (table & 0xFFFF) + row) : filled(0);
    }
    if (result.unknown == nothing_known.unknown || facts_of(op).place == Place::gpu_only) return nothing_known;
    for (size_t lane = 0; lane < 4; ++lane) result.bits[lane] = evaluate(op, a.bits[lane], b.bits[lane], c.bits[lane]);
    return result;
}

}  // namespace

void execute_on_cpu(std::span<const uint32_t> block, KnownRegisters& registers) {
    Lanes previous = nothing_known, held = nothing_known;
    std::array<Lanes, 3> operands;
    for (size_t row = 1; row < block[0]; ++row) {
        const uint32_t fields = block[4 * row];
#pragma GCC unroll 3
        for (uint32_t i = 0; i < 3; ++i) {
            const uint32_t word = block[4 * row + 1 + i];
            const uint32_t chosen = fields >> (head::modes + i * mode::bits) & ((1U << mode::bits) - 1);
            if (chosen & mode::registers) {
                operands[i] = read_registers(registers, word);
            } else if (chosen) {
                operands[i] = chosen == mode::row ? row_of(block, word) : chosen == mode::held ? held : previous;
            } else {
                operands[i] = filled(word);
            }
        }
        previous = execute_known(static_cast<Op>(fields & ((1U << head::holds) - 1)), operands, block);
        if (fields >> head::holds & 1) held = previous;
        for (uint32_t stores = fields >> head::stores & 0xF; stores; stores &= stores - 1) {
            const int lane = std::countr_zero(stores);
            std::optional<uint32_t>& stored = registers[(fields >> head::destination) + lane];
            stored = previous.unknown >> lane & 1 ? std::nullopt : std::optional(previous.bits[lane]);
        }
    }
}

}  // namespace planish::interpreter
