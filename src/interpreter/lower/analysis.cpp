#include "interpreter/lower/analysis.h"

#include <algorithm>

#include "shader/prepare.h"

namespace planish::interpreter {
namespace {

uint32_t capped(uint64_t scalars) {
    return static_cast<uint32_t>(std::min<uint64_t>(scalars, limits::variable_scalars + 1));
}

spirv::Module rounded_module(const ShaderCode& code) {
    if (const char* reason = refusal_of(code.reflection)) refuse(reason);
    if (code.spirv.size() > limits::spirv_words || (code.spirv.size() > 3 && code.spirv[3] > limits::spirv_words))
        refuse("its SPIR-V has more than {} words or ids", limits::spirv_words);
    std::optional<spirv::Module> module = prepare_for_interpreter(code);
    return module ? std::move(*module) : throw spirv::Malformed();
}

}  // namespace

Analysis::Analysis(const ShaderCode& code, std::span<const backend::Constant> options)
    : reflection(code.reflection), module(rounded_module(code)), definitions_(module.bound) {
    for (const Instruction one : module.imports) {
        if (one.operands.text() == "GLSL.std.450") glsl_instructions = one.result;
    }
    for (const Instruction one : module.modes) early_tests |= one[1] == spv::ExecutionModeEarlyFragmentTests;
    for (const Instruction one : module.annotations) decorate(one);
    for (const Instruction one : module.globals) define_global(one, options);
    find_blocks();
    for (Function& function : functions) carry_out_of_loops(function, order_blocks(function));
}

Definition& Analysis::define(const Instruction& one) {
    Definition& definition = edit(one.result);
    if (one.result) static_cast<Instruction&>(definition) = one;
    return definition;
}

void Analysis::decorate(const Instruction& annotation) {
    if (annotation.op == spv::OpDecorationGroup) refuse("its SPIR-V has groups of decorations");
    const bool whole = annotation.op == spv::OpDecorate;
    if (!whole && annotation.op != spv::OpMemberDecorate) return;
    const spirv::Words decoration = annotation.operands.from(whole ? 1 : 2);
    if (decoration[0] == spv::DecorationNoContraction) return;
    Decorations& target = decorations_[{annotation[0], whole ? none : annotation[1]}];
    switch (decoration[0]) {
    case spv::DecorationLocation: target.location = decoration[1]; break;
    case spv::DecorationBuiltIn: target.built_in = decoration[1]; break;
    case spv::DecorationSpecId: target.spec_id = decoration[1]; break;
    case spv::DecorationDescriptorSet: target.set = decoration[1]; break;
    case spv::DecorationBinding: target.binding = decoration[1]; break;
    case spv::DecorationOffset: target.offset = decoration[1]; break;
    case spv::DecorationArrayStride:
    case spv::DecorationMatrixStride: target.stride = decoration[1]; break;
    case spv::DecorationComponent: target.component = decoration[1] & 3; break;
    case spv::DecorationIndex: target.index = decoration[1] & 1; break;
    case spv::DecorationFlat: target.flat = true; break;
    case spv::DecorationNoPerspective: target.noperspective = true; break;
    case spv::DecorationCentroid: target.centroid = true; break;
    case spv::DecorationSample: target.sample = true; break;
    case spv::DecorationRowMajor: target.row_major = true; break;
    case spv::DecorationPerVertexKHR: refuse("it reads the values at its primitive's corners");
    default: break;
    }
}

Decorations Analysis::decorations(Id id, uint32_t member) const {
    const auto found = decorations_.find({id, member});
    return found == decorations_.end() ? Decorations{} : found->second;
}

void Analysis::define_global(const Instruction& one, std::span<const backend::Constant> options) {
    Definition& defined = define(one);
    if (spirv::is_among(one.op, spv::OpTypeVoid, spv::OpTypeFunction)) return define_type(defined);
    const bool number = one.op == spv::OpConstant || one.op == spv::OpSpecConstant;
    defined.length = number ? one[0] : one.op == spv::OpConstantTrue || one.op == spv::OpSpecConstantTrue;
    for (const backend::Constant& option : options) {
        if (option.id == decorations(one.result).spec_id) defined.length = number ? option.bits : option.bits != 0;
    }
}

void Analysis::define_type(Definition& type) {
    // A part must be defined before its whole, so no type holds itself.
    const auto scalars_of = [&](Id part) -> uint64_t {
        require_valid(part != type.result && (*this)[part].op != spv::OpNop);
        return (*this)[part].scalars;
    };
    switch (type.op) {
    case spv::OpTypeInt:
    case spv::OpTypeFloat:
        if (type[0] != 32) refuse("it has {}-bit numbers", type[0]);
        [[fallthrough]];
    case spv::OpTypeBool: type.scalars = 1; return;
    case spv::OpTypeStruct:
        type.length = static_cast<uint32_t>(type.operands.size());
        for (const Id member : type.operands) type.scalars = capped(type.scalars + scalars_of(member));
        return;
    case spv::OpTypeVector:
    case spv::OpTypeMatrix:
        type.length = type[1];
        require_valid(type.length >= 2 && type.length <= 4);
        break;
    case spv::OpTypeArray:
        if ((*this)[type[1]].op == spv::OpSpecConstantOp) refuse("the length of an array is computed from an option");
        type.length = (*this)[type[1]].length;
        break;
    case spv::OpTypeRuntimeArray: type.length = none; break;
    default: return;
    }
    type.scalars = capped(scalars_of(type[0]) * type.length);
}

void Analysis::find_blocks() {
    instructions.reserve(module.code.words().size() / 4);
    bool in_block = false;
    for (const Instruction one : module.code) {
        Definition& defined = define(one);
        if (in_block) {
            if (one.result) defined.index = static_cast<uint32_t>(blocks.size() - 1);
            add_to_block(one);
            in_block = !spirv::ends_block(one.op);
        } else if (one.op == spv::OpFunction) {
            defined.index = static_cast<uint32_t>(functions.size());
            const auto next = static_cast<uint32_t>(blocks.size());
            functions.push_back({{}, next, next, (*this)[one.type].scalars, (*this)[one.type].scalars});
        } else if (one.op == spv::OpFunctionParameter) {
            require_valid(!functions.empty());
            functions.back().parameters.push_back(one.result);
        } else if (one.op == spv::OpLabel) {
            require_valid(!functions.empty());
            defined.index = functions.back().end_block++;
            blocks.push_back({.first = static_cast<uint32_t>(instructions.size()), .label = one.result});
            in_block = true;
        }
    }
    require_valid(!in_block);
}

void Analysis::add_to_block(const Instruction& one) {
    if (one.op == spv::OpVariable) give_cell(functions.back(), one.result, (*this)[one.type][1]);
    if (one.op == spv::OpPhi) give_cell(functions.back(), one.result, one.type);
    if (one.op == spv::OpLoopMerge) blocks.back().continue_target = one[1];
    if (one.op == spv::OpLoopMerge || one.op == spv::OpSelectionMerge) {
        blocks.back().merge = one[0];
    } else if (one.op != spv::OpLine && one.op != spv::OpNoLine && one.op != spv::OpNop) {
        blocks.back().end = static_cast<uint32_t>(instructions.size());
        instructions.push_back(one);
    }
}

void Analysis::give_cell(Function& function, Id id, Id type) {
    if ((*this)[id].cell != none) return;
    edit(id).cell = function.cells;
    function.cells = capped(function.cells + (*this)[type].scalars);
}

uint32_t Analysis::block_index(Id label) const {
    const Definition& definition = (*this)[label];
    require_valid(definition.op == spv::OpLabel);
    return definition.index;
}

const Function& Analysis::function(Id id) const {
    const Definition& definition = (*this)[id];
    require_valid(definition.op == spv::OpFunction && definition.index < functions.size());
    require_valid(functions[definition.index].first_block < functions[definition.index].end_block);
    return functions[definition.index];
}

Id Analysis::part_type(Id type, uint32_t part) const {
    const Definition& whole = (*this)[type];
    require_valid(whole.scalars ? whole.length != 0 : whole.op == spv::OpTypeArray);
    return whole[whole.op == spv::OpTypeStruct ? part : 0];
}

uint32_t Analysis::part_offset(Id type, uint32_t part) const {
    if ((*this)[type].op != spv::OpTypeStruct) return part * (*this)[part_type(type, 0)].scalars;
    uint32_t scalars = 0;
    for (uint32_t i = 0; i < part; ++i) scalars += (*this)[part_type(type, i)].scalars;
    return scalars;
}

/// Reverse postorder, with each construct's merge and continue target visited before its body.
std::vector<uint32_t> Analysis::order_blocks(const Function& function) {
    std::vector<uint32_t> ordered;
    std::vector<std::pair<uint32_t, bool>> stack;
    if (function.first_block < function.end_block) stack.emplace_back(function.first_block, false);
    while (!stack.empty()) {
        const auto [index, finished] = stack.back();
        stack.pop_back();
        require_valid(index >= function.first_block && index < function.end_block);
        Block& block = blocks[index];
        if (finished) ordered.push_back(index);
        if (std::exchange(block.order, 0) != none) continue;
        stack.emplace_back(index, true);
        const auto visit = [&](Id label) {
            if (label) stack.emplace_back(block_index(label), false);
        };
        const Instruction& last = instructions[block.end];
        if (last.op == spv::OpBranch) visit(last[0]);
        for (uint32_t i = 1; last.op == spv::OpBranchConditional && i < 3; ++i) visit(last[i]);
        for (uint32_t i = 1; last.op == spv::OpSwitch && i < last.operands.size(); i += 2) visit(last[i]);
        visit(block.continue_target);
        visit(block.merge);
    }
    std::reverse(ordered.begin(), ordered.end());
    for (uint32_t i = 0; i < ordered.size(); ++i) blocks[ordered[i]].order = i;
    return ordered;
}

/// Lanes leave a loop in different rounds, and each must take along the values of its own last round.
void Analysis::carry_out_of_loops(Function& function, const std::vector<uint32_t>& ordered) {
    struct Loop {
        uint32_t exit = none, outer = none;
    };
    std::vector<Loop> loops;
    std::vector<uint32_t> innermost(ordered.size());
    std::map<Id, uint32_t> next_loops;  // For a value, the innermost loop that it has not been carried out of.
    uint32_t open = none;
    for (const uint32_t index : ordered) {
        const Block& block = blocks[index];
        while (open != none && blocks[loops[open].exit].order <= block.order) open = loops[open].outer;
        if (block.continue_target) {
            loops.push_back({block_index(block.merge), open});
            open = static_cast<uint32_t>(loops.size() - 1);
            blocks[loops[open].exit].ends_loop = true;
        }
        innermost[block.order] = open;
        for (uint32_t at = block.first; !loops.empty() && at <= block.end; ++at) {
            const Instruction& reader = instructions[at];
            // A literal may be taken for an id here, which at worst carries a value that nothing reads.
            for (const Id id : reader.operands) {
                if (id >= bound() || !definitions_[id].type || definitions_[id].op == spv::OpFunction) continue;
                const uint32_t home = definitions_[id].index;
                if (home < function.first_block || home >= function.end_block || blocks[home].order > block.order)
                    continue;
                const auto is_left = [&](uint32_t loop) {
                    return loop != none && blocks[loops[loop].exit].order <= block.order;
                };
                if (!is_left(innermost[blocks[home].order])) continue;
                give_cell(function, id, definitions_[id].type);
                definitions_[id].followed |=
                    reader.op >= spv::OpFunctionCall && reader.op <= spv::OpInBoundsAccessChain;
                for (uint32_t& loop = next_loops.try_emplace(id, innermost[blocks[home].order]).first->second;
                     is_left(loop); loop = loops[loop].outer) {
                    if (++carries_ > limits::steps) refuse("too many of its values outlive their loops");
                    blocks[loops[loop].exit].carried.push_back(id);
                }
            }
        }
    }
}

}  // namespace planish::interpreter
