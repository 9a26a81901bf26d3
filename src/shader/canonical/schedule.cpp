// Instructions with effects keep their places. Between two of them, the order is made anew from the dependences alone,
// so that it does not matter which of two independent declarations the author wrote first.
#include <algorithm>

#include "shader/canonical/passes.h"

namespace planish::canonical {
namespace {

class Scheduler {
public:
    explicit Scheduler(Module& module)
        : module_(module), writers_(module), readers_(module), last_writer_(module.bound()) {}

    void run() {
        pin();
        rank();
        const auto by_rank = [](const Instruction* a, const Instruction* b) { return a->rank < b->rank; };
        std::sort(module_.functions.begin(), module_.functions.end(),
                  [&](const Function* a, const Function* b) { return by_rank(a->head, b->head); });
        for (Function* function : module_.functions) {
            std::sort(function->variables.begin(), function->variables.end(), by_rank);
            for (Block* block : function->blocks) {
                auto from = std::find_if(block->code.begin(), block->code.end(),
                                         [](const Instruction* one) { return one->op != spv::OpPhi; });
                std::sort(block->code.begin(), from, by_rank);
                while (from != block->code.end()) {
                    const auto to =
                        std::find_if(from, block->code.end(), [](const Instruction* one) { return one->acts; });
                    if (to - from > 1) reorder({from, to});
                    from = to + (to != block->code.end());
                }
            }
        }
    }

private:
    /// What the order within a run depends on, by rank.
    struct Node {
        uint32_t run = 0;            ///< The run in which it is still to be placed.
        uint32_t depth = 0;          ///< The longest chain of its run that leads to it.
        uint32_t next = 0, end = 0;  ///< Its range of `before_`.
    };

    /// Globals tie the order of calls to the order of everything else, so here they count as effects, except where the
    /// entry point names them itself.
    void pin() {
        Lists callers(module_);
        std::vector<const Function*> acting;
        for (const Function* function : module_.functions) {
            const bool is_entry = function == module_.functions[0];
            bool acts = false;
            Module::for_each_instruction(*function, [&](Instruction& one) {
                if (one.op == spv::OpFunctionCall) callers.add(one.operands[0], one);
                const Instruction* read = one.op == spv::OpLoad ? module_[one.operands[0]].variable : nullptr;
                acts |= read && !read->block;
                module_.for_each_written(one, [&](const Instruction& variable) {
                    one.acts |= !variable.block && (!is_entry || one.op == spv::OpFunctionCall);
                    if (variable.block || is_entry) writers_.add(variable.result, one);
                });
                acts |= one.acts;
            });
            if (acts) acting.push_back(function);
        }
        for (size_t i = 0; i < acting.size(); ++i) {
            callers.drain(acting[i]->head->result, [&](Instruction& call) {
                call.acts = true;
                acting.push_back(call.block->function);
            });
        }
    }

    /// Numbers everything depth first, from the effects to what they need.
    void rank() {
        uint32_t count = 0;
        for (stack_.push_back(module_.functions[0]->head); !stack_.empty();) {
            Instruction& one = *stack_.back();
            stack_.pop_back();
            if (one.rank) continue;
            one.rank = ++count;
            const auto first = static_cast<ptrdiff_t>(stack_.size());
            if (one.op == spv::OpFunction) {
                const Function& function = *one.block->function;
                Module::for_each_instruction(function, [&](Instruction& each) {
                    if (each.acts || &each == each.block->exit) stack_.push_back(&each);
                });
                stack_.insert(stack_.end(), function.parameters.begin(), function.parameters.end());
            } else if (one.variable == &one) {
                writers_.drain(one.result, [&](Instruction& writer) { stack_.push_back(&writer); });
            } else {
                one.for_each_id([&](Id id) {
                    Instruction& operand = module_[id];
                    if ((operand.block || operand.variable) && operand.op != spv::OpLabel) stack_.push_back(&operand);
                });
            }
            std::reverse(stack_.begin() + first, stack_.end());
        }
        // Dead code that is left when the rounds run out.
        const auto rank_last = [&](Instruction& one) { one.rank = one.rank ? one.rank : ++count; };
        for (const Function* function : module_.functions) {
            rank_last(*function->head);
            Module::for_each_instruction(*function, rank_last);
        }
        nodes_.resize(count + 1);
    }

    /// Parameters may be one variable under several names.
    static Id cell_of(const Instruction& variable) {
        return variable.op == spv::OpVariable ? variable.result : variable.block->function->head->result;
    }

    /// The longest chain goes first, which keeps the fewest values waiting (Sethi and Ullman, 1970).
    bool goes_first(const Instruction* a, const Instruction* b) const {
        const uint32_t depth_a = nodes_[a->rank].depth, depth_b = nodes_[b->rank].depth;
        return depth_a != depth_b ? depth_a > depth_b : a->rank < b->rank;
    }

    void find_dependences(Instruction& one) {
        Node node{.run = run_, .next = static_cast<uint32_t>(before_.size())};
        const auto after = [&](Instruction& other) {
            if (nodes_[other.rank].run != run_) return;
            node.depth = std::max(node.depth, nodes_[other.rank].depth + 1);
            before_.push_back(&other);
        };
        one.for_each_id([&](Id id) { after(module_[id]); });
        if (const Instruction* read = one.op == spv::OpLoad ? module_[one.operands[0]].variable : nullptr) {
            if (Instruction* writer = last_writer_[cell_of(*read)]) after(*writer);
            readers_.add(cell_of(*read), one);
        }
        module_.for_each_written(one, [&](const Instruction& variable) {
            Instruction*& writer = last_writer_[cell_of(variable)];
            if (writer) after(*writer);
            writer = &one;
            readers_.drain(cell_of(variable), after);
        });
        node.end = static_cast<uint32_t>(before_.size());
        if (node.end - node.next > 1)
            std::sort(before_.begin() + node.next, before_.end(), [&](auto* a, auto* b) { return goes_first(a, b); });
        nodes_[one.rank] = node;
    }

    void reorder(std::span<Instruction*> run) {
        ++run_;
        before_.clear();
        for (Instruction* one : run) find_dependences(*one);
        for (Instruction* needed : before_) needed->marked = true;
        ends_.clear();
        for (Instruction* one : run) {
            if (!one->marked) ends_.push_back(one);
            one->marked = false;
        }
        std::sort(ends_.begin(), ends_.end(), [&](auto* a, auto* b) { return goes_first(a, b); });
        size_t placed = 0;
        for (stack_.assign(ends_.rbegin(), ends_.rend()); !stack_.empty();) {
            Node& node = nodes_[stack_.back()->rank];
            if (node.next < node.end) {
                stack_.push_back(before_[node.next++]);
                continue;
            }
            if (node.run) run[placed++] = stack_.back();
            node.run = 0;
            stack_.pop_back();
        }
    }

    Module& module_;
    Lists writers_, readers_;
    std::vector<Instruction*> last_writer_;  ///< By cell.
    std::vector<Node> nodes_;
    std::vector<Instruction*> stack_, before_, ends_;
    uint32_t run_ = 0;
};

}  // namespace

void schedule(Module& module) {
    Scheduler(module).run();
}

}  // namespace planish::canonical
