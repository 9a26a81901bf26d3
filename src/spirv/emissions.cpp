#include "spirv/emissions.h"

#include <set>

#include "spirv/symbols.h"

namespace planish::spirv {
namespace {

constexpr size_t deepest_traced_call = 32;

constexpr bool is_emitting(spv::Op op) {
    return is_among(op, spv::OpEmitVertex, spv::OpEndStreamPrimitive);
}

/// Follows the one path through the code that its constants decide. Where a branch depends on anything else, it steps
/// over a construct that emits nothing, and forgets what that may write. It gives up by throwing Malformed.
class EmissionTracer {
public:
    EmissionTracer(const Module& module, const EmissionLimits& limits) : module_(module), limits_(limits) {}

    Emissions run() {
        for (auto at = module_.code.begin(); at != module_.code.end(); ++at) {
            if ((*at).op == spv::OpFunction || (*at).op == spv::OpLabel) starts_[(*at).result] = at;
        }
        for (const Instruction one : module_.globals) declare(one);
        found_.is_per_vertex = limits_.input_corners == limits_.output_corners;
        found_.only_copies = true;
        call(module_.entry_function(), {}, 0);
        end_strip();
        const Id id = index_.find_variable(spv::StorageClassInput, spv::DecorationBuiltIn, spv::BuiltInPrimitiveId);
        found_.reads_primitive_id = id && index_.is_used(id);
        return found_;
    }

private:
    struct Pointer {
        Id variable = 0;
        std::vector<Symbol> path;
    };

    /// Where a function has come to.
    struct Frame {
        Id block = 0, previous = 0;  ///< The latter is zero after a construct that was stepped over.
        std::vector<Id> merges;      ///< Of the constructs that it is in, the innermost last.
    };

    Section::Iterator start_of(Id id) const {
        const auto found = starts_.find(id);
        return found == starts_.end() ? throw Malformed() : found->second;
    }
    Symbol& value(Id id) { return id < values_.size() ? values_[id] : throw Malformed(); }
    const Pointer& pointer(Id id) const {
        const auto found = pointers_.find(id);
        return found == pointers_.end() ? throw Malformed() : found->second;
    }
    std::vector<Symbol> values_of(Words ids) {
        std::vector<Symbol> all(ids.size());
        for (size_t i = 0; i < all.size(); ++i) all[i] = value(ids[i]);
        return all;
    }
    std::vector<Symbol> numbers_of(Words literals) {
        std::vector<Symbol> all(literals.size());
        for (size_t i = 0; i < all.size(); ++i) all[i] = symbols_.number(literals[i]);
        return all;
    }

    /// A variable's value is what it holds.
    void declare(const Instruction& one) {
        if (!one.type) return;
        const Instruction type = index_[one.type];
        Symbol& made = value(one.result) = symbols_.named(one.result);
        if (one.op == spv::OpConstantTrue) made = symbols_.number(1);
        if (one.op == spv::OpConstantFalse) made = symbols_.number(0);
        if (type.op == spv::OpTypeInt && type[0] == 32 && (one.op == spv::OpConstant || one.op == spv::OpConstantNull))
            made = symbols_.number(one.operands.empty() ? 0 : one[0]);
        if (one.op == spv::OpConstantComposite) made = symbols_.compose(values_of(one.operands));
        if (one.op != spv::OpVariable) return;

        pointers_[one.result] = {one.result, {}};
        if (one.operands.size() > 1) made = value(one[1]);
        if (one[0] != spv::StorageClassInput || index_[type[1]].op != spv::OpTypeArray) return;
        std::vector<Symbol> vertices(limits_.input_corners, made);
        for (size_t i = 0; i < vertices.size(); ++i) vertices[i].vertices = 1 << i;
        made = symbols_.compose(std::move(vertices));
    }

    void store(const Pointer& to, const Symbol& stored) {
        const uint32_t storage = index_[to.variable][0];
        const bool is_own = storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate ||
                            storage == spv::StorageClassOutput;
        Symbol& held = value(to.variable);
        held = is_own ? symbols_.insert(held, index_.pointee(to.variable), to.path, stored) : symbols_.unknown();
    }

    /// Forgets what the instruction may write through its operands.
    void forget_written(const Instruction& one) {
        if (one.op == spv::OpLoad || one.op == spv::OpArrayLength || is_access_chain(one.op)) return;
        one.for_each_id([&](Id id) {
            for (; is_access_chain(index_[id].op); id = index_[id][0]) symbols_.spend(1);
            if (const auto found = pointers_.find(id); found != pointers_.end())
                value(found->second.variable) = symbols_.unknown();
        });
    }

