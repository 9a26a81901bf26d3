#include "interpreter/bytecode/schedule.h"

#include <algorithm>

#include "interpreter/lower/refusal.h"

namespace planish::interpreter {
namespace {

/// How far back a lane may move to fill an instruction. Further would keep more registers alive.
constexpr uint32_t packing_window = 12;

[[noreturn]] void refuse_function_of_constants(Op function) {
    throw Refusal{fmt::format(
        "it takes '{}' of a constant in a variable, parameter or loop counter, which each driver rounds in its own way",
        facts_of(function).name)};
}

class Scheduler {
public:
    Scheduler(const Graph& graph, std::span<const Value> roots) : graph_(graph), ready_(graph.size()) {
        const std::vector<uint8_t> live = find_live(graph, roots);
        for (Value value = 0; value < graph.size(); ++value) {
            const Op op = graph[value].op;
            if (!live[value] || !graph.varies(value) || op >= Op::input) continue;
            if (op == Op::unknown) refuse_function_of_constants(static_cast<Op>(graph[value].immediate()));
            takes_vectors(op) ? add_whole(value) : add_lane(select_lane(value), graph[value].group);
        }
        flush();
        for (const Value root : roots) move_to_register(root);
        flush();
    }

    std::vector<Scheduled> take() {
        for (Scheduled& one : code_) {
            for (uint32_t lane = one.lanes; lane < 4; ++lane) copy_lane(one, lane - 1, one, lane);
            if (!takes_vectors(one.op)) one.widths.fill(one.lanes);
        }
        return std::move(code_);
    }

private:
    static void copy_lane(const Scheduled& from, uint32_t source, Scheduled& to, uint32_t lane) {
        to.results[lane] = from.results[source];
        for (uint32_t i = 0; i < 3; ++i) to.operands[i][lane] = from.operands[i][source];
    }

    static bool can_join(const Scheduled& a, const Scheduled& b) {
        return a.op == b.op && a.in_registers == b.in_registers && a.immediate == b.immediate && a.lanes + b.lanes <= 4;
    }

    static void join(Scheduled& to, const Scheduled& from) {
        for (uint32_t lane = 0; lane < from.lanes; ++lane) copy_lane(from, lane, to, to.lanes++);
    }

    Scheduled make_lane(Op op, Value result, std::array<Value, 3> operands, uint32_t immediate = 0) const {
        Scheduled lane{op, 1, 0, immediate, {result}};
        for (uint32_t i = 0; i < 3; ++i) {
            lane.operands[i][0] = operands[i];
            lane.in_registers |= graph_.varies(operands[i]) << i;
        }
        return lane;
    }

    /// Sums, differences and products all become multiply-adds, so that they pack together.
    Scheduled select_lane(Value value) const {
        const Node& node = graph_[value];
        const Value a = node.operands[0], b = node.operands[1];
        switch (node.op) {
        case Op::multiply: return make_lane(Op::mad, value, {a, b, fixed::minus_zero});
        case Op::add: return make_lane(Op::mad, value, {a, fixed::one, b});
        case Op::subtract: return make_lane(Op::mad, value, {b, fixed::minus_one, a});
        default: return make_lane(node.op, value, {a, b, node.operands[2]}, node.immediate());
        }
    }

    void add_lane(const Scheduled& lane, uint16_t group) {
        const auto in_bundle = [&](const Scheduled::Lanes& operand) {
            return std::count(bundle_.results.begin(), bundle_.results.begin() + bundle_.lanes, operand[0]) != 0;
        };
        if (group != group_ || !can_join(bundle_, lane) ||
            std::any_of(lane.operands.begin(), lane.operands.end(), in_bundle))
            flush();
        group_ = group;
        if (bundle_.lanes) return join(bundle_, lane);
        bundle_ = lane;
    }

    /// Puts the bundle in the spare lanes of a recent instruction that runs after its operands, or else in a new one.
    void flush() {
        if (!bundle_.lanes) return;
        auto at = static_cast<uint32_t>(code_.size());
        uint32_t earliest = at - std::min(at, packing_window);
        for (uint32_t i = 0; i < 3; ++i) {
            for (uint32_t lane = 0; (bundle_.in_registers >> i & 1) && lane < bundle_.lanes; ++lane)
                earliest = std::max(earliest, ready_[bundle_.operands[i][lane]]);
        }
        while (at > earliest && !can_join(code_[at - 1], bundle_)) --at;
        if (at > earliest) {
            join(code_[at - 1], bundle_);
            for (uint32_t lane = 0; lane < bundle_.lanes; ++lane) ready_[bundle_.results[lane]] = at;
        } else {
            append(bundle_);
        }
        bundle_.lanes = 0;
    }

    void append(const Scheduled& instruction) {
        if (code_.size() == limits::instructions)
            refuse_heavy("it needs more than {} instructions", limits::instructions);
        code_.push_back(instruction);
        for (uint32_t lane = 0; lane < instruction.lanes; ++lane)
            ready_[instruction.results[lane]] = static_cast<uint32_t>(code_.size());
    }

    void move_to_register(Value value) {
        if (graph_.varies(value) || ready_[value]) return;
        add_lane(make_lane(Op::move, value, {value}), group_);
        ready_[value] = std::max(ready_[value], 1U);
    }

    void set_operand(Scheduled& whole, uint32_t operand, Value vector) {
        Scheduled::Lanes& lanes = whole.operands[operand] = graph_[vector].operands;
        uint8_t& width = whole.widths[operand] = 4;
        while (width > 1 && lanes[width - 1] == fixed::undefined) --width;
        std::fill(lanes.begin() + width, lanes.end(), lanes[width - 1]);
        if (!graph_.varies(vector)) return;
        whole.in_registers |= 1 << operand;
        for (const Value scalar : lanes) move_to_register(scalar);
    }

    void add_whole(Value value) {
        flush();
        const Node& node = graph_[value];
        const Value third = node.operands[2];
        Scheduled whole{node.op, 4, 0, node.immediate()}, carry{Op::carry, 4, 0, 0, {third, third, third, third}};
        for (uint32_t i = 0; i < 2; ++i) set_operand(whole, i, node.operands[i]);
        if (third) set_operand(carry, 0, third);
        flush();
        if (third) append(carry);
        // The four parts follow their operation in the graph.
        for (uint32_t lane = 0; lane < 4; ++lane) whole.results[lane] = node.op >= Op::table ? value + 1 + lane : value;
        append(whole);
    }

    const Graph& graph_;
    std::vector<uint32_t> ready_;  ///< The first instruction that may read each value from a register.
    std::vector<Scheduled> code_;
    Scheduled bundle_;  ///< Lanes of one group, which are placed together.
    uint16_t group_ = 0;
};

}  // namespace

std::vector<uint8_t> find_live(const Graph& graph, std::span<const Value> roots) {
    std::vector<uint8_t> live(graph.size());
    for (const Value root : roots) live[root] = true;
    for (Value value = graph.size(); value-- > 0;) {
        const Node& node = graph[value];
        const uint32_t operands = facts_of(node.op).operands + (node.op == Op::texture);
        for (uint32_t i = 0; live[value] && i < operands; ++i) live[node.operands[i]] = true;
    }
    return live;
}

std::vector<Scheduled> schedule(const Graph& graph, std::span<const Value> roots) {
    return Scheduler(graph, roots).take();
}

}  // namespace planish::interpreter
