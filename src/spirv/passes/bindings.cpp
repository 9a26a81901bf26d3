#include "spirv/passes/bindings.h"

namespace planish::spirv {

Module move_bindings(Module module, const BindingMap& bindings) {
    const Index index(module);
    for (const Instruction one : module.globals) {
        const std::optional<Place> place = index.place(one.result);
        const auto moved = place ? bindings.find(*place) : bindings.end();
        if (moved == bindings.end()) continue;
        module.annotations.set(*index.decoration(one.result, spv::DecorationDescriptorSet), moved->second.set);
        module.annotations.set(*index.decoration(one.result, spv::DecorationBinding), moved->second.binding);
    }
    return module;
}

}  // namespace planish::spirv
