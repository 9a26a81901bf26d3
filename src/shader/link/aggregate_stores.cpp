// A struct or array in a block has a type of its own, with offsets. For `a ? b : c`, glslang 12 stores such a value
// straight into a variable of the plain type.
#include <algorithm>
#include <stdexcept>

#include "shader/link/link.h"
#include "shader/link/module_index.h"

namespace planish::spirv {
namespace {

/// Appends the instructions that rebuild `value` member by member as a `to`, and returns the result.
uint32_t rebuild(const ModuleIndex& index, uint32_t value, uint32_t from, uint32_t to, ListedModule& out) {
    if (from == to) return value;
    const ListedInstruction &source = index.definition(from), &target = index.definition(to);
    const bool is_array = target.op == spv::OpTypeArray;
    constexpr uint32_t max_parts = 4096;
    const size_t parts = is_array ? index.length(to) : target.operands.size() - 1;
    if ((!is_array && target.op != spv::OpTypeStruct) || parts > max_parts || out.bound > max_parts * 256)
        throw std::runtime_error("'?:' cannot choose this struct or array of a block; use 'if' instead");
    ListedInstruction whole{spv::OpCompositeConstruct, {to, out.bound++}};
    for (uint32_t i = 0; i < parts; ++i) {
        const size_t operand = is_array ? 1 : 1 + i;
        const uint32_t part = out.bound++;
        out.instructions.push_back({spv::OpCompositeExtract, {source.operands[operand], part, value, i}});
        whole.operands.push_back(rebuild(index, part, source.operands[operand], target.operands[operand], out));
    }
    return out.instructions.emplace_back(std::move(whole)).operands[1];
}

}  // namespace

void convert_aggregate_stores(ListedModule& module) {
    const auto& all = module.instructions;
    const ModuleIndex index(module);
    const auto type_of = [&](uint32_t value) { return index.definition(value).operands[0]; };
    const auto is_mismatched = [&](const ListedInstruction& one) {
        return one.op == spv::OpStore && index.pointee(one.operands[0]) != type_of(one.operands[1]);
    };
    if (std::none_of(all.begin(), all.end(), is_mismatched)) return;
    ListedModule out{module.version, module.generator, module.bound};
    for (ListedInstruction one : all) {
        if (is_mismatched(one)) {
            uint32_t& value = one.operands[1];
            value = rebuild(index, value, type_of(value), index.pointee(one.operands[0]), out);
        }
        out.instructions.push_back(std::move(one));
    }
    module = std::move(out);
}

}  // namespace planish::spirv
