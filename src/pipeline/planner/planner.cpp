#include "pipeline/planner/planner.h"

namespace planish::pipeline {

Planner::Planner(Service& service, const backend::Device& device, std::unique_ptr<Policy> policy, bool interprets)
    : service_(service), interpreter_(interprets ? std::make_unique<InterpreterPlanner>(service, device) : nullptr) {
    set_policy(std::move(policy));
}

void Planner::set_policy(std::unique_ptr<Policy> policy) {
    policy_ = std::move(policy);
    prefers_own_ = policy_->rungs.front() == Rung::own;
}

Decision Planner::plan(const DrawDesc& draw) {
    // Only a pipeline with a draft has no build.
    if (!draw.own.build) return interpreter_->plan(draw, *policy_).value_or(Decision{Decision::end_drafts});
    Stall stall{.cause = StallCause::policy};
    for (const Rung rung : policy_->rungs) {
        std::optional<Decision> decision;
        switch (rung) {
        case Rung::own:
            if (draw.own.imminent()) return {Decision::take, {.cause = StallCause::link}, draw.key, &draw.own};
            break;
        case Rung::generic: decision = try_generic(draw.key); break;
        case Rung::interpreter:
            if (interpreter_) decision = interpreter_->plan(draw, *policy_);
            stall = interpreter_ ? interpreter_->refusal() : Stall{.cause = StallCause::interpreter_off};
            break;
        case Rung::skip:
            if (draw.expendable && !draw.own.imminent()) return {Decision::skip};
            break;
        }
        if (decision) return *decision;
    }
    return {Decision::take, std::move(stall), draw.key, &draw.own};
}

bool Planner::may_interpret(const Job& own) const {
    const bool has_rung = interpreter_ && std::ranges::count(policy_->rungs, Rung::interpreter) > 0;
    return has_rung && (!own.ready() || policy_->rungs.front() == Rung::interpreter);
}

std::optional<Decision> Planner::try_generic(const Key& key) {
    Key generic = key;
    // With every shader ready, what is missing is a whole pipeline, which another of the family may have caused.
    for (const bool all : {false, true}) {
        for (const Stage stage : graphics_stages) {
            const Shader* own = key.shaders[stage];
            if (own && own->generic && (all || policy_->replaces(*own))) generic.shaders[stage] = own->generic.get();
        }
        if (generic == key) continue;
        const Pipeline& found = service_.find(generic, Use::stand_in);
        if (found.error || !policy_->takes_generic(found)) break;
        return Decision{Decision::take_generic, {.cause = StallCause::link}, generic, &found};
    }
    return {};
}

}  // namespace planish::pipeline
