/// The steps of OpenGL's linking, on the modules that glslang makes of upgraded GLSL. They throw std::runtime_error.
#pragma once

#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "planish/glsl.h"
#include "spirv/module.h"

namespace planish::spirv {

/// Drops variables that nothing reads, with their stores.
inline void drop_variables(Module& module, const std::unordered_set<Id>& variables) {
    if (variables.empty()) return;
    module.drop(
        [&](const Instruction& one) { return variables.contains(one.op == spv::OpStore ? one[0] : one.result); });
}

/// Drops the inputs that are never read, and gives every other input and output a location. Either stage may be null.
void assign_locations(Module* vertex, Module* fragment, const GlslDesc& desc);

/// Points the uses of each uniform from glsl::stand_in_for_parameters at its parameter, and drops it.
void restore_parameters(Module& module);

/// Makes each store of a struct or array one of the variable's own type.
void convert_aggregate_stores(Module& module);

/// The components of each uniform's initialiser, by the uniform's name.
using InitialValues = std::map<std::string, std::vector<uint32_t>>;

/// Moves the initialisers out of a module.
void take_initial_values(Module& module, InitialValues& values);

/// Fills in the defaults of a stage's loose uniforms.
void place_initial_values(const InitialValues& values, Resource& block);

}  // namespace planish::spirv
