#include <map>

#include "spirv/passes/metal.h"

namespace planish::spirv {

std::optional<Module> merge_spec_ids(const Module& source, const Index& index) {
    std::map<uint32_t, Id> first_with_id;
    std::map<Id, Id> originals;  // By each repeat.
    for (const Instruction one : source.globals) {
        if (!is_among(one.op, spv::OpSpecConstantTrue, spv::OpSpecConstant)) continue;
        const uint32_t* id = index.decoration(one.result, spv::DecorationSpecId);
        if (id && !first_with_id.emplace(*id, one.result).second) originals[one.result] = first_with_id[*id];
    }
    if (originals.empty()) return {};

    Module module = source;
    module.globals = {};
    for (const Instruction one : source.globals) {
        if (!originals.contains(one.result)) {
            module.globals.add(one);
            continue;
        }
        const Id original = originals[one.result];
        const spv::Op kind = index[one.type].op;
        if (kind != index[index[original].type].op || kind == spv::OpTypeFloat)
            throw std::runtime_error("two specialization constants have one id, and are not both integers or booleans");
        const spv::Op same = kind == spv::OpTypeBool ? spv::OpLogicalOr : spv::OpBitwiseOr;
        module.globals.add({spv::OpSpecConstantOp, one.type, one.result, {same, original, original}});
    }
    module.annotations.erase_if([&](const Instruction& one) {
        return one.op == spv::OpDecorate && one[1] == spv::DecorationSpecId && originals.contains(one[0]);
    });
    return module;
}

}  // namespace planish::spirv
