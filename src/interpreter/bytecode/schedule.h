/// Picks the instructions that compute a graph's results, their order, and where each operand comes from.
#pragma once

#include <span>

#include "interpreter/lower/graph.h"

namespace planish::interpreter {

/// An instruction before it has registers.
struct Scheduled {
    using Lanes = std::array<Value, 4>;

    Op op = Op::move;
    uint8_t lanes = 0;         ///< In use. The others repeat the last.
    uint8_t in_registers = 0;  ///< A bit for each operand that is computed on the GPU.
    uint32_t immediate = 0;
    Lanes results{};
    std::array<Lanes, 3> operands{};
    std::array<uint8_t, 3> widths{};  ///< The lanes of each operand that matter.
};

/// For each value, whether it is one of `roots` or they are computed from it.
std::vector<uint8_t> find_live(const Graph& graph, std::span<const Value> roots);

/// Afterwards every root is an input or the result of an instruction. Throws a Refusal if that takes too many.
std::vector<Scheduled> schedule(const Graph& graph, std::span<const Value> roots);

struct Routes {
    std::vector<std::array<uint8_t, 3>> modes;  ///< For each instruction, those of its operands.
    std::vector<bool> holds;                    ///< For each instruction, whether its result becomes the held one.
    /// For each value, one past the last instruction that reads its register: zero if it needs none, `none` for a root.
    std::vector<uint32_t> last_reads;
};

/// The register file is memory on a GPU, where a store costs three times what a load does, so as many results as
/// possible pass from instruction to instruction without it.
Routes route(std::span<const Scheduled> code, std::span<const Value> roots, uint32_t values);

}  // namespace planish::interpreter
