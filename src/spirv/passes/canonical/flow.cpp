#include <algorithm>
#include <optional>
#include <unordered_map>

#include "spirv/passes/canonical/steps.h"

namespace planish::spirv::canonical {
namespace {

constexpr int deepest_condition = 6;

std::optional<uint32_t> fold_integers(spv::Op op, uint32_t a, uint32_t b) {
    const auto signed_a = static_cast<int32_t>(a), signed_b = static_cast<int32_t>(b);
    switch (op) {
    case spv::OpLogicalEqual:
    case spv::OpIEqual: return a == b;
    case spv::OpLogicalNotEqual:
    case spv::OpINotEqual: return a != b;
    case spv::OpULessThan: return a < b;
    case spv::OpULessThanEqual: return a <= b;
    case spv::OpUGreaterThan: return a > b;
    case spv::OpUGreaterThanEqual: return a >= b;
    case spv::OpSLessThan: return signed_a < signed_b;
    case spv::OpSLessThanEqual: return signed_a <= signed_b;
    case spv::OpSGreaterThan: return signed_a > signed_b;
    case spv::OpSGreaterThanEqual: return signed_a >= signed_b;
    case spv::OpLogicalAnd:
    case spv::OpBitwiseAnd: return a & b;
    case spv::OpLogicalOr:
    case spv::OpBitwiseOr: return a | b;
    default: return {};
    }
}

class FlowSimplifier {
public:
    explicit FlowSimplifier(Graph& graph) : graph_(graph), notes_(graph.bound()) {}

    bool run() {
        find_constant_variables();
        bool changed = false;
        for (Function* function : graph_.functions) {
            for (; step(*function); changed = true) {
            }
        }
        return changed;
    }

private:
    /// What is known of a block or a variable, by its id.
    struct Note {
        Block* predecessor = nullptr;  ///< The last to be found.
        Block* continue_of = nullptr;
        uint32_t predecessors = 0;
        uint32_t visit = 0;       ///< When the trace came to it, which is after all that dominate it.
        bool claimed = false;     ///< It has been given its parent.
        bool settled = false;     ///< Every predecessor has been found.
        bool left_early = false;  ///< A conditional branch that heads no construct goes to it.

        uint32_t writes = 0;
        const Node* write = nullptr;  ///< The last to be found: a store, or the variable with its initialiser.
    };

    Note& note(const Block& block) { return notes_[block.label]; }

    void find_constant_variables() {
        const auto write = [&](const Node& variable, const Node& by) {
            ++notes_[variable.result].writes;
            notes_[variable.result].write = &by;
        };
        const auto initialise = [&](const std::vector<Node*>& all) {
            for (const Node* one : all) {
                if (one->variable && one->operands.size() > 1) write(*one, *one);
            }
        };
        initialise(graph_.globals);
        for (const Function* function : graph_.functions) {
            initialise(function->variables);
            Graph::for_each_node(*function, [&](const Node& one) {
                if (!one.acts) return graph_.for_each_written(one, [&](const Node& to) { write(to, one); });
                one.for_each_id([&](Id id) {
                    if (const Node* variable = graph_[id].variable) write(*variable, one);
                });
            });
        }
    }

    /// What a variable holds if it is written once, whole, and in a place that no path to the load goes around.
    Id only_value(const Node& load) const {
        const Node& variable = graph_[load.operands[0]];
        if (variable.op != spv::OpVariable || notes_[variable.result].writes != 1) return 0;
        const Node& write = *notes_[variable.result].write;
        const Block* first = (variable.block ? variable.block->function : graph_.functions[0])->blocks[0];
        const bool whole = write.op == spv::OpStore && write.operands[0] == variable.result;
        return &write == &variable || (whole && (write.block == first || write.block == load.block)) ? write.operands[1]
                                                                                                     : 0;
    }

