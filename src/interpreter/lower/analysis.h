/// What lowering must know of a module, found once for any number of lowerings: the scalars of each type, the order of
/// the blocks, and the frame of each function.
#pragma once

#include <map>

#include "interpreter/bytecode/bytecode.h"
#include "interpreter/lower/refusal.h"
#include "spirv/module.h"

namespace planish::interpreter {

using spirv::Id;
using spirv::Instruction;

/// Those of an id, or of a struct's member.
struct Decorations {
    uint32_t location = none, built_in = none, spec_id = none;
    uint32_t set = 0, binding = none;
    uint32_t offset = 0, stride = 0;  ///< The stride is an array's or a matrix's.
    uint8_t component = 0, index = 0;
    bool flat = false, noperspective = false, centroid = false, sample = false;
    bool row_major = false;
};

struct Definition : Instruction {
    uint32_t scalars = 0;   ///< Of a type. It stops growing once it is past the limit for variables.
    uint32_t length = 0;    ///< The parts of a composite type. The value of a scalar constant.
    uint32_t index = none;  ///< In Analysis::functions for a function. In Analysis::blocks for a label or its values.
    uint32_t cell = none;   ///< Where a variable, a phi or a value that outlives its loop is, in its function's frame.
    bool followed = false;  ///< It is a pointer that is used after the loop that made it.
};

struct Block {
    uint32_t first = 0, end = 0;  ///< In Analysis::instructions, after the label and up to the terminator.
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

/// Every call may throw a Refusal or spirv::Malformed.
class Analysis {
public:
    Analysis(const ShaderCode& code, std::span<const backend::Constant> options);

    const Definition& operator[](Id id) const { return id < bound() ? definitions_[id] : throw spirv::Malformed(); }
    uint32_t bound() const { return static_cast<uint32_t>(definitions_.size()); }
    const Block& block(Id label) const { return blocks[block_index(label)]; }
    const Function& function(Id id) const;
    Decorations decorations(Id id, uint32_t member = none) const;

    /// The type of a composite's member, element, column or component.
    Id part_type(Id type, uint32_t part) const;
    /// The scalars before that part.
    uint32_t part_offset(Id type, uint32_t part) const;

    const Reflection& reflection;
    const spirv::Module module;  ///< With its rounding fixed.
    Id glsl_instructions = 0;
    bool early_tests = false;
    std::vector<Instruction> instructions;  ///< Of every block.
    std::vector<Block> blocks;
    std::vector<Function> functions;

private:
    Definition& edit(Id id) { return id < bound() ? definitions_[id] : throw spirv::Malformed(); }
    Definition& define(const Instruction& one);
    uint32_t block_index(Id label) const;
    void decorate(const Instruction& annotation);
    void define_global(const Instruction& one, std::span<const backend::Constant> options);
    void define_type(Definition& type);
    void find_blocks();
    void add_to_block(const Instruction& one);
    std::vector<uint32_t> order_blocks(const Function& function);
    void carry_out_of_loops(Function& function, const std::vector<uint32_t>& ordered);
    void give_cell(Function& function, Id id, Id type);

    std::vector<Definition> definitions_;
    std::map<std::pair<Id, uint32_t>, Decorations> decorations_;
    uint32_t carries_ = 0;
};

}  // namespace planish::interpreter
