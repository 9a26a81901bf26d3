#pragma once

#include "pipeline/planner/interpreter_planner.h"

namespace planish::pipeline {

/// The stutter ladder: decides how a draw is made when its own pipeline is not ready. It starts compiles, but records
/// nothing. For the context's thread.
class Planner {
public:
    Planner(Service& service, const backend::Device& device, std::unique_ptr<Policy> policy, bool interprets);

    /// The draw's own pipeline has no error.
    Decision plan(const DrawDesc& draw);
    /// Whether a dispatch with this compile is worth describing, and then how to interpret it, if at all.
    bool may_interpret(const Job& own) const;
    std::optional<InterpretedDispatch> plan(const DispatchDesc& dispatch) {
        return interpreter_->plan(dispatch, *policy_);
    }

    void set_policy(std::unique_ptr<Policy> policy);
    /// Whether a draw whose own pipeline is ready can take it without asking.
    bool prefers_own() const { return prefers_own_; }
    /// Null if the interpreter is off.
    InterpreterPlanner* interpreter() { return interpreter_.get(); }

private:
    std::optional<Decision> try_generic(const Key& key);

    Service& service_;
    std::unique_ptr<Policy> policy_;
    bool prefers_own_ = true;
    std::unique_ptr<InterpreterPlanner> interpreter_;
};

}  // namespace planish::pipeline
