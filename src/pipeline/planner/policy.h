#pragma once

#include "pipeline/interpreter_builds.h"
#include "pipeline/planner/decision.h"

namespace planish::pipeline {

/// A way to make a draw. docs/stutter.md describes each.
enum class Rung : uint8_t { own, generic, interpreter, skip };

/// Which rungs a draw tries before it waits, and what each may cost.
class Policy {
public:
    using Wait = interpreter::Milliseconds;

    static std::unique_ptr<Policy> create(StallPolicy stalls, Force force);
    virtual ~Policy() = default;

    std::vector<Rung> rungs;

    /// Whether a shader's generic variant should stand in, and whether the pipeline that this gives will do.
    virtual bool replaces(const Shader& shader) const { return !shader.ready(); }
    virtual bool takes_generic(const Pipeline& generic) const { return generic.imminent(); }

    /// Why the interpreter is not worth a try.
    virtual std::optional<StallCause> rules_out(const interpreter::CostModel& model, const Pipeline& own,
                                                Wait wait) const;
    virtual bool affords_round_trip(const interpreter::CostModel& model, Wait wait) const {
        return model.affords_round_trip(wait);
    }
    virtual interpreter::Verdict judge(const interpreter::CostModel& model, const interpreter::Workload& work,
                                       Wait wait) const {
        return model.judge(work, wait);
    }
    /// Whether to pair a compiled shader with the interpreter. `gain` is nothing if the draw has no other way.
    virtual bool pairs(const Shader& compiled, std::optional<Wait> gain) const;
    virtual bool trusts(const InterpreterBuilds& builds, Stage stage, bool depth_tested) const {
        return builds.trusts(stage, depth_tested);
    }
    /// Null if it is still being translated.
    virtual Result<Shader*> find_build(InterpreterBuilds& builds, const interpreter::Interface& interface) const {
        return builds.find(interface, false);
    }
    /// Whether to take a pipeline of the interpreter's. `is_near` says that it is ready, or beats the draw's own.
    virtual bool takes_interpreter(bool is_near) const { return is_near; }
    /// Where the interpreter's work and the CPU's time are charged. Null for nowhere.
    virtual interpreter::CostModel* account(interpreter::CostModel& model) const { return &model; }
    /// Hears of each shader that was left compiled.
    virtual void note_refusal(Service& /*service*/, const Stall& /*refusal*/) const {}
};

}  // namespace planish::pipeline