    /// Gathers all that can run from a block or a function on, before `end`. False if that emits, or returns first.
    bool gather(Id start, Id end, std::set<Id>& seen, std::vector<Instruction>& code, size_t depth) {
        if (depth > deepest_traced_call) return false;
        for (std::vector<Id> waiting{start}; !waiting.empty();) {
            const Id block = waiting.back();
            waiting.pop_back();
            if (block == end || !seen.insert(block).second) continue;
            for (auto at = start_of(block);; ++at) {
                const Instruction one = next(at);
                const bool returns = one.op == spv::OpReturn || one.op == spv::OpReturnValue;
                if (is_emitting(one.op) || (returns && end)) return false;
                if (one.op == spv::OpFunctionCall && !gather(one[0], 0, seen, code, depth + 1)) return false;
                code.push_back(one);
                if (ends_block(one.op)) break;
            }
            code.back().for_each_id([&](Id id) {
                if (index_[id].op == spv::OpLabel) waiting.push_back(id);
            });
        }
        return true;
    }

    /// Gives the block that follows the smallest construct that can be stepped over, or zero for the whole function.
    Id step_over(Frame& frame, const Instruction& branch) {
        for (size_t level = frame.merges.size() + 1; level-- > 0;) {
            const Id end = level ? frame.merges[level - 1] : 0;
            std::set<Id> seen;
            std::vector<Instruction> code;
            bool is_silent = true;
            branch.for_each_id([&](Id id) {
                if (index_[id].op == spv::OpLabel) is_silent = is_silent && gather(id, end, seen, code, 0);
            });
            if (!is_silent) continue;
            for (const Instruction& one : code) forget_written(one);
            for (const Instruction& one : code) {
                pointers_.erase(one.result);
                if (one.type) value(one.result) = symbols_.unknown();
            }
            frame.block = 0;
            return end;
        }
        throw Malformed();
    }

    Id successor(Frame& frame, const Instruction& branch) {
        if (branch.op == spv::OpBranch) return branch[0];
        if (branch.op != spv::OpBranchConditional && branch.op != spv::OpSwitch) throw Malformed();
        const std::optional<uint32_t> choice = value(branch[0]).number;
        if (!choice) return step_over(frame, branch);
        if (branch.op == spv::OpBranchConditional) return branch[*choice ? 1 : 2];
        for (size_t i = 2; i < branch.operands.size(); i += 2) {
            if (branch[i] == *choice) return branch[i + 1];
        }
        return branch[1];
    }

    Instruction next(const Section::Iterator& at) {
        symbols_.spend(1);
        return at == module_.code.end() ? throw Malformed() : *at;
    }

    /// Returns the instruction after the phis, which all take their values at once.
    Section::Iterator enter(Frame& frame, Id block) {
        frame.previous = std::exchange(frame.block, block);
        frame.merges.erase(std::ranges::find(frame.merges, block), frame.merges.end());
        std::vector<std::pair<Id, Symbol>> chosen;
        auto at = start_of(block);
        for (++at; next(at).op == spv::OpPhi || (*at).op == spv::OpLine; ++at) {
            const Instruction phi = *at;
            if (phi.op == spv::OpLine) continue;
            chosen.emplace_back(phi.result, symbols_.unknown());
            for (size_t i = 0; i < phi.operands.size(); i += 2) {
                if (phi[i + 1] == frame.previous) chosen.back().second = value(phi[i]);
            }
        }
        for (auto& [id, symbol] : chosen) value(id) = std::move(symbol);
        return at;
    }

    Symbol call(Id function, Words arguments, size_t depth) {
        if (depth > deepest_traced_call) throw Malformed();
        auto at = start_of(function);
        for (size_t given = 0; next(++at).op != spv::OpLabel;) {
            const Instruction parameter = *at;
            if (parameter.op != spv::OpFunctionParameter) continue;
            const Id argument = arguments[given++];
            if (pointers_.contains(argument)) pointers_[parameter.result] = pointer(argument);
            value(parameter.result) = value(argument);
        }
        Frame frame;
        for (Id block = (*at).result; block; block = successor(frame, *at)) {
            for (at = enter(frame, block); !ends_block(next(at).op); ++at) execute(frame, *at, depth);
            if ((*at).op == spv::OpReturnValue) return value((*at)[0]);
            if ((*at).op == spv::OpReturn) break;
        }
        return symbols_.unknown();
    }