    /// The value of a boolean or of a 32-bit integer, if it is always the same.
    std::optional<uint32_t> evaluate(Id id, int depth = 0) {
        const Node& value = graph_[id];
        const Node& type = graph_[value.type];
        if (depth > deepest_condition) return {};
        if (type.op != spv::OpTypeBool && (type.op != spv::OpTypeInt || type.operands[0] != 32)) return {};
        const auto operand = [&](size_t index) { return evaluate(value.operands[index], depth + 1); };
        switch (value.op) {
        case spv::OpConstantTrue: return 1;
        case spv::OpConstantFalse:
        case spv::OpConstantNull: return 0;
        case spv::OpConstant: return value.operands[0];
        case spv::OpLoad: {
            const Id stored = only_value(value);
            return stored ? evaluate(stored, depth + 1) : std::nullopt;
        }
        case spv::OpPhi: {
            const Note& known = note(*value.block);
            for (size_t i = 0; known.settled && known.predecessors == 1 && i < value.operands.size(); i += 2) {
                if (value.operands[i + 1] == known.predecessor->label) return operand(i);
            }
            return {};
        }
        case spv::OpLogicalNot: {
            const auto inner = operand(0);
            return inner ? std::optional<uint32_t>(!*inner) : inner;
        }
        default:
            if (!fold_integers(value.op, 0, 0)) return {};
            const auto a = operand(0), b = operand(1);
            if (value.op == spv::OpLogicalAnd && (a == 0U || b == 0U)) return 0;
            if (value.op == spv::OpLogicalOr && (a == 1U || b == 1U)) return 1;
            return a && b ? fold_integers(value.op, *a, *b) : std::nullopt;
        }
    }

    void set_exit(Block& block, spv::Op op, std::vector<uint32_t> operands) {
        block.exit = &graph_.add(op, 0, std::move(operands));
        block.exit->block = &block;
        changed_ = true;
    }

    void fold_exit(Block& block) {
        const std::span<const uint32_t> operands = block.exit->operands;
        const bool is_switch = block.exit->op == spv::OpSwitch && operands.size() > 2;
        if (!is_switch && block.exit->op != spv::OpBranchConditional) return;
        const std::optional<uint32_t> value = evaluate(operands[0]);
        if (!value) return;
        if (is_switch) {
            Id taken = operands[1];
            for (size_t i = 2; i < operands.size(); i += 2) taken = operands[i] == *value ? operands[i + 1] : taken;
            folded_switch_ = true;
            // It stays a switch while a break needs it.
            return set_exit(block, spv::OpSwitch, {graph_.integer(graph_[operands[0]].type, 0), taken});
        }
        // A loop must keep its back edge.
        const Block* loop = block.heads_loop() ? &block : block.parent;
        if (loop && loop->heads_loop() && (operands[1] == loop->label || operands[2] == loop->label)) return;
        if (block.merge && !block.heads_loop()) {
            if (note(graph_.block(block.merge->operands[0])).left_early) return;
            block.merge = nullptr;
        }
        set_exit(block, spv::OpBranch, {operands[*value ? 1 : 2]});
    }

    /// Visits the inside of each construct before its merge block, taking constant branches on the way.
    void trace(Function& function) {
        for (Block* block : function.blocks) {
            note(*block) = {};
            block->reached = false;
            block->parent = block->merge_of = nullptr;
        }
        for (const Block* block : function.blocks) {
            if (!block->merge && block->exit->op == spv::OpBranchConditional)
                graph_.for_each_successor(*block, [&](Block& next) { note(next).left_early = true; });
        }
        const auto claim = [&](Block& block, Block* parent) {
            if (block.function != &function) throw Malformed();
            if (note(block).claimed) return false;
            block.parent = parent;
            pending_.push_back(&block);
            return note(block).claimed = true;
        };
        claim(*function.blocks[0], nullptr);
        uint32_t visits = 0;
        for (function.blocks[0]->reached = true; !pending_.empty();) {
            Block& block = *pending_.back();
            pending_.pop_back();
            note(block).visit = visits++;
            if (!block.reached) continue;
            note(block).settled = !block.heads_loop() && (!block.parent || block.parent->exit->op != spv::OpSwitch);
            Block* merge = block.merge ? &graph_.block(block.merge->operands[0]) : nullptr;
            fold_exit(block);
            if (merge && claim(*merge, block.parent) && block.merge) merge->merge_of = &block;
            if (block.heads_loop()) {
                Block& step = graph_.block(block.merge->operands[1]);
                claim(step, &block);
                note(step).continue_of = &block;
            }
            graph_.for_each_successor(block, [&](Block& next) {
                next.reached = true;
                note(next).predecessors += note(next).predecessor != &block;
                note(next).predecessor = &block;
                claim(next, block.merge ? &block : block.parent);
            });
        }
    }

