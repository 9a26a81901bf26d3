/// Chooses where each operand comes from. The register file is memory on a GPU, where a store costs three times what a
/// load does, so as many results as possible pass from instruction to instruction without it.
#pragma once

#include "interpreter/bytecode/schedule.h"

namespace planish::interpreter {

struct Routes {
    std::vector<std::array<uint8_t, 3>> modes;  ///< For each instruction, those of its operands.
    std::vector<bool> holds;                    ///< For each instruction, whether its result becomes the held one.
    /// For each value, one past the last instruction that reads its register: zero if it needs none, `none` for a root.
    std::vector<uint32_t> last_reads;
};

Routes route(std::span<const Scheduled> code, std::span<const Value> roots, uint32_t values);

}  // namespace planish::interpreter
