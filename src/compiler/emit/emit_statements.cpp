// Statements and structured control flow.
#include "compiler/emit/emitter.h"

namespace planish::compiler {

void Emitter::statement(const Stmt& stmt) {
    const Descent descent(*this, stmt.location);
    if (stmt.kind == StmtKind::declare) return declaration(*stmt.variable);
    if (stmt.kind == StmtKind::block) {
        const Stmt* previous = nullptr;
        for (const Stmt* child : stmt.children) {
            const bool unrolled = previous && child->kind == StmtKind::loop && unroll(*previous, *child);
            if (!unrolled) statement(*child);
            previous = child;
        }
    }
    if (!spirv_.reachable()) return;
    switch (stmt.kind) {
    case StmtKind::expression: value(*stmt.expr); break;
    case StmtKind::if_: {
        const auto side = [&](size_t i) {
            return i < stmt.children.size() ? std::function<void()>([&, i] { statement(*stmt.children[i]); }) : nullptr;
        };
        if (const double* decided = known(*stmt.expr)) {
            if (const auto taken = side(*decided == 0)) taken();
        } else {
            branch(value(*stmt.expr).id, stmt.hint, side(0), side(1));
        }
        break;
    }
    case StmtKind::loop: loop(stmt); break;
    case StmtKind::switch_: switch_(stmt); break;
    case StmtKind::break_:
        *frame_->breaks = true;
        spirv_.terminate(spv::OpBranch, {frame_->break_target});
        break;
    case StmtKind::continue_:
        *frame_->continues = true;
        spirv_.terminate(spv::OpBranch, {frame_->continue_target});
        break;
    case StmtKind::return_: return_(stmt.expr ? value(*stmt.expr) : Value{void_type()}); break;
    case StmtKind::discard: discard(); break;
    case StmtKind::kill: spirv_.terminate(spv::OpKill); break;
    default: break;
    }
}

/// A later case of a switch can name a variable whose declaration is never reached, so that too is declared.
void Emitter::declaration(const Variable& variable) {
    const Expr* initializer = variable.initializer;
    if (initializer && initializer->values && (variable.modifiers & modifier::const_)) return;
    // As in fxc, a resource that only an unused variable reads takes no register.
    if (!variable.named && !(initializer && initializer->acts)) return;
    const Place& home = declare(variable, spv::StorageClassFunction);
    if (!spirv_.reachable()) return;
    homes_[variable.number].known = initializer && !variable.assigned ? known(*initializer) : nullptr;
    store(home, initializer ? value(*initializer) : zero(variable.type));
}

void Emitter::open_merge(Id label, bool reached) {
    spirv_.label(label);
    if (!reached) spirv_.terminate(spv::OpUnreachable);
}

void Emitter::branch(Id condition, Hint hint, const std::function<void()>& yes, const std::function<void()>& no) {
    const Id merge = spirv_.new_id(), labels[] = {spirv_.new_id(), no ? spirv_.new_id() : merge};
    spirv_.act(spv::OpSelectionMerge, {merge, hint == Hint::keep     ? spv::SelectionControlDontFlattenMask
                                              : hint == Hint::expand ? spv::SelectionControlFlattenMask
                                                                     : spv::SelectionControlMaskNone});
    spirv_.terminate(spv::OpBranchConditional, {condition, labels[0], labels[1]});
    std::array<bool, 2> reached{false, !no};
    Forks forks;
    for (size_t side = 0; side < (no ? 2 : 1); ++side) {
        spirv_.label(labels[side]);
        in_fork(side, forks, side ? no : yes);
        reached[side] = spirv_.reachable();
        spirv_.terminate(spv::OpBranch, {merge});
    }
    open_merge(merge, reached[0] || reached[1]);
    join_forks(condition, forks, reached);
}

void Emitter::loop(const Stmt& stmt) {
    const double* decided = stmt.expr && !stmt.tests_last ? known(*stmt.expr) : nullptr;
    if (decided && *decided == 0) return;
    const Id header = spirv_.new_id(), start = spirv_.new_id(), step = spirv_.new_id(), merge = spirv_.new_id();
    const Type* uint = scalar_type(Scalar::uint32);
    const Type* boolean = scalar_type(Scalar::boolean);
    const Id rounds = stmt.most_iterations ? spirv_.local(type_of(uint)) : 0;
    if (rounds) spirv_.act(spv::OpStore, {rounds, uint_constant(0)});
    spirv_.terminate(spv::OpBranch, {header});
    spirv_.label(header);
    spirv_.act(spv::OpLoopMerge, {merge, step,
                                  stmt.hint == Hint::expand ? spv::LoopControlUnrollMask
                                  : stmt.hint == Hint::keep ? spv::LoopControlDontUnrollMask
                                                            : spv::LoopControlMaskNone});
    spirv_.terminate(spv::OpBranch, {start});
    spirv_.label(start);

    bool breaks = false, continues = false;
    const auto go_on_while = [&](Id condition, Id target) {
        breaks = true;
        spirv_.terminate(spv::OpBranchConditional, {condition, target, merge});
    };
    const auto test_first = [&](Id condition) {
        const Id next = spirv_.new_id();
        go_on_while(condition, next);
        spirv_.label(next);
    };
    const bool tested = stmt.expr && !(stmt.expr->values && *stmt.expr->values != 0);
    const Restore break_target(frame_->break_target, merge), continue_target(frame_->continue_target, step);
    const Restore broke(frame_->breaks, &breaks), continued(frame_->continues, &continues);
    in_region(true, [&] {
        if (rounds) {
            const Id done = spirv_.op(spv::OpLoad, type_of(uint), {rounds});
            spirv_.act(spv::OpStore, {rounds, uint_op(spv::OpIAdd, done, uint_constant(1))});
            test_first(binary(Tok::less, boolean, {uint, done}, {uint, uint_constant(stmt.most_iterations)}).id);
        }
        if (tested && !stmt.tests_last) test_first(value(*stmt.expr).id);
        statement(*stmt.children[0]);
        continues |= spirv_.reachable();
        spirv_.terminate(spv::OpBranch, {step});
        spirv_.label(step);
        if (continues && stmt.step) value(*stmt.step);
        if (continues && tested && stmt.tests_last) go_on_while(value(*stmt.expr).id, header);
        spirv_.terminate(spv::OpBranch, {header});
    });
    open_merge(merge, breaks);
}

void Emitter::switch_(const Stmt& stmt) {
    const Id merge = spirv_.new_id();
    std::vector<uint32_t> operands{value(*stmt.expr).id, merge};
    std::vector<Id> labels(stmt.children.size());
    for (size_t i = 0; i < labels.size(); ++i) {
        const Stmt& child = *stmt.children[i];
        if (child.kind != StmtKind::case_) continue;
        labels[i] = i && labels[i - 1] ? labels[i - 1] : spirv_.new_id();
        if (child.expr) {
            operands.insert(operands.end(),
                            {static_cast<uint32_t>(static_cast<int64_t>(*child.expr->values)), labels[i]});
        } else {
            operands[1] = labels[i];
        }
    }
    spirv_.act(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
    spirv_.terminate(spv::OpSwitch, operands);

    bool breaks = operands[1] == merge;
    const Restore break_target(frame_->break_target, merge);
    const Restore broke(frame_->breaks, &breaks);
    for (size_t i = 0; i < labels.size();) {
        spirv_.label(labels[i]);
        while (i < labels.size() && labels[i]) ++i;
        in_region(false, [&] {
            for (; i < labels.size() && !labels[i]; ++i) statement(*stmt.children[i]);
        });
        // Only GLSL lets a case run on into the next.
        const bool falls_through = linked_ && i < labels.size();
        breaks |= spirv_.reachable() && !falls_through;
        spirv_.terminate(spv::OpBranch, {falls_through ? labels[i] : merge});
    }
    open_merge(merge, breaks);
}

}  // namespace planish::compiler
