#include "spirv/passes/drop_writes.h"

#include "spirv/builder.h"
#include "spirv/index.h"

namespace planish::spirv {

Module drop_writes(const Module& module) {
    const Index index(module);
    const auto is_in_buffer = [&](Id pointer) {
        const uint32_t storage = index[index[pointer].type][0];
        return storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassUniform;
    };
    Builder builder(module);
    for (const Instruction one : module.code) {
        if (one.op == spv::OpImageWrite || one.op == spv::OpAtomicStore) continue;
        if ((one.op == spv::OpStore || one.op == spv::OpCopyMemory) && is_in_buffer(one[0])) continue;
        if (is_among(one.op, spv::OpAtomicExchange, spv::OpAtomicXor)) {
            const Id relaxed = builder.integer(spv::MemorySemanticsMaskNone);
            builder.add({spv::OpAtomicLoad, one.type, one.result, {one[0], one[1], relaxed}});
        } else {
            builder.add(one);
        }
    }
    return builder.take();
}

}  // namespace planish::spirv