    void drop_unreached(Function& function) {
        const auto is_dropped = [&](Block* block) {
            if (block->reached) return false;
            const Block* loop = note(*block).continue_of;
            if (!loop && !block->merge_of) return true;
            const spv::Op exit = loop ? spv::OpBranch : spv::OpUnreachable;
            if (!block->code.empty() || block->exit->op != exit || (loop && block->exit->operands[0] != loop->label))
                set_exit(*block, exit, loop ? std::vector{loop->label} : std::vector<Id>{});
            block->code.clear();
            block->merge = nullptr;
            return false;
        };
        if (std::erase_if(function.blocks, is_dropped)) changed_ = true;
    }

    bool goes_to(const Block& from, const Block& to) const {
        const Node& exit = *from.exit;
        const bool one_way = exit.op == spv::OpBranch || (exit.op == spv::OpSwitch && exit.operands.size() == 2);
        return from.reached && (!one_way || exit.operands.back() == to.label);
    }

    void prune_phis(Block& block) {
        if (block.code.empty() || block.code[0]->op != spv::OpPhi) return;
        std::erase_if(block.code, [&](Node* phi) {
            if (phi->op != spv::OpPhi) return false;
            size_t kept = 0;
            for (size_t i = 0; i < phi->operands.size(); i += 2) {
                if (!goes_to(graph_.block(phi->operands[i + 1]), block)) continue;
                phi->operands[kept++] = phi->operands[i];
                phi->operands[kept++] = phi->operands[i + 1];
            }
            phi->operands = phi->operands.first(kept);
            if (kept == 2) {
                replacements_[phi->result] = phi->operands[0];
                changed_ = true;
                return true;
            }
            // It would need a value for a back edge that is never taken.
            if (!kept || (block.heads_loop() && !graph_.block(block.merge->operands[1]).reached)) throw Malformed();
            return false;
        });
    }

    /// A switch of one case, which only its end leaves.
    void dissolve_switch(Block& block) {
        if (block.exit->op != spv::OpSwitch || block.exit->operands.size() != 2 || !block.merge) return;
        Block& merge = graph_.block(block.merge->operands[0]);
        const Block* last = note(merge).predecessor;
        if (note(merge).predecessors > 1 ||
            (last && last != &block && (last->parent != &block || last->merge || last->exit->op != spv::OpBranch)))
            return;
        block.merge = nullptr;
        set_exit(block, spv::OpBranch, {block.exit->operands[1]});
    }

    void join_blocks(Function& function) {
        for (Block* block : function.blocks) {
            while (block->reached && !block->merge && block->exit->op == spv::OpBranch) {
                Block& next = graph_.block(block->exit->operands[0]);
                if (note(next).predecessors != 1 || next.merge_of || note(next).continue_of || next.heads_loop() ||
                    &next == function.blocks[0])
                    break;
                for (Node* one : next.code) block->code.emplace_back(one)->block = block;
                block->merge = next.merge;
                (block->exit = next.exit)->block = block;
                replacements_[next.label] = block->label;
                next.reached = false;
                next.exit = nullptr;
            }
        }
        changed_ |= std::erase_if(function.blocks, [](const Block* block) { return !block->exit; }) > 0;
    }

    void apply_replacements(const Function& function) {
        if (replacements_.empty()) return;
        Graph::for_each_node(function, [&](const Node& one) {
            one.for_each_id([&](Id& id) {
                size_t steps = 0;
                for (auto found = replacements_.find(id); found != replacements_.end();
                     found = replacements_.find(id)) {
                    if (++steps > replacements_.size()) throw Malformed();
                    id = found->second;
                }
            });
        });
        replacements_.clear();
    }

    /// When it changes nothing, the blocks' structure is up to date.
    bool step(Function& function) {
        changed_ = folded_switch_ = false;
        trace(function);
        drop_unreached(function);
        // The case that is taken now dominates those that it falls into, and they may stand before it.
        if (folded_switch_)
            std::ranges::sort(function.blocks, {}, [&](const Block* block) { return note(*block).visit; });
        for (Block* block : function.blocks) prune_phis(*block);
        for (Block* block : function.blocks) dissolve_switch(*block);
        join_blocks(function);
        apply_replacements(function);
        return changed_;
    }

    Graph& graph_;
    std::vector<Note> notes_;
    std::vector<Block*> pending_;
    std::unordered_map<Id, Id> replacements_;
    bool changed_ = false, folded_switch_ = false;
};

}  // namespace

bool simplify_flow(Graph& graph) {
    return FlowSimplifier(graph).run();
}

}  // namespace planish::spirv::canonical
