// Aggressive dead code elimination (Cytron et al., 1991, section 7.1): everything is dead until an effect is found to
// need it. Structured control flow makes control dependence a matter of nesting.
#include <algorithm>
#include <map>

#include "spirv/passes/canonical/steps.h"

namespace planish::spirv::canonical {
namespace {

class DeadCodeFinder {
public:
    explicit DeadCodeFinder(Graph& graph) : graph_(graph), needs_(graph), callers_(graph), written_(graph.bound()) {}

    bool run() {
        std::vector<Function*> called{graph_.functions[0]};
        std::vector<bool> seen(graph_.bound());
        for (size_t i = 0; i < called.size(); ++i) {
            survey(*called[i], [&](const Node& callee) {
                if (callee.op != spv::OpFunction) throw Malformed();
                if (!seen[callee.result]) called.push_back(callee.block->function);
                seen[callee.result] = true;
            });
        }
        for (const Node* call : calls_) {
            for_each_argument(*call, [&](const Node& argument, Node& parameter) {
                if (argument.variable && written_[parameter.result]) needs_.add(argument.variable->result, parameter);
            });
        }
        mark(*graph_.functions[0]->head);
        propagate();
        drop_parameters();
        sweep();
        return again_;
    }

private:
    const Function& callee_of(const Node& call) const { return *graph_[call.operands[0]].block->function; }

    template <typename Visit>
    void for_each_argument(const Node& call, Visit visit) const {
        const std::vector<Node*>& parameters = callee_of(call).parameters;
        if (call.operands.size() != 1 + parameters.size()) throw Malformed();
        for (size_t i = 0; i < parameters.size(); ++i) visit(graph_[call.operands[1 + i]], *parameters[i]);
    }

    /// Drops the stores to a local variable that a later store of the same block replaces unread.
    void drop_overwritten(Block& block) {
        overwritten_in_.resize(graph_.bound());
        bool dropped = false;
        for (auto at = block.code.rbegin(); at != block.code.rend(); ++at) {
            const Node& one = **at;
            const Node* target = one.op == spv::OpStore && !one.acts ? graph_[one.operands[0]].variable : nullptr;
            if (target && target->is_variable_in(spv::StorageClassFunction)) {
                if (overwritten_in_[target->result] == block.label) {
                    const spv::Op type = graph_.pointee(*target).op;
                    again_ |= type == spv::OpTypeBool || type == spv::OpTypeInt;  // It may be a constant now.
                    *at = nullptr;
                    dropped = true;
                } else if (one.operands[0] == target->result) {
                    overwritten_in_[target->result] = block.label;
                }
            } else if (one.op == spv::OpLoad || one.op == spv::OpFunctionCall || one.acts) {
                one.for_each_id([&](Id id) {
                    if (const Node* read = graph_[id].variable) overwritten_in_[read->result] = 0;
                });
            }
        }
        if (dropped) std::erase(block.code, nullptr);
    }

    /// Notes what each variable, construct and function will need if it is alive.
    template <typename Found>
    void survey(const Function& function, Found found_callee) {
        const Id self = function.head->result;
        const auto key = [&](const Block* header) { return header ? header->label : self; };
        for (Block* block : function.blocks) {
            if (!block->reached) continue;
            drop_overwritten(*block);
            for (Node* one : block->code) {
                if (one->acts) effects_.push_back(one);
                graph_.for_each_written(*one, [&](const Node& to) {
                    needs_.add(to.result, *one);
                    written_[to.result] = true;
                });
                if (one->op != spv::OpFunctionCall) continue;
                found_callee(graph_[one->operands[0]]);
                callers_.add(one->operands[0], *one);
                calls_.push_back(one);
            }
            Node& exit = *block->exit;
            if (exit.acts) effects_.push_back(&exit);
            if (exit.op == spv::OpReturn || exit.op == spv::OpReturnValue) needs_.add(self, exit);
            if (!block->merge || !graph_.block(block->merge->operands[0]).reached) needs_.add(key(block->parent), exit);
            // A break or a continue matters if the construct that it belongs to does.
            const Block* inside = block->merge ? block : block->parent;
            graph_.for_each_successor(*block, [&](const Block& next) {
                const Block* owner = &next == inside ? inside : next.merge_of ? next.merge_of : next.parent;
                if (owner != inside) needs_.add(key(owner), exit);
            });
        }
    }

