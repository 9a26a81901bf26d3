#include <map>
#include <set>

#include "spirv/builder.h"
#include "spirv/passes/metal.h"

namespace planish::spirv {

std::optional<Module> split_built_in_blocks(const Module& source, const Index& index) {
    std::set<Id> blocks;
    for (const Instruction one : source.globals) {
        if (one.op == spv::OpVariable && index.member_decoration(index.pointee(one.result), spv::DecorationBuiltIn))
            blocks.insert(one.result);
    }
    if (blocks.empty()) return {};
    const auto selects_member = [](const Instruction& one) {
        return is_access_chain(one.op) && one.operands.size() > 1;
    };
    for (const Instruction one : source.code) {
        if (!selects_member(one) && one.op != spv::OpSwitch) one.for_each_id([&](Id id) { blocks.erase(id); });
    }

    Builder builder(source);
    std::map<std::pair<Id, uint32_t>, Id> members;
    const auto variable_for = [&](Id block, uint32_t member) {
        Id& variable = members[{block, member}];
        if (variable) return variable;
        const Instruction declaration = index[block], type = index[index.pointee(block)];
        Id initializer = 0;
        if (declaration.operands.size() > 1) {
            const Instruction whole = index[declaration[1]];
            initializer = whole.op == spv::OpConstantNull ? builder.constant(whole.op, type[member]) : whole[member];
        }
        variable = builder.global(static_cast<spv::StorageClass>(declaration[0]), type[member], initializer);
        builder.add_to_interface(variable);
        for (const Instruction one : source.annotations) {
            if (one.op == spv::OpMemberDecorate && one[0] == type.result && one[1] == member)
                builder.decorate(variable, static_cast<spv::Decoration>(one[2]), one.operands.from(3));
        }
        return variable;
    };

    std::map<Id, Id> replaced;  // A chain that selects no more than a member.
    for (const Instruction one : source.code) {
        if (selects_member(one) && blocks.contains(one[0])) {
            const Id variable = variable_for(one[0], index[one[1]][0]);
            if (one.operands.size() == 2) replaced[one.result] = variable;
            if (one.operands.size() > 2) builder.add({one.op, one.type, one.result, {variable}}, one.operands.from(2));
            continue;
        }
        std::vector<uint32_t> operands(one.operands.begin(), one.operands.end());
        if (one.op != spv::OpSwitch) {
            for_each_id(one.op, std::span(operands), [&](Id& id) { id = replaced.contains(id) ? replaced[id] : id; });
        }
        builder.add({one.op, one.type, one.result, operands});
    }
    std::set<Id> dropped = blocks;
    for (const Id block : blocks) {
        const auto position =
            index.member_decoration(index.pointee(block), spv::DecorationBuiltIn, spv::BuiltInPosition);
        if (position) variable_for(block, (*position)[1]);
        dropped.insert({index[block].type, index.pointee(block)});
    }

    Module module = builder.take();
    const auto is_replaced = [&](const Instruction& one) { return !one.result && replaced.contains(one[0]); };
    module.annotations.erase_if(is_replaced);
    module.names.erase_if([&](const Instruction& one) { return one.op == spv::OpName && is_replaced(one); });
    module.drop([&](const Instruction& one) { return dropped.contains(one.result) || dropped.contains(one.type); });
    return module;
}

}  // namespace planish::spirv
