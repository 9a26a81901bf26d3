// Unrolling loops and specialising functions, only where that may make a texel offset or a resource constant.
#include "compiler/emit/emitter.h"

namespace planish::compiler {

std::vector<const double*> Emitter::count_rounds(const Stmt& loop, const Variable& counter, const double* first) {
    constexpr size_t most_rounds = 1024;  // fxc's limit for one loop, applied here to a whole nest.
    const Expr& step = *loop.step;
    const double*& current = homes_[counter.number].pinned;
    const Restore unpin(current, first);
    std::vector<const double*> values;
    while (current && values.size() * unrolled_rounds_ <= most_rounds) {
        values.push_back(current);
        const double* goes_on = known(*loop.expr);
        if (!goes_on) break;
        if (*goes_on == 0 || (loop.most_iterations && values.size() > loop.most_iterations)) return values;
        // A compound assignment reads the old value from a temporary.
        if (step.variable) homes_[step.variable->number].pinned = current;
        current = known(*step.operands[1]);
        if (step.variable) homes_[step.variable->number].pinned = nullptr;
    }
    return {};
}

bool Emitter::unroll(const Stmt& start, const Stmt& loop) {
    if (!program_.needs_unrolling || !spirv_.reachable() || !constant_users_.includes(loop)) return false;
    const Variable* counter = counter_of(loop);
    const Expr* first = counter ? value_given(start, *counter) : nullptr;
    if (!first) return false;
    const std::vector<const double*> values = count_rounds(loop, *counter, known(*first));
    if (values.empty()) return false;

    const Descent descent(*this, loop.location);
    const Restore rounds(unrolled_rounds_, unrolled_rounds_ * (values.size() - 1));
    const auto write_rounds = [&] {
        for (size_t i = 0; i + 1 < values.size() && spirv_.reachable(); ++i) {
            const Restore pin(homes_[counter->number].pinned, values[i]);
            statement(*loop.children[0]);
            if (spirv_.reachable()) store(home_of(*counter), {counter->type, constant(counter->type, values[i + 1])});
        }
    };
    if (!has_break(loop)) {
        write_rounds();
        return true;
    }

    // A loop that runs once gives `break` somewhere to go.
    const Id header = spirv_.new_id(), body = spirv_.new_id(), again = spirv_.new_id(), merge = spirv_.new_id();
    spirv_.terminate(spv::OpBranch, {header});
    spirv_.label(header);
    spirv_.act(spv::OpLoopMerge, {merge, again, spv::LoopControlMaskNone});
    spirv_.terminate(spv::OpBranch, {body});
    spirv_.label(body);
    bool leaves = false;
    const Restore break_target(frame_->break_target, merge);
    const Restore broke(frame_->breaks, &leaves);
    in_region(false, write_rounds);
    leaves |= spirv_.reachable();
    spirv_.terminate(spv::OpBranch, {merge});
    spirv_.label(again);
    spirv_.terminate(spv::OpBranch, {header});
    open_merge(merge, leaves);
    return true;
}

std::vector<const double*> Emitter::constant_arguments(const Expr& call) {
    std::vector<const double*> constants;
    if (!program_.needs_unrolling || !constant_users_.includes(*call.function)) return constants;
    for (size_t i = 0; i < call.operands.size(); ++i) {
        const Variable& parameter = *call.function->parameters[i];
        constants.push_back(parameter.assigned || parameter.is_output() ? nullptr : known(*call.operands[i]));
    }
    return constants;
}

}  // namespace planish::compiler