    void mark(Node& one) {
        if (one.marked) return;
        one.marked = true;
        alive_.push_back(&one);
    }

    /// A construct is alive when its header's exit is.
    void follow(Node& one) {
        const bool is_private = one.variable == &one && !one.block;
        if (one.variable == &one || one.op == spv::OpFunction || one.op == spv::OpFunctionParameter) {
            needs_.drain(one.result, [&](Node& needed) { is_private ? effects_.push_back(&needed) : mark(needed); });
        }
        if (!one.block || one.op == spv::OpFunction) return;
        const Block& block = *one.block;
        if (&one == block.exit && block.merge) needs_.drain(block.label, [&](Node& needed) { mark(needed); });
        const Block* around = block.heads_loop() && &one != block.exit ? &block : block.parent;
        mark(around ? *around->exit : *block.function->head);
        if (one.op == spv::OpFunctionCall) {
            mark(*callee_of(one).head);
            // An argument is alive only when its parameter is.
            return for_each_argument(one, [&](Node& argument, const Node& parameter) {
                if (!argument.block && !argument.variable) return;
                parameter.marked ? mark(argument) : needs_.add(parameter.result, argument);
            });
        }
        one.for_each_id([&](Id id) {
            Node& operand = graph_[id];
            if (operand.op == spv::OpLabel) {
                if (one.op == spv::OpPhi && operand.block->exit) mark(*operand.block->exit);
            } else if (operand.block || operand.variable) {
                mark(operand);
            }
        });
    }

    void propagate() {
        for (size_t next = 0; next < alive_.size() || !effects_.empty();) {
            if (next < alive_.size()) {
                follow(*alive_[next++]);
                continue;
            }
            // An effect outlasts its function, so every call of that function is one too.
            Node& effect = *effects_.back();
            effects_.pop_back();
            mark(effect);
            callers_.drain(effect.block->function->head->result, [&](Node& call) { effects_.push_back(&call); });
        }
    }

    void drop_parameters() {
        for (Node* call : calls_) {
            const std::vector<Node*>& parameters = callee_of(*call).parameters;
            if (call->marked) call->keep_operands([&](size_t i) { return i == 0 || parameters[i - 1]->marked; });
        }
        for (Function* function : graph_.functions) {
            if (!function->head->marked ||
                !std::erase_if(function->parameters, [](const Node* one) { return !one->marked; }))
                continue;
            function->head->operands[1] = type_of(*function);
            again_ = true;
        }
    }

    Id type_of(const Function& function) {
        if (function_types_.empty()) {
            for (const Node* known : graph_.globals) {
                if (known->op == spv::OpTypeFunction)
                    function_types_[{known->operands.begin(), known->operands.end()}] = known->result;
            }
        }
        std::vector<Id> types{function.head->type};
        for (const Node* parameter : function.parameters) types.push_back(parameter->type);
        Id& id = function_types_[types];
        return id ? id : id = graph_.globals.emplace_back(&graph_.add(spv::OpTypeFunction, 0, types))->result;
    }

    void sweep() {
        again_ |= std::erase_if(graph_.functions, [](const Function* each) { return !each->head->marked; }) > 0;
        for (Function* function : graph_.functions) {
            std::erase_if(function->variables, [](const Node* one) { return !one->marked; });
            for (Block* block : function->blocks) {
                std::erase_if(block->code, [&](const Node* one) {
                    if (one->marked) return false;
                    const Node* read = one->op == spv::OpLoad ? graph_[one->operands[0]].variable : nullptr;
                    again_ |= one->op == spv::OpFunctionCall || (read && read->op == spv::OpVariable && read->marked);
                    return true;
                });
                if (!block->merge || block->exit->marked) continue;
                block->exit = &graph_.add(spv::OpBranch, 0, {block->merge->operands[0]});
                block->exit->block = block;
                block->merge = nullptr;
                again_ = true;
            }
        }
        for (Node* one : alive_) one->marked = false;
    }

    Graph& graph_;
    Lists needs_, callers_;
    std::vector<Node*> alive_, effects_, calls_;
    std::vector<bool> written_;  ///< By variable or parameter.
    std::map<std::vector<Id>, Id> function_types_;
    std::vector<Id> overwritten_in_;  ///< By variable: the block that stores it again before any read.
    bool again_ = false;
};

}  // namespace

bool drop_dead_code(Graph& graph) {
    return DeadCodeFinder(graph).run();
}

}  // namespace planish::spirv::canonical