    void execute(Frame& frame, const Instruction& one, size_t depth) {
        switch (one.op) {
        case spv::OpSelectionMerge:
        case spv::OpLoopMerge:
            frame.merges.erase(std::ranges::find(frame.merges, one[0]), frame.merges.end());
            return frame.merges.push_back(one[0]);
        case spv::OpVariable: return declare(one);
        case spv::OpAccessChain:
        case spv::OpInBoundsAccessChain: {
            Pointer longer = pointer(one[0]);
            for (const Id step : one.operands.from(1)) longer.path.push_back(value(step));
            pointers_[one.result] = std::move(longer);
            return;
        }
        case spv::OpStore: return store(pointer(one[0]), value(one[1]));
        case spv::OpEmitVertex: return emit(0);
        case spv::OpEmitStreamVertex: return emit(value(one[0]).number.value_or(UINT32_MAX));
        case spv::OpEndPrimitive:
        case spv::OpEndStreamPrimitive: return end_strip();
        case spv::OpFunctionCall: value(one.result) = call(one[0], one.operands.from(1), depth + 1); return;
        default:
            forget_written(one);
            if (one.type) value(one.result) = evaluate(one);
        }
    }

    Symbol evaluate(const Instruction& one) {
        if (one.op == spv::OpLoad) return symbols_.extract(value(pointer(one[0]).variable), pointer(one[0]).path);
        if (one.op == spv::OpCompositeExtract) return symbols_.extract(value(one[0]), numbers_of(one.operands.from(1)));
        if (one.op == spv::OpCompositeInsert)
            return symbols_.insert(value(one[1]), one.type, numbers_of(one.operands.from(2)), value(one[0]));
        // A pointer that is made in any other way could be written through unseen.
        if (index_[one.type].op == spv::OpTypePointer && one.op != spv::OpImageTexelPointer) throw Malformed();
        std::vector<Symbol> operands;
        bool has_pointer = false;
        one.for_each_id([&](Id id) {
            operands.push_back(value(id));
            has_pointer |= pointers_.contains(id);
        });
        return has_pointer ? symbols_.unknown() : symbols_.apply(one, operands);
    }

    void emit(uint32_t stream) {
        if (stream >= found_.primitives.size()) throw Malformed();
        if (emitted_ == limits_.max_vertices) return;
        ++emitted_;
        const uint32_t corner = limits_.output_corners == 1 ? 0 : strip_length_;
        if (++strip_length_ >= limits_.output_corners) ++found_.primitives[stream];
        found_.is_per_vertex &= stream == 0 && corner < limits_.output_corners;
        for (size_t i = 0; found_.is_per_vertex && i < outputs_.size(); ++i) {
            const Symbol& given = value(outputs_[i]);
            if (corner == 0) first_formulas_[i] = given.formula;
            const uint32_t* built_in = index_.decoration(outputs_[i], spv::DecorationBuiltIn);
            const bool picks = built_in && (*built_in == spv::BuiltInLayer || *built_in == spv::BuiltInViewportIndex);
            const bool is_own = (given.vertices & ~(1U << corner)) == 0;
            const bool is_firsts = picks && !is_own && given.vertices == 1;
            found_.is_per_vertex = given.formula == first_formulas_[i] && (is_own || is_firsts);
            found_.picks_by_first_vertex |= is_firsts;
            found_.only_copies &= picks || !given.is_computed;
        }
    }

    void end_strip() {
        found_.is_per_vertex &= strip_length_ % limits_.output_corners == 0;
        strip_length_ = 0;
    }

    const Module& module_;
    const EmissionLimits limits_;
    const Index index_{module_};
    const std::vector<Id> outputs_ = index_.variables(spv::StorageClassOutput);
    Symbols symbols_{index_};
    std::map<Id, Section::Iterator> starts_;  ///< Of functions and blocks.
    std::vector<Symbol> values_ = std::vector<Symbol>(module_.bound);
    std::map<Id, Pointer> pointers_;

    Emissions found_;
    uint32_t emitted_ = 0, strip_length_ = 0;
    std::vector<uint32_t> first_formulas_ = std::vector<uint32_t>(outputs_.size());  ///< At the strip's first corner.
};

}  // namespace

std::optional<Emissions> trace_emissions(const Module& geometry, const EmissionLimits& limits) try {
    return EmissionTracer(geometry, limits).run();
} catch (const Malformed&) {
    return {};
}

}  // namespace planish::spirv
