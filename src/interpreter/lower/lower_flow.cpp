// Calls, branches and loops. Each block runs once for all the lanes that reach it, and where lanes meet again their
// variables are merged by selects.
#include <algorithm>

#include "interpreter/lower/lowering.h"

namespace planish::interpreter {
namespace {

/// Copying or comparing this many cells takes as long as one instruction.
constexpr size_t cells_per_step = 32;

uint32_t order_of(const Block* block) {
    return block ? block->order : none;
}

}  // namespace

Lowering::Lowering(const Analysis& analysis, Dataflow& dataflow)
    : analysis_(analysis), dataflow_(dataflow), graph_(dataflow.graph), slots_(analysis.bound()) {
    scalars_.reserve(size_t{2} * analysis.bound());
    pointers_.reserve(analysis.bound() / 2);
}

void Lowering::run() {
    for (const Instruction global : analysis_.module.globals) {
        if (global.type && global.op != spv::OpExtInst) execute(global);
    }
    if (run_function(analysis_.function(analysis_.module.entry_function()))) write_outputs();
}

void Lowering::charge(size_t steps) {
    steps_ += steps;
    if (steps_ > limits::steps) refuse_heavy("unrolling it takes more than {} steps", limits::steps);
}

bool Lowering::run_function(const Function& function) {
    if (++depth_ > limits::call_depth) refuse("its calls nest deeper than {}", limits::call_depth);
    const uint32_t path = state_.path;
    Frame frame{add_cells(function.cells)};
    Frame* const caller = std::exchange(frame_, &frame);
    bool returns = false;
    for (run_block(analysis_.blocks[function.first_block]); !frame.arrivals.empty() && !returns;) {
        charge(frame.arrivals.size() / cells_per_step);
        const Block* const next =
            std::min_element(frame.arrivals.begin(), frame.arrivals.end(), [](const Arrival& a, const Arrival& b) {
                return order_of(a.block) < order_of(b.block);
            })->block;
        state_ = gather_arrivals(next);
        returns = !next;
        if (next) run_block(*next);
    }
    // Lanes that did not come back were discarded, so nothing that they go on to compute matters.
    state_.path = path;
    state_.cells.resize(frame.first_cell + function.result_cells);
    frame_ = caller;
    --depth_;
    return returns;
}

bool Lowering::call(const Instruction& instruction) {
    const Function& function = analysis_.function(instruction[0]);
    for (uint32_t i = 0; i < function.parameters.size(); ++i) slots_[function.parameters[i]] = slot(instruction[1 + i]);
    const auto result = static_cast<uint32_t>(state_.cells.size());
    if (!run_function(function)) return false;
    define_from_cells(instruction.result, result);
    state_.cells.resize(result);
    return true;
}

void Lowering::run_block(const Block& block) {
    charge(1 + block.end - block.first + block.carried.size());
    std::vector<Loop>& loops = frame_->loops;
    while (!loops.empty() && analysis_.block(loops.back().header->merge).order <= block.order) loops.pop_back();
    if (block.continue_target && (loops.empty() || loops.back().header != &block)) loops.push_back({&block});
    for (const Id id : block.carried) {
        if (analysis_[analysis_[id].type].scalars) define_from_cells(id, frame_->first_cell + analysis_[id].cell);
    }
    for (uint32_t at = block.first; at < block.end; ++at) {
        const Instruction& instruction = analysis_.instructions[at];
        if (instruction.op != spv::OpFunctionCall) {
            execute(instruction);
        } else if (!call(instruction)) {
            return;
        }
    }
    finish_block(block, analysis_.instructions[block.end]);
}

void Lowering::finish_block(const Block& block, const Instruction& terminator) {
    switch (terminator.op) {
    case spv::OpBranch: return jump(block, terminator[0], std::move(state_));
    case spv::OpBranchConditional: {
        const Value condition = scalar(terminator[0]);
        if (!frame_->loops.empty() && graph_.known(condition)) {
            Loop& loop = frame_->loops.back();
            loop.counted |= terminator[1] == loop.header->merge || terminator[2] == loop.header->merge;
        }
        if (fork(block, condition, terminator[1])) jump(block, terminator[2], std::move(state_));
        return;
    }
    case spv::OpSwitch:
        for (uint32_t i = 2; i < terminator.operands.size(); i += 2) {
            const Vector matches = graph_.apply(Op::int_equal, scalar(terminator[0]), graph_.constant(terminator[i]));
            if (!fork(block, matches[0], terminator[i + 1])) return;
        }
        return jump(block, terminator[1], std::move(state_));
    case spv::OpReturnValue: copy_to_cells(terminator[0], state_.cells, frame_->first_cell); [[fallthrough]];
    case spv::OpReturn:
        for (Loop& loop : frame_->loops) loop.exit = std::max(loop.exit, graph_[paths_[state_.path].condition].rate);
        return frame_->arrivals.push_back({nullptr, std::move(state_)});
    case spv::OpKill:
    case spv::OpTerminateInvocation: return discard();
    default: return;
    }
}

bool Lowering::fork(const Block& from, Value condition, Id target) {
    charge(1);
    if (const std::optional<bool> holds = graph_.decide(condition)) {
        if (*holds) jump(from, target, std::move(state_));
        return !*holds;
    }
    charge(state_.cells.size() / cells_per_step);
    jump(from, target, {narrow(state_.path, condition), state_.cells});
    graph_.begin_group();
    state_.path = narrow(state_.path, graph_.invert(condition));
    return true;
}

void Lowering::jump(const Block& from, Id target, State state) {
    const Block& to = analysis_.block(target);
    if (to.order <= from.order && !repeat(to)) return;
    for (const Instruction* phi = &analysis_.instructions[to.first]; phi->op == spv::OpPhi; ++phi) {
        charge(phi->operands.size() / 4);
        for (uint32_t i = 0; i < phi->operands.size(); i += 2) {
            if ((*phi)[i + 1] == from.label)
                copy_to_cells((*phi)[i], state.cells, frame_->first_cell + analysis_[phi->result].cell);
        }
    }
    if (!to.ends_loop || to.order <= from.order) return frame_->arrivals.push_back({&to, std::move(state)});

    require_valid(!frame_->loops.empty());
    Loop& loop = frame_->loops.back();
    loop.exit = std::max(loop.exit, graph_[paths_[state.path].condition].rate);
    const bool left_before = std::any_of(frame_->arrivals.begin(), frame_->arrivals.end(),
                                         [&](const Arrival& arrival) { return arrival.block == &to; });
    for (const Id id : to.carried) {
        copy_to_cells(id, state.cells, frame_->first_cell + analysis_[id].cell);
        if (left_before && spirv::is_access_chain(analysis_[id].op) && analysis_[id].followed)
            refuse("it keeps a pointer from inside a loop");
    }
    // Merging as lanes leave keeps one copy of the variables in registers, and not one for each round.
    if (left_before) merge(state, gather_arrivals(&to));
    frame_->arrivals.push_back({&to, std::move(state)});
}

bool Lowering::repeat(const Block& header) {
    require_valid(!frame_->loops.empty() && frame_->loops.back().header == &header);
    Loop& loop = frame_->loops.back();
    if (loop.exit == Rate::uniform && !loop.counted) {
        dataflow_.bounded = false;
        return false;
    }
    if (loop.exit == Rate::varying && ++loop.open_rounds == limits::open_rounds) {
        if (loop.counted) refuse_heavy("a loop may run {} rounds or more", limits::open_rounds);
        throw Refusal{"a loop has no bound that is known before the draw", StallCause::unbounded_loop};
    }
    loop.counted = false;
    loop.exit = Rate::constant;
    return true;
}

Lowering::State Lowering::gather_arrivals(const Block* block) {
    std::vector<Arrival>& arrivals = frame_->arrivals;
    std::optional<State> gathered;
    // The latest come from the innermost branch, so in this order each meets its sibling.
    for (size_t i = arrivals.size(); i-- > 0;) {
        if (arrivals[i].block != block) continue;
        if (gathered) {
            merge(*gathered, arrivals[i].state);
        } else {
            gathered = std::move(arrivals[i].state);
        }
        arrivals.erase(arrivals.begin() + static_cast<ptrdiff_t>(i));
    }
    return std::move(gathered).value();
}

void Lowering::merge(State& into, const State& other) {
    charge(into.cells.size() / cells_per_step);
    uint32_t ancestor = into.path;
    for (uint32_t second = other.path; ancestor != second;) {
        uint32_t& deeper = paths_[ancestor].depth > paths_[second].depth ? ancestor : second;
        deeper = paths_[deeper].parent;
    }
    const Value mine = condition_of(into.path, ancestor), theirs = condition_of(other.path, ancestor);
    const bool by_mine = paths_[into.path].depth < paths_[other.path].depth;
    graph_.begin_group();
    for (size_t i = 0; i < into.cells.size(); ++i) {
        Value& cell = into.cells[i];
        if (cell == other.cells[i]) continue;
        cell = by_mine ? graph_.scalar(Op::select, mine, cell, other.cells[i])
                       : graph_.scalar(Op::select, theirs, other.cells[i], cell);
    }
    graph_.begin_group();
    into.path = narrow(ancestor, graph_.either(mine, theirs));
}

uint32_t Lowering::narrow(uint32_t path, Value condition) {
    if (condition == fixed::truth) return path;
    paths_.push_back({path, paths_[path].depth + 1, condition, path, condition});
    return static_cast<uint32_t>(paths_.size() - 1);
}

/// Holds in the lanes of a path, among those of its ancestor.
Value Lowering::condition_of(uint32_t path, uint32_t ancestor) {
    std::vector<uint32_t> unknown;
    for (; path != ancestor && paths_[path].since != ancestor; path = paths_[path].parent) unknown.push_back(path);
    charge(unknown.size() + (paths_[path].depth - paths_[ancestor].depth) / cells_per_step);
    Value condition = path == ancestor ? fixed::truth : paths_[path].whole_condition;
    for (; !unknown.empty(); unknown.pop_back()) {
        Path& next = paths_[unknown.back()];
        graph_.begin_group();
        next.whole_condition = condition = graph_.both(condition, next.condition);
        next.since = ancestor;
    }
    return condition;
}

void Lowering::discard() {
    const Value here = condition_of(state_.path, 0);
    graph_.begin_group();
    dataflow_.discard = graph_.either(dataflow_.discard, here);
}

}  // namespace planish::interpreter
