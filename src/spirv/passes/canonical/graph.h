/// What the canonical form knows about a module of one entry point: which instruction depends on which, and how blocks
/// nest. Names are not in it, and a type, constant or global counts only while something refers to it.
#pragma once

#include <deque>
#include <unordered_map>

#include "spirv/module.h"

namespace planish::spirv::canonical {

struct Block;
struct Function;

struct Node {
    spv::Op op = spv::OpNop;
    Id type = 0, result = 0;
    std::span<uint32_t> operands;
    /// It does more than give a result or write a `variable`, so it stays, and in its place.
    bool acts = false;
    bool marked = false;     ///< For any pass to use, and to leave false.
    uint32_t rank = 0;       ///< When schedule() came to it.
    Block* block = nullptr;  ///< Null for a global. A function, its parameters and its variables have its first block.
    /// For a pointer into memory that only this invocation sees: the variable or parameter that it starts from.
    Node* variable = nullptr;
    Node* decorations = nullptr;  ///< Its first decoration or, in a decoration, the next.

    Instruction instruction() const { return {op, type, result, Words(operands)}; }
    void for_each_id(auto visit) const { spirv::for_each_id(op, operands, visit); }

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
};

struct Block {
    Id label = 0;
    Function* function = nullptr;
    std::vector<Node*> code;  ///< Without the next two.
    Node* merge = nullptr;    ///< Only a construct's header has one.
    Node* exit = nullptr;

    // What simplify_flow() found.
    bool reached = false;       ///< If not, it is an empty block that a merge instruction names.
    Block* parent = nullptr;    ///< The header of the innermost construct around it.
    Block* merge_of = nullptr;  ///< The header of the construct that it ends.

    bool heads_loop() const { return merge && merge->op == spv::OpLoopMerge; }
};

struct Function {
    Node* head = nullptr;
    std::vector<Node*> parameters, variables;
    std::vector<Block*> blocks;
};

class Graph {
public:
    /// Throws Malformed, also for an instruction whose effects are not known here.
    explicit Graph(const Module& module);
    Graph(const Graph&) = delete;

    Node& operator[](Id id) const {
        if (id >= definitions_.size() || !definitions_[id]) throw Malformed();
        return *definitions_[id];
    }
    Id bound() const { return static_cast<Id>(definitions_.size()); }
    Block& block(Id label) const;
    Node& pointee(const Node& pointer) const;

    /// An instruction that is in no block yet, with a new result if its kind has one.
    Node& add(spv::Op op, Id type, std::vector<uint32_t> operands);
    /// Finds a constant of a 32-bit integer type, or adds it.
    Id integer(Id type, uint32_t value);
    /// The operands are those after the target.
    void decorate(Node& target, spv::Op op, std::vector<uint32_t> operands);

    template <typename Visit>
    void for_each_successor(const Block& from, Visit visit) const {
        const Node& exit = *from.exit;
        if (exit.op == spv::OpBranch) return visit(block(exit.operands[0]));
        if (exit.op != spv::OpBranchConditional && exit.op != spv::OpSwitch) return;
        exit.for_each_id([&](const Id& id) {
            if (&id != exit.operands.data()) visit(block(id));
        });
    }

    /// Visits all that a function does, in order: the code and the exit of each block.
    template <typename Visit>
    static void for_each_node(const Function& function, Visit visit) {
        for (const Block* block : function.blocks) {
            for (Node* node : block->code) visit(*node);
            visit(*block->exit);
        }
    }

    /// Visits each variable or parameter that an instruction may write, unless it `acts`.
    template <typename Visit>
    void for_each_written(const Node& node, Visit visit) const {
        if (node.op != spv::OpStore && node.op != spv::OpFunctionCall) return;
        for (const Id id : node.op == spv::OpStore ? node.operands.first(1) : node.operands) {
            if (Node* variable = (*this)[id].variable) visit(*variable);
        }
    }

    const Module& source;
    std::vector<Node*> modes;
    std::vector<Node*> globals;  ///< Types, constants and variables, each after what it refers to.
    /// Globals that stay even if no code refers to them: outputs, the group size, and inputs that change how often
    /// the shader runs.
    std::vector<Node*> interface;
    std::vector<Function*> functions;  ///< The entry point is first.

private:
    friend class GraphMaker;

    std::vector<uint32_t> words_;
    std::vector<Node> read_;
    std::vector<Node*> definitions_;
    std::deque<Node> added_;
    std::deque<std::vector<uint32_t>> added_words_;
    std::unordered_map<uint64_t, Id> integers_;  ///< By type and value. Filled when first needed.
    std::deque<Block> blocks_;
    std::deque<Function> functions_;
};

/// Lists of instructions, one for each id, that cost no allocation each.
class Lists {
public:
    explicit Lists(const Graph& graph) : heads_(graph.bound()), links_(1) { links_.reserve(graph.bound() / 2); }

    void add(Id id, Node& node) {
        links_.push_back({&node, heads_[id]});
        heads_[id] = static_cast<uint32_t>(links_.size() - 1);
    }

    /// Visits a list, newest first, and empties it.
    template <typename Visit>
    void drain(Id id, Visit visit) {
        uint32_t link = heads_[id];
        for (heads_[id] = 0; link; link = links_[link].next) visit(*links_[link].node);
    }

private:
    struct Link {
        Node* node;
        uint32_t next;
    };

    std::vector<uint32_t> heads_;
    std::vector<Link> links_;
};

}  // namespace planish::spirv::canonical
