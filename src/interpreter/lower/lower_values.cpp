// The scalars of each id, and the instructions that only rearrange them.
#include <algorithm>

#include "interpreter/lower/lowering.h"

namespace planish::interpreter {

Vector Lowering::vector(Id id) const {
    const std::span<const Value> given = scalars(id);
    require_valid(!given.empty() && given.size() <= 4);
    Vector result;
    result.size = static_cast<uint32_t>(given.size());
    for (uint32_t i = 0; i < result.size; ++i) result.lanes[i] = given[i];
    return result;
}

std::span<Value> Lowering::define(Id id) {
    const uint32_t count = analysis_[analysis_[id].type].scalars;
    if (count > limits::variable_scalars)
        refuse("one of its values has more than {} scalars", limits::variable_scalars);
    charge(count / 8);
    slots_[id] = {static_cast<uint32_t>(scalars_.size()), count};
    for (uint32_t i = 0; i < count; ++i) scalars_.push_back(fixed::undefined);
    return std::span(scalars_).last(count);
}

void Lowering::define(Id id, const Vector& value) {
    const std::span<Value> result = define(id);
    require_valid(result.size() <= 4);
    for (uint32_t i = 0; i < result.size(); ++i) result[i] = value[i];
}

void Lowering::define(Id id, std::span<const Vector> columns) {
    const std::span<Value> result = define(id);
    size_t at = 0;
    for (const Vector& column : columns) {
        for (uint32_t i = 0; i < column.size && at < result.size(); ++i) result[at++] = column[i];
    }
}

void Lowering::define_from_cells(Id id, uint32_t first) {
    const std::span<Value> result = define(id);
    require_valid(first + result.size() <= state_.cells.size());
    std::copy_n(state_.cells.begin() + first, result.size(), result.begin());
}

void Lowering::copy_to_cells(Id id, std::vector<Value>& cells, uint32_t first) {
    const std::span<const Value> given = scalars(id);
    charge(given.size() / 8);
    require_valid(first + given.size() <= cells.size());
    std::copy(given.begin(), given.end(), cells.begin() + first);
}

void Lowering::execute(const Instruction& instruction) {
    switch (instruction.op) {
    case spv::OpLoad: return load(instruction.result, pointer(instruction[0]));
    case spv::OpStore: return store(pointer(instruction[0]), instruction[1]);
    case spv::OpVariable: return declare(instruction);
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain: {
        Pointer place = pointer(instruction[0]);
        for (const Id index : instruction.operands.from(1)) place = step_into(place, scalar(index));
        return define(instruction.result, place);
    }
    case spv::OpArrayLength: return define(instruction.result, array_length(instruction));
    case spv::OpConstantTrue:
    case spv::OpConstantFalse:
    case spv::OpConstant:
    case spv::OpSpecConstantTrue:
    case spv::OpSpecConstantFalse:
    case spv::OpSpecConstant: return define(instruction.result, graph_.constant(analysis_[instruction.result].length));
    case spv::OpSpecConstantOp: {
        const Instruction inner{static_cast<spv::Op>(instruction[0] & spv::OpCodeMask), instruction.type,
                                instruction.result, instruction.operands.from(1)};
        return require_valid(execute_composite(inner) || execute_arithmetic(inner));
    }
    case spv::OpPhi:
        if (!analysis_[instruction.type].scalars) refuse("a branch chooses among its pointers or textures");
        require_valid(frame_);
        return define_from_cells(instruction.result, frame_->first_cell + analysis_[instruction.result].cell);
    case spv::OpDemoteToHelperInvocation: return discard();
    case spv::OpExtInst:
        if (instruction[0] == analysis_.glsl_instructions) return execute_glsl(instruction);
        if (!analysis_[instruction.type].scalars) return;  // Debug information.
        break;
    case spv::OpMemoryBarrier:
    case spv::OpBeginInvocationInterlockEXT:
    case spv::OpEndInvocationInterlockEXT:
        if (std::ranges::any_of(analysis_.reflection.resources, &Resource::written)) refuse("it orders its writes");
        return;
    case spv::OpControlBarrier: refuse("its threads wait for each other");
    default:
        if (instruction.op >= spv::OpAtomicLoad && instruction.op <= spv::OpAtomicXor)
            refuse("it has atomic operations");
        if (execute_composite(instruction) || execute_arithmetic(instruction) || execute_texture(instruction)) return;
    }
    refuse("it uses SPIR-V instruction {}", instruction.op);
}

bool Lowering::execute_composite(const Instruction& instruction) {
    // The scalars that an extraction or insertion names.
    const auto part = [&](Id whole, spirv::Words indices) {
        Id type = analysis_[whole].type;
        uint32_t first = 0;
        for (const uint32_t index : indices) {
            charge(analysis_[type].op == spv::OpTypeStruct ? index / 8 : 0);
            first += analysis_.part_offset(type, index);
            type = analysis_.part_type(type, index);
        }
        require_valid(uint64_t{first} + analysis_[type].scalars <= slot(whole).count);
        return Slot{first, analysis_[type].scalars};
    };
    const auto copy = [&](Id id, std::span<Value> to) {
        require_valid(slot(id).count <= to.size());
        std::copy_n(scalars(id).begin(), slot(id).count, to.begin());
        return to.subspan(slot(id).count);
    };
    const auto alias = [&](Slot other) {
        require_valid(instruction.result < slots_.size());
        slots_[instruction.result] = other;
    };
    switch (instruction.op) {
    case spv::OpCopyObject:
    case spv::OpCopyLogical:
    case spv::OpBitcast: alias(slot(instruction[0])); break;
    case spv::OpUndef: define(instruction.result); break;
    case spv::OpConstantNull: {
        const std::span<Value> result = define(instruction.result);
        std::fill(result.begin(), result.end(), fixed::zero);
        break;
    }
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite:
    case spv::OpCompositeConstruct: {
        std::span<Value> rest = define(instruction.result);
        for (const Id constituent : instruction.operands) rest = copy(constituent, rest);
        break;
    }
    case spv::OpCompositeExtract: {
        const Slot within = part(instruction[0], instruction.operands.from(1));
        alias({slot(instruction[0]).first + within.first, within.count});
        break;
    }
    case spv::OpCompositeInsert: {
        const Slot within = part(instruction[1], instruction.operands.from(2));
        const std::span<Value> result = define(instruction.result);
        copy(instruction[1], result);
        require_valid(within.first <= result.size());
        copy(instruction[0], result.subspan(within.first));
        break;
    }
    case spv::OpVectorShuffle: {
        const Vector a = vector(instruction[0]), b = vector(instruction[1]);
        const std::span<Value> result = define(instruction.result);
        for (uint32_t i = 0; i < result.size(); ++i) {
            const uint32_t pick = instruction[2 + i];
            if (pick < a.size + b.size) result[i] = pick < a.size ? a[pick] : b[pick - a.size];
        }
        break;
    }
    case spv::OpTranspose: {
        const std::span<Value> result = define(instruction.result);
        const std::span<const Value> given = scalars(instruction[0]);
        const size_t rows = analysis_[instruction.type].length;
        require_valid(rows && given.size() == result.size() && given.size() % rows == 0);
        for (size_t i = 0; i < given.size(); ++i) result[i % rows * (given.size() / rows) + i / rows] = given[i];
        break;
    }
    case spv::OpVectorExtractDynamic: {
        const std::span<const Value> components = scalars(instruction[0]);
        define(instruction.result, choose({components.begin(), components.end()}, scalar(instruction[1])));
        break;
    }
    case spv::OpVectorInsertDynamic: {
        const Vector old = vector(instruction[0]);
        Vector numbers = old;
        for (uint32_t i = 0; i < old.size; ++i) numbers.lanes[i] = graph_.constant(i);
        const Vector chosen = graph_.apply(Op::int_equal, scalar(instruction[2]), numbers);
        define(instruction.result, graph_.apply(Op::select, chosen, scalar(instruction[1]), old));
        break;
    }
    case spv::OpSelect: {
        const Vector condition = vector(instruction[0]);
        const std::span<Value> result = define(instruction.result);
        const std::span<const Value> yes = scalars(instruction[1]), no = scalars(instruction[2]);
        if (result.empty()) refuse("a branch chooses among its pointers or textures");
        require_valid(yes.size() == result.size() && no.size() == result.size());
        graph_.begin_group();
        for (uint32_t i = 0; i < result.size(); ++i)
            result[i] = graph_.scalar(Op::select, condition[i % 4], yes[i], no[i]);
        break;
    }
    default: return false;
    }
    return true;
}

}  // namespace planish::interpreter
