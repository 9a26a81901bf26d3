#include <algorithm>
#include <unordered_map>

#include "compiler/glsl/words.h"
#include "shader/link/link.h"
#include "spirv/index.h"

namespace planish::spirv {

void restore_parameters(Module& module) {
    const Index index(module);
    std::unordered_set<uint32_t> stand_ins;
    for (const uint32_t id : index.variables(spv::StorageClassUniformConstant)) {
        if (glsl::new_name_stem(std::string(index.name(id)))) stand_ins.insert(id);
    }
    std::unordered_map<std::string, uint32_t> parameters;  // The latest of each name.
    for (const Instruction one : module.code) {
        if (one.op == spv::OpFunctionParameter) parameters[std::string(index.name(one.result))] = one.result;
        one.for_each_id([&](const Id& id) {
            if (stand_ins.contains(id))
                module.code.set(id, parameters.at(glsl::new_name_stem(std::string(index.name(id))).value()));
        });
    }
    drop_variables(module, stand_ins);
}

}  // namespace planish::spirv
