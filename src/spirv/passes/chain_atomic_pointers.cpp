#include "spirv/builder.h"
#include "spirv/passes/metal.h"

namespace planish::spirv {

std::optional<Module> chain_atomic_pointers(const Module& source, const Index& index) {
    const auto lacks_chain = [&](const Instruction& one) {
        return is_among(one.op, spv::OpAtomicLoad, spv::OpAtomicXor) && index[one[0]].op == spv::OpVariable;
    };
    if (!source.code.any(lacks_chain)) return {};
    Builder builder(source);
    for (const Instruction one : source.code) {
        if (lacks_chain(one)) {
            const Id chain = builder.op(spv::OpAccessChain, index[one[0]].type, {one[0]});
            builder.add({one.op, one.type, one.result, {chain}}, one.operands.from(1));
        } else {
            builder.add(one);
        }
    }
    return builder.take();
}

}  // namespace planish::spirv
