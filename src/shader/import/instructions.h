/// A SPIR-V module as a list that is easy to edit.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <spirv.hpp>
#include <string>
#include <utility>
#include <vector>

namespace planish::spirv {

struct ListedInstruction {
    spv::Op op = spv::OpNop;
    std::vector<uint32_t> operands;

    /// The string that starts at an operand; empty if there is no such operand.
    std::string string_at(size_t index) const;

    /// The index of the operand that follows that string.
    size_t after_string(size_t index) const { return index + string_at(index).size() / 4 + 1; }

    /// Zero if the instruction has no result.
    uint32_t result() const;
};

struct ListedModule {
    uint32_t version = 0;
    uint32_t generator = 0;
    uint32_t bound = 0;
    std::vector<ListedInstruction> instructions;
};

/// Of an instruction's `count` operands, the range of those that may be a variable.
std::pair<size_t, size_t> pointer_operands(spv::Op op, size_t count);

/// Nothing if the header or an instruction is cut short. The operands are not checked.
std::optional<ListedModule> decode(std::span<const uint32_t> words);

std::vector<uint32_t> encode(const ListedModule& module);

}  // namespace planish::spirv
