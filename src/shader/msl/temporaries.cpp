// SPIRV-Cross finds out that a value needs a variable by reading it twice, and then writes the whole shader again. Told
// beforehand, it mostly needs one pass. It also keeps fewer needless copies, as it cannot take back what a failed pass
// has decided.
#include <algorithm>
#include <unordered_map>
#include <vector>

#include "shader/msl/writer.h"

namespace planish::msl {
namespace {

/// Whether the result costs something to compute, unlike a load or a swizzle.
bool is_computed(spv::Op op) {
    return op == spv::OpExtInst || op == spv::OpFunctionCall || op == spv::OpCompositeConstruct ||
           op == spv::OpTranspose || (op >= spv::OpImageSampleImplicitLod && op <= spv::OpImageDrefGather) ||
           (op >= spv::OpConvertFToU && op <= spv::OpFConvert) || (op >= spv::OpSNegate && op <= spv::OpDot) ||
           (op >= spv::OpAny && op <= spv::OpFwidthCoarse);
}

/// The operands that are values, from `first` up to `last`. It may leave some out, which only costs a pass.
std::pair<uint32_t, uint32_t> value_operands(spv::Op op, const uint32_t* operands, uint32_t length) {
    switch (op) {
    case spv::OpStore: return {1, 2};
    case spv::OpExtInst: return {4, length};
    case spv::OpCompositeExtract: return {2, 3};
    case spv::OpCompositeInsert: return {2, 4};
    case spv::OpVectorShuffle: return {2, operands[2] == operands[3] ? 3 : 4};
    case spv::OpCompositeConstruct:  // A splat reads its value once.
        if (length < 3) return {};
        return {std::equal(operands + 3, operands + length, operands + 2) ? length - 1 : 2, length};
    case spv::OpAccessChain: return {3, length};
    default:
        if (op >= spv::OpImageSampleImplicitLod && op <= spv::OpImageDrefGather) return {3, 4};
        return {2, is_computed(op) ? length : 2};
    }
}

}  // namespace

void Writer::predict_temporaries() {
    enum Use : uint8_t { not_computed, unread, read };
    std::vector<Use> uses(ir.ids.size());
    std::unordered_map<uint32_t, uint32_t> lone_indices;  // By the pointer that each leads to.
    ir.for_each_typed_id<spirv_cross::SPIRBlock>([&](uint32_t, const spirv_cross::SPIRBlock& block) {
        for (const spirv_cross::Instruction& instruction : block.ops) {
            const auto op = static_cast<spv::Op>(instruction.op);
            const uint32_t* operands = stream(instruction);
            const auto [first, last] = value_operands(op, operands, instruction.length);
            for (uint32_t i = first; i < last; ++i) {
                Use& use = uses.at(operands[i]);
                if (use == read) forced_temporaries.insert(operands[i]);
                if (use == unread) use = read;
            }
            // The name of a buffer's length is made from the text of its pointer, dots in its index included.
            const bool chains = op == spv::OpAccessChain || op == spv::OpInBoundsAccessChain;
            if (chains && instruction.length == 4) lone_indices[operands[1]] = operands[3];
            if (op == spv::OpArrayLength && lone_indices.contains(operands[2]))
                forced_temporaries.insert(lone_indices[operands[2]]);
            if (is_computed(op)) uses.at(operands[1]) = unread;
            // An insertion changes its composite in place.
            if (op == spv::OpCompositeInsert && ir.ids[operands[3]].empty()) forced_temporaries.insert(operands[3]);
        }
    });
}

// SPIRV-Cross writes a load where its value is used, unless a call or barrier in between may have changed one of these
// variables. For MSL it takes the private and threadgroup ones off the list, and so would read them too late.
void Writer::watch_global_variables() {
    ir.for_each_typed_id<spirv_cross::SPIRVariable>([&](uint32_t id, const spirv_cross::SPIRVariable& variable) {
        if (variable.storage == spv::StorageClassPrivate || variable.storage == spv::StorageClassWorkgroup)
            global_variables.push_back(id);
    });
}

// SPIRV-Cross takes an array whose one store is a constant for a table, and drops the store. It does so to a parameter
// too, whose caller then gets nothing.
void Writer::keep_stores_to_parameters() {
    ir.for_each_typed_id<spirv_cross::SPIRFunction>([&](uint32_t, const spirv_cross::SPIRFunction& function) {
        for (const spirv_cross::SPIRFunction::Parameter& parameter : function.arguments) {
            auto* variable = maybe_get<spirv_cross::SPIRVariable>(parameter.id);
            if (!variable || parameter.alias_global_variable || !variable->statically_assigned) continue;
            variable->statically_assigned = variable->remapped_variable = false;
            variable->static_expression = 0;
        }
    });
}

}  // namespace planish::msl
