/// A SPIR-V module, indexed once for any number of lowerings. Every read is checked, and throws a Refusal.
#pragma once

#include <map>
#include <spirv/unified1/spirv.hpp>

#include "interpreter/bytecode/bytecode.h"
#include "interpreter/lower/refusal.h"

namespace planish::interpreter {

using Id = uint32_t;

struct Instruction {
    uint32_t operator[](uint32_t operand) const { return require_valid(operand < size), operands[operand]; }
    /// The same without its first operands.
    Instruction from(uint32_t first) const {
        return require_valid(first <= size), Instruction{op, size - first, operands + first};
    }
    const uint32_t* begin() const { return operands; }
    const uint32_t* end() const { return operands + size; }

    spv::Op op = spv::OpNop;
    uint32_t size = 0;
    const uint32_t* operands = nullptr;
};

/// Those of an id, or of a struct's member.
struct Decorations {
    uint32_t location = none, built_in = none, spec_id = none;
    uint32_t set = 0, binding = none;
    uint32_t offset = 0, stride = 0;  ///< The stride is an array's or a matrix's.
    uint8_t component = 0, index = 0;
    bool flat : 1 = false, noperspective : 1 = false, centroid : 1 = false, sample : 1 = false;
    bool row_major : 1 = false;
};

struct Definition {
    Instruction instruction;
    Id type = 0;
    uint32_t scalars = 0;   ///< Of a type. It stops growing once it is past the limit for variables.
    uint32_t length = 0;    ///< The parts of a composite type. The value of a scalar constant.
    uint32_t index = none;  ///< In Module::functions for a function. In Module::blocks for a label and what it holds.
    uint32_t cell = none;   ///< Where a variable, a phi or a value that outlives its loop is, in its function's frame.
    bool followed = false;  ///< It is a pointer that is used after the loop that made it.
    Decorations decorations;
};

struct Block {
    uint32_t first = 0, end = 0;  ///< In Module::instructions, after the label and up to the terminator.
    Id label = 0, merge = 0, continue_target = 0;  ///< Only a loop's header has a continue target.
    /// Its place in an order where a block follows all that lead to it, and a loop's exit follows the whole loop.
    uint32_t order = none;
    bool ends_loop = false;
    std::vector<Id> carried;  ///< Values made in the loop that it ends, and read afterwards.
};

struct Function {
    std::vector<Id> parameters;
    uint32_t first_block = 0, end_block = 0;
    uint32_t result_cells = 0;  ///< They come first in the frame.
    uint32_t cells = 0;
};

class Module {
public:
    /// Never throws: see `refusal`.
    Module(const ShaderCode& code, std::span<const backend::Constant> options);

    const Definition& operator[](Id id) const { return require_valid(id < definitions_.size()), definitions_[id]; }
    uint32_t bound() const { return static_cast<uint32_t>(definitions_.size()); }
    const Block& block(Id label) const { return blocks[block_index(label)]; }
    const Function& function(Id id) const;

    /// The type of a composite's member, element, column or component.
    Id part_type(Id type, uint32_t part) const;
    /// The scalars before that part.
    uint32_t part_offset(Id type, uint32_t part) const;
    Decorations member_decorations(Id structure, uint32_t member) const;

    const Reflection& reflection;
    std::string refusal;  ///< Why no program can be made of it, if that is already clear.
    Id entry_point = 0, glsl_instructions = 0;
    bool early_tests = false;
    std::vector<Instruction> globals;       ///< Constants and variables.
    std::vector<Instruction> instructions;  ///< Of every block.
    std::vector<Block> blocks;
    std::vector<Function> functions;

private:
    Definition& edit(Id id) { return require_valid(id < definitions_.size()), definitions_[id]; }
    uint32_t block_index(Id label) const;
    void read(const Instruction& instruction, std::span<const backend::Constant> options);
    void define_type(const Instruction& instruction);
    std::vector<uint32_t> order_blocks(const Function& function);
    void carry_out_of_loops(Function& function, const std::vector<uint32_t>& ordered);
    void give_cell(Function& function, Id id, Id type);

    std::vector<uint32_t> words_;  ///< The code, with its rounding fixed.
    std::vector<Definition> definitions_;
    std::map<std::pair<Id, uint32_t>, Decorations> members_;
    uint32_t carries_ = 0;
    bool in_block_ = false;
};

}  // namespace planish::interpreter
