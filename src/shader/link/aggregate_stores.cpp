// A struct or array in a block has a type of its own, with offsets. For `a ? b : c`, glslang 12 stores such a value
// straight into a variable of the plain type.
#include <stdexcept>

#include "shader/link/link.h"
#include "spirv/builder.h"
#include "spirv/index.h"

namespace planish::spirv {
namespace {

/// Appends the instructions that rebuild `value` member by member as a `to`, and returns the result.
Id rebuild(const Index& index, Id value, Id from, Id to, Builder& builder) {
    if (from == to) return value;
    const Instruction source = index[from], target = index[to];
    const bool is_array = target.op == spv::OpTypeArray;
    constexpr uint32_t max_parts = 4096;
    const size_t count = is_array ? index.length(to) : target.operands.size();
    if ((!is_array && target.op != spv::OpTypeStruct) || count > max_parts || value > max_parts * 256)
        throw std::runtime_error("'?:' cannot choose this struct or array of a block; use 'if' instead");
    std::vector<Id> parts;
    for (uint32_t i = 0; i < count; ++i) {
        const size_t operand = is_array ? 0 : i;
        const Id part = builder.op(spv::OpCompositeExtract, source[operand], {value, i});
        parts.push_back(rebuild(index, part, source[operand], target[operand], builder));
    }
    return builder.op(spv::OpCompositeConstruct, to, parts);
}

}  // namespace

void convert_aggregate_stores(Module& module) {
    const Index index(module);
    Builder builder(module);
    for (const Instruction one : module.code) {
        if (one.op == spv::OpStore) {
            const Id value = rebuild(index, one[1], index[one[1]].type, index.pointee(one[0]), builder);
            builder.add({.op = spv::OpStore, .operands = {one[0], value}}, one.operands.from(2));
        } else {
            builder.add(one);
        }
    }
    module = builder.take();
}

}  // namespace planish::spirv
