/// A SPIR-V module of one entry point, as the graph that the passes edit. Names and other debug information are not in
/// it, and a type, constant or global counts only while something refers to it.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <unordered_map>
#include <vector>

namespace planish::canonical {

using Id = uint32_t;

/// Thrown for a module that is malformed, or that uses something whose operands or effects are not known here.
struct Unreadable {};

struct Block;
struct Function;

struct Instruction {
    spv::Op op = spv::OpNop;
    Id type = 0, result = 0;
    /// Those after the type and the result. An OpSpecConstantOp with indices has its opcode last.
    std::span<uint32_t> operands;
    /// These operands are numbers, and the rest are ids. OpSwitch alternates instead.
    uint16_t first_literal = 0, literals = 0;
    /// It does more than give a result or write a `variable`, so it stays, and in its place.
    bool acts = false;
    bool marked = false;     ///< For any pass to use, and to leave false.
    uint32_t rank = 0;       ///< When schedule() came to it.
    Block* block = nullptr;  ///< Null for a global. A function, its parameters and its variables have its first block.
    /// For a pointer into memory that only this invocation sees: the variable or parameter that it starts from.
    Instruction* variable = nullptr;
    Instruction* decorations = nullptr;  ///< Its first decoration or, in a decoration, the next.

    /// Gives `visit` a reference to each operand that is an id.
    template <typename Visit>
    void for_each_id(Visit visit) const {
        uint32_t* words = operands.data();
        const size_t count = operands.size();
        if (op == spv::OpSwitch) {
            visit(words[0]);
            for (size_t i = 1; i < count; i += 2) visit(words[i]);
            return;
        }
        for (size_t i = 0; i < first_literal; ++i) visit(words[i]);
        for (size_t i = first_literal + literals; i < count; ++i) visit(words[i]);
    }

    /// Drops the operands whose index `keep` refuses. They must all be ids.
    template <typename Keep>
    void keep_operands(Keep keep) {
        size_t kept = 0;
        for (size_t i = 0; i < operands.size(); ++i) {
            if (keep(i)) operands[kept++] = operands[i];
        }
        operands = operands.first(kept);
    }

    /// The operand of one of its decorations, or null. For a decoration without one, a word that means nothing.
    uint32_t* decoration(spv::Decoration wanted) const;
    bool is_variable_in(spv::StorageClass storage) const { return op == spv::OpVariable && operands[0] == storage; }
    bool is_access_chain() const { return op == spv::OpAccessChain || op == spv::OpInBoundsAccessChain; }
};

struct Block {
    Id label = 0;
    Function* function = nullptr;
    std::vector<Instruction*> code;  ///< Without the next two.
    Instruction* merge = nullptr;    ///< Only a construct's header has one.
    Instruction* exit = nullptr;

    // What simplify_flow() found.
    bool reached = false;       ///< If not, it is an empty block that a merge instruction names.
    Block* parent = nullptr;    ///< The header of the innermost construct around it.
    Block* merge_of = nullptr;  ///< The header of the construct that it ends.

    bool heads_loop() const { return merge && merge->op == spv::OpLoopMerge; }
};

struct Function {
    Instruction* head = nullptr;
    std::vector<Instruction*> parameters, variables;
    std::vector<Block*> blocks;
};

class Module {
public:
    /// Throws Unreadable.
    explicit Module(std::span<const uint32_t> spirv);
    Module(const Module&) = delete;

    Instruction& operator[](Id id) const {
        if (id >= definitions_.size() || !definitions_[id]) throw Unreadable{};
        return *definitions_[id];
    }
    Id bound() const { return static_cast<Id>(definitions_.size()); }
    Block& block(Id label) const;
    Instruction& pointee(const Instruction& pointer) const;

    /// An instruction that is in no block yet, with a new result if its kind has one.
    Instruction& add(spv::Op op, Id type, std::vector<uint32_t> operands);
    /// Finds a type that has no decoration, or adds it.
    Id type(spv::Op op, std::vector<uint32_t> operands);
    /// Finds a constant of a 32-bit integer type, or adds it.
    Id integer(Id type, uint32_t value);
    /// The operands are those after the target.
    void decorate(Instruction& target, spv::Op op, std::vector<uint32_t> operands);

    template <typename Visit>
    void for_each_successor(const Block& from, Visit visit) const {
        const Instruction& exit = *from.exit;
        if (exit.op == spv::OpBranch) return visit(block(exit.operands[0]));
        if (exit.op != spv::OpBranchConditional && exit.op != spv::OpSwitch) return;
        exit.for_each_id([&](const Id& id) {
            if (&id != exit.operands.data()) visit(block(id));
        });
    }

    /// Visits all that a function does, in order: the code and the exit of each block.
    template <typename Visit>
    static void for_each_instruction(const Function& function, Visit visit) {
        for (const Block* block : function.blocks) {
            for (Instruction* instruction : block->code) visit(*instruction);
            visit(*block->exit);
        }
    }

    /// Visits each variable or parameter that an instruction may write, unless it `acts`.
    template <typename Visit>
    void for_each_written(const Instruction& instruction, Visit visit) const {
        if (instruction.op != spv::OpStore && instruction.op != spv::OpFunctionCall) return;
        for (const Id id : instruction.op == spv::OpStore ? instruction.operands.first(1) : instruction.operands) {
            if (Instruction* variable = (*this)[id].variable) visit(*variable);
        }
    }

    uint32_t version = 0;
    uint32_t execution_model = 0;
    Instruction* memory_model = nullptr;
    std::vector<uint32_t> capabilities;
    std::vector<Instruction*> extensions, modes;
    std::vector<Instruction*> globals;  ///< Types, constants and variables, each after what it refers to.
    /// Globals that stay even if no code refers to them: outputs, the group size, and inputs that change how often
    /// the shader runs.
    std::vector<Instruction*> interface;
    std::vector<Function*> functions;  ///< The entry point is first.

private:
    friend class Reader;

    std::vector<uint32_t> words_;
    std::vector<Instruction> read_;
    std::vector<Instruction*> definitions_;
    std::deque<Instruction> added_;
    std::deque<std::vector<uint32_t>> added_words_;
    std::unordered_map<uint64_t, Id> integers_;  ///< By type and value. Filled when first needed.
    std::deque<Block> blocks_;
    std::deque<Function> functions_;
};

/// Lists of instructions, one for each id, that cost no allocation each.
class Lists {
public:
    explicit Lists(const Module& module) : heads_(module.bound()), links_(1) { links_.reserve(module.bound() / 2); }

    void add(Id id, Instruction& instruction) {
        links_.push_back({&instruction, heads_[id]});
        heads_[id] = static_cast<uint32_t>(links_.size() - 1);
    }

    /// Visits a list, newest first, and empties it.
    template <typename Visit>
    void drain(Id id, Visit visit) {
        uint32_t link = heads_[id];
        for (heads_[id] = 0; link; link = links_[link].next) visit(*links_[link].instruction);
    }

private:
    struct Link {
        Instruction* instruction;
        uint32_t next;
    };

    std::vector<uint32_t> heads_;
    std::vector<Link> links_;
};

/// How an opcode's words are laid out. From the grammar in SPIRV-Headers.
struct Form {
    bool known = false, typed = false, named = false;
    bool acts = false;
    uint8_t fewest_operands = 0;
    uint8_t first_literal = 0, literals = 0;
    static constexpr uint8_t the_rest = 255;
};

Form form_of(spv::Op op);

}  // namespace planish::canonical
