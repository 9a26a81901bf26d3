#include "interpreter/lower/module.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "shader/fixed_rounding.h"

namespace planish::interpreter {
namespace {

constexpr uint32_t header_words = 5;

void decorate(Decorations& target, const Instruction& decoration) {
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

bool ends_block(spv::Op op) {
    return (op >= spv::OpBranch && op <= spv::OpUnreachable) || op == spv::OpTerminateInvocation;
}

uint32_t capped(uint64_t scalars) {
    return static_cast<uint32_t>(std::min<uint64_t>(scalars, limits::variable_scalars + 1));
}

}  // namespace

Module::Module(const ShaderCode& code, std::span<const backend::Constant> options) : reflection(code.reflection) {
    try {
        if (reflection.stage == Stage::compute) refuse("it is a compute shader");
        for (const Resource& resource : reflection.resources) {
            if (resource.written || resource.counter_binding != no_binding)
                refuse("it writes to a buffer or a texture");
        }
        require_valid(code.spirv.size() >= header_words && code.spirv[0] == spv::MagicNumber);
        if (std::max<size_t>(code.spirv.size(), code.spirv[3]) > limits::spirv_words)
            throw Refusal{fmt::format("its SPIR-V has more than {} words or ids", limits::spirv_words)};
        const std::vector<uint32_t>& words = words_ = spirv::fix_rounding(code.spirv, spirv::Runner::interpreter);
        definitions_.resize(words[3]);
        instructions.reserve(words.size() / 4);
        for (size_t at = header_words; at < words.size(); at += words[at] >> 16) {
            const uint32_t count = words[at] >> 16;
            require_valid(count && count <= words.size() - at);
            read({static_cast<spv::Op>(words[at] & 0xFFFF), count - 1, words.data() + at + 1}, options);
        }
        require_valid(!in_block_);
        for (Function& function : functions) carry_out_of_loops(function, order_blocks(function));
    } catch (const Refusal& refused) {
        refusal = refused.reason;
    }
}

void Module::read(const Instruction& instruction, std::span<const backend::Constant> options) {
    const spv::Op op = instruction.op;
    bool has_result = false, has_type = false;
    spv::HasResultAndType(op, &has_result, &has_type);
    Definition* const defined = has_result ? &edit(instruction[has_type]) : nullptr;
    if (defined) {
        require_valid(defined->instruction.op == spv::OpNop);
        defined->instruction = instruction;
        defined->type = has_type ? instruction[0] : 0;
    }
    if (in_block_) {
        if (defined) defined->index = static_cast<uint32_t>(blocks.size() - 1);
        if (op == spv::OpVariable) give_cell(functions.back(), instruction[1], (*this)[instruction[0]].instruction[2]);
        if (op == spv::OpPhi) give_cell(functions.back(), instruction[1], instruction[0]);
        if (op == spv::OpLoopMerge) blocks.back().continue_target = instruction[1];
        if (op == spv::OpLoopMerge || op == spv::OpSelectionMerge) {
            blocks.back().merge = instruction[0];
        } else if (op != spv::OpLine && op != spv::OpNoLine && op != spv::OpNop) {
            blocks.back().end = static_cast<uint32_t>(instructions.size());
            instructions.push_back(instruction);
        }
        in_block_ = !ends_block(op);
        return;
    }
    if (op >= spv::OpTypeVoid && op <= spv::OpTypeFunction) return define_type(instruction);
    switch (op) {
    case spv::OpEntryPoint: entry_point = instruction[1]; break;
    case spv::OpExecutionMode: early_tests |= instruction[1] == spv::ExecutionModeEarlyFragmentTests; break;
    case spv::OpExtInstImport:
        if (instruction.size == 5 && std::memcmp(instruction.operands + 1, "GLSL.std.450", 13) == 0)
            glsl_instructions = instruction[0];
        break;
    case spv::OpDecorate: decorate(edit(instruction[0]).decorations, instruction.from(1)); break;
    case spv::OpMemberDecorate: decorate(members_[{instruction[0], instruction[1]}], instruction.from(2)); break;
    case spv::OpDecorationGroup: refuse("its SPIR-V has groups of decorations");
    case spv::OpFunction: {
        defined->index = static_cast<uint32_t>(functions.size());
        const auto next = static_cast<uint32_t>(blocks.size());
        functions.push_back({{}, next, next, (*this)[instruction[0]].scalars, (*this)[instruction[0]].scalars});
        break;
    }
    case spv::OpFunctionParameter:
        require_valid(!functions.empty());
        functions.back().parameters.push_back(instruction[1]);
        break;
    case spv::OpLabel:
        require_valid(!functions.empty());
        defined->index = functions.back().end_block++;
        blocks.push_back({.first = static_cast<uint32_t>(instructions.size()), .label = instruction[0]});
        in_block_ = true;
        break;
    case spv::OpConstantTrue:
    case spv::OpConstantFalse:
    case spv::OpConstant:
    case spv::OpSpecConstantTrue:
    case spv::OpSpecConstantFalse:
    case spv::OpSpecConstant: {
        const bool number = op == spv::OpConstant || op == spv::OpSpecConstant;
        defined->length = number ? instruction[2] : op == spv::OpConstantTrue || op == spv::OpSpecConstantTrue;
        for (const backend::Constant& option : options) {
            if (option.id == defined->decorations.spec_id) defined->length = number ? option.bits : option.bits != 0;
        }
        [[fallthrough]];
    }
    default:
        if (has_type && op != spv::OpExtInst) globals.push_back(instruction);
    }
}

void Module::define_type(const Instruction& instruction) {
    Definition& type = edit(instruction[0]);
    // A part must be defined before its whole, so no type holds itself.
    const auto scalars_of = [&](Id part) -> uint64_t {
        require_valid(part != instruction[0] && (*this)[part].instruction.op != spv::OpNop);
        return (*this)[part].scalars;
    };
    switch (instruction.op) {
    case spv::OpTypeInt:
    case spv::OpTypeFloat:
        if (instruction[1] != 32) throw Refusal{fmt::format("it has {}-bit numbers", instruction[1])};
        [[fallthrough]];
    case spv::OpTypeBool: type.scalars = 1; break;
    case spv::OpTypeVector:
    case spv::OpTypeMatrix:
        require_valid(instruction[2] >= 2 && instruction[2] <= 4);
        type.length = instruction[2];
        type.scalars = capped(scalars_of(instruction[1]) * type.length);
        break;
    case spv::OpTypeArray:
        if ((*this)[instruction[2]].instruction.op == spv::OpSpecConstantOp)
            refuse("the length of an array is computed from an option");
        type.length = (*this)[instruction[2]].length;
        type.scalars = capped(scalars_of(instruction[1]) * type.length);
        break;
    case spv::OpTypeRuntimeArray:
        type.length = none;
        type.scalars = capped(scalars_of(instruction[1]) * type.length);
        break;
    case spv::OpTypeStruct:
        type.length = instruction.size - 1;
        for (const Id member : instruction.from(1)) type.scalars = capped(type.scalars + scalars_of(member));
        break;
    default: break;
    }
}

void Module::give_cell(Function& function, Id id, Id type) {
    if ((*this)[id].cell != none) return;
    edit(id).cell = function.cells;
    function.cells = capped(function.cells + (*this)[type].scalars);
}

uint32_t Module::block_index(Id label) const {
    const Definition& definition = (*this)[label];
    require_valid(definition.instruction.op == spv::OpLabel);
    return definition.index;
}

const Function& Module::function(Id id) const {
    const Definition& definition = (*this)[id];
    require_valid(definition.instruction.op == spv::OpFunction && definition.index < functions.size());
    require_valid(functions[definition.index].first_block < functions[definition.index].end_block);
    return functions[definition.index];
}

Id Module::part_type(Id type, uint32_t part) const {
    const Definition& whole = (*this)[type];
    require_valid(whole.scalars ? whole.length != 0 : whole.instruction.op == spv::OpTypeArray);
    return whole.instruction[whole.instruction.op == spv::OpTypeStruct ? part + 1 : 1];
}

uint32_t Module::part_offset(Id type, uint32_t part) const {
    if ((*this)[type].instruction.op != spv::OpTypeStruct) return part * (*this)[part_type(type, 0)].scalars;
    uint32_t scalars = 0;
    for (uint32_t i = 0; i < part; ++i) scalars += (*this)[part_type(type, i)].scalars;
    return scalars;
}

Decorations Module::member_decorations(Id structure, uint32_t member) const {
    const auto found = members_.find({structure, member});
    return found == members_.end() ? Decorations{} : found->second;
}

/// Reverse postorder, with each construct's merge and continue target visited before its body.
std::vector<uint32_t> Module::order_blocks(const Function& function) {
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
        if (last.op == spv::OpBranchConditional) visit(last[1]), visit(last[2]);
        for (uint32_t i = 1; last.op == spv::OpSwitch && i < last.size; i += 2) visit(last[i]);
        visit(block.continue_target), visit(block.merge);
    }
    std::reverse(ordered.begin(), ordered.end());
    for (uint32_t i = 0; i < ordered.size(); ++i) blocks[ordered[i]].order = i;
    return ordered;
}

/// Lanes leave a loop in different rounds, and each must take along the values of its own last round.
void Module::carry_out_of_loops(Function& function, const std::vector<uint32_t>& ordered) {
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
            for (const Id id : reader) {
                if (id >= bound() || !definitions_[id].type || definitions_[id].instruction.op == spv::OpFunction)
                    continue;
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
