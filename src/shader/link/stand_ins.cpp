#include <algorithm>
#include <unordered_map>

#include "compiler/glsl/words.h"
#include "shader/link/link.h"
#include "shader/link/module_index.h"

namespace planish::spirv {

void restore_parameters(ListedModule& module) {
    const ModuleIndex index(module);
    std::unordered_set<uint32_t> stand_ins;
    for (const uint32_t id : index.variables(spv::StorageClassUniformConstant)) {
        if (glsl::new_name_stem(index.name(id))) stand_ins.insert(id);
    }
    std::unordered_map<std::string, uint32_t> parameters;  // The latest of each name.
    for (ListedInstruction& one : module.instructions) {
        if (one.op == spv::OpFunctionParameter) parameters[index.name(one.result())] = one.result();
        const auto [first, last] = pointer_operands(one.op, one.operands.size());
        for (size_t i = first; i < last; ++i) {
            uint32_t& pointer = one.operands[i];
            if (stand_ins.contains(pointer)) pointer = parameters.at(glsl::new_name_stem(index.name(pointer)).value());
        }
    }
    drop_variables(module, stand_ins);
}

}  // namespace planish::spirv
