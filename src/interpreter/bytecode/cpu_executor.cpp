#include "interpreter/bytecode/bytecode.h"
#include "interpreter/bytecode/instructions.h"

namespace planish::interpreter {
namespace {

using Known = std::optional<uint32_t>;
using KnownLanes = std::array<Known, 4>;

Known evaluate_known(Op op, Known a, Known b, Known c) {
    if (!a || !b || !c || facts_of(op).place == Place::gpu_only) return {};
    return evaluate(op, *a, *b, *c);
}

KnownLanes known_row(std::span<const uint32_t> block, size_t row) {
    return {block[4 * row], block[4 * row + 1], block[4 * row + 2], block[4 * row + 3]};
}

KnownLanes execute_known(Op op, const std::array<KnownLanes, 3>& operands, std::span<const uint32_t> block) {
    const auto& [a, b, c] = operands;
    KnownLanes result;
    if (op >= Op::dot2 && op <= Op::dot4) {
        Known sum = 0;
        for (int lane = 0; lane < 2 + static_cast<int>(op) - static_cast<int>(Op::dot2); ++lane)
            sum = evaluate_known(Op::mad, a[lane], b[lane], sum);
        result.fill(sum);
    } else if (op == Op::table) {
        const Known row = evaluate_known(Op::int_add, evaluate_known(Op::int_multiply, a[0], b[0], 0), b[1], 0);
        const uint32_t table = c[0].value_or(0);
        if (row) result = *row <= table >> 16 ? known_row(block, (table & 0xFFFF) + *row) : KnownLanes{0, 0, 0, 0};
    } else {
        for (size_t lane = 0; lane < 4; ++lane) result[lane] = evaluate_known(op, a[lane], b[lane], c[lane]);
    }
    return result;
}

}  // namespace

void execute_on_cpu(std::span<const uint32_t> block, KnownRegisters& registers) {
    KnownLanes previous, held;
    for (size_t row = 1; row < block[0]; ++row) {
        const uint32_t fields = block[4 * row];
        std::array<KnownLanes, 3> operands;
        for (uint32_t i = 0; i < 3; ++i) {
            const uint32_t word = block[4 * row + 1 + i];
            const uint32_t chosen = fields >> (head::modes + i * mode::bits) & ((1U << mode::bits) - 1);
            if (chosen & mode::registers) {
                for (uint32_t lane = 0; lane < 4; ++lane) operands[i][lane] = registers[word >> 8 * lane & 0xFF];
            } else if (chosen) {
                operands[i] = chosen == mode::row ? known_row(block, word) : chosen == mode::held ? held : previous;
            } else {
                operands[i].fill(word);
            }
        }
        previous = execute_known(static_cast<Op>(fields & ((1U << head::holds) - 1)), operands, block);
        if (fields >> head::holds & 1) held = previous;
        for (uint32_t lane = 0; lane < 4; ++lane) {
            if (fields >> (head::stores + lane) & 1) registers[(fields >> head::destination) + lane] = previous[lane];
        }
    }
}

}  // namespace planish::interpreter
