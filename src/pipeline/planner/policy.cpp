#include "pipeline/planner/policy.h"

namespace planish::pipeline {
namespace {

using interpreter::CostModel;

/// Above this, a stage is worth a build of the interpreter that pairs with its compiled code.
constexpr std::chrono::milliseconds worth_pairing{1};

class ForcedGeneric final : public Policy {
    bool replaces(const Shader&) const override { return true; }
    bool takes_generic(const Pipeline&) const override { return true; }
};

/// It waits for whatever the interpreter needs, and minds no cost.
class ForcedInterpreter final : public Policy {
    std::optional<StallCause> rules_out(const CostModel&, const Pipeline&, Wait) const override { return {}; }
    bool affords_round_trip(const CostModel&, Wait) const override { return true; }
    interpreter::Verdict judge(const CostModel&, const interpreter::Workload&, Wait) const override {
        return interpreter::Verdict::interpret;
    }
    bool pairs(const Shader&, std::optional<Wait> gain) const override { return !gain; }
    bool trusts(const InterpreterBuilds&, Stage, bool) const override { return true; }
    Result<Shader*> find_build(InterpreterBuilds& builds, const interpreter::Interface& interface) const override {
        return builds.find(interface, true);
    }
    bool takes_interpreter(bool) const override { return true; }
    CostModel* account(CostModel&) const override { return nullptr; }
    /// Nothing need wait, so the report lists the shader as a stall of no length.
    void note_refusal(Service& service, const Stall& refusal) const override { service.add_stall(refusal); }
};

}  // namespace

std::unique_ptr<Policy> Policy::create(StallPolicy stalls, Force force) {
    std::unique_ptr<Policy> policy = std::make_unique<Policy>();
    if (force == Force::generic) policy = std::make_unique<ForcedGeneric>();
    if (force == Force::interpreter) policy = std::make_unique<ForcedInterpreter>();
    std::vector<Rung>& rungs = policy->rungs;
    if (force != Force::none) rungs.push_back(force == Force::generic ? Rung::generic : Rung::interpreter);
    if (force != Force::interpreter) rungs.push_back(Rung::own);
    if (force != Force::interpreter && stalls != StallPolicy::wait)
        rungs.insert(rungs.end(), {Rung::generic, Rung::interpreter});
    if (stalls == StallPolicy::skip) rungs.push_back(Rung::skip);
    return policy;
}

std::optional<StallCause> Policy::rules_out(const CostModel& model, const Pipeline& own, Wait wait) const {
    // Once an earlier draw waits for a pipeline, it is free to those that follow.
    if (own.build && own.build->promised) return StallCause::link;
    if (!model.has_budget(wait)) return StallCause::over_budget;
    return {};
}

bool Policy::pairs(const Shader& compiled, std::optional<Wait> gain) const {
    return !compiled.is_draft() && compiled.ready() && (!gain || *gain >= worth_pairing);
}

}  // namespace planish::pipeline
