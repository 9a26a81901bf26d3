// Instructions with effects keep their places. Between two of them, the order is made anew from the dependences alone,
// so that it does not matter which of two independent declarations the author wrote first.
#include <algorithm>

#include "spirv/passes/canonical/steps.h"

namespace planish::spirv::canonical {
namespace {

class Scheduler {
public:
    explicit Scheduler(Graph& graph) : graph_(graph), writers_(graph), readers_(graph), last_writer_(graph.bound()) {}

    void run() {
        pin();
        rank();
        const auto by_rank = [](const Node* a, const Node* b) { return a->rank < b->rank; };
        std::sort(graph_.functions.begin(), graph_.functions.end(),
                  [&](const Function* a, const Function* b) { return by_rank(a->head, b->head); });
        for (Function* function : graph_.functions) {
            std::sort(function->variables.begin(), function->variables.end(), by_rank);
            for (Block* block : function->blocks) {
                auto from = std::find_if(block->code.begin(), block->code.end(),
                                         [](const Node* one) { return one->op != spv::OpPhi; });
                std::sort(block->code.begin(), from, by_rank);
                while (from != block->code.end()) {
                    const auto to = std::find_if(from, block->code.end(), [](const Node* one) { return one->acts; });
                    if (to - from > 1) reorder({from, to});
                    from = to + (to != block->code.end());
                }
            }
        }
    }

private:
    /// What the order within a run depends on, by rank.
    struct Dependences {
        uint32_t run = 0;            ///< The run in which it is still to be placed.
        uint32_t depth = 0;          ///< The longest chain of its run that leads to it.
        uint32_t next = 0, end = 0;  ///< Its range of `before_`.
    };

    /// Globals tie the order of calls to the order of everything else, so here they count as effects, except where the
    /// entry point names them itself.
    void pin() {
        Lists callers(graph_);
        std::vector<const Function*> acting;
        for (const Function* function : graph_.functions) {
            const bool is_entry = function == graph_.functions[0];
            bool acts = false;
            Graph::for_each_node(*function, [&](Node& one) {
                if (one.op == spv::OpFunctionCall) callers.add(one.operands[0], one);
                const Node* read = one.op == spv::OpLoad ? graph_[one.operands[0]].variable : nullptr;
                acts |= read && !read->block;
                graph_.for_each_written(one, [&](const Node& variable) {
                    one.acts |= !variable.block && (!is_entry || one.op == spv::OpFunctionCall);
                    if (variable.block || is_entry) writers_.add(variable.result, one);
                });
                acts |= one.acts;
            });
            if (acts) acting.push_back(function);
        }
        for (size_t i = 0; i < acting.size(); ++i) {
            callers.drain(acting[i]->head->result, [&](Node& call) {
                call.acts = true;
                acting.push_back(call.block->function);
            });
        }
    }

    /// Numbers everything depth first, from the effects to what they need.
    void rank() {
        uint32_t count = 0;
        for (stack_.push_back(graph_.functions[0]->head); !stack_.empty();) {
            Node& one = *stack_.back();
            stack_.pop_back();
            if (one.rank) continue;
            one.rank = ++count;
            const auto first = static_cast<ptrdiff_t>(stack_.size());
            if (one.op == spv::OpFunction) {
                const Function& function = *one.block->function;
                Graph::for_each_node(function, [&](Node& each) {
                    if (each.acts || &each == each.block->exit) stack_.push_back(&each);
                });
                stack_.insert(stack_.end(), function.parameters.begin(), function.parameters.end());
            } else if (one.variable == &one) {
                writers_.drain(one.result, [&](Node& writer) { stack_.push_back(&writer); });
            } else {
                one.for_each_id([&](Id id) {
                    Node& operand = graph_[id];
                    if ((operand.block || operand.variable) && operand.op != spv::OpLabel) stack_.push_back(&operand);
                });
            }
            std::reverse(stack_.begin() + first, stack_.end());
        }
        // Dead code that is left when the rounds run out.
        const auto rank_last = [&](Node& one) { one.rank = one.rank ? one.rank : ++count; };
        for (const Function* function : graph_.functions) {
            rank_last(*function->head);
            Graph::for_each_node(*function, rank_last);
        }
        dependences_.resize(count + 1);
    }

    /// Parameters may be one variable under several names.
    static Id cell_of(const Node& variable) {
        return variable.op == spv::OpVariable ? variable.result : variable.block->function->head->result;
    }

    /// The longest chain goes first, which keeps the fewest values waiting (Sethi and Ullman, 1970).
    bool goes_first(const Node* a, const Node* b) const {
        const uint32_t depth_a = dependences_[a->rank].depth, depth_b = dependences_[b->rank].depth;
        return depth_a != depth_b ? depth_a > depth_b : a->rank < b->rank;
    }

    void find_dependences(Node& one) {
        Dependences own{.run = run_, .next = static_cast<uint32_t>(before_.size())};
        const auto after = [&](Node& other) {
            if (dependences_[other.rank].run != run_) return;
            own.depth = std::max(own.depth, dependences_[other.rank].depth + 1);
            before_.push_back(&other);
        };
        one.for_each_id([&](Id id) { after(graph_[id]); });
        if (const Node* read = one.op == spv::OpLoad ? graph_[one.operands[0]].variable : nullptr) {
            if (Node* writer = last_writer_[cell_of(*read)]) after(*writer);
            readers_.add(cell_of(*read), one);
        }
        graph_.for_each_written(one, [&](const Node& variable) {
            Node*& writer = last_writer_[cell_of(variable)];
            if (writer) after(*writer);
            writer = &one;
            readers_.drain(cell_of(variable), after);
        });
        own.end = static_cast<uint32_t>(before_.size());
        if (own.end - own.next > 1)
            std::sort(before_.begin() + own.next, before_.end(), [&](auto* a, auto* b) { return goes_first(a, b); });
        dependences_[one.rank] = own;
    }

    void reorder(std::span<Node*> run) {
        ++run_;
        before_.clear();
        for (Node* one : run) find_dependences(*one);
        for (Node* needed : before_) needed->marked = true;
        ends_.clear();
        for (Node* one : run) {
            if (!one->marked) ends_.push_back(one);
            one->marked = false;
        }
        std::sort(ends_.begin(), ends_.end(), [&](auto* a, auto* b) { return goes_first(a, b); });
        size_t placed = 0;
        for (stack_.assign(ends_.rbegin(), ends_.rend()); !stack_.empty();) {
            Dependences& own = dependences_[stack_.back()->rank];
            if (own.next < own.end) {
                stack_.push_back(before_[own.next++]);
                continue;
            }
            if (own.run) run[placed++] = stack_.back();
            own.run = 0;
            stack_.pop_back();
        }
    }

    Graph& graph_;
    Lists writers_, readers_;
    std::vector<Node*> last_writer_;  ///< By cell.
    std::vector<Dependences> dependences_;
    std::vector<Node*> stack_, before_, ends_;
    uint32_t run_ = 0;
};

}  // namespace

void schedule(Graph& graph) {
    Scheduler(graph).run();
}

}  // namespace planish::spirv::canonical
