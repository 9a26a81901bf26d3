/// The steps of OpenGL's linking, on the modules that glslang makes of upgraded GLSL. They throw std::runtime_error.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "planish/glsl.h"
#include "shader/import/instructions.h"

namespace planish::spirv {

/// Drops the inputs that are never read, and gives every other input and output a location. Either stage may be null.
void assign_locations(ListedModule* vertex, ListedModule* fragment, const GlslDesc& desc);

/// Points the uses of each uniform from glsl::stand_in_for_parameters at its parameter, and drops it.
void restore_parameters(ListedModule& module);

/// Makes each store of a struct or array one of the variable's own type.
void convert_aggregate_stores(ListedModule& module);

/// The components of each uniform's initialiser, by the uniform's name.
using InitialValues = std::map<std::string, std::vector<uint32_t>>;

/// Moves the initialisers out of a module.
void take_initial_values(ListedModule& module, InitialValues& values);

/// Fills in the defaults of a stage's loose uniforms.
void place_initial_values(const InitialValues& values, Resource& block);

}  // namespace planish::spirv
