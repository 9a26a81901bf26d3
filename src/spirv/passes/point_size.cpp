#include "spirv/passes/point_size.h"

#include "spirv/builder.h"
#include "spirv/index.h"

namespace planish::spirv {

Module write_point_size(const Module& module) {
    const Index index(module);
    // GLSL declares it in gl_PerVertex, used or not.
    const Id block = index.find_variable(spv::StorageClassOutput, spv::DecorationBuiltIn, spv::BuiltInPointSize);
    if (block && index.decoration(block, spv::DecorationBuiltIn)) return module;
    Builder builder(module);
    const Id own = block ? 0 : builder.global(spv::StorageClassOutput, builder.type(spv::OpTypeFloat, {32}));
    if (own) {
        builder.decorate(own, spv::DecorationBuiltIn, {spv::BuiltInPointSize});
        builder.add_to_interface(own);
    }
    bool due = false;
    for (const Instruction one : module.code) {
        if (one.op == spv::OpFunction) due = one.result == module.entry_function();
        if (due && !opens_function(one.op)) {
            const Id pointer = own ? own : builder.built_in_output(index, block, spv::BuiltInPointSize);
            builder.act(spv::OpStore, {pointer, builder.real(1)});
            due = false;
        }
        builder.add(one);
    }
    return builder.take();
}

}  // namespace planish::spirv
